"""The records that incoming ones are set against, numbered so that an index of them can grow and need not be remade."""

from collections.abc import Iterable, Iterator, Sequence

from mindpack.records.model import Record


class Compared:
    """When many packs come in one command, each meets nearly the same records as the one before it."""

    def __init__(self, present: Sequence[Record] = ()) -> None:
        #: Every record so far. Its position never changes.
        self.records: list[Record] = []
        #: Those that count now, and the positions of the others.
        self.present: Sequence[Record] = ()
        self.absent: set[int] = set()
        self._positions: dict[int, int] = {}
        self.become(present)

    def become(self, present: Sequence[Record]) -> None:
        positions = self._positions
        for record in present:
            if id(record) not in positions:
                positions[id(record)] = len(self.records)
                self.records.append(record)
        self.present = present
        self.absent = {positions[key] for key in positions.keys() - map(id, present)}

    def position(self, record: Record) -> int:
        return self._positions[id(record)]

    def among(self, positions: Iterable[int]) -> Iterator[int]:
        return (position for position in positions if position not in self.absent)
