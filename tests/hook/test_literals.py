import pytest
import re2
from hypothesis import given, settings
from hypothesis import strategies as st

from mindpack.hook.literals import needs_of
from mindpack.hook.words import meets
from mindpack.records.triggers import compiled

ATOMS = r"a b ab B . \. \b \w [ab] []a] [^a] [[:alpha:]] \x61 \141 \pL \Qa|\E (?i) ^ $ { a{,2} k".split()
ATOMS += [" ", "'", *r"""\s \n \| \\ ["'] [aB] [a-] [-.] [a-c] [\s.] [\].] [\w] [.] [\-a] \S _""".split()]
patterns = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.one_of(
        st.lists(inner, min_size=2, max_size=4).map("".join),
        st.tuples(inner, inner).map("|".join),
        st.tuples(st.sampled_from(["(", "(?:", "(?i:", "(?P<n>"]), inner, st.just(")")).map("".join),
        st.tuples(inner, st.sampled_from(["*", "+", "?", "*?", "{0,2}", "{2}", "{0}"])).map("".join),
    ),
    max_leaves=8,
)


@settings(max_examples=400)
@given(patterns, st.lists(st.text("abAB.]{| \u212a\n'\"-_\\", max_size=5), min_size=20, max_size=20))
def test_a_text_that_matches_has_the_words(pattern, texts):
    try:
        matching = [text for text in texts if compiled(pattern).search(text.encode())]
    except re2.error:
        return
    for text in matching:
        assert meets(text, [needs_of(pattern)]) == [True]


def test_it_finds_the_words_that_tell():
    assert needs_of(r"(?i)CREATE\s+(?:unique\s+)?index") == ["any", "create index", "create unique index"]
    assert needs_of(r"""[mM]ode\s*=\s*["']w.*x""") == ["all", "mode = w", "x"]
    assert needs_of(r"\b(?:yaml|pickle)\.load\(") == ["any", "pickle.load(", "yaml.load("]


def test_each_example_of_the_library_has_its_triggers_words(make_mind):
    mind = make_mind()
    mind.install_library()
    triggers = [trigger for warning in mind.records("warning") for trigger in warning.triggers]
    assert triggers
    for trigger in triggers:
        needs = needs_of(trigger.match)
        assert [text for text in trigger.fires if meets(text, [needs]) != [True]] == []


@pytest.mark.parametrize("lines", [1, 5000])
def test_a_long_text_is_searched_as_a_short_one_is(lines):
    text = "x = debug.true  # caf\u00e9\n" * lines + "app.run(DEBUG =\n True)"
    patterns = r"(?i)debug\s*=\s*true", r"\.run\(", r"\w+", r"x\.run", r"\.ru\(", "absent"
    assert meets(text, list(map(needs_of, patterns))) == [True, True, True, False, False, False]
