"""The tie between one pack's records of one kind and the mind: which are here, which were edited, which wait."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from mindpack.merge.outcome import Item, item_for
from mindpack.names import inherited_id
from mindpack.records.kinds import KINDS, Data, Kind
from mindpack.records.model import Origin, Record
from mindpack.state.ledger import LIVE, Placement, Release
from mindpack.state.workspace import Workspace

_FATE = ("state", "others", "reason", "detail", "seen", "deferred")


class InstalledRecords:
    def __init__(
        self, workspace: Workspace, release: Release, kind: Kind, published: dict[str, Record] | None = None
    ) -> None:
        """`published` stands in for the release's records, once some have gone on under other ids."""
        self._published = published
        self.workspace = workspace
        self.release = release
        self.name = release.name
        self.kind = kind

    @property
    def published(self) -> dict[str, Record]:
        return self.workspace.base(self.release, self.kind) if self._published is None else self._published

    @property
    def places(self) -> dict[str, Placement]:
        return self.workspace.ledger.packs[self.name].places(self.kind)

    def local_id(self, original_id: str) -> str:
        return inherited_id(self.name, original_id)

    def id_for_a_copy(self, record_id: str) -> str:
        """An unused id for the user's version of a record, beside the pack's."""
        copy_id = f"{record_id}~mine"
        while copy_id in self.workspace.table(self.kind):
            copy_id += "+"
        return copy_id

    def placement(self, original_id: str) -> Placement:
        return self.places.get(original_id, LIVE)

    def place(self, original_id: str, fate: Placement) -> None:
        """Sets a record's fate, and keeps what outlasts it."""
        self.note(original_id, **{name: getattr(fate, name) for name in _FATE})

    def note(self, original_id: str, **fields: Any) -> None:
        self.workspace.place(self.name, self.kind, original_id, replace(self.placement(original_id), **fields))

    def own(self, original_id: str) -> Record | None:
        """The mind's copy of a record of this pack. One that merely has its id is not the pack's to change."""
        record = self.workspace.table(self.kind).get(self.local_id(original_id))
        return record if record is not None and comes_from(record, self.name) else None

    def base(self, original_id: str) -> Record | None:
        """What the mind's copy would be without local edits, if that is known."""
        record, deferred = self.published.get(original_id), self.placement(original_id).deferred
        if record is None or not deferred:
            return record
        if None in deferred.values():
            return None
        return msgspec.convert(self.kind.export(record) | deferred, self.kind.type)

    def origin(self, own: Record, original_id: str, detached: str = "") -> Origin:
        """A new origin for the mind's copy. Text from a licensed release stays licensed, even if this one is free."""
        return replace(self.release.origin(original_id, detached), licensed=self.release.licensed or own.licensed)

    def restamp(self, record: Record) -> None:
        """Points the origin of the mind's copy at this release. It is free again once it is a free release's text."""
        own = self.own(record.id)
        if own is not None and own.origin is not None and not own.origin.detached:
            leftover = own.licensed and self.kind.content(own) != self.kind.content(record)
            origin = self.origin(own, record.id) if leftover else self.release.origin(record.id)
            self.workspace.restamp(self.kind, own.id, origin)

    def unshelve(self, original_id: str) -> tuple[Data | None, Record | None]:
        """Takes the copy that was set aside when another pack replaced it, and that copy's base."""
        placement = self.placement(original_id)
        self.note(original_id, shelved=None, shelved_base=None)
        base = placement.shelved_base
        return placement.shelved, msgspec.convert(base, self.kind.type) if base else None

    def edits(self, original_id: str, own: Record) -> list[str]:
        """The fields that were changed here, by command or straight in the file."""
        base = self.base(original_id)
        if base is None:
            return list(self.kind.content_fields)
        fields = [] if self.kind.content(base) == self.kind.content(own) else self.kind.differing(base, own)
        return [*fields, "is_foundational"] if own.is_foundational else fields

    def digest(self, record_ids: Iterable[str]) -> str:
        records = map(self.workspace.table(self.kind).get, record_ids)
        contents = [self.kind.content(record) if record else None for record in records]
        return hashlib.sha256(msgspec.json.encode(contents)).hexdigest()[:16]

    def item(self, record: Record, record_id: str, others: tuple[str, ...] = (), reason: str = "") -> Item:
        return item_for(self.kind, record, record_id, others, reason)


def comes_from(record: Record, pack: str) -> bool:
    return record.inherited and record.origin is not None and record.origin.pack == pack


def link(workspace: Workspace, kind: Kind, record_id: str, rival_ids: Iterable[str]) -> None:
    """Makes conflicting records that both stay point at each other."""
    table = workspace.table(kind)
    for rival_id in rival_ids:
        if rival_id in table and rival_id != record_id:
            for one, other in ((record_id, rival_id), (rival_id, record_id)):
                links = dict.fromkeys((*table.record(one).conflicts_with, other))
                workspace.update(kind, one, {"conflicts_with": list(links)})


def all_installed(workspace: Workspace, kinds: Iterable[Kind] = KINDS) -> Iterator[InstalledRecords]:
    for kind in kinds:
        for _, installed in sorted(workspace.ledger.packs.items()):
            if kind.plural in installed.release.scope:
                yield InstalledRecords(workspace, installed.release, kind)


def supplier(workspace: Workspace, kind: Kind, record: Record) -> tuple[InstalledRecords, str] | None:
    """The installed pack that supplies this record of the mind, and the record's id in it."""
    origin = record.origin
    installed = workspace.ledger.packs.get(origin.pack) if origin and record.inherited else None
    if origin is None or installed is None or origin.detached or record.id != inherited_id(origin.pack, origin.id):
        return None
    return InstalledRecords(workspace, installed.release, kind), origin.id


def waiting(workspace: Workspace, state: str = "held") -> Iterator[tuple[InstalledRecords, str, Placement]]:
    """Every placement in one state, with its pack's installed records and the record's id there."""
    for supply in all_installed(workspace):
        for original_id, placement in sorted(supply.places.items()):
            if placement.state == state:
                yield supply, original_id, placement
