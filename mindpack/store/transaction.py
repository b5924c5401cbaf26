"""Reading a mind as of one moment, and committing a plan made from it."""

import hashlib
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from mindpack import headroom
from mindpack.errors import MindpackError, StoreError
from mindpack.files import PathLike, decode_state, is_executable, locked, touching
from mindpack.keyring.home import find_home
from mindpack.records.kinds import Kind, Knowledge
from mindpack.state.changes import Change, Details
from mindpack.state.ledger import Ledger, Release, decode_ledger
from mindpack.state.table import Table
from mindpack.state.workspace import Workspace
from mindpack.store import journal
from mindpack.store.folder import MindFolder

T = TypeVar("T")


_ATTEMPTS = 5
#: The memory that a file's records take at most, for each of its bytes.
_BYTES_A_BYTE = 8
_LINES = msgspec.json.Encoder()


class Transaction:
    """Everything read is remembered, so that the commit can tell whether another program got in between."""

    def __init__(self, folder: MindFolder, now: str, home: PathLike | None) -> None:
        self.folder = folder
        self.now = now
        self.workspace = Workspace(self, now)
        self.stamps: dict[Path, journal.Stamp] = {}
        #: Other paths that the plan relies on, and when it began.
        self.looked_at: set[str] = set()
        self.started = time.time()
        self._home = home
        self._contents: dict[Path, bytes] = {}
        self._writes: dict[Path, bytes] = {}
        self._appends: dict[Path, bytes] = {}
        self._deletions: set[Path] = set()
        self._executable: dict[Path, bool] = {}
        #: Whether the commit leaves the mind in step with the project's files.
        self.mirrors_checkout = False
        self._packs: dict[str, Knowledge] = {}
        self._pack_files: dict[str, bytes] = {}
        self._ledger: Ledger | None = None
        self._entry: Change | None = None

    def read(self, path: Path) -> bytes:
        """The file as it was when first read. A missing file is an empty one."""
        if path not in self._contents:
            with touching(path, "read"):
                self.stamps[path] = journal.stamp(path)
                self._contents[path] = path.read_bytes() if self.stamps[path] else b""
        return self._contents[path]

    def exists(self, path: Path) -> bool:
        self.read(path)
        return self.stamps[path] is not None

    def current(self, path: Path) -> bytes:
        """The file as the commit will leave it."""
        return b"" if path in self._deletions else self._writes.get(path, self.read(path))

    def write(self, path: Path, data: bytes, *, executable: bool | None = None) -> None:
        """Replaces a whole file at the commit, if that changes it. The file may be outside the mind.

        With `executable`, the file is given that bit or not, and is made even if it is empty.
        """
        self._deletions.discard(path)
        self._writes.pop(path, None)
        if executable is not None and (not self.exists(path) or is_executable(path) not in (executable, None)):
            self._writes[path], self._executable[path] = data, executable
        elif data != self.read(path):
            self._writes[path] = data

    def writes_files(self) -> bool:
        return bool(self._writes or self._deletions)

    def append(self, path: Path, values: Iterable[Any]) -> None:
        """Adds a line of JSON for each value at the commit."""
        if lines := _LINES.encode_lines(values):
            self._appends[path] = self._appends.get(path, b"") + lines

    def delete(self, path: Path) -> None:
        """Deletes a file at the commit, and the folders that this leaves empty."""
        self._writes.pop(path, None)
        self._deletions.add(path)

    def log(self, action: str, summary: str, *, undo: str = "default", undoes: int = 0) -> None:
        """Has the commit enter the workspace's changes, if there are any, in the history."""
        self._entry = Change(0, self.now, action, summary, undo, undoes)

    def history(self) -> list[Change]:
        path, hint = self.folder.history, "Empty that line. Its change can then no longer be undone."
        lines = enumerate(self.read(path).split(b"\n"), 1)
        return [decode_state(line, Change, f"{path}, line {number}", hint) for number, line in lines if line.strip()]

    def rewrite_history(self, changes: Iterable[Change]) -> None:
        """A change's number is its line's, so a line that was emptied stays."""
        lines = {change.number: _LINES.encode(change) for change in changes}
        last = max(self.next_number() - 1, *lines)
        self.write(self.folder.history, b"".join(lines.get(number, b"") + b"\n" for number in range(1, last + 1)))

    def next_number(self) -> int:
        """The number that this transaction's change will have in the history."""
        return len(self.read(self.folder.history).splitlines()) + 1

    def details(self, change: Change) -> Details:
        path = self.folder.details(change.number)
        return decode_state(self.read(path), Details, path, "Restore it to undo this change.")

    def offer_pack(self, sha256: str, data: bytes, knowledge: Knowledge) -> None:
        """Makes a verified pack available to plans. Its file is kept if the ledger comes to name it."""
        self._packs[sha256], self._pack_files[sha256] = knowledge, data

    def pack_file(self, sha256: str) -> bytes:
        return self._pack_files.get(sha256) or self.read(self.folder.pack(sha256))

    def open_pack(self, sha256: str, data: bytes) -> Knowledge:
        """The records of a file that has this digest, which the mind or the lock vouches for."""
        if sha256 not in self._packs:
            self._packs[sha256] = _reopened(data, self._home)
        return self._packs[sha256]

    def load_table(self, kind: Kind) -> Table:
        path = self.folder.records(kind)
        data = self.read(path)
        headroom.require(_BYTES_A_BYTE * len(data), f"Reading {path}")
        return Table(kind, data, str(path))

    def mentions(self, kind: Kind, text: str) -> bool:
        return text.encode(errors="replace") in self.read(self.folder.records(kind))

    def load_ledger(self) -> Ledger:
        self._ledger = decode_ledger(self.read(self.folder.ledger), str(self.folder.ledger))
        return self._ledger

    def is_in_team(self) -> bool:
        return self.folder.mirror.exists()

    def has_pack(self, release: Release) -> bool:
        return release.sha256 in self._packs or self.folder.pack(release.sha256).exists()

    def load_pack(self, release: Release) -> Knowledge:
        if release.sha256 not in self._packs:
            path = self.folder.pack(release.sha256)
            data = self.read(path)
            if hashlib.sha256(data).hexdigest() != release.sha256:
                raise StoreError(
                    f"The mind's copy of {release.name} {release.version} is missing or damaged: {path}",
                    "Import that same file again to restore it.",
                )
            self.open_pack(release.sha256, data)
        return self._packs[release.sha256]

    def past_releases(self) -> Iterable[Release]:
        return [release for change in self.history() for release in change.releases]

    def check_unchanged(self) -> None:
        for path, seen in self.stamps.items():
            if journal.stamp(path) != seen:
                raise journal.ChangedMeanwhileError(path)

    def close(self) -> None:
        """Breaks the cycle with the workspace, so that a large mind is freed without waiting for the collector."""
        del self.workspace

    def _enter(self, entry: Change) -> None:
        details = Details(self.workspace.record_changes(), self.workspace.pack_changes())
        if details.records or details.packs or entry.undoes:
            number = self.next_number()
            releases = tuple(pack.after for pack in details.packs if pack.after)
            facts = {"records": details.count(), "touches_packs": bool(details.packs), "releases": releases}
            self.append(self.folder.history, [msgspec.structs.replace(entry, number=number, **facts)])
            if entry.undo != "never":
                self.write(self.folder.details(number), msgspec.json.encode(details))

    def commit(self) -> None:
        folder, workspace = self.folder, self.workspace
        if self._entry is not None:
            self._enter(self._entry)
        self.append(folder.archive, workspace.archived)
        if self._ledger is not None:
            for installed in self._ledger.packs.values():
                if data := self._pack_files.get(installed.release.sha256):
                    self.write(folder.pack(installed.release.sha256), data)
            if self._ledger != Ledger() or self.read(folder.ledger):
                self.write(folder.ledger, self._ledger.encode())
        for kind, table in workspace.tables.items():
            if table.changed:
                self.write(folder.records(kind), table.render())
        if self._writes or self._appends or self._deletions:
            journal.commit(folder, self._writes, self._appends, self.stamps, self._executable, self._deletions)
        if self.mirrors_checkout:
            folder.note_checkout()


def _reopened(data: bytes, home: PathLike | None) -> Knowledge:
    """The records of a file that was verified when it was imported. Most changes need none, and no cryptography."""
    from mindpack.keyring.releases import ReleaseKeys
    from mindpack.pack.opening import Signed

    return Signed(data).read_knowledge(ReleaseKeys(find_home(home)).unlock)


@contextmanager
def _exclusive(folder: MindFolder) -> Iterator[None]:
    with locked(folder.lock):
        journal.recover(folder)
        yield


def transact(folder: MindFolder, begin: Callable[[], Transaction], plan: Callable[[Transaction], T], write: bool) -> T:
    """Runs `plan` on a steady view of the mind, again if another program got in between, and commits if `write`."""
    folder.check_links()
    attempts = 0
    while True:
        attempts += 1
        # A reader takes the lock only if a commit is under way or was cut short, so it can read a read-only mind.
        # A mind that mindpack never wrote to is locked only once there is a plan, so a refusal leaves no trace.
        lock = (write and folder.own.exists()) or attempts > 1 or folder.journal.exists()
        with _exclusive(folder) if lock else nullcontext():
            transaction = begin()
            try:
                result = plan(transaction)
                if write:
                    with nullcontext() if lock else _exclusive(folder):
                        transaction.commit()
                elif not lock and folder.journal.exists():
                    continue
                else:
                    transaction.check_unchanged()
            except journal.ChangedMeanwhileError:
                if attempts >= _ATTEMPTS:
                    raise
            except MindpackError:
                # A file or a commit that is half written looks broken, so a refusal needs a steady view too.
                steady = all(journal.stamp(path) == seen for path, seen in transaction.stamps.items())
                if attempts >= _ATTEMPTS or (steady and (lock or not folder.journal.exists())):
                    raise
            else:
                return result
            finally:
                transaction.close()
