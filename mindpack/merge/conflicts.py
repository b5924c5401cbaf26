"""Held records, and going back on a change."""

from collections.abc import Iterator

from msgspec import Struct, field

from mindpack.context import MindBase
from mindpack.history.undo import choose, plan_undo
from mindpack.merge.installed import waiting
from mindpack.merge.outcome import Outcome, strategy_named
from mindpack.merge.plans import find_held, plan_resolution
from mindpack.project.following import follow_undo
from mindpack.project.revocations import refuse_revoked
from mindpack.records.kinds import Data, kind_named
from mindpack.records.model import INHERITED_CONFIDENCE
from mindpack.state.changes import Details
from mindpack.state.workspace import Workspace, plain
from mindpack.store.transaction import Transaction


class Held(Struct, frozen=True):
    id: str
    kind: str
    #: "conflict", "update" (both sides changed a field) or "screening", and then the particulars.
    cause: str
    reason: str
    incoming: Data
    #: The first rival that is still in the mind, and the ids of them all.
    local: Data | None
    rivals: tuple[str, ...]


class Resolved(Outcome, kw_only=True):
    strategy: str
    notes: list[str] = field(default_factory=list)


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


class Settling(MindBase):
    def conflicts(self, record_id: str | None = None) -> list[Held]:
        """The records that wait for a decision, each beside its rival."""

        def plan(transaction: Transaction) -> list[Held]:
            workspace, found = transaction.workspace, []
            for holdings, original_id, held in find_held(workspace, record_id) if record_id else waiting(workspace):
                kind, local_id = holdings.kind, holdings.local_id(original_id)
                table = workspace.table(kind)
                incoming = kind.fresh(holdings.published[original_id], INHERITED_CONFIDENCE, holdings.release.time)
                incoming |= {kind.id_field: local_id, "inherited": True, "origin": holdings.release.origin(original_id)}
                local = next((table.data(other) for other in held.others if other in table), None)
                found.append(Held(local_id, kind.name, held.reason, held.detail, plain(incoming), local, held.others))
            return found

        return self._read(plan)

    def resolve(self, record_id: str | None = None, *, strategy: str) -> Resolved:
        """Settles one held record, or all. A record that screening held is let in only by its id."""
        chosen = strategy_named(strategy)

        def plan(transaction: Transaction) -> Resolved:
            report = Resolved(strategy=chosen)
            plan_resolution(transaction.workspace, record_id, chosen, report)
            transaction.log("resolve", f"resolved {record_id or 'all held records'} with {chosen}")
            return report

        report = self._change(plan)
        report.notes += self._after_change()
        return report

    def log(self) -> list[LogEntry]:
        """The changes that mindpack made to this mind, newest first."""
        history = self._read(Transaction.history)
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

    def undo(self, number: int | None = None) -> Undone:
        """Reverses a change, by default the latest that was not learning. What was learned or edited since stays."""

        def plan(transaction: Transaction) -> Undone:
            change = choose(transaction.history(), number)
            report = Undone(number=change.number, summary=change.summary)
            details = transaction.details(change)
            plan_undo(transaction.workspace, details, f"undo of {change.action}", report)
            refuse_revoked(transaction, _brought_back(transaction.workspace, details, report))
            report.notes += follow_undo(transaction, change)
            transaction.log("undo", f"undid {change.number}: {change.summary}", undo="never", undoes=change.number)
            return report

        report = self._change(plan)
        report.notes += self._after_change()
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
