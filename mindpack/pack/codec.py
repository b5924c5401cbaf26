"""The payload: a msgpack map from kind to a map from column path to a flat array.

Texts are joined in runs, with NUL between them. A length before each one would make real packs 4% larger.
"""

import io
from collections.abc import Mapping, Sequence
from itertools import islice, pairwise
from operator import lt
from typing import Any, get_args

import msgpack

from mindpack import limits
from mindpack.errors import InputError, LimitError, MindpackError, PackError
from mindpack.pack.formats import FORMATS, Format
from mindpack.pack.manifest import REBUILD_HINT
from mindpack.records.columns import Column, Columns
from mindpack.records.kinds import KINDS, Kind, Knowledge
from mindpack.records.model import Activation
from mindpack.records.skills import check_path, check_skill, check_skill_names
from mindpack.text.line_ends import with_lf

_RANGES = {"severity": (1, 5), "steps[].order": (0, 2**31 - 1), "place": (0, 2**31 - 1)}
_ACTIVATIONS = {"", *get_args(Activation)}
_RUN = 256
_RUN_BYTES = _RUN * (limits.TEXT_BYTES + 1)
_SPLIT_HINT = "Split the knowledge into several packs, for example with --only or --tag."


def to_columns(knowledge: Knowledge) -> list[Columns]:
    """The one layout of this knowledge: records in order of id, and LF for every line end."""
    tables = [Columns.of(kind, sorted(knowledge.get(kind, ()), key=kind.id_of)) for kind in KINDS]
    for table in tables:
        for _, texts in table.texts():
            for row in [row for row, text in enumerate(texts) if "\r" in text]:
                texts[row] = with_lf(texts[row])
    return tables


def format_for(tables: Sequence[Columns]) -> int:
    """The oldest format that can hold all of this, so that the most readers can open it."""
    used = {(table.kind.plural, path) for table in tables for path in table.values}
    for number, kinds in FORMATS.items():
        if used <= {(plural, column.path) for plural, columns in kinds.items() for column in columns}:
            return number
    raise InputError("These records have fields that no format of pack can hold.", "Leave them out.")


def encode(tables: Sequence[Columns]) -> bytes:
    """Refuses what `decode` would refuse, naming the record."""
    if (count := sum(table.count for table in tables)) > limits.RECORDS:
        raise LimitError(f"A pack holds at most {limits.RECORDS:,} records, and this has {count:,}.", _SPLIT_HINT)
    budget, kinds = _Budget(), FORMATS[format_for(tables)]
    for table in tables:
        for column in kinds.get(table.kind.plural, ()):
            budget.spend(table, column)
            _check_column(table, column)
        _check_records(table)
    payload: bytes = msgpack.packb({table.kind.plural: _arrays(table, kinds) for table in tables if table.count})
    if len(payload) > limits.UNPACKED_BYTES:
        raise LimitError(f"A pack holds at most {limits.UNPACKED_BYTES // limits.MIB} MiB unpacked.", _SPLIT_HINT)
    return payload


def _arrays(table: Columns, kinds: Format) -> dict[str, list[Any]]:
    paths = (column.path for column in kinds[table.kind.plural])
    arrays = {path: table.values[path] for path in paths if path in table.values}
    for column, texts in table.texts():
        _check_text_sizes(table, column, texts, 0)
        runs = arrays[column.path] = ["\0".join(texts[at : at + _RUN]) for at in range(0, len(texts), _RUN)]
        if sum(run.count("\0") + 1 for run in runs) != len(texts):
            row = next(row for row, text in enumerate(texts) if "\0" in text)
            raise InputError(f"{_place(table, column, row)}: the text has a NUL character.", "Remove it.")
    return arrays


def decode(payload: bytes, counts: Mapping[str, int], format: int) -> list[Columns]:
    """Every array's length is known before it is read, and no value may be a container, so nothing can swell."""
    reader = msgpack.Unpacker(
        io.BytesIO(payload),
        read_size=256 * limits.KIB,
        max_buffer_size=2 * _RUN_BYTES,
        max_str_len=_RUN_BYTES,
        max_bin_len=limits.FILE_BYTES,
        max_array_len=0,
        max_map_len=0,
        max_ext_len=0,
    )
    tables = [Columns(kind, counts.get(kind.plural, 0), {}) for kind in KINDS]
    present = [table for table in tables if table.count]
    budget = _Budget()
    try:
        _expect(reader.read_map_header() == len(present), "its kinds are not those that the manifest counts")
        for table in present:
            _expect(reader.unpack() == table.kind.plural, f"expected the {table.kind.plural}")
            _read_table(reader, table, FORMATS[format][table.kind.plural], budget)
        _expect(reader.tell() == len(payload), "data follows its end")
    except MindpackError as error:
        raise PackError(f"The payload is not valid: {error.message}", REBUILD_HINT) from None
    except (ValueError, msgpack.UnpackException) as error:
        why = str(error) or type(error).__name__
        raise PackError(f"The payload is malformed, nested or over a limit ({why}).", REBUILD_HINT) from None
    return tables


def _read_table(reader: Any, table: Columns, columns: Sequence[Column], budget: "_Budget") -> None:
    remaining = iter(columns)
    for _ in range(reader.read_map_header()):
        path = reader.unpack()
        for column in remaining:
            budget.spend(table, column)
            if column.path == path:
                break
        else:
            raise InputError(f"column {str(path)[:60]!r} of the {table.kind.plural} is unknown or out of order.")
        _expect(bool(table.ids) or path == table.kind.id_field, f"the {table.kind.plural} have no ids")
        (_read_texts if column.default == "" else _read_values)(reader, table, column)
        _check_column(table, column)
    for column in remaining:
        budget.spend(table, column)
    _check_records(table)


def _read_values(reader: Any, table: Columns, column: Column) -> None:
    rows = table.rows(column.parent)
    problem = f"column '{column.path}' should have {rows} values of type {type(column.default).__name__}"
    _expect(reader.read_array_header() == rows, problem)
    cells = table.values[column.path] = list(islice(reader, rows))
    _expect(len(cells) == rows and set(map(type, cells)) <= {type(column.default)}, problem)


def _read_texts(reader: Any, table: Columns, column: Column) -> None:
    rows = table.rows(column.parent)
    starts, problem = range(0, rows, _RUN), f"column '{column.path}' should have {rows} texts, in runs of {_RUN}"
    _expect(reader.read_array_header() == len(starts), problem)
    cells = table.values[column.path] = []
    for start in starts:
        run = reader.unpack()
        _expect(type(run) is str, problem)
        texts = run.split("\0", _RUN)
        _expect(len(texts) == min(_RUN, rows - start), problem)
        cells += texts
        _check_text_sizes(table, column, texts, start)


class _Budget:
    """Counts the cells of list items, those of absent columns too, since a reader has to fill them in."""

    def __init__(self) -> None:
        self.left = limits.LIST_VALUES

    def spend(self, table: Columns, column: Column) -> None:
        self.left -= table.rows(column.parent) if column.parent else 0
        if self.left < 0:
            raise LimitError(f"A pack's lists hold at most {limits.LIST_VALUES:,} values in all.", _SPLIT_HINT)


def _expect(holds: bool, problem: str) -> None:
    if not holds:
        raise InputError(f"{problem}.")


def _check_column(table: Columns, column: Column) -> None:
    cells = table.values.get(column.path)
    bounds = (0, limits.LIST_ITEMS) if column.is_lengths else _RANGES.get(column.path)
    if cells and bounds and not bounds[0] <= min(cells) <= max(cells) <= bounds[1]:
        row = next(row for row, cell in enumerate(cells) if not bounds[0] <= cell <= bounds[1])
        what = "number of items" if column.is_lengths else "value"
        raise LimitError(f"{_place(table, column, row)}: the {what} must be from {bounds[0]} to {bounds[1]:,}.")


def _check_text_sizes(table: Columns, column: Column, texts: list[str], first_row: int) -> None:
    # A character takes at most 4 bytes, so short texts need no encoding to be measured.
    if max(map(len, texts)) * 4 > limits.TEXT_BYTES:
        for row, text in enumerate(texts, first_row):
            if len(text.encode()) > limits.TEXT_BYTES:
                raise LimitError(
                    f"{_place(table, column, row)}: the text is over the limit of 64 KiB.",
                    "Shorten it, or split the record.",
                )


def _check_records(table: Columns) -> None:
    ids, kind = table.ids, table.kind
    if not table.count:
        return
    _expect(len(ids) == table.count and all(ids), f"A {kind.name} has no id")
    if max(map(len, ids)) > limits.ID_CHARS or "\n" in "".join(ids):
        bad = next(text for text in ids if len(text) > limits.ID_CHARS or "\n" in text)
        raise InputError(f"The id {bad[:60]!r} is not one line of at most {limits.ID_CHARS} characters.", "Change it.")
    if not all(map(lt, ids, ids[1:])):
        bad = next(b for a, b in pairwise(ids) if a >= b)
        raise InputError(f"The {kind.name} id {bad!r} is repeated or out of order.", "Give each record its own id.")
    if not all(table.values.get(kind.headline_field, [""])):
        _check_has_text(kind, table)
    _expect(set(table.values.get("activation", ())) <= _ACTIVATIONS, f"A {kind.name} has an unknown activation")
    for document in set(table.values.get("document", ())) - {""}:
        check_path(document, f"A {kind.name}'s document")
    if "triggers" in table.values:
        _check_trigger_columns(table)
    if "files" in table.values:
        check_skill_names(table.records)
        for record in table.records:
            check_skill(record)


def _check_trigger_columns(table: Columns) -> None:
    """Patterns are compiled where a pack is written and where they are used, so opening a pack stays cheap."""
    values = table.values
    _expect(max(values["triggers"]) <= limits.TRIGGERS, f"A warning has more than {limits.TRIGGERS} triggers")
    events = set(values.get("triggers[].on", [""])) if any(values["triggers"]) else set()
    _expect(events <= {"command", "edit", "error"}, "A trigger is not on a command, an edit or an error")
    longest = max(max(map(len, values.get(f"triggers[].{part}") or [""])) for part in ("match", "unless", "paths[]"))
    _expect(longest <= limits.PATTERN_CHARS, f"A trigger's pattern is over {limits.PATTERN_CHARS:,} characters")


def _check_has_text(kind: Kind, table: Columns) -> None:
    for record in table.records:
        if not (record.headline or record.claim):
            raise InputError(f"The {kind.name} {record.id} has no text.", f"Fill in its '{kind.headline_field}'.")


def _place(table: Columns, column: Column, row: int) -> str:
    return f"{table.kind.name.capitalize()} {table.owner(column, row)[: limits.ID_CHARS]}, field '{column.path}'"
