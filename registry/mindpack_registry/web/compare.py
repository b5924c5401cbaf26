"""The Changes page. What is too long for one page goes on in its next part, so that no change is ever left out."""

from collections import Counter
from collections.abc import Iterable, Iterator

from flask import Blueprint, render_template, request
from msgspec import Struct, field

from mindpack_registry import changes
from mindpack_registry.changes import Change, Field
from mindpack_registry.contents import page_of
from mindpack_registry.web import edits, showing
from mindpack_registry.web.api import number
from mindpack_registry.web.service import service
from mindpack_registry.web.viewed import Viewed, page_number, viewed

#: Characters of text in one part of a page, and what a row counts for beside its text.
_PART_CHARS, _ROW_CHARS = 200_000, 100

compare = Blueprint("compare", __name__)


class Heading(Struct, frozen=True):
    change: str
    what: str
    title: str
    url: str
    #: The document that a record is in.
    document: str = ""


class Entry(Struct, frozen=True):
    heading: Heading
    #: Whether it began in an earlier part.
    continued: bool
    fields: list[tuple[str, list[edits.Row]]] = field(default_factory=list)


@compare.get("/packs/<namespace>/<name>/diff")
def diff(namespace: str, name: str) -> str:
    pack = viewed(namespace, name, request.args.get("to"))
    old = viewed(namespace, name, request.args.get("from") or (pack.baseline(pack.release) or pack.release).version)
    found = _changes(old, pack)
    page, part = page_of(found, page_number()), number("part", 1, 1, 100_000)
    own = _own_changes(old, pack) if page.number == 1 else []
    compared = [(Heading("changed", "pack", pack.name, pack.at("front")), own)] if own else []
    entries, part, goes_on = _part([*compared, *(_of_change(old, pack, change) for change in page.items)], part)
    return render_template(
        "diff.html",
        pack=pack,
        old=old,
        totals=Counter(change.change for change in found),
        page=page,
        part=part,
        goes_on=goes_on,
        entries=entries,
    )


def _changes(old: Viewed, new: Viewed) -> list[Change]:
    if old.manifest.licensed or new.manifest.licensed:
        return []
    shared, key = service(), old.release.sha256 + new.release.sha256
    if (found := shared.changes.get(key)) is None:
        before, after = old.contents, new.contents
        with shared.registry.unpacking():
            found = changes.changes_between(before, after)
        shared.changes.put(key, found, 1 + len(found))
    return found


def _own_changes(old: Viewed, new: Viewed) -> list[Field]:
    before, after = (changes.details(side.release, side.manifest) for side in (old, new))
    fields = [(label, before[label], after[label]) for label in after]
    if not (old.manifest.licensed or new.manifest.licensed):
        one, other = (f"{side.contents.prompt_bytes.total:,} bytes" for side in (old, new))
        fields.insert(0, ("In every prompt", one, other))
    return [(label, one, other) for label, one, other in fields if one != other]


def _of_change(old: Viewed, new: Viewed, change: Change) -> tuple[Heading, Iterable[Field]]:
    side = old if change.change == "removed" else new
    if change.kind is None:
        heading = Heading(change.change, "document", change.new_id, side.at("document", path=change.new_id))
        return heading, changes.document_fields(old.contents, new.contents, change.new_id)
    before = old.contents.by_id[change.kind].get(change.old_id)
    after = new.contents.by_id[change.kind].get(change.new_id)
    record = side.contents.record(change.kind, change.new_id or change.old_id)
    heading = Heading(change.change, showing.what(record), showing.title(record), side.link(record), record.document)
    return heading, changes.record_fields(before, after)


def _rows(compared: Iterable[tuple[Heading, Iterable[Field]]]) -> Iterator[tuple[Heading, str, edits.Row]]:
    """A field without a label goes on under the one before it. A record with nothing but its title gets a row too."""
    for heading, fields in compared:
        label, shown = "", False
        for name, before, after in fields:
            label = name or label
            for row in edits.rows(before, after):
                shown = True
                yield heading, label, row
        if not shown:
            yield heading, "Title", edits.Row("same", heading.title)


def _part(compared: Iterable[tuple[Heading, Iterable[Field]]], wanted: int) -> tuple[list[Entry], int, bool]:
    """The entries of that part or of the last one, its number, and whether another follows."""
    entries: list[Entry] = []
    part, size, last = 1, 0, None
    for heading, label, row in _rows(compared):
        if size >= _PART_CHARS:
            if part == wanted:
                return entries, part, True
            entries, part, size = [], part + 1, 0
        if heading is not last or not entries:
            entries.append(Entry(heading, continued=heading is last))
        fields = entries[-1].fields
        if not fields or fields[-1][0] != label:
            fields.append((label, []))
        fields[-1][1].append(row)
        size, last = size + len(row.text) + _ROW_CHARS, heading
    return entries, part, False
