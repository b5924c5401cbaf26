"""Looking back through archive.jsonl."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec

from mindpack.errors import MindpackError
from mindpack.records.kinds import Data, Kind, kind_named
from mindpack.records.model import Record
from mindpack.records.reading import read_record
from mindpack.state.changes import Archived
from mindpack.store.transaction import Transaction


def archived(transaction: Transaction, cue: bytes) -> Iterator[tuple[Archived, Record]]:
    """The archive's lines that hold `cue`, oldest first. Other programs may write there, so odd lines are passed."""
    data = transaction.read(transaction.folder.archive)
    if cue not in data:
        return
    for line in data.split(b"\n"):
        if cue in line:
            with suppress(msgspec.DecodeError, UnicodeDecodeError, MindpackError):
                found = msgspec.json.decode(line, type=Archived)
                yield found, read_record(kind_named(found.kind), found.record, "The archive")


def earned(kind: Kind, data: Data) -> Data:
    """What a mind has learned of a record, and keeps when the record goes on in another form."""
    names = ("confidence", "proven_in", "severity_raised", "disputed", *kind.counters)
    return {name: data[name] for name in names if name in data and name not in ("is_foundational", "resolved")}


def restore_earned(transaction: Transaction, returned: Iterable[tuple[Kind, str]]) -> None:
    """Gives records back what they had earned before a checkout took them away."""
    lines = archived(transaction, b'"cause"')
    away = {(line.kind, one.id): (line, one) for line, one in lines if line.cause in ("removed", "dropped")}
    if not away:
        return
    workspace = transaction.workspace
    for kind, record_id in returned:
        if (found := away.get((kind.name, record_id))) and found[1].claim == workspace.table(kind).record(
            record_id
        ).claim:
            workspace.update(kind, record_id, earned(kind, found[0].record))
