"""ingest, sync and capsule."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

import click

from mindpack.cli.views import MOST, say_findings, say_more
from mindpack.hosts.choosing import Skipped
from mindpack.hosts.ingest import Ingested
from mindpack.hosts.reconcile import Taken
from mindpack.hosts.sync import Capsule, Synced
from mindpack.hosts.targets import Fitted
from mindpack.mind import Mind
from mindpack.terminal.command import command, mind_path
from mindpack.terminal.output import say, show, table
from mindpack.text.display import brief, count, counts, some

_STAYING = {
    "licensed": "from licensed packs",
    "draft": "awaiting `mindpack approve`",
    "resolved": "resolved",
    "private": "from private files",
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

    def place(file: str, line: int) -> str:
        return f"line {line}" if line and len(report.files) == 1 else f"{file}:{line}" if line else file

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
        passed = sorted(report.not_taken, key=lambda item: item.reason != "cannot be read")
        for item in passed if report.dry_run else passed[:MOST]:
            say(
                f"  {brief(place(item.file, item.line))}: {item.reason}", (f"  {brief(item.text, 200)}".rstrip(), "dim")
            )
        say_more(0 if report.dry_run else len(passed))
    say_findings(report.findings)
    for note in report.notes:
        say(note)
    if not report.dry_run and (report.added or report.updated or report.archived):
        say(("See them with `mindpack list`, or go back with `mindpack undo`.", "dim"))


@command(example="mindpack sync --target agents-md --target claude\nmindpack sync --check")
@click.option(
    "--target",
    "targets",
    metavar="TARGET",
    multiple=True,
    help="Add agents-md, claude, cursor, copilot or skills to the targets in mindpack.toml. Repeatable.",
)
@click.option("--drop", metavar="TARGET", multiple=True, help="Stop syncing a target, and take our text out of it.")
@click.option(
    "--packs-only/--no-packs-only",
    default=None,
    help="Write only the installed packs, as published, so that a team's files are the same. Remembered.",
)
@click.option("--check", is_flag=True, help="Write nothing, and exit 4 if any file is out of date or was edited.")
@click.option("--dry-run", is_flag=True, help="As --check, but exit 0.")
@click.option("--force", is_flag=True, help="Replace text that was edited between the markers. A copy is kept.")
@click.option("--allow-overflow", is_flag=True, help="Go on though AGENTS.md has no room for a severity-5 warning.")
@click.option(
    "--redact",
    is_flag=True,
    help="Take secrets, personal data and hidden characters out of what is written. Remembered for those findings.",
)
@click.option("--allow", metavar="FINDING", multiple=True, help="Let a finding through, by id or rule, from now on.")
def sync(check: bool, dry_run: bool, **given: Any) -> None:
    """Write the mind into the files that agents read.

    Once there are targets, they are refreshed whenever a pack or a record changes. The first sync, if it names none,
    takes agents-md, and claude too if a CLAUDE.md hides AGENTS.md.
    """

    report = Mind(mind_path()).sync(check=check or dry_run, **given)
    show(report, lambda report: _describe_synced(report, check or dry_run))
    if check and report.drift:
        sys.exit(4)


def _describe_synced(report: "Synced", planned: bool) -> None:
    table([fitted.target, _fitted_text(fitted)] for fitted in report.targets)
    changes = [change for change in report.files if change.action != "unchanged" or change.problem]
    for change in changes:
        if change.problem:
            say(("Drift: ", "warn"), f"{change.path} {change.problem}")
        else:
            say((f"Would be {change.action} " if planned else f"{change.action.capitalize()} ", "good"), change.path)
        if change.removed:
            taken = f"  {'Would take' if planned else 'Took'} out {len(change.removed):,}: "
            say(taken, brief(some(change.removed, MOST), 600))
        if change.copy and not planned:
            say(f"  The earlier file was saved as {change.copy}")
    for fitted in report.targets:
        if fitted.critical_left:
            number = count(len(fitted.critical_left), "severity-5 warning")
            say((f"No room in {fitted.target} for {number}: ", "warn"), brief(", ".join(fitted.critical_left)))
    for reason, total in report.left_out.items():
        say(f"Left out {count(total, 'record')} {_STAYING[reason]}.")
    for release in report.not_locked:
        say(("Left out ", "warn"), f"{release}, which mindpack.lock does not name.")
    _say_skipped(report.skipped)
    say_findings(report.findings)
    if not changes:
        say("Everything is up to date." if report.files else "There is nothing to write.")
    elif planned:
        say(("Run `mindpack sync`.", "dim"))


def _fitted_text(fitted: "Fitted") -> str:
    parts = {
        f"{count(fitted.written, 'record')} written": fitted.written or not fitted.elsewhere,
        f"gets {fitted.elsewhere:,} from {' and '.join(fitted.reads) or 'skills'}": fitted.elsewhere,
        f"{fitted.already_there:,} already in your own text": fitted.already_there,
        f"{fitted.other_hosts:,} left out, as a host that reads this file has its own copy": fitted.other_hosts,
        f"{fitted.left_to_recall:,} left to `mindpack recall`": fitted.left_to_recall,
    }
    return ", ".join(part for part, holds in parts.items() if holds)


def _say_skipped(skipped: Sequence["Skipped"], *, err: bool = False) -> None:
    for record in skipped[:MOST]:
        say(("Skipped ", "warn"), f"{record.kind} {brief(record.id)}: screening found {record.reason}", err=err)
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
@click.option("--packs-only", is_flag=True, help="Only the installed packs, as published.")
@click.option("--redact", is_flag=True, help="Include records that screening flags, without the flagged text.")
def capsule(**given: Any) -> None:
    """Print the most important knowledge, to paste to an agent.

    For an agent that has no MCP or has lost its context. The text stands between REMOUNT_BEGIN and REMOUNT_END.
    """

    show(Mind(mind_path()).capsule(**given), _describe_capsule)


def _describe_capsule(made: "Capsule") -> None:
    say(made.text.rstrip("\n"))
    _say_skipped(made.skipped, err=True)
