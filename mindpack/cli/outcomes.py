"""The strategy option, and the account of what a merge did."""

from collections.abc import Callable, Iterable
from typing import Any

import click

from mindpack.cli.views import MOST, say_findings, say_more, say_runnable
from mindpack.merge.outcome import Imported, Outcome
from mindpack.merge.strategies import STRATEGIES
from mindpack.terminal.output import say
from mindpack.text.display import brief, counts

_SECTIONS = {
    "added": "Added",
    "updated": "Updated",
    "merged": "Merged",
    "known": "Already known",
    "similar": "Similar to what was here, and added",
    "skipped": "Left out",
    "archived": "Archived",
    "kept": "Kept",
    "restored": "Restored",
    "held": "Held",
}

strategy_option: Callable[[Any], Any] = click.option(
    "--strategy",
    type=click.Choice(list(STRATEGIES), case_sensitive=False),
    default="keep-local",
    show_default=True,
    help="What to do when an incoming record conflicts with one here.",
)
dry_run_option: Callable[[Any], Any] = click.option(
    "--dry-run", is_flag=True, help="Show the plan, and change nothing."
)


def say_outcome(outcome: Outcome, notes: Iterable[str] = ()) -> None:
    for name, title in _SECTIONS.items():
        items = getattr(outcome, name)
        if items:
            say((f"{title}: {len(items):,}", "warn" if name == "held" else "bold"))
        # A record that this very pack supplied before is no news.
        items = [item for item in items if item.others] if name == "known" else items
        for item in items[:MOST]:
            others = f"{'as' if name == 'known' else 'see'} {', '.join(item.others[:3])}" if item.others else ""
            about = brief("; ".join(filter(None, (item.reason, others))), 160)
            say("  ", (item.id, "id"), f"  {brief(item.title, 60)}", (f"  ({about})" if about else "", "dim"))
        say_more(len(items))
    if outcome.held:
        say("Held records stay out of recall. See them with `mindpack conflicts`, and settle with `mindpack resolve`.")
    for note in notes:
        say(note)


def describe_import(report: Imported) -> None:
    pack = f"{report.name} {report.version}"
    if report.previous in (None, report.version):
        say(("Would import " if report.dry_run else "Imported ", "good"), pack)
    else:
        say(("Would update " if report.dry_run else "Updated ", "good"), f"{pack} from {report.previous}")
    say_arrival(report)


def say_arrival(report: Imported) -> None:
    say(f"  origin     {report.origin}\n  signer     {report.signer}")
    say(f"  inherited  {counts(report.counts) + ', at confidence 0.50' if report.added else 'nothing new'}")
    say_runnable(report.runnable, "New or changed, and can run" if report.previous else "Can run")
    say_findings(report.findings)
    say_outcome(report, report.notes)


registry_option: Callable[[Any], Any] = click.option(
    "--registry", metavar="ALIAS", help="The registry to use, if there are several."
)
