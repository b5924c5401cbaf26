"""Two texts as the rows that show their difference. Unchanged text is folded, and changed text is all there."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct
from rapidfuzz.distance import LCSseq

from mindpack.pack.diff import Marked, mark_words

#: Texts are compared by lines. A longer line than this is compared by sentences, and a longer sentence by words.
_LONGEST_PIECE = 600
_SPLITS = [re.compile(pattern, re.DOTALL) for pattern in (r".*?\n|.+", r".*?(?:[.!?]\s|。)|.+", r"\S{1,40}\s?|\s")]
#: Matching takes a bit for each pair of pieces. Past this, all between the common start and end counts as changed.
_MOST_PAIRS = 400_000_000
_PIECES_A_ROW = 40
_CONTEXT_CHARS = 100
#: A longer stretch of unchanged text is not sent. The record's own page has it.
_FOLDED_CHARS = 3000


class Row(Struct, frozen=True):
    role: Literal["same", "folded", "removed", "added"]
    text: str
    #: What a removed text became, or what an added one was.
    other: str = ""
    #: How many characters a folded row stands for.
    folded: int = 0

    @property
    def runs(self) -> Marked:
        """Worked out only for the rows that a page shows."""
        if not self.other:
            return [(self.text, False)]
        return mark_words(self.text, self.other)[0] if self.role == "removed" else mark_words(self.other, self.text)[1]


def rows(before: str, after: str) -> Iterator[Row]:
    if before == after:
        return
    old, new = (_pieces(text.replace("\r", "␍") + "\n") if text else [] for text in (before, after))
    for same, removed, added in _stretches(old, new):
        if same:
            yield from _unchanged(
                old[removed],
                at_start=removed.start == added.start == 0,
                at_end=(removed.stop, added.stop) == (len(old), len(new)),
            )
        else:
            yield from _changed(old[removed], new[added])


def _pieces(text: str, depth: int = 0) -> list[str]:
    found: list[str] = []
    for piece in _SPLITS[depth].findall(text):
        found += [piece] if len(piece) <= _LONGEST_PIECE else _pieces(piece, depth + 1)
    return found


def _stretches(old: list[str], new: list[str]) -> list[tuple[bool, slice, slice]]:
    """Unchanged and changed stretches, by turns."""
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    one, other = old[start : len(old) - end], new[start : len(new) - end]
    blocks = [(0, 0, start)]
    if len(one) * len(other) <= _MOST_PAIRS:
        numbers = {piece: number for number, piece in enumerate((*one, *other))}
        matched = LCSseq.editops([numbers[piece] for piece in one], [numbers[piece] for piece in other])
        blocks += [(start + block.a, start + block.b, block.size) for block in matched.as_matching_blocks()]
    found = []
    a = b = 0
    for old_at, new_at, size in (*(block for block in blocks if block[2]), (len(old) - end, len(new) - end, end)):
        if (a, b) != (old_at, new_at):
            found.append((False, slice(a, old_at), slice(b, new_at)))
        a, b = old_at + size, new_at + size
        if size:
            found.append((True, slice(old_at, a), slice(new_at, b)))
    return found


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    return next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _unchanged(pieces: list[str], *, at_start: bool, at_end: bool) -> Iterator[Row]:
    head = 0 if at_start else _context(pieces)
    tail = len(pieces) - (0 if at_end else _context(pieces[::-1]))
    middle = "".join(pieces[head:tail])
    if len(middle) <= _CONTEXT_CHARS:
        yield Row("same", "".join(pieces))
        return
    if head:
        yield Row("same", "".join(pieces[:head]))
    yield Row("folded", middle if len(middle) <= _FOLDED_CHARS else "", folded=len(middle))
    if not at_end:
        yield Row("same", "".join(pieces[tail:]))


def _context(pieces: list[str]) -> int:
    """How many of the first pieces stay in sight beside a change."""
    size = 0
    for number, piece in enumerate(pieces, 1):
        size += len(piece)
        if size >= _CONTEXT_CHARS:
            return number
    return len(pieces)


def _changed(old: list[str], new: list[str]) -> Iterator[Row]:
    for at in range(0, max(len(old), len(new)), _PIECES_A_ROW):
        one, other = ("".join(pieces[at : at + _PIECES_A_ROW]) for pieces in (old, new))
        if one:
            yield Row("removed", one, other)
        if other:
            yield Row("added", other, one)
