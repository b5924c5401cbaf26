"""Each limit of the format holds exactly, for the writer and for the reader."""

from datetime import UTC, datetime

import msgpack
import pytest

from mindpack import MindpackError, limits
from mindpack.errors import LimitError, PackError, ScreeningError
from mindpack.pack import codec
from mindpack.pack.diff import mark_words
from mindpack.pack.manifest import About
from mindpack.pack.opening import Pack
from mindpack.pack.sealing import seal
from mindpack.records.columns import Columns
from mindpack.records.kinds import RULE
from mindpack.records.model import Rule
from mindpack.records.scope import scopes_overlap
from mindpack.screen.findings import screen_tables
from mindpack.source import markdown
from mindpack.text.wording import normal
from tests.pack.forging import KEY, forge, runs


def rules(count=1, **columns):
    """The columns of this many rules, in the payload's order."""
    return {"rule_id": [f"{number:06}" for number in range(count)], "title": ["t"] * count} | columns


def tagged(total, each=limits.LIST_ITEMS):
    lengths = [min(each, total - start) for start in range(0, total, each)]
    return rules(len(lengths), **{"domain_tags": lengths, "domain_tags[]": ["x"] * total})


#: For each limit, the columns that are `over` it by this much.
COLUMNS = {
    "records": lambda over: rules(limits.RECORDS + over),
    "text": lambda over: rules(statement=["x" * (limits.TEXT_BYTES + over)]),
    "wide text": lambda over: rules(statement=["😀" * (limits.TEXT_BYTES // 4) + "x" * over]),
    "id": lambda over: rules(rule_id=["漢" * (limits.ID_CHARS + over)]),
    "list items": lambda over: tagged(limits.LIST_ITEMS + over, each=limits.LIST_VALUES),
    "list values": lambda over: tagged(limits.LIST_VALUES + over),
}
ABOUT = {
    "name": lambda over: {"name": "a/" + "b" * (limits.NAME_PART_CHARS + over)},
    "version": lambda over: {"version": "1" * (limits.VERSION_CHARS + over)},
    "label": lambda over: {"label": "漢" * (limits.LABEL_CHARS + over)},
    "description": lambda over: {"description": "x" * (limits.TEXT_BYTES + over)},
}


def written(values, **about):
    tables = [Columns(RULE, len(values["rule_id"]), values), *codec.to_columns({})[1:]]
    return seal(About(**{"name": "a/b", "version": "1"} | about), tables, KEY, datetime(2027, 1, 1, tzinfo=UTC))[1]


def forged(values, **about):
    arrays = {path: runs(cells) if isinstance(cells[0], str) else cells for path, cells in values.items()}
    return forge(msgpack.packb({"rules": arrays}), counts={"rules": len(values["rule_id"])}, **about)


def opened(data):
    return Pack(data, trust=lambda manifest, key: None)


@pytest.mark.parametrize("limit", COLUMNS)
def test_a_payload_may_reach_a_limit_and_not_pass_it(limit):
    at, over = COLUMNS[limit](0), COLUMNS[limit](1)
    assert opened(written(at)).tables[0].values == opened(forged(at)).tables[0].values == at
    with pytest.raises(MindpackError, match=r"at most|limit|must be from"):
        written(over)
    with pytest.raises(PackError, match=r"at most|limit|must be from"):
        opened(forged(over))


@pytest.mark.parametrize("field", ABOUT)
def test_a_manifest_may_reach_a_limit_and_not_pass_it(field):
    at, over = ABOUT[field](0), ABOUT[field](1)
    assert getattr(opened(written(rules(), **at)).manifest, field) == at[field]
    with pytest.raises(MindpackError, match=field):
        written(rules(), **over)
    with pytest.raises(PackError, match=field):
        opened(forged(rules(), **over))


def test_a_manifest_may_fill_its_frame_and_no_more():
    def credits(size):
        return ("x" * 60_000,) * 4 + ("x" * size,)

    room = limits.MANIFEST_BYTES - len(opened(written(rules(), credits=credits(0))).manifest.encode())
    assert len(opened(written(rules(), credits=credits(room))).manifest.encode()) == limits.MANIFEST_BYTES
    with pytest.raises(MindpackError, match="256 KiB"):
        written(rules(), credits=credits(room + 1))
    with pytest.raises(PackError, match="too large"):
        opened(forged(rules(), credits=credits(room + 1)))


def test_screening_stops_just_past_its_limit(monkeypatch):
    def screened(count):
        return screen_tables([Columns(RULE, count, rules(count, statement=["a\u200bb"] * count))])

    monkeypatch.setattr(limits, "FINDINGS", 1000)
    assert len(screened(1000)) == 1000
    with pytest.raises(ScreeningError, match="limit of 1,000"):
        screened(1001)


@pytest.mark.parametrize("text", ["- a\n" * 300, "|a|b|\n|-|-|\n" * 300])
def test_a_rule_file_of_countless_scraps_is_refused(text, monkeypatch):
    monkeypatch.setattr(markdown, "MOST_LINES", 200)
    markdown.read_rules(text[:400], "AGENTS.md")
    with pytest.raises(LimitError, match=r"AGENTS\.md has more than the limit"):
        markdown.read_rules(text, "AGENTS.md")


# Each of these once took from seconds to minutes.


def test_a_long_run_of_punctuation_is_kept_inside_a_word():
    text = "a" + "!" * limits.TEXT_BYTES + "b"
    assert normal(text) == text


@pytest.mark.parametrize("unit", ["[", "{a}"])
def test_an_absurd_glob_counts_as_everywhere(unit):
    assert scopes_overlap(Rule(rule_id="1", paths=("a" + unit * 20_000,)), Rule(rule_id="2", paths=("b",)))


def test_repetitive_texts_are_marked_in_full():
    texts = "a " * 1500, "a b " * 750
    assert tuple("".join(run for run, _ in side) for side in mark_words(*texts)) == texts


def test_neighbouring_changed_words_are_one_mark():
    old, new = mark_words("Retry at most 3 times.", "Retry no more than 3 times.")
    assert [[run.strip() for run, differs in side if differs] for side in (old, new)] == [["at most"], ["no more than"]]
