"""What `bearing_on` gives the prompt hook, and the ranker of records that are in no mind."""

import subprocess

import pytest

from mindpack import Mind
from mindpack.library.install import read_core
from mindpack.recall import cache
from mindpack.recall.ranker import Ranker
from mindpack.recall.recall import bearing_on
from mindpack.records.kinds import WARNING
from mindpack.store.folder import MindFolder
from tests.support import rule, warning, write_mind


def ids(mind, text, limit=3):
    return [item.id for item in bearing_on(mind._context, text, limit)]


def test_a_record_is_found_by_when_it_applies_unless_it_is_manual_or_a_sunk_draft(make_mind):
    when = {"when": ["bump the firmware on a kiosk"]}
    mind = make_mind(
        warnings=[warning("W1", "Bricked", **when), warning("W2", "Bricked", activation="manual", **when)],
        rules=[rule("G1", "Bricked", draft=True, confidence=0.2, **when)],
    )
    assert ids(mind, "Morning! Please bump the kiosk's firmware. Thanks.") == ["W1"]


@pytest.mark.parametrize(
    "text", ["use a ternary", "the pool table in the lobby photo is cropped badly", "", "?!", "the"]
)
def test_a_word_in_common_is_not_enough(make_mind, text):
    assert ids(make_mind(rules=[rule("G1", "Use tabs")], warnings=[warning("W1", "The pool runs dry")]), text) == []


@pytest.fixture
def team(make_mind):
    others = [rule(f"G{n}", f"Habit{n} holds") for n in range(60)]
    return make_mind(
        rules=[rule("R1", "Retries need backoff"), rule("R2", "Do not log email addresses"), *others],
        warnings=[
            warning("W1", "Locks pile up", domain_tags=["migrations"]),
            warning("W2", "Customers share proxies", domain_tags=["rate-limits"]),
            warning("W3", "Replication stalls", when=["delete old rows from a large table"]),
        ],
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("add retries to the client", ["R1"]),
        ("Sorry, the dog was barking. OK, now could you retry the upload? No rush.", ["R1"]),
        ("we need a migration for invoices", ["W1"]),
        ("fix the typo in the footer and then write a migration", ["W1"]),
        ("add rate limiting", ["W2"]),
        ("delete old exports", ["W3"]),
        ("how do I add retries?", ["R1"]),
        ("Migrations everywhere! Make the logo bigger.", []),
        ("Retried the crossword. We had tea and emails. Make the logo bigger.", []),
        ("It could have been an email.", []),
        ("explain the migration", []),
        ("fix the rate in the heading", []),
        ("give the bird migration map a pastel legend", []),
    ],
)
def test_a_short_request_need_only_name_a_records_topic(team, text, expected):
    assert ids(team, text) == expected


def test_the_users_own_mind_counts_but_not_its_copy_of_the_projects_record(make_mind, home):
    mind = make_mind(rules=[rule("G1", "Kiosk firmware needs a signature")])
    theirs = [rule("U1", "Kiosk firmware needs a signature"), rule("U2", "Flash kiosk firmware at night")]
    write_mind(MindFolder.of_user(home).path, rules=theirs)
    found = bearing_on(Mind(mind.path, home=home)._context, "update the kiosk firmware", 3)
    assert sorted((item.id, item.is_global) for item in found) == [("G1", False), ("U2", True)]


def test_no_mind_gives_nothing(tmp_path):
    assert ids(Mind(tmp_path / "none"), "update the kiosk firmware") == []


def test_a_large_file_is_indexed_by_another_process_and_its_old_records_are_not_shown(make_mind, monkeypatch):
    started, popen = [], subprocess.Popen
    mind = make_mind(rules=[rule("G1", "Kiosk firmware needs a signature")])
    assert ids(mind, "kiosk firmware") == ["G1"]
    write_mind(mind.path, rules=[rule("G2", "Flash kiosk firmware at night")])
    monkeypatch.setattr(cache, "_SMALL_BYTES", 10)
    monkeypatch.setattr(subprocess, "Popen", lambda *given, **more: started.append(popen(*given, **more)))
    assert ids(mind, "kiosk firmware") == []
    assert [process.wait() for process in started] == [0]
    assert (ids(mind, "kiosk firmware"), len(started)) == (["G2"], 1)


def test_a_plural_finds_its_subjects_records_first():
    found = Ranker(read_core()[1][WARNING]).search("JWTs", 10)
    assert len(found) == 10 and all(record.id.startswith("jwt-") for record in found)
