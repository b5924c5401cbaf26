"""publish, yank and revoke."""

from typing import Any

import click

from mindpack.cli.outcomes import registry_option
from mindpack.cli.packing import allow_option, key_option, with_passphrase
from mindpack.cli.progress import progress_bars
from mindpack.cli.views import MOST, say_findings, say_more
from mindpack.remote import publish as publishing
from mindpack.terminal.command import command, mind_path
from mindpack.terminal.output import say, show


@command(example="mindpack publish backend.mindpack --registry team")
@click.argument("path", metavar="FILE", type=click.Path())
@registry_option
@allow_option
@click.option("--make-free", is_flag=True, help="Let an unencrypted release follow a licensed one.")
def publish(**given: Any) -> None:
    """Screen a pack, and upload it to a registry."""

    def describe(done: publishing.Publication) -> None:
        verb = "Published " if done.created else "Already published: "
        say((verb, "good"), f"{done.name} {done.version} at {done.registry} ({done.url})\n  signer  {done.signer}")
        say_findings(done.findings)
        say(("Others install it with: ", "dim"), f"mindpack install {done.name}")

    with progress_bars() as progress:
        done = publishing.publish(**given, progress=progress, mind=mind_path())
    show(done, describe)


@command(example="mindpack yank acme/backend 1.1 --registry team --reason 'a rule is cut short'")
@click.argument("name")
@click.argument("version")
@registry_option
@click.option("--reason", metavar="TEXT", default="", help="Shown to those who have this version.")
@click.option("--undo", is_flag=True, help="Take the yank back.")
def yank(**given: Any) -> None:
    """Keep a version from being chosen. Those who have it keep it."""
    verb, effect = ("Restored", "can choose it again") if given["undo"] else ("Yanked", "now skip it")
    show(
        publishing.yank(**given, mind=mind_path()),
        lambda done: say((f"{verb} ", "good"), f"{', '.join(done.releases)}. New installs {effect}."),
    )


@command(
    example="mindpack revoke acme/backend 1.1 --registry team --reason 'rule G004 loses data'\n"
    "mindpack revoke acme --signed-by old.pub --registry team --reason 'the key leaked'"
)
@click.argument("name")
@click.argument("version", required=False)
@registry_option
@click.option("--reason", metavar="TEXT", required=True, help="Shown to everyone who has it.")
@click.option("--signed-by", metavar="KEY", help="Revoke all that this public key signed. NAME is then a namespace.")
@key_option
def revoke(**given: Any) -> None:
    """Have a version taken out of every mind at its next update. This is final."""

    def describe(done: publishing.Affected) -> None:
        say(("Revoked ", "good"), ", ".join(done.releases[:MOST]) or "the key, which had signed no release")
        say_more(len(done.releases))
        say("Wherever it is installed, `mindpack audit` now fails until `mindpack update` takes its records out.")

    show(with_passphrase(lambda phrase: publishing.revoke(**given, passphrase=phrase, mind=mind_path())), describe)
