"""Keeping a mind, its project's files and the hosts' files in step, around every command."""

from contextlib import suppress

from mindpack.context import Context, Refresh
from mindpack.errors import MindpackError
from mindpack.project.files import ProjectFiles
from mindpack.project.graph import identities
from mindpack.project.settings import load_settings, read_settings
from mindpack.store import unchanged
from mindpack.store.transaction import Transaction
from mindpack.sync.results import NOT_OURS, Synced, way_out
from mindpack.text.display import count, some


def catch_up(context: Context) -> None:
    """Brings the mind in step with the checkout, from what is on this machine. It writes nothing outside the mind."""
    alone, folder = context.alone(), context.folder
    in_team = bool(load_settings(folder).sync.targets)
    if not in_team and not folder.was_used_elsewhere():
        if folder.own.exists():
            folder.note_checkout()
        return

    def pull(transaction: Transaction) -> bool:
        project, packs = ProjectFiles(transaction), transaction.workspace.ledger.packs
        if in_team:
            from mindpack.team.mirror import Mirror

            mirror = Mirror(transaction, project)
            mirror.pull()
            mirror.save()
        installed = {
            name: one.release.identity
            for name, one in packs.items()
            if name in project.lock.packs or project.entry(name).installed
        }
        transaction.mirrors_checkout = installed == identities(project.lock.packs)
        return transaction.mirrors_checkout

    if alone.change(pull, create=True)[0]:
        return
    from mindpack.install.install import install_locked

    # What is not on this machine waits for `mindpack install`.
    with suppress(MindpackError):
        install_locked(alone, offline=True)
    alone.change(pull)
    folder.note_checkout()


def follow(context: Context, transaction: Transaction, how: Refresh) -> list[str]:
    path = context.folder.settings
    if not (how.targets or read_settings(transaction.current(path), path).sync.targets):
        return []
    is_idle = not (how.targets or transaction.writes_files() or transaction.workspace.changes_advice())
    if is_idle and unchanged.recalled(context.folder, "hosts", bool, transaction):
        return []
    from mindpack.sync.hosts import targets_named
    from mindpack.sync.run import Run

    run = Run(transaction, targets_named(how.targets))
    if how.frozen or run.is_new:
        run.mirror.pull()
    if not how.frozen:
        run.share(everything=run.is_first)
    files = run.lay_out(frozen=how.frozen)
    report = run.report(files)
    if is_idle and report.is_idle:
        unchanged.remember(transaction, "hosts", True)
    return notes_on(report) + run.commit(files, frozen=how.frozen)


def notes_on(report: Synced) -> list[str]:
    notes = []
    if shared := [f"{one.id} ({one.change})" for one in report.shared if one.kind != "pack"]:
        notes.append(f"To commit, in .agents/mindpack: {some(shared)}.")
    notes += [f"To commit: the project now holds {one.id} {one.title}." for one in report.shared if one.kind == "pack"]
    if done := [change.path for change in report.files if change.action != "unchanged"]:
        notes.append(f"Synced {some(done) if len(done) <= 4 else count(len(done), 'file')}.")
    problems = [change for change in report.files if change.problem]
    notes += [
        f"{'Conflict' if one.problem == NOT_OURS else 'Drift'}: {one.path} {one.problem.rstrip('.')}."
        for one in problems[:10]
    ]
    if problems:
        notes.append(way_out({change.problem for change in problems}))
    notes += [f"A copy of the earlier {change.path} is at {change.copy}." for change in report.files if change.copy]
    if report.missing:
        notes.append(f"Not installed here, and left as they are: {some(report.missing)}. Run `mindpack install`.")
    if report.skipped:
        notes += [f"Screening keeps this out of the team's files: {finding}" for finding in report.skipped[:10]]
        notes.append(f"If it is harmless, run: mindpack sync --allow {report.skipped[0].id}")
    return notes + (report.notes if done else [])
