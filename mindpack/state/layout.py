"""How a JSON file holds its records: a list, an object that wraps them, or an object keyed by id.

Records stay as slices of the file's bytes until one is changed, so the others are written back exactly as they were.
"""

import codecs
import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import msgspec
from msgspec import Raw

from mindpack.errors import InputError
from mindpack.files import decode_text
from mindpack.records.kinds import Data
from mindpack.text.line_ends import line_end

#: A record as it lies in the file, or one that has been changed.
Entry = Raw | Data

_START = re.compile(rb"\s*(\S?)")
_INDENT = re.compile(rb"\s*[\[{]\r?\n( +)")
_LIST_NAMES = ("items", "records", "entries", "data")
_EMPTY = re.compile(rb"null|[\[{]\s*[\]}]")
_USUAL_ID = re.compile(r"[GWPDF]-?[0-9]+")
_SHAPES = "The file must hold a list of records, an object that wraps one such list, or an object keyed by id."


class _Key:
    """A key that equals no other, so that a repeated one is seen and not silently overwritten."""

    def __init__(self, text: str) -> None:
        self.text = text


_LIST = msgspec.json.Decoder(list[Raw])
_FIELDS = msgspec.json.Decoder(dict[str, Raw])
_OBJECT = msgspec.json.Decoder(dict[_Key, Raw], dec_hook=lambda _, text: _Key(text))


def json_error(data: bytes, name: str, error: Exception) -> InputError:
    decode_text(data, name)
    byte = re.search(r"\(byte (\d+)\)", str(error))
    line = data.count(b"\n", 0, int(byte[1]) if byte else len(data)) + 1
    hint = "Correct the JSON there, or restore the file from a copy."
    if byte and data.startswith((b"NaN", b"Infinity"), int(byte[1])):
        hint = "JSON has no NaN or Infinity. Write null in its place."
    elif "surrogate" in str(error) or "hex escape" in str(error):
        hint = "A \\u escape there is cut short, or is half of a character. Delete it."
    return InputError(f"{name}, line {line}: {error}.", hint)


class JsonLayout:
    """`entries` are the records in order; `keys` are their keys, if the file is keyed by id."""

    def __init__(self, data: bytes, name: str, id_field: str, wrappers: Sequence[str]) -> None:
        self._bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        data = data.removeprefix(self._bom)
        self._name, self._id_field = name, id_field
        self._newline = line_end(data[:4096])
        indent = _INDENT.match(data)
        self._indent = len(indent[1]) if indent else 2
        self._outer: dict[str, Raw] = {}
        self._wrapper: str | None = None
        self._notes: dict[str, Raw] = {}
        self.keys: list[str] | None = None
        self.entries: list[Raw] = []
        try:
            self._read(data, wrappers)
        except msgspec.ValidationError:
            raise InputError(f"{self._name} does not hold records.", _SHAPES) from None
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise json_error(data, self._name, error) from None

    def _read(self, data: bytes | Raw, wrappers: Sequence[str]) -> None:
        opening = _opening(data)
        if opening != b"{":
            self.entries = _LIST.decode(data) if opening else []
            return
        members = self._members(data)
        if self._wrapper is None and (wrapper := self._find_wrapper(members, wrappers)) is not None:
            self._outer, self._wrapper = members, wrapper
            self._read(members[wrapper] if _opening(members[wrapper]) != b"n" else b"[]", ())
            return
        self._notes = {key: raw for key, raw in members.items() if self._is_note(key, raw)}
        self.keys = [key for key in members if key not in self._notes]
        self.entries = [members[key] for key in self.keys]
        for key, raw in self._notes.items():
            # Taken for notes, these would pass for a file with no records.
            if _USUAL_ID.fullmatch(key) or (not self.keys and _opening(raw) == b"[" and key.lower() in _LIST_NAMES):
                raise InputError(
                    f"{self._name}: {key[:80]!r} holds neither a record nor a list of records.",
                    f"Each record must be an object, with a '{self._id_field}' unless it is keyed by it.",
                )

    def _is_note(self, key: str, raw: Raw) -> bool:
        return _opening(raw) != b"{" or (key[:1] in ("_", "$") and not self._has_id(raw))

    def _has_id(self, raw: Raw) -> bool:
        return _opening(raw) == b"{" and self._id_field in _FIELDS.decode(raw)

    def _members(self, data: bytes | Raw) -> dict[str, Raw]:
        members: dict[str, Raw] = {}
        for key, raw in _OBJECT.decode(data).items():
            if key.text in members:
                raise InputError(f"{self._name}: the key {key.text!r} is there twice.", "Give each record its own id.")
            members[key.text] = raw
        if self._id_field in members and not self._has_id(members[self._id_field]):
            raise InputError(f"{self._name} holds one bare record.", "Put it in a list: [ { ... } ]")
        return members

    def _find_wrapper(self, members: dict[str, Raw], wrappers: Sequence[str]) -> str | None:
        spellings = {*wrappers, *(wrapper.replace("_", gap) for wrapper in wrappers for gap in ("", "-", " "))}
        named = [key for key in members if key.lower() in spellings and _opening(members[key]) in b"[{n"]
        if named := [key for key in named if not self._has_id(members[key])]:
            filled = [key for key in named if not _EMPTY.fullmatch(members[key])]
            return self._only(filled or named[:1], "Put them all under one.")
        lists = {key: _LIST.decode(raw) for key, raw in members.items() if _opening(raw) == b"["}
        of_objects = [key for key, items in lists.items() if items and _opening(items[0]) == b"{"]
        with_ids = [key for key in of_objects if self._has_id(lists[key][0])]
        if not with_ids and any(self._is_record(raw) for raw in members.values()):
            return None
        empty = [key for key, items in lists.items() if not items]
        likely = [key for key in (*of_objects, *empty) if key.lower() in _LIST_NAMES]
        candidates = with_ids or likely or of_objects or empty
        return self._only(candidates, f"Name their list '{wrappers[0]}'.")

    def _only(self, candidates: list[str], hint: str) -> str | None:
        if len(candidates) > 1:
            raise InputError(f"{self._name}: the records could be under any of: {', '.join(candidates)}.", hint)
        return candidates[0] if candidates else None

    def _is_record(self, raw: Raw) -> bool:
        telling = {self._id_field, "title", "statement", "steps", "topic"}
        return _opening(raw) == b"{" and not telling.isdisjoint(_FIELDS.decode(raw))

    def render(self, entries: Iterable[Entry], keys: Iterable[str]) -> bytes:
        """The file with these records, in the shape that it had."""
        depth = 0 if self._wrapper is None else 1
        if self.keys is not None:
            members: dict[str, Entry] = dict(self._notes)
            for key, entry in zip(keys, entries, strict=True):
                # A record's key need not be its id, so a new id can be a key that is in use.
                while key in members:
                    key += "+"
                members[key] = entry
            body = self._object(list(members.items()), depth)
        else:
            items: list[Any] = []
            for changed, group in groupby(entries, key=lambda entry: type(entry) is dict):
                run = list(group)
                # Formatting a run of records in one call, then cutting off its brackets, is what makes this fast.
                items += [self._inside(self._format(run, depth), depth)] if changed else run
            body = self._block(b"[", items, b"]", depth)
        if self._wrapper is not None:
            body = self._object(list((self._outer | {self._wrapper: Raw(b"".join(body))}).items()), 0)
        return b"".join((self._bom, *body, self._newline))

    def _object(self, members: list[tuple[str, Entry]], depth: int) -> list[Any]:
        items = [
            b"".join((msgspec.json.encode(key), b": ", self._format(v, depth + 1) if isinstance(v, dict) else v))
            for key, v in members
        ]
        return self._block(b"{", items, b"}", depth)

    def _block(self, opening: bytes, items: list[Any], closing: bytes, depth: int) -> list[Any]:
        if not items:
            return [opening, closing]
        parts = [b"," + self._margin(depth + 1)] * (2 * len(items))
        parts[0], parts[1::2] = opening + self._margin(depth + 1), items
        return [*parts, self._margin(depth), closing]

    def _format(self, value: Any, depth: int) -> bytes:
        text = msgspec.json.format(msgspec.json.encode(value), indent=self._indent)
        return text if self._margin(depth) == b"\n" else text.replace(b"\n", self._margin(depth))

    def _inside(self, block: bytes, depth: int) -> memoryview:
        return memoryview(block)[1 + len(self._margin(depth + 1)) : -1 - len(self._margin(depth))]

    def _margin(self, depth: int) -> bytes:
        return self._newline + b" " * (self._indent * depth)


def _opening(data: bytes | Raw) -> bytes:
    match = _START.match(data)
    return bytes(match[1]) if match else b""
