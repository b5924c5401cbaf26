"""The one ranker: how well a record matches a text, and whether it bears on it. docs/recall.md explains the score."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import combinations
from math import log
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from mindpack.recall.derived import class_of, for_stack
from mindpack.recall.index import Document, Index, Match, any_term, best_of, either, fixed, index_of, narrowed
from mindpack.recall.records import SUNK_DRAFT, VARIANT, fields_of, stored_record, topic_label
from mindpack.recall.sentences import TASK_VERBS, sentences
from mindpack.records.kinds import Data, Kind
from mindpack.records.model import Record, Warning
from mindpack.text.words import terms

if TYPE_CHECKING:
    from tantivy import Query

#: The score of a record that bears on a text: about two rare words among those that say what it is about.
BEARS = 1.85
#: What a word adds, times its rarity, for being in a field. No length counts, so the scale is the same in every mind.
_SUBJECT = {"when": 0.55, "title": 0.45}
#: The share of BM25 over all of a record's text that is added.
_TEXT = 0.08
#: A few records say little about which words are rare, so rarity is judged as if there were at least this many.
_LEAST_RECORDS = 220
#: How fast the bar grows with the logarithm of the number of records, from where it is `BEARS`.
_CHANCE, _USUAL_RECORDS = 0.4, 150
#: The same for a library, whose patterns overlap far more, and its bar to begin with: their phrases hold many words.
_LIBRARY_CHANCE, _LIBRARY_BAR = 0.12, 2.0
#: However few records there are, a word in common with a long sentence is not enough.
_LEAST_BAR = 1.6
#: A request of up to this many words has too few to reach a bar, so they count again where they name a record's topic.
_SHORT = 3
#: What they then share out, times their rarity, for being a record's topic label, and for being in its title.
_TOPIC, _TITLE = 3.1, 1.55
#: A library's titles name failures, not tasks, and come with many search terms.
_LIBRARY_TITLE = 0.3
#: A rarer word counts no more there, since it names a topic no better.
_TOPIC_RARITY = 0.6
#: The verbs that start any task are never rarer than this, however few records have them.
_VERB_RARITY = 0.2
#: Once the best record bears on a text, so do those with this share of its score.
_NEAR = 0.75
#: What is left of a score for each better record whose first two tags are the same.
_ALIKE = 0.93
#: What a hard constraint's score is multiplied by.
_HARD = 1.06
_MOST_SENTENCES = 40


class Hit(NamedTuple):
    score: float
    record: Any
    home: Data


class Wording:
    """A text, with each word weighed by its rarity in some indexes. Its scores in them can be compared.

    With a `label`, it matches only the records that have it, and only they count for rarity.
    """

    def __init__(self, text: str, indexes: Sequence[Index], label: str = "") -> None:
        self.text, self._labels = text, [label] if label else []

        def having(term: str, index: Index) -> int:
            found = index.frequency("text", term)
            return index.count(narrowed(any_term([term]), having=self._labels)) if found and label else found

        size = max(_LEAST_RECORDS, sum(index.frequency("labels", label) if label else len(index) for index in indexes))
        counts = {term: sum(having(term, index) for index in indexes) for term in terms(text)}
        #: From 1 for a word that at most one record in 150 has, down to 0 for one that they all have.
        self.rarity = {term: min(1.0, max(0.0, log(size / (count + 0.5)) / 5)) for term, count in counts.items()}
        self.rarity |= {term: min(self.rarity[term], _VERB_RARITY) for term in TASK_VERBS & counts.keys()}
        #: The bar for a library's patterns, which are the records with the label.
        self.library_bar = _LIBRARY_BAR + _LIBRARY_CHANCE * log(size / _LEAST_RECORDS)
        # BM25 rates words higher in a larger index.
        self._share = _TEXT * log(_LEAST_RECORDS) / log(max([_LEAST_RECORDS, *map(len, indexes)]))
        #: The words that some record has.
        self.known = [term for term, count in counts.items() if count]

    def _query(self, words: Sequence[str], *more: "Query") -> "Query":
        subject = (fixed(field, word, share * self.rarity[word]) for word in words for field, share in _SUBJECT.items())
        return narrowed(either(*subject, any_term(words, {"text": self._share}), *more), having=self._labels)

    def _topics(self, words: Sequence[str]) -> list["Query"]:
        """What a short request, such as "add retries", adds for the records whose topic it names."""
        said = [word for word in words if word not in TASK_VERBS]
        if not 0 < len(said) <= _SHORT:
            return []
        share = {word: min(self.rarity[word], _TOPIC_RARITY) / len(said) for word in words}
        names = [name for name in (*zip(words), *combinations(words, 2)) if name[0] in said]
        topics = [fixed("labels", topic_label(name), _TOPIC * sum(share[word] for word in name)) for name in names]
        title = _LIBRARY_TITLE if self._labels else _TITLE
        return topics + [fixed("title", word, title * share[word]) for word in said]

    @cached_property
    def whole(self) -> "Query":
        return self._query(self.known)

    @cached_property
    def by_sentence(self) -> "Query":
        """A record scores what its best sentence does, so that a long text gathers no chance matches."""
        known, queries = set(self.known), []
        for sentence, asks in sentences(self.text):
            words = [word for word in terms(sentence) if word in self.rarity]
            if shared := [word for word in words if word in known]:
                queries.append(self._query(shared, *self._topics(words)) if asks else self._query(shared))
            if len(queries) == _MOST_SENTENCES:
                break
        return best_of(queries)

    def eased(self, bar: float) -> float:
        """Someone who looks up a word or two can't reach a high bar, and gets the records that are about them all."""
        return min(bar, sum(_SUBJECT.values()) * sum(self.rarity.values()))


def bar_among(records: int) -> float:
    """The score that bearing on a text takes. The more records there are, the better one matches by chance."""
    return max(_LEAST_BAR, BEARS + _CHANCE * log((records + 1) / _USUAL_RECORDS))


def hits(kind: Kind, index: Index, matches: Iterable[Match]) -> list[Hit]:
    return [Hit(match.score, *stored_record(kind, index.payload(match))) for match in matches]


def bearing(
    kind: Kind, index: Index, wording: Wording, limit: int, bar: float, lacking: Sequence[str] = ()
) -> list[Hit]:
    """The records that reach the bar, best first. Those with a label in `lacking` are left out."""
    matches = index.search(narrowed(wording.by_sentence, lacking=[VARIANT, SUNK_DRAFT, *lacking]), 4 * limit)
    if not matches or matches[0].score < bar:
        return []
    least = min(max(bar, BEARS), _NEAR * matches[0].score)
    found = varied(hits(kind, index, (match for match in matches if match.score >= least)))[:limit]
    stacks = [word.strip(".,;:!?()\"'") for word in wording.text.lower().split()[:200]]
    return [narrowest(kind, index, hit, stacks) for hit in found]


def varied(found: list[Hit]) -> list[Hit]:
    """Best first, but with hard constraints a little ahead, and other sides of a subject before more of the same."""
    seen: Counter[frozenset[str]] = Counter()
    lowered = []
    for hit in sorted(found, key=lambda hit: -hit.score):
        tags = frozenset(hit.record.domain_tags[:2])
        weight = _ALIKE ** seen[tags] * (_HARD if getattr(hit.record, "hard_constraint", False) else 1)
        lowered.append(hit._replace(score=hit.score * weight))
        seen[tags] += bool(tags)
    return sorted(lowered, key=lambda hit: -hit.score)


def narrowest(kind: Kind, index: Index, hit: Hit, stacks: Iterable[str]) -> Hit:
    """In place of a weakness class's general pattern, that for the first of the stacks that has one."""
    if class_of(hit.record.id):
        for stack in stacks:
            if stack and (payload := index.find(for_stack(hit.record.id, stack))):
                return Hit(hit.score, *stored_record(kind, payload))
    return hit


class Ranker:
    """Any records, indexed in memory. Threads can share it."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._records = list(records)
        # A page does not show search terms, so a match on one would look like a mistake.
        shown = (replace(one, search_terms=()) if isinstance(one, Warning) else one for one in self._records)
        self._index = index_of(Document("", fields_of(record), b"%d" % at) for at, record in enumerate(shown))

    def search(self, query: str, limit: int) -> list[Record]:
        """The records that share a word with the query, best first."""
        matches = self._index.search(Wording(query, [self._index]).whole, limit)
        return [self._records[int(self._index.payload(match))] for match in matches]
