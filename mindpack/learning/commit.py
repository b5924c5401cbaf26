"""Committing what a mind learns: its records, its facts and a line of mutations.jsonl for each change."""

from collections.abc import Callable
from typing import TypeVar

from mindpack.context import Context, Refresh
from mindpack.learning.known import Known
from mindpack.learning.memory import Memory
from mindpack.merge.installed import waiting
from mindpack.recall.cache import indexes_as_they_are
from mindpack.records.kinds import KINDS
from mindpack.state.experience import fact_table
from mindpack.store.folder import FACTS_FILE, MUTATIONS_FILE
from mindpack.store.transaction import Transaction
from mindpack.text.wording import compare

T = TypeVar("T")


def learn(
    context: Context, plan: Callable[[Transaction, Memory], T], *, dry_run: bool = False, refresh: Refresh | None = None
) -> tuple[T, list[str]]:
    """As `Context.change`, and it also commits the facts and the mutations."""
    facts = context.folder.memory / FACTS_FILE

    def whole(transaction: Transaction) -> T:
        memory = Memory(
            transaction.workspace,
            lambda: fact_table(transaction.read(facts), str(facts)),
            lambda: _known(context, transaction),
            context.actor,
        )
        result = plan(transaction, memory)
        if memory.facts_changed:
            transaction.write(facts, memory.facts.render())
        transaction.append(context.folder.memory / MUTATIONS_FILE, memory.mutations)
        return result

    return context.change(whole, dry_run=dry_run, refresh=refresh)


def _known(context: Context, transaction: Transaction) -> Known:
    names = [*(kind.name for kind in KINDS), "fact"]
    indexes = dict(zip(names, context.shared(indexes_as_they_are).indexes(*names), strict=True))
    # What screening held stays out of this, since a match is shown to the agent.
    held = [
        supply.release.inherited(supply.kind, supply.published[original_id])
        for supply, original_id, placement in waiting(transaction.workspace)
        if supply.release.licensed and not placement.flag
    ]
    return Known(indexes, lambda one, other: compare(one, other) in ("reversed", "number"), held)
