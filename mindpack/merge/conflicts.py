"""Held records: showing them beside their rivals, and settling them."""

from msgspec import Struct, field

from mindpack.context import Context
from mindpack.merge.installed import waiting
from mindpack.merge.outcome import Outcome
from mindpack.merge.plans import find_held, plan_resolution
from mindpack.merge.strategies import strategy_named
from mindpack.records.kinds import Data
from mindpack.state.workspace import plain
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


def by_disagreement(held: list[Held]) -> list[list[Held]]:
    """The records that one answer settles: those of a pack that differ from the same rivals in the same way."""
    groups: dict[object, list[Held]] = {}
    for one in held:
        shared = one.cause == "conflict" and (one.id.partition(":")[0], one.kind, one.reason, one.rivals)
        groups.setdefault(shared or (one.kind, one.id), []).append(one)
    return list(groups.values())


class Resolved(Outcome, kw_only=True):
    strategy: str
    notes: list[str] = field(default_factory=list)


def conflicts(context: Context, record_id: str | None) -> list[Held]:
    def plan(transaction: Transaction) -> list[Held]:
        workspace, found = transaction.workspace, []
        for supply, original_id, held in find_held(workspace, record_id) if record_id else waiting(workspace):
            kind, local_id = supply.kind, supply.local_id(original_id)
            table = workspace.table(kind)
            incoming = supply.release.as_stored(kind, supply.published[original_id], supply.release.time)
            local = next((table.data(other) for other in held.others if other in table), None)
            found.append(Held(local_id, kind.name, held.reason, held.detail, plain(incoming), local, held.others))
        return found

    return context.read(plan)


def resolve(context: Context, record_id: str | None, strategy: str) -> Resolved:
    chosen = strategy_named(strategy)

    def plan(transaction: Transaction) -> Resolved:
        report = Resolved(strategy=chosen.name)
        plan_resolution(transaction.workspace, record_id, chosen, report)
        transaction.log("resolve", f"resolved {record_id or 'all held records'} with {chosen.name}")
        return report

    report, notes = context.change(plan)
    report.notes += notes
    return report
