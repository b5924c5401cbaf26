"""A mind's search index: a cache that follows the files, whoever writes them.

Each file has an index in a folder of its own, with a small state file that says which version of the file it holds and
what the index files look like. While those agree a search reads no JSON. When the file changes, only the records whose
bytes changed are indexed again, and a log is read from where it ended. The state file is removed before the index is
touched and written last, so an update that was cut short, like any damage, leads to a rebuild.
"""

import os
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any
from zlib import crc32

import msgspec
from msgspec import Meta, Struct

from mindpack import headroom
from mindpack.context import Context
from mindpack.errors import InputError, NotFoundError, StoreError
from mindpack.files import give_to_folders_owner, locked, make_folder, read_bytes, touching
from mindpack.limits import MIB
from mindpack.recall.derived import class_of
from mindpack.recall.documents import episode_document, fact_documents, stored_documents
from mindpack.recall.index import Document, Index, IndexWriter
from mindpack.recall.records import WarningSearch, class_document, class_texts, example_documents
from mindpack.records import lenient
from mindpack.records.kinds import KINDS, WARNING, Kind
from mindpack.state.experience import fact_table, read_episode, read_fact
from mindpack.state.table import JsonTable, Table
from mindpack.store.folder import EPISODES_FILE, FACTS_FILE

#: Raised whenever documents or terms change their form, so that older caches are rebuilt.
_FORMAT = 10
_WINDOW_BYTES = 4096
_MOST_PROBLEMS = 20
#: The memory that indexing takes at most: for the writer and its threads, and for each byte of the file.
_INDEXER_BYTES = 48 * MIB
_BYTES_A_BYTE = 12
#: File times move in ticks. A second write within one tick would leave the same stamp.
_TICK_NS = 12_000_000

#: Size, times of change and inode: stricter than the journal's stamp, since a false alarm here costs little.
_Stamp = tuple[int, int, int, int] | None


class _Update(Struct):
    remove: Iterable[str]
    add: Iterable[Document]
    #: What the next update needs to know of this one.
    memo: bytes
    problems: tuple[str, ...] = ()
    empty: bool = False


#: Compares a file with the memo of its last indexing (empty for none). None means that the index must start again.
_Compare = Callable[[Path, bytes], _Update | None]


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
        sources: dict[str, tuple[str, _Compare]] = {kind.name: (kind.file, _compare_records(kind)) for kind in KINDS}
        sources["example"] = WARNING.file, _compare_examples
        sources["class"] = WARNING.file, _compare_classes
        sources["fact"] = FACTS_FILE, _compare_facts
        sources["episode"] = EPISODES_FILE, _compare_episodes
        self._indexes = {
            name: _CachedIndex(folder.memory / file, folder.cache / "search" / name, compare)
            for name, (file, compare) in sources.items()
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

    def exist(self) -> bool:
        return os.path.isdir(self._memory)

    def warning_search(self) -> WarningSearch:
        return WarningSearch(*self.indexes("warning", "example", "class"))

    def problems(self) -> tuple[str, ...]:
        """The lines of episodes.jsonl that the last search had to skip."""
        return self._indexes["episode"].problems


class _CachedIndex:
    def __init__(self, source: Path, folder: Path, compare: _Compare) -> None:
        self.problems: tuple[str, ...] = ()
        self._source, self._folder, self._compare = source, folder, compare
        self._name = str(source)
        self._state_file = folder / "state"
        self._guard = threading.Lock()
        self._stamp: _Stamp = None
        self.index = Index()
        self._in_memory: tuple[IndexWriter, bytes] | None = None

    def is_stale(self) -> bool:
        return self._stamp_now() != self._stamp

    def refresh(self) -> None:
        with self._guard:
            while (stamp := self._stamp_now()) != self._stamp:
                try:
                    self.index = self._load(stamp)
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

    def _load(self, stamp: _Stamp) -> Index:
        if stamp is None:
            self.problems = ()
            return Index()
        if (index := self._open(self._state(), stamp)) is not None:
            return index
        headroom.require(_INDEXER_BYTES + _BYTES_A_BYTE * stamp[0], f"Indexing {self._name}")
        time.sleep(min(max(0, stamp[2] + _TICK_NS - time.time_ns()), _TICK_NS) / 1e9)
        # tantivy reports a folder that it cannot write as ValueError. The search then runs from memory.
        with suppress(OSError, ValueError, StoreError), locked(self._folder.with_suffix(".lock"), timeout=600):
            return self._update_on_disk(self._stamp_now())
        return self._update_in_memory()

    def _state(self) -> _State | None:
        """The state, if the index files are as it describes them."""
        with suppress(OSError, ValueError):
            state = msgspec.msgpack.decode(self._state_file.read_bytes(), type=_State)
            if state.format == _FORMAT and state.files == _listing(self._folder / state.folder):
                return state
        return None

    def _open(self, state: _State | None, stamp: _Stamp) -> Index | None:
        if state is not None and state.source == stamp:
            with suppress(ValueError, OSError):
                index = _stored_index(self._folder / state.folder, state.files)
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
            folder = self._folder / state.folder
            update = self._compare(self._source, (folder / "memo").read_bytes())
            self._state_file.unlink()
        if update is None:
            import shutil

            shutil.rmtree(self._folder, ignore_errors=True)
            # A new name each time, since on Windows files that another process has open outlive the removal.
            folder = self._folder / os.urandom(4).hex()
            # The index holds the text of files that may be private.
            make_folder(self._folder, 0o700)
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
        update = self._compare(self._source, earlier[1]) if earlier else None
        writer, update = (earlier[0], update) if earlier and update else (IndexWriter(), self._whole())
        writer.update(update.remove, update.add)
        self._in_memory, self.problems = (writer, update.memo), update.problems
        return writer.index()

    def _whole(self) -> _Update:
        update = self._compare(self._source, b"")
        assert update is not None
        return update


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


def _difference(contents: dict[str, Any], memo: bytes, documents: Callable[[str], list[Document]]) -> _Update:
    """The update from the digests in `memo` to `contents`, which has each record's bytes by its id."""
    from hashlib import blake2b

    old: dict[str, bytes] = msgspec.msgpack.decode(memo) if memo else {}
    new = {key: blake2b(data, digest_size=8).digest() for key, data in contents.items()}
    stale = [key for key, digest in old.items() if new.get(key) != digest]
    fresh = [key for key, digest in new.items() if old.get(key) != digest]
    added: Iterable[Document] = (document for key in fresh for document in documents(key))
    # A bad record must be found before an existing index is touched, or mending it would cost a rebuild.
    return _Update(stale, list(added) if old else added, msgspec.msgpack.encode(new), empty=not (stale or fresh))


def _compare_records(kind: Kind) -> _Compare:
    def compare(path: Path, memo: bytes) -> _Update:
        table = Table(kind, read_bytes(path), str(path))
        return _difference(table.entries, memo, lambda record_id: stored_documents(table, record_id))

    return compare


def _compare_examples(path: Path, memo: bytes) -> _Update:
    warnings: list[Any] = Table(WARNING, read_bytes(path), str(path)).records()
    by_id = {warning.id: warning for warning in warnings if warning.search_terms and not warning.resolved}
    contents = {key: msgspec.msgpack.encode(warning.search_terms) for key, warning in by_id.items()}
    return _difference(contents, memo, lambda warning_id: example_documents(by_id[warning_id]))


def _compare_classes(path: Path, memo: bytes) -> _Update:
    table = Table(WARNING, read_bytes(path), str(path))
    derived: list[Any] = [table.record(key) for key in table.entries if class_of(key)]
    texts = class_texts(derived)
    contents = {key: text.encode() for key, text in texts.items()}
    return _difference(contents, memo, lambda class_id: [class_document(class_id, texts[class_id])])


def _compare_facts(path: Path, memo: bytes) -> _Update:
    table: JsonTable = fact_table(read_bytes(path), str(path))
    return _difference(table.entries, memo, lambda fact_id: fact_documents(read_fact(table, fact_id)))


class _Position(Struct):
    """How far a log has been read, and enough to tell that it has only grown since."""

    offset: int = 0
    line: int = 1
    size: int = 0
    inode: int = 0
    ends: int = 0
    problems: tuple[str, ...] = ()


def _compare_episodes(path: Path, memo: bytes) -> _Update | None:
    at = msgspec.msgpack.decode(memo, type=_Position) if memo else _Position()
    with touching(path, "read"), path.open("rb") as file:

        def ends(offset: int) -> int:
            file.seek(0)
            head = file.read(min(offset, _WINDOW_BYTES))
            file.seek(offset - len(head))
            return crc32(head + file.read(len(head)))

        status = os.fstat(file.fileno())
        if memo and (status.st_size <= at.size or status.st_ino != at.inode or ends(at.offset) != at.ends):
            return None
        file.seek(at.offset)
        data = file.read()
        # A last line with no end may be unfinished, so it is read again next time.
        whole = data.rfind(b"\n") + 1
        check = ends(at.offset + whole)
    problems, last = list(at.problems), at.line + data.count(b"\n")
    episodes = list(lenient.read_lines(data[:whole], str(path), read_episode, problems, at.line))
    lasting = tuple(problems[:_MOST_PROBLEMS])
    episodes += lenient.read_lines(data[whole:], str(path), read_episode, problems, last)
    latest = {episode.task_id: episode for episode in episodes}
    position = _Position(at.offset + whole, last, at.offset + len(data), status.st_ino, check, lasting)
    return _Update(
        list(latest) if memo else (),
        map(episode_document, latest.values()),
        msgspec.msgpack.encode(position),
        tuple(problems[:_MOST_PROBLEMS]),
        empty=not latest,
    )


def indexes_as_they_are(context: Context) -> MindIndexes:
    """For use under the mind's lock, where nothing may start another change."""
    return MindIndexes(context.alone())
