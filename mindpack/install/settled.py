"""A frozen install has nothing to do if the last had nothing, and no file that it read has changed since."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from mindpack.errors import MindpackError
from mindpack.files import write_atomically
from mindpack.install.results import Installed
from mindpack.store.folder import MindFolder

_Stamp = tuple[int, int, int, int] | None


class _Settled(Struct):
    project: str
    stamps: dict[str, _Stamp]
    versions: dict[str, str]


def _stamps(paths: Iterable[str]) -> dict[str, _Stamp]:
    stamps: dict[str, _Stamp] = {}
    for path in paths:
        try:
            status = os.lstat(path)
            stamps[path] = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        except OSError:
            stamps[path] = None
    return stamps


def _file(folder: MindFolder) -> Path:
    return folder.cache / "settled.json"


def still_settled(folder: MindFolder) -> Installed | None:
    with suppress(OSError, ValueError, msgspec.DecodeError):
        last = msgspec.json.decode(_file(folder).read_bytes(), type=_Settled)
        is_same = last.project == str(folder.project) and __file__ in last.stamps
        if is_same and _stamps(last.stamps) == last.stamps and not folder.is_behind_checkout():
            return Installed(unchanged=last.versions)
    return None


def note_settled(folder: MindFolder, report: Installed, read: Mapping[Path, object]) -> None:
    """`read` has the journal's stamp of each file that the install looked at."""
    from mindpack.store.journal import stamp

    if report != Installed(unchanged=report.unchanged):
        return
    # A file that appears, or a link in a folder's place, shows in the folder above. This program can change too.
    folders = {up for path in read for up in path.parents if up.is_relative_to(folder.project)}
    others = [folder.journal, *(folder.project / name for name in (".gitignore", ".git/info/exclude")), Path(__file__)]
    stamps = _stamps(map(str, (*read, *others, *(up for up in folders if not up.is_relative_to(folder.path)))))
    with suppress(OSError, ValueError, MindpackError):
        if all(stamp(path) == seen for path, seen in read.items()):
            write_atomically(
                _file(folder), msgspec.json.encode(_Settled(str(folder.project), stamps, report.unchanged))
            )
