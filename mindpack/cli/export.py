"""export."""

from typing import Any

import click

from mindpack.cli.packing import sealing_options, show_written, with_passphrase
from mindpack.mind import Mind
from mindpack.records.confidence import MIN_PROCEDURE_CONFIDENCE
from mindpack.terminal.command import command, mind_path


@command(example="mindpack export acme/backend 1.0 -o backend.mindpack")
@click.argument("name")
@click.argument("version")
@sealing_options
@click.option("--only", metavar="KINDS", multiple=True, help="Some of rules, warnings, procedures and doubts.")
@click.option("--tag", "tags", multiple=True, help="Only records with this tag, or any of several.")
@click.option("--include-inherited", is_flag=True, help="Pass on what came from other packs too.")
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    default=MIN_PROCEDURE_CONFIDENCE,
    show_default=True,
    help="Leave out the mind's own procedures below this.",
)
@click.option("--description", default="", help="What the pack is for.")
@click.option("--label", "--origin", "label", default="", help="Where it comes from. Default: the namespace.")
@click.option("--license", default="", help="The terms of use, such as CC-BY-4.0.")
@click.option("--credit", "credits", multiple=True, help="A source to credit. Repeatable.")
def export(**given: Any) -> None:
    """Pack and sign what the mind has learned.

    Episodes, confidences, counters and unknown fields never go in.
    """
    show_written(with_passphrase(lambda passphrase: Mind(mind_path()).export(passphrase=passphrase, **given)))
