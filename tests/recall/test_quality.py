"""Floors a little under today's figures, on the model-labelled prompts that the ranking was tuned on."""

import pytest

from benchmarks.prompts import SHORT_PROMPTS, figures, read_prompts, ways_to_ask
from mindpack import Mind


@pytest.fixture(scope="module")
def mind(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quality")
    mind = Mind(folder / "mind", home=folder / "home")
    mind.install_library()
    return mind


@pytest.mark.parametrize("chatter", [False, True])
@pytest.mark.parametrize(
    ("way", "silent", "fitting"), [("recall", 0.9, 0.6), ("hook", 0.9, 0.6), ("library query", 0.85, 0.45)]
)
def test_tasks_get_a_fitting_warning_and_other_prompts_none(mind, way, silent, fitting, chatter):
    counts = figures(ways_to_ask(mind)[way], [prompt for prompt in read_prompts() if prompt["chatter"] == chatter])
    shares = {name: count / total for name, (count, total) in counts.items()}
    assert shares["found"] >= 0.9 and shares["silent"] >= silent and shares["shown that fit"] >= fitting, counts


@pytest.mark.parametrize("chatter", [False, True])
@pytest.mark.parametrize("way", ["recall", "hook"])
def test_short_tasks_do_too(mind, way, chatter):
    prompts = [prompt for prompt in read_prompts(SHORT_PROMPTS) if prompt["chatter"] == chatter]
    counts = figures(ways_to_ask(mind)[way], prompts)
    shares = {name: count / total for name, (count, total) in counts.items()}
    assert shares["found"] >= 0.85 and shares["silent"] >= 0.9 and shares["shown that fit"] >= 0.7, counts


@pytest.mark.parametrize("way", ["recall", "hook", "library query"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("add an index to orders", "migration-index-blocks-writes"),
        ("add retries to the client", "retry-storm"),
        ("write a migration", "migration-"),
        ("My neighbour is drilling again. Add pagination. Then I'm off to the dentist.", "offset-pagination"),
        ("- use JWTs", "jwt-"),
    ],
)
def test_the_plainest_tasks_are_answered(mind, way, text, expected):
    assert any(item.origin.id.startswith(expected) for item in ways_to_ask(mind)[way](text)[:3])


def test_a_long_prompt_gathers_no_chance_matches(mind):
    ask = ways_to_ask(mind)["hook"]
    quiet = [one["text"] for one in read_prompts() if not (one["relevant"] or one["chatter"] or ask(one["text"]))]
    assert ask("\n".join(quiet[:25])) == []
    assert "payments" in ask("\n".join([*quiet[:25], "implement gift card redemption"]))[0].domain_tags
