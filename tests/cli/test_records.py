import subprocess

import mindpack
from mindpack.cli import conflicts, records
from tests.support import rule, stored


def test_a_mind_is_found_upward_and_ignores_itself_in_git(cli, tmp_path, monkeypatch):
    assert "mindpack init" in cli("status", code=1).stderr
    subprocess.run(["git", "init", "-q"], check=True)
    cli("init", "--foundation")
    cli("init", "--foundation")
    assert ".mind" not in subprocess.check_output(["git", "status", "--porcelain"], text=True)
    (tmp_path / "deep/down").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "deep/down")
    assert cli("status", "--json").json["counts"] == {"rules": 8, "warnings": 7, "procedures": 0, "doubts": 0}


def test_each_kind_can_be_added_listed_shown_edited_and_forgotten(cli):
    cli("init")
    cli("add", "rule", "Retries", "--statement", "Retry twice", "--tag", "a", "--tag", "b")
    cli("add", "warning", "--title", "Locks", "--severity", "4", "--task-type", "planning")
    cli("add", "procedure", "--title", "Release", "--task-type", "planning", "--step", "Test", "--step", "Tag")
    cli("add", "doubt", "Zones", "--question", "UTC?")
    listed = cli("list", "--json").json["records"]
    assert [(one["id"], one["confidence"]) for one in listed] == [(f"{letter}001", 0.9) for letter in "GWPD"]
    assert "2. Tag" in cli("show", "p001").stdout
    cli("edit", "G001", "--tag", "", "--rationale", "Why")
    shown = cli("show", "G001", "--json").json
    assert (shown["domain_tags"], shown["rationale"], shown["statement"]) == ([], "Why", "Retry twice")
    assert "severity" in cli("edit", "W001", "--severity", "7", code=1).stderr
    assert "severity" in cli("edit", "G001", "--severity", "2", code=1).stderr
    cli("edit", "G001", code=2)
    cli("add", "rule", code=1)
    cli("forget", "G001")
    assert cli("add", "rule", "Next", "--json").json["id"] == "G002"
    cli("undo")
    assert list(stored(mindpack.Mind())) == ["G001", "G002"]


def test_text_cannot_drive_the_terminal(cli, make_mind):
    mind = make_mind(rules=[rule("G1\x1b[2J", "A\x1b]0;title\x07\u202e\nforged line")])
    for command in (["list"], ["show", "G1\x1b[2J"]):
        output = cli(*command, "--mind", mind.path).stdout
        assert not set(output) & set("\x1b\x07\u202e")
        assert "\nforged" not in output


def test_edit_opens_an_editor(cli, make_mind, monkeypatch):
    mind = make_mind(rules=[rule("G1", "Retries", "Retry twice", note="kept")])
    monkeypatch.setattr(records, "interactive", lambda: True)
    cli("edit", "G1", "--mind", mind.path, env={"VISUAL": "perl -pi -e s/twice/once/"})
    assert stored(mind)["G1"] == rule("G1", "Retries", "Retry once", note="kept")


def test_resolve_asks_about_each_record_on_a_terminal(cli, make_mind, make_pack, monkeypatch):
    topics = ["squash commits", "retry writes", "mock databases"]
    mind = make_mind(rules=[rule(f"L{n}", f"Never {topic}") for n, topic in enumerate(topics)])
    mind.import_pack(make_pack(rules=[rule(f"G{n}", f"Always {topic}") for n, topic in enumerate(topics)]))
    monkeypatch.setattr(conflicts, "interactive", lambda: True)
    cli("resolve", "--mind", mind.path, input="p\nl\ns\n")
    assert list(stored(mind)) == ["L1", "L2", "acme/rules:G0"]
    assert [held.id for held in mind.conflicts()] == ["acme/rules:G2"]
