"""One index of like documents, in memory or in a folder.

Each sort of document has an index of its own, since BM25 judges length against the rest of the index.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import Struct

from mindpack.text.words import analyzer, indexable

if TYPE_CHECKING:
    import tantivy

#: The searchable fields. `text` holds all of a document's words; the others repeat a part, to be weighted apart.
FIELDS = ("text", "title", "when")

_HEAP_BYTES = 48_000_000


class Document(Struct, frozen=True, gc=False):
    #: Documents that share a key are removed together.
    key: str
    #: Text by the name of its field.
    fields: dict[str, str]
    #: Kept as it is, and handed back by `Index.payload`.
    payload: bytes
    #: Exact values to filter by.
    labels: Sequence[str] = ()
    confidence: float = 1.0
    #: Seconds since 1970, or 0 if not known.
    time: float = 0.0


class Match(NamedTuple):
    score: float
    address: "tantivy.DocAddress"


@cache
def _schema() -> "tantivy.Schema":
    from tantivy import SchemaBuilder

    builder = SchemaBuilder()
    for name in FIELDS:
        builder.add_text_field(name, tokenizer_name="words", index_option="freq")
    for name in ("key", "labels"):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    for name in ("confidence", "time"):
        builder.add_float_field(name, fast=True)
    return builder.add_bytes_field("payload", stored=True).build()


def any_term(terms: Iterable[str], weights: Mapping[str, float] | None = None) -> "tantivy.Query":
    """A query, good on any index, that sums the terms' BM25 scores over the weighted fields (by default `text`)."""
    from tantivy import Occur, Query

    schema, parts, terms = _schema(), [], list(terms)
    for name, weight in (weights or {"text": 1.0}).items():
        if weight:
            for term in terms:
                query = Query.term_query(schema, name, term, "freq")
                parts.append((Occur.Should, query if weight == 1 else Query.boost_query(query, weight)))
    return Query.boolean_query(parts)


def fixed(field: str, term: str, score: float) -> "tantivy.Query":
    """A query that gives each document with the term the same score, whatever its length."""
    from tantivy import Query

    return Query.const_score_query(Query.term_query(_schema(), field, term, "basic"), score)


def any_label(labels: Iterable[str]) -> "tantivy.Query":
    """A query that gives each document with one of the labels a score of 1."""
    from tantivy import Query

    return Query.const_score_query(Query.term_set_query(_schema(), "labels", list(labels)), 1.0)


def or_labelled(query: "tantivy.Query", labels: Sequence[str]) -> "tantivy.Query":
    """The query's matches and the documents with one of the labels, which adds 1 to a score."""
    return either(query, any_label(labels)) if labels else query


def either(*queries: "tantivy.Query") -> "tantivy.Query":
    """The matches of any of the queries, with their scores summed."""
    from tantivy import Occur, Query

    return Query.boolean_query([(Occur.Should, query) for query in queries])


def best_of(queries: list["tantivy.Query"]) -> "tantivy.Query":
    """The matches of any of the queries, each with its best score."""
    from tantivy import Query

    return Query.disjunction_max_query(queries)


def everything() -> "tantivy.Query":
    from tantivy import Query

    return Query.all_query()


def narrowed(query: "tantivy.Query", *, having: Sequence[str] = (), lacking: Sequence[str] = ()) -> "tantivy.Query":
    """The query with its scores unchanged, for documents with one of the labels `having` and none of `lacking`."""
    from tantivy import Occur, Query

    parts = [(Occur.Must, query)]
    if having:
        parts.append((Occur.Must, Query.const_score_query(any_label(having), 0.0)))
    if lacking:
        parts.append((Occur.MustNot, any_label(lacking)))
    return Query.boolean_query(parts) if len(parts) > 1 else query


class Index:
    """The documents as of one moment. It never changes, so threads can share it."""

    def __init__(self, searcher: "tantivy.Searcher | None" = None) -> None:
        self._searcher: Any = searcher
        self._size: int = searcher.num_docs if searcher else 0

    def __len__(self) -> int:
        return self._size

    def search(self, query: "tantivy.Query", limit: int) -> list[Match]:
        """The best matches, best first."""
        if not self._size or limit < 1:
            return []
        return list(map(Match._make, self._searcher.search(query, min(limit, self._size), False).hits))

    def numbers(self, field: str, matches: Sequence[Match]) -> list[float]:
        """The `confidence` or `time` of each match, without loading its document."""
        return self._searcher.fast_field_values(field, [match.address for match in matches]) if matches else []

    def payload(self, match: Match) -> bytes:
        return bytes(self._searcher.doc(match.address).get_first("payload"))

    def find(self, key: str) -> bytes | None:
        """The payload of the document with this key."""
        return next(map(self.payload, self.search(fixed("key", key, 1), 1)), None)

    def count(self, query: "tantivy.Query") -> int:
        return self._searcher.search(query, 1, True).count if self._size else 0

    def frequency(self, field: str, term: str) -> int:
        """In about how many documents a term or a label occurs: replaced ones may still be counted."""
        return self._searcher.doc_freq(field, term) if self._size else 0


class IndexWriter:
    """An index's storage. One writer at a time may use a folder, which must exist."""

    def __init__(self, folder: Path | None = None) -> None:
        import tantivy

        self._index = tantivy.Index(_schema(), str(folder) if folder else None)
        self._index.config_reader("manual")

    def update(self, remove: Iterable[str], add: Iterable[Document]) -> None:
        """Removes the documents with some keys, then adds others, as one commit."""
        import tantivy

        self._index.register_tokenizer("words", analyzer())
        # One thread keeps documents in the order given, so that equal scores come out in a steady order.
        writer = self._index.writer(_HEAP_BYTES, 1)
        try:
            for key in remove:
                writer.delete_documents_by_term("key", key)
            for document in add:
                entry = tantivy.Document()
                entry.add_text("key", document.key)
                for name, text in document.fields.items():
                    entry.add_text(name, indexable(text))
                for label in document.labels:
                    entry.add_text("labels", label)
                entry.add_float("confidence", document.confidence)
                entry.add_float("time", document.time)
                entry.add_bytes("payload", document.payload)
                writer.add_document(entry)
            writer.commit()
        finally:
            writer.wait_merging_threads()
        self._index.reload()

    def index(self) -> Index:
        return Index(self._index.searcher())


def index_of(documents: Iterable[Document]) -> Index:
    """An index in memory."""
    writer = IndexWriter()
    writer.update((), documents)
    return writer.index()
