"""conflicts, resolve, log and undo."""

import click

from mindpack.cli.outcomes import dry_run_option, say_outcome
from mindpack.cli.views import MOST, say_difference, say_fields, say_more
from mindpack.errors import NotFoundError, UsageError
from mindpack.history.prune import KEPT_CHANGES, Pruned, Pruning
from mindpack.merge.conflicts import Held, LogEntry, Resolved, Settling, Undone
from mindpack.merge.outcome import STRATEGIES, Outcome
from mindpack.records.kinds import kind_named
from mindpack.records.reading import read_record
from mindpack.terminal.command import command, mind_path
from mindpack.terminal.output import brief, count, interactive, say, show, table

_CONFLICT = (
    "Keep [l]ocal, take the [p]ack's, keep [b]oth, [m]erge",
    {"l": "keep-local", "p": "take-pack", "b": "keep-both", "m": "merge"},
)
_SCREENED = "[r]elease it to your agents, [d]ecline it", {"r": "take-pack", "d": "keep-local"}
_NOTHING_HELD = "Nothing is held."


@command(example="mindpack conflicts")
def conflicts() -> None:
    """Show held records beside their rivals."""

    def describe(held: list[Held]) -> None:
        for one in held:
            _say_held(one)
            say()
        say(f"{len(held):,} held. Settle with `mindpack resolve`." if held else _NOTHING_HELD)

    show(Settling(mind_path()).conflicts(), describe, key="held")


def _say_held(held: Held) -> None:
    kind = kind_named(held.kind)
    incoming = read_record(kind, held.incoming, "The pack")
    say((held.id, "id"), f"  {brief(incoming.headline)}  [inherited {kind.name}]")
    say(("  held by screening: " if held.cause == "screening" else "  held: ", "warn"), held.reason)
    if held.local is None:
        say_fields({name: getattr(incoming, name) for name in kind.content_fields})
        return
    local = read_record(kind, held.local, "The mind")
    if local.id != held.id:
        say("  against ", (", ".join(held.rivals), "id"), " [inherited]" * local.inherited)
    for name in kind.differing(local, incoming):
        say_difference(name, {"local": getattr(local, name), "incoming": getattr(incoming, name)})


@command(example="mindpack resolve\nmindpack resolve acme/backend:G002 --strategy take-pack")
@click.argument("record_id", metavar="[ID]", required=False)
@click.option(
    "--strategy",
    type=click.Choice([name for name in STRATEGIES if name != "fail"], case_sensitive=False),
    help="Without it, you are asked about each record.",
)
@click.option("--all", "everything", is_flag=True, hidden=True, expose_value=False)
def resolve(record_id: str | None, strategy: str | None) -> None:
    """Settle one held record, or all.

    A record that screening held is let in only by its id.
    """
    mind = Settling(mind_path())
    if strategy:
        show(mind.resolve(record_id, strategy=strategy), _describe_resolved)
    elif interactive():
        _ask_about_each(mind, record_id)
    else:
        raise UsageError(
            "There is no terminal to ask on.", "Give --strategy keep-local, take-pack, keep-both or merge."
        )


def _describe_resolved(report: Resolved) -> None:
    if not any(getattr(report, name) for name in Outcome.__struct_fields__):
        say(_NOTHING_HELD)
    say_outcome(report, report.notes)


def _ask_about_each(mind: Settling, record_id: str | None) -> None:
    held = mind.conflicts(record_id)
    for number, one in enumerate(held, 1):
        say((f"\n{number} of {len(held)}", "dim"))
        _say_held(one)
        question, answers = _SCREENED if one.cause == "screening" else _CONFLICT
        choices = click.Choice([*answers, "s", "q"], case_sensitive=False)
        answer = click.prompt(f"{question}, [s]kip or [q]uit", type=choices, default="s", show_choices=False)
        if answer == "q":
            return
        try:
            if answer in answers:
                _describe_resolved(mind.resolve(one.id, strategy=answers[answer]))
        except NotFoundError:
            say("An earlier answer settled this one too.")
    if not held:
        say(_NOTHING_HELD)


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

    show(Settling(mind_path()).log()[:limit], describe, key="changes")


@command(example="mindpack undo")
@click.argument("number", type=int, required=False)
def undo(number: int | None) -> None:
    """Reverse the last import, removal, resolution or edit.

    What the mind learned since stays, added records included. NUMBER picks another change from the log.
    """

    def describe(report: Undone) -> None:
        say(("Undid ", "good"), f"change {report.number}: {report.summary}")
        say_outcome(report, report.notes)

    show(Settling(mind_path()).undo(number), describe)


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

    show(Pruning(mind_path()).prune(keep, dry_run=dry_run), describe)
