"""Mind files as other programs really write them."""

import json
import math

import pytest

from mindpack import InputError
from mindpack.records.kinds import RULE
from mindpack.records.reading import read_record
from mindpack.state.table import Table
from tests.support import procedure, rule, stored


def table_of(value):
    return Table(RULE, json.dumps(value).encode(), "rules.json")


@pytest.mark.parametrize(
    ("value", "cause"), [(math.nan, "no NaN"), (-math.inf, "no NaN"), ("Cut \ud83d", "half of a character")]
)
def test_what_json_forbids_is_named_with_its_line(value, cause):
    with pytest.raises(InputError, match=rf"(?s)rules.json, line 6.*{cause}"):
        Table(RULE, json.dumps([rule("G1", "A", mine=value)], indent=1).encode(), "rules.json")


@pytest.mark.parametrize("count", [0, 1000])
@pytest.mark.parametrize(
    ("key", "meant"), [("Rationale", "rationale"), ("DRAFT", "draft"), ("domainTags", "domain_tags")]
)
def test_a_field_in_another_spelling_is_named_and_not_left_out(key, meant, count):
    rules = [*(rule(f"G{number}", "Fine") for number in range(count)), rule("X", "Typed") | {key: "x"}]
    with pytest.raises(InputError, match=rf"record {count + 1} \(X\): '{key}'.*\n.*'{meant}'"):
        table_of(rules).records()


def test_a_programs_own_field_may_resemble_one_of_ours():
    assert len(table_of([rule("G1", "A", Title="shown", _draft=1, Origin="import")]).records()) == 1


@pytest.mark.parametrize("confidence", [85, "nan", "inf"])
def test_a_confidence_on_another_scale_is_refused(confidence):
    with pytest.raises(InputError, match="field 'confidence'"):
        table_of([rule("G1", "A", confidence=confidence)]).records()


def test_a_loosely_typed_record_keeps_its_licence():
    data = rule("G1", "A", inherited=None, origin={"pack": "a/b", "licensed": True})
    assert read_record(RULE, data, "test").licensed


@pytest.mark.parametrize(
    ("value", "named"),
    [
        ({"G001": "Always test"}, "'G001' holds neither"),
        ({"items": ["Always test"]}, "'items' holds neither"),
        ({"rules": [rule("G1", "A")], "golden_rules": [rule("G2", "B")]}, "any of: rules, golden_rules"),
    ],
)
def test_records_are_never_passed_over_as_notes(value, named):
    with pytest.raises(InputError, match=named):
        table_of(value)


@pytest.mark.parametrize("wrapper", ["items", "goldenRules", "golden_rules"])
def test_a_file_still_opens_after_its_last_record_is_gone(wrapper):
    table = table_of({"log": [{"at": 1}], "tags": [], wrapper: [rule("G1", "A")]})
    assert list(table.entries) == ["G1"]
    table.drop("G1")
    assert Table(RULE, table.render(), "rules.json").records() == []


@pytest.mark.parametrize("new_id", ["G2", "version", "_x", "rules", "rule_id"])
def test_any_id_can_join_a_keyed_file(new_id):
    table = table_of({"version": 1, "G2": rule("old", "A")})
    table.put(rule(new_id, "B"))
    assert [record.id for record in Table(RULE, table.render(), "rules.json").records()] == ["old", new_id]
    assert json.loads(table.render())["version"] == 1


def test_steps_under_other_keys_are_read(make_mind):
    steps = [
        {"step": 2, "description": "Tag"},
        {"step_number": "1", "instruction": "Test", "name": 7},
        {"step": "Push", "transitions": [{"to": 7, "when": None}]},
    ]
    (record,) = make_mind(procedures=[procedure("P1", "Release") | {"steps": steps}]).records()
    assert [(step.order, step.action) for step in record.steps] == [(2, "Tag"), (1, "Test"), (3, "Push")]
    assert record.steps[2].transitions[0].to == record.steps[1].name == "7"


def own_keys(mind):
    (data,) = stored(mind, "procedure").values()
    return [(step.get("action"), step.get("minutes")) for step in data["steps"]]


def test_a_steps_own_keys_follow_it_through_edits_and_their_undoing(make_mind):
    steps = [{"order": 1, "action": "Test", "minutes": 5}, {"order": 2, "action": "Tag", "minutes": 1}]
    mind = make_mind(procedures=[procedure("P1", "Release") | {"steps": steps}])
    mind.edit("P1", steps=["Test it all", "Tag"])
    assert own_keys(mind) == [("Test it all", 5), ("Tag", 1)]
    mind.edit("P1", steps=["Lint", "Tag", "Test it all"])
    assert own_keys(mind) == [("Lint", None), ("Tag", 1), ("Test it all", 5)]
    mind.undo()
    mind.undo()
    assert stored(mind, "procedure")["P1"]["steps"] == steps


def test_an_edit_reaches_the_key_that_the_other_program_reads(make_mind):
    mind = make_mind(procedures=[procedure("P1", "Release") | {"steps": [{"step": 1, "description": "Test"}]}])
    mind.edit("P1", steps=["Test it all"])
    assert stored(mind, "procedure")["P1"]["steps"][0]["description"] == "Test it all"
    mind.undo()
    assert stored(mind, "procedure")["P1"]["steps"] == [{"step": 1, "description": "Test"}]


def test_a_steps_own_keys_outlast_an_update_of_its_pack(make_mind, make_pack):
    mind = make_mind()
    mind.import_pack(make_pack(procedures=[procedure("P1", "Release", "Test", "Tag")]))
    (data,) = stored(mind, "procedure").values()
    data["steps"][1]["minutes"] = 1
    (mind.path / "memory/procedures.json").write_text(json.dumps([data]))
    mind.import_pack(make_pack(version="2", procedures=[procedure("P1", "Release", "Lint", "Test", "Tag")]))
    assert own_keys(mind) == [("Lint", None), ("Test", None), ("Tag", 1)]


def test_a_tag_with_spaces_around_it_is_still_chosen(make_mind):
    mind = make_mind(rules=[rule("G1", "A", domain_tags=["db", " http"]), rule("G2", "B")])
    assert mind.export("a/b", "1", tags="http").counts["rules"] == 1
