"""The account of what a plan does."""

from msgspec import Struct, field

from mindpack.records.kinds import Kind
from mindpack.records.model import Record
from mindpack.text.display import as_title


class Item(Struct, frozen=True, gc=False, omit_defaults=True):
    kind: str
    id: str
    title: str
    #: The other records involved: the twin, the rivals or the similar ones.
    others: tuple[str, ...] = ()
    reason: str = ""


def item_for(kind: Kind, record: Record, record_id: str = "", others: tuple[str, ...] = (), reason: str = "") -> Item:
    """`record_id` is the record's id in the mind, if that is not its own."""
    return Item(kind.name, record_id or record.id, record.headline or as_title(record.claim), others, reason)


class Outcome(Struct, kw_only=True):
    """What happened to each record. One that is added can be listed as similar too."""

    added: list[Item] = field(default_factory=list)
    updated: list[Item] = field(default_factory=list)
    #: Already in the mind, from this pack or another source.
    known: list[Item] = field(default_factory=list)
    similar: list[Item] = field(default_factory=list)
    held: list[Item] = field(default_factory=list)
    merged: list[Item] = field(default_factory=list)
    #: Left out, because they were forgotten or declined before, or are declined now.
    skipped: list[Item] = field(default_factory=list)
    archived: list[Item] = field(default_factory=list)
    #: No longer supplied by the pack, but edited here or supplied by another.
    kept: list[Item] = field(default_factory=list)
    restored: list[Item] = field(default_factory=list)
