import pytest

import mindpack
from mindpack import Mind
from mindpack.library.build.build import build_library
from mindpack.library.question import ask
from mindpack.library.ranking import rank
from mindpack.packing.verify import open_pack
from mindpack.recall.records import WarningSearch
from mindpack.records.kinds import WARNING
from tests.library.data import lines, osv, save
from tests.support import warning

STACKS = [("npm", None), ("PyPI", None), ("PyPI", "django"), ("Maven", None)]
SUMMARIES = {617: "Frobnicator aborts on an empty ledger", 22: "Directory traversal", 89: "SQL injection in filters"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    records = [
        osv(cwe * 100 + n, summary, cwe, ecosystem=ecosystem, package=package)
        for cwe, summary in SUMMARIES.items()
        for n, (ecosystem, package) in enumerate(STACKS * 10)
    ]
    build_library("2027.1", folder / "pack", osv=save(folder / "a.jsonl", lines(records)), home=folder / "home")
    mindpack.Mind(folder / "full", home=folder / "home").import_pack(folder / "pack")
    Mind(folder / "core").install_library()
    return folder


@pytest.fixture(params=["core", "full"])
def mind(folder, request):
    return Mind(folder / request.param)


@pytest.fixture
def full(folder):
    return Mind(folder / "full")


def ids(results):
    return [result.origin.id for result in results]


def test_jwt_in_node_gives_five_jwt_failures(mind):
    results = mind.failure_modes("I'm implementing JWT auth in Node.js")
    assert {"jwt-algorithm-confusion", "jwt-signature-not-verified"} <= set(ids(results))
    assert len(set(ids(results))) == 5
    for result in results:
        assert "jwt" in result.domain_tags and result.root_cause and result.how_to_avoid and result.inherited
        assert any(reference.startswith("CVE-") for reference in result.references)


def test_a_migration_gives_locking_backfill_and_rollout_failures(mind):
    results = mind.failure_modes("I'm writing a database migration")
    assert {"locking", "backfill", "rollout"} <= {tag for result in results for tag in result.domain_tags}


@pytest.mark.parametrize("text", ["security", ""])
def test_a_domain_gives_its_own_failures(mind, text):
    assert ["payments" in result.domain_tags for result in mind.failure_modes(text, domain="Payments")] == [True] * 5


@pytest.mark.parametrize(
    "text",
    [
        "How do I make sourdough starter?",
        "Plan my wedding seating chart",
        "Two socks are missing from the laundry",
        "?!",
        "the",
    ],
)
def test_unrelated_text_gets_nothing(mind, text):
    assert mind.failure_modes(text) == []


def test_another_languages_patterns_are_left_out(mind):
    assert "prototype-pollution" in ids(mind.failure_modes("deep merge of JSON options", language="Node.js"))
    assert "prototype-pollution" not in ids(mind.failure_modes("deep merge of JSON options", language="Python"))


@pytest.mark.parametrize(
    ("text", "given", "expected"),
    [
        ("", {}, "cwe-617"),
        ("in Node.js", {}, "cwe-617-javascript"),
        ("", {"language": "npm"}, "cwe-617-javascript"),
        ("", {"framework": "Node.js"}, "cwe-617-javascript"),
        ("in Java", {"language": " PY "}, "cwe-617-python"),
        ("", {"framework": "Django"}, "cwe-617-django"),
        ("", {"framework": "flask"}, "cwe-617-python"),
        ("", {"language": "COBOL"}, "cwe-617"),
    ],
)
def test_similar_advisories_find_one_pattern_of_their_class_for_the_stack(full, text, given, expected):
    found = ids(full.failure_modes(f"Crafted ledger aborts the frobnicator {text}", **given))
    assert found[0] == expected
    assert sum(name.startswith("cwe-617") for name in found) == 1


def test_a_language_or_a_class_alone_is_a_question(full):
    assert "cwe-89-python" in ids(full.failure_modes("I'm writing Python", 6))
    assert {"CWE-89"} == {result.cwe[0] for result in full.failure_modes("cwe-89")}


def test_task_type_and_confidence_break_ties_among_a_minds_own_warnings(make_mind):
    def order(first, second, **given):
        records = [warning("A", "Sprocket jams cold", **first), warning("B", "Sprocket jams warm", **second)]
        return [result.id for result in Mind(make_mind(warnings=records).path).failure_modes("sprocket", **given)]

    assert order({}, {}) == ["A", "B"]
    assert order({}, {"task_types": ["security_review"]}, task_type="Security review") == ["B", "A"]
    assert order({"confidence": 0.3}, {"confidence": 0.9}) == ["B", "A"]
    assert order({"resolved": True}, {}) == ["B"]


def test_a_pack_can_be_asked_without_a_mind(folder, full):
    search = WarningSearch.of(open_pack(folder / "pack", home=folder / "home").knowledge[WARNING])
    found = rank(search, ask("adding retries to a client"), 3)
    assert len(found) == 3
    assert [record.id for record in found] == ids(full.failure_modes("adding retries to a client", 3))


def test_an_empty_question_or_a_wild_limit_is_refused(full):
    for text, limit in ((" ", 5), ("jwt", 0), ("jwt", 101)):
        with pytest.raises(mindpack.UsageError):
            full.failure_modes(text, limit)


def test_the_command_shows_causes_fixes_and_origin(cli, full):
    text = cli("library", "query", "JWT", "auth", "--mind", full.path).stdout
    assert text.count("root cause") == text.count("how to avoid") == text.count("inherited from") == 5
    [result] = cli("library", "query", "JWT", "--limit", 1, "--mind", full.path, "--json").json["results"]
    assert result["inherited"] and result["cwe"] and "search_terms" not in result
    assert "Nothing in the library fits" in cli("library", "query", "banana", "--mind", full.path).stdout


def test_without_the_library_the_command_says_how_to_get_it(cli, make_mind):
    assert "mindpack library install" in cli("library", "query", "jwt", code=1).stderr
    assert "mindpack library install" in cli("library", "query", "jwt", "--mind", make_mind().path).stdout


def test_a_narrow_task_is_not_padded_with_loose_matches(mind):
    found = mind.failure_modes("Loading a saved model with pickle")
    assert 2 <= len(found) < 5 and all("deserialization" in result.domain_tags for result in found)


@pytest.mark.parametrize(
    ("text", "sort"),
    [
        ("Speed up the orders page", "task"),
        ("Use after free in the decoder", "flaw"),
        ("Ledger aborts", "task"),
        ("The client does not check the name", "statement"),
        ("Handle missing values in reports", "task"),
        ("The lift is broken again. Could you tidy the header", "task"),
        ("Remember-me tokens outlive a password change", "statement"),
    ],
)
def test_a_command_is_a_task_and_a_report_is_a_flaw(text, sort):
    assert ask(text).sort == sort
