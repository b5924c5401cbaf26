"""procedure show, replay and check."""

import sys
from typing import BinaryIO

import click

from mindpack.cli.views import flags
from mindpack.files import decode_text
from mindpack.mind import Mind
from mindpack.procedures.drawing import move_text
from mindpack.procedures.replay import FORMATS, Drawn, Replayed
from mindpack.records.graph import Problem
from mindpack.terminal.command import group, mind_path
from mindpack.terminal.output import say, show
from mindpack.text.display import brief, count


@group(example='mindpack procedure show P001\nmindpack procedure replay P001 "tests pass"')
def procedure() -> None:
    """Draw, replay and check procedures that branch."""


@procedure.command("show", example="mindpack procedure show P001 --format mermaid")
@click.argument("procedure_id", metavar="ID")
@click.option("--format", type=click.Choice(list(FORMATS), case_sensitive=False), default="text", show_default=True)
@click.option("--mermaid", is_flag=True, help="The same as --format mermaid.")
def show_procedure(procedure_id: str, format: str, mermaid: bool) -> None:
    """Draw a procedure, given its id or name."""
    show(Mind(mind_path()).draw(procedure_id, "mermaid" if mermaid else format), _describe_drawn)


def _describe_drawn(drawn: Drawn) -> None:
    record = drawn.procedure
    marks = brief(flags(record), 300)
    if drawn.format == "text":
        say((record.id, "id"), " ", (brief(record.name), "bold"), (f" ({marks})" if marks else "", "warn"))
        say(f"{brief(record.description, 1000)}\n" if record.description else "")
    elif marks:
        say((f"{record.id}: {marks}", "warn"), err=True)
    say(drawn.drawing)
    for problem in drawn.problems:
        say(("problem: ", "warn"), brief(problem.message, 300), err=True)


@procedure.command(example='mindpack procedure replay adam-session "ADAM PING" "ADAM OFF"')
@click.argument("procedure_id", metavar="ID")
@click.argument("events", nargs=-1, metavar="[EVENT]...")
@click.option("--event", "more", multiple=True, metavar="EVENT", help="An event, after any given as arguments.")
@click.option("--events", "file", type=click.File("rb"), help="A file of events, one a line. - is standard input.")
def replay(procedure_id: str, events: tuple[str, ...], more: tuple[str, ...], file: BinaryIO | None) -> None:
    """Work out the current step and its legal moves from a list of events.

    An event is the very text of an exact event, the words of a condition, the name of the step that a condition leads
    to, or "next" for a move with no condition. Anything else leaves the state as it is. Nothing is stored.
    """
    lines = decode_text(file.read(), "The file of events").splitlines() if file else []
    given = [*events, *more, *(line.strip() for line in lines if line.strip())]
    show(Mind(mind_path()).replay(procedure_id, given), _describe_replayed)


def _describe_replayed(replayed: Replayed) -> None:
    mark = " (inherited)" if replayed.inherited else ""
    say((replayed.id, "id"), " ", (brief(replayed.name), "bold"), (mark, "warn"))
    for number, turn in enumerate(replayed.turns, 1):
        result = (f"-> {brief(turn.move.to)}", "good") if turn.move else ("no move", "dim")
        say(f"  {number}. {brief(turn.event, 60)}  ", result)
    if replayed.step is None:
        by = replayed.stopped_by
        say(("Stopped", "bold"), brief(f": from {by.source}, {by.cause or 'its last move'}", 300) if by else "")
        return
    say(("Now at ", "bold"), (brief(replayed.state), "id"), f": {brief(replayed.step.action, 1000)}")
    say("Legal moves:")
    for move in replayed.moves:
        say(f"  {move_text(move)}")
    for invariant in replayed.invariants:
        say(("Always: ", "dim"), brief(invariant, 1000))


@procedure.command(example="mindpack procedure check")
def check() -> None:
    """Find missing targets, unreachable steps and steps with no way on. Exits 1 if there are any."""
    found = Mind(mind_path()).procedure_problems()
    show(found, _describe_problems, key="problems")
    if any(found.values()):
        sys.exit(1)


def _describe_problems(found: dict[str, list[Problem]]) -> None:
    for procedure_id, problems in found.items():
        for problem in problems:
            say((brief(procedure_id), "id"), f": {brief(problem.message, 300)}")
    faulty = sum(map(bool, found.values()))
    say(f"Checked {count(len(found), 'procedure')}: {faulty or 'none'} with problems.")
