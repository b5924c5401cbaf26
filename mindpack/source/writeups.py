"""A write-up of one problem as one warning, which keeps the whole text. What did not work is never its advice."""

import re
from pathlib import PurePosixPath

from mindpack import limits
from mindpack.errors import LimitError
from mindpack.records.activation import FOLDER_FILES
from mindpack.records.model import Warning
from mindpack.source.markdown import ID_COMMENT, blocks_of, heading_text, source_id
from mindpack.text.frontmatter import FrontMatter

_FOLDERS = frozenset({"solutions", "postmortems", "post-mortems", "incidents", "write-ups", "writeups"})
_KEYS = ("problem_type", "symptoms", "root_cause", "severity")
_SEVERITIES = {"critical": 5, "high": 4, "medium": 3, "low": 2} | {str(level): level for level in range(1, 6)}
#: The field that a section goes to, by its heading. The first that fits counts, and "" is none.
_SECTIONS = (
    ("", re.compile(r"(?:n['’]t|not|never) work|fail(?:ed)? (?:attempt|approach)|dead.end|\btried\b|rejected", re.I)),
    ("root_cause", re.compile(r"(?:root )?cause|why it happen", re.I)),
    ("description", re.compile(r"^(?:the )?(?:problem|symptom|context|summary|what happened|impact|issue\b)", re.I)),
    (
        "how_to_avoid",
        re.compile(r"^(?:the )?(?:solution|fix|resolution|guidance|prevention|decision|what to do)", re.I),
    ),
)
_PROBLEM = re.compile(r"^## +(?:the )?problem\b", re.I | re.M)
_SOLUTION = re.compile(r"^## +(?:the )?(?:solution|fix|resolution)\b", re.I | re.M)


def is_write_up(text: str, path: str) -> bool:
    """By its folder, its front matter, or its one problem and solution. A host's own rule file never is."""
    *folders, name = PurePosixPath(path).parts
    front = FrontMatter(text)
    if FOLDER_FILES.fullmatch(name) or name.lower().endswith((".mdc", ".instructions.md", "rules")):
        return False
    if _FOLDERS.intersection(map(str.lower, folders)) or any(map(front.raw, _KEYS)):
        return True
    return len(_PROBLEM.findall(text)) == 1 and bool(_SOLUTION.search(text))


def read_write_up(text: str, document: str) -> Warning:
    front = FrontMatter(text)
    if len(front.body.encode()) > limits.TEXT_BYTES:
        raise LimitError(f"{document} is over the limit of 64 KiB for a write-up.", "Split it, one problem a file.")
    lines, title, opening = front.body.split("\n"), front.text("title"), ""
    fields: dict[str, list[str]] = {"": [], "root_cause": [], "description": [], "how_to_avoid": []}
    stack: list[tuple[int, str | None]] = []
    for block in blocks_of(lines):
        body = "\n".join(lines[block.start : block.end])
        if block.level:
            title = title or heading_text(body)
            stack = [entry for entry in stack if entry[0] < block.level]
            named = (name for name, heading in _SECTIONS if block.level > 1 and heading.search(heading_text(body)))
            stack.append((block.level, next(named, None)))
        names = [name for _, name in stack if name is not None]
        if names and not (block.level and stack[-1][1] is not None):
            fields["" if "" in names else names[0]].append(body)
        elif block.type == "paragraph":
            opening = opening or body
    fixed = ID_COMMENT.search(front.body)
    return Warning(
        front.text("id") or (fixed[1] if fixed else source_id("W", document)),
        title or PurePosixPath(document).stem,
        "\n\n".join(fields["description"]) or front.text("description") or opening,
        "\n\n".join(fields["root_cause"]) or front.text("root_cause"),
        "\n\n".join(fields["how_to_avoid"]),
        _SEVERITIES.get(front.text("severity").lower(), 3),
        write_up=front.body,
        domain_tags=front.texts("tags"),
        paths=front.globs(),
        activation="on-request",
        when=(*front.texts("applies_when"), *front.texts("symptoms")),
        document=document,
        frame=(front.head, "") if front.head else (),
    )
