"""Giving up old history for space. No record is dropped: the mind's files and its archive are never touched."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from mindpack.context import Context
from mindpack.errors import UsageError
from mindpack.history.undo import standing
from mindpack.state.changes import Change
from mindpack.state.ledger import Release
from mindpack.store.tasks import expired_tasks
from mindpack.store.transaction import Transaction


class Pruned(Struct, frozen=True):
    #: The changes that can no longer be undone, by number, each with its summary.
    changes: dict[int, str]
    #: How many copies of packs, and how many expired tasks, were deleted.
    pack_files: int
    tasks: int
    freed_bytes: int
    dry_run: bool


def prune(context: Context, keep: int, dry_run: bool) -> Pruned:
    if keep < 0:
        raise UsageError(f"{keep} changes cannot be kept.", "Give 0 or more.")

    def plan(transaction: Transaction) -> Pruned:
        folder, history = transaction.folder, transaction.history()
        undoable = [change for change in standing(history) if change.undo != "never" and not change.pruned]
        cut = max(0, len(undoable) - keep)
        lost, kept = {change.number: change.summary for change in undoable[:cut]}, undoable[cut:]
        if lost:
            transaction.rewrite_history(replace(one, pruned=True) if one.number in lost else one for one in history)
        details = {*folder.details(0).parent.glob("*.json")} - {folder.details(change.number) for change in kept}
        packs = {*folder.pack("").parent.glob("*.mindpack")} - {
            folder.pack(stored.sha256)
            for one in _needed(transaction, kept)
            for stored in (one.as_published, one.as_taken)
        }
        tasks = list(expired_tasks(folder, transaction.now))
        freed = 0
        for path in (*details, *packs, *tasks):
            with suppress(OSError):
                freed += path.stat().st_size
            transaction.delete(path)
        return Pruned(lost, len(packs), len(tasks), freed, dry_run)

    return context.change(plan, dry_run=dry_run)[0]


def _needed(transaction: Transaction, kept: list[Change]) -> Iterator[Release]:
    """The releases that are installed, that an undo would bring back, or that kept records grew from."""
    workspace = transaction.workspace
    for installed in (*workspace.ledger.packs.values(), *workspace.ledger.away.values()):
        yield installed.release
    for change in kept:
        if change.touches_packs:
            for pack in transaction.details(change).packs:
                yield from (release for release in (pack.before, pack.after) if release)
    origins = (record.origin for records in workspace.knowledge().values() for record in records)
    for name, version in {(origin.pack, origin.version) for origin in origins if origin and origin.detached}:
        yield from (release for release in workspace.releases_seen(name) if release.version == version)
