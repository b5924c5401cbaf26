"""import and remove."""

from typing import Any

import click

from mindpack.cli.outcomes import describe_import, dry_run_option, say_outcome, strategy_option
from mindpack.merge.outcome import Removed
from mindpack.mind import Mind
from mindpack.terminal.command import command, mind_path
from mindpack.terminal.output import say, show


@command(
    "import", example="mindpack import backend.mindpack --dry-run\nmindpack import backend.mindpack --scope warnings"
)
@click.argument("path", metavar="FILE", type=click.Path())
@strategy_option
@click.option(
    "--scope", metavar="KINDS", multiple=True, help="Only these kinds, as in rules,warnings. Updates keep it."
)
@dry_run_option
@click.option("--allow-downgrade", is_flag=True, help="Accept an older version than the one installed.")
def import_pack(**given: Any) -> None:
    """Verify a pack and merge it into the mind, or update to it."""
    show(Mind(mind_path()).import_pack(**given), describe_import)


@command(example="mindpack remove acme/backend")
@click.argument("name")
@dry_run_option
def remove(name: str, dry_run: bool) -> None:
    """Take a pack out of the mind, with what only it required. Your edits stay."""

    def describe(report: Removed) -> None:
        say(("Would remove " if dry_run else "Removed ", "good"), f"{report.name} {report.version}")
        say_outcome(report, report.notes)

    show(Mind(mind_path()).remove(name, dry_run=dry_run), describe)
