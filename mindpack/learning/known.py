"""Whether two texts say the same thing, judged by their words alone."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TypeVar

import msgspec

from mindpack.recall.index import Shelf, any_term
from mindpack.recall.records import prose, stored_record
from mindpack.records.kinds import DOUBT, KINDS, Kind
from mindpack.records.model import Record
from mindpack.state.experience import Fact
from mindpack.text.words import all_terms, content_words, terms

T = TypeVar("T")

#: Whether two texts contradict each other.
Opposed = Callable[[str, str], bool]

_FILLER = "always never every must use make sure remember lesson learned important need none nothing na n"
#: How many of the nearest records, or groups under one word, are looked at.
_NEAREST = 12
#: This many words in a row, the same in both texts, are a quotation.
_QUOTED_WORDS = 7


@lru_cache(maxsize=1)
def _filler() -> frozenset[str]:
    return content_words(_FILLER)


@lru_cache(maxsize=8192)
def gist(text: str) -> frozenset[str]:
    """The stems that carry a text's meaning. "None" and "n/a" have none, and numbers are left to `Opposed`."""
    return frozenset(word for word in content_words(text) - _filler() if not word.isdigit())


def alike(one: frozenset[str], other: frozenset[str]) -> bool:
    """Whether two gists are one thing in other words. The fewer words they share, the closer they must be."""
    shared = len(one & other)
    closeness = 2 * shared / (len(one) + len(other) or 1)
    return closeness >= (0.55 if shared >= 3 else 0.75)


def repeats(text: str, known: str) -> bool:
    """Whether `text` says nothing that `known` does not, or is `known` with a few words around it."""
    new, old = gist(text), gist(known)
    shared = len(new & old)
    within, around = shared >= max(3, 0.8 * len(new)), shared >= max(4, 0.8 * len(old), 0.4 * len(new))
    return bool(new) and (new == old or within or around)


def quotes(text: str, known: str) -> bool:
    """Whether `text` has nearly all the words of `known`, or a run of them, however much else it says."""
    old = gist(known)
    return len(gist(text) & old) >= max(4, 0.8 * len(old)) or not _runs(text).isdisjoint(_runs(known))


def _sayings(record: Record, text: str) -> list[str]:
    """What a text could be repeating: each of the record's texts, its claim, and all of it if the text is as long."""
    parts = [part for part in prose(record) if part]
    whole = "\n".join(parts)
    return [*dict.fromkeys((*parts, record.claim)), *([whole] if 2 * len(text) >= len(whole) else [])]


def _runs(text: str) -> set[tuple[str, ...]]:
    words = all_terms(text)
    return {tuple(words[at : at + _QUOTED_WORDS]) for at in range(len(words) - _QUOTED_WORDS + 1)}


def grouped(items: Iterable[T], text_of: Callable[[T], str], opposed: Opposed | None = None) -> list[list[T]]:
    """Groups of items that are each like their group's first. Each item meets a bounded number of groups."""
    groups: list[list[T]] = []
    leaders: list[tuple[str, frozenset[str]]] = []
    by_text: dict[str, int] = {}
    by_word: dict[str, list[int]] = {}
    for item in items:
        text = text_of(item)
        if text not in by_text:
            if not (words := gist(text)):
                continue
            near = Counter(at for word in sorted(words) for at in by_word.get(word, ())[-4 * _NEAREST :])
            fitting = (at for at, _ in near.most_common(_NEAREST) if alike(words, leaders[at][1]))
            agreeing = (at for at in fitting if not (opposed and opposed(text, leaders[at][0])))
            by_text[text] = next(agreeing, len(groups))
            if by_text[text] == len(groups):
                groups.append([])
                leaders.append((text, words))
                for word in words:
                    by_word.setdefault(word, []).append(by_text[text])
        groups[by_text[text]].append(item)
    return groups


def typical(texts: Sequence[str], most: int = 8) -> list[str]:
    """The distinct texts, those most like the rest first."""
    counts = Counter(texts).most_common(4 * most)

    def support(text: str) -> float:
        words = gist(text)
        return sum(n * len(words & gist(other)) / (len(words | gist(other)) or 1) for other, n in counts)

    return sorted((text for text, _ in counts), key=support, reverse=True)[:most]


class Known:
    """Finds the record or fact that a text only says again."""

    def __init__(self, shelves: Mapping[str, Shelf], opposed: Opposed, held: Sequence[Record] = ()) -> None:
        """`held` are licensed records that wait for a decision, and so are in no shelf."""
        self.opposed = opposed
        self._held = held
        self._shelves = shelves
        self._made: list[tuple[Kind, Record]] = []
        self._nearest: dict[str, list[tuple[Kind, Record]]] = {}

    def add(self, kind: Kind, record: Record) -> None:
        """Counts a record that the index does not have yet."""
        self._made.append((kind, record))

    def _near(self, text: str) -> list[tuple[Kind, Record]]:
        if text not in self._nearest:
            query = any_term(terms(text))
            self._nearest[text] = [
                (kind, stored_record(kind, shelf.payload(match))[0])
                for kind, shelf in ((kind, self._shelves[kind.name]) for kind in KINDS)
                for match in shelf.search(query, _NEAREST)
            ]
        return self._nearest[text]

    def licensed(self, text: str) -> Record | None:
        """The licensed record whose words the text repeats or quotes, in whatever sense."""
        for record in (*(record for _, record in self._near(text) if record.licensed), *self._held):
            if any(repeats(text, part) or quotes(text, part) for part in _sayings(record, text)):
                return record
        return None

    def record(self, text: str, own: Iterable[Kind] = (), *, any_sense: bool = False) -> Record | None:
        """The inherited record that the text repeats, or else the mind's own of one of the kinds `own`.

        With `any_sense`, as for a failure, "set no timeout" repeats "set a timeout".
        """
        if found := self.licensed(text):
            return found
        kinds, words = set(own), gist(text)
        made = [pair for pair in self._made if not words.isdisjoint(gist(pair[1].headline))]
        candidates = [r for kind, r in (*self._near(text), *made) if r.inherited or r.merged_from or kind in kinds]
        for record in sorted(candidates, key=lambda record: not record.inherited):
            for part in _sayings(record, text):
                if repeats(text, part) and (any_sense or not self.opposed(text, part)):
                    return record
        return None

    def doubt(self, question: str) -> Record | None:
        """The doubt cluster that has a question like this one."""
        doubts = (record for kind, record in (*self._near(question), *self._made) if kind is DOUBT)
        return next((doubt for doubt in doubts if any(alike(gist(question), gist(q)) for q in prose(doubt))), None)

    def fact(self, text: str) -> tuple[Fact | None, bool]:
        """The fact that the text states again or, failing that, denies, and whether it denies it."""
        shelf = self._shelves["fact"]
        near = [msgspec.json.decode(shelf.payload(m), type=Fact) for m in shelf.search(any_term(terms(text)), _NEAREST)]
        same = [fact for fact in near if repeats(text, fact.statement) and repeats(fact.statement, text)]
        if agreeing := [fact for fact in same if not self.opposed(text, fact.statement)]:
            return agreeing[0], False
        denied = next((fact for fact in near if self.opposed(text, fact.statement)), None)
        return denied, denied is not None
