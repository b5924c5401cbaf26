"""Copies of a registry: a static mirror, a backup, and the check that there is nothing missing to copy."""

import hashlib
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from msgspec import Struct
from sqlalchemy import select

from mindpack.clock import timestamp
from mindpack.errors import InputError, StoreError
from mindpack.files import touching, write_atomically
from mindpack.remote import protocol
from mindpack_registry import blobs, catalog, licenses, limits
from mindpack_registry.catalog import Stored
from mindpack_registry.metadata import TIMESTAMP_PATH
from mindpack_registry.registry import OPERATOR, Registry
from mindpack_registry.settings import Backends, Layout
from mindpack_registry.tables import documents


class Copied(Struct, frozen=True):
    path: str
    releases: int
    #: How many pack files this run had to copy.
    copied: int


class Mirrored(Copied, frozen=True):
    expires: str


def mirror(registry: Registry, folder: Path) -> Mirrored:
    """Adds what is new, the timestamp last, so that the folder can be served all the while."""
    first_root = _in(folder, protocol.FIRST_ROOT_PATH)
    with touching(first_root, "read"):
        if first_root.exists() and protocol.root_fingerprint(first_root.read_bytes()) != registry.fingerprint:
            raise InputError(f"{folder} mirrors another registry.", "Name another folder.")
    if registry.layout.folder.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{folder} holds the registry's keys, so it must never be served.", "Name another folder.")
    with registry.change(OPERATOR) as change:
        change.repository.renew()
        change.repository.commit()
        current = select(documents.c.path, documents.c.body).where(documents.c.retired.is_(None))
        signed = dict(change.connection.execute(current).all())
        stored = [Stored(*row) for row in change.connection.execute(catalog.STORED)]
        change.log("mirror", str(folder))
    missing = [one for one in stored if not _has(_in(folder, protocol.file_path(one.sha256)), one.size)]
    for release in missing:
        write_atomically(_in(folder, protocol.file_path(release.sha256)), _verified(registry, release))
    for path in sorted(signed, key=lambda path: (path == TIMESTAMP_PATH, path.endswith(".root.json"))):
        if path == TIMESTAMP_PATH or not _has(_in(folder, path), len(signed[path])):
            write_atomically(_in(folder, path), signed[path])
    return Mirrored(str(folder), len(stored), len(missing), timestamp(change.now + limits.TIMESTAMP_LIFE))


def back_up(registry: Registry, folder: Path) -> Copied:
    """A data folder as of one moment, made while the server runs. It has the online keys, but never the root key."""
    if registry.backends != Backends():
        raise InputError(
            "This command copies a registry that uses SQLite and a folder.",
            "Run pg_dump first, then copy the file store and the online-keys folder.",
        )
    target = Layout(folder)
    with touching(folder, "write"):
        if folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder} is not empty.", "Name a new folder for each backup.")
        target.create()
        # Until the database has its name, the folder does not pass for a registry.
        staged = target.sqlite.with_suffix(".partial")
        staged.touch(0o600)
        with closing(sqlite3.connect(registry.layout.sqlite)) as source, closing(sqlite3.connect(staged)) as copy:
            source.backup(copy)
            # A restore must not bring back a browser that has signed out since.
            copy.execute("DELETE FROM sessions")
            copy.commit()
            stored = [Stored(*row) for row in copy.execute(str(catalog.STORED))]
        store = blobs.Folder(target.files)
        for release in stored:
            store.put(release.sha256, _verified(registry, release))
        shutil.copytree(registry.layout.online_keys, target.online_keys)
        staged.rename(target.sqlite)
    return Copied(str(folder), len(stored), len(stored))


def check(registry: Registry) -> int:
    """Raises unless every release's file is whole and is in its pack's signed index. Returns how many there are."""
    listed: dict[str, set[str]] = {}
    with registry.database.read() as connection:
        stored = [Stored(*row) for row in connection.execute(catalog.STORED)]
        for name in {release.pack for release in stored}:
            index = protocol.decode_index(catalog.signed_index(connection, name), name)
            listed[name] = {release.sha256 for release in index.releases}
    for release in stored:
        _verified(registry, release)
        if release.sha256 not in listed[release.pack]:
            raise StoreError(f"{release.label} is not in its signed index.", "Restore the database from a backup.")
    if stranded := licenses.stranded(registry):
        raise StoreError(
            f"The keys of {', '.join(stranded)} were wrapped for an online key that is not here.",
            "Put it back in the online-keys folder, or have their vendors publish the same files again.",
        )
    return len(stored)


def _verified(registry: Registry, release: Stored) -> bytes:
    data = blobs.read(registry.blobs, release.sha256)
    if hashlib.sha256(data).hexdigest() != release.sha256:
        raise StoreError(
            f"The stored file of {release.label} is damaged.",
            "Restore it from a backup, or publish the same file again.",
        )
    return data


def _in(folder: Path, url_path: str) -> Path:
    return folder / url_path.lstrip("/")


def _has(path: Path, size: int) -> bool:
    return path.is_file() and path.stat().st_size == size
