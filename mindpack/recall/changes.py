"""What has changed in a mind's file since it was last indexed."""

import os
from collections.abc import Callable, Iterable
from hashlib import blake2b
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec
from msgspec import Struct

from mindpack.files import read_bytes, touching
from mindpack.recall.derived import class_of
from mindpack.recall.documents import episode_document, fact_documents, stored_documents
from mindpack.recall.index import Document
from mindpack.recall.records import class_document, class_texts, example_documents
from mindpack.records import lenient
from mindpack.records.kinds import KINDS, WARNING, Kind
from mindpack.state.experience import fact_table, read_episode, read_fact
from mindpack.state.table import JsonTable, Table

_WINDOW_BYTES = 4096
_MOST_PROBLEMS = 20


class Update(Struct):
    remove: Iterable[str]
    add: Iterable[Document]
    #: What the next update needs to know of this one.
    memo: bytes
    problems: tuple[str, ...] = ()
    empty: bool = False


#: Compares a file with the memo of its last indexing (empty for none). None means that the index must start again.
_Compare = Callable[[Path, bytes], Update | None]


def _difference(contents: dict[str, Any], memo: bytes, documents: Callable[[str], list[Document]]) -> Update:
    """The update from the digests in `memo` to `contents`, which has each record's bytes by its id."""
    old: dict[str, bytes] = msgspec.msgpack.decode(memo) if memo else {}
    new = {key: blake2b(data, digest_size=8).digest() for key, data in contents.items()}
    stale = [key for key, digest in old.items() if new.get(key) != digest]
    fresh = [key for key, digest in new.items() if old.get(key) != digest]
    added: Iterable[Document] = (document for key in fresh for document in documents(key))
    # A bad record must be found before an existing index is touched, or mending it would cost a rebuild.
    return Update(stale, list(added) if old else added, msgspec.msgpack.encode(new), empty=not (stale or fresh))


def _compare_records(kind: Kind) -> _Compare:
    def compare(path: Path, memo: bytes) -> Update:
        table = Table(kind, read_bytes(path), str(path))
        return _difference(table.entries, memo, lambda record_id: stored_documents(table, record_id))

    return compare


def _derived(path: Path) -> dict[str, Any]:
    table = Table(WARNING, read_bytes(path), str(path))
    return {key: table.record(key) for key in table.entries if class_of(key)}


def _compare_examples(path: Path, memo: bytes) -> Update:
    derived = _derived(path)
    contents = {key: msgspec.msgpack.encode((one.search_terms, one.resolved)) for key, one in derived.items()}
    return _difference(contents, memo, lambda warning_id: example_documents(derived[warning_id]))


def _compare_classes(path: Path, memo: bytes) -> Update:
    texts = class_texts(_derived(path).values())
    contents = {key: text.encode() for key, text in texts.items()}
    return _difference(contents, memo, lambda class_id: [class_document(class_id, texts[class_id])])


def _compare_facts(path: Path, memo: bytes) -> Update:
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


def _compare_episodes(path: Path, memo: bytes) -> Update | None:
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
    return Update(
        list(latest) if memo else (),
        map(episode_document, latest.values()),
        msgspec.msgpack.encode(position),
        tuple(problems[:_MOST_PROBLEMS]),
        empty=not latest,
    )


#: By the name of the index.
COMPARERS: dict[str, _Compare] = {kind.name: _compare_records(kind) for kind in KINDS} | {
    "example": _compare_examples,
    "class": _compare_classes,
    "fact": _compare_facts,
    "episode": _compare_episodes,
}
