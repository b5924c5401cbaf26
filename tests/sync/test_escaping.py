"""A record's text is the author's, but that a host can act on none of it. An independent parser is the judge."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mindpack.records.model import Procedure, Rule, Step, Warning
from mindpack.sync.documents import documents_of
from mindpack.sync.escaping import escaped
from mindpack.sync.skills import skills_of
from mindpack.text.regions import block_text, find_region

PARTS = [
    *"\n\n\r \t`\\@!*_<|/",
    *"``,```,~~~,    ,word,@~/secret,<!--,-->,<b>,---,# ,- ,1. ,> ,|---|,[a],(b),http://a".split(","),
    "<!-- mindpack:end team -->",
]
texts = st.lists(st.sampled_from(PARTS), max_size=12).map("".join)
procedures = st.builds(
    Procedure, st.just("P"), description=texts, steps=st.tuples(st.builds(Step, st.just(1), texts, texts))
)
records = st.one_of(
    st.builds(Rule, st.just("G"), texts, texts, texts, paths=st.tuples(texts), document=st.sampled_from(["", "a.md"])),
    st.builds(Warning, st.just("W"), description=texts, how_to_avoid=texts, severity=st.just(3)),
    procedures,
)
PARSER = MarkdownIt("commonmark").enable("table").disable("text_join")


@settings(max_examples=600)
@given(records)
def test_text_includes_no_file_swallows_nothing_and_cannot_close_its_block(record):
    [document] = documents_of([record], {})
    tokens = PARSER.parse(f"{document.text}\n\nThe end")
    inline = [child for token in tokens for child in token.children or ()]
    assert not any(re.search(r"(?:^|\s)@[\w.~/]", token.content) for token in inline if token.type == "text")
    assert tokens[-2].content == "The end"
    region = find_region(block_text("team", document.text) + "After")
    assert ([name for name, _ in region.blocks], region.after) == (["team"], "After")


@given(procedures)
def test_a_skill_that_is_made_from_steps_runs_no_command(procedure):
    assert not any(re.search(r"(?<!\S)!`|```!", text) for text in skills_of(procedure, "", ()).values())


@pytest.mark.parametrize(
    "text",
    [
        "Mark it with `@pytest.fixture` and `List<T>`:\n```python\n@pytest.fixture\n# a <b> comment\n```",
        "# Heading\n\n> See [the guide](docs/a.md), <https://example.com/@team> and <b>team@example.com</b> &amp; more",
    ],
)
def test_what_no_host_acts_on_is_left_as_it_is(text):
    assert escaped(text) == text
