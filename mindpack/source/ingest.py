"""Reading the rule files and skills that a team already has into a mind. No include is followed."""

import hashlib
import os
import re
from collections import Counter
from functools import cached_property
from pathlib import Path

from msgspec import field
from msgspec.structs import asdict, replace

from mindpack import git
from mindpack.context import Context
from mindpack.errors import InputError, NotFoundError, UsageError
from mindpack.files import PathLike, real
from mindpack.project.written import WrittenFiles
from mindpack.records.kinds import KINDS, by_kind, kind_of
from mindpack.records.model import SKILL_FILE, Procedure
from mindpack.screen.findings import Finding, screen_knowledge
from mindpack.several import Several, several
from mindpack.source.reader import DOCUMENT, Contents, NotTaken, read_document, read_folder, walk
from mindpack.source.reconcile import Line, Reconciled, ingested_files, keep_private, reconcile
from mindpack.store.folder import TEAM_FOLDER
from mindpack.store.transaction import Transaction

#: What is read in a project's root, where most Markdown is for people.
_FOR_AGENTS = re.compile(
    r"(?:agents|claude|gemini|instructions|learnings|gotchas)\.md$|lessons[\w-]*\.md$|\.mdc$"
    r"|\.(?:cursor|windsurf|cline)rules$|(?:^|/)(?:rules|\.clinerules|steering|solutions)/.*\.md$",
    re.I,
)
#: The name of a file outside the project.
_ELSEWHERE = re.compile(r"(.+) \(([0-9a-f]{8})\)")


class Ingested(Reconciled, kw_only=True):
    files: list[str]
    #: Those of the files whose records stay in this mind.
    private: list[str]
    #: How many records of each kind were added.
    counts: dict[str, int]
    not_taken: list[NotTaken]
    findings: list[Finding]
    dry_run: bool = False
    #: What else this led to, outside the mind.
    notes: list[str] = field(default_factory=list)


def ingest(context: Context, paths: Several[PathLike], dry_run: bool, share: bool) -> Ingested:
    written = context.read(WrittenFiles, required=False)
    reading = _Ingestion(context.folder.project, written, share)
    for path in several(paths):
        reading.take(Path(os.path.abspath(Path(path).expanduser())))
    before = (
        context.read(lambda transaction: ingested_files(transaction.workspace), required=False)
        if not reading.read
        else ()
    )
    if not reading.read and not any(map(reading.is_gone, before)):
        unread = [f"{item.file}: {item.reason}" for item in reading.not_taken if DOCUMENT.search(item.file)]
        raise NotFoundError(
            "\n  ".join(["There are no rule files there that can be read.", *unread[:10]]),
            "A project is searched for AGENTS.md, CLAUDE.md, skills, Cursor rules, Copilot instructions and lessons "
            "that git does not ignore. Name any other Markdown file or folder itself.",
        )
    findings = reading.screen()

    def plan(transaction: Transaction) -> Ingested:
        done = reconcile(transaction, reading.lines, reading.is_gone)
        done.updated += keep_private(transaction.workspace, reading.is_untracked)
        names = list(reading.read)
        transaction.log("ingest", f"ingested {names[0] if len(names) == 1 else f'{len(names):,} files'}")
        added, new = Counter(taken.kind for taken in done.added), {taken.id for taken in (*done.added, *done.updated)}
        return Ingested(
            **asdict(done),
            files=names,
            private=[name for name, lines in reading.lines.items() if any(line.private for line in lines)],
            counts={kind.plural: added[kind.name] for kind in KINDS},
            not_taken=reading.not_taken,
            findings=[finding for finding in findings if finding.record in new],
        )

    report, notes = context.change(plan, dry_run=dry_run, create=True)
    return replace(report, dry_run=dry_run, notes=notes)


class _Ingestion:
    def __init__(self, project: Path, written: WrittenFiles, share: bool) -> None:
        #: The records of each document and skill, by its name in the mind.
        self.lines: dict[str, list[Line]] = {}
        self.read: dict[str, None] = {}
        self.not_taken: list[NotTaken] = []
        self._project, self._root, self._written, self._share = project, real(project), written, share
        #: The folders that were named, and every folder below those outside the project by its digest.
        self._tops: list[Path] = []
        self._folders: dict[str, Path] = {}
        self._first_to_say: dict[str, str] = {}

    @cached_property
    def _trackable(self) -> set[str]:
        return git.trackable(self._root) if self._root.is_dir() else set()

    def take(self, path: Path) -> None:
        """A file that was named must be readable. One that was found in a folder is listed if it is not."""
        if path.is_relative_to(self._project) and not git.is_in_tree(path, self._root):
            raise InputError(
                f"{path} is a link that leads out of the project's files.", "Name the file that it leads to."
            )
        found = real(path.parent if path.name == SKILL_FILE and path.exists() else path)
        inside = found.is_relative_to(self._root)
        if found.is_dir():
            root = self._root if inside else found
            self._note(root, self._read_folder(root, found))
        elif DOCUMENT.search(found.name) or found.suffix.lower() in ("", ".txt"):
            root = self._root if inside else found.parent
            name = found.relative_to(root).as_posix()
            self._note(root, Contents(read_document(found, name), [name]))
        else:
            raise UsageError(f"{path} is not Markdown or a rule file.", "A pack goes in with `mindpack import`.")

    def _read_folder(self, root: Path, folder: Path) -> Contents:
        self._tops.append(folder)
        top = "/".join(folder.relative_to(root).parts)
        start = f"{top}/" if top else ""
        paths = [name for name in self._trackable if name.startswith(start)] if root == self._root else []
        paths = [name for name in paths if name[-1] != "/" and os.path.lexists(root / name)]
        # A folder of which git has no document was named for what git does not have.
        if folder != self._root and not any(map(DOCUMENT.search, paths)):
            paths = [start + name for name in walk(folder)]
            self._folders |= {_digest(parent): parent for parent in {(root / name).parent for name in paths} | {folder}}

        if root == self._root and any(name.startswith(f"{TEAM_FOLDER}/") for name in paths):
            self.not_taken.append(NotTaken(TEAM_FOLDER, "mindpack's own"))
            paths = [name for name in paths if not name.startswith(f"{TEAM_FOLDER}/")]

        def passed_over(path: str) -> str:
            if root == self._root and self._written.is_ours(path):
                return "mindpack's own"
            is_skill = (root / path).is_dir()
            return (
                ""
                if folder != self._root or is_skill or _FOR_AGENTS.search(path)
                else "no host's file: name it to have it read"
            )

        return read_folder(root, paths, top=top, toml=False, passed_over=passed_over, lenient=True)

    def _name(self, path: Path) -> str:
        """The path in the project or, for a file elsewhere, its name and a digest of its folder."""
        if path.is_relative_to(self._root):
            return path.relative_to(self._root).as_posix()
        return f"{path.name} ({_digest(path.parent)})"

    def _note(self, root: Path, contents: Contents) -> None:
        self.not_taken += contents.not_taken
        self.read |= dict.fromkeys(self._name(root / file) for file in contents.files)
        in_skills = tuple(f"{one.folder}/" for one in contents.records if one.folder)
        lines: dict[str, list[Line]] = {
            self._name(root / file): [] for file in contents.files if not file.startswith(in_skills)
        }
        for one in contents.records:
            is_skill = isinstance(one.record, Procedure)
            name = self._name(root / one.file / SKILL_FILE if is_skill else root / one.file)
            untracked = name not in self._trackable
            lines.setdefault(name, []).append(Line(name, one.line, one.record, untracked, untracked and self._share))
        for name, own in lines.items():
            said = [(line.record.claim, line.record.paths, line.record.activation) for line in own]
            twin = (
                self._first_to_say.setdefault(repr((said, [line.private for line in own[:1]])), name) if own else name
            )
            if twin != name and not isinstance(own[0].record, Procedure):
                self.not_taken.append(NotTaken(name, f"the same as {twin}"))
                own = []
            self.lines[name] = own

    def is_untracked(self, name: str) -> bool:
        """Whether a file, by its name in the mind, lies outside the project or is one that git would not commit."""
        if name in self._trackable:
            return False
        return bool(_ELSEWHERE.fullmatch(name)) or os.path.exists(self._root / name)

    def is_gone(self, name: str) -> bool:
        """Whether a file from below the named folders is deleted or renamed, or was now read as part of a skill."""
        elsewhere = _ELSEWHERE.fullmatch(name)
        if elsewhere and elsewhere[2] not in self._folders:
            return False
        path = self._folders[elsewhere[2]] / elsewhere[1] if elsewhere else self._root / name
        return any(map(path.is_relative_to, self._tops)) and (name in self.read or not os.path.exists(path))

    def screen(self) -> list[Finding]:
        """What looks like a takeover is to wait as a draft."""
        lines = {(kind_of(line.record).name, line.record.id): line for own in self.lines.values() for line in own}
        findings = screen_knowledge(by_kind(line.record for line in lines.values()))
        for finding in findings:
            if finding.category == "takeover" and (line := lines.get((finding.kind, finding.record))):
                line.doubt = f"a draft until you approve it: {finding.rule}"
        return findings


def _digest(folder: PathLike) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()[:8]
