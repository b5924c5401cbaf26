"""Finding packs by the words of their names, descriptions, readmes, tags and records' titles.

The index is a table, so that it changes with the release and every server sees the same one. A query reads only the
best entries for one of its words, which keeps its cost apart from the size of the registry.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import msgspec
from sqlalchemy import Connection, Select, bindparam, delete, insert, select

from mindpack.pack.manifest import Manifest
from mindpack.records.columns import Columns
from mindpack.records.kinds import PROCEDURE
from mindpack.remote.protocol import SearchHit, SearchResults
from mindpack.text.words import analyzer, indexable
from mindpack.text.words import terms as query_terms
from mindpack_registry.tables import packs, terms

#: Weights, as places: lower is better.
_NAME, _NAMESPACE, _NAME_PREFIX, _DESCRIPTION = -100, -60, -40, -30
_MOST_FROM_RECORDS = 20
_MOST_TERMS = 3000
_MOST_WORDS = 6
_TEXT_CHARS = 2_000_000
_SHORTEST_PREFIX = 3
#: So many of the best entries for one word are ordered by all the words.
_RANKED = 60
_TOPIC_COLUMNS = ("domain_tags[]", "languages[]", "frameworks[]", "task_types[]", "cwe[]")
#: A skill's name says little without its description.
_SUMMARY_COLUMNS = {PROCEDURE: ("description",)}
#: In a query, this says what is looked for and not what it is about.
_PACK = "pack"

_decode_hit = msgspec.json.Decoder(SearchHit).decode


def _words(text: str) -> list[str]:
    return analyzer().analyze(indexable(text[:_TEXT_CHARS]))


def terms_of(manifest: Manifest, tables: Iterable[Columns]) -> dict[str, int]:
    """The words that find a release, with their places."""
    texts = [
        text[:300]
        for table in tables
        for column in (*_TOPIC_COLUMNS, table.kind.headline_field, *_SUMMARY_COLUMNS.get(table.kind, ()))
        for text in table.values.get(column, ())
    ]
    common = Counter(_words("\n".join((manifest.readme, *texts)))).most_common(_MOST_TERMS)
    namespace, _, name = manifest.name.partition("/")
    parts = re.split("[/-]", manifest.name)
    prefixes = " ".join(part[:end] for part in parts for end in range(_SHORTEST_PREFIX, len(part)))
    found = {word: -min(count, _MOST_FROM_RECORDS) for word, count in common}
    described = f"{manifest.label} {manifest.description}"
    for text, place in ((described, _DESCRIPTION), (prefixes, _NAME_PREFIX), (namespace, _NAMESPACE), (name, _NAME)):
        found |= dict.fromkeys(_words(text)[:_MOST_TERMS], place)
    return found


def put_terms(connection: Connection, pack: str, wanted: Mapping[str, int]) -> None:
    mine = terms.c.pack == pack
    held = dict(connection.execute(select(terms.c.term, terms.c.place).where(mine)).all())
    if stale := [{"stale": term} for term, place in held.items() if wanted.get(term) != place]:
        connection.execute(delete(terms).where(mine, terms.c.term == bindparam("stale")), stale)
    if new := [{"pack": pack, "term": t, "place": place} for t, place in wanted.items() if held.get(t) != place]:
        connection.execute(insert(terms), new)


def search(connection: Connection, query: str, limit: int, offset: int = 0) -> SearchResults:
    """Packs that have every word, best first. With no query, the most recently published."""
    query = query.strip()
    if not query:
        recent = select(packs.c.hit).where(packs.c.published.is_not(None))
        recent = recent.order_by(packs.c.published.desc(), packs.c.name.desc()).limit(limit + 1).offset(offset)
        hits = list(map(_decode_hit, connection.scalars(recent)))
        return SearchResults(hits[:limit], len(hits) > limit)
    words = _query_words(query)
    if not words:
        return SearchResults([])
    values = {f"word{number}": word for number, word in enumerate(words)}
    ranked = _RANKED if len(words) > 1 else 0
    rows = connection.execute(_matching(len(words)), values | {"most": max(ranked, offset + limit + 1)}).all()
    found = [row[0] for row in (*sorted(rows[:ranked], key=lambda row: sum(row[1:])), *rows[ranked:])]
    if (name := exact_name(query)) and _hits(connection, [name]):
        found = [name, *(other for other in found if other != name)]
    return SearchResults(_hits(connection, found[offset : offset + limit]), len(found) > offset + limit)


def nearest(connection: Connection, query: str, limit: int) -> list[SearchHit]:
    """For when no pack has every word: those that have the most of them, and in the best places."""
    places: dict[str, list[int]] = {}
    for word in _query_words(query):
        for row in connection.execute(_matching(1), {"word0": word, "most": _RANKED}):
            places.setdefault(row.pack, []).append(row.place)
    return _hits(connection, sorted(places, key=lambda pack: (-len(places[pack]), sum(places[pack]), pack))[:limit])


def exact_name(query: str) -> str:
    """The query as a pack's whole name, or "" if it is none."""
    name = query.strip().lower()
    return name if re.fullmatch("[a-z0-9-]+/[a-z0-9-]+", name) else ""


def _query_words(query: str) -> list[str]:
    """The longest first, since that is the likeliest to be rare."""
    words = query_terms(query[:500])
    return sorted([word for word in words if word != _PACK] or words, key=len, reverse=True)[:_MOST_WORDS]


@cache
def _matching(words: int) -> Select[Any]:
    others = []
    for number in range(1, words):
        other = terms.alias()
        same_pack = select(other.c.place).where(other.c.pack == terms.c.pack)
        others.append(same_pack.where(other.c.term == bindparam(f"word{number}")).scalar_subquery())
    return (
        select(terms.c.pack, terms.c.place, *others)
        .where(terms.c.term == bindparam("word0"), *(place.is_not(None) for place in others))
        .order_by(terms.c.place, terms.c.pack)
        .limit(bindparam("most"))
    )


_HITS = select(packs.c.name, packs.c.hit).where(packs.c.name.in_(bindparam("names", expanding=True)))


def _hits(connection: Connection, found: Sequence[str]) -> list[SearchHit]:
    hits = dict(connection.execute(_HITS, {"names": list(found)}).all())
    return [_decode_hit(hits[name]) for name in found if hits.get(name)]
