import pytest

import mindpack
from mindpack.errors import ConflictError, LimitError, NotFoundError, UsageError
from tests.support import procedure, rule, snapshot, stored, warning

LESSON = "Set a timeout on every outgoing HTTP call"


@pytest.fixture
def mind(learner):
    return learner(
        rules=[rule("G1", "Bound retries", confidence=0.5, theirs="kept"), rule("G2", "Pin versions", confidence=0.5)],
        warnings=[warning("W1", "Retries pile up", confidence=0.5, task_types=["code_debugging"])],
        procedures=[procedure("P1", "Release", "Tag", confidence=0.5)],
    )


@pytest.mark.parametrize(
    ("rating", "more", "expected"),
    [
        (7, {}, 0.55),
        (6, {}, 0.35),
        (9, {"task_type": "code_debugging"}, 0.55),
        (9, {"task_type": "planning"}, 0.58),
        (9, {"corrections": "Fixed the limit"}, 0.45),
        (2, {"corrections": "Fixed the limit", "task_type": "planning"}, 0.35),
    ],
)
def test_an_outcome_moves_confidence_by_the_table(mind, lines, rating, more, expected):
    task_id = mind.reflect(rating, used="W1", **more).task_id
    assert stored(mind, "warning")["W1"]["confidence"] == expected
    [mutation] = lines("mutations")
    assert (mutation["confidence_at_mutation"], mutation["evidence"]) == (expected, [task_id])
    assert lines("episodes")[0]["recalled_memory_ids"] == ["W1"]


def test_a_context_is_new_only_once_and_confidence_has_bounds(mind):
    def after(rating, task_type="unknown"):
        return mind.reflect(rating, used=["G1", "g1"], task_type=task_type).changes[0].after

    assert [after(8, name) for name in ("planning", "planning", "refactoring", "refactoring")] == [
        0.55,
        0.6,
        0.68,
        0.73,
    ]
    assert [after(8) for _ in range(7)][-2:] == [1.0, 1.0]
    assert [after(1) for _ in range(7)][-3:] == [0.25, 0.1, 0.1]
    assert (stored(mind)["G1"]["reinforcement_count"], stored(mind)["G1"]["theirs"]) == (11, "kept")


def test_a_procedure_becomes_the_backbone_by_succeeding(mind):
    for _ in range(6):
        assert not mind.recall("release")[0].backbone
        mind.reflect(9, used="P1")
    assert mind.recall("release")[0].backbone
    mind.reflect(2, used="P1")
    assert stored(mind, "procedure")["P1"]["success_rate"] == pytest.approx(6 / 7)


def test_reflecting_twice_counts_once(mind):
    assert mind.reflect(9, used="G1", task_id="t").counted
    before = snapshot(mind.path)
    assert not mind.reflect(2, used="G2", task_id="t").counted
    assert snapshot(mind.path) == before


def test_a_task_that_another_program_recorded_is_not_counted_again(learner):
    mind = learner(rules=[rule("G1", "A rule")], episodes=[{"task_id": "t", "recalled_memory_ids": ["G1", "gone"]}])
    assert not mind.reflect(9, used="G1", task_id="t").counted
    assert [change.after for change in mind.feedback("praise", task_id="t").changes] == [0.6]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"rating": 11}, UsageError),
        ({"rating": float("nan")}, UsageError),
        ({"rating": 8, "used": ["G1", "nope"]}, NotFoundError),
        ({"rating": 8, "failed": "x" * 70_000}, LimitError),
        ({"rating": 8, "task_id": "typo", "must_exist": True}, NotFoundError),
    ],
)
def test_a_bad_reflection_changes_nothing(mind, arguments, error):
    before = snapshot(mind.path)
    with pytest.raises(error):
        mind.reflect(**arguments)
    assert snapshot(mind.path) == before


def test_a_task_credits_what_it_named_and_not_what_it_was_only_shown(mind):
    shown = mind.perceive("Add retries").task_id
    assert mind.reflect(2, task_id=shown).changes == ()
    assert mind.feedback("rewrite", task_id=shown).changes == []
    named = mind.perceive("Add retries").task_id
    mind.checkpoint(named, "How", "Backoff", used=["G2", "made-up", shown])
    result = mind.reflect(8, task_id=named)
    assert ([change.id for change in result.changes], result.unknown_ids) == (["G2"], ("made-up",))


def test_a_checkpoint_waits_for_every_hard_constraint(learner):
    mind = learner(warnings=[warning(f"W{n}", "Locks", severity=n, confidence=0.1) for n in (3, 4, 5)])
    task = mind.perceive("Avoid a lock")
    assert task.must_acknowledge == ["W4", "W5"]
    with pytest.raises(ConflictError, match="W5"):
        mind.checkpoint(task.task_id, "How", "So", used=["W3", "W4"])
    assert mind.checkpoint(task.task_id, "How", "So", used=["W4", "W5"]).acknowledged == ("W4", "W5")
    assert mind.checkpoint(task.task_id, "Next", "So").decisions == 2


@pytest.mark.parametrize(
    ("signal", "expected"),
    [("praise", 0.65), ("correction", 0.35), ("rewrite", 0.47), ("Teaching-confirmed", 0.63), ("teaching_gap", 0.45)],
)
def test_feedback_moves_confidence_by_the_table_once_a_task(mind, signal, expected):
    mind.reflect(8, used="G1", task_id="t")
    for text in ("Mind the limit", "Mind the limit", "Said in other words"):
        mind.feedback(signal, text, task_id="t")
        assert stored(mind)["G1"]["confidence"] == expected


def test_a_correction_drafts_one_warning(mind):
    for task_id in ("a", "b"):
        mind.reflect(8, task_id=task_id, task_type="planning")
        mind.feedback("correction", "A POST was sent twice", correction="Send an idempotency key", task_id=task_id)
    [draft] = mind.drafts()
    assert (draft.how_to_avoid, draft.task_types, draft.confidence) == ("Send an idempotency key", ("planning",), 0.5)


def test_frustration_raises_the_warnings_of_the_type_and_edits_no_inherited_one(mind, make_pack):
    theirs = [
        warning("X", "Flaky clock", task_types=["code_debugging"]),
        warning("Y", "Other", task_types=["planning"]),
    ]
    mindpack.Mind(mind.path).import_pack(make_pack(warnings=theirs))
    assert mind.feedback("frustration", task_type="code_debugging").raised == ["W1", "acme/rules:X"]
    assert sorted(mind.perceive("Debug", task_type="code_debugging").must_acknowledge) == ["W1", "acme/rules:X"]
    assert mindpack.Mind(mind.path).status().edited == []


def test_scepticism_flags_a_claim_until_it_is_checked(mind):
    mind.feedback("skepticism", "Is that so?", used="G2")
    assert (mind.recall("pin")[0].disputed, mind.recall("pin")[0].confidence) == ("Is that so?", 0.5)
    mind.feedback("checked", used="G2")
    assert mind.recall("pin")[0].disputed == ""


def test_insights_become_facts_and_a_persons_word_outranks_them(mind, facts):
    mind.reflect(8, insights=["The gateway buffers uploads in memory", "none"], task_id="a")
    mind.reflect(8, insights=["the gateway buffers uploads in memory."] * 2, task_id="b")
    assert [(fact["confidence"], fact["source_episodes"]) for fact in facts().values()] == [(0.55, ["a", "b"])]
    mind.feedback("fact", "The gateway never buffers uploads in memory")
    assert (facts()["F001"]["contradicted_by"], facts()["F002"]["confidence"]) == ("F002", 0.9)


@pytest.mark.parametrize("said", [LESSON, f"Remember: always {LESSON.lower()}, as I was told earlier today."])
def test_an_inherited_lesson_that_is_repeated_back_makes_nothing_and_gains_nothing(learner, make_pack, facts, said):
    mind = learner()
    whole = mindpack.Mind(mind.path)
    whole.import_pack(make_pack(rules=[rule("G1", "Timeouts", LESSON)]))
    before = stored(mind)
    for _ in range(5):
        assert mind.reflect(9, worked=said, insights=said, task_type="planning").insights[0].outcome == "known"
    assert mind.propose("rule", title="Mine", statement=said).outcome == "known"
    assert (mind.consolidate().drafts, stored(mind), facts()) == ([], before, {})
    whole.remove("acme/rules")
    assert mind.consolidate().drafts == []


def test_a_whole_inherited_procedure_is_known_but_a_lesson_that_goes_further_is_new(learner, make_pack):
    mind, steps = learner(), ["Freeze the schema", "Copy rows in batches", "Swap both table names", "Drop old copies"]
    mindpack.Mind(mind.path).import_pack(make_pack(procedures=[procedure("P1", "Move", *steps, confidence=0.9)]))
    assert mind.propose("procedure", name="Mine", steps=steps).outcome == "known"
    further = "Swap both table names inside one transaction, after draining replicas and warning analysts about views"
    assert mind.propose("rule", statement=further).outcome == "draft"


def test_the_opposite_of_a_lesson_is_not_taken_for_it(learner):
    mind = learner(rules=[rule("G1", "Squash commits before merging a branch")])
    assert mind.propose("rule", statement="Never squash commits before merging a branch").outcome == "draft"


def test_undoing_an_import_leaves_what_was_learned(mind, make_pack, lines):
    whole = mindpack.Mind(mind.path)
    whole.import_pack(make_pack(rules=[rule("G1", "Timeouts", LESSON)]))
    mind.reflect(9, used=["G2", "acme/rules:G1"])
    mind.approve(mind.propose("rule", statement="Name every queue").id)
    whole.undo()
    assert {key: data["confidence"] for key, data in stored(mind).items()} == {"G1": 0.5, "G2": 0.55, "G003": 0.5}
    assert len(lines("episodes")) == 1


@pytest.mark.parametrize("used", [["--used", "G1", "--used", "G2"], ["--used", "G1", "G2"]])
def test_the_command_takes_ids_both_ways(mind, cli, used):
    assert cli("reflect", *used, "--rating", 8).output.count("0.50 -> 0.55") == 2
    assert "follows no option" in cli("reflect", "--rating", 8, "--failed", "two", "words", code=2).output


def test_the_report_shows_what_helped_misled_or_sat_idle(mind, make_pack, cli):
    mindpack.Mind(mind.path).import_pack(
        make_pack(rules=[rule("A", "Timeouts"), rule("B", "Queues"), rule("C", "DNS")])
    )
    mind.reflect(2, used="acme/rules:B")
    mind.clock.advance(10)
    mind.reflect(9, used=["acme/rules:A", "W1"])
    mind.feedback("correction", "Wrong pin", task_id=mind.reflect(9, used="G2").task_id)
    for _ in range(2):
        mind.note_question("Which zone are stored times in?")
    before, report = snapshot(mind.path), mind.report()
    pack = report.packs[1]
    assert (pack.name, pack.records, pack.idle, pack.helped, pack.misled) == ("acme/rules", 3, 1, 1, 1)
    assert {use.id for use in report.misled} == {use.id for use in report.up_for_review} == {"G2", "acme/rules:B"}
    assert ([use.id for use in report.warnings_heeded], report.confusing_topics[0].times) == (["W1"], 2)
    assert [use.id for use in mind.report("week").misled] == ["G2"]
    assert "Timeouts (inherited)" in cli("report").output
    assert snapshot(mind.path) == before
    cli("report", "--period", "soon", code=2)
