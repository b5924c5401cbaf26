"""A mind in memory that remembers what was done to it. Plans are made here, and the store commits them."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol, TypeVar, cast

import msgspec

from mindpack.errors import InputError, NotFoundError, StoreError, UsageError
from mindpack.names import ids_meant, inherited_id
from mindpack.records.kinds import KINDS, Data, Kind, Knowledge, kind_named, layout_of
from mindpack.records.model import Origin, Record
from mindpack.state.changes import Archived, Cause, PackChange, RecordChange, field_changes
from mindpack.state.ledger import LIVE, Ledger, LedgerEntry, Placement, Release
from mindpack.state.table import Table

#: The home fields that decide whether, and how, a record is put before an agent.
_SHAPING = ("draft", "private", "resolved", "is_foundational", "conflicts_with", "origin")

T = TypeVar("T")


class Loader(Protocol):
    """Where a workspace gets its contents, each part only when it is first needed."""

    def load_table(self, kind: Kind) -> Table: ...
    def mentions(self, kind: Kind, text: str) -> bool: ...
    def load_ledger(self) -> Ledger: ...
    def is_in_team(self) -> bool: ...
    def has_pack(self, release: Release) -> bool: ...
    def load_pack(self, release: Release) -> Knowledge: ...
    def past_releases(self) -> Iterable[Release]: ...


class _Published(dict[str, Record]):
    def __missing__(self, original_id: str) -> Record:
        raise StoreError(
            f"The mind's ledger or history names a record, {original_id!r}, that its pack does not have.",
            "Restore the mind's .mindpack folder from a copy.",
        )


class Workspace:
    def __init__(self, source: Loader, now: str) -> None:
        self.now = now
        self.tables: dict[Kind, Table] = {}
        self.archived: list[Archived] = []
        self.loader = source
        self._bases: dict[tuple[str, Kind], dict[str, Record]] = {}
        self._before: dict[tuple[Kind, str], Data | None] = {}
        self._arrived: dict[tuple[str, Kind], dict[str, str]] = {}
        self._positions: dict[Kind, dict[str, int]] = {}
        self._counted: set[Kind] = set()
        self._renamed: set[tuple[Kind, str]] = set()
        self._packs: dict[str, PackChange] = {}
        self._shared: dict[Callable[..., Any], Any] = {}

    def shared(self, make: Callable[["Workspace"], T]) -> T:
        """The one `make(self)`, for what is worth keeping between the steps of a plan."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return cast(T, self._shared[make])

    # Reading

    def table(self, kind: Kind) -> Table:
        if kind not in self.tables:
            self.tables[kind] = self.loader.load_table(kind)
        return self.tables[kind]

    def knowledge(self, kinds: Iterable[Kind] = KINDS) -> Knowledge:
        return {kind: self.table(kind).records() for kind in kinds}

    @cached_property
    def ledger(self) -> Ledger:
        return self.loader.load_ledger()

    def installed(self, name: str) -> LedgerEntry:
        if name not in self.ledger.packs:
            have = ", ".join(sorted(self.ledger.packs)) or "none"
            raise NotFoundError(f"The pack {name} is not installed.", f"Installed packs: {have}.")
        return self.ledger.packs[name]

    def base(self, release: Release, kind: Kind) -> dict[str, Record]:
        """A release's records as published, with the overrides of packs that require it, by their ids in the pack."""
        key = release.amended or release.built or release.sha256, kind
        if kind.plural not in release.scope:
            return {}
        if key not in self._bases:
            records = self.loader.load_pack(release.as_taken)[kind]
            self._bases[key] = _Published(zip(map(kind.id_of, records), records, strict=True))
        return self._bases[key]

    def has_base(self, release: Release) -> bool:
        """False for an earlier release whose file was pruned."""
        return self.loader.has_pack(release.as_taken)

    def releases_seen(self, name: str) -> set[Release]:
        """Every release of a pack that the mind has or has had."""
        current = [installed.release for installed in self.ledger.packs.values()]
        return {release for release in (*current, *self._past_releases) if release.name == name}

    @cached_property
    def _past_releases(self) -> list[Release]:
        return list(self.loader.past_releases())

    def find(self, record_id: str, kinds: Sequence[Kind] = KINDS) -> tuple[Kind, str]:
        """The record with this id. Other letter case, or an inherited id without its pack, will do if only one fits."""
        # Looking for the id's bytes is far quicker than reading a file's records. An escaped id is found below.
        likely = [kind for kind in kinds if kind in self.tables or self.loader.mentions(kind, record_id)]
        found = [(kind, record_id) for kind in likely if record_id in self.table(kind)]
        if not found:
            ids = ids_meant(record_id, dict.fromkeys(known for kind in kinds for known in self.table(kind).entries))
            found = [(kind, known) for kind in kinds for known in ids if known in self.table(kind)]
        if not found:
            raise NotFoundError(
                f"No record has the id {record_id}.", "See `mindpack list`, or `mindpack conflicts` for held records."
            )
        if len(found) > 1:
            fits = ", ".join(f"{kind.name} {known}" for kind, known in found[:6])
            raise UsageError(f"{record_id} could be any of: {fits}.", "Give the whole id, and --kind if need be.")
        return found[0]

    def is_in_team(self) -> bool:
        """Whether the mind mirrors a project's files."""
        return self.loader.is_in_team()

    def next_id(self, kind: Kind) -> str:
        """An unused id, such as G012. A team's minds would all count alike, so there it is drawn, such as G-3fa9c1."""
        if self.is_in_team():
            while (drawn := f"{kind.prefix}-{os.urandom(3).hex()}") in self.table(kind):
                continue
            return drawn
        table, size = self.table(kind), len(kind.prefix)
        # Episodes may still name a record that was archived, so its id is not given out again.
        highest = self.ledger.issued.get(kind.name, 0)
        if kind not in self._counted:
            self._counted.add(kind)
            numbers = (text[size:] for text in table.entries if text.startswith(kind.prefix))
            highest = max([highest, *(int(n) for n in numbers if n.isascii() and n.isdigit() and len(n) < 19)])
        while (free := f"{kind.prefix}{(highest := highest + 1):03}") in table:
            continue
        self.ledger.issued[kind.name] = highest
        return free

    # Changing records

    def put(self, kind: Kind, data: Data) -> None:
        """Adds a whole record, or replaces the one with its id."""
        self._remember(kind, str(data[kind.id_field]))
        self.table(kind).put(data)

    def update(self, kind: Kind, record_id: str, values: Data, *, without: Iterable[str] = ()) -> None:
        """Sets some fields and leaves the rest, known or not."""
        old = self.table(kind).data(record_id)
        data = old | {name: plain(value) for name, value in values.items()}
        for name in without:
            data.pop(name, None)
        if data != old:
            self.put(kind, data)

    def archive(self, kind: Kind, record_id: str, cause: Cause, reason: str, *, keep: bool = False) -> Data:
        """Moves a record to the archive or, with `keep`, copies it there."""
        table = self.table(kind)
        data = table.data(record_id)
        self.archived.append(Archived(self.now, reason, kind.name, data, cause))
        if not keep:
            self._note_positions(kind)
            self._remember(kind, record_id, data)
            table.drop(record_id)
        return data

    def rename(self, kind: Kind, ids: Mapping[str, str]) -> None:
        """Gives records other ids, all at once, and has whatever points at them follow."""
        table = self.table(kind)
        moving = {old: table.data(old) for old in ids if old in table}
        self._note_positions(kind)
        self._renamed |= {(kind, known) for old in moving for known in (old, ids[old])}
        positions = {known: at for at, known in enumerate(table.entries)}
        for old, data in moving.items():
            self._remember(kind, old, data)
            table.drop(old)
        for old, data in moving.items():
            self.put(kind, data | {kind.id_field: ids[old]})
        table.move({ids[old]: positions[old] for old in moving})
        for record in table.records():
            for name in ("conflicts_with", "merged_from"):
                if not ids.keys().isdisjoint(others := getattr(record, name)):
                    self.update(kind, record.id, {name: [ids.get(other, other) for other in others]})
        for pack, installed in self.ledger.packs.items():
            for original_id, was in list(installed.places(kind).items()):
                others = tuple(ids.get(other, other) for other in was.others)
                self.place(
                    pack,
                    kind,
                    original_id,
                    msgspec.structs.replace(was, others=others, host=ids.get(was.host, was.host)),
                )

    def _note_positions(self, kind: Kind) -> None:
        if kind not in self._positions:
            self._positions[kind] = {known: at for at, known in enumerate(self.table(kind).entries)}

    def lay_out(self, kind: Kind, record_id: str, like: Record) -> None:
        """Puts a record where another stands in its document."""
        layout = layout_of(like)
        if layout != layout_of(self.table(kind).record(record_id)):
            self.update(kind, record_id, layout, without=[name for name, value in layout.items() if not value])

    def inherit(self, kind: Kind, release: Release, records: Sequence[Record]) -> list[str]:
        """Adds records as their pack has them, under ids that are not in use, and returns those ids."""
        originals = list(map(kind.id_of, records))
        ids = [inherited_id(release.name, original) for original in originals]
        stored = [release.as_stored(kind, record, self.now) for record in records]
        if stored:
            self.table(kind).extend(ids, stored)
            self._pack_change(release.name)
            self._arrived.setdefault((release.name, kind), {}).update(zip(ids, originals, strict=True))
        return ids

    def restamp(self, kind: Kind, record_id: str, origin: Origin) -> None:
        """Moves a record's origin to another release. The ledger implies this, so the history leaves it out."""
        table = self.table(kind)
        if table.record(record_id).origin != origin:
            table.put(table.data(record_id) | {"origin": origin})

    def _remember(self, kind: Kind, record_id: str, data: Data | None = None) -> None:
        if (kind, record_id) not in self._before:
            table = self.table(kind)
            just_arrived = record_id in self._arrived.get((record_id.partition(":")[0], kind), ())
            was_here = record_id in table and not just_arrived
            self._before[kind, record_id] = (data or table.data(record_id)) if was_here else None

    # Changing the ledger

    def set_release(self, name: str, release: Release | None) -> None:
        self._pack_change(name)
        installed = self.ledger.packs.get(name)
        if release is not None:
            self.ledger.packs[name] = LedgerEntry(release, installed.placements if installed else {})
        elif installed is not None:
            for kind in KINDS:
                for original_id in list(installed.places(kind)):
                    self.place(name, kind, original_id, LIVE)
            del self.ledger.packs[name]

    def place(self, name: str, kind: Kind, original_id: str, placement: Placement) -> None:
        installed = self.ledger.packs[name]
        earlier = installed.places(kind).get(original_id, LIVE)
        if earlier == placement:
            return
        self._pack_change(name).placements.setdefault(kind.name, {}).setdefault(original_id, earlier)
        places = installed.placements.setdefault(kind.name, {})
        places[original_id] = placement
        if placement == LIVE:
            del places[original_id]
        if not places:
            del installed.placements[kind.name]

    def _pack_change(self, name: str) -> PackChange:
        if name not in self._packs:
            installed = self.ledger.packs.get(name)
            self._packs[name] = PackChange(name, installed.release if installed else None)
        return self._packs[name]

    # What was done

    def changes_advice(self) -> bool:
        """Whether an agent would now be told something else. Confidence, counters and drafts have no part in that."""
        if self._packs:
            return True
        for change in self.record_changes():
            fields = (change.before or {}) | (change.after or {})
            if change.before is None or change.after is None:
                if not fields.get("draft"):
                    return True
            elif not fields.keys().isdisjoint((*kind_named(change.kind).portable, *_SHAPING)):
                return True
        return False

    def record_changes(self) -> tuple[RecordChange, ...]:
        changes = []
        for (kind, record_id), before in self._before.items():
            table = self.table(kind)
            after = table.data(record_id) if record_id in table else None
            if before is not None and after is not None:
                before, after = field_changes(before, after)
            if before != after or (before is not None and (kind, record_id) in self._renamed):
                moved = (kind, record_id) in self._renamed and before is not None and after is not None
                position = self._positions[kind].get(record_id, 0) if after is None or moved else 0
                changes.append(RecordChange(kind.name, record_id, before, after, position, moved))
        return tuple(changes)

    def pack_changes(self) -> tuple[PackChange, ...]:
        changes = []
        for name, change in self._packs.items():
            now = self.ledger.packs.get(name)
            moved = any(
                earlier != (now.placements if now else {}).get(kind, {}).get(original_id, LIVE)
                for kind, places in change.placements.items()
                for original_id, earlier in places.items()
            )
            after = now.release if now else None
            arrived = {
                kind.name: [original for known, original in ids.items() if (kind, known) not in self._before]
                for (pack, kind), ids in self._arrived.items()
                if pack == name
            }
            if moved or arrived or change.before != after:
                changes.append(msgspec.structs.replace(change, after=after, arrived=arrived))
        return tuple(changes)


def plain(value: Any) -> Any:
    """The value as it would read back from JSON."""
    try:
        return value if isinstance(value, int | float) else msgspec.json.decode(msgspec.json.encode(value))
    except UnicodeEncodeError:
        raise InputError("A text holds half of a surrogate pair.", "Give valid Unicode.") from None
