"""propose."""

import click

from mindpack.cli.outcomes import dry_run_option
from mindpack.mind import Mind
from mindpack.team.propose import Proposed
from mindpack.terminal.command import command, mind_path
from mindpack.terminal.output import say, show, table
from mindpack.text.display import brief, some


@command(
    example="mindpack propose acme/backend --into ../backend\nmindpack propose acme/backend G012 --into ../backend"
)
@click.argument("name")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--into", required=True, metavar="DIR", type=click.Path(), help="A checkout of the pack's source.")
@dry_run_option
def propose(name: str, ids: tuple[str, ...], into: str, dry_run: bool) -> None:
    """Write your overrides of a pack, and the own records that you name, into its source. It sends nothing."""
    show(Mind(mind_path()).propose_to(name, *ids, into=into, dry_run=dry_run), _describe)


def _describe(report: Proposed) -> None:
    if report.files:
        say(("Would change " if report.dry_run else "Changed ", "good"), f"{some(report.files)}, in {report.path}")
    else:
        say(f"There is nothing to propose to {report.name}.")
    table(((item.reason, item.id, brief(item.title, 60)) for item in report.records), indent="  ")
    for item in report.skipped:
        say(("Left out ", "warn"), f"{item.id}: {item.reason}.")
    if report.files and not report.dry_run:
        say("Review it with `git diff`, and open a pull request. When a release has it, `update` retires your copy.")
