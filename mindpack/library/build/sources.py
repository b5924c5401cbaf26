"""Reading the catalogue and the advisories. A bad record is noted and passed over; an empty source is an error."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from mindpack.errors import InputError
from mindpack.library.build.advisories import Advisory, from_nvd, from_osv, records_in
from mindpack.library.build.archives import Member, files_of, members_of
from mindpack.library.build.collection import Collection
from mindpack.library.build.weaknesses import Catalogue, read_catalogue

#: Told what is being done, how much of it is done, and how much there is, if that is known.
Progress = Callable[[str, int, int | None], None]

#: How many malformed records are named. All are counted.
NAMED = 1000

_JSON = (".json", ".jsonl", ".ndjson")
_READERS = {"osv": from_osv, "nvd": from_nvd}
_EXPECTED = {
    "osv": "--osv takes OSV records that have CWE ids, as JSON or JSON Lines: a file, a folder or a zip.",
    "nvd": "--nvd takes responses of the NVD CVE API 2.0, as JSON: a file, a folder or a zip.",
}
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class DataSource(Struct, frozen=True):
    #: "cwe", "osv" or "nvd".
    kind: str
    path: str
    #: How many well-formed records it has.
    records: int


class Reading:
    """The sources of one build."""

    def __init__(self, progress: Progress) -> None:
        self.collection = Collection()
        self.sources: list[DataSource] = []
        self.malformed: list[str] = []
        self.malformed_count = 0
        self._progress = progress

    def catalogue(self, path: Path, title: str) -> Catalogue:
        found = [read_catalogue(member.chunks(), member.name) for member in self._members(path, title, (".xml",), 1)]
        if not found:
            why = f" {self.malformed[-1]}." if self.malformed else ""
            raise InputError(f"{title} holds no XML.{why}", "--cwe takes MITRE's catalogue, zipped, gzipped or plain.")
        for problem in found[0].malformed:
            self._note(problem)
        self.sources.append(DataSource("cwe", title, len(found[0].classes)))
        return found[0]

    def advisories(self, kind: str, path: Path, title: str) -> None:
        fates: Counter[str] = Counter()
        noted, named = self.malformed_count, len(self.malformed)
        for member in self._members(path, title, _JSON):
            try:
                for where, document in _documents(member):
                    for advisory in self._records(where, document, _READERS[kind]):
                        fates[advisory.unfit] += 1
                        self.collection.add(advisory)
            except InputError as error:
                self._note(error.message)
        if not fates[""]:
            tally = +(fates + Counter(malformed=self.malformed_count - noted))
            found = ", ".join(f"{reason}: {number:,}" for reason, number in tally.items()) or "no records"
            first = "".join(f"\n  {problem}" for problem in self.malformed[named : named + 3])
            raise InputError(f"{title} yields no advisory to learn from ({found}).{first}", _EXPECTED[kind])
        self.sources.append(DataSource(kind, title, fates.total()))

    def _members(self, path: Path, title: str, suffixes: tuple[str, ...], most: int | None = None) -> Iterator[Member]:
        files = files_of(path, suffixes)
        done, total, seen = 0, sum(file.stat().st_size for file in files), 0

        def advance(amount: int) -> None:
            nonlocal done
            done += amount
            self._progress(f"Reading {title}", done, total)

        for file in files:
            for member in members_of(file, suffixes, advance, self._note):
                seen += 1
                if most and seen > most:
                    raise InputError(f"{title} holds more than one catalogue.", "Name the file to use.")
                yield member

    def _records(self, where: str, document: bytes, read: Callable[[bytes | Raw], Advisory]) -> Iterator[Advisory]:
        try:
            records = records_in(document)
        except _UNREADABLE as error:
            self._note(f"{where}: {_problem(error)}")
            return
        for number, record in enumerate([document] if records is None else records, 1):
            try:
                yield read(record)
            except _UNREADABLE as error:
                self._note(f"{where}{'' if records is None else f', record {number}'}{_id(record)}: {_problem(error)}")

    def _note(self, problem: str) -> None:
        self.malformed_count += 1
        if len(self.malformed) < NAMED:
            self.malformed.append(problem)


def _documents(member: Member) -> Iterator[tuple[str, bytes]]:
    """A file holds a document on each line if its name says so or its first line is one. Otherwise it is one."""
    number, line = 1, member.line()
    while line.isspace():
        number, line = number + 1, member.line()
    named_lines = member.name.lower().removesuffix(".gz").endswith(_JSON[1:])
    if line.strip() in (b"[", b"{") or (line and not named_lines and not _is_json(line)):
        yield member.name, b"".join([line, *member.chunks()])
        return
    while line:
        following = member.line()
        if not line.isspace():
            yield (f"{member.name}, line {number}" if following or number > 1 else member.name), line
        number, line = number + 1, following


def _is_json(data: bytes) -> bool:
    try:
        msgspec.json.decode(data, type=Raw)
    except _UNREADABLE:
        return False
    return True


class _Named(Struct):
    id: str = ""
    cve: "_Named | None" = None


def _id(record: bytes | Raw) -> str:
    try:
        named = msgspec.json.decode(record, type=_Named)
    except _UNREADABLE:
        return ""
    name = (named.cve or named).id[:40]
    return f" ({name})" if name else ""


def _problem(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "the text is not UTF-8"
    return "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
