import pytest

import mindpack
from mindpack.errors import InputError, UsageError
from tests.support import rule, snapshot, stored, warning

FAILURES = [
    "The migration locked the orders table",
    "Migration locked the users table for minutes",
    "our migration was locking a table",
]


def fail(mind, texts=FAILURES, **more):
    return [mind.reflect(3, failed=text, task_type="migration", **more).task_id for text in texts]


def test_three_like_failures_draft_a_warning_with_its_evidence(learner, lines):
    mind = learner()
    tasks = fail(mind, FAILURES[:2], corrections="Build the index concurrently")
    fail(mind, ["The linter crashed", "Tests timed out", "none", "None", "none."])
    assert mind.consolidate().drafts == []
    tasks += fail(mind, FAILURES[2:])
    assert len(mind.consolidate().drafts) == 1
    made = stored(mind, "warning")["W001"]
    assert (made["draft"], made["confidence"], made["severity"], made["source_episodes"]) == (True, 0.5, 4, tasks)
    assert (made["how_to_avoid"], made["task_types"]) == ("Build the index concurrently", ["migration"])
    assert (lines("mutations")[-1]["record_id"], lines("mutations")[-1]["evidence"]) == ("W001", tasks)
    assert mind.recall("lock")[0].draft


@pytest.mark.parametrize("texts", [FAILURES[:2], ["Checkout hung", "Reports timed out"]])
def test_two_failures_are_enough_where_the_cause_is_known(learner, texts):
    mind = learner()
    fail(mind, texts, root_cause="CREATE INDEX takes an exclusive lock")
    assert len(mind.consolidate().drafts) == 1
    assert mind.drafts()[0].root_cause == "CREATE INDEX takes an exclusive lock"


def test_one_task_is_one_episode_however_often_it_says_a_thing(learner):
    mind = learner(episodes=[{"task_id": "t", "outcome_rating": 2, "what_failed": FAILURES}] * 3)
    assert mind.consolidate().drafts == []


def test_three_successes_draft_a_rule_and_five_a_procedure(learner):
    mind, drafted = learner(), []
    for n in range(5):
        task = mind.perceive(f"Bug {n}", task_type="code_debugging").task_id
        for step in ("Reproduce the crash in a test", f"Private{n}", "Bisect the commit history"):
            mind.checkpoint(task, "Next", step)
        mind.reflect(8, task_id=task, worked="Writing the failing test first")
        drafted.append([item.kind for item in mind.consolidate().drafts])
    assert drafted == [[], [], ["rule"], [], ["procedure"]]
    steps = stored(mind, "procedure")["P001"]["steps"]
    assert [step["action"] for step in steps] == ["Reproduce the crash in a test", "Bisect the commit history"]


def test_consolidating_twice_changes_nothing_more_and_a_dry_run_nothing_at_all(learner):
    fact = {"fact_id": "F1", "statement": "Replicas lag", "confidence": 0.95, "source_episodes": ["a", "b", "c"]}
    mind = learner(facts=[fact | {"last_reinforced": "2027-01-01T12:00:00Z"}])
    fail(mind)
    for _ in range(5):
        mind.reflect(9, worked="Profiling before tuning", task_type="performance")
        mind.note_question("Which zone are stored times in?")
    start = snapshot(mind.path)
    planned = mind.consolidate(dry_run=True)
    assert snapshot(mind.path) == start
    assert mind.consolidate().drafts == planned.drafts
    assert sorted(item.kind for item in planned.drafts) == ["doubt", "procedure", "rule", "rule", "warning"]
    once = snapshot(mind.path)
    for scope in ("full", "recent", "task_type:migration", "skill_update"):
        mind.consolidate(scope)
    assert snapshot(mind.path) == once


def test_a_forgotten_draft_does_not_come_back(learner):
    mind = learner()
    fail(mind)
    mindpack.Mind(mind.path).forget(mind.consolidate().drafts[0].id)
    fail(mind)
    assert mind.consolidate().drafts == []


def test_a_failure_that_a_warning_already_covers_makes_no_other(learner):
    mind = learner(warnings=[warning("W1", "A migration can lock the orders table")])
    fail(mind)
    result = mind.consolidate()
    assert (result.drafts, [item.id for item in result.known]) == ([], ["W1"])


def test_a_scope_limits_the_episodes(learner):
    mind = learner()
    fail(mind)
    assert mind.consolidate("task_type:planning").drafts == mind.consolidate(episode_limit=2).drafts == []
    assert len(mind.consolidate("task_type", task_type="Migration").drafts) == 1
    with pytest.raises(UsageError):
        mind.consolidate("lately")


def test_facts_decay_and_proven_ones_are_promoted_while_rules_do_not_decay(learner, facts):
    def fact(key, statement, confidence, sources, **more):
        dated = {"fact_id": key, "statement": statement, "last_reinforced": "2027-03-01"}
        return dated | {"confidence": confidence, "source_episodes": list(sources)} | more

    mind = learner(
        rules=[rule("G1", "Old rule", confidence=0.9, last_reinforced="2020-01-01")],
        facts=[
            fact("F1", "Replicas lag", 0.85, "abc"),
            fact("F2", "Queues reorder", 0.84, "abc"),
            fact("F3", "Clocks drift", 0.9, "abb"),
            fact("F4", "Disks fill", 0.9, "abc", contradicted_by="F9"),
        ],
    )
    assert [item.title for item in mind.consolidate().drafts] == ["Replicas lag"]
    mind.clock.advance(100)
    assert [item.confidence for item in mind.recall("old clocks")] == [0.9, 0.85]
    # A consolidation under a wrong clock leaves no trace.
    mind.clock.advance(2000)
    mind.consolidate()
    assert [item.id for item in mind.recall("old clocks")] == ["G1"]
    mind.clock.advance(-2100)
    assert [item.confidence for item in mind.recall("old clocks")] == [0.9, 0.9]
    assert (facts()["F3"]["confidence"], stored(mind)["G1"]["confidence"]) == (0.9, 0.9)


def test_repeated_questions_cluster_and_later_askings_add_no_unapproved_text(learner):
    mind = learner()
    mind.note_question("Which time zone is created_at in?", topic="Time zones", answer="Always UTC.")
    mind.note_question("How do I deploy?")
    assert mind.consolidate().drafts == []
    mind.note_question("What time zone is created_at stored in")
    mind.approve(mind.consolidate().drafts[0].id)
    mind.note_question("For Initech, which time zone is created_at in?")
    assert [item.id for item in mind.consolidate().reinforced] == ["D001"]
    made = stored(mind, "doubt")["D001"]
    assert (made["topic"], made["remediation"]) == ("Time zones", "Always UTC.")
    assert (made["frequency"], len(made["questions"])) == (3, 2)


def test_a_draft_is_exported_only_after_approval(learner, cli, tmp_path):
    mind = learner()
    fail(mind, FAILURES[:1] * 3)
    assert "New draft warning W001" in cli("consolidate").output
    with pytest.raises(InputError, match="draft"):
        mindpack.Mind(mind.path).export("acme/x", "1.0")
    assert FAILURES[0] in cli("approve").output
    cli("approve", "W001", "W404", code=1)
    assert mind.drafts()
    assert FAILURES[0] in cli("approve", "W001").output
    assert "is not a draft" in cli("approve", "W001").output
    assert mindpack.Mind(mind.path).export("acme/x", "1.0").counts["warnings"] == 1


def test_licensed_text_is_recalled_but_never_becomes_the_minds_own(learner, facts):
    secret = "Rotate the ledger shard keys before the nightly settlement batch begins to drain"
    bought = warning(
        "vendor/modes:W1",
        "Settlement drift",
        description=f"Balances can diverge across regions under load. {secret}. Auditors notice within a quarter.",
        inherited=True,
        origin={"pack": "vendor/modes", "version": "1.0", "id": "W1", "licensed": True},
    )
    mind = learner(warnings=[bought])
    assert mind.recall("settlement")[0].licensed
    padded = (
        "My own wholly fresh observation, gathered painstakingly across many unrelated projects and customers: never "
        "rotate the ledger shard keys before the nightly job, whatever colleagues, managers or vendors might claim"
    )
    for text in (secret, padded):
        for _ in range(5):
            mind.reflect(9, worked=text, insights=text, task_type="planning")
            mind.reflect(2, failed="Totals came out wrong", corrections=text, root_cause=text)
            mind.note_question(text)
            mind.note_question("When is it safe to restart?", answer=text, topic=text)
        mind.feedback("correction", text)
        mind.feedback("fact", text)
        assert mind.propose("rule", title="Mine", statement="Be careful", rationale=text).outcome == "known"
    assert sorted(item.kind for item in mind.consolidate().drafts) == ["doubt", "warning"]
    assert "shard" not in repr(mind.drafts()) + repr(facts())
