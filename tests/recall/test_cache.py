import json
import os
import shutil
import subprocess
import sys

import pytest

from mindpack import Mind
from mindpack.errors import InputError
from mindpack.recall.index import IndexWriter
from mindpack.state.layout import JsonLayout
from tests.support import rule, warning, write_mind


@pytest.fixture
def path(tmp_path):
    rules = [rule(f"G{n}", f"Topic{n} needs care", confidence=0.9) for n in range(30)]
    return write_mind(tmp_path / ".mind", rules=rules, warnings=[warning("W1", "Deadlock", search_terms=["a", "b"])])


@pytest.fixture
def indexed(monkeypatch):
    """The keys of the documents that are indexed from now on."""
    keys, update = [], IndexWriter.update

    def watched(self, remove, add):
        add = list(add)
        keys.extend(document.key for document in add)
        update(self, remove, add)

    monkeypatch.setattr(IndexWriter, "update", watched)
    return keys


def ids(mind, text):
    return [item.id for item in mind.recall(text)]


def episode(task_id, summary):
    return json.dumps({"task_id": task_id, "input_summary": summary, "outcome_rating": 8}).encode()


def test_a_new_process_parses_no_record_file(path, monkeypatch):
    assert ids(Mind(path), "topic7") == ["G7"]
    monkeypatch.setattr(JsonLayout, "__init__", lambda *_: pytest.fail("a file was parsed"))
    assert ids(Mind(path), "topic7") == ["G7"]


def test_a_reflection_indexes_only_what_it_changed(path, indexed):
    mind = Mind(path)
    mind.reflect(8, task_id="first")
    mind.recall("topic7")
    mind.failure_modes("anything")
    indexed.clear()
    mind.reflect(8, used=["G7", "W1"], task_id="second")
    assert mind.recall("topic7")[0].confidence == 0.95
    mind.failure_modes("anything")
    assert sorted(indexed) == ["G7", "W1", "second"]


def test_another_programs_changes_are_seen_even_with_the_same_size_and_time(path):
    mind, file = Mind(path), path / "memory/golden_rules.json"
    assert ids(mind, "topic7") == ["G7"]
    before = file.stat()
    file.write_text(file.read_text().replace("Topic7", "Themes"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (ids(mind, "topic7"), ids(mind, "theme")) == ([], ["G7"])
    file.unlink()
    assert ids(mind, "theme") == []


@pytest.mark.parametrize("pattern", ["state", "*/meta.json", "*/*.idx", "*/*.store", "*/*.term", "*/memo"])
@pytest.mark.parametrize("damage", [os.remove, lambda file: file.write_bytes(b"x" * file.stat().st_size)])
def test_a_damaged_cache_rebuilds_itself(path, pattern, damage):
    Mind(path).recall("topic7")
    [file] = (path / ".mindpack/cache/search/rule").glob(pattern)
    damage(file)
    assert ids(Mind(path), "topic7") == ["G7"]


def test_a_running_mind_outlives_the_removal_of_its_cache(path):
    mind = Mind(path)
    mind.recall("topic7")
    shutil.rmtree(mind.folder.cache)
    write_mind(path, rules=[rule("G99", "Topic7 again")])
    assert ids(mind, "topic7") == ["G99"]


def test_recall_works_where_no_cache_can_be_written(path):
    (path / ".mindpack").mkdir()
    (path / ".mindpack/cache").write_text("in the way")
    mind = Mind(path)
    assert ids(mind, "topic7") == ["G7"]
    write_mind(path, rules=[rule("G99", "Topic7 again")])
    assert ids(mind, "topic7") == ["G99"]


def test_a_cache_that_cannot_be_written_is_still_read(path, monkeypatch, indexed):
    Mind(path).recall("topic7")
    indexed.clear()
    access = os.access
    monkeypatch.setattr(os, "access", lambda file, mode: mode != os.W_OK and access(file, mode))
    assert (ids(Mind(path), "topic7"), indexed) == (["G7"], [])


def test_a_bad_record_is_named_and_mending_it_costs_no_rebuild(path, indexed):
    mind, file = Mind(path), path / "memory/golden_rules.json"
    mind.recall("topic7")
    indexed.clear()
    good = file.read_text()
    file.write_text(good.replace("0.9", '"high"', 1))
    with pytest.raises(InputError, match=r"golden_rules.json \(G0\), field 'confidence'"):
        mind.recall("topic7")
    file.write_text(good)
    assert (ids(mind, "topic7"), indexed) == (["G7"], [])


def test_a_torn_last_line_is_read_once_it_is_finished(path, indexed):
    mind, file, line = Mind(path), path / "memory/episodes.jsonl", episode("e2", "zebra")
    file.write_bytes(episode("e1", "zebra") + b"\n" + line[:20])
    assert ids(mind, "zebra") == ["e1"]
    assert "episodes.jsonl, line 2" in mind.skipped_lines()[0]
    indexed.clear()
    with file.open("ab") as log:
        log.write(line[20:] + b"\n")
    assert (sorted(ids(mind, "zebra")), mind.skipped_lines(), indexed) == (["e1", "e2"], (), ["e2"])


def test_a_torn_line_spoils_no_later_episode(path):
    (path / "memory/episodes.jsonl").write_bytes(episode("e1", "zebra")[:20])
    Mind(path).reflect(8, task_id="e2", summary="zebra")
    for mind in (Mind(path), Mind(path)):
        assert ids(mind, "zebra") == ["e2"]
        assert "line 1 was skipped" in mind.skipped_lines()[0]


@pytest.mark.parametrize("kept", [1, 2, 3])
def test_a_rewritten_log_is_read_again(path, kept):
    mind, file = Mind(path), path / "memory/episodes.jsonl"
    file.write_bytes(b"".join(episode(f"a{n}", "zebra") + b"\n" for n in range(2)))
    assert len(ids(mind, "zebra")) == 2
    file.write_bytes(b"".join(episode(f"b{n}", "zebra") + b"\n" for n in range(kept)))
    assert sorted(ids(mind, "zebra")) == [f"b{n}" for n in range(kept)]


def test_several_processes_build_one_cache(path):
    command = [sys.executable, "-m", "mindpack", "--mind", str(path), "recall", "topic7", "--json"]
    for process in [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(4)]:
        assert [item["id"] for item in json.loads(process.communicate()[0])["results"]] == ["G7"]
    assert len(list((path / ".mindpack/cache/search/rule").glob("*/meta.json"))) == 1
