"""What keeps a host on this machine from reading what the project commits."""

import os
from collections.abc import Collection, Iterator

from mindpack.errors import MindpackError
from mindpack.project.settings import load_settings
from mindpack.store.transaction import Transaction
from mindpack.sync.checkout import Checkout
from mindpack.sync.hosts import AGENTS, targets_named


def hidden_here(checkout: Checkout, targets: Collection[str]) -> Iterator[str]:
    root = checkout.root
    for host in checkout.hosts:
        if not host.hidden_by or "agents-md" not in targets:
            continue
        if host.shared and os.path.exists(root / (other := checkout.name(host.hidden_by))):
            yield f"Codex reads {checkout.shown(other)} in place of {AGENTS}, so here it gets none of this."
        if not host.bridge or host.target in targets:
            continue
        own = [path for path in (*host.loads, host.hidden_by) if os.path.exists(root / path)]
        above = [
            str(up / name)
            for up in root.parents
            for name in (host.loads[0], host.hidden_by)
            if os.path.exists(up / name)
        ]
        if (own or above) and not any(checkout.name(AGENTS) in checkout.loaded_with(path) for path in own):
            yield f"Beside {[*own, *above][0]}, Claude Code skips {AGENTS}. Run: mindpack sync --target claude"


def hidden_in(transaction: Transaction) -> list[str]:
    try:
        targets = targets_named(load_settings(transaction.folder).sync.targets)
    except MindpackError as error:
        return [error.message]
    return list(hidden_here(Checkout(transaction), targets))
