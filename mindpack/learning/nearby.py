"""Finding the texts that share most words with another, in a time that does not grow with their number."""

from collections import Counter
from typing import Generic, TypeVar

from mindpack.text.similarity import gist

T = TypeVar("T")
#: How many entries of the index are read, under the rarest words first, and how many texts come of them.
_READ, _NEAREST = 256, 12


class Nearby(Generic[T]):
    def __init__(self) -> None:
        self._items: list[T] = []
        self._by_word: dict[str, list[int]] = {}

    def add(self, text: str, item: T) -> None:
        for word in gist(text):
            self._by_word.setdefault(word, []).append(len(self._items))
        self._items.append(item)

    def to(self, text: str) -> list[T]:
        places: list[int] = []
        for found in sorted((self._by_word.get(word, []) for word in sorted(gist(text))), key=len):
            if room := _READ - len(places):
                places += found[-room:]
        return [self._items[place] for place, _ in Counter(places).most_common(_NEAREST)]
