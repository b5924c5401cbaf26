"""Whether two texts say the same thing, judged by their stems alone."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import TypeVar

from mindpack.text.words import all_terms, content_words

T = TypeVar("T")
#: Whether two texts contradict each other.
Opposed = Callable[[str, str], bool]
_FILLER = "always never every must use make sure remember lesson learned important need none nothing na n"
#: How many groups under one word are looked at.
_NEAREST = 12
#: This many words in a row, the same in both texts, are a quotation.
_QUOTED_WORDS = 7


@lru_cache(maxsize=1)
def _filler() -> frozenset[str]:
    return content_words(_FILLER)


@lru_cache(maxsize=1 << 16)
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
