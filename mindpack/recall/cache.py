"""A mind's search index: a cache that follows the files, whoever writes them.

Each file has an index in a folder of its own, with a small state file that says which version of the file it holds and
what the index files look like. While those agree a search reads no JSON. When the file changes, only the records whose
bytes changed are indexed again, and a log is read from where it ended. The state file is removed before the index is
touched and written last, so an update that was cut short, like any damage, leads to a rebuild.
"""

import os
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta, Struct

from mindpack import headroom
from mindpack.context import Context
from mindpack.errors import InputError, NotFoundError, StoreError
from mindpack.files import give_to_folders_owner, locked, make_folder, touching
from mindpack.limits import MIB
from mindpack.recall.index import Index, IndexWriter
from mindpack.records.kinds import KINDS, WARNING
from mindpack.store.folder import EPISODES_FILE, FACTS_FILE

if TYPE_CHECKING:
    from mindpack.recall.changes import Update

_OTHER_FILES = {"example": WARNING.file, "class": WARNING.file, "fact": FACTS_FILE, "episode": EPISODES_FILE}
#: The file that each index follows.
_FILES = {kind.name: kind.file for kind in KINDS} | _OTHER_FILES
#: A file up to this size is indexed in about the time that a process takes to start.
_SMALL_BYTES = MIB
#: Raised whenever documents or terms change their form, so that older caches are rebuilt.
_FORMAT = 12
#: The memory that indexing takes at most: for the writer and its threads, and for each byte of the file.
_INDEXER_BYTES = 48 * MIB
_BYTES_A_BYTE = 12
#: File times move in ticks. A second write within one tick would leave the same stamp.
_TICK_NS = 12_000_000

#: Size, times of change and inode: stricter than the journal's stamp, since a false alarm here costs little.
_Stamp = tuple[int, int, int, int] | None


class _State(Struct):
    format: int
    source: _Stamp
    folder: Annotated[str, Meta(pattern=r"\A[0-9a-f]{8}\Z")]
    files: dict[str, tuple[int, int]]
    documents: int
    problems: tuple[str, ...]


class MindIndexes:
    """Every call answers for the files as they are now. Threads can share it.

    No index is updated while waiting for the mind's lock, so a change that holds it can search too, and sees the
    files as they were before it.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self._folder = folder = context.folder
        self._journal, self._memory = str(folder.journal), str(folder.memory)
        self._indexes = {
            name: _CachedIndex(folder.memory / file, folder.cache / "search" / name) for name, file in _FILES.items()
        }

    def indexes(self, *names: str) -> list[Index]:
        """The indexes of "rule", "warning", "procedure", "doubt", "fact", "episode", "example" or "class"."""
        self._context.catch_up()
        if not os.path.isdir(self._memory):
            self._folder.require()
        if os.access(self._journal, os.F_OK):
            # Reading finishes a commit that was cut short.
            self._context.read(lambda transaction: None)
        chosen = [self._indexes[name] for name in names]
        if stale := [index for index in chosen if index.is_stale()]:
            self._folder.check_links()
        for index in stale:
            index.refresh()
        return [index.index for index in chosen]

    def ready(self, *names: str) -> list[Index]:
        """The same without waiting. A large file that has changed counts as empty while another process indexes it."""
        self._context.catch_up()
        if not self.exist() or os.access(self._journal, os.F_OK):
            return [Index() for _ in names]
        self._folder.check_links()
        chosen = [self._indexes[name] for name in names]
        if late := [index for index in chosen if not index.refresh_if_quick()]:
            _index_elsewhere(late)
        return [Index() if index in late else index.index for index in chosen]

    def exist(self) -> bool:
        return os.path.isdir(self._memory)

    def problems(self) -> tuple[str, ...]:
        """The lines of episodes.jsonl that the last search had to skip."""
        return self._indexes["episode"].problems


class _CachedIndex:
    def __init__(self, source: Path, folder: Path) -> None:
        self.problems: tuple[str, ...] = ()
        self.source, self.folder = source, folder
        self._name = str(source)
        self._state_file = folder / "state"
        self._guard = threading.Lock()
        self._stamp: _Stamp = None
        self.index = Index()
        self._in_memory: tuple[IndexWriter, bytes] | None = None

    def is_stale(self) -> bool:
        return self._stamp_now() != self._stamp

    def refresh_if_quick(self) -> bool:
        stamp = self._stamp_now()
        if stamp and stamp[0] > _SMALL_BYTES and self._open(self._state(), stamp) is None:
            return False
        self.refresh(patience=0)
        return True

    def refresh(self, patience: float = 600) -> None:
        """`patience` is how many seconds to wait for another process that is indexing the same file."""
        with self._guard:
            while (stamp := self._stamp_now()) != self._stamp:
                try:
                    self.index = self._load(stamp, patience)
                    self._stamp = stamp
                    break
                except (InputError, NotFoundError):
                    # A file that another program is half way through writing looks broken.
                    time.sleep(0.05)
                    if self._stamp_now() == stamp:
                        raise

    def _stamp_now(self) -> _Stamp:
        try:
            status = os.stat(self._name)
        except FileNotFoundError:
            return None
        except OSError:
            with touching(self._name, "read"):
                raise
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino

    def _load(self, stamp: _Stamp, patience: float) -> Index:
        if stamp is None:
            self.problems = ()
            return Index()
        if (index := self._open(self._state(), stamp)) is not None:
            return index
        headroom.require(_INDEXER_BYTES + _BYTES_A_BYTE * stamp[0], f"Indexing {self._name}")
        time.sleep(min(max(0, stamp[2] + _TICK_NS - time.time_ns()), _TICK_NS) / 1e9)
        # tantivy reports a folder that it cannot write as ValueError. The search then runs from memory.
        with suppress(OSError, ValueError, StoreError), locked(self.folder.with_suffix(".lock"), timeout=patience):
            return self._update_on_disk(self._stamp_now())
        return self._update_in_memory()

    def _state(self) -> _State | None:
        """The state, if the index files are as it describes them."""
        with suppress(OSError, ValueError):
            state = msgspec.msgpack.decode(self._state_file.read_bytes(), type=_State)
            if state.format == _FORMAT and state.files == _listing(self.folder / state.folder):
                return state
        return None

    def _open(self, state: _State | None, stamp: _Stamp) -> Index | None:
        if state is not None and state.source == stamp:
            with suppress(ValueError, OSError):
                index = _stored_index(self.folder / state.folder, state.files)
                # Another process may have begun a rebuild since the state was read.
                if len(index) == state.documents:
                    self.problems = state.problems
                    return index
        return None

    def _update_on_disk(self, stamp: _Stamp) -> Index:
        state = self._state()
        if (index := self._open(state, stamp)) is not None:
            return index
        update = None
        # An index that is up to date and still will not open is damaged.
        if state is not None and state.source != stamp:
            folder = self.folder / state.folder
            update = self._compare((folder / "memo").read_bytes())
            self._state_file.unlink()
        if update is None:
            import shutil

            shutil.rmtree(self.folder, ignore_errors=True)
            # A new name each time, since on Windows files that another process has open outlive the removal.
            folder = self.folder / os.urandom(4).hex()
            # The index holds the text of files that may be private.
            make_folder(self.folder, 0o700)
            make_folder(folder, 0o700)
            update = self._whole()
        writer = IndexWriter(folder)
        if not update.empty:
            writer.update(update.remove, update.add)
        (folder / "memo").write_bytes(update.memo)
        index, self.problems = writer.index(), update.problems
        state = _State(_FORMAT, stamp, folder.name, _listing(folder), len(index), update.problems)
        self._state_file.write_bytes(msgspec.msgpack.encode(state))
        for path in (self._state_file, *folder.iterdir()):
            give_to_folders_owner(path)
        return index

    def _update_in_memory(self) -> Index:
        earlier, self._in_memory = self._in_memory, None
        update = self._compare(earlier[1]) if earlier else None
        writer, update = (earlier[0], update) if earlier and update else (IndexWriter(), self._whole())
        writer.update(update.remove, update.add)
        self._in_memory, self.problems = (writer, update.memo), update.problems
        return writer.index()

    def _compare(self, memo: bytes) -> "Update | None":
        # A search that the index can answer needs none of this.
        from mindpack.recall.changes import COMPARERS

        return COMPARERS[self.folder.name](self.source, memo)

    def _whole(self) -> "Update":
        update = self._compare(b"")
        assert update is not None
        return update


def _index_elsewhere(indexes: Iterable[_CachedIndex]) -> None:
    from subprocess import DEVNULL, Popen

    paths = [str(path) for index in indexes for path in (index.source, index.folder)]
    # With -P, no module comes from the working folder, which may be a stranger's clone.
    command = [sys.executable, "-P", "-m", __name__, *paths]
    Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)


def _stored_index(folder: Path, files: Iterable[str]) -> Index:
    if os.access(folder, os.W_OK):
        return IndexWriter(folder).index()
    from tempfile import TemporaryDirectory

    # tantivy writes a lock file even to read. Its files stay mapped once they are open, so the links can go at once.
    with TemporaryDirectory() as links:
        for name in files:
            os.symlink(folder / name, os.path.join(links, name))
        return IndexWriter(Path(links)).index()


def _listing(folder: Path) -> dict[str, tuple[int, int]]:
    with os.scandir(folder) as entries:
        found = {entry.name: entry.stat() for entry in entries if not entry.name.endswith(".lock")}
    return {name: (status.st_size, status.st_mtime_ns) for name, status in found.items()}


def indexes_as_they_are(context: Context) -> MindIndexes:
    """For use under the mind's lock, where nothing may start another change."""
    return MindIndexes(context.alone())


if __name__ == "__main__":
    for source, target in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        _CachedIndex(Path(source), Path(target)).refresh()
