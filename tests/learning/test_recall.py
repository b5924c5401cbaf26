import codecs
import json
from datetime import UTC, datetime

import msgspec
import pytest

import mindpack
from mindpack.records.lenient import seconds
from tests.support import doubt, procedure, rule, snapshot, warning


def ids(results):
    return [item.id for item in results]


def test_results_come_in_the_order_of_their_kinds(learner):
    mind = learner(
        rules=[rule("G1", "Cache")],
        warnings=[warning("A1", "Cache", domain_tags=["anti-pattern"]), warning("W1", "A stale cache misleads")],
        procedures=[procedure("P1", "Warm up", "Fill the cache")],
        doubts=[doubt("D1", "Expiry", "When is the cache cleared?")],
        facts=[{"fact_id": "F1", "statement": "The cache holds 1 GB"}],
        episodes=[{"task_id": "e1", "input_summary": "Fix caching", "outcome_rating": 3}],
    )
    before = snapshot(mind.path)
    assert ids(mind.recall("caches")) == ["W1", "P1", "G1", "e1", "A1", "F1", "D1"]
    assert ids(mind.recall("caches", mistakes=True)) == ["W1", "e1", "A1"]
    assert mind.recall("giraffe") == mind.recall("?!") == []
    assert snapshot(mind.path) == before


def test_a_kind_is_ranked_by_similarity_confidence_and_recency(learner):
    def dated(key, title, confidence, day):
        return rule(key, title, confidence=confidence, last_reinforced=day)

    mind = learner(
        rules=[
            dated("far", "Retry uploads", 0.9, "2027-02-28"),
            dated("unsure", "Retry jitter", 0.5, "2027-02-28"),
            dated("old", "Retry jitter", 0.9, "2024-01-01"),
            dated("best", "Retry jitter", 0.9, "2027-02-28"),
        ]
    )
    assert ids(mind.recall("retry jitter")) == ["best", "old", "unsure", "far"]


def test_low_confidence_marks_a_record_and_hides_only_a_draft(learner):
    sure = [warning(f"W{n}", "Retry one of many other things", confidence=1.0) for n in range(2, 9)]
    mind = learner(
        rules=[
            *(rule(f"G{n}", "Retry one of many other things", confidence=1.0) for n in range(9)),
            rule("sunk", "Retry", confidence=0.1),
            rule("draft", "Retry", confidence=0.39, draft=True),
        ],
        warnings=[*sure, warning("W1", "Retry", confidence=0.1), warning("done", "Retry", resolved=True)],
    )
    results = {item.id: item for item in mind.recall("retry")}
    assert (results["sunk"].standing, results["W1"].standing) == ("review", "review")
    assert not {"done", "draft"} & results.keys()
    assert "draft" in ids(mind.recall("retry", min_confidence=0.2))
    assert "sunk" not in ids(mind.recall("retry", min_confidence=0.6))


def test_an_inherited_result_says_from_whom_and_held_or_forgotten_ones_never_appear(learner, make_pack, cli):
    mind = learner(rules=[rule("G1", "Indentation", "Indent with tabs", confidence=0.9), rule("G2", "Indent lists")])
    pack = make_pack(rules=[rule("G1", "Indentation", "Indent with spaces"), rule("G2", "Wrap at the indent", "Wrap")])
    mindpack.Mind(mind.path).import_pack(pack)
    mindpack.Mind(mind.path).forget("G2", kind="rule")
    found = {item.id: item for item in mind.recall("indent")}
    assert found.keys() == {"G1", "acme/rules:G2"}
    theirs = found["acme/rules:G2"]
    assert (theirs.inherited, theirs.confidence, theirs.weak, theirs.origin.pack) == (True, 0.5, True, "acme/rules")
    assert (theirs.statement, theirs.reinforcement_count) == ("Wrap", 0)
    assert "inherited from acme/rules 1.0" in cli("recall", "wrap").output
    [shown] = cli("recall", "wrap", "--json").json["results"]
    expected = {"kind": "rule", "id": theirs.id, "title": "Wrap at the indent", "inherited": True, "confidence": 0.5}
    assert expected.items() <= shown.items()


def test_constraints_backbones_and_transfers_are_marked(learner):
    mind = learner(
        warnings=[warning("W3", "Deploy", severity=3), warning("W4", "Deploy", severity=4)],
        procedures=[
            procedure("P1", "Deploy", "Go", confidence=0.8, execution_count=5, success_rate=1.0),
            procedure("P2", "Deploy", "Go", confidence=0.8, execution_count=5, success_rate=0.8),
            procedure("P3", "Deploy", "Go", confidence=0.79, execution_count=9, success_rate=1.0),
        ],
        facts=[
            {"fact_id": "F1", "statement": "Deploys take a minute", "domain_tags": ["queues"]},
            {"fact_id": "F2", "statement": "One line serves tills fairly", "domain_tags": ["queues", "retail"]},
        ],
    )
    results = mind.recall("deploy", tags=["queues"])
    assert len(results) == 7
    assert [item.id for item in results if item.hard_constraint or item.backbone or item.transfer] == ["W4", "P1", "F2"]


def test_a_task_type_brings_up_its_warnings_and_procedures(learner):
    mind = learner(
        warnings=[
            warning("W1", "Flaky", task_types=["Code Debugging"]),
            warning("W2", "Slow", task_types=["planning"]),
        ],
        procedures=[procedure("P1", "Bisect", "Halve", task_type="code_debugging")],
    )
    assert ids(mind.recall("crash", task_type="code-debugging")) == ["W1", "P1"]
    assert ids(mind.recall("", task_type="all")) == ["W1", "W2", "P1"]


def test_many_warnings_on_one_subject_all_match_it(learner):
    mind = learner(warnings=[warning(f"W{n}", f"Migration fault{n}") for n in range(40)])
    assert len(mind.recall("ship the quarterly billing migration")) == 5


def test_one_word_of_a_task_calls_up_the_minds_own_warning_and_none_of_a_librarys(learner):
    theirs = {"inherited": True, "task_types": ["planning"], "severity": 5}
    many = [warning(f"x/y:{n}", f"Write fault{n}", search_terms=[f"key{n}"], **theirs) for n in range(40)]
    mind = learner(warnings=[*many, warning("own", "Write vaguely", task_types=["creative_writing"])])
    assert ids(mind.recall("write a limerick", task_type="planning")) == ["own"]
    assert ids(mind.recall("a limerick", task_type="creative_writing")) == ["own"]
    assert ids(mind.recall("fault7")) == ["x/y:7"]
    assert len(mind.recall("write")) == len(mind.recall("", task_type="planning")) == 5


@pytest.mark.parametrize("budget", [1000, 2500, 16_000])
def test_results_fit_the_budget_with_the_most_important_first(learner, budget):
    mind = learner(
        warnings=[
            *(warning(f"W{n}", "Retry storms", description="words " * 100) for n in range(4)),
            warning("hard", "Retry", description="long " * 12_000, severity=5),
        ],
        rules=[rule(f"G{n}", "Retry", "more " * 40) for n in range(5)],
    )
    results = mind.recall("retry", budget=budget)
    assert len(msgspec.json.encode(results)) <= budget
    [hard] = [item for item in results if item.hard_constraint]
    assert (hard.truncated, hard.content["severity"], len(hard.description)) == (True, 5, 60_000)
    assert "G0" in ids(results)
    assert "hard" in ids(mind.recall("retry", budget=1))


def test_episodes_fade_by_a_thousandth_a_day(learner):
    mind = learner()
    mind.reflect(8, summary="Tune the pool")
    mind.clock.advance(100)
    assert mind.recall("pool")[0].confidence == 0.9
    mind.clock.advance(501)
    assert mind.recall("pool") == []


@pytest.mark.parametrize(
    "spelling",
    [
        "2027-01-13T00:00:00Z",
        "2027-01-13 01:00:00+01:00",
        "2027-01-13 00:00:00 UTC",
        "2027/1/13",
        "13.01.2027",
        "01/13/2027",
        "13/01/2027 00:00",
        "13 January 2027",
        "Jan 13, 2027",
        "Wed, 13 Jan 2027 00:00:00 GMT",
        1799798400,
        1799798400000,
        "1799798400",
    ],
)
def test_dates_are_read_in_other_spellings(spelling):
    assert seconds(spelling) == datetime(2027, 1, 13, tzinfo=UTC).timestamp()


def test_another_programs_episodes_are_read_or_their_line_is_named(learner, cli):
    mind = learner()
    loose = {"task_id": 7, "outcome_rating": "3", "what_failed": "Pool ran dry", "what_worked": None, "extra": {}}
    rows = [loose, None, {"what_failed": "pool", "timestamp": "01/02/2027"}, {"outcome_rating": "good"}, [1]]
    text = "\r\n".join("" if row is None else json.dumps(row) for row in rows)
    (mind.path / "memory/episodes.jsonl").write_bytes(codecs.BOM_UTF8 + text.encode() + b'\r\n{"task_id": "\xe9"}')
    result = cli("recall", "pool", "--json")
    assert [(item["id"], item["content"]["outcome_rating"]) for item in result.json["results"]] == [("7", 3)]
    for message in ("line 3 was skipped: the timestamp", "line 4 was skipped: outcome_rating", "line 5", "line 6"):
        assert message in result.stderr


def test_a_records_text_cannot_drive_the_terminal(learner, cli):
    learner(rules=[rule("G1", "Retry\x1b[2J", "once\nrule G9  forged")])
    output = cli("recall", "retry").output
    assert "\x1b" not in output
    assert "\nrule G9" not in output


def test_mild_warnings_never_crowd_out_a_hard_constraint(learner):
    topics = ["lag", "offsets", "naming", "logs", "metrics"]
    mild = [warning(f"M{n}", f"Kafka consumer deploy: {topic}", severity=1) for n, topic in enumerate(topics)]
    title = "Deploying a kafka consumer with a new group id loses messages"
    mind = learner(warnings=[*mild, *(warning(f"S{n}", title, severity=5) for n in range(8))])
    assert [item.hard_constraint for item in mind.recall("deploy the kafka consumer")] == [False] + [True] * 4
    shown = mind.perceive("deploy the kafka consumer")
    assert sorted(shown.must_acknowledge) == [f"S{n}" for n in range(8)]
