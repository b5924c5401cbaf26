"""The files of a library source: a file or a folder, plain, gzipped or zipped. None of them is trusted."""

import codecs
import gzip
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from mindpack.errors import InputError, LimitError, NotFoundError
from mindpack.files import touching
from mindpack.limits import MIB

#: The most that one XML or JSON document, or one line, may hold.
DOCUMENT_BYTES = 256 * MIB
#: A compressed file may unpack to this many times its size, and this much more. Real data reaches about 25 times.
EXPANSION = 200
EXPANSION_GRACE = 16 * MIB

#: What the standard library raises for a damaged, encrypted or exotic archive.
_DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError, ValueError)
_HINT = "Download the file again, or leave it out."


class Member:
    """One file, on disk or in an archive, to be read once."""

    def __init__(self, name: str, stream: IO[bytes], spend: Callable[[int], None]) -> None:
        self.name = name
        self._stream = stream
        self._spend = spend

    def chunks(self) -> Iterator[bytes]:
        size = 0
        while chunk := self._take(self._stream.read, MIB):
            size += len(chunk)
            self._check(size)
            yield chunk

    def line(self) -> bytes:
        """The next line with its end, or nothing at the end of the file."""
        parts = [self._take(self._stream.readline, MIB)]
        while len(parts[-1]) == MIB and not parts[-1].endswith(b"\n"):
            parts.append(self._take(self._stream.readline, MIB))
            self._check(sum(map(len, parts)))
        return b"".join(parts).removeprefix(codecs.BOM_UTF8)

    def _take(self, read: Callable[[int], bytes], most: int) -> bytes:
        with _unpacking(self.name):
            data = read(most)
        self._spend(len(data))
        return data

    def _check(self, size: int) -> None:
        if size > DOCUMENT_BYTES:
            raise LimitError(
                f"{self.name} has a document or a line over the limit of {DOCUMENT_BYTES // MIB} MiB.", "Split it."
            )


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"{name}: it cannot be unpacked ({error})", _HINT) from None


def files_of(source: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """The file itself, or those below a folder that have one of the suffixes or are zips."""
    with touching(source, "read"):
        if source.is_dir():
            found = (path for path in source.rglob("*") if _wanted(path.relative_to(source).parts, (*suffixes, ".zip")))
            return sorted(path for path in found if path.is_file())
        if not source.is_file():
            raise NotFoundError(f"{source} is not a file or a folder.", "Check the path.")
    return [source]


def _wanted(parts: tuple[str, ...], suffixes: tuple[str, ...]) -> bool:
    hidden = any(part.startswith((".", "__MACOSX")) and part != "." for part in parts)
    return not hidden and parts[-1].lower().removesuffix(".gz").endswith(suffixes)


def members_of(
    path: Path, suffixes: tuple[str, ...], advance: Callable[[int], None], damaged: Callable[[str], None]
) -> Iterator[Member]:
    """`advance` is told of the bytes read from disk, and `damaged` of an archive or entry that cannot be opened."""
    with touching(path, "read"), path.open("rb") as file:
        size = path.stat().st_size
        unpacked = position = 0

        def spend(amount: int) -> None:
            nonlocal unpacked, position
            unpacked += amount
            if unpacked > size * EXPANSION + EXPANSION_GRACE:
                raise LimitError(
                    f"{path} unpacks to more than {EXPANSION} times its size, which real data doesn't.",
                    "If you trust it, unpack it yourself and give the result.",
                )
            if (now := file.tell()) > position:
                advance(now - position)
                position = now

        if file.peek(2)[:2] != b"PK":
            yield Member(str(path), _gunzipped(file) if file.peek(2)[:2] == b"\x1f\x8b" else file, spend)
        else:
            yield from _entries(str(path), file, suffixes, spend, damaged)
        advance(size - position)


def _entries(
    name: str, file: IO[bytes], suffixes: tuple[str, ...], spend: Callable[[int], None], damaged: Callable[[str], None]
) -> Iterator[Member]:
    try:
        with _unpacking(name):
            archive = zipfile.ZipFile(file)
    except InputError as error:
        damaged(error.message)
        return
    for entry in archive.infolist():
        if not _wanted(tuple(entry.filename.split("/")), suffixes):
            continue
        inner = f"{name}, {entry.filename}"
        try:
            with _unpacking(inner):
                # Python bounds what one read unpacks for these two methods only.
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise ValueError("it is neither stored nor deflated")
                stream = archive.open(entry)
        except InputError as error:
            damaged(error.message)
            continue
        with stream:
            yield Member(inner, _gunzipped(stream) if inner.lower().endswith(".gz") else stream, spend)


def _gunzipped(stream: IO[bytes]) -> IO[bytes]:
    return cast(IO[bytes], gzip.GzipFile(fileobj=stream, mode="rb"))
