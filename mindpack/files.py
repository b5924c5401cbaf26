"""Reading and writing one file, with errors that name it."""

import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec

from mindpack.errors import InputError, MindpackError, NotFoundError, StoreError
from mindpack.threads import at_once

T = TypeVar("T")
PathLike = str | os.PathLike[str]
#: The waits, in seconds, before each further try at a rename.
_RENAME_WAITS = (0.01, 0.03, 0.1, 0.3, 1.0)
_FLUSHES_A_THREAD, _MOST_THREADS = 12, 16


def real(path: PathLike) -> Path:
    """The path with its links followed, as far as they go."""
    return Path(os.path.realpath(path))


@contextmanager
def touching(path: PathLike, verb: str) -> Iterator[None]:
    """Turns the operating system's errors into ours."""
    try:
        yield
    except FileNotFoundError as error:
        raise NotFoundError(f"Cannot {verb} {path}: no such file or folder.", "Check the path.") from error
    except OSError as error:
        raise StoreError(
            f"Cannot {verb} {path}: {error.strerror or error}.", "Check the path, its permissions and the free space."
        ) from error


def decode_text(data: bytes, name: PathLike) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: the text is not UTF-8.", "Save the file as UTF-8.") from None


def read_bytes(path: Path) -> bytes:
    with touching(path, "read"):
        return path.read_bytes()


def is_executable(path: Path) -> bool | None:
    """None where files have no such bit."""
    return bool(path.stat().st_mode & 0o100) if os.name == "posix" else None


def read_text(path: Path) -> str:
    """The file's text without a BOM. Line ends stay as they are."""
    return decode_text(read_bytes(path), path)


def write_durably(path: Path, data: bytes, *, mode: int = 0o666, wait: bool = True) -> None:
    """Creates the file, which must not exist, and waits until it is on disk, or leaves that to `flush`."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(data)
        if wait:
            file.flush()
            os.fsync(file.fileno())


def flush(files: Iterable[Path] = (), folders: Iterable[Path] = ()) -> None:
    """Waits until all are on disk. Each wait is the disk's, so many are waited for at once."""
    paths = [*files, *(folders if os.name == "posix" else ())]
    threads = min(1 + len(paths) // _FLUSHES_A_THREAD, _MOST_THREADS)
    at_once([partial(_flush_each, paths[first::threads]) for first in range(threads)])


def _flush_each(paths: list[Path]) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def rename(source: Path, target: Path) -> None:
    """Replaces the target. Windows refuses that while an editor, an indexer or a scanner has either file open."""
    for wait in _RENAME_WAITS:
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(wait)
    return os.replace(source, target)


def give_to_folders_owner(path: Path) -> None:
    """What root makes in a user's folder, as under sudo or in a container, must stay usable by that user."""
    if os.name == "posix" and os.geteuid() == 0:
        folder = path.parent.stat()
        with suppress(OSError):
            os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)


def make_folder(path: Path, mode: int = 0o777) -> None:
    """Makes it and the folders above it. `mode` is for the last alone."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(mode, exist_ok=True)
        give_to_folders_owner(path)


def stage(staged: Path, target: Path, data: bytes, *, mode: int = 0o666) -> bool:
    """Writes the file that is to replace `target`, with its owner and mode. `mode` is for a target that is new.

    Returns whether a rename would still lose something: a hard link, or an owner whom we cannot give a file to. Then
    the old file must be kept through the rename, and `rejoin` called.
    """
    if not target.exists():
        write_durably(staged, data, mode=mode)
        return False
    old = target.stat()
    write_durably(staged, data, mode=0o600)
    if os.name == "posix":
        with suppress(OSError):
            os.chown(staged, old.st_uid, old.st_gid)
    staged.chmod(stat.S_IMODE(old.st_mode))
    if old.st_nlink == 1 and staged.stat().st_uid == old.st_uid:
        return False
    # If the old file cannot be written, this is the time to fail.
    target.open("r+b").close()
    return True


def rejoin(kept: Path, target: Path) -> None:
    """Gives the old file, now named `kept`, the new content and its name back. `target` is whole at every moment."""
    with kept.open("r+b") as file:
        file.write(target.read_bytes())
        file.truncate()
        file.flush()
        os.fsync(file.fileno())
    rename(kept, target)


def write_atomically(path: Path, data: bytes, *, private: bool = False, executable: bool = False) -> None:
    """Leaves the old file or the new one, never a part. Links stay links, and a file keeps its owner and mode."""
    with touching(path, "write"):
        target = real(path)
        if target.exists() and not target.is_file():
            raise StoreError(f"Cannot write {path}: it is not a regular file.", "Name a file.")
        make_folder(target.parent, 0o700 if private else 0o777)
        staged = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
        kept = staged.with_suffix(".old")
        try:
            if private and target.exists():
                target.chmod(0o600)
            if rejoins := stage(staged, target, data, mode=0o600 if private else 0o777 if executable else 0o666):
                os.link(target, kept)
            rename(staged, target)
            if rejoins:
                rejoin(kept, target)
        finally:
            staged.unlink(missing_ok=True)
            kept.unlink(missing_ok=True)


@contextmanager
def locked(path: Path, *, timeout: float = 120) -> Iterator[None]:
    """Holds a lock that other processes and threads respect, and that a killed process gives up."""
    from filelock import FileLock, Timeout

    lock = FileLock(path)
    with touching(path, "lock"):
        make_folder(path.parent)
        try:
            lock.acquire(timeout=timeout, poll_interval=0.01)
        except Timeout:
            raise StoreError(f"Another process has held {path} for {timeout:g} s.", "Try again when it ends.") from None
    try:
        give_to_folders_owner(path)
        yield
    finally:
        lock.release()


def decode_state(data: bytes, shape: type[T], name: PathLike, hint: str) -> T:
    """A JSON file that mindpack wrote for itself. `hint` is the way out if it is damaged."""
    try:
        return msgspec.json.decode(data.decode("utf-8-sig"), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, MindpackError) as error:
        why = str(getattr(error, "message", error)).rstrip(".")
        raise InputError(f"{name} is damaged: {why}.", hint) from None
