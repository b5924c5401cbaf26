"""log, undo and prune."""

import click

from mindpack.cli.outcomes import dry_run_option, say_outcome
from mindpack.cli.views import MOST, say_more
from mindpack.defaults import KEPT_CHANGES
from mindpack.history.prune import Pruned
from mindpack.history.undo import LogEntry, Undone
from mindpack.mind import Mind
from mindpack.terminal.command import command, mind_path
from mindpack.terminal.output import say, show, table
from mindpack.text.display import count


def _fate(entry: LogEntry) -> str:
    if entry.undone:
        return " [undone]"
    return " [pruned]" if entry.pruned else ""


@command(example="mindpack log")
@click.option("-n", "--limit", type=click.IntRange(1), help="Only the latest so many.")
def log(limit: int | None) -> None:
    """List the changes made to the mind, newest first."""

    def describe(entries: list[LogEntry]) -> None:
        table(
            (str(one.number), one.time, f"{one.summary} ({count(one.records, 'record')}){_fate(one)}")
            for one in entries
        )
        if not entries:
            say("No changes yet.")

    show(Mind(mind_path()).log()[:limit], describe, key="changes")


@command(example="mindpack undo")
@click.argument("number", type=int, required=False)
def undo(number: int | None) -> None:
    """Reverse the last import, removal, resolution or edit.

    What the mind learned since stays, added records included. NUMBER picks another change from the log.
    """

    def describe(report: Undone) -> None:
        say(("Undid ", "good"), f"change {report.number}: {report.summary}")
        say_outcome(report, report.notes)

    show(Mind(mind_path()).undo(number), describe)


@command(example="mindpack prune --dry-run\nmindpack prune --keep 0")
@click.option(
    "--keep", type=click.IntRange(0), default=KEPT_CHANGES, show_default=True, help="Changes to keep undoable."
)
@dry_run_option
def prune(keep: int, dry_run: bool) -> None:
    """Free the space that old history takes. No record is dropped."""

    def describe(done: Pruned) -> None:
        say(
            ("Would free " if dry_run else "Freed ", "good"),
            f"{done.freed_bytes:,} bytes, with {count(done.pack_files, 'old pack file')}",
            f" and {count(done.tasks, 'expired task')}.",
        )
        if done.changes:
            say((f"{'Could' if dry_run else 'Can'} no longer be undone: {count(len(done.changes), 'change')}", "warn"))
            table(((str(number), done.changes[number]) for number in sorted(done.changes)[::-1][:MOST]), indent="  ")
            say_more(len(done.changes))

    show(Mind(mind_path()).prune(keep, dry_run=dry_run), describe)
