"""Putting what a file says into a mind, so that reading the file again changes only what the file changed.

A record's home field `ingested` names its file, and holds a digest of its content as it was read.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct, field

from mindpack.merge.following import follow
from mindpack.merge.withdrawing import archive_record
from mindpack.records.confidence import STATED_CONFIDENCE
from mindpack.records.kinds import KINDS, Data, Kind, kind_of
from mindpack.records.model import Procedure, Record
from mindpack.state.workspace import Workspace
from mindpack.store.archive import archived, earned
from mindpack.store.transaction import Transaction
from mindpack.text.letters import letters
from mindpack.text.wording import normal

FIELD = "ingested"
#: The fields that format 1's reader set, which cut files into fragments, and those that this one sets.
_FRAGMENT = (
    "title statement description root_cause how_to_avoid severity name steps invariants transitions paths".split()
)
_READ = [*_FRAGMENT, "activation", "when", "write_up", "files"]


class Taken(Struct, frozen=True):
    kind: str
    id: str
    title: str
    file: str
    #: Zero for a record that is no longer in the file.
    line: int = 0
    note: str = ""


class Reconciled(Struct):
    added: list[Taken] = field(default_factory=list)
    updated: list[Taken] = field(default_factory=list)
    archived: list[Taken] = field(default_factory=list)
    #: Records that the file changed or dropped, but that stay as a person left them.
    kept: list[Taken] = field(default_factory=list)
    #: What the mind has from elsewhere, or was told to forget.
    known: list[Taken] = field(default_factory=list)
    unchanged: int = 0


class Line(Struct):
    """A record as its file has it now."""

    file: str
    line: int
    record: Record
    #: Whether git would not commit the file with the project, and whether the user shares it all the same.
    untracked: bool
    shared: bool
    #: Why it should wait for a person's approval, if it should.
    doubt: str = ""

    @property
    def private(self) -> bool:
        return self.untracked and not self.shared

    @property
    def marks(self) -> Data:
        source = {"file": self.file, "digest": _digest(self.record, _READ), "shared": self.shared}
        flags = {"draft": bool(self.doubt), "private": self.private}
        return {FIELD: _set(source)} | _set(flags)

    def taken(self, note: str = "", record_id: str = "") -> Taken:
        record = self.record
        return Taken(kind_of(record).name, record_id or record.id, record.headline, self.file, self.line, note)


class _Earlier(NamedTuple):
    record: Record
    data: Data
    forgotten: bool

    @property
    def is_fragment(self) -> bool:
        return "title" in self.data[FIELD]

    @property
    def edited(self) -> bool:
        now = _digest(self.record, _FRAGMENT if self.is_fragment else _READ)
        return self.record.is_foundational or now != self.data[FIELD].get("digest")

    def taken(self, note: str = "") -> Taken:
        return Taken(kind_of(self.record).name, self.record.id, self.record.headline, self.data[FIELD]["file"], 0, note)


def _set(values: Data) -> Data:
    return {name: value for name, value in values.items() if value}


def _digest(record: Record, names: Sequence[str]) -> str:
    values = [getattr(record, name) for name in names if hasattr(record, name)]
    return hashlib.sha256(msgspec.json.encode(values)).hexdigest()[:16]


def _ingested(workspace: Workspace) -> Iterator[_Earlier]:
    for kind in KINDS:
        table = workspace.table(kind)
        for record in table.records():
            if not record.inherited and _file_of(data := table.data(record.id)):
                yield _Earlier(record, data, forgotten=False)


def _file_of(data: Data) -> str:
    source = data.get(FIELD)
    return source["file"] if isinstance(source, dict) and isinstance(source.get("file"), str) else ""


def ingested_files(workspace: Workspace) -> set[str]:
    return {_file_of(old.data) for old in _ingested(workspace)}


def keep_private(workspace: Workspace, is_untracked: Callable[[str], bool]) -> list[Taken]:
    """Makes private the records of each file that git would not commit, unless the user shared them."""
    changed = []
    for old in list(_ingested(workspace)):
        if not (old.record.private or old.data[FIELD].get("shared")) and is_untracked(_file_of(old.data)):
            workspace.update(kind_of(old.record), old.record.id, {"private": True})
            changed.append(old.taken("now private"))
    return changed


def reconcile(transaction: Transaction, files: dict[str, list[Line]], gone: Callable[[str], bool]) -> Reconciled:
    """`gone` says whether a file that was not read has been deleted, or is now a part of a skill."""
    workspace, report = transaction.workspace, Reconciled()
    earlier: dict[str, list[_Earlier]] = defaultdict(list)
    for old in _ingested(workspace):
        earlier[_file_of(old.data)].append(old)
    last = {(line.kind, record.id): (line, record) for line, record in archived(transaction, FIELD.encode())}
    for entry, record in last.values():
        if entry.cause in ("forgotten", "replaced") and record.id not in workspace.table(kind_of(record)):
            earlier[_file_of(entry.record)].append(_Earlier(record, entry.record, forgotten=True))
    stated = {
        (type(record), normal(record.claim), record.paths): record
        for records in workspace.knowledge().values()
        for record in records
        if not (
            record.document
            or record.stays_home
            or record.inherited
            or _file_of(workspace.table(kind_of(record)).data(record.id))
        )
    }
    for name in (*files, *(name for name in earlier if name and name not in files and gone(name))):
        lines, olds = files.get(name, []), earlier.get(name, [])
        lines, carried = _replace_fragments(workspace, lines, [old for old in olds if old.is_fragment], report)
        for kind in KINDS:
            now = {line.record.id: line for line in lines if type(line.record) is kind.type}
            before = {old.record.id: old for old in olds if type(old.record) is kind.type and not old.is_fragment}
            for line in _follow(workspace, kind, now, before, report):
                record = line.record
                twin = workspace.table(kind).get(record.id) or stated.get(
                    (kind.type, normal(record.claim), record.paths)
                )
                if twin and kind.content(twin) != kind.content(record) and twin.id == record.id:
                    report.kept.append(line.taken("another record has its id, and stays"))
                elif twin:
                    report.known.append(line.taken("already there", twin.id))
                else:
                    data = kind.fresh(record, STATED_CONFIDENCE, workspace.now)
                    workspace.put(kind, data | carried.get(record.id, {}) | line.marks)
                    report.added.append(line.taken(line.doubt))
    return report


def _follow(
    workspace: Workspace, kind: Kind, now: dict[str, Line], before: dict[str, _Earlier], report: Reconciled
) -> list[Line]:
    """Updates and archives a file's records, and returns the lines that have none."""
    ids = follow({key: old.record for key, old in before.items()}, {key: line.record for key, line in now.items()}).ids
    for old in (old for key, old in before.items() if key not in ids and not old.forgotten):
        if old.edited:
            report.kept.append(old.taken("gone from the file, but you edited it in the mind"))
        else:
            archive_record(workspace, kind, old.record, "dropped", f"no longer in {_file_of(old.data)}")
            report.archived.append(old.taken())
    table = workspace.table(kind)
    # A record takes the id that a fresh checkout would give it.
    moved = {old: new for old, new in ids.items() if old in table and new not in table}
    if moved:
        workspace.rename(kind, moved)
    for old_id, new_id in ids.items():
        old, line, record_id = before[old_id], now[new_id], moved.get(old_id, old_id)
        if old.forgotten:
            report.known.append(line.taken("you forgot or replaced it"))
            continue
        workspace.lay_out(kind, record_id, line.record)
        if line.marks[FIELD]["digest"] != old.data[FIELD].get("digest"):
            if old.edited and _digest(old.record, _READ) != line.marks[FIELD]["digest"]:
                report.kept.append(line.taken("changed in the file, but you edited it in the mind", record_id))
                continue
            values = {
                name: getattr(line.record, name) for name in kind.differing(old.record, line.record) if name in _READ
            }
            workspace.update(kind, record_id, values | line.marks, without=() if line.private else ["private"])
            report.updated.append(line.taken(line.doubt, record_id))
        elif old.record.private and not line.private:
            workspace.update(kind, record_id, {FIELD: line.marks[FIELD]}, without=["private"])
            report.updated.append(line.taken("no longer private", record_id))
        else:
            if line.shared:
                workspace.update(kind, record_id, {FIELD: line.marks[FIELD]})
            report.unchanged += 1
    followed = set(ids.values())
    return [line for key, line in now.items() if key not in followed]


def _replace_fragments(
    workspace: Workspace, lines: list[Line], fragments: list[_Earlier], report: Reconciled
) -> tuple[list[Line], dict[str, Data]]:
    """Has the whole blocks take the place of fragments. One that was edited or forgotten stands for its block instead.

    Returns the lines that are left, and by their ids what their fragments had earned.
    """
    texts = [(line, letters(line.record.claim)) for line in lines] if fragments else []
    carried: dict[str, Data] = {}
    stood_for = set()
    for old in fragments:
        record, kind = old.record, kind_of(old.record)
        parts = [step.action for step in record.steps] if isinstance(record, Procedure) else [record.claim]
        # A fragment may start with its lead-in, and its title ends with the start of its text as it was read.
        probes = [*(letters(part)[-60:] for part in parts), letters(str(old.data[FIELD]["title"]).rpartition(": ")[2])]
        size = len(letters(record.claim))
        holders = [line for line, text in texts if len(text) < 3 * size and any(p and p in text for p in probes[:-1])]
        holders = holders[: len(parts)] or [line for line, text in texts if probes[-1] and probes[-1] in text[:200]][:1]
        holders = [line for line in holders if not isinstance(line.record, Procedure)]
        if old.forgotten or old.edited:
            stood_for |= {line.record.id for line in holders}
            if not old.forgotten:
                report.kept.append(old.taken("you edited it in the mind, so it stands for its part of the file"))
                if holders and type(holders[0].record) is kind.type:
                    workspace.lay_out(kind, record.id, holders[0].record)
            continue
        archive_record(workspace, kind, record, "superseded", f"read again from {_file_of(old.data)}")
        report.archived.append(old.taken("read again, whole"))
        if holders and type(holders[0].record) is kind.type:
            theirs = {name: old.data[name] for name in kind.content_fields if name not in _READ and old.data.get(name)}
            carried[holders[0].record.id] = earned(kind, old.data) | theirs
    return [line for line in lines if line.record.id not in stood_for], carried
