"""Merging the releases that a lock names, each with the overrides of the packs that require it."""

from collections.abc import Mapping

from mindpack.merge.imports import Imported, Incoming
from mindpack.pack.manifest import About
from mindpack.pack.opening import Pack
from mindpack.project.graph import identities, in_order, overriders
from mindpack.project.lockfile import Locked
from mindpack.store.transaction import Transaction


def merge_locked(
    transaction: Transaction, packs: Mapping[str, Locked], arriving: Mapping[str, Incoming], strategy: str
) -> list[Imported]:
    """Merges what is `arriving`, and again each pack of the mind whose overriders have changed. Dependencies first."""
    ledger, reports = transaction.workspace.ledger, []
    others, wanted = overriders(packs), identities(packs)

    def is_here(name: str) -> bool:
        return name in arriving or (name in ledger.packs and ledger.packs[name].release.sha256 == packs[name].sha256)

    def about(name: str) -> About:
        return (arriving[name].pack if name in arriving else _kept(transaction, name)).manifest.about

    for name in in_order(packs):
        if name not in arriving and not (is_here(name) and ledger.packs[name].release.identity != wanted[name]):
            continue
        if all(map(is_here, others.get(name, ()))):
            incoming = arriving.get(name) or Incoming(_kept(transaction, name), strategy=strategy)
            overriding = {sha256: about(other) for other, sha256 in others.get(name, {}).items()}
            reports.append(incoming.merge(transaction, packs[name], overriding))
    return reports


def _kept(transaction: Transaction, name: str) -> Pack:
    """The mind's copy, which was verified when it came."""
    stored = transaction.workspace.ledger.packs[name].release.as_published
    transaction.load_pack(stored)
    return Pack(transaction.pack_file(stored.sha256), lambda manifest, signer: None)
