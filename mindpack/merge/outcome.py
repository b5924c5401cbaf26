"""The account of what a plan does."""

from typing import TYPE_CHECKING

from msgspec import Struct, field

from mindpack.records.kinds import Kind
from mindpack.records.model import Record
from mindpack.text.display import as_title

if TYPE_CHECKING:
    from mindpack.screen.findings import Finding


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

    def include(self, other: "Outcome") -> None:
        for name in Outcome.__struct_fields__:
            getattr(self, name).extend(getattr(other, name))


class Imported(Outcome, kw_only=True):
    name: str
    version: str
    #: The version that the mind had before, if any.
    previous: str | None
    #: The publisher's label for where the knowledge came from.
    origin: str
    signer: str
    strategy: str
    scope: tuple[str, ...] = ()
    #: How many records of each kind were added.
    counts: dict[str, int] = field(default_factory=dict)
    findings: list["Finding"]
    #: Each script, binary file and grant in its skills that is new to this mind, or changed.
    runnable: list[str] = field(default_factory=list)
    dry_run: bool = False
    #: What else this led to, outside the mind.
    notes: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        was = "" if self.previous in (None, self.version) else f" (was {self.previous})"
        return f"{self.name} {self.version}{was}"


class Removed(Outcome, kw_only=True):
    name: str
    version: str
    dry_run: bool = False
    notes: list[str] = field(default_factory=list)
