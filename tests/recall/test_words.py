import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindpack.recall.ranker import Ranker
from mindpack.records.model import Warning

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
    "british": "Serialising sessions",
    "any": "The any type",
}


@pytest.fixture(scope="module")
def search():
    return Ranker(Warning(key, title) for key, title in TITLES.items())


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
        ("serialization", "british"),
        ("any", "any"),
        ('title:"jitter AND (NOT -x* [1 TO', "retry"),
    ],
)
def test_a_query_finds_its_record_and_no_other(search, query, expected):
    assert [record.id for record in search.search(query, 5)] == [expected]


@given(st.text(st.characters() | st.sampled_from("\"'()[]{}:*^~\\+-#=&|?\ud800")))
def test_no_text_is_query_syntax(search, text):
    assert "retry" in [record.id for record in search.search(f"jitter {text}", 20)]
