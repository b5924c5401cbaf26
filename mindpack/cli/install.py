"""install, update, outdated and audit."""

import sys
from functools import partial
from typing import Any

import click

from mindpack.cli.outcomes import (
    dry_run_option,
    registry_option,
    say_arrival,
    say_outcome,
    strategy_option,
)
from mindpack.cli.progress import progress_bars
from mindpack.cli.targets import target_option
from mindpack.errors import TrustError
from mindpack.install.results import Audit, Installed, Outdated, Vouch
from mindpack.mind import Mind
from mindpack.terminal.command import command, mind_path, options
from mindpack.terminal.output import say, show, table
from mindpack.text.display import brief, count

_merging_options = options(
    click.option("--vouch", is_flag=True, help="Show what no trusted key has signed, and sign for it yourself."),
    click.option("--key", metavar="KEY", help="The key to vouch with. Default: your default key."),
    strategy_option,
    dry_run_option,
    click.option("--allow-downgrade", is_flag=True, help="Accept an older version than the one installed."),
)


def _asking(given: dict[str, Any]) -> Vouch:
    from mindpack.cli.vouching import review

    return partial(review, ask=not given["dry_run"])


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
        say("No pack is wanted. Add one with: mindpack install SOURCE")
    for note in report.notes:
        say(note)


@command(
    example="mindpack install git+https://example.com/acme/backend --target claude\n"
    "mindpack install 'acme/backend>=1.2,<2'\nmindpack install --frozen"
)
@click.argument("packs", metavar="[SOURCE]...", nargs=-1)
@target_option
@click.option("--name", metavar="NAME", help="What to call a repository or folder that has no name of its own.")
@registry_option
@click.option("--scope", metavar="KINDS", multiple=True, help="Only these kinds, as in rules,warnings.")
@click.option("--frozen", is_flag=True, help="Install just what mindpack.lock says, and fail if it is out of date.")
@click.option("--offline", is_flag=True, help="Use only the cache.")
@_merging_options
def install(packs: tuple[str, ...], vouch: bool, **given: Any) -> None:
    """Add packs and what they require, or install what the project's files name.

    A SOURCE is NAME[RANGE] from a registry, a pack's file or its HTTPS URL, a folder, or
    git+URL[@TAG or @RANGE][#subdirectory=PATH].
    """
    with progress_bars() as progress:
        report = Mind(mind_path()).install(*packs, vouch=vouch and _asking(given), progress=progress, **given)
    show(report, _describe)


@command(example="mindpack update --dry-run\nmindpack update acme/backend")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@_merging_options
def update(names: tuple[str, ...], vouch: bool, **given: Any) -> None:
    """Move to the newest versions in range, and take out what was revoked."""
    with progress_bars() as progress:
        report = Mind(mind_path()).update(*names, vouch=vouch and _asking(given), progress=progress, **given)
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
    """Check for revocations, yanks, moved tags and changed keys. Exits 3 if something is revoked or moved."""

    def describe(report: Audit) -> None:
        for concern in report.concerns:
            subject = f"{concern.name} {concern.version}".strip()
            say((subject, "bad" if concern.kind in ("revoked", "moved") else "warn"), f" {brief(concern.message, 500)}")
            if concern.hint:
                say(f"  {concern.hint}")
        if report.ok:
            say(("Nothing is revoked", "good"), f". Checked {count(len(report.checked), 'release')}.")

    report = Mind(mind_path()).audit()
    show(report, describe)
    if not report.ok:
        sys.exit(TrustError.exit_code)
