"""Knowing, as git does, that no file has changed since a pass found nothing to do. Then its result still holds."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

import msgspec
from msgspec import Struct

from mindpack.errors import MindpackError
from mindpack.files import write_atomically
from mindpack.store.folder import MindFolder

if TYPE_CHECKING:
    from mindpack.store.transaction import Transaction

T = TypeVar("T")

#: A file that changed this shortly before a pass could change again and keep its times.
_RACY_SECONDS = 0.02
#: The same, on a file system that keeps no fractions of a millisecond.
_COARSE_SECONDS = 2
#: What decides, in a project or above it, what git tracks and what hides a file from a host.
_AROUND = (".gitignore", ".git/index", ".git/info/exclude", "CLAUDE.md", "CLAUDE.local.md")

_Status = tuple[int, int, int, int, int] | None


class _Pass(Struct):
    project: str
    seen: dict[str, _Status]
    result: msgspec.Raw


def _status(path: str) -> _Status:
    try:
        found = os.lstat(path)
    except OSError:
        return None
    return found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_ino, found.st_mode


def recalled(folder: MindFolder, name: str, shape: type[T], within: "Transaction | None" = None) -> T | None:
    """The result of the last pass of this name. A transaction that relies on it has then looked at the same files."""
    with suppress(OSError, ValueError):
        last = msgspec.json.decode((folder.cache / f"unchanged-{name}.json").read_bytes(), type=_Pass)
        # A clone can hold this file, but cannot know the times and numbers that its own files will get.
        is_ours = last.project == str(folder.project) and last.seen.get(str(folder.settings)) and __file__ in last.seen
        if is_ours and all(_status(path) == status for path, status in last.seen.items()):
            if within:
                within.looked_at.update(last.seen)
            return msgspec.json.decode(last.result, type=shape)
    return None


def remember(transaction: "Transaction", name: str, result: object) -> None:
    """A folder's times tell of any new file in it, and this file's of a new mindpack."""
    # Windows has no time of change that a program cannot set. Where a user's own files go depends on variables too.
    if os.name != "posix" or transaction.folder.is_global:
        return
    folder = transaction.folder
    paths = {*map(str, (*transaction.stamps, folder.settings, folder.journal)), *transaction.looked_at, __file__}
    paths |= {parent for parent, _, _ in os.walk(folder.team)}
    paths |= {os.path.join(up, name) for up in (folder.project, *folder.project.parents) for name in _AROUND}
    seen = {path: _status(path) for path in (*paths, *map(os.path.realpath, filter(os.path.islink, paths)))}
    changed = max(status[0] for status in seen.values() if status)
    if changed / 1e9 < transaction.started - (_RACY_SECONDS if changed % 1_000_000 else _COARSE_SECONDS):
        with suppress(MindpackError, UnicodeError):
            last = _Pass(str(folder.project), seen, msgspec.Raw(msgspec.json.encode(result)))
            write_atomically(folder.cache / f"unchanged-{name}.json", msgspec.json.encode(last), private=True)
