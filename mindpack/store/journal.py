"""Changing several files as one. The caller holds the mind's lock.

1. A first journal names the files that will be staged, so that a crash leaves no litter.
2. Each new file, and each piece to append, is staged beside its target and flushed to disk.
3. The journal is replaced by one marked ready. From here on, recovery finishes the commit.
4. Pieces are appended and staged files renamed into place. The old files are kept as links until all is done.
5. An old file that has other names, or another owner, takes the new content and goes back into its place.

A target that another program changed is never overwritten: the commit is rolled back instead.
"""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import msgspec
from msgspec import Struct

from mindpack.errors import StoreError
from mindpack.files import (
    decode_state,
    flush,
    give_to_folders_owner,
    make_folder,
    real,
    rejoin,
    rename,
    stage,
    touching,
    write_atomically,
    write_durably,
)
from mindpack.store.folder import MindFolder

#: A file's size and time of change, or None if there is no file. A rename or a move of the mind keeps both.
Stamp = tuple[int, int] | None


class ChangedMeanwhileError(StoreError):
    """Another program wrote a file after it was read. Planning again may succeed."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"Another program keeps changing {path}.", "Nothing was written. Try again when it is done.")


class _Step(Struct):
    #: Relative to the journal's folder.
    path: str
    append: bool
    old: Stamp = None
    new: Stamp = None
    rejoins: bool = False
    #: Such a step is taken once all the others stand, and cannot be rolled back.
    delete: bool = False


class _Journal(Struct):
    ready: bool
    steps: list[_Step]


def stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns


def commit(
    folder: MindFolder,
    writes: Mapping[Path, bytes],
    appends: Mapping[Path, bytes],
    read: Mapping[Path, Stamp],
    executable: Mapping[Path, bool],
    deletions: Iterable[Path],
) -> None:
    """Writes everything or nothing. `read` has the stamp of each file that the plan relied on."""
    journal = folder.journal
    contents = [(path, data, False) for path, data in writes.items()]
    contents += [(path, _on_a_new_line(path, data), True) for path, data in appends.items()]
    places = _Places(journal)
    every = [places.files(_Step(places.relative(path), append)) for path, _, append in contents]
    with touching(journal.parent.parent, "write to"):
        mode = folder.file_mode()
        with suppress(PermissionError):
            folder.restrict(mode)
        try:
            _save(journal, every, ready=False)
            for files, (path, data, append) in zip(every, contents, strict=True):
                files.step.old = read[path] if path in read and not append else stamp(path)
                _stage(files, data, mode if folder.is_inside(path) else 0o666, executable.get(path))
            flush((files.staged for files in every), _folders(every))
            for path, seen in read.items():
                if stamp(path) != seen:
                    raise ChangedMeanwhileError(path)
            for path in deletions:
                every.append(places.files(_Step(places.relative(path), False, stamp(path), delete=True)))
            _save(journal, every, ready=True)
        except BaseException:
            _clear(journal, every)
            raise
        _finish(journal, every)


def recover(folder: MindFolder) -> None:
    """Finishes or rolls back a commit that was cut short."""
    journal = folder.journal
    with touching(journal, "recover from"):
        if not journal.exists():
            return
        found = decode_state(journal.read_bytes(), _Journal, journal, "Check the mind's files, then delete it.")
        every = list(map(_Places(journal).files, found.steps))
        for files in every:
            if not folder.holds(Path(files.named)) or files.staged.is_symlink() or files.kept.is_symlink():
                raise StoreError(
                    f"{journal} would reach outside the project, by way of {files.named}.",
                    "mindpack did not write that here. It may have come with a clone: delete it.",
                )
        if not found.ready:
            _clear(journal, every)
            return
        with suppress(ChangedMeanwhileError):
            _finish(journal, every)


class _Files(Struct):
    """A step's target, by its name and with links followed, its staged content and the link to its old content."""

    step: _Step
    named: str
    target: Path
    staged: Path
    kept: Path


class _Places:
    """Works each folder out once, since a commit may have thousands of files."""

    def __init__(self, journal: Path) -> None:
        self._start = str(journal.parent)
        self._relative = cache(partial(os.path.relpath, start=self._start))
        self._real = cache(real)

    def relative(self, path: Path) -> str:
        folder, name = os.path.split(path)
        return os.path.normpath(os.path.join(self._relative(folder or "."), name))

    def files(self, step: _Step) -> _Files:
        named = os.path.normpath(os.path.join(self._start, step.path))
        above, name = os.path.split(os.path.realpath(named) if os.path.islink(named) else named)
        folder = self._real(above)
        return _Files(step, named, folder / name, folder / f".{name}.mindpack-new", folder / f".{name}.mindpack-old")


def _on_a_new_line(path: Path, data: bytes) -> bytes:
    with touching(path, "read"):
        if not path.exists() or not path.stat().st_size:
            return data
        with path.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            return data if file.read(1) == b"\n" else b"\n" + data


def _save(journal: Path, every: list[_Files], *, ready: bool) -> None:
    write_atomically(journal, msgspec.json.encode(_Journal(ready, [files.step for files in every])))
    flush(folders=[journal.parent])


def _stage(files: _Files, data: bytes, mode: int, executable: bool | None) -> None:
    make_folder(files.target.parent)
    files.staged.unlink(missing_ok=True)
    files.kept.unlink(missing_ok=True)
    if files.target.exists() and not files.step.append:
        files.step.rejoins = stage(files.staged, files.target, data)
        try:
            os.link(files.target, files.kept)
        except OSError:
            # Not every file system has hard links.
            _copy(files.target, files.kept)
    else:
        write_durably(files.staged, data, mode=mode, wait=False)
        give_to_folders_owner(files.staged)
    if executable is not None:
        now = files.staged.stat().st_mode & 0o777
        files.staged.chmod(now | (now & 0o444) >> 2 if executable else now & 0o666)
    files.step.new = stamp(files.staged)


def _copy(source: Path, target: Path) -> None:
    """With its stamp. Rarely needed, and shutil takes a while to import."""
    import shutil

    shutil.copy2(source, target)


def _finish(journal: Path, every: list[_Files]) -> None:
    # Appends go first: they are the only steps left that need space.
    ordered = [files for files in sorted(every, key=lambda files: not files.step.append) if not files.step.delete]
    pending = [files for files in ordered if files.staged.exists()]
    try:
        for files in pending:
            if files.step.append:
                _append(files)
            else:
                _replace(files)
        # With nothing pending, the old files may be gone already, and there is no way back.
        flush(folders=_folders(every) if pending else ())
    except (OSError, ChangedMeanwhileError):
        _roll_back(journal, ordered)
        raise
    for files in ordered:
        if files.step.rejoins and files.kept.exists():
            rejoin(files.kept, files.target)
    for files in (files for files in every if files.step.delete):
        if stamp(files.target) == files.step.old:
            files.target.unlink(missing_ok=True)
        with suppress(OSError):
            os.removedirs(files.target.parent)
    _clear(journal, every)


def _replace(files: _Files) -> None:
    if stamp(files.target) != files.step.old:
        raise ChangedMeanwhileError(files.target)
    rename(files.staged, files.target)


def _append(files: _Files) -> None:
    data, tail = files.staged.read_bytes(), _tail(files)
    if data not in tail:
        mode = files.staged.stat().st_mode & 0o777
        with open(files.target, "ab", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if files.step.old is None:
                give_to_folders_owner(files.target)
            file.write(data[len(tail) :] if data.startswith(tail) else _on_a_new_line(files.target, data))
            file.flush()
            os.fsync(file.fileno())


def _tail(files: _Files) -> bytes:
    """What the target has gained since the commit began."""
    if not files.target.exists():
        return b""
    with files.target.open("rb") as file:
        file.seek(files.step.old[0] if files.step.old else 0)
        return file.read()


def _roll_back(journal: Path, ordered: list[_Files]) -> None:
    done = [files for files in ordered if not files.step.append and not files.staged.exists()]
    if built_on := [files for files in done if stamp(files.target) != files.step.new]:
        journal.unlink()
        raise StoreError(
            f"A change was cut short, and other programs have since written to both its finished and its unfinished "
            f"files, such as {built_on[0].target}. Their work was left as it is.",
            "The files ending in .mindpack-old and .mindpack-new hold the rest. Check the mind, then go on.",
        )
    for files in reversed(ordered):
        if files in done:
            # Staging the new file again first means that a crash in here still leaves a commit to finish.
            _copy(files.target, files.staged)
            if files.kept.exists():
                rename(files.kept, files.target)
            else:
                files.target.unlink()
        elif files.step.append and (tail := _tail(files)) and files.staged.read_bytes().startswith(tail):
            if files.step.old:
                os.truncate(files.target, files.step.old[0])
            else:
                files.target.unlink()
    # While a ready journal stands, a missing staged file means a finished step. So here it goes first.
    journal.unlink()
    _clear(journal, ordered)


def _clear(journal: Path, every: list[_Files]) -> None:
    for path in (*(files.staged for files in every), *(files.kept for files in every), journal):
        path.unlink(missing_ok=True)


def _folders(every: list[_Files]) -> set[Path]:
    return {files.target.parent for files in every if not files.step.delete}
