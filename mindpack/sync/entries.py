"""A record that has no Markdown of its own as an item of a list, and which records deserve attention first."""

import re

from mindpack.records.graph import STOP, Graph, Move
from mindpack.records.model import Doubt, Procedure, Record, Rule, Warning
from mindpack.sync.escaping import code, inline, item, quoted

#: The headings of the tiers, most important first.
SECTIONS = ("Hard constraints", "Rules", "Warnings", "Procedures", "Known doubts")

_NOT_WORDS = re.compile(r"\]\([^()]*\)|[^\w\]]+|[_\]]")
_OPENS_A_BLOCK = re.compile(r"```|~~~|[-*+] |\||\d+\. |#")


def section_of(record: Record) -> int:
    if isinstance(record, Warning):
        return 0 if record.hard_constraint else 2
    return 1 if isinstance(record, Rule) else 3 if isinstance(record, Procedure) else 4


def standing(record: Record) -> tuple[int, int, bool, bool, int, str]:
    """The order on the page. Confidence has no part in it, so that learning does not shuffle a committed file."""
    severity = record.severity if isinstance(record, Warning) else 0
    return section_of(record), -severity, not record.is_foundational, record.inherited, len(record.id), record.id


def is_critical(record: Record) -> bool:
    return isinstance(record, Warning) and record.severity == 5


def scope_text(record: Record) -> str:
    tasks = record.task_types if isinstance(record, Warning) else ()
    parts = [*map(code, record.paths), *map(inline, (*record.languages, *record.frameworks, *tasks))]
    return f"Applies to: {', '.join(parts)}." if parts else ""


def cause_text(move: Move) -> str:
    """What follows a move's verb, with a leading space."""
    if move.exact:
        return f" on the exact event `{quoted(move.when)}`"
    return f" if {inline(move.when)}" if move.when else ""


def entry(record: Record) -> str:
    """The text of its item, without the marker. Most records take one line."""
    title = _title(record)
    severity = f"(severity {record.severity})" if isinstance(record, Warning) else ""
    text = " ".join(filter(None, (title and f"**{inline(title)}**", severity)))
    parts = [(label, value.strip()) for label, value in (*_fields(record), ("", scope_text(record))) if value.strip()]
    text += ":" if text and parts else ""
    for label, value in parts:
        gap = "\n" if _OPENS_A_BLOCK.match(value) else " "
        if label:
            text, value = f"{text}{_gap(text)}{label}", gap + value
        elif text:
            value = (gap if gap == "\n" else _gap(text)) + value
        text += value
    return "\n".join([text, *(_steps(record) if isinstance(record, Procedure) else ())])


def _gap(text: str) -> str:
    if "\n" in text:
        return "\n\n"
    if not text:
        return ""
    return ". " if text[-1].isalnum() else " "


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
    graph, items = Graph(procedure), []
    for number, (name, step) in enumerate(graph.steps.items(), 1):
        inner = [f"**{inline(name)}**", step.action] if graph.branches else [step.action]
        notes = [f"Why: {step.rationale}"] if step.rationale else []
        notes += [f"Mistake: {mistake}" for mistake in step.common_mistakes]
        notes += [f"{_verb(move)}{cause_text(move)}" for move in graph.moves[name] if graph.branches]
        items.append(item(f"{number}.", "\n".join([*inner, *(item("-", note) for note in notes)])))
    items += [f"- From any step: {_verb(move)}{cause_text(move)}" for move in graph.anywhere]
    return items + [item("-", f"Always: {text}") for text in procedure.invariants]


def _verb(move: Move) -> str:
    return "Stop" if move.to == STOP else f"Go to **{inline(move.to)}**"
