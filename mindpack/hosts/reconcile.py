"""Putting what a file says into a mind, so that reading the file again changes only what the file changed.

A record's home field `ingested` names its file, and holds its title and a digest of its content as they were read.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from mindpack.hosts.identity import gist, topic
from mindpack.merge.withdrawing import archive_record
from mindpack.records.confidence import STATED_CONFIDENCE
from mindpack.records.kinds import KINDS, Data, Kind, kind_of
from mindpack.records.model import Record
from mindpack.state.changes import Cause
from mindpack.state.workspace import Workspace

FIELD = "ingested"

#: How alike, in percent, two texts must be to be one record: under the same heading, and anywhere in the file.
_REWORDED, _MOVED = 60, 85
#: More pairs than this are not compared by likeness, since the time grows with their number.
_MOST_PAIRS = 1_000_000
#: The fields that reading a file sets. Tags and the like, added by a person, are theirs.
_READ = "title statement description root_cause how_to_avoid severity name steps invariants transitions paths".split()


class Taken(Struct, frozen=True):
    kind: str
    id: str
    title: str
    file: str
    #: Zero for a record that is no longer in the file.
    line: int = 0
    note: str = ""


class Absorbed(Struct):
    added: list[Taken] = field(default_factory=list)
    updated: list[Taken] = field(default_factory=list)
    archived: list[Taken] = field(default_factory=list)
    #: Records that the file changed or dropped, but that stay as a person left them.
    kept: list[Taken] = field(default_factory=list)
    #: What the mind has from elsewhere, or was told to forget.
    known: list[Taken] = field(default_factory=list)
    unchanged: int = 0


@dataclass(eq=False)
class Line:
    """A record as its file has it now."""

    file: str
    line: int
    record: Record
    #: Why it should wait for a person's approval, if it should.
    doubt: str = ""
    #: Whether git would not commit the file with the project, and whether the user shares it all the same.
    untracked: bool = False
    shared: bool = False

    @property
    def private(self) -> bool:
        return self.untracked and not self.shared


@dataclass(eq=False)
class _Earlier:
    record: Record
    digest: str
    title: str
    forgotten: bool


def digest(record: Record) -> str:
    values = [getattr(record, name) for name in _READ if hasattr(record, name)]
    return hashlib.sha256(msgspec.json.encode(values)).hexdigest()[:16]


def sources(workspace: Workspace, records: Iterable[Record]) -> Iterator[tuple[Record, str]]:
    """Those of the mind's records that were ingested, each with the name of its file."""
    for record in records:
        table = workspace.table(kind_of(record))
        source = table.data(record.id).get(FIELD) if record.id in table else None
        if isinstance(source, dict):
            yield record, str(source.get("file", ""))


def absorb(
    workspace: Workspace, files: Mapping[str, Sequence[Line]], archive: Iterable[tuple[Cause | None, Data, Record]]
) -> Absorbed:
    """`archive` has the cause, data and record of each archived record that was once ingested, oldest first."""
    report = Absorbed()
    last = {(kind_of(record), record.id): (cause, data, record) for cause, data, record in archive}
    for kind in KINDS:
        table = workspace.table(kind)
        records = table.records()
        earlier: dict[str, list[_Earlier]] = {}
        for record in records:
            _note(earlier, table.data(record.id), record, forgotten=False)
        forgotten = []
        for cause, data, record in last.values():
            if type(record) is kind.type and record.id not in table and cause in ("forgotten", "replaced"):
                _note(earlier, data, record, forgotten=True)
                forgotten.append(record)
        new: list[Line] = []
        for file, lines in files.items():
            own = [line for line in lines if type(line.record) is kind.type]
            new += _follow(workspace, kind, file, own, earlier.get(file, []), report)
        _add(workspace, kind, new, forgotten, report)
    return report


def _note(earlier: dict[str, list[_Earlier]], data: Data, record: Record, *, forgotten: bool) -> None:
    source = data.get(FIELD)
    if isinstance(source, dict):
        file, known, title = (str(source.get(name, "")) for name in ("file", "digest", "title"))
        earlier.setdefault(file, []).append(_Earlier(record, known, title, forgotten))


def _taken(line: Line, record_id: str, note: str = "") -> Taken:
    return Taken(kind_of(line.record).name, record_id, line.record.headline, line.file, line.line, note)


def _marks(line: Line) -> Data:
    source = {"file": line.file, "digest": digest(line.record), "title": line.record.headline}
    flags = {"draft": bool(line.doubt), "private": line.private}
    return {FIELD: source | ({"shared": True} if line.shared else {})} | {name: True for name in flags if flags[name]}


def keep_private(workspace: Workspace, is_untracked: Callable[[str], bool]) -> list[Taken]:
    """Makes private the records of each file that git would not commit, unless the user shared them."""
    changed = []
    for kind in KINDS:
        for record, file in list(sources(workspace, workspace.table(kind).records())):
            if (
                not record.private
                and is_untracked(file)
                and not workspace.table(kind).data(record.id)[FIELD].get("shared")
            ):
                workspace.update(kind, record.id, {"private": True})
                changed.append(Taken(kind.name, record.id, record.headline, file, note="now private"))
    return changed


def _follow(
    workspace: Workspace, kind: Kind, file: str, lines: list[Line], earlier: list[_Earlier], report: Absorbed
) -> list[Line]:
    """Updates and archives the file's records, and returns the lines that have none."""
    pairs = dict(_pairs(lines, earlier))
    for line, old in pairs.items():
        record, now = old.record, digest(line.record)
        if old.forgotten:
            report.known.append(_taken(line, record.id, "you forgot or replaced it"))
        elif record.private and not line.private and now == old.digest:
            workspace.update(kind, record.id, {FIELD: _marks(line)[FIELD]}, without=["private"])
            report.updated.append(_taken(line, record.id, "no longer private"))
        elif now == old.digest:
            if line.shared:
                workspace.update(kind, record.id, {FIELD: _marks(line)[FIELD]})
            report.unchanged += 1
        elif digest(record) not in (old.digest, now) or record.is_foundational:
            report.kept.append(_taken(line, record.id, "changed in the file, but you edited it in the mind"))
        else:
            values = {name: getattr(line.record, name) for name in kind.differing(record, line.record) if name in _READ}
            workspace.update(kind, record.id, values | _marks(line), without=() if line.private else ["private"])
            report.updated.append(_taken(line, record.id, line.doubt))
    matched = set(pairs.values())
    for old in earlier:
        if old in matched or old.forgotten:
            continue
        gone = Taken(kind.name, old.record.id, old.record.headline, file)
        if digest(old.record) != old.digest or old.record.is_foundational:
            report.kept.append(replace(gone, note="gone from the file, but you edited it in the mind"))
        else:
            archive_record(workspace, kind, old.record, "dropped", f"no longer in {file}")
            report.archived.append(gone)
    return [line for line in lines if line not in pairs]


def _pairs(lines: list[Line], earlier: list[_Earlier]) -> Iterator[tuple[Line, _Earlier]]:
    """Matches by content, then by claim, then by likeness, then by title."""
    lines, earlier = list(lines), list(earlier)
    rounds: tuple[Callable[[], Iterator[tuple[int, int]]], ...] = (
        lambda: _by_key([digest(line.record) for line in lines], [old.digest for old in earlier]),
        lambda: _by_key([line.record.claim for line in lines], [old.record.claim for old in earlier]),
        lambda: _by_likeness(lines, earlier),
        lambda: _by_key([line.record.headline for line in lines], [old.title for old in earlier]),
    )
    for places in rounds:
        found = dict(places()) if lines and earlier else {}
        yield from ((lines[new], earlier[old]) for new, old in found.items())
        used = set(found.values())
        lines[:] = [line for at, line in enumerate(lines) if at not in found]
        earlier[:] = [old for at, old in enumerate(earlier) if at not in used]


def _by_key(new: list[str], old: list[str]) -> Iterator[tuple[int, int]]:
    waiting: dict[str, list[int]] = {}
    for at in reversed(range(len(old))):
        waiting.setdefault(old[at], []).append(at)
    return ((at, waiting[key].pop()) for at, key in enumerate(new) if waiting.get(key))


def _by_likeness(lines: list[Line], earlier: list[_Earlier]) -> Iterator[tuple[int, int]]:
    if len(lines) * len(earlier) > _MOST_PAIRS:
        return
    from rapidfuzz import fuzz, process

    claims = [old.record.claim[:500] for old in earlier]
    scored = []
    for new, line in enumerate(lines):
        near = process.extract(line.record.claim[:500], claims, scorer=fuzz.ratio, score_cutoff=_REWORDED, limit=5)
        for _, score, old in near:
            beside = topic(line.record.headline) == topic(earlier[old].title) and not earlier[old].forgotten
            scored += [(-score, new, old)] * (beside or score >= _MOVED)
    taken: tuple[set[int], set[int]] = set(), set()
    for _, new, old in sorted(scored):
        if new not in taken[0] and old not in taken[1]:
            taken[0].add(new)
            taken[1].add(old)
            yield new, old


def _add(workspace: Workspace, kind: Kind, lines: list[Line], forgotten: list[Record], report: Absorbed) -> None:
    if not lines:
        return
    # Most records share no first word with any line, and need not be normalised.
    openings = {_opening(line.record) for line in lines}
    have: dict[tuple[str, str], tuple[str, str]] = {}
    for records, note in ((forgotten, "you forgot or replaced it"), (workspace.table(kind).records(), "already there")):
        for record in records:
            # A private record cannot stand in for a line that the team is to have.
            if _opening(record) in openings and (not record.private or all(line.private for line in lines)):
                have[gist(record), topic(record.headline)] = record.id, note
    ids = _ids(workspace, kind)
    for line in sorted(lines, key=lambda line: line.private):
        key = gist(line.record), topic(line.record.headline)
        if twin := have.get(key) or have.get((key[0], "")):
            report.known.append(_taken(line, *twin))
            continue
        record_id = next(ids)
        data = kind.fresh(line.record, STATED_CONFIDENCE, workspace.now)
        workspace.put(kind, data | {kind.id_field: record_id} | _marks(line))
        have[key] = record_id, "already there"
        report.added.append(_taken(line, record_id, line.doubt))


def _opening(record: Record) -> str:
    return "".join(filter(str.isalnum, record.claim[:40].casefold()))[:10]


def _ids(workspace: Workspace, kind: Kind) -> Iterator[str]:
    """Unused ids. `next_id` looks at every record, so it is asked only for the first."""
    yield workspace.next_id(kind)
    while True:
        workspace.ledger.issued[kind.name] += 1
        yield f"{kind.prefix}{workspace.ledger.issued[kind.name]:03}"
