import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mindpack
from mindpack.pack import codec
from mindpack.pack.manifest import About
from mindpack.records.kinds import DOUBT, PROCEDURE, RULE, WARNING
from mindpack.records.model import Doubt, Procedure, Rule, Step, Transition, Trigger, Warning
from mindpack.source.toml import read_about, read_toml, render_about
from mindpack.source.writer import source_files
from tests.support import procedure, rule, warning

text = st.text(st.characters(codec="utf-8", exclude_characters="\r\0") | st.sampled_from("\n\"\\' "), max_size=8)
title = text.filter(bool)
ids = title.filter(lambda value: "\n" not in value)


def tuples(items):
    return st.lists(items, max_size=3).map(tuple)


moves = tuples(st.builds(Transition, text, text, st.booleans()))
steps = tuples(st.builds(Step, st.integers(0, 9), text, text, tuples(text), text, moves))
triggers = tuples(
    st.builds(
        Trigger,
        st.just("edit"),
        st.just(("*.sql",)),
        st.sampled_from([r"\bx'", r'"\s+x', "x"]),
        quiet=tuples(st.just("y\n")),
        advises=st.booleans(),
    )
)
common = {"domain_tags": tuples(text), "paths": tuples(text)}
knowledge = st.fixed_dictionaries(
    {
        kind: st.lists(records, max_size=3, unique_by=kind.id_of).map(lambda found: sorted(found, key=lambda r: r.id))
        for kind, records in {
            RULE: st.builds(Rule, ids, title, text, text, **common),
            WARNING: st.builds(
                Warning, ids, title, text, severity=st.integers(1, 5), cwe=tuples(text), triggers=triggers, **common
            ),
            PROCEDURE: st.builds(Procedure, ids, title, text, text, steps, tuples(text), moves, **common),
            DOUBT: st.builds(Doubt, ids, title, tuples(text), text, **common),
        }.items()
    }
)


@settings(max_examples=60)
@given(knowledge)
def test_any_knowledge_survives_the_payload_and_the_source_form(records):
    payload = codec.encode(codec.to_columns(records))
    tables = codec.decode(
        payload,
        {kind.plural: len(found) for kind, found in records.items()},
        codec.format_for(codec.to_columns(records)),
    )
    assert {table.kind: table.records for table in tables} == records
    about = About("acme/x", "1.0", 'two\n"lines"', "acme", "", ("a", "b"))
    text = render_about(about) + "".join(file.content.decode() for file in source_files(records))
    said, found = read_toml(text, "pack.toml", True, lambda folder: ())
    assert (read_about(said, "pack.toml"), [record for record, _, _ in found]) == (
        about,
        [one for own in records.values() for one in own],
    )


def test_line_ends_and_record_order_do_not_change_the_bytes(make_pack, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1800000000")
    one = make_pack(rules=[rule("G1", "A", "one\ntwo"), rule("G2", "B")])
    other = make_pack(rules=[rule("G2", "B", confidence=0.3), rule("G1", "A", "one\r\ntwo")])
    assert one.read_bytes() == other.read_bytes()


def test_unpack_then_build_gives_the_same_payload(cli, make_pack):
    pack = make_pack(rules=[rule("G1", "A")], warnings=[warning("W1", "B")], procedures=[procedure("P1", "C", "do")])
    cli("unpack", pack, "src")
    cli("build", "src", "-o", "again")
    assert mindpack.verify("again").manifest.payload == mindpack.verify(pack).manifest.payload
    assert "already holds" in cli("unpack", pack, "src", code=1).stderr


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ('[[rules]]\nrule_id = "G7"\ntitle = "A"\nstatment = "B"', ["G7", "statment"]),
        ('[[warnings]]\nwarning_id = "W7"\ntitle = "A"\nseverity = 9', ["W7", "severity"]),
        ('[[rules]]\ntitle = "A"', ["rule 1", "rule_id"]),
        ('[[rules]]\nrule_id = "G7"\ntitle = "A"\n[[rules]]\nrule_id = "G7"\ntitle = "B"', ["rule 2", "G7"]),
        ('[[procedures]]\nprocedure_id = "P7"\nsteps = [{action = "a", why = "b"}]', ["P7", "why"]),
        ("[[rules]]\ntitle = ", ["TOML"]),
        ('[[ruels]]\ntitle = "A"', ["ruels"]),
    ],
)
def test_a_mistake_in_a_source_file_names_the_file_and_the_record(source, named, cli, tmp_path):
    (tmp_path / "pack.toml").write_bytes(b'\xef\xbb\xbfname = "acme/x"\r\nversion = "1.0"\r\n')
    (tmp_path / "mine.toml").write_text(source)
    message = cli("build", ".", "-o", "out", code=1).stderr
    assert all(part in message for part in ["mine.toml", *named]), message
    assert not (tmp_path / "out").exists()


def test_diff_compares_packs_and_a_pack_with_the_mind(cli, make_pack, make_mind):
    old = make_pack(rules=[rule("G1", "A", "Wait 3 seconds"), rule("G2", "B")])
    new = make_pack(version="1.1", rules=[rule("G1", "A", "Wait 5 seconds"), rule("G3", "C")])
    changes = cli("diff", old, new, "--json").json["changes"]
    assert {(c["change"], c["id"]) for c in changes} == {("changed", "G1"), ("removed", "G2"), ("added", "G3")}
    assert "Wait {+5+} seconds" in cli("diff", old, new).stdout
    mind = make_mind(rules=[rule("L1", "Local")])
    mind.import_pack(old)
    assert mind.diff(old).changes == []
    mind.edit("G2", rationale="mine")
    assert [(c.id, c.before) for c in mind.diff(old).changes] == [("G2", {"rationale": "mine"})]
