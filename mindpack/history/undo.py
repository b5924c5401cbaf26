"""Reversing one change, while leaving whatever was learned or edited after it."""

from collections.abc import Iterator, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from mindpack.context import Context
from mindpack.errors import ConflictError, NotFoundError
from mindpack.merge.installed import InstalledRecords, supplier
from mindpack.merge.outcome import Outcome, item_for
from mindpack.merge.plans import restamp
from mindpack.merge.withdrawing import put_back
from mindpack.project.files import follow_undo
from mindpack.project.revocations import refuse_revoked
from mindpack.records.kinds import KINDS, Kind, kind_named
from mindpack.records.model import Record
from mindpack.records.reading import read_record
from mindpack.state.changes import Change, Details, PackChange, RecordChange
from mindpack.state.workspace import Workspace
from mindpack.store.transaction import Transaction


class LogEntry(Struct, frozen=True):
    number: int
    time: str
    action: str
    summary: str
    records: int
    undone: bool
    pruned: bool


class Undone(Outcome, kw_only=True):
    number: int
    summary: str
    notes: list[str] = field(default_factory=list)


def log(context: Context) -> list[LogEntry]:
    history = context.read(Transaction.history)
    undone = {change.undoes for change in history}
    return [
        LogEntry(
            change.number,
            change.time,
            change.action,
            change.summary,
            change.records,
            change.number in undone,
            change.pruned,
        )
        for change in reversed(history)
    ]


def undo(context: Context, number: int | None) -> Undone:
    def plan(transaction: Transaction) -> Undone:
        change = choose(transaction.history(), number)
        report = Undone(number=change.number, summary=change.summary)
        details = transaction.details(change)
        plan_undo(transaction.workspace, details, f"undo of {change.action}", report)
        refuse_revoked(transaction, _brought_back(transaction.workspace, details, report))
        report.notes += follow_undo(transaction, change)
        transaction.log("undo", f"undid {change.number}: {change.summary}", undo="never", undoes=change.number)
        return report

    report, notes = context.change(plan)
    report.notes += notes
    return report


def _brought_back(workspace: Workspace, details: Details, report: Outcome) -> Iterator[tuple[str, str, str]]:
    """The releases that an undo has put back, whole or in single records."""
    for pack in details.packs:
        if pack.before and pack.before != pack.after:
            yield pack.name, pack.before.version, pack.before.signer
    for item in report.restored:
        record = workspace.table(kind_named(item.kind)).record(item.id)
        if record.inherited and record.origin:
            yield record.origin.pack, record.origin.version, record.origin.signer


def standing(history: Sequence[Change]) -> list[Change]:
    """The changes that are still in force."""
    undone = {change.undoes for change in history}
    return [change for change in history if not change.undoes and change.number not in undone]


def choose(history: Sequence[Change], number: int | None) -> Change:
    """The change with that number or, by default, the latest that is not something the mind learned."""
    changes = standing(history)
    fitting = [c for c in changes if (c.undo != "named" if number is None else c.number == number)]
    if not fitting:
        what = "There is nothing to undo." if number is None else f"There is no change {number} to undo."
        raise NotFoundError(what, "See `mindpack log`. An added record is undone by its change's number.")
    change = fitting[-1]
    if change.undo == "never" or change.pruned:
        why = ", since it was pruned" if change.pruned else ""
        raise ConflictError(f"Change {change.number} ({change.summary}) cannot be undone{why}.", "See `mindpack log`.")
    later = [other for other in changes if other.number > change.number and other.touches_packs]
    if later and change.touches_packs:
        raise ConflictError(
            f"Change {later[-1].number} ({later[-1].summary}) came after change {change.number} and may build on it.",
            "Undo the later change first.",
        )
    return change


def plan_undo(workspace: Workspace, change: Details, reason: str, outcome: Outcome) -> None:
    for kind in KINDS:
        records = [record for record in change.records if record.kind == kind.name]
        for record in records:
            if record.before is not None and record.after is not None:
                _revert_fields(workspace, kind, record, outcome)
        for record in records:
            if record.before is None:
                _take_back(workspace, kind, record.id, read_record(kind, record.after, "The history"), reason, outcome)
        for pack in change.packs:
            for original_id in pack.arrived.get(kind.name, ()):
                assert pack.after is not None
                supply = InstalledRecords(workspace, pack.after, kind)
                _take_back(
                    workspace, kind, supply.local_id(original_id), supply.published[original_id], reason, outcome
                )
        _put_back(workspace, kind, [record for record in records if record.after is None or record.moved], outcome)
    for pack in change.packs:
        _revert_ledger(workspace, pack)


def _revert_fields(workspace: Workspace, kind: Kind, change: RecordChange, outcome: Outcome) -> None:
    table, before, after = workspace.table(kind), change.before or {}, change.after or {}
    if change.id not in table:
        return
    now = table.data(change.id)
    untouched = [name for name in before | after if now.get(name, ...) == after.get(name, ...)]
    values = {name: before[name] for name in untouched if name in before}
    workspace.update(kind, change.id, values, without=[name for name in untouched if name not in before])
    if untouched:
        outcome.updated.append(item_for(kind, table.record(change.id), reason=", ".join(untouched)))
    if since := [name for name in before | after if name not in untouched and name in kind.portable]:
        outcome.kept.append(item_for(kind, table.record(change.id), reason=f"edited since: {', '.join(since)}"))


def _take_back(workspace: Workspace, kind: Kind, record_id: str, added: Record, reason: str, outcome: Outcome) -> None:
    record = workspace.table(kind).get(record_id)
    if record is None:
        return
    if kind.content(record) == kind.content(added) and record.is_foundational == added.is_foundational:
        workspace.archive(kind, record_id, "undone", reason)
        outcome.archived.append(item_for(kind, record))
        return
    if record.origin and supplier(workspace, kind, record):
        workspace.update(kind, record_id, {"origin": replace(record.origin, detached="removed")})
    outcome.kept.append(item_for(kind, record, reason="you edited it"))


def _put_back(workspace: Workspace, kind: Kind, removed: list[RecordChange], outcome: Outcome) -> None:
    places = {}
    for change in removed:
        if change.moved and change.id in workspace.table(kind):
            places[change.id] = change.position
        elif not change.moved and (record := put_back(workspace, kind, change.before or {})):
            places[record.id] = change.position
            outcome.restored.append(item_for(kind, record))
    if places:
        workspace.table(kind).move(places)


def _revert_ledger(workspace: Workspace, pack: PackChange) -> None:
    workspace.set_release(pack.name, pack.before)
    if pack.before is None:
        return
    for kind_name, places in pack.placements.items():
        for original_id, placement in places.items():
            workspace.place(pack.name, kind_named(kind_name), original_id, placement)
    if pack.before != pack.after:
        for kind in KINDS:
            restamp(InstalledRecords(workspace, pack.before, kind))
