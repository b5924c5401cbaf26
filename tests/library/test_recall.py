"""What `recall` shows in a mind that has the library."""

import pytest

import mindpack
from mindpack import Mind
from mindpack.library.build.build import build_library
from mindpack.library.install import LIBRARY_NAME
from tests.library.data import lines, osv, save
from tests.support import warning


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recall")
    records = [osv(n, "SQL injection in the sprocket tooltip", 89, ecosystem="PyPI") for n in range(12)]
    records += [osv(20 + n, "Directory traversal", 22, ecosystem=("npm", "PyPI")[n % 2]) for n in range(24)]
    build_library("2027.1", folder / "pack", osv=save(folder / "a.jsonl", lines(records)), home=folder / "home")
    mindpack.Mind(folder / "mind", home=folder / "home").import_pack(folder / "pack")
    return Mind(folder / "mind")


def ids(results):
    return [item.id.removeprefix(f"{LIBRARY_NAME}:") for item in results]


@pytest.mark.parametrize("task_type", [None, "refactoring", "code_generation"])
@pytest.mark.parametrize(
    "text", ["Rename a variable in the CSS file", "Sort the imports in every Python file", "do it"]
)
def test_everyday_words_and_general_types_call_up_nothing(full, text, task_type):
    assert full.recall(text, task_type=task_type) == []


def test_a_word_of_an_advisory_is_not_its_patterns_subject(full):
    assert full.recall("Polish the sprocket tooltip") == []


def test_a_named_subject_gets_its_curated_patterns_first(full):
    found = full.recall("XSS in a comment form")
    assert ids(found)[0] == "xss-raw-html" and found[0].hard_constraint
    assert all("xss" in item.domain_tags for item in found)


@pytest.mark.parametrize(("text", "tag"), [("kafka", "queues"), ("redis cache", "caching"), ("JWTs", "jwt")])
def test_a_keyword_or_two_is_enough_to_look_a_subject_up(full, text, tag):
    assert tag in full.recall(text)[0].domain_tags


def test_each_subject_of_a_task_gets_a_place(full):
    found = full.recall("We need JWT auth on the new service and a database migration that adds a roles table")
    assert {"jwt", "migration"} <= {tag for item in found for tag in item.domain_tags}


def test_a_task_that_only_names_a_large_topic_gets_its_warnings(full):
    found = full.recall("I'm writing a database migration")
    assert len(found) == 5 and all("migration" in item.domain_tags for item in found)


def test_everyday_words_count_together(full):
    assert "migration-rename-breaks-old-code" in ids(full.recall("Rename a column of the table"))


@pytest.mark.parametrize(("text", "expected"), [("CWE-22", "cwe-22"), ("path traversal in Python", "cwe-22-python")])
def test_a_class_is_shown_once_and_for_the_stack_that_is_named(full, text, expected):
    assert [name for name in ids(full.recall(text)) if name.startswith("cwe-22")] == [expected]


def test_the_library_hides_none_of_a_small_minds_warnings(make_mind):
    records = [
        warning("W1", "Ask first", description="Our JWT gateway belongs to another team"),
        warning("acme/x:W2", "Keep it short", task_types=["planning"], inherited=True),
    ]
    path = make_mind(warnings=records).path
    Mind(path).install_library()
    found = ids(Mind(path).recall("JWT auth"))
    assert len(found) == 5 and "W1" in found
    assert ids(Mind(path).recall("Next quarter", task_type="planning")) == ["acme/x:W2"]


def test_a_special_task_type_calls_up_a_librarys_warnings(make_mind):
    def listed(n, **more):
        return warning(f"x/y:{n}", f"Fault{n}", search_terms=[f"key{n}"], inherited=True, **more)

    mind = Mind(make_mind(warnings=[*map(listed, range(30)), listed(30, task_types=["billing_run"])]).path)
    assert ids(mind.recall("the March one", task_type="billing run")) == ["x/y:30"]


def test_among_many_warnings_a_word_that_they_all_have_is_no_match(make_mind):
    many = [warning(f"W{n}", f"File fault{n}", description=f"Seen in zone{n}") for n in range(200)]
    mind = Mind(make_mind(warnings=many).path)
    assert mind.recall("Rename a variable in the CSS file") == []
    assert ids(mind.recall("Rename a variable for zone7")) == ["W7"]
