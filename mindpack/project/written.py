"""What sync has written, as digests. With these, any clone can tell a hand edit from text that is only out of date.

The list is committed beside the team's records. Each checkout also keeps its own, for hosts' files that git ignores.
A merge keeps the lines of both sides, so text that either side wrote is still known.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal
from zlib import crc32

from msgspec import Struct

from mindpack.store.transaction import Transaction
from mindpack.text.letters import letters
from mindpack.text.regions import CONFLICT

WRITTEN_FILE = ".written"
_HEADING = "# Written by `mindpack sync`, to tell its own text from yours. Commit it."
#: What a formatter such as Prettier may lay out anew.
_FORMATTED = re.compile(r"\.(?:mdc?|json|ya?ml|[cm]?[jt]sx?|html|s?css)$")
#: Files of format 1, which had no such list.
_FORMAT_1 = re.compile(r"\.(?:claude|cursor|github|agents)/(?:rules|instructions|skills)/mindpack\b")


class Piece(Struct, frozen=True, order=True):
    """A block of a shared file or, with no `block`, a whole file."""

    path: str
    block: str
    #: The pack and the version that it came from, or "team".
    owner: str
    exact: str
    #: A digest that a formatter does not change, and a short one of each line. A skill's file has no lines.
    loose: str
    lines: str = ""

    @property
    def line_set(self) -> set[str]:
        return {self.lines[at : at + 6] for at in range(0, len(self.lines), 6)}


def exact_digest(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:12]


def loose_digest(path: str, content: bytes) -> str:
    if _FORMATTED.search(path):
        content = letters(content.decode(errors="replace")).encode()
    return exact_digest(content)


def line_digests(lines: Iterable[str]) -> list[str]:
    worded = (letters(line) for line in lines if not CONFLICT.fullmatch(line))
    return [f"{crc32(line.encode()) & 0xFFFFFF:06x}" for line in worded if line]


class WrittenFiles:
    def __init__(self, transaction: Transaction) -> None:
        folder = transaction.folder
        self._committed = folder.team / WRITTEN_FILE
        self._own = folder.own / "written" / f"{exact_digest(bytes(folder.project))}.txt"
        self._digests: dict[tuple[str, str, bool], tuple[str, str]] = {}
        #: By path.
        self.pieces: dict[str, list[Piece]] = defaultdict(list)
        text = (transaction.read(self._committed) + b"\n" + transaction.read(self._own)).decode(errors="replace")
        for fields in {tuple(line.split("\t")) for line in text.splitlines()}:
            if len(fields) in (5, 6) and fields[0].isprintable():
                self.pieces[fields[0]].append(Piece(*fields))

    def is_ours(self, path: str) -> bool:
        """Whether a whole file, or a skill's folder, is one that sync writes."""
        whole = (piece for name in (path, f"{path}/SKILL.md") for piece in self.pieces.get(name, ()) if not piece.block)
        return any(whole) or bool(_FORMAT_1.match(path))

    def piece(self, path: str, block: str, owner: str, content: bytes, *, by_line: bool) -> Piece:
        """The slower digests are worked out once for each content, however many hosts get it."""
        exact = exact_digest(content)
        key = exact, path.rpartition(".")[2], by_line
        if key not in self._digests:
            lines = "".join(line_digests(content.decode().split("\n"))) if by_line else ""
            self._digests[key] = loose_digest(path, content), lines
        return Piece(path, block, owner, exact, *self._digests[key])

    def judge(
        self, path: str, have: bytes, want: Piece | None, known: list[Piece]
    ) -> Literal["current", "stale", "edited"]:
        """`known` is what sync has written to this block or file. Stale text is all its own, and may be replaced."""
        exact, exacts = exact_digest(have), {piece.exact for piece in known}
        if want and exact == want.exact:
            return "current"
        if exact in exacts:
            return "stale"
        loose = loose_digest(path, have)
        if want and loose == want.loose and (want.exact in exacts or not known):
            return "current"
        if any(loose == piece.loose for piece in (*known, want) if piece):
            return "stale"
        if not any(piece.lines for piece in (*known, want) if piece):
            return "edited"
        # A merge mixes what two syncs wrote. It adds no line, and drops none that both had.
        lines, wanted = set(line_digests(have.decode(errors="replace").split("\n"))), want.line_set if want else set()
        added = lines.difference(wanted, *(piece.line_set for piece in self.pieces.get(path, ())))
        dropped = wanted.intersection(*(piece.line_set for piece in known)) - lines if known else set()
        return "edited" if added or dropped else "stale"

    def save(self, transaction: Transaction, pieces: Iterable[Piece], *, frozen: bool) -> bool:
        """Returns whether the committed list changes. Blank lines keep two branches' changes apart."""
        rows = [
            "\t".join((one.path, one.block, one.owner, one.exact, one.loose, one.lines)).rstrip()
            for one in sorted(set(pieces))
        ]
        data = "\n\n".join([_HEADING, *rows]).encode() + b"\n"
        transaction.write(self._own, data)
        old = transaction.read(self._committed).replace(b"\r\n", b"\n")
        if frozen or old == data or not (old or rows):
            return False
        transaction.write(self._committed, data)
        return True
