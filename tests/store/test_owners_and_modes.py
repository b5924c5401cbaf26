import os
import stat

import pytest

from mindpack.files import write_atomically
from tests.store.test_commits import killed_at
from tests.support import rule

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs owners and modes")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def mind(make_mind):
    return make_mind(rules=[rule("G1", "Initech pays late"), rule("G2", "Use tabs")])


@pytest.mark.parametrize("targets", [["agents-md"], ["agents-md", "claude"]])
def test_a_hard_linked_pair_stays_one_file(mind, targets):
    agents, claude = mind.path.parent / "AGENTS.md", mind.path.parent / "CLAUDE.md"
    agents.write_text("# Ours\n")
    claude.hardlink_to(agents)
    mind.sync(targets)
    mind.forget("G1")
    assert claude.samefile(agents)
    assert (claude.read_text().count("Use tabs"), claude.read_text().count("Initech")) == (1, 0)
    assert not mind.sync(check=True).drift


def test_a_kill_at_any_step_does_not_part_a_pair(mind, tmp_path):
    rules, twin = mind.path / "memory/golden_rules.json", tmp_path / "twin.json"
    twin.hardlink_to(rules)
    step = 0
    while killed_at(step, lambda step=step: mind.edit("G1", rationale="x" * (step + 1))):
        assert len(mind.records()) == 2
        assert twin.samefile(rules)
        step += 1
    assert step > 10


def test_one_file_is_written_through_its_hard_link(tmp_path):
    (tmp_path / "a").write_text("a long old text")
    (tmp_path / "b").hardlink_to(tmp_path / "a")
    write_atomically(tmp_path / "a", b"new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "new", "b": "new"}


def test_what_holds_a_minds_text_is_no_more_readable_than_the_mind(mind):
    mind.edit("G2", rationale="Written while the mind was open to all.")
    (mind.path / "memory/golden_rules.json").chmod(0o600)
    mind.forget("G1")
    mind.reflect(8, used=["G2"], insights=["Queues reorder"])
    assert {mode(path) for path in (mind.path / "memory").iterdir()} == {0o600}
    assert mode(mind.path / ".mindpack") == 0o700


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="needs root")
def test_root_leaves_everything_to_the_owner(mind):
    project = mind.path.parent
    for path in (project, *project.rglob("*")):
        os.chown(path, 1234, 1234)
    mind.forget("G1")
    mind.sync()
    mind.recall("tabs")
    assert {(path.stat().st_uid, path.stat().st_gid) for path in project.rglob("*")} == {(1234, 1234)}


def test_a_rename_that_is_refused_for_a_moment_is_tried_again(mind, monkeypatch):
    refusals, replace = iter([True, True, False] * 20), os.replace

    def as_on_windows(source, target):
        if next(refusals):
            raise PermissionError(13, "The file is open in another process")
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    mind.forget("G1")
    assert [record.id for record in mind.records()] == ["G2"]
