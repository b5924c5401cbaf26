"""Finding the record or fact that a lesson only says again."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec

from mindpack.learning.nearby import Nearby
from mindpack.recall.index import Index, any_term
from mindpack.recall.records import prose, stored_record
from mindpack.records.kinds import DOUBT, KINDS, Kind
from mindpack.records.model import Record
from mindpack.state.experience import Fact
from mindpack.text.similarity import Opposed, alike, gist, quotes, repeats
from mindpack.text.words import terms

#: How many of the nearest records are looked at.
_NEAREST = 12


def _sayings(record: Record, text: str) -> list[str]:
    """What a text could be repeating: each of the record's texts, its claim, and all of it if the text is as long."""
    parts = [part for part in prose(record) if part]
    whole = "\n".join(parts)
    return [*dict.fromkeys((*parts, record.claim)), *([whole] if 2 * len(text) >= len(whole) else [])]


class Known:
    """Finds the record or fact that a text only says again."""

    def __init__(self, indexes: Mapping[str, Index], opposed: Opposed, held: Sequence[Record] = ()) -> None:
        """`held` are licensed records that wait for a decision, and so are in no index."""
        self.opposed = opposed
        self._held = held
        self._indexes = indexes
        self._made = Nearby[tuple[Kind, Record]]()
        self._nearest: dict[str, list[tuple[Kind, Record]]] = {}

    def add(self, kind: Kind, record: Record) -> None:
        """Counts a record that the index does not have yet."""
        self._made.add("\n".join(prose(record)), (kind, record))

    def _near(self, text: str) -> list[tuple[Kind, Record]]:
        if text not in self._nearest:
            query = any_term(terms(text))
            self._nearest[text] = [
                (kind, stored_record(kind, index.payload(match))[0])
                for kind, index in ((kind, self._indexes[kind.name]) for kind in KINDS)
                for match in index.search(query, _NEAREST)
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
        return self.licensed(text) or next(self.repeated(text, own, any_sense=any_sense), None)

    def repeated(self, text: str, own: Iterable[Kind], *, any_sense: bool = False) -> Iterator[Record]:
        """Each record that the text repeats, the inherited ones first."""
        kinds, made = set(own), self._made.to(text)
        candidates = [r for kind, r in (*self._near(text), *made) if r.inherited or r.merged_from or kind in kinds]
        for record in sorted(candidates, key=lambda record: not record.inherited):
            parts = (part for part in _sayings(record, text) if repeats(text, part))
            if any(any_sense or not self.opposed(text, part) for part in parts):
                yield record

    def doubt(self, question: str) -> Record | None:
        """The doubt cluster that has a question like this one."""
        doubts = (record for kind, record in (*self._near(question), *self._made.to(question)) if kind is DOUBT)
        return next((doubt for doubt in doubts if any(alike(gist(question), gist(q)) for q in prose(doubt))), None)

    def fact(self, text: str) -> tuple[Fact | None, bool]:
        """The fact that the text states again or, failing that, denies, and whether it denies it."""
        index = self._indexes["fact"]
        near = [msgspec.json.decode(index.payload(m), type=Fact) for m in index.search(any_term(terms(text)), _NEAREST)]
        same = [fact for fact in near if repeats(text, fact.statement) and repeats(fact.statement, text)]
        if agreeing := [fact for fact in same if not self.opposed(text, fact.statement)]:
            return agreeing[0], False
        denied = next((fact for fact in near if self.opposed(text, fact.statement)), None)
        return denied, denied is not None
