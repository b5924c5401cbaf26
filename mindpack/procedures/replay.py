"""Drawing, checking and replaying a mind's procedures. Nothing here is stored."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import asdict

from mindpack.context import Context
from mindpack.errors import NotFoundError, UsageError
from mindpack.procedures.drawing import as_mermaid, as_text
from mindpack.records.graph import Graph, Move, Problem, Replay, check_procedure
from mindpack.records.kinds import PROCEDURE
from mindpack.records.model import Procedure
from mindpack.several import several
from mindpack.state.workspace import Workspace

FORMATS = {"text": as_text, "mermaid": as_mermaid}


class Drawn(Struct, frozen=True):
    procedure: Procedure
    format: str
    drawing: str
    start: str
    moves: tuple[Move, ...]
    problems: list[Problem]


class Replayed(Replay, frozen=True):
    id: str
    name: str
    inherited: bool


def draw(context: Context, procedure_id: str, format: str) -> Drawn:
    if format not in FORMATS:
        raise UsageError(f"{format!r} is not a way to draw.", f"Use {' or '.join(FORMATS)}.")
    graph = Graph(context.read(lambda transaction: _find(transaction.workspace, procedure_id)))
    moves = tuple(move for own in (*graph.moves.values(), graph.anywhere) for move in own)
    return Drawn(graph.procedure, format, FORMATS[format](graph), graph.start, moves, graph.problems())


def replay(context: Context, procedure_id: str, events: Iterable[str]) -> Replayed:
    found = context.read(lambda transaction: _find(transaction.workspace, procedure_id))
    check_procedure(found)
    replay = Graph(found).replay(several(events))
    return Replayed(**asdict(replay), id=found.id, name=found.name, inherited=found.inherited)


def procedure_problems(context: Context) -> dict[str, list[Problem]]:
    records = context.read(lambda transaction: transaction.workspace.table(PROCEDURE).records())
    return {record.id: Graph(record).problems() for record in records if isinstance(record, Procedure)}


def _find(workspace: Workspace, wanted: str) -> Procedure:
    table = workspace.table(PROCEDURE)
    try:
        record = table.record(workspace.find(wanted, [PROCEDURE])[1])
    except NotFoundError:
        named = [record for record in table.records() if record.headline.casefold() == wanted.strip().casefold()]
        if len(named) > 1:
            ids = ", ".join(record.id for record in named[:6])
            raise UsageError(f"Several procedures are named {wanted}: {ids}.", "Give the id.") from None
        if not named:
            raise NotFoundError(
                f"No procedure has the id or name {wanted}.", "See `mindpack list procedures`."
            ) from None
        record = named[0]
    assert isinstance(record, Procedure)
    return record
