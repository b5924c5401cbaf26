"""The agent hosts' files in a project, read and written within a transaction and never outside the project."""

import hashlib
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from mindpack import git
from mindpack.errors import InputError, MindpackError
from mindpack.files import decode_text, real, touching
from mindpack.hosts.blocks import blanked, has_markers
from mindpack.hosts.extracting import extract
from mindpack.hosts.frontmatter import FrontMatter
from mindpack.hosts.identity import gist
from mindpack.hosts.mending import Mender
from mindpack.hosts.targets import CLAUDE_FILES, OWNED, SHARED, Page
from mindpack.hosts.updating import STALE, Update, purged, updated
from mindpack.records.kinds import kind_named
from mindpack.records.model import Record
from mindpack.records.reading import read_record
from mindpack.state.changes import Archived
from mindpack.store.transaction import Transaction

#: The largest file of rules that is parsed.
FILE_LIMIT = 2 * 1024 * 1024


class FileChange(Struct, frozen=True):
    path: str
    #: "created", "updated", "deleted" or "unchanged".
    action: str
    #: Why the file could not be brought up to date.
    problem: str = ""
    #: Where the file was saved first, if a person's text may have been replaced.
    copy: str = ""
    #: The labels of the entries that were taken out of it.
    removed: tuple[str, ...] = ()


def archived(transaction: Transaction, cue: bytes) -> Iterator[tuple[Archived, Record]]:
    """The archive's lines that hold `cue`, oldest first. Other programs may write there, so odd lines are passed."""
    data = transaction.read(transaction.folder.archive)
    for line in data.split(b"\n") if cue in data else ():
        if cue in line:
            with suppress(msgspec.DecodeError, UnicodeDecodeError, MindpackError):
                found = msgspec.json.decode(line, type=Archived)
                yield found, read_record(kind_named(found.kind), found.record, "The archive")


class HostFiles:
    """If `lenient`, a file that can't be used is reported as a problem, and the others go on."""

    def __init__(self, transaction: Transaction, *, lenient: bool = False) -> None:
        self._transaction, self._lenient = transaction, lenient
        self._root = real(transaction.folder.project)
        self._said: dict[Path, set[str]] = {}
        self._emptied: list[Path] = []
        self._hard_linked: dict[tuple[int, int], Path] = {}

    def _real(self, path: str) -> Path:
        """One name for each file, whichever symlinks or hard links lead to it."""
        found = real(self._root / path)
        try:
            status = found.stat()
        except OSError:
            return found
        if status.st_nlink == 1 or not git.is_in_tree(found, self._root):
            return found
        return self._hard_linked.setdefault((status.st_dev, status.st_ino), found)

    def require_inside(self, path: str) -> Path:
        found = self._real(path)
        if not git.is_in_tree(found, self._root) or found.is_relative_to(real(self._transaction.folder.path)):
            raise InputError(
                f"{path} leads, through a symlink, outside the project's own files.",
                "Replace the link with a file or folder, or drop that target with `mindpack sync --drop TARGET`.",
            )
        if os.path.lexists(found) and not found.is_file():
            raise InputError(f"{path} is not a regular file.", "Move it away.")
        return found

    def _text(self, path: str) -> str:
        data = self._transaction.read(self.require_inside(path))
        if b"\0" in data:
            raise InputError(f"{path} is not UTF-8 text.", "Save the file as UTF-8.")
        decode_text(data, path)
        return data.decode()

    # What planning asks

    def text(self, path: str) -> str:
        """Empty for a file that can't be used. Writing to it is what fails."""
        try:
            return self._text(path)
        except MindpackError:
            return ""

    def exists(self, path: str) -> bool:
        return os.path.exists(self._root / path)

    def same(self, one: str, other: str) -> bool:
        return self._real(one) == self._real(other)

    def name(self, path: str) -> str:
        return Path(os.path.relpath(self._real(path), self._root)).as_posix()

    def said(self, path: str) -> set[str]:
        if (found := self._real(path)) not in self._said:
            self._said[found] = self._advice(path)
        return self._said[found]

    def _advice(self, path: str) -> set[str]:
        text = blanked(self.text(path).removeprefix("\ufeff").replace("\r\n", "\n"))
        if len(text) > FILE_LIMIT or not FrontMatter(text).body.strip():
            return set()
        return {gist(found.record) for found in extract(text, path, nested=True).found}

    def matching(self, pattern: str) -> list[str]:
        return sorted(path.relative_to(self._root).as_posix() for path in self._root.glob(pattern))

    # Writing

    def ours(self) -> list[str]:
        """The files in which text of ours may be."""
        return [*filter(self.exists, SHARED), *(path for pattern in OWNED for path in self.matching(pattern))]

    def with_blocks(self) -> set[str]:
        return {path for path in self.ours() if has_markers(self.text(path))}

    def apply(
        self, pages: Sequence[Page], mender: Mender, *, force: bool, frozen: Collection[str] = ()
    ) -> list[FileChange]:
        """Writes the pages, and takes our text out of every other file. Two names of one file count once.

        The files in `frozen` are only reported. Unless it is lenient, another mind's entries are replaced too.
        """
        wanted: dict[Path, tuple[str, Page | None]] = {}
        for path, page in (*((page.path, page) for page in pages), *((path, None) for path in self.ours())):
            wanted.setdefault(self._real(path), (path, page))
        changes = []
        for path, page in wanted.values():
            try:
                text = self._text(path) if page else self.text(path)
            except MindpackError as error:
                if not self._lenient:
                    raise
                changes.append(FileChange(path, "unchanged", f"cannot be written ({error.message.rstrip('.')})"))
                continue
            update = updated(path, text, page, mender, owned=path not in SHARED, force=force, asked=not self._lenient)
            if path in frozen and update.text != text:
                update = Update(text, update.drift or STALE)
            if page or update.drift or update.text != text:
                changes.append(self._write(path, text, update))
        return changes

    def mend(self, mender: Mender, *, flag: bool = False) -> list[FileChange]:
        texts = {path: self.text(path) for path in self.ours()}
        updates = {
            path: purged(path, text, mender, owned=path not in SHARED, flag=flag) for path, text in texts.items()
        }
        return [self._write(path, texts[path], new) for path, new in updates.items() if new.text != texts[path]]

    def _write(self, path: str, text: str, update: Update) -> FileChange:
        if update.text == text:
            return FileChange(path, "unchanged", update.drift)
        found, copy = self.require_inside(path), ""
        if update.lossy:
            name = f"{hashlib.sha256(text.encode()).hexdigest()[:8]}-{found.name}.txt"
            copy = str(self._transaction.folder.own / "replaced" / name)
            self._transaction.write(Path(copy), text.encode())
        # The commit empties a file, so that its text is gone even if deleting it fails.
        self._transaction.write(found, update.text.encode())
        linked = (self._root / path).is_symlink() or found in self._hard_linked.values()
        linked = linked or any(self.same(path, name) for name in CLAUDE_FILES)
        if not update.text and not linked:
            self._emptied.append(found)
            return FileChange(path, "deleted", update.drift, copy, update.removed)
        return FileChange(path, "updated" if found.exists() else "created", update.drift, copy, update.removed)

    def delete_emptied(self) -> None:
        """To be called after the commit. A skill's folder goes too, if nothing else is in it."""
        for path in self._emptied:
            with touching(path, "delete"):
                if path.exists() and not path.stat().st_size:
                    path.unlink()
            if path.name == "SKILL.md":
                with suppress(OSError):
                    path.parent.rmdir()
