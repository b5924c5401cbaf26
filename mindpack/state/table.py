"""One file's records, by id. Only what is asked for is decoded."""

from collections.abc import Iterable, Sequence
from functools import cache
from operator import attrgetter
from typing import Any

import msgspec
from msgspec import Raw

from mindpack.errors import InputError
from mindpack.records.kinds import PROCEDURE, Data, Kind
from mindpack.records.model import Record
from mindpack.records.reading import check_spelling, misspelt, read_record
from mindpack.records.steps import with_own_keys
from mindpack.state.layout import Entry, JsonLayout, json_error

_FIELDS = msgspec.json.Decoder(dict[str, Raw])


@cache
def _id_decoder(id_field: str) -> "msgspec.json.Decoder[Any]":
    fields: list[Any] = [("id", str | int, "")]
    return msgspec.json.Decoder(msgspec.defstruct("Id", fields, rename={"id": id_field}, gc=False))


@cache
def _record_decoder(kind: Kind) -> "msgspec.json.Decoder[Record]":
    return msgspec.json.Decoder(kind.type, strict=False)


class JsonTable:
    """Records of any sort as plain data, unknown fields included. `wrappers` are the usual names for their list."""

    def __init__(self, data: bytes, name: str, id_field: str, wrappers: Sequence[str]) -> None:
        self.name = name
        self.id_field = id_field
        self.changed = False
        self._source = data
        self._layout = JsonLayout(data, name, id_field, wrappers)
        self._by_id: dict[str, Entry] | None = None
        self._keys: dict[str, str] = {}

    @property
    def entries(self) -> dict[str, Entry]:
        return self._index(self._read_ids()) if self._by_id is None else self._by_id

    def _read_ids(self) -> list[str]:
        try:
            found = map(attrgetter("id"), map(_id_decoder(self.id_field).decode, self._layout.entries))
            if all(ids := list(map(str, found))):
                return ids
        except (msgspec.ValidationError, UnicodeDecodeError, RecursionError):
            pass
        return [self._read_id(place) for place in range(len(self._layout.entries))]

    def _read_id(self, place: int) -> str:
        data = self._loaded(place)
        record_id = data.get(self.id_field) if isinstance(data, dict) else None
        if type(record_id) not in (str, int, float) or record_id == "":
            raise InputError(
                f"{self.name}, record {place + 1}: field '{self.id_field}' is missing.",
                "Each record must be an object with a unique id.",
            )
        return str(record_id)

    def _loaded(self, place: int) -> Any:
        """The record at a place in the file, with its key for an id if it has none."""
        data = self._decode(self._layout.entries[place])
        if self._layout.keys and data.get(self.id_field) in (None, ""):
            data[self.id_field] = self._layout.keys[place]
        return data

    def _decode(self, raw: Raw) -> Any:
        try:
            return msgspec.json.decode(raw)
        except msgspec.ValidationError as error:
            start = " ".join(bytes(raw)[:80].decode(errors="replace").split())
            raise InputError(f"{self.name}, the record that starts {start}: {error}.", "Correct that field.") from None
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise json_error(self._source, self.name, error) from None

    def _index(self, ids: list[str]) -> dict[str, Entry]:
        by_id: dict[str, Entry] = dict(zip(ids, self._layout.entries, strict=True))
        if len(by_id) < len(ids):
            first: dict[str, int] = {}
            place = next(place for place, text in enumerate(ids) if first.setdefault(text, place) != place)
            raise InputError(
                f"{self.name}: records {first[ids[place]] + 1} and {place + 1} have the same id, {ids[place]}.",
                f"Give one of them another '{self.id_field}'.",
            )
        self._keys = dict(zip(ids, self._layout.keys or (), strict=False))
        self._by_id = by_id
        return by_id

    def __len__(self) -> int:
        return len(self._layout.entries if self._by_id is None else self._by_id)

    def __contains__(self, record_id: str) -> bool:
        return record_id in self.entries

    def data(self, record_id: str) -> Data:
        """A copy of the whole record, as JSON's plain types."""
        entry = self.entries[record_id]
        data: Data = self._decode(entry if isinstance(entry, Raw) else Raw(msgspec.json.encode(entry)))
        if data.get(self.id_field) in (None, ""):
            data[self.id_field] = record_id
        return data

    def put(self, data: Data) -> None:
        """Adds the record, or replaces the one with its id where that stands."""
        self.entries[str(data[self.id_field])] = data
        self.changed = True

    def drop(self, record_id: str) -> None:
        del self.entries[record_id]
        self.changed = True

    def move(self, places: dict[str, int]) -> None:
        """Puts records at the given positions; the rest keep their order."""
        entries = self.entries
        moving = {at: record_id for record_id, at in places.items()}
        staying = (record_id for record_id in entries if record_id not in places)
        order = [moving.get(at) or next(staying, "") for at in range(len(entries))]
        self._by_id = {record_id: entries[record_id] for record_id in (*order, *entries) if record_id}

    def render(self) -> bytes:
        keys = (self._keys.get(record_id, record_id) for record_id in self.entries)
        return self._layout.render(self.entries.values(), keys)


class Table(JsonTable):
    """The records of one kind, typed as well as plain."""

    def __init__(self, kind: Kind, data: bytes, name: str) -> None:
        super().__init__(data, name, kind.id_field, (kind.plural, kind.file.removesuffix(".json")))
        self.kind = kind
        self._typed: dict[str, Record] = {}

    def records(self) -> list[Record]:
        """Every record, checked, in the file's order."""
        if self._by_id is None:
            records = list(map(self._read, self._layout.entries, range(len(self))))
            ids = list(map(self.kind.id_of, records))
            self._index(ids)
            self._typed = dict(zip(ids, records, strict=True))
            return records
        return list(map(self.record, self._by_id))

    def _read(self, raw: Raw, place: int) -> Record:
        return self._plain(raw) or read_record(self.kind, self._loaded(place), f"{self.name}, record {place + 1}")

    def _plain(self, raw: Raw) -> Record | None:
        """The record, if it is in the plain form that needs no tidying."""
        try:
            record = _record_decoder(self.kind).decode(raw)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return None
        # The quick decoder skips the fields that it does not know.
        if misspelt(self.kind.type, tuple(_FIELDS.decode(raw))):
            return None
        if self.kind is PROCEDURE:
            check_spelling(PROCEDURE, self._decode(raw), f"{self.name} ({record.id[:80]})")
        return record if record.id and (record.headline or record.claim) else None

    def record(self, record_id: str) -> Record:
        record = self._typed.get(record_id)
        if record is None:
            entry = self.entries[record_id]
            plain = self._plain(entry) if isinstance(entry, Raw) else None
            record = self._typed[record_id] = plain or read_record(self.kind, self.data(record_id), self.name)
        return record

    def get(self, record_id: str) -> Record | None:
        return self.record(record_id) if record_id in self.entries else None

    def put(self, data: Data) -> None:
        record_id = str(data[self.id_field])
        if self.kind is PROCEDURE and record_id in self.entries:
            new, old = data.get("steps"), self.data(record_id).get("steps")
            if isinstance(new, list) and isinstance(old, list) and new != old:
                data = data | {"steps": with_own_keys(new, old)}
        super().put(data)
        self._typed.pop(record_id, None)

    def extend(self, ids: Iterable[str], records: Iterable[Data]) -> None:
        """Adds records whose ids are not in use."""
        self.entries.update(zip(ids, records, strict=True))
        self.changed = True

    def drop(self, record_id: str) -> None:
        super().drop(record_id)
        self._typed.pop(record_id, None)
