"""Records laid out column by column, so that every column is a flat list of one plain type.

A field's column has one value for each record. A list field's column holds the lists' lengths, and their items follow
end to end in the column `field[]`, or in `field[].part` for items that have fields.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate, chain, islice, repeat
from operator import attrgetter
from typing import Any

from msgspec import Struct

from mindpack.records.kinds import Kind, Knowledge
from mindpack.records.model import File, Record, Step, Transition, Trigger

_ITEM_SAMPLES: dict[str, Struct] = {
    "steps": Step(0, ""),
    "transitions": Transition(""),
    "files": File(""),
    "triggers": Trigger(""),  # type: ignore[arg-type]
}


class Column(Struct, frozen=True):
    path: str
    #: The value in every row of a column that is left out. Its type is the column's type.
    default: str | bytes | int | bool
    is_lengths: bool = False

    @property
    def parent(self) -> str:
        """The path of the list whose items are this column's rows, or "" if the rows are records."""
        return self.path.rpartition("[]")[0]

    @property
    def field(self) -> str:
        """The field of a row that it holds, or "" if the row is the value itself."""
        return self.path.rpartition("[]")[2].removeprefix(".")


@cache
def schema(kind: Kind) -> tuple[Column, ...]:
    """The kind's columns in the live model, each list ahead of its items."""
    return tuple(_describe(kind.blank, kind.portable, ""))


def _describe(sample: Struct, fields: Sequence[str], parent: str) -> Iterator[Column]:
    for field in fields:
        path = f"{parent}[].{field}" if parent else field
        default = getattr(sample, field)
        if not isinstance(default, tuple):
            yield Column(path, default)
            continue
        yield Column(path, 0, is_lengths=True)
        if item := _ITEM_SAMPLES.get(field):
            yield from _describe(item, item.__struct_fields__, path)
        else:
            yield Column(f"{path}[]", "")


class Columns:
    """The portable fields of one kind's records. A column that holds only its default is absent from `values`."""

    def __init__(self, kind: Kind, count: int, values: dict[str, list[Any]]) -> None:
        self.kind = kind
        self.count = count
        self.values = values
        self._ends: dict[str, list[int]] = {}

    @classmethod
    def of(cls, kind: Kind, records: Sequence[Record]) -> "Columns":
        rows: dict[str, Sequence[Any]] = {"": records}
        values = {}
        for column in schema(kind):
            source = rows[column.parent]
            cells = list(map(attrgetter(column.field), source) if column.field else source)
            if column.is_lengths:
                rows[column.path] = list(chain.from_iterable(cells))
                cells = list(map(len, cells)) if rows[column.path] else []
            if cells.count(column.default) < len(cells):
                values[column.path] = cells
        return cls(kind, len(records), values)

    @property
    def ids(self) -> list[str]:
        return self.values.get(self.kind.id_field, [])

    def texts(self) -> Iterator[tuple[Column, list[str]]]:
        """Every column of strings."""
        for column in schema(self.kind):
            if column.default == "" and self.values.get(column.path):
                yield column, self.values[column.path]

    def rows(self, parent: str) -> int:
        return sum(self.values.get(parent, ())) if parent else self.count

    def owner(self, column: Column, row: int) -> str:
        """The id of the record that a cell belongs to."""
        while column.parent:
            if column.parent not in self._ends:
                self._ends[column.parent] = list(accumulate(self.values[column.parent]))
            row = bisect_right(self._ends[column.parent], row)
            column = next(other for other in schema(self.kind) if other.path == column.parent)
        return self.ids[row]

    @cached_property
    def records(self) -> list[Record]:
        return self._build(self.kind.type, "") if self.count else []

    def _build(self, make: type[Struct], parent: str) -> list[Any]:
        fields = {
            column.field: self._cells(column)
            for column in schema(self.kind)
            if column.parent == parent and (parent or column.path in self.values)
        }
        if parent:
            return list(map(make, *fields.values()))
        names = tuple(fields)
        return [make(**dict(zip(names, row, strict=False))) for row in zip(*fields.values(), strict=True)]

    def _cells(self, column: Column) -> Sequence[Any]:
        cells = self.values.get(column.path)
        if cells is None:
            return [() if column.is_lengths else column.default] * self.rows(column.parent)
        if not column.is_lengths:
            return cells
        if item := _ITEM_SAMPLES.get(column.field):
            items = iter(self._build(type(item), column.path))
        else:
            items = iter(self.values.get(f"{column.path}[]") or repeat(""))
        return list(map(tuple, map(islice, repeat(items), cells)))


def knowledge_of(tables: Iterable[Columns]) -> Knowledge:
    return {table.kind: table.records for table in tables}
