from datetime import UTC, datetime, timedelta

import pytest

import mindpack
from tests.support import rule, snapshot, stored


@pytest.fixture
def updated(make_mind, make_pack):
    mind = make_mind()
    for version in range(1, 7):
        rules = [rule("G1", "Retries", f"Retry {version} times."), *[rule("G2", "Use tabs")] * (version == 1)]
        mind.import_pack(make_pack(version=f"1.{version}", rules=rules))
        if version == 1:
            mind.edit("G2", rationale="Mine.")
    return mind


def test_prune_says_what_is_lost_and_keeps_every_record(updated, cli):
    before = snapshot(updated.path)
    assert (
        "Could no longer be undone: 5 changes" in cli("prune", "--keep", 2, "--dry-run", "--mind", updated.path).stdout
    )
    assert snapshot(updated.path) == before
    done = updated.prune(2)
    assert (list(done.changes), done.pack_files) == ([1, 2, 3, 4, 5], 2)
    assert all(snapshot(updated.path)[name] == data for name, data in before.items() if name.startswith("memory"))
    assert updated.prune(2).freed_bytes == 0
    updated.undo()
    updated.undo()
    assert stored(updated)["acme/rules:G1"]["statement"] == "Retry 4 times."
    with pytest.raises(mindpack.ConflictError, match="pruned"):
        updated.undo()


def test_a_pruned_mind_still_merges_and_refuses_a_reused_version(updated, make_pack):
    updated.prune(0)
    with pytest.raises(mindpack.VersionError):
        updated.import_pack(make_pack(version="1.3", rules=[rule("G1", "Other")]), allow_downgrade=True)
    assert updated.import_pack(make_pack(version="2", rules=[rule("G2", "Use tabs", "Always.")])).held == []
    assert (updated.show("G2").record.statement, updated.show("G2").record.rationale) == ("Always.", "Mine.")


def test_an_abandoned_task_expires_and_a_reflected_one_still_counts_once(make_mind):
    now = [datetime(2027, 1, 1, tzinfo=UTC)]
    mind = mindpack.Mind(make_mind(rules=[rule("G1", "Retry")]).path, clock=lambda: now[0])
    abandoned, done = mind.perceive("Add retries").task_id, mind.perceive("Add more").task_id
    mind.reflect(8, task_id=done)
    now[0] += timedelta(days=29)
    recent = mind.perceive("Add logs").task_id
    now[0] += timedelta(days=2)
    mind.checkpoint(recent, "How", "Plainly")
    assert len(list(mind.path.glob(".mindpack/tasks/*/*.json"))) == 1
    assert not mind.reflect(8, task_id=done).counted
    with pytest.raises(mindpack.NotFoundError, match="expires after 30 days"):
        mind.checkpoint(abandoned, "How", "Plainly")
