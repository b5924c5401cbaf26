"""install, update, outdated and audit."""

import sys
from typing import Any

import click

from mindpack.cli.outcomes import (
    dry_run_option,
    registry_option,
    say_arrival,
    say_outcome,
    strategy_option,
    target_option,
)
from mindpack.cli.progress import progress_bars
from mindpack.errors import TrustError
from mindpack.install.results import Audit, Installed, Outdated
from mindpack.mind import Mind
from mindpack.terminal.command import command, mind_path, options
from mindpack.terminal.output import say, show, table
from mindpack.text.display import brief, count

_merging_options = options(
    strategy_option,
    dry_run_option,
    click.option("--allow-downgrade", is_flag=True, help="Accept an older version than the one installed."),
)


def _describe(report: Installed) -> None:
    def verb(done: str, planned: str) -> str:
        return f"Would {planned} " if report.dry_run else f"{done} "

    for gone in report.revoked:
        say((verb("Withdrew", "withdraw"), "warn"), f"{gone.name} {gone.version}, revoked: {brief(gone.reason, 400)}")
        say_outcome(gone)
    for removed in report.removed:
        say((verb("Removed", "remove"), "good"), f"{removed.name} {removed.version}, which the lock no longer has")
        say_outcome(removed)
    for pack in report.packs:
        if pack.previous in (None, pack.version):
            say((verb("Installed", "install"), "good"), f"{pack.name} {pack.version}")
        else:
            say((verb("Updated", "update"), "good"), f"{pack.name} {pack.version} from {pack.previous}")
        say_arrival(pack)
    for name, version in report.unchanged.items():
        say(("Already have ", "dim"), f"{name} {version}")
    for pin in report.pinned:
        after = f"It was {pin.previous}" if pin.previous else "Ask its publisher to confirm that fingerprint"
        say((verb("Pinned", "pin"), "warn"), f"'{pin.namespace}' to {pin.registry} and the key {pin.fingerprint}")
        say(f"  {after}.")
    if not (report.revoked or report.removed or report.packs or report.unchanged or report.notes):
        say("No pack is wanted from a registry. Add one with: mindpack install NAME")
    for note in report.notes:
        say(note)


@command(example="mindpack install 'acme/backend>=1.2,<2'\nmindpack install --frozen")
@click.argument("packs", metavar="[NAME[RANGE] | FILE]...", nargs=-1)
@target_option
@registry_option
@click.option("--scope", metavar="KINDS", multiple=True, help="Only these kinds, as in rules,warnings.")
@click.option("--frozen", is_flag=True, help="Install just what mindpack.lock says, and fail if it is out of date.")
@click.option("--offline", is_flag=True, help="Use only the cache.")
@_merging_options
def install(packs: tuple[str, ...], **given: Any) -> None:
    """Add packs from a registry or a file, or install what the project's files name."""
    with progress_bars() as progress:
        report = Mind(mind_path()).install(*packs, progress=progress, **given)
    show(report, _describe)


@command(example="mindpack update --dry-run\nmindpack update acme/backend")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@_merging_options
def update(names: tuple[str, ...], **given: Any) -> None:
    """Move to the newest versions in range, and take out what was revoked."""
    with progress_bars() as progress:
        report = Mind(mind_path()).update(*names, progress=progress, **given)
    show(report, _describe)


@command(example="mindpack outdated")
def outdated() -> None:
    """List the packs that have a newer version."""

    def describe(packs: list[Outdated]) -> None:
        if not packs:
            say("Every pack is at its newest version.")
            return
        rows = [(p.name, p.current or "-", p.wanted or "-", p.latest or "-", p.range, p.status) for p in packs]
        table([("pack", "current", "wanted", "latest", "range", ""), *rows])

    show(Mind(mind_path()).outdated(), describe, key="packs")


@command(example="mindpack audit")
def audit() -> None:
    """Check for revocations, yanks and changed keys. Exits 3 if something is revoked."""

    def describe(report: Audit) -> None:
        for concern in report.concerns:
            subject = f"{concern.name} {concern.version}".strip()
            say((subject, "bad" if concern.kind == "revoked" else "warn"), f" {brief(concern.message, 500)}")
            if concern.hint:
                say(f"  {concern.hint}")
        if report.ok:
            say(("Nothing is revoked", "good"), f". Checked {count(len(report.checked), 'release')} from registries.")

    report = Mind(mind_path()).audit()
    show(report, describe)
    if not report.ok:
        sys.exit(TrustError.exit_code)
