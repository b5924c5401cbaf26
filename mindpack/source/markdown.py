"""A rule file as one rule for each block, and those rules as the file again. Nothing is judged, and nothing is lost."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from mindpack import limits
from mindpack.errors import InputError, LimitError
from mindpack.records.activation import activation_of
from mindpack.records.kinds import Data
from mindpack.records.model import Record, Rule
from mindpack.text.display import as_title
from mindpack.text.frontmatter import FrontMatter

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MOST_LINES = 100_000
#: How an author fixes a record's id: on the line before a block, or at its end.
ID_COMMENT = re.compile(r"[ \t]*<!--\s*(?:mindpack:\s*)?id[:=]\s*([\w.-]{1,100})\s*-->")
_MARKER = re.compile(r" {0,3}(?:[-+*]|\d{1,9}[.)]) {1,4}(?=\S)")
_WORD = re.compile(r"[^\W_]")


class Block(NamedTuple):
    """Lines `start` to `end` of a text. `level` is a heading's, and otherwise 0."""

    type: str
    start: int
    end: int
    level: int = 0


@cache
def parser() -> "MarkdownIt":
    # It is slow to load, and most commands read no Markdown.
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable("inline")


def blocks_of(lines: Sequence[str]) -> Iterator[Block]:
    """The top-level blocks and list items. Every line that is not blank is in exactly one."""
    starts: dict[int, tuple[str, int]] = {}
    for token in parser().parse("\n".join(lines)):
        is_item = token.type == "list_item_open" and token.level == 1
        if token.map and (is_item or (token.level == 0 and not token.type.endswith("_list_open"))):
            name = token.type.removesuffix("_open")
            starts[token.map[0]] = name, int(token.tag[1]) if name == "heading" else 0
            # What follows and has no token of its own, such as a link's definition, is a block too.
            starts.setdefault(token.map[1], ("other", 0))
    edges = sorted({0, *starts, len(lines)})
    for start, end in pairwise(edges):
        name, level = starts.get(start, ("other", 0))
        if filled := [at for at in range(start, min(end, len(lines))) if lines[at].strip()]:
            yield Block(name, filled[0], filled[-1] + 1, level)


def heading_text(heading: str) -> str:
    """The words of one of a record's `headings`."""
    lines = [line for line in heading.split("\n") if _WORD.search(line) and not ID_COMMENT.fullmatch(line)]
    return " ".join(lines).strip("#*_: \t")


def _with_their_code(blocks: Iterable[Block]) -> list[Block]:
    joined: list[Block] = []
    for block in blocks:
        if block.type in ("fence", "code_block") and joined and joined[-1].type in ("paragraph", "list_item"):
            joined[-1] = joined[-1]._replace(end=block.end)
        else:
            joined.append(block)
    return joined


def read_rules(text: str, document: str, *, scope_path: str | None = None) -> list[tuple[int, Rule]]:
    """Each rule with its line. `text` has LF for line ends. `scope_path` is the path that decides its activation."""
    front = FrontMatter(text)
    lines, first_line = front.body.split("\n"), front.head.count("\n") + 1
    if len(lines) > MOST_LINES:
        raise LimitError(f"{document} has more than the limit of {MOST_LINES:,} lines.", "Split it into several files.")
    offsets = [0]
    for line in lines:
        offsets.append(offsets[-1] + len(line) + 1)
    blocks = _with_their_code(blocks_of(lines))
    texts = ["\n".join(lines[block.start : block.end]) for block in blocks]
    # A rule between sections, or a comment that names the next block, goes before what follows.
    worded = [
        (block, body)
        for at, (block, body) in enumerate(zip(blocks, texts, strict=True))
        if at == len(blocks) - 1 or not (block.type == "hr" or ID_COMMENT.fullmatch(body))
    ]
    scope, seen = activation_of(front, scope_path or document), Counter[str]()
    found: list[tuple[int, Rule]] = []
    stack: list[tuple[int, str]] = []
    shown: tuple[str, ...] = ()
    position, intro = 0, ""
    for at, (block, body) in enumerate(worded):
        lead, position = front.body[position : offsets[block.start]], offsets[block.end] - 1
        if block.level:
            intro = ""
            stack = [entry for entry in stack if entry[0] < block.level]
            after = worded[at + 1][0] if at + 1 < len(worded) else None
            has_text = after is not None and not 0 < after.level <= block.level
            # A heading with nothing under it, or that only repeats the last one, would not be written again.
            if has_text and shown[: len(stack) + 1] != (*(raw for _, raw in stack), lead + body):
                stack.append((block.level, lead + body))
                continue
        marker, statement = _without_marker(body) if block.type == "list_item" else ("", body)
        if len(statement.encode()) > limits.TEXT_BYTES:
            raise LimitError(f"{document}, line {first_line + block.start}: the block is over 64 KiB.", "Split it.")
        shown = tuple(raw for _, raw in stack)
        context = [heading_text(shown[-1]) if shown else "", intro if block.type == "list_item" else ""]
        rule_id = _id_of(document, shown, lead, statement, seen)
        title = ": ".join(filter(None, (*map(as_title, context), as_title(ID_COMMENT.sub("", statement)))))
        if block.type != "list_item":
            intro = statement.strip("*_: ") if statement.rstrip("*_ ").endswith(":") else ""
        rule = Rule(
            rule_id, title, statement, document=document, headings=shown, place=len(found), lead=lead + marker, **scope
        )
        found.append((first_line + block.start, rule))
    if found and (front.head or front.body[position:] != "\n"):
        found[0] = found[0][0], replace(found[0][1], frame=(front.head, front.body[position:]))
    return found


def _without_marker(item: str) -> tuple[str, str]:
    """An item keeps its marker if its later lines are not indented under it, since they could not be put back."""
    if marker := _MARKER.match(item):
        plain = item[marker.end() :].replace("\n" + " " * marker.end(), "\n")
        if _indented(plain, marker.end()) == item[marker.end() :]:
            return marker[0], plain
    return "", item


def _indented(text: str, width: int) -> str:
    return re.sub(r"\n(?=[^\n])", "\n" + " " * width, text)


def source_id(prefix: str, *parts: str) -> str:
    """An id that any checkout of the same source arrives at."""
    return f"{prefix}-{hashlib.sha256(chr(0).join(parts).encode()).hexdigest()[:8]}"


def _id_of(document: str, headings: tuple[str, ...], lead: str, statement: str, seen: Counter[str]) -> str:
    edges = (lead, statement.partition("\n")[0], statement.rpartition("\n")[2])
    fixed = next(
        (
            found[1]
            for edge in edges
            for line in edge.split("\n")
            if (found := ID_COMMENT.search(line)) and not line[found.end() :].strip()
        ),
        "",
    )
    rule_id = fixed or source_id("G", document, *map(heading_text, headings), statement)
    seen[rule_id] += 1
    if fixed and seen[rule_id] > 1:
        raise InputError(f"{document}: two blocks have the id {fixed}.", "Give each its own.")
    return rule_id if seen[rule_id] == 1 else f"{rule_id}-{seen[rule_id]}"


def write_rules(rules: Iterable[Rule]) -> str:
    """The body of one document, from any of its rules: each under its headings, in order."""
    parts: list[str] = []
    shown: tuple[str, ...] = ()
    last = -1
    for rule in sorted(rules, key=lambda rule: (rule.place, rule.id)):
        same = next(
            (at for at, pair in enumerate(zip(shown, rule.headings, strict=False)) if pair[0] != pair[1]), len(shown)
        )
        start = "".join(rule.headings[same:]) + rule.lead
        if not parts and rule.place:
            start = start.lstrip("\n")
        elif parts and rule.place != last + 1 and not _MARKER.match(start.lstrip("\n") + "x"):
            # What stood before it is gone, and it must not run into what is there now.
            start = "\n\n" + start.lstrip("\n")
        elif parts and not start.startswith("\n"):
            start = "\n" + start
        parts += start, _indented(rule.statement, len(rule.lead.rpartition("\n")[2]))
        shown, last = rule.headings, rule.place
    return "".join(parts)


def fixing_id(record: Record) -> Record:
    """A reworded rule with a comment that keeps its id, which would otherwise follow from its new text."""
    if not isinstance(record, Rule) or ID_COMMENT.search(record.lead + record.statement):
        return record
    first, newline, rest = record.statement.partition("\n")
    if _WORD.match(first.lstrip("*_[(")):
        return replace(record, statement=f"{first} <!-- id: {record.id} -->{newline}{rest}")
    gap, newline, marker = record.lead.rpartition("\n")
    return replace(record, lead=f"{gap}{newline}<!-- id: {record.id} -->\n{marker}")


def retitled(record: Record, values: Data) -> Data:
    """New values for a record. A Markdown rule's title ends in the start of its text, and so follows that."""
    if not (isinstance(record, Rule) and record.document and "statement" in values) or "title" in values:
        return values
    old, new = (as_title(ID_COMMENT.sub("", text)) for text in (record.statement, values["statement"]))
    return values | {"title": record.title.removesuffix(old) + new} if record.title.endswith(old) else values
