"""ingest, sync and capsule."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from mindpack.cli.targets import target_option
from mindpack.cli.views import MOST, say_findings, say_more
from mindpack.mind import Mind
from mindpack.sync.results import Fitted, Synced
from mindpack.terminal.command import command, mind_path
from mindpack.terminal.output import say, show, table
from mindpack.text.display import brief, count, counts, some

if TYPE_CHECKING:
    from mindpack.screen.findings import Finding
    from mindpack.source.ingest import Ingested
    from mindpack.source.reconcile import Taken
    from mindpack.sync.capsule import Capsule

_STAYING = {
    "licensed": "from licensed packs",
    "draft": "awaiting `mindpack approve`",
    "resolved": "resolved",
    "private": "that are private",
}


@command(example="mindpack ingest AGENTS.md .cursor/rules --dry-run\nmindpack ingest .")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--dry-run", is_flag=True, help="List all that would be taken and left, and change nothing.")
@click.option("--share", is_flag=True, help="Let records from ignored or outside files be exported and synced.")
def ingest(paths: tuple[str, ...], dry_run: bool, share: bool) -> None:
    """Read existing rule files into the mind.

    Takes AGENTS.md, CLAUDE.md, Cursor rules, Copilot instructions, skills and lessons files, or folders that hold them.
    In a folder, it reads what git tracks or would track. Any other file that you name gives private records.
    Reading a changed file again updates its records. Nothing is run, and no include is followed.
    """

    show(Mind(mind_path()).ingest(paths, dry_run=dry_run, share=share), _describe_ingested)


def _describe_ingested(report: "Ingested") -> None:
    source = brief(report.files[0]) if len(report.files) == 1 else count(len(report.files), "file")
    say(("Would add " if report.dry_run else "Added ", "good"), f"{counts(report.counts)} from {source}")
    if len(report.files) > 1:
        for name in report.files:
            say(f"  Read {brief(name, 300)}", (" (private)" if name in report.private else "", "warn"))
    if report.private:
        say(
            ("Private: ", "warn"),
            f"git would not commit {brief(', '.join(report.private), 300)} here, so the records stay in this mind.",
            " To export and sync them, ingest with --share.",
        )

    def listed(heading: str, items: Sequence["Taken"]) -> None:
        if items and heading:
            say((f"{heading}: {len(items):,}", "bold"))
        shown = items if report.dry_run else items[:MOST]
        table(([t.id, brief(t.title, 110) + (f" ({t.note})" if t.note else "")] for t in shown), indent="  ")
        say_more(0 if report.dry_run else len(items))

    listed("", sorted(report.added, key=lambda taken: not taken.note))
    listed("Would update" if report.dry_run else "Updated", report.updated)
    listed(f"{'Would archive' if report.dry_run else 'Archived'}, as no longer in the file", report.archived)
    listed("Kept as you left them", report.kept)
    if report.kept:
        say(("  To take the file's text for one, make the same change with `mindpack edit ID`.", "dim"))
    if report.unchanged:
        say(f"Unchanged: {report.unchanged:,}")
    for note, number in Counter(taken.note for taken in report.known).items():
        say(f"Not added again ({note}): {number:,}")
    if report.not_taken:
        say((f"Not taken: {len(report.not_taken):,}", "warn"))
        passed = sorted(report.not_taken, key=lambda item: not item.faulty)
        for item in passed if report.dry_run else passed[:MOST]:
            say(f"  {brief(item.file, 200)}: {brief(item.reason, 300)}")
        say_more(0 if report.dry_run else len(passed))
    say_findings(report.findings)
    for note in report.notes:
        say(note)
    if not report.dry_run and (report.added or report.updated or report.archived):
        say(("See them with `mindpack list`, or go back with `mindpack undo`.", "dim"))


@command(example="mindpack sync --target agents-md --target claude\nmindpack sync --check")
@target_option
@click.option("--drop", metavar="TARGET", multiple=True, help="Stop syncing a target, and take our text out of it.")
@click.option(
    "--check", is_flag=True, help="Write nothing, and exit 4 if any host's file is out of date or was edited."
)
@click.option("--dry-run", is_flag=True, help="As --check, but exit 0.")
@click.option("--adopt", is_flag=True, help="Make hand edits of the hosts' files the team's overrides and rules.")
@click.option("--force", is_flag=True, help="Replace text that was edited by hand. A copy is kept.")
@click.option(
    "--redact", is_flag=True, help="Edit secrets, personal data and hidden characters out of your records first."
)
@click.option("--allow", metavar="FINDING", multiple=True, help="Let a finding through for the team, by id or rule.")
def sync(check: bool, dry_run: bool, **given: Any) -> None:
    """Share the mind with the project, and write the agents' files.

    What the mind has and the project lacks goes into .agents/mindpack, but for private records, drafts and licensed
    text. The hosts' files are then written from what the project commits, and follow every later change by themselves.
    The first sync, if it names no target, takes agents-md and claude.
    """

    report = Mind(mind_path()).sync(check=check or dry_run, **given)
    show(report, lambda report: _describe_synced(report, check or dry_run))
    if check and report.drift:
        sys.exit(4)


def _describe_synced(report: Synced, planned: bool) -> None:
    if report.shared:
        say(("Would share with the project:" if planned else "Shared with the project, to commit:", "bold"))
        table(([one.id, one.change, brief(one.title, 80)] for one in report.shared), indent="  ")
    table([fitted.target, _fitted_text(fitted)] for fitted in report.targets)
    changes = [change for change in report.files if change.action != "unchanged" or change.problem]
    changes.sort(key=lambda change: not (change.problem or change.copy))
    for change in changes[:MOST]:
        if change.problem:
            say(("Drift: ", "warn"), f"{change.path} {change.problem}")
        else:
            say((f"Would be {change.action} " if planned else f"{change.action.capitalize()} ", "good"), change.path)
        if change.copy and not planned:
            say(f"  The earlier file was saved as {change.copy}")
    say_more(len(changes))
    for reason, total in report.left_out.items():
        say(f"Left out {count(total, 'record')} {_STAYING[reason]}.")
    if report.missing:
        say(("Not installed here: ", "warn"), f"{some(report.missing)}. Run `mindpack install`.")
    _say_skipped(report.skipped)
    for note in report.notes:
        say(("Note: ", "warn"), note)
    if not changes and not report.missing:
        say("Everything is up to date." if report.files else "There is nothing to write.")
    elif planned and changes:
        say(("Run `mindpack sync`.", "dim"))


def _fitted_text(fitted: Fitted) -> str:
    where = fitted.files[0] if len(fitted.files) == 1 else count(len(fitted.files), "file")
    parts = {
        f"{count(fitted.always, 'record')} always on, in {where}": fitted.always,
        f"{fitted.moved:,} behind a pointer": fitted.moved,
        f"{fitted.conditional:,} for certain files or tasks": fitted.conditional,
        count(fitted.skills, "skill"): fitted.skills,
        f"{fitted.already_there:,} already in your own text": fitted.already_there,
        f"{fitted.left_to_recall:,} on request": fitted.left_to_recall,
    }
    return ", ".join(part for part, holds in parts.items() if holds) or "nothing"


def _say_skipped(skipped: Sequence["Finding"], *, err: bool = False) -> None:
    for finding in skipped[:MOST]:
        say(("Skipped ", "warn"), str(finding), err=err)
    if len(skipped) > MOST:
        say(f"  and {len(skipped) - MOST:,} more (--json lists all)", err=err)


@command(example="mindpack capsule --budget 4000")
@click.option(
    "--budget",
    "--max-bytes",
    "budget",
    type=click.IntRange(1),
    default=8000,
    show_default=True,
    metavar="BYTES",
    help="The most that the text may take. A token is about 4 bytes.",
)
@click.option("--redact", is_flag=True, help="Include records that screening flags, without the flagged text.")
def capsule(**given: Any) -> None:
    """Print the most important knowledge, to paste to an agent.

    For an agent that has no MCP or has lost its context. The text stands between REMOUNT_BEGIN and REMOUNT_END.
    """

    show(Mind(mind_path()).capsule(**given), _describe_capsule)


def _describe_capsule(made: "Capsule") -> None:
    say(made.text.rstrip("\n"))
    _say_skipped(made.skipped, err=True)
