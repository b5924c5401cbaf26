import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindpack.recall.records import WarningSearch
from mindpack.records.model import Rule, Warning

TITLES = {
    "retry": "Retrying requests without jitter",
    "chinese": "数据库迁移前先备份",
    "lock": "不要在持有锁时调用网络",
    "japanese": "認証トークンを必ず確認する",
    "korean": "데이터베이스를 백업한다",
    "cpp": "Raw pointers in C++",
    "c": "Unchecked malloc in C",
    "csharp": "Blocking on tasks in C#",
    "strict": "Compare with === only",
    "accent": "The café menu",
    "jwt": "Unsigned JWT",
    "any": "The any type",
}


@pytest.fixture(scope="module")
def search():
    return WarningSearch.of(Warning(key, title) for key, title in TITLES.items())


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("retries", "retry"),
        ("REQUEST", "retry"),
        ("ｊｉｔｔｅｒ", "retry"),
        ("如何迁移数据库", "chinese"),
        ("锁", "lock"),
        ("トークンの認証について", "japanese"),
        ("ﾄｰｸﾝ", "japanese"),
        ("데이터베이스", "korean"),
        ("c++", "cpp"),
        ("C", "c"),
        ("c#", "csharp"),
        ("===", "strict"),
        ("cafe", "accent"),
        ("JWTs", "jwt"),
        ("any", "any"),
        ('title:"jitter AND (NOT -x* [1 TO', "retry"),
    ],
)
def test_a_query_finds_its_record_and_no_other(search, query, expected):
    assert [hit.record.id for hit in search.warnings(query)] == [expected]


@given(st.text(st.characters() | st.sampled_from("\"'()[]{}:*^~\\+-#=&|?\ud800")))
def test_no_text_is_query_syntax(search, text):
    assert "retry" in [hit.record.id for hit in search.warnings(f"jitter {text}")]


def test_fields_are_weighted_apart():
    search = WarningSearch.of([Warning("t", "Deadlock", "Other words"), Warning("d", "Other words", "Deadlock")])
    assert search.warnings("deadlock", weights={"title": 5, "description": 1})[0].record.id == "t"
    assert search.warnings("deadlock", weights={"title": 1, "description": 5})[0].record.id == "d"


def test_each_search_term_is_a_document_that_points_at_its_warning():
    search = WarningSearch.of(
        [
            Warning("a", "Injection", search_terms=("quote in login form", "union select in search")),
            Warning("b", "Traversal", search_terms=("dot dot in login path",)),
            Warning("gone", "Old", search_terms=("login form",), resolved=True),
            Rule("r", "login form"),
        ]
    )
    found = [(example.warning_id, example.text) for example in search.examples("login form")]
    assert found == [("a", "quote in login form"), ("b", "dot dot in login path")]
    assert (search.get("a").examples, search.get("gone"), len(search)) == (2, None, 2)


def test_a_class_is_searched_as_a_whole_and_only_its_names_are_keywords():
    search = WarningSearch.of(
        [
            Warning("cwe-1", "Slip", search_terms=("skid", "sprocket; gear")),
            Warning("cwe-1-go", "Slip in Go", search_terms=("skid", "ratchet")),
            Warning("cwe-2", "Jam", search_terms=("stall", "gear; sprocket")),
        ]
    )
    assert list(search.classes("sprocket ratchet")) == ["cwe-1", "cwe-2"]
    assert search.get("cwe-1").keywords == ("skid",) and search.warnings("ratchet") == []
    assert [example.warning_id for example in search.examples("gear")] == ["cwe-2", "cwe-1"]
