"""How often the library's core has a fitting warning for a prompt, and how often it rightly says nothing.

    python -m benchmarks.prompts [FILE]

FILE has a JSON object on each line: the `text`, the ids of the `relevant` patterns, and whether the text stands inside
`chatter`. The default is prompts.jsonl, and short_prompts.jsonl has prompts of a few words. A model wrote and labelled
both. The ranking and the library were tuned on them, so they show a loss of quality, and overstate the quality itself.
"""

import argparse
import json
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from mindpack import Mind
from mindpack.recall.recall import bearing_on

PROMPTS = Path(__file__).with_name("prompts.jsonl")
SHORT_PROMPTS = PROMPTS.with_name("short_prompts.jsonl")


def read_prompts(path: Path = PROMPTS) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def ways_to_ask(mind: Mind) -> dict[str, Callable[[str], Sequence[Any]]]:
    return {
        "recall": mind.recall,
        "hook": lambda text: bearing_on(mind._context, text, 3),
        "library query": mind.failure_modes,
    }


def figures(ask: Callable[[str], Sequence[Any]], prompts: Sequence[dict[str, Any]]) -> dict[str, tuple[int, int]]:
    """Each figure as a count and what it is out of. Only the top three results are judged."""
    answers = [(set(prompt["relevant"]), [item.origin.id for item in ask(prompt["text"])[:3]]) for prompt in prompts]
    outcomes = {
        "found": [not relevant.isdisjoint(shown) for relevant, shown in answers if relevant],
        "silent": [not shown for relevant, shown in answers if not relevant],
        "shown that fit": [one in relevant for relevant, shown in answers if relevant for one in shown],
    }
    return {name: (sum(values), len(values)) for name, values in outcomes.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path, nargs="?", default=PROMPTS)
    prompts = read_prompts(parser.parse_args().file)
    with tempfile.TemporaryDirectory() as folder:
        mind = Mind(Path(folder, "mind"), home=Path(folder, "home"))
        mind.install_library()
        for name, ask in ways_to_ask(mind).items():
            for chatter in (False, True):
                counts = figures(ask, [prompt for prompt in prompts if prompt.get("chatter", False) == chatter])
                said = (f"{what} {count} of {total}" for what, (count, total) in counts.items())
                print(f"{name}, {'in chatter' if chatter else 'alone'}:", ", ".join(said))


if __name__ == "__main__":
    main()
