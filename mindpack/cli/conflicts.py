"""conflicts and resolve."""

import click

from mindpack.cli.outcomes import say_outcome
from mindpack.cli.views import say_difference, say_fields
from mindpack.errors import NotFoundError, UsageError
from mindpack.merge.conflicts import Held, Resolved, by_disagreement
from mindpack.merge.outcome import Outcome
from mindpack.merge.strategies import STRATEGIES
from mindpack.mind import Mind
from mindpack.records.kinds import kind_named
from mindpack.records.reading import read_record
from mindpack.terminal.command import command, mind_path
from mindpack.terminal.output import interactive, say, show
from mindpack.text.display import brief

_CONFLICT = (
    "Keep [l]ocal, take the [p]ack's, keep [b]oth, [m]erge",
    {"l": "keep-local", "p": "take-pack", "b": "keep-both", "m": "merge"},
)
_SCREENED = "[r]elease it to your agents, [d]ecline it", {"r": "take-pack", "d": "keep-local"}
_NOTHING_HELD = "Nothing is held."


@command(example="mindpack conflicts")
def conflicts() -> None:
    """Show held records beside their rivals."""

    def describe(held: list[Held]) -> None:
        for group in by_disagreement(held):
            _say_group(group)
            say()
        say(f"{len(held):,} held. Settle with `mindpack resolve`." if held else _NOTHING_HELD)

    show(Mind(mind_path()).conflicts(), describe, key="held")


def _say_group(group: list[Held]) -> None:
    _say_held(group[0])
    for one in group[1:]:
        claim = read_record(kind_named(one.kind), one.incoming, "The pack").claim
        say("  likewise ", (one.id, "id"), f"  {brief(claim)}")


def _say_held(held: Held) -> None:
    kind = kind_named(held.kind)
    incoming = read_record(kind, held.incoming, "The pack")
    say((held.id, "id"), f"  {brief(incoming.headline)}  [inherited {kind.name}]")
    say(("  held by screening: " if held.cause == "screening" else "  held: ", "warn"), held.reason)
    if held.local is None:
        say_fields({name: getattr(incoming, name) for name in kind.content_fields})
        return
    local = read_record(kind, held.local, "The mind")
    if local.id != held.id:
        say("  against ", (", ".join(held.rivals), "id"), " [inherited]" if local.inherited else "")
    for name in kind.differing(local, incoming):
        say_difference(name, {"local": getattr(local, name), "incoming": getattr(incoming, name)})


@command(example="mindpack resolve\nmindpack resolve acme/backend:G002 --strategy take-pack")
@click.argument("record_id", metavar="[ID]", required=False)
@click.option(
    "--strategy",
    type=click.Choice([name for name, strategy in STRATEGIES.items() if not strategy.refuses], case_sensitive=False),
    help="Without it, you are asked about each disagreement.",
)
@click.option("--all", "everything", is_flag=True, hidden=True, expose_value=False)
def resolve(record_id: str | None, strategy: str | None) -> None:
    """Settle one held record, or all.

    A record that screening held is let in only by its id.
    """
    mind = Mind(mind_path())
    if strategy:
        show(mind.resolve(record_id, strategy=strategy), _describe_resolved)
    elif interactive():
        _ask_about_each(mind, record_id)
    else:
        raise UsageError(
            "There is no terminal to ask on.", "Give --strategy keep-local, take-pack, keep-both or merge."
        )


def _describe_resolved(report: Resolved) -> None:
    if not any(getattr(report, name) for name in Outcome.__struct_fields__):
        say(_NOTHING_HELD)
    say_outcome(report, report.notes)


def _ask_about_each(mind: Mind, record_id: str | None) -> None:
    groups = by_disagreement(mind.conflicts(record_id))
    for number, group in enumerate(groups, 1):
        say((f"\n{number} of {len(groups)}", "dim"))
        _say_group(group)
        question, answers = _SCREENED if group[0].cause == "screening" else _CONFLICT
        choices = click.Choice([*answers, "s", "q"], case_sensitive=False)
        answer = click.prompt(f"{question}, [s]kip or [q]uit", type=choices, default="s", show_choices=False)
        if answer == "q":
            return
        if answer in answers:
            _settle(mind, group, answers[answer])
    if not groups:
        say(_NOTHING_HELD)


def _settle(mind: Mind, group: list[Held], strategy: str) -> None:
    for one in group:
        try:
            _describe_resolved(mind.resolve(one.id, strategy=strategy))
        except NotFoundError:
            say(f"An earlier answer settled {one.id} too.")
