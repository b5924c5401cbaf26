"""recall."""

from typing import Any

import click

from mindpack.cli.views import say_field
from mindpack.defaults import RECALL_BYTES, RECALL_LIMIT
from mindpack.mind import Mind
from mindpack.recall.results import Recalled
from mindpack.records.text import field_text
from mindpack.terminal.command import command, mind_path
from mindpack.terminal.output import say, show
from mindpack.text.display import brief


@command(example='mindpack recall "add an index to the orders table"\nmindpack recall retries --mistakes --json')
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--task-type", help="Also bring up the warnings and procedures for this type, such as code_debugging.")
@click.option("--tag", "tags", multiple=True, help="A domain that the task is in. Repeatable.")
@click.option("--limit", type=int, default=RECALL_LIMIT, show_default=True, help="The most results of each kind.")
@click.option("--budget", type=int, default=RECALL_BYTES, show_default=True, help="The most bytes of results.")
@click.option("--min-confidence", type=float, help="Warnings are shown regardless. Default: 0.4, for facts and drafts.")
@click.option("--mistakes", is_flag=True, help="Only warnings, anti-patterns and episodes that went wrong.")
def recall(words: tuple[str, ...], **given: Any) -> None:
    """Show what the mind knows that bears on a task."""
    mind = Mind(mind_path())
    show(mind.recall(" ".join(words), **given), _describe, key="results")
    for problem in mind.skipped_lines():
        say(("note: ", "warn"), problem, err=True)


def _describe(results: list[Recalled]) -> None:
    if not results:
        say("Nothing in the mind matches. Try other words, or see `mindpack list`.")
    for place, item in enumerate(results):
        kind = "anti-pattern" if item.anti_pattern else item.kind
        say("\n" if place else "", f"{kind} ", (brief(item.id), "id"), "  ", (brief(item.title, 200), "bold"))
        marks = {
            (f"inherited from {brief(item.source)}" if item.source else "inherited", "warn"): item.inherited,
            ("hard constraint", "bad"): item.hard_constraint,
            ("backbone", "good"): item.backbone,
            ("transfer from another domain", "warn"): item.transfer,
            ("draft", "warn"): item.draft,
            ("global", "dim"): item.is_global,
            ("private", "warn"): item.private,
            (f"disputed: {brief(item.disputed)}", "bad"): item.disputed,
            ("weak: use with caution" if item.standing == "weak" else "weak: up for review", "warn"): item.weak,
            ("cut to fit --budget", "dim"): item.truncated,
        }
        shown = [part for mark, holds in marks.items() if holds for part in (", ", mark)]
        say_field("confidence", f"{item.confidence:.2f}", *shown)
        for name, value in item.content.items():
            if value != item.title:
                say_field(name, value if isinstance(value, str) else field_text(name, value))
