"""Reading the rule files that a team already has into a mind. Nothing in them is run, and no include is followed."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from mindpack import git
from mindpack.context import Context
from mindpack.errors import InputError, LimitError, MindpackError, NotFoundError, UsageError
from mindpack.files import PathLike, read_text, real, touching
from mindpack.hosts.extracting import extract
from mindpack.hosts.files import FILE_LIMIT, archived
from mindpack.hosts.ownership import project_lock
from mindpack.hosts.reconcile import FIELD, Absorbed, Line, absorb, keep_private, sources
from mindpack.hosts.skills import metadata_of, read_family
from mindpack.hosts.targets import is_ours
from mindpack.project.settings import read_settings
from mindpack.records.graph import check_procedure
from mindpack.records.kinds import KINDS, PROCEDURE, kind_named, kind_of
from mindpack.records.model import Record
from mindpack.screen.findings import Finding, screen_knowledge
from mindpack.several import Several, several
from mindpack.store.folder import DEFAULT_NAME
from mindpack.store.transaction import Transaction

_RULE_FILE = re.compile(
    r"(?:agents|claude|gemini|skill|instructions|learnings|gotchas)\.md$|lessons[\w-]*\.md$|\.mdc$"
    r"|\.(?:cursor|windsurf|cline)rules$|(?:^|/)(?:rules|\.clinerules|steering)/.*\.md$",
    re.I,
)
#: The name of a file outside the project.
_ELSEWHERE = re.compile(r"(.+) \(([0-9a-f]{8})\)")
_TEXT_SUFFIXES = ("", ".md", ".mdc", ".mdx", ".markdown", ".txt")
#: Other people's code and tools' folders, which are not the project's rules even where they are committed.
_NOT_ENTERED = frozenset(
    ".git .hg .mind .venv venv site-packages node_modules bower_components apm_modules vendor worktrees".split()
)


class NotTaken(Struct, frozen=True):
    file: str
    #: Zero for a whole file.
    line: int
    reason: str
    text: str = ""


class Ingested(Absorbed, kw_only=True):
    files: list[str]
    #: Those of the files whose records stay in this mind.
    private: list[str]
    #: How many records of each kind were added.
    counts: dict[str, int]
    not_taken: list[NotTaken]
    findings: list[Finding]
    dry_run: bool
    #: What else this led to, outside the mind.
    notes: list[str] = field(default_factory=list)


def ingest(context: Context, paths: Several[PathLike], dry_run: bool, share: bool) -> Ingested:
    reading = _Reading(context.folder.project, scoping=context.folder.path.name == DEFAULT_NAME, share=share)
    for path in several(paths):
        reading.take(Path(os.path.abspath(Path(path).expanduser())))
    if reading.empty and not (context.folder.exists() and context.read(reading.gone)):
        unread = [f"{item.file}: {item.reason}. {item.text}".strip() for item in reading.not_taken[:10]]
        raise NotFoundError(
            "\n  ".join(["There are no rule files there that can be read.", *unread]),
            "Folders are searched for AGENTS.md, CLAUDE.md, SKILL.md, Cursor rules, Copilot instructions and "
            "lessons that git does not ignore. Name any other Markdown file itself.",
        )
    flagged = reading.screen()

    def plan(transaction: Transaction) -> Ingested:
        files, passed = reading.new_to(transaction)
        archive = [(line.cause, line.record, record) for line, record in archived(transaction, FIELD.encode())]
        done = absorb(transaction.workspace, {name: [] for name in reading.gone(transaction)} | files, archive)
        done.updated += keep_private(transaction.workspace, reading.is_untracked)
        names = list(reading.files)
        transaction.log("ingest", f"ingested {names[0] if len(names) == 1 else f'{len(names):,} files'}")
        added = Counter(taken.kind for taken in done.added)
        # A finding's id depends on its record's, so the records are screened again now that they have ids.
        again = [taken for taken in (*done.added, *done.updated) if f"{taken.file}:{taken.line}" in flagged]
        records = [transaction.workspace.table(kind_named(taken.kind)).record(taken.id) for taken in again]
        return Ingested(
            **asdict(done),
            files=names,
            private=[name for name, lines in files.items() if any(line.private for line in lines)],
            counts={kind.plural: added[kind.name] for kind in KINDS},
            not_taken=[*reading.not_taken, *passed],
            findings=_screened(records),
            dry_run=dry_run,
        )

    report, notes = context.change(plan, dry_run=dry_run, create=True)
    return replace(report, dry_run=dry_run, notes=report.notes + notes)


class _Reading:
    """The records of some files, by each file's name in the mind."""

    def __init__(self, project: Path, *, scoping: bool, share: bool) -> None:
        self.files: dict[str, list[Line]] = {}
        self.not_taken: list[NotTaken] = []
        self._project, self._root = project, real(project)
        self._scoping, self._share = scoping, share
        #: For each family of skills that `sync` wrote, the pack that it came from, if any.
        self._families: dict[str, str] = {}
        self._routers: set[str] = set()
        #: The router of each state's skill.
        self._states: dict[str, str] = {}
        #: The folders that were named, and every folder below them by its digest.
        self._tops: list[Path] = []
        self._folders: dict[str, Path] = {}

    @property
    def empty(self) -> bool:
        return not (self.files or self._states)

    @cached_property
    def _trackable(self) -> set[str]:
        return git.trackable(self._root) if self._root.is_dir() else set()

    def is_untracked(self, name: str) -> bool:
        """Whether a file, by its name in the mind, lies outside the project or is one that git would not commit."""
        if name in self._trackable:
            return False
        return bool(_ELSEWHERE.fullmatch(name)) or os.path.exists(self._root / name)

    def _lines(self, name: str, found: Iterable[tuple[int, Record]]) -> list[Line]:
        untracked = name not in self._trackable
        return [
            Line(name, line, record, untracked=untracked, shared=untracked and self._share) for line, record in found
        ]

    def take(self, path: Path) -> None:
        """A file that was named must be readable. One that was found in a folder is passed over if it is not."""
        if path.is_relative_to(self._project) and not git.is_in_tree(path, self._root):
            raise InputError(
                f"{path} is a link that leads out of the project's files.", "Name the file that it leads to."
            )
        if not path.is_dir():
            self._read(path)
            return
        for found in self._below(path):
            try:
                self._read(found)
            except MindpackError as error:
                self.not_taken.append(NotTaken(self._name(found), 0, "cannot be read", error.message))

    def _below(self, folder: Path) -> Iterator[Path]:
        top = real(folder)
        self._tops.append(top)
        tracked = [self._root / name for name in self._trackable if name.lower().endswith((".md", ".mdc", "rules"))]
        tracked = [path for path in tracked if path.is_relative_to(top) and os.path.lexists(path)]
        # A folder of which git has no rule file was named for what git does not have.
        files = sorted(tracked) if tracked or top == self._root else self._walk(top)
        markdown = []
        for path in files:
            if _NOT_ENTERED.intersection(path.relative_to(top).parts[:-1]):
                continue
            if not (_RULE_FILE.search(path.relative_to(top.parent).as_posix()) or path.suffix.lower() == ".md"):
                continue
            if not real(path).is_relative_to(top):
                self.not_taken.append(NotTaken(path.name, 0, "a symlink that leads out of the folder"))
            elif tracked and self._name(path) not in self._trackable:
                self.not_taken.append(NotTaken(path.name, 0, "a symlink to a file that git ignores"))
            else:
                markdown.append(path)
        known = [path for path in markdown if _RULE_FILE.search(path.relative_to(top.parent).as_posix())]
        # Someone who names a folder of plain Markdown files means those.
        return iter(known if known or top == self._root else markdown)

    def _walk(self, top: Path) -> Iterator[Path]:
        for parent, folders, names in os.walk(top):
            self._folders[_digest(parent)] = Path(parent)
            folders[:] = sorted(name for name in set(folders) - _NOT_ENTERED if not git.is_root(Path(parent, name)))
            yield from (Path(parent, name) for name in sorted(names))

    def _name(self, path: Path) -> str:
        """The path in the project or, for a file elsewhere, its name and a digest of its folder."""
        found = real(path)
        if found.is_relative_to(self._root):
            name = found.relative_to(self._root).as_posix()
        else:
            name = f"{found.name} ({_digest(found.parent)})"
        return name.encode(errors="replace").decode()

    def _read(self, path: Path) -> None:
        name = self._name(path)
        if name in self.files:
            return
        if path.suffix.lower() not in _TEXT_SUFFIXES and not _RULE_FILE.search(path.name):
            raise UsageError(f"{path} is not Markdown or a rule file.", "A pack goes in with `mindpack import`.")
        text = _text(path)
        metadata = metadata_of(text)
        if "mindpack-procedure" in metadata:
            self._family(path, name, text, str(metadata.get("mindpack-pack", "")))
        elif "mindpack-router" in metadata:
            self._states[name] = str(metadata["mindpack-router"])
        else:
            folders = real(path).parents
            inside = [folder for folder in folders if folder.is_relative_to(self._root) and folder != self._root]
            nested = self._scoping and bool(inside) and not any((folder / ".git").exists() for folder in inside)
            extracted = extract(text, name if nested else path.name, nested=nested)
            self.files[name] = self._lines(name, ((found.line, found.record) for found in extracted.found))
            self.not_taken += [NotTaken(name, passed.line, passed.reason, passed.text) for passed in extracted.passed]

    def _family(self, path: Path, name: str, text: str, pack: str) -> None:
        skills = real(path).parent.parent

        def sibling(skill: str) -> str:
            found = Path(os.path.realpath(skills / skill / "SKILL.md"))
            hidden = name in self._trackable and self._name(found) not in self._trackable and found.exists()
            if hidden or not found.is_relative_to(skills):
                raise InputError(f"the skill {skill} leads out of its folder.")
            return _text(found)

        try:
            record = read_family(text, sibling)
            check_procedure(replace(record, procedure_id=record.name))
        except InputError as error:
            raise InputError(f"{path}: {error.message}", error.hint) from None
        self.files[name], self._families[name] = self._lines(name, [(1, record)]), pack
        self._routers.add(path.parent.name)

    def gone(self, transaction: Transaction) -> list[str]:
        """The files that were ingested from below the named folders, and have since been deleted or renamed."""

        def is_gone(name: str) -> bool:
            elsewhere = _ELSEWHERE.fullmatch(name)
            if elsewhere and elsewhere[2] not in self._folders:
                return False
            path = self._folders[elsewhere[2]] / elsewhere[1] if elsewhere else self._root / name
            # A skill of ours may be missing only because a sync took it away.
            return any(map(path.is_relative_to, self._tops)) and not os.path.exists(path) and not is_ours(name)

        workspace = transaction.workspace
        records = (record for kind in KINDS for record in workspace.table(kind).records()) if self._tops else ()
        return sorted(filter(is_gone, {name for _, name in sources(workspace, records)} - self.files.keys()))

    def screen(self) -> set[str]:
        """The file and line of each record with a finding. What looks like a takeover is to wait as a draft."""
        lines = {f"{line.file}:{line.line}": line for own in self.files.values() for line in own}
        named = [replace(line.record, **{kind_of(line.record).id_field: place}) for place, line in lines.items()]
        findings = _screened(named)
        for finding in findings:
            if finding.category == "takeover" and finding.record in lines:
                lines[finding.record].doubt = f"a draft until you approve it: {finding.rule}"
        return {finding.record for finding in findings}

    def new_to(self, transaction: Transaction) -> tuple[dict[str, list[Line]], list[NotTaken]]:
        """Leaves out the families that were synced from this very mind, or from a pack of its own or its project's."""
        files = dict(self.files)
        passed = [
            NotTaken(name, 0, "one state of a procedure", f"Ingest its router, the skill {router}.")
            for name, router in self._states.items()
            if router not in self._routers
        ]
        if self._families:
            records = transaction.workspace.table(PROCEDURE).records()
            ingested = {(record.headline, file) for record, file in sources(transaction.workspace, records)}
            headlines, packs = {record.headline for record in records}, _packs_of(transaction)
            for name, pack in self._families.items():
                headline = files[name][0].record.headline
                if pack in packs or (headline in headlines and (headline, name) not in ingested):
                    del files[name]
                    passed.append(NotTaken(name, 0, "written by `mindpack sync`"))
        return files, passed


def _packs_of(transaction: Transaction) -> set[str]:
    """Those that the mind has or had, and those that its project wants or locks."""
    path, lock = transaction.folder.settings, project_lock(transaction)
    return {
        *transaction.workspace.ledger.packs,
        *(release.name for release in transaction.past_releases()),
        *read_settings(transaction.read(path), path).packs,
        *((*lock.packs, *lock.revoked) if lock else ()),
    }


def _screened(records: list[Record]) -> list[Finding]:
    return screen_knowledge({kind: [record for record in records if type(record) is kind.type] for kind in KINDS})


def _digest(folder: PathLike) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()[:8]


def _text(path: Path) -> str:
    with touching(path, "read"):
        size = path.stat().st_size
    if not path.is_file():
        raise InputError(f"{path} is not a regular file.", "Name a file or a folder.")
    if size > FILE_LIMIT:
        raise LimitError(f"{path} has {size:,} bytes, and the limit is {FILE_LIMIT:,}.", "Split it into several files.")
    text = read_text(path)
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text.", "Save the file as UTF-8.")
    return text.replace("\r\n", "\n")
