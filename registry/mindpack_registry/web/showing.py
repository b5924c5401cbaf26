"""Records and differences, cut to a size that a page can carry. Templates escape every value, so all of it is text."""

import os
import shlex
import time
from collections.abc import Iterable
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup
from msgspec import Struct

from mindpack.pack.diff import Difference, Marked, mark_words
from mindpack.procedures import drawing
from mindpack.records.graph import Graph
from mindpack.records.kinds import kind_named, kind_of
from mindpack.records.model import Procedure, Record
from mindpack.records.text import field_text
from mindpack.signing.keys import PublicKey
from mindpack.text.display import count, counts, inert

#: Characters of one field: in a list of records, and on a record's own page.
IN_LIST, ALONE = 2000, 200_000

_CHIPS = ("domain_tags", "task_types", "task_type", "languages", "frameworks", "cwe")
_MOST_CHIPS = 24
_TITLE_CHARS = 300
#: These are loose words for the index, often thousands. Only a record's own page has them all.
_SEARCH_TERMS_CHARS = 150
_MOST_DRAWN = 150
_MARKING_SECONDS = 1.0
_CONTEXT_CHARS, _CHANGED_CHARS = 150, 1000


class Card(Struct, frozen=True):
    kind: str
    id: str
    title: str
    severity: int | None
    chips: list[str]
    fields: list[tuple[str, str]]
    graph: drawing.Diagram | None
    #: Whether some of the record was left out.
    cut: bool


class Compared(Struct, frozen=True):
    change: str
    kind: str
    id: str
    title: str
    #: A label, the text before and the text after. A side that has none is empty.
    fields: list[tuple[str, Marked, Marked]]


def configure(templates: Environment) -> None:
    templates.undefined = StrictUndefined
    templates.trim_blocks = templates.lstrip_blocks = True
    templates.finalize = _visible
    templates.filters.update(count=count, counts=counts, size=_size, quoted=shlex.quote, fingerprint=_fingerprint)


def _visible(value: Any) -> Any:
    """Nothing on a page can hide or turn the text round, whether or not it came through screening."""
    return inert(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _size(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB"


def _fingerprint(key: str) -> str:
    return PublicKey.parse(key).fingerprint


def _clip(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def _label(field: str) -> str:
    return "CWE" if field == "cwe" else field.replace("_", " ").capitalize()


def card(record: Record, most: int) -> Card:
    kind = kind_of(record)
    chips: list[str] = []
    fields, cut = [], False
    for name in kind.content_fields[1:]:
        value = getattr(record, name)
        if not value or name == "severity" or value == record.headline:
            continue
        if name in _CHIPS and most == IN_LIST:
            chips += [value] if isinstance(value, str) else value[: _MOST_CHIPS + 1]
        else:
            text = field_text(name, value[: most + 1])
            room = _SEARCH_TERMS_CHARS if name == "search_terms" and most == IN_LIST else most
            fields.append((_label(name), _clip(text, room)))
            cut |= len(text) > room
    title = record.headline or record.id
    return Card(
        kind.name,
        record.id,
        _clip(title, _TITLE_CHARS if most == IN_LIST else most),
        getattr(record, "severity", None),
        [_clip(chip, 60) for chip in dict.fromkeys(chips[:_MOST_CHIPS])],
        fields,
        _graph(record) if isinstance(record, Procedure) else None,
        cut or len(chips) > _MOST_CHIPS,
    )


def _graph(procedure: Procedure) -> drawing.Diagram | None:
    """Only a procedure that branches is drawn, and only while a picture still helps."""
    moves = len(procedure.transitions) + sum(len(step.transitions) for step in procedure.steps)
    return drawing.layout(Graph(procedure)) if moves and moves + len(procedure.steps) <= _MOST_DRAWN else None


def compared(differences: Iterable[Difference]) -> list[Compared]:
    """Marking words is slow on very repetitive text, so a page that runs out of time shows the rest unmarked."""
    deadline = time.monotonic() + _MARKING_SECONDS
    return [_compared(difference, deadline) for difference in differences]


def _compared(difference: Difference, deadline: float) -> Compared:
    kind = kind_named(difference.kind)
    changed = difference.change == "changed"
    fields = []
    for name in kind.content_fields[0 if changed else 1 :]:
        before, after = (
            field_text(name, side[name]) if name in side else "" for side in (difference.before, difference.after)
        )
        if before != after:
            if name == "search_terms":
                before, after = (_clip(text, _SEARCH_TERMS_CHARS) for text in (before, after))
            sides = _marked(before, after, deadline) if changed else (_plain(before), _plain(after))
            fields.append((_label(name), *sides))
    return Compared(difference.change, kind.name, difference.id, _clip(difference.title, _TITLE_CHARS), fields)


def _plain(text: str) -> Marked:
    return [(_clip(text, IN_LIST), False)] if text else []


def _marked(before: str, after: str, deadline: float) -> tuple[Marked, Marked]:
    """A long text is shown from just before its first change."""
    start = 0
    if max(len(before), len(after)) > _CHANGED_CHARS:
        shared = os.path.commonprefix([before, after])  # noqa: RUF071 (characters are what is meant)
        start = max(0, len(shared) - _CONTEXT_CHARS)
    one, other = (("…" if start else "") + _clip(text[start:], _CHANGED_CHARS) for text in (before, after))
    return mark_words(one, other) if time.monotonic() < deadline else (_plain(one), _plain(other))
