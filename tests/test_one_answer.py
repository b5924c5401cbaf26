"""Each question about a record has one answer, whichever part of mindpack is asked."""

import subprocess
import sys
from pathlib import Path

import pytest

import mindpack
from mindpack.pack.formats import FORMATS
from mindpack.records.columns import schema
from mindpack.records.kinds import KINDS
from tests.support import rule, warning


def test_recall_the_library_query_the_capsule_and_the_report_agree(make_mind, make_pack):
    mind = make_mind()
    mind.import_pack(make_pack(warnings=[warning("W1", "Index builds lock the table", task_types=["DB-migration"])]))
    mind.sync()
    assert mind.feedback("frustration", task_type="db migration").notes == []
    for _ in range(3):
        mind.reflect(2, used=["W1"])

    [recalled], [queried] = mind.recall("index builds"), mind.failure_modes("index builds lock the table")
    [reported] = mind.report().up_for_review
    assert (recalled.severity, recalled.content["severity"], queried.severity) == (4, 4, 4)
    assert (recalled.confidence, queried.confidence, reported.confidence) == (0.1, 0.1, 0.1)
    assert (recalled.hard_constraint, queried.hard_constraint) == (True, True)
    assert "(severity 4)" in mind.capsule().text
    assert "(severity 3)" in (mind.path.parent / "AGENTS.md").read_text(), "nothing private moves a team's files"


@pytest.mark.parametrize("confidence", [None, 0, 0.1, 0.39])
def test_no_confidence_keeps_a_rule_from_any_of_them(make_mind, confidence):
    mind = make_mind(rules=[rule("G1", "Never log cards", confidence=confidence)])
    mind.sync()
    assert [item.confidence for item in mind.recall("cards")] == [use.confidence for use in mind.report().idle]
    assert "Never log cards" in mind.capsule().text
    assert "Never log cards" in (mind.path.parent / "AGENTS.md").read_text()


def test_installing_the_library_takes_no_other_packs_warning_out_of_recall(make_mind, make_pack):
    mind = make_mind()
    mind.import_pack(make_pack(warnings=[warning("W1", "Never force push to main", severity=5, search_terms=["git"])]))
    mind.install_library()
    assert "acme/rules:W1" in [item.id for item in mind.recall("force push my branch after cleaning up the commits")]


@pytest.mark.parametrize(
    ("field", "mine", "theirs"),
    [("task_types", "code_debugging", "code-debugging"), ("frameworks", "Next.js", "nextjs")],
)
def test_another_spelling_is_the_same_scope(make_mind, make_pack, field, mine, theirs):
    mind = make_mind(warnings=[warning("W1", "Always retry a POST", **{field: [mine]})])
    assert (
        len(mind.import_pack(make_pack(warnings=[warning("W1", "Never retry a POST", **{field: [theirs]})])).held) == 1
    )


def test_the_report_tells_a_rule_from_a_warning_with_its_id(make_mind):
    mind = make_mind(rules=[rule("1", "Use tabs")], warnings=[warning("1", "Pools run dry")])
    mind.reflect(9, task_id=mind.perceive("Indent with tabs").task_id, used=["1"])
    assert [[use.kind for use in uses] for uses in (mind.report().helped, mind.report().idle)] == [
        ["rule"],
        ["warning"],
    ]


@pytest.mark.parametrize("command", [("add", "rule", "Use UTC"), ("edit", "G1", "--title", "Tabs"), ("forget", "G1")])
def test_every_change_refreshes_the_files_and_says_so(make_mind, cli, command):
    mind = make_mind(rules=[rule("G1", "Use tabs", "Indent so."), rule("G2", "Be brief")])
    mind.sync()
    assert cli(*command, "--json", "--mind", mind.path).json["notes"][-1] == "Synced AGENTS.md."


def test_one_credit_is_not_a_list_of_letters(make_mind):
    written = make_mind(rules=[rule("G1", "A")]).export("acme/x", "1", credits="MITRE")
    assert mindpack.inspect(written.path).manifest.credits == ("MITRE",)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a full device")
def test_output_that_cannot_be_written_is_an_error_and_no_traceback():
    mindpack.new_key()
    with open("/dev/full", "w") as full:
        done = subprocess.run([sys.executable, "-m", "mindpack", "key", "show"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.splitlines()[0]) == (
        1,
        b"error: Cannot write the output: No space left on device.",
    )


def test_a_result_of_any_kind_has_every_field_and_a_type_checker_catches_any_other(make_mind, tmp_path):
    [result] = make_mind(warnings=[warning("W1", "Pools run dry", triggered_count=2)]).recall("pools")
    assert (result.statement, result.claim, result.home["triggered_count"]) == ("", "Pools run dry", 2)
    lines = ["import mindpack", "found: mindpack.Recalled = mindpack.Mind().recall('x')[0]", "found.statement"]
    (tmp_path / "program.py").write_text("\n".join([*lines, "found.statment"]))
    root = Path(mindpack.__file__).parents[1]
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "program.py"]
    said = subprocess.run(command, cwd=root, capture_output=True, text=True).stdout
    assert ('has no attribute "statment"' in said, "Found 1 error" in said) == (True, True), said


def test_the_newest_format_holds_all_that_may_travel():
    newest = FORMATS[max(FORMATS)]
    assert {kind.plural: set(schema(kind)) for kind in KINDS} == {plural: set(newest[plural]) for plural in newest}


def test_format_1_opens_whatever_kinds_the_live_model_gains():
    program = """
import sys
from mindpack.records import kinds
kinds.KINDS += (kinds.Kind("hunch", kinds.Rule, file="h.json", prefix="H",
    core=kinds.RULE.core, optional=(), advice=(), counters={}),)
from mindpack.pack.opening import Signed
print([table.count for table in Signed(open(sys.argv[1], "rb").read()).read_tables()])
"""
    pack = Path(__file__).parent / "vectors/good-minimal.mindpack"
    assert subprocess.check_output([sys.executable, "-c", program, pack], text=True) == "[1, 0, 0, 0, 0]\n"
