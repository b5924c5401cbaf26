"""A mind's files: records, the ledger and history, and episodes."""

import json
import shutil
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import msgspec

from fuzz.samples import RECORDS, must_accept
from fuzz.targets import Target
from mindpack import Mind
from mindpack.errors import MindpackError
from mindpack.keyring.keys import Keys
from mindpack.recall.documents import episode_document, stored_documents
from mindpack.records import lenient
from mindpack.records.kinds import KINDS, Kind
from mindpack.state.experience import read_episode
from mindpack.state.table import Table
from tests.support import derived_key, rule, write_mind

_JSON_WORDS = (*'[]{},"9 \n', "NaN", "-Infinity", "null", "1e999", "\\ud800", "\\u0000", '"a":1,', '{"a":')


def _mind(data: bytes) -> None:
    for kind in KINDS:
        with suppress(MindpackError):
            _write_back(kind, data)


def _write_back(kind: Kind, data: bytes) -> None:
    """Changing one record and adding another keeps all the others, and every unknown field."""
    table = Table(kind, data, kind.file)
    records = table.records()
    before = [table.data(record.id) for record in records]
    with must_accept():
        assert list(Table(kind, data, kind.file).entries) == [record.id for record in records]
        for record in records[:1]:
            stored_documents(table, record.id)
            table.put(before[0] | {"fuzzed": 1})
            before[0]["fuzzed"] = 1
        added = {kind.id_field: "added by the fuzzer", kind.headline_field: "New"}
        table.put(added)
        again = Table(kind, written := table.render(), kind.file)
        assert again.records()[:-1] == records
        assert [again.data(record_id) for record_id in again.entries] == [*before, added]
    try:
        old = json.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return
    assert _leaves(old) <= _leaves(json.loads(written.decode("utf-8-sig"))), "a value was lost"


def _leaves(value: object) -> set[str]:
    """Every text and whole number, as Python's own JSON reader sees it."""
    found, pending = set(), [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict | list):
            pending += item.values() if isinstance(item, dict) else item
        elif item and type(item) in (str, int):
            found.add(repr(item))
    return found


def _mind_files() -> list[bytes]:
    files = []
    for kind in KINDS:
        home = {"confidence": 0.7, "created_at": "2027-01-01", "mine": {"n": [1, "x"]}}
        home |= {"inherited": True, "origin": {"pack": "a/b", "id": "1"}}
        records = [data | home for data in RECORDS[kind.plural]]
        keyed = {data[kind.id_field]: data for data in records}
        shapes = records, {"version": 2, "items": records}, keyed | {"_note": "x"}, {kind.plural: keyed}
        files += [
            json.dumps(shape, indent=indent).encode() for shape, indent in zip(shapes, (None, 1) * 2, strict=True)
        ]
    return files


_OWN_FILES = ("ledger.json", "history.jsonl", "changes/2.json")


def _open(path: Path) -> Mind:
    """With a fixed clock and key, packs have the same digests in every run, so a saved input can be replayed."""
    return Mind(path, home=path.parent / "home", clock=lambda: datetime(2027, 1, 1, tzinfo=UTC))


@cache
def _template() -> tempfile.TemporaryDirectory[str]:
    """A mind that has imported two versions of a pack, with one record held as a conflict."""
    scratch = tempfile.TemporaryDirectory(prefix="mindpack-fuzz-mind-")
    top = Path(scratch.name)
    Keys(top / "home").add("default", derived_key("publisher"))
    mind = _open(write_mind(top / "template", rules=[rule("G1", "Bound retries", "Never retry.")]))
    for version, records in (("1", RECORDS), ("2", RECORDS | {"doubts": [], "warnings": []})):
        _open(write_mind(top / version, **records)).export("a/b", version, top / f"{version}.pack")
        mind.import_pack(top / f"{version}.pack")
    return scratch


def _own_files() -> dict[str, object]:
    own = Path(_template().name, "template", ".mindpack")
    lines = {name: (own / name).read_bytes() for name in _OWN_FILES}
    return {
        name: list(map(json.loads, data.splitlines())) if name.endswith("l") else json.loads(data)
        for name, data in lines.items()
    }


def _history(data: bytes) -> None:
    """The input is an object with the content of some of mindpack's own files. Anything else stands for each."""
    top = Path(_template().name)
    shutil.rmtree(top / "mind", ignore_errors=True)
    mind = _open(shutil.copytree(top / "template", top / "mind"))
    try:
        given = json.loads(data)
        files = {name: given[name] if name.endswith("l") else [given[name]] for name in _OWN_FILES if name in given}
        contents = {name: "".join(f"{json.dumps(v)}\n" for v in values).encode() for name, values in files.items()}
    except (ValueError, TypeError, RecursionError):
        contents = {_OWN_FILES[len(data) % len(_OWN_FILES)]: data}
    for name, content in contents.items():
        (mind.folder.own / name).write_bytes(content)
    for use in (mind.status, mind.conflicts, mind.log, lambda: mind.import_pack(top / "2.pack", dry_run=True)):
        with suppress(MindpackError):
            msgspec.json.encode(use())
    mind.undo()


def _episodes(data: bytes) -> None:
    problems: list[str] = []
    episodes = list(lenient.read_lines(data, "episodes.jsonl", read_episode, problems))
    assert len(episodes) + len(problems) == sum(
        bool(line.removeprefix(b"\xef\xbb\xbf").strip()) for line in data.splitlines()
    )
    for episode in episodes:
        episode_document(episode)


def _episode_lines() -> list[bytes]:
    episode = {"task_id": "t1", "task_type": "x", "outcome_rating": 8, "what_failed": ["a"], "decision_points": [{}]}
    dates = "2027-01-31T09:30:00+02:00", "31.01.2027 9:30", "Sun, 31 Jan 2027 09:30:00 +0100", "31 Jan 2027", 1.8e9
    return [json.dumps(episode | {"timestamp": date}).encode() for date in dates]


MIND = Target(_mind, _mind_files, _JSON_WORDS)
HISTORY = Target(_history, lambda: [json.dumps({name: value}).encode() for name, value in _own_files().items()])
EPISODES = Target(_episodes, _episode_lines, _JSON_WORDS)
