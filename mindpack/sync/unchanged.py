"""Knowing, as git does, that no file has changed since a pass found nothing to do. Then its result still holds."""

import os
from collections.abc import Iterable
from contextlib import suppress

import msgspec
from msgspec import Struct

from mindpack.errors import MindpackError
from mindpack.files import write_atomically
from mindpack.store.folder import MindFolder
from mindpack.sync.results import FileChange, Fitted, Synced

#: A file that changed this shortly before a pass could change again and keep its times, on a coarse file system.
_RACY_SECONDS = 0.02
_COARSE_SECONDS = 2

_Status = tuple[int, int, int, int, int] | None


class _Pass(Struct):
    project: str
    seen: dict[str, _Status]
    targets: list[Fitted]
    files: list[FileChange]
    notes: list[str]
    #: Only a `sync` looks at all that the mind has.
    left_out: dict[str, int] | None


def _status(path: str) -> _Status:
    try:
        found = os.lstat(path)
    except OSError:
        return None
    return found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_ino, found.st_mode


def recalled(folder: MindFolder, *, whole_mind: bool) -> Synced | None:
    try:
        last = msgspec.json.decode((folder.cache / "unchanged.json").read_bytes(), type=_Pass)
    except (OSError, ValueError):
        return None
    # A clone can hold this file, but cannot know the times and numbers that its own files will get.
    is_ours = last.project == str(folder.project) and all(
        last.seen.get(str(path)) for path in (folder.settings, __file__)
    )
    if not is_ours or (whole_mind and last.left_out is None) or folder.journal.exists():
        return None
    if any(_status(path) != status for path, status in last.seen.items()):
        return None
    return Synced(last.targets, [], last.files, [], [], last.left_out or {}, last.notes)


def remember(folder: MindFolder, report: Synced, paths: Iterable[str], started: float, *, whole_mind: bool) -> None:
    """`paths` are the files that the pass read or looked for. A folder's times tell of any new file in it."""
    # Windows has no time of change that a program cannot set.
    if report.drift or report.shared or report.skipped or os.name != "posix":
        return
    looked = {*paths, __file__, str(folder.settings), *_around(folder)}
    looked |= {parent for parent, _, _ in os.walk(folder.team)}
    seen = {
        path: _status(path) for path in (*looked, *(os.path.realpath(path) for path in looked if os.path.islink(path)))
    }
    changed = max(status[0] for status in seen.values() if status)
    if changed / 1e9 < started - (_RACY_SECONDS if changed % 1_000_000 else _COARSE_SECONDS):
        left_out = report.left_out if whole_mind else None
        last = _Pass(str(folder.project), seen, report.targets, report.files, report.notes, left_out)
        with suppress(MindpackError, UnicodeError):
            write_atomically(folder.cache / "unchanged.json", msgspec.json.encode(last), private=True)


def _around(folder: MindFolder) -> list[str]:
    """What decides, from outside the project's files, what git tracks and what hides a file from a host."""
    above = [folder.project, *folder.project.parents]
    names = (".gitignore", ".git/index", ".git/info/exclude", "CLAUDE.md", "CLAUDE.local.md")
    return [os.path.join(up, name) for up in above for name in names]
