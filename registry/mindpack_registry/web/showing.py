"""Records and files, cut to a size that a page can carry. Templates escape every value, so all of it is text."""

import shlex
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup
from msgspec import Struct

from mindpack.procedures import drawing
from mindpack.records.graph import Graph
from mindpack.records.kinds import kind_of
from mindpack.records.model import SKILL_FILE, File, Procedure, Record, is_skill
from mindpack.records.skills import grants, role_of
from mindpack.records.text import field_text
from mindpack.signing.keys import PublicKey
from mindpack.text.display import count, counts, inert
from mindpack_registry.changes import TITLE_CHARS, label_of
from mindpack_registry.contents import TAG_FIELDS, tags_of
from mindpack_registry.web import markdown

#: Characters of one field: in a list of records, and on a record's own page.
_IN_LIST, _ALONE = 2000, 200_000
_MOST_TAGS, _MOST_SOURCES = 24, 3
_MOST_DRAWN = 150
#: These have a place of their own on a page.
_NOT_FIELDS = {*TAG_FIELDS, "severity", "activation", "references", "search_terms", "write_up", "files", "triggers"}
_APPLIES = {"always": "always on", "paths": "for some paths", "on-request": "on request", "manual": "only by hand"}


class Card(Struct, frozen=True):
    record: Record
    title: str
    fields: list[tuple[str, str]]
    sources: tuple[str, ...]
    tags: list[str]
    #: One for a wide screen and one for a phone, or none.
    graphs: dict[str, drawing.Diagram]
    #: Whether some of it was left out.
    cut: bool


class Powers(Struct, frozen=True):
    """What in a skill can run."""

    #: "script" or "binary", by path.
    roles: dict[str, str]
    grants: list[str]

    def number(self, role: str) -> int:
        return sum(one == role for one in self.roles.values())


def configure(templates: Environment) -> None:
    templates.undefined = StrictUndefined
    templates.trim_blocks = templates.lstrip_blocks = True
    templates.finalize = _visible
    templates.filters.update(count=count, counts=counts, size=_size, quoted=shlex.quote)
    templates.filters.update(fingerprint=_fingerprint, linked=markdown.linked, clip=_clip)
    templates.filters.update(what=what, record_title=title, applies=_applies, powers=powers)


def _visible(value: Any) -> Any:
    """Nothing on a page can hide or turn the text round, whether or not it came through screening."""
    return inert(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _size(size: int) -> str:
    if size < 1000:
        return count(size, "byte")
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.1f} kB"


def _fingerprint(key: str) -> str:
    return PublicKey.parse(key).fingerprint


def _clip(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def _applies(record: Record) -> str:
    return _APPLIES[record.effective_activation]


def what(record: Record) -> str:
    return "skill" if is_skill(record) else kind_of(record).name


def title(record: Record) -> str:
    return _clip(record.headline or record.claim or record.id, TITLE_CHARS)


def powers(skill: Procedure) -> Powers:
    return Powers({file.path: role for file in skill.files if (role := role_of(file))}, grants(skill))


def files_of(skill: Procedure) -> list[File]:
    return sorted(skill.files, key=lambda file: (file.path != SKILL_FILE, "/" in file.path, file.path))


def card(record: Record, *, alone: bool) -> Card:
    most = _ALONE if alone else _IN_LIST
    fields, cut = [], False
    for name in kind_of(record).content_fields[1:]:
        value = getattr(record, name)
        if value and name not in _NOT_FIELDS and value not in (title(record), (getattr(record, "description", None),)):
            text = field_text(name, value[: most + 1])
            fields.append((label_of(name), _clip(text, most)))
            cut |= len(text) > most
    tags = list(dict.fromkeys(tags_of(record)))
    if alone:
        return Card(record, record.headline or title(record), fields, record.references, tags, _graphs(record), cut)
    sources = tuple(_clip(text, _IN_LIST) for text in record.references[:_MOST_SOURCES])
    shown = [tag for tag in tags if len(tag) <= TITLE_CHARS][:_MOST_TAGS]
    cut |= sources != record.references or shown != tags
    return Card(record, title(record), fields, sources, shown, _graphs(record), cut)


def _graphs(record: Record) -> dict[str, drawing.Diagram]:
    """Only a procedure that branches is drawn, and only while a picture still helps."""
    if not isinstance(record, Procedure):
        return {}
    moves = len(record.transitions) + sum(len(step.transitions) for step in record.steps)
    if not moves or moves + len(record.steps) > _MOST_DRAWN:
        return {}
    graph = Graph(record)
    return {"wide": drawing.layout(graph), "slim": drawing.layout(graph, drawing.NARROW)}
