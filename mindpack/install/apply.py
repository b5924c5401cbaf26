"""Changing the mind and the project's files as one, by a plan."""

from copy import deepcopy

from msgspec.structs import replace

from mindpack.install.job import Job, Snapshot, Trace, kept_records
from mindpack.install.plan import Plan
from mindpack.install.results import Installed, NewPin, Withdrawn
from mindpack.merge.imports import withdraw
from mindpack.merge.locked import merge_locked
from mindpack.merge.outcome import Item
from mindpack.merge.withdrawing import archive_record
from mindpack.project.files import copy_of, describe_written
from mindpack.project.graph import required_by
from mindpack.project.revocations import remember_revocations
from mindpack.records.kinds import kind_named
from mindpack.signing.keys import PublicKey
from mindpack.store.archive import restore_earned
from mindpack.store.transaction import Transaction
from mindpack.text.display import some


class ProjectChangedError(Exception):
    """The project changed while the network was in use, so the releases must be chosen again."""


def apply(job: Job, plan: Plan, transaction: Transaction) -> Installed:
    """It may run more than once."""
    now, options = Snapshot.take(transaction), job.options
    if not now.same_as(job.snapshot):
        raise ProjectChangedError
    project, ledger = now.project, transaction.workspace.ledger
    report = Installed(notes=list(dict.fromkeys(job.notes)), revoked=_apply_revocations(job, plan, transaction))
    remember_revocations(transaction, plan.seen)
    for name, entry in sorted(plan.entries.items()):
        if not entry.locked and name in ledger.packs and job.was_installed(name):
            ledger.away[name] = deepcopy(ledger.packs[name])
            report.removed.append(withdraw(transaction, name))
        project.set_entry(name, replace(entry, installed=entry.locked.sha256 if entry.locked else None))
        if entry.locked and name in plan.incoming and not options.frozen and (copy := copy_of(name, entry.locked)):
            transaction.write(transaction.folder.project / copy, plan.incoming[name].pack.signed.data)
    locks = project.lock.packs
    report.packs = merge_locked(transaction, locks, plan.incoming, options.strategy)
    back = [pack for pack in report.packs if locks[pack.name] == job.project.lock.packs.get(pack.name)]
    if returned := [(kind_named(item.kind), item.id) for pack in back for item in pack.added]:
        restore_earned(transaction, returned)
    for pack in report.packs:
        if pack.name not in project.settings.packs:
            pack.notes.insert(0, f"  required by {some(required_by(pack.name, locks))}")
    merged = {pack.name for pack in report.packs}
    report.unchanged = {name: locks[name].version for name in sorted(locks.keys() & plan.entries.keys() - merged)}
    for namespace, (registry, pin) in sorted(plan.pins.items()):
        old = project.lock.namespaces.get(namespace)
        if (old is None or old.key != pin.key) and not options.frozen:
            key, previous = PublicKey.parse(pin.key), PublicKey.parse(old.key).fingerprint if old else None
            report.pinned.append(NewPin(namespace, registry.alias, key.line, key.fingerprint, previous))
        project.bind(namespace, registry, pin)
    project.remember(transaction)
    report.notes += describe_written(project.save(transaction, frozen=options.frozen))
    transaction.log(options.action, _summary(report), undo="never" if report.revoked else "default")
    return report


def _apply_revocations(job: Job, plan: Plan, transaction: Transaction) -> list[Withdrawn]:
    reports = {
        trace: Withdrawn(name=trace.name, version=trace.version, reason=verdict.reason, by=verdict.by)
        for trace, verdict in plan.revoked.items()
    }
    if not reports:
        return []
    for kind, record, trace in list(kept_records(transaction)):
        if trace in reports:
            archive_record(transaction.workspace, kind, record, "revoked", f"revoked: {trace.name} {trace.version}")
            reports[trace].archived.append(Item(kind.name, record.id, record.headline, reason="revoked"))
    for name, release in job.snapshot.releases.items():
        if report := reports.get(Trace(name, release.version, release.signer)):
            report.include(withdraw(transaction, name, revoked=True))
    return list(reports.values())


def _summary(report: Installed) -> str:
    parts = [f"withdrew the revoked {pack.name} {pack.version}" for pack in report.revoked]
    parts += [f"removed {pack.name} {pack.version}" for pack in report.removed]
    parts += [f"installed {pack.title}" for pack in report.packs]
    return ", ".join(parts)
