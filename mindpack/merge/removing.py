"""Removing a pack, and the dependencies that only it needed."""

from msgspec.structs import replace

from mindpack.context import Context, Refresh
from mindpack.defaults import DEFAULT_STRATEGY
from mindpack.errors import ConflictError
from mindpack.merge.imports import Removed, withdraw
from mindpack.merge.locked import merge_locked
from mindpack.merge.outcome import Outcome
from mindpack.project.files import PackEntry, ProjectFiles, describe_written
from mindpack.project.graph import required_by
from mindpack.project.lockfile import needed
from mindpack.store.transaction import Transaction
from mindpack.text.display import some


def remove(context: Context, name: str, dry_run: bool) -> Removed:
    def plan(transaction: Transaction) -> Removed:
        project = ProjectFiles(transaction) if transaction.folder.settings.exists() else None
        if project and project.entry(name) != PackEntry():
            report = _remove_from(project, transaction, name)
        else:
            report = withdraw(transaction, name)
        transaction.log("remove", f"removed {name} {report.version}")
        return report

    report, notes = context.change(plan, dry_run=dry_run, refresh=Refresh())
    return replace(report, dry_run=dry_run, notes=report.notes + notes)


def _remove_from(project: ProjectFiles, transaction: Transaction, name: str) -> Removed:
    packs, installed = project.lock.packs, transaction.workspace.ledger.packs
    staying = needed(project.settings.packs.keys() - {name}, packs)
    if name in staying:
        raise ConflictError(
            f"{name} is required by {some(required_by(name, packs))}.",
            "Remove what requires it, or forget the records that you don't want.",
        )
    orphans = sorted(needed([name], packs) - staying - {name})
    # A project can want a pack that this mind has not installed yet.
    report = withdraw(transaction, name) if name in installed else Removed(name=name, version="")
    others: list[Outcome] = [withdraw(transaction, orphan) for orphan in orphans if orphan in installed]
    for gone in (name, *orphans):
        project.set_entry(gone, PackEntry())
    others += merge_locked(transaction, packs, {}, DEFAULT_STRATEGY)
    for other in others:
        report.include(other)
    if orphans:
        report.notes.append(f"Nothing else requires {some(orphans)}, which went with it.")
    project.remember(transaction)
    report.notes += describe_written(project.save(transaction))
    return report
