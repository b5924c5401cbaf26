"""How records, differences and findings look on a terminal."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from mindpack.records.kinds import LAYOUT
from mindpack.records.model import File, Record
from mindpack.records.text import field_text
from mindpack.terminal.output import Part, say
from mindpack.text.display import brief

if TYPE_CHECKING:
    from mindpack.screen.findings import Finding
    from mindpack.source.reader import NotTaken

#: How many lines of a list are printed. JSON has them all.
MOST = 10


def flags(record: Record) -> str:
    """What must be said wherever the record is shown."""
    origin = record.origin
    marks = {
        f"inherited from {origin.pack} {origin.version}" if origin else "inherited": record.inherited,
        "no longer supplied": origin and origin.detached,
        f"merged with inherited {', '.join(record.merged_from)}": record.merged_from,
        "draft": record.draft,
        "private": record.private,
        "up for review": record.up_for_review,
        "resolved": record.resolved,
        "foundational": record.is_foundational,
    }
    return ", ".join(mark for mark, holds in marks.items() if holds)


def say_field(name: str, *parts: Part, indent: str = "  ") -> None:
    """A labelled value. Its later lines are indented, so that none can pose as a label."""
    margin = "\n" + indent + " " * 16
    moved = [
        part.replace("\n", margin) if isinstance(part, str) else (part[0].replace("\n", margin), part[1])
        for part in parts
    ]
    say(indent, (f"{name:15} ", "dim"), *moved)


def say_fields(values: Mapping[str, Any], *, indent: str = "  ") -> None:
    for name, value in values.items():
        if value and name not in LAYOUT[1:]:
            say_field(name, field_text(name, value), indent=indent)


def say_difference(name: str, sides: Mapping[str, Any]) -> None:
    """One field's value on two sides, with the differing words marked as `git diff --word-diff` marks them."""
    from mindpack.pack.diff import diff_files, mark_words

    say("  ", (name, "bold"))
    if name == "files":
        for line in diff_files(*sides.values()):
            say("    ", (line, {"+": "good", "-": "bad", " ": "dim", "@": "dim"}.get(line[:1], "id")))
        return
    marked = mark_words(*(field_text(name, value) for value in sides.values()))
    for side, runs, (shape, style) in zip(sides, marked, (("[-{}-]", "bad"), ("{{+{}+}}", "good")), strict=True):
        say_field(side, *((shape.format(text), style) if differs else text for text, differs in runs), indent="    ")


def say_more(total: int) -> None:
    if total > MOST:
        say((f"  and {total - MOST:,} more (--json lists all)", "dim"))


def say_findings(findings: Sequence["Finding"]) -> None:
    if findings:
        say((f"Screening findings: {len(findings):,}", "warn"))
        for finding in findings[:MOST]:
            say(f"  {brief(str(finding), 200)}: {finding.outcome}")
        say_more(len(findings))


def say_files(files: Sequence[File]) -> None:
    """Each text file of a skill in full, for review."""
    for file in files:
        say((f"  {file.path}", "id"))
        say("    " + ("(binary)" if file.text is None else file.text).replace("\n", "\n    "))


def say_runnable(lines: Sequence[str], title: str = "Can run") -> None:
    """All of them, however many: this is what a person agrees to."""
    if lines:
        say((f"{title}: {len(lines):,}", "warn"), " (mindpack runs none of it)")
        say("\n".join(f"  {brief(line, 400)}" for line in lines))


def say_not_taken(passed: Sequence["NotTaken"]) -> None:
    if passed:
        say((f"Not read: {len(passed):,}", "warn"))
        say("\n".join(f"  {brief(item.file, 200)}: {brief(item.reason, 400)}" for item in passed))
