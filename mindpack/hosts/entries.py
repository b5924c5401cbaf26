"""One record as an item of a Markdown list, and the order in which records deserve an agent's attention."""

import hashlib
import re
from collections.abc import Iterable

from mindpack.hosts.escaping import block, code, inline, item, quoted
from mindpack.records.graph import STOP, Graph, Move
from mindpack.records.kinds import kind_of
from mindpack.records.model import Doubt, Procedure, Record, Rule, Warning

#: The headings of the tiers, most important first.
SECTIONS = ("Hard constraints", "Rules", "Warnings", "Procedures", "Known doubts")

_NOT_WORDS = re.compile(r"\]\([^()]*\)|[\W_]")


def key_of(record: Record) -> str:
    """Stands for a record in markers, where its id could not be trusted."""
    return hashlib.sha256(f"{kind_of(record).name}:{record.id}".encode()).hexdigest()[:8]


def section_of(record: Record) -> int:
    if isinstance(record, Warning):
        return 0 if record.hard_constraint else 2
    return 1 if isinstance(record, Rule) else 3 if isinstance(record, Procedure) else 4


def standing(record: Record) -> tuple[int, int, bool]:
    """The order on the page. Confidence has no part in it, so that learning does not shuffle a committed file."""
    return section_of(record), -record.severity if isinstance(record, Warning) else 0, record.inherited


def ranked(records: Iterable[Record]) -> list[Record]:
    """Most severe first, then foundational, then the mind's own. Confidence never costs a record its place."""

    def rank(record: Record) -> tuple[int, int, bool, bool]:
        section, severity, inherited = standing(record)
        return section, severity, not record.is_foundational, inherited

    return sorted(records, key=rank)


def is_critical(record: Record) -> bool:
    return isinstance(record, Warning) and record.severity == 5


def label(record: Record) -> str:
    """The record's id and source, as visible text: some hosts strip comments."""
    origin = record.origin
    if record.inherited and origin and origin.pack:
        marks = [f"inherited from {origin.pack}", origin.id]
    else:
        marks = ["inherited", record.id] if record.inherited else [record.id]
    marks += [f"merged with inherited {other}" for other in record.merged_from]
    marks += [f"conflicts with {other}" for other in record.conflicts_with]
    return f"({inline(', '.join(marks))})"


def scope_text(record: Record) -> str:
    tasks = record.task_types if isinstance(record, Warning) else ()
    parts = [*map(code, record.paths), *map(inline, (*record.languages, *record.frameworks, *tasks))]
    return f"Applies to: {', '.join(parts)}." if parts else ""


def cause_text(move: Move) -> str:
    """What follows a move's verb, with a leading space."""
    if move.exact:
        return f" on the exact event `{quoted(move.when)}`"
    return f" if {inline(move.when)}" if move.when else ""


def entry(record: Record) -> list[str]:
    """The first line ends in the label, and the rest are indented. Most records take one line."""
    title = _title(record)
    lead = [f"**{inline(title)}**"] if title else []
    if isinstance(record, Warning):
        lead.append(f"(severity {record.severity})")
    lines = [" ".join(lead) + ":" * bool(lead)]
    joinable = True
    for name, text in _fields(record):
        first, *rest = block(text) or [""]
        if not first:
            continue
        opens = first.startswith(("```", "- ", "* ", "|", "1. "))
        head = name if opens else f"{name} {first}".strip()
        if joinable and lines[-1]:
            lines[-1] = f"{lines[-1]}{_gap(lines[-1])}{head}".rstrip()
        elif joinable:
            lines[-1] = head
        elif head:
            lines.append(head)
        lines += [first, *rest] if opens else rest
        joinable = not (rest or opens)
    head = lines[0].removesuffix(":" * (len(lines) == 1))
    if scope := scope_text(record):
        head = f"{head}{_gap(head)}{scope}" if head else scope
    lines[0] = f"{head} {label(record)}".lstrip()
    return item("-", lines + (_steps(record) if isinstance(record, Procedure) else []))


def _gap(line: str) -> str:
    return ". " if line[-1].isalnum() else " "


def _fields(record: Record) -> list[tuple[str, str]]:
    if isinstance(record, Rule):
        return [("", record.statement), ("Why:", record.rationale)]
    if isinstance(record, Warning):
        return [("", record.description), ("Cause:", record.root_cause), ("What to do:", record.how_to_avoid)]
    if isinstance(record, Doubt):
        return [*(("", question) for question in record.questions), ("What helps:", record.remediation)]
    return [("", record.description)] if isinstance(record, Procedure) else []


def _title(record: Record) -> str:
    """The headline, less any end of it that only repeats how the text begins."""
    text = _NOT_WORDS.sub("", next((text for _, text in _fields(record)[:1]), "")[:600]).casefold()
    title = record.headline.strip()
    for start in (0, *(match.end() for match in re.finditer(": ", title[:300]))):
        end = _NOT_WORDS.sub("", title[start:]).casefold()
        if end and text.startswith(end):
            return title[:start].removesuffix(": ")
    return title


def _steps(procedure: Procedure) -> list[str]:
    graph, lines = Graph(procedure), []
    for number, (name, step) in enumerate(graph.steps.items(), 1):
        inner = [f"**{inline(name)}**"] if graph.branches else []
        inner += block(step.action)
        notes = [f"Why: {step.rationale}"] * bool(step.rationale) + [f"Mistake: {m}" for m in step.common_mistakes]
        inner += [line for note in notes for line in item("-", block(note))]
        inner += [f"- {_verb(move)}{cause_text(move)}" for move in graph.moves[name] if graph.branches]
        lines += item(f"{number}.", inner)
    lines += [f"- From any step: {_verb(move)}{cause_text(move)}" for move in graph.anywhere]
    return lines + [line for text in procedure.invariants for line in item("-", block(f"Always: {text}"))]


def _verb(move: Move) -> str:
    return "Stop" if move.to == STOP else f"Go to **{inline(move.to)}**"
