"""The records of published packs, as pages show them: filtered, compared and a page at a time."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from msgspec import Struct

from mindpack.errors import NotFoundError
from mindpack.pack.diff import Difference, diff_knowledge
from mindpack.pack.opening import Signed
from mindpack.records.columns import Columns, knowledge_of
from mindpack.records.kinds import Kind
from mindpack.records.model import Record
from mindpack_registry import blobs, limits
from mindpack_registry.cache import Cache
from mindpack_registry.catalog import Stored
from mindpack_registry.registry import Registry

T = TypeVar("T")

PAGE_SIZE = 25

_MOST_WORDS = 6
#: What a record's objects take beside its text, and the least that a pack counts for in the cache.
_RECORD_BYTES, _PACK_BYTES = 300, 10_000


class RecordPage(Struct, Generic[T], frozen=True):
    items: Sequence[T]
    number: int
    pages: int
    total: int


def page_of(items: Sequence[T], number: int, size: int = PAGE_SIZE) -> RecordPage[T]:
    """A number past the end gives the last page."""
    pages = max(1, -(-len(items) // size))
    number = min(number, pages)
    return RecordPage(items[(number - 1) * size : number * size], number, pages, len(items))


class Contents:
    """The only way from a stored file to a page."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._cache: Cache[list[Columns]] = Cache(limits.PAGE_CACHE_BYTES)

    def tables(self, release: Stored) -> list[Columns]:
        if (tables := self._cache.get(release.sha256)) is None:
            with self._registry.unpacking():
                if (tables := self._cache.get(release.sha256)) is None:
                    signed = Signed(blobs.read(self._registry.blobs, release.sha256))
                    tables = signed.read_tables()
                    overhead = _PACK_BYTES + _RECORD_BYTES * sum(len(table.records) for table in tables)
                    self._cache.put(release.sha256, tables, signed.manifest.payload.unpacked_size + overhead)
        return tables

    def matching(self, release: Stored, text: str) -> dict[Kind, list[Record]]:
        """The records that have every word of the text, in any field and any letter case."""
        words = text.casefold().split()[:_MOST_WORDS]
        return {table.kind: _having(table, words) for table in self.tables(release)}

    def record(self, release: Stored, kind: Kind, record_id: str) -> Record:
        for table in self.tables(release):
            if table.kind is kind and record_id in table.ids:
                return table.records[table.ids.index(record_id)]
        raise NotFoundError(f"{release.label} has no such {kind.name}.")

    def differences(self, old: Stored, new: Stored) -> list[Difference]:
        before, after = (knowledge_of(self.tables(side)) for side in (old, new))
        with self._registry.unpacking():
            return diff_knowledge(before, after)


def _having(table: Columns, words: list[str]) -> list[Record]:
    if not words:
        return table.records
    found: dict[str, set[str]] = {word: set() for word in words}
    for column, texts in table.texts():
        for row, text in enumerate(map(str.casefold, texts)):
            for word in words:
                if word in text:
                    found[word].add(table.owner(column, row))
    ids = set.intersection(*found.values())
    return [record for record in table.records if record.id in ids]
