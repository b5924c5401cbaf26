"""build, unpack and diff."""

from collections import Counter
from typing import Any

import click

from mindpack.cli.packing import describe_written, sealing_options, with_passphrase
from mindpack.cli.views import say_difference, say_not_taken
from mindpack.mind import Mind
from mindpack.source import build as sources
from mindpack.source.diff import Diff
from mindpack.source.diff import diff as compare
from mindpack.terminal.command import command, mind_path
from mindpack.terminal.output import say, show
from mindpack.text.display import brief, some

_MARKS = {"added": ("+ ", "good"), "removed": ("- ", "bad"), "changed": ("~ ", "warn")}


@command(example="mindpack build packs/backend -o backend.mindpack", mind=False)
@click.argument("folder", metavar="DIR", type=click.Path())
@click.option("--name", help="The pack's name, in place of that in pack.toml.")
@click.option("--version", help="Its version, likewise.")
@sealing_options
def build(**given: Any) -> None:
    """Make a signed pack from a folder of rule files, skills and TOML."""

    def describe(built: sources.Built) -> None:
        describe_written(built)
        say_not_taken(built.not_taken)

    show(with_passphrase(lambda passphrase: sources.build(passphrase=passphrase, **given)), describe)


@command(example="mindpack unpack backend.mindpack packs/backend", mind=False)
@click.argument("file", type=click.Path())
@click.argument("folder", metavar="DIR", type=click.Path())
def unpack(file: str, folder: str) -> None:
    """Write a pack's source, for review or editing."""
    done = sources.unpack(file, folder)
    show(done, lambda _: say(f"Unpacked {done.name} {done.version} into {done.path}: {some(done.files, 20)}"))


@command(example="mindpack diff backend-1.0.mindpack backend-1.1.mindpack\nmindpack diff backend-1.1.mindpack")
@click.argument("old", metavar="A", type=click.Path())
@click.argument("new", metavar="[B]", type=click.Path(), required=False)
def diff(old: str, new: str | None) -> None:
    """Compare two packs, source folders or minds.

    With A alone, show how it differs from the mind.
    """
    show(compare(old, new) if new else Mind(mind_path()).diff(old), _describe)


def _describe(found: Diff) -> None:
    for change in found.changes:
        say(_MARKS[change.change], (change.id, "id"), f"  {change.kind}  {brief(change.title)}")
        if change.change != "changed":
            continue
        for name in change.after:
            if name == "search_terms":
                say("  search_terms changed")
            else:
                say_difference(name, {"before": change.before[name], "after": change.after[name]})
    totals = ", ".join(f"{n:,} {what}" for what, n in Counter(change.change for change in found.changes).items())
    say((f"From {found.old} to {found.new}: {totals or 'no difference'}", "bold"))
