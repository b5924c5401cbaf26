import json
from datetime import UTC, datetime, timedelta

import pytest

from mindpack import Mind
from tests.support import write_mind


class Clock:
    def __init__(self):
        self.now = datetime(2027, 3, 1, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, days):
        self.now += timedelta(days=days)


@pytest.fixture
def learner(tmp_path):
    """The mind of the test's folder, with a clock that stands still: learner(rules=[...], facts=[...])."""

    def make(facts=None, episodes=None, **records):
        path = write_mind(tmp_path / ".mind", **records)
        if facts is not None:
            (path / "memory/semantic.json").write_text(json.dumps(facts))
        if episodes is not None:
            (path / "memory/episodes.jsonl").write_text("".join(json.dumps(line) + "\n" for line in episodes))
        return Mind(path, clock=Clock())

    return make


@pytest.fixture
def lines(tmp_path):
    """The lines of one of the mind's logs."""
    return lambda name: list(map(json.loads, (tmp_path / f".mind/memory/{name}.jsonl").read_text().splitlines()))


@pytest.fixture
def facts(tmp_path):
    path = tmp_path / ".mind/memory/semantic.json"
    return lambda: {fact["fact_id"]: fact for fact in json.loads(path.read_text())} if path.exists() else {}
