import errno
import itertools
import os
import shutil
import signal
import subprocess
import sys
from datetime import UTC, datetime
from functools import partial

import pytest

import mindpack
from mindpack.merge.imports import Incoming
from mindpack.store import journal
from tests.support import rule, snapshot, stored, warning, write_files, write_mind

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

CALLS = ("fsync", "replace", "link", "unlink", "truncate")


def small_import(original, make_pack, tmp_path):
    pack = make_pack(rules=[rule("G1", "Always squash commits")], warnings=[warning("W1", "Theirs")])
    return lambda mind: mind.import_pack(pack, strategy="take-pack")


def update_in_a_team(original, make_pack, tmp_path):
    """It adds, changes and deletes files of a skill, and changes the project's files and the hosts'."""
    versions = [
        {"a/SKILL.md": "One", "a/old/run.sh": "1", "r.md": "- Use tabs."},
        {"a/SKILL.md": "Two", "a/new/run.sh": "2"},
    ]
    old, new = (
        mindpack.build(write_files(tmp_path / f"v{at}", files), f"{at}.mindpack", name="acme/a", version=str(at)).path
        for at, files in enumerate(versions, 1)
    )
    original.install(old, targets="agents-md")
    return lambda mind: mind.install(new)


@pytest.fixture
def scene(request, make_mind, make_pack, tmp_path):
    """A mind, a change that touches every sort of file, and the project's files before and after it."""
    original = make_mind("copy", rules=[rule("G1", "Never squash commits")], warnings=[warning("W1", "Mine")])
    original.add("rule", title="So that there is a history to append to")
    run = getattr(request, "param", small_import)(original, make_pack, tmp_path)
    shutil.copytree(tmp_path / "copy", tmp_path / "original")

    def fresh():
        shutil.rmtree(tmp_path / "copy")
        shutil.copytree(tmp_path / "original", tmp_path / "copy")
        return mindpack.Mind(original.path, clock=lambda: datetime(2027, 1, 1, tzinfo=UTC))

    run(done := fresh())
    return fresh, run, snapshot(tmp_path / "original"), snapshot(done.path.parent)


both_scenes = pytest.mark.parametrize("scene", [small_import, update_in_a_team], indirect=True)


def visible(mind):
    mind.status()
    return {name: data for name, data in snapshot(mind.path.parent).items() if ".journal.json." not in name}


def interrupt(patch, step, action, calls=CALLS):
    counter = itertools.count()

    def call(real, *args, **kwargs):
        if next(counter) == step:
            action()
        return real(*args, **kwargs)

    for name in calls:
        patch(os, name, partial(call, getattr(os, name)))


def killed_at(step, work):
    """Whether the process died before `work` was done."""
    if (child := os.fork()) == 0:
        try:
            signal.alarm(60)  # A child that is stuck must fail the test, not hang it.
            interrupt(setattr, step, lambda: os._exit(9))
            work()
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, 9)
    return code == 9


@both_scenes
def test_a_process_killed_at_any_step_leaves_the_old_mind_or_the_new(scene):
    fresh, run, old, new = scene
    outcomes = []
    for step in itertools.count():
        mind = fresh()
        if not killed_at(step, lambda mind=mind: run(mind)):
            break
        killed_at(step % 7, mind.status)
        outcomes.append([old, new].index(visible(mind)))
        run(mind)
        assert visible(mind) == new
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {0, 1}


@both_scenes
def test_a_full_disk_at_any_step_leaves_the_old_mind(scene, monkeypatch):
    fresh, run, old, new = scene

    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    for step in itertools.count():
        mind = fresh()
        try:
            with monkeypatch.context() as patch:
                interrupt(patch.setattr, step, full, ("fsync", "replace"))
                run(mind)
        except mindpack.StoreError as error:
            assert "No space left" in error.message
            assert snapshot(mind.path.parent) == old
        else:
            break
    assert step > 10
    assert snapshot(mind.path.parent) == new


def test_a_write_by_another_program_after_a_crash_is_never_overwritten(scene):
    fresh, run, _, _ = scene
    for step in itertools.count():
        mind = fresh()
        if not killed_at(step, lambda mind=mind: run(mind)):
            break
        write_mind(mind.path, warnings=[*stored(mind, "warning").values(), warning("W2", "Theirs to keep")])
        packs = mind.status().packs
        assert "W2" in stored(mind, "warning")
        assert bool(packs) == ("acme/rules:G1" in stored(mind)) == ("acme/rules:W1" in stored(mind, "warning"))


def test_a_write_during_planning_makes_it_plan_again(make_mind, make_pack, monkeypatch):
    mind, pack = make_mind(rules=[rule("G1", "Mine")]), make_pack(rules=[rule("G1", "Theirs")])
    merge, writes = Incoming.merge, [rule("G2", "Written meanwhile")]

    def merge_then_write(self, transaction):
        report = merge(self, transaction)
        if writes:
            write_mind(mind.path, rules=[rule("G1", "Mine"), writes.pop()])
        return report

    monkeypatch.setattr(Incoming, "merge", merge_then_write)
    mind.import_pack(pack)
    assert list(stored(mind)) == ["G1", "G2", "acme/rules:G1"]
    writes += [rule("G2", "Again" + "!" * n) for n in range(50)]
    with pytest.raises(journal.ChangedMeanwhileError):
        mind.import_pack(make_pack("other/x", rules=[rule("G1", "More")]))
    assert [pack.name for pack in mind.status().packs] == ["acme/rules"]


def test_a_refusal_leaves_no_trace_in_another_programs_mind(make_mind, make_pack):
    mind, pack = make_mind(rules=[rule("G1", "Never squash")]), make_pack(rules=[rule("G1", "Always squash")])
    before = sorted(mind.path.rglob("*"))
    with pytest.raises(mindpack.ConflictError):
        mind.import_pack(pack, strategy="fail")
    assert sorted(mind.path.rglob("*")) == before


@pytest.mark.parametrize("exists", [False, True])
def test_eight_imports_at_once_all_land(exists, make_pack, tmp_path):
    if exists:
        write_mind(tmp_path / "new", rules=[])
    packs = [make_pack(f"acme/p{n}", rules=[rule("G1", "abcdefgh"[n] * 5)]) for n in range(8)]
    command = [sys.executable, "-m", "mindpack", "--mind", "new", "import"]
    processes = [subprocess.Popen([*command, pack], stdout=subprocess.DEVNULL) for pack in packs]
    assert [process.wait() for process in processes] == [0] * 8
    mind = mindpack.Mind(tmp_path / "new")
    assert (len(mind.records()), len(mind.status().packs), len(mind.log())) == (8, 8, 8)


@pytest.mark.parametrize("how", ["kill", "full disk"])
def test_connecting_that_is_cut_short_leaves_each_hosts_file_whole(how, tmp_path, monkeypatch):
    names, old = (".claude/settings.json", ".mcp.json"), b'{"ours": 1}\n'

    def connect():
        mindpack.connect("claude", mind=tmp_path / ".mind")
        return [(tmp_path / name).read_bytes() for name in names]

    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    write_files(tmp_path, dict.fromkeys(names, old))
    new = connect()
    for step in range(4):
        write_files(tmp_path, dict.fromkeys(names, old))
        if how == "kill":
            assert killed_at(step, connect)
        else:
            with monkeypatch.context() as patch, pytest.raises(mindpack.StoreError, match="No space left"):
                interrupt(patch.setattr, step, full, ("fsync", "replace"))
                connect()
        assert all((tmp_path / name).read_bytes() in (old, whole) for name, whole in zip(names, new, strict=True))
        assert connect() == new


def test_every_file_of_a_large_commit_is_flushed_before_any_is_renamed(make_mind, tmp_path, monkeypatch):
    files = {"a/SKILL.md": "One", **{f"a/{number}.txt": str(number) for number in range(60)}}
    pack = mindpack.build(write_files(tmp_path / "source", files), "a.mindpack", name="acme/a", version="1").path
    mind, flushed, renamed = make_mind("project"), set(), []

    def fsync(descriptor, real=os.fsync):
        real(descriptor)
        flushed.add(os.fstat(descriptor).st_ino)

    def replace(source, target, real=os.replace):
        renamed.append((str(target), os.stat(source).st_ino in flushed))
        real(source, target)

    monkeypatch.setattr(os, "fsync", fsync)
    monkeypatch.setattr(os, "replace", replace)
    mind.install(pack, targets="skills")
    assert [was_flushed for name, was_flushed in renamed if "/skills/a/" in name] == [True] * 2 * len(files)
