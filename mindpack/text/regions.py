"""The part of a shared file that mindpack writes: blocks between markers, each named for its pack."""

import re

from msgspec import Struct

from mindpack.text.line_ends import line_end, plain_text

_MARKER = re.compile(r"[ \t]*<!-- mindpack:(begin|end)\b ?([^>\n]*?) ?-->[ \t]*")
#: The name of the one block of a file that has lost its first or its last marker.
DAMAGED = "?"
CONFLICT = re.compile(r"(?:<{7}|\|{7}|>{7})(?: .*)?|={7}")


class Region(Struct, frozen=True):
    """A file with LF for line ends, cut at its first and last marker."""

    before: str
    #: Each block's name and lines, in order. Text between two blocks counts towards the first.
    blocks: list[tuple[str, list[str]]]
    after: str


def find_region(text: str) -> Region:
    """A merge may have mixed the markers up, so they need not be in pairs. With none, all the text is `before`."""
    lines = text.split("\n")
    marks = {at: found for at, line in enumerate(lines) if "mindpack:" in line and (found := _MARKER.fullmatch(line))}
    if not marks:
        return Region(text, [], "")
    start, end = min(marks), max(marks) + 1
    if marks[start][1] == "end" or marks[end - 1][1] == "begin":
        # One edge is lost, so where our text stops cannot be told.
        return Region(text, [(DAMAGED, [])], "")
    while start and CONFLICT.fullmatch(lines[start - 1]):
        start -= 1
    while end < len(lines) and CONFLICT.fullmatch(lines[end]):
        end += 1
    blocks: list[tuple[str, list[str]]] = []
    for at in range(min(marks), end):
        if at not in marks:
            blocks[-1][1].append(lines[at])
        elif marks[at][1] == "begin":
            blocks.append((marks[at][2], []))
    return Region("".join(f"{line}\n" for line in lines[:start]), blocks, "\n".join(lines[end:]))


def block_text(name: str, body: str) -> str:
    return f"<!-- mindpack:begin {name} -->\n\n{body.strip(chr(10))}\n\n<!-- mindpack:end {name} -->\n"


def without_our_text(text: str) -> str:
    region = find_region(text)
    return region.before + region.after


def is_tidy(text: str, names: list[str]) -> bool:
    """Whether the markers are those of these blocks, in pairs and in order. A merge can leave them otherwise."""
    lines = plain_text(text).split("\n")
    marks = {
        at: found.groups()
        for at, line in enumerate(lines)
        if "mindpack:" in line and (found := _MARKER.fullmatch(line))
    }
    edges = lines[max(min(marks) - 1, 0) : min(marks)] + lines[max(marks) + 1 :][:1] if marks else []
    paired = [(edge, name) for name in names for edge in ("begin", "end")]
    return list(marks.values()) == paired and not any(map(CONFLICT.fullmatch, edges))


def with_blocks(text: str, blocks: dict[str, str]) -> str:
    """The file with these blocks in place of its own, or at its end. People's text keeps its bytes."""
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    lines = text.removeprefix(bom).split("\n")
    region, newline = find_region(plain_text(text)), line_end(text.encode()).decode()
    ours = (
        "\n".join(block_text(name, body) for name, body in blocks.items()).replace("\r\n", "\n").replace("\n", newline)
    )
    if not region.blocks:
        return text + newline * (0 if text == bom else 1 if text.endswith("\n") else 2) + ours
    before = "".join(f"{line}\n" for line in lines[: region.before.count("\n")])
    after = "\n".join(lines[len(lines) - region.after.count("\n") - 1 :]) if region.after else ""
    if not ours and not after and before.endswith(newline * 2):
        before = before.removesuffix(newline)
    return bom + before + ours + after
