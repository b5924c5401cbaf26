"""Random histories of import, edit, update, resolve, remove and undo."""

import json
import os
import random
from contextlib import suppress

import pytest

import mindpack
from tests.support import rule, stored, write_mind

TOPICS = ["squash commits", "retry writes", "mock databases"]
STRATEGIES = ["keep-local", "take-pack", "keep-both", "merge"]
PACKS = ["one/x", "two/x"]


def random_rule(rng, record_id):
    topic = rng.choice(TOPICS)
    statement = f"{rng.choice(['Always', 'Never'])} {topic}"
    return rule(record_id, topic, statement, rationale=rng.choice(["", "", "why"]), domain_tags=rng.choice([[], ["t"]]))


class Story:
    def __init__(self, seed, make_mind, make_pack):
        self.rng, self.make_pack = random.Random(seed), make_pack
        self.local = {f"L{n}": random_rule(self.rng, f"L{n}") for n in range(2)}
        self.mind = make_mind(rules=list(self.local.values()))
        self.sources = {name: {} for name in PACKS}
        self.version = 0

    def publish(self):
        name = self.rng.choice(PACKS)
        source = self.sources[name]
        for record_id in self.rng.sample("abc", 2):
            source[record_id] = random_rule(self.rng, record_id)
        if self.rng.random() < 0.4:
            del source[self.rng.choice(sorted(source))]
        self.version += 1
        pack = self.make_pack(name, str(self.version), rules=list(source.values()))
        strategy = self.rng.choice(STRATEGIES)
        self.mind.import_pack(pack, strategy=strategy)

    def edit(self):
        records = stored(self.mind)
        if records:
            self.version += 1
            records[self.rng.choice(sorted(records))]["rationale"] = f"edit-{self.version}."
            write_mind(self.mind.path, rules=list(records.values()))

    def resolve(self):
        self.mind.resolve(strategy=self.rng.choice(STRATEGIES))

    def remove(self):
        self.mind.remove(self.rng.choice(PACKS))

    def undo(self):
        self.mind.undo()

    def archived(self):
        path = self.mind.path / "memory/archive.jsonl"
        return [json.loads(line)["record"] for line in path.read_text().splitlines()] if path.exists() else []


@pytest.mark.parametrize("seed", range(int(os.environ.get("MINDPACK_TEST_SEEDS", 25))))
def test_no_record_and_no_edit_is_ever_lost(seed, make_mind, make_pack):
    story = Story(seed, make_mind, make_pack)
    mind = story.mind
    for _ in range(25):
        step = story.rng.choice([story.publish] * 3 + [story.edit, story.resolve, story.remove, story.undo])
        before, archived_before = stored(mind), len(story.archived())
        with suppress(mindpack.NotFoundError):
            step()
        after, archived = stored(mind), story.archived()[archived_before:]
        # A record that an update follows to another id of its pack has a new name.
        gone = before.keys() - after.keys() - {record["rule_id"] for record in archived}
        for old_id in gone:
            pack, title = old_id.partition(":")[0], before[old_id]["title"]
            assert any(
                key.startswith(f"{pack}:") and new["title"] == title and new != before.get(key)
                for key, new in after.items()
            )
        if step not in (story.edit, story.undo):
            edits = {record["rationale"] for record in before.values() if record["rationale"].startswith("edit")}
            assert edits <= {record["rationale"] for record in [*after.values(), *archived]}
        installed = {release.name: release.version for release in mind.status().packs}
        for record in mind.records():
            if record.inherited and not record.origin.detached:
                assert installed[record.origin.pack] == record.origin.version
        assert len(mind.conflicts()) == len(mind.status().held)
    for name in installed:
        mind.remove(name)
    left = mind.records()
    assert sorted(record.id for record in left if not record.inherited) == sorted(story.local)
    assert all(record.origin.detached for record in left if record.inherited)


@pytest.mark.parametrize("seed", range(int(os.environ.get("MINDPACK_TEST_SEEDS", 25))))
def test_undo_gives_back_the_mind_as_it_was(seed, make_mind, make_pack):
    story = Story(seed, make_mind, make_pack)
    states = {}
    for _ in range(10):
        states[len(story.mind.log())] = list(stored(story.mind).items()), story.mind.status()
        with suppress(mindpack.NotFoundError):
            story.rng.choice([story.publish] * 3 + [story.resolve, story.remove])()
    for number in reversed(range(len(story.mind.log()))):
        story.mind.undo()
        assert (list(stored(story.mind).items()), story.mind.status()) == states[number]
