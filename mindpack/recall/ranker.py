"""Ranking records that are in no mind."""

from collections.abc import Iterable

from mindpack.recall.index import Document, any_term, index_of
from mindpack.recall.records import prose, tags_of
from mindpack.records.model import Record
from mindpack.text.words import terms


class Ranker:
    """Any records, indexed in memory. Threads can share it."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._records = list(records)
        self._index = index_of(
            Document("", {"title": r.headline, "text": "\n".join((*prose(r), *tags_of(r)))}, b"%d" % at)
            for at, r in enumerate(self._records)
        )

    def search(self, query: str, limit: int) -> list[Record]:
        """The records that share a word with the query, best first."""
        matches = self._index.search(any_term(terms(query), {"text": 1, "title": 2}), limit)
        return [self._records[int(self._index.payload(match))] for match in matches]
