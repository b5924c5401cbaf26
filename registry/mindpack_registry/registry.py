"""A registry's parts, and the one way to change them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from pathlib import Path

from msgspec import Struct
from sqlalchemy import Connection, insert

from mindpack.clock import Clock, system_clock, timestamp
from mindpack.errors import NotFoundError
from mindpack.remote import protocol
from mindpack_registry import limits, tables
from mindpack_registry.blobs import Blobs, open_store
from mindpack_registry.database import Database
from mindpack_registry.keys import OnlineKeys
from mindpack_registry.metadata import Repository, read_document
from mindpack_registry.settings import Backends, Layout


class Actor(Struct, frozen=True):
    """Who makes a change: a token, by its id, or the operator."""

    name: str
    #: The one namespace that it may write to, if any.
    namespace: str | None = None
    address: str = ""

    def check_may_write(self, namespace: str) -> None:
        if self is not OPERATOR and self.namespace != namespace:
            scope = f"is for the namespace '{self.namespace}'" if self.namespace else "can only read"
            raise protocol.ForbiddenError(
                f"This token {scope}, so it cannot change '{namespace}'.",
                f"The registry's operator makes one that can with: mindpack-registry token {namespace}",
            )


OPERATOR = Actor("operator")


def alias_of(fingerprint: str) -> str:
    """The name that users are told to give a registry. Adding a second one must not replace the first."""
    return f"packs-{fingerprint.rpartition(':')[2][:6]}"


class Write:
    """One write transaction: rows, signed metadata and audit entries land together or not at all."""

    def __init__(self, connection: Connection, keys: OnlineKeys, actor: Actor, now: datetime) -> None:
        self.connection, self.actor, self.now = connection, actor, now
        self.time = timestamp(now)
        self.repository = Repository(connection, keys, now)

    def log(self, action: str, subject: str = "", detail: str = "") -> None:
        who = {"time": self.time, "actor": self.actor.name, "address": self.actor.address}
        self.connection.execute(insert(tables.audit), who | {"action": action, "subject": subject, "detail": detail})


class Registry:
    def __init__(self, folder: Path, clock: Clock = system_clock, backends: Backends | None = None) -> None:
        self.layout = Layout(folder)
        self.clock = clock
        self.backends = backends or self.layout.backends()
        self.database = Database(self.backends.database, self.layout.sqlite)
        self.online_keys = OnlineKeys(self.layout.online_keys)
        self._unpacking = threading.Lock()

    @classmethod
    def open(cls, folder: Path, clock: Clock = system_clock) -> "Registry":
        """A registry that has been set up, with its tables up to date."""
        registry = cls(folder, clock)
        if not registry.exists():
            raise NotFoundError(
                f"There is no registry in {folder}.",
                "Name its folder with --data, or make one with `mindpack-registry init` or `serve`.",
            )
        registry.database.migrate()
        return registry

    def exists(self) -> bool:
        if (self.database.is_sqlite and not self.layout.sqlite.exists()) or self.database.revision() is None:
            return False
        return self.document(protocol.FIRST_ROOT_PATH) is not None

    def close(self) -> None:
        self.database.engine.dispose()

    @cached_property
    def blobs(self) -> Blobs:
        return open_store(self.backends.store, self.layout.files)

    @cached_property
    def fingerprint(self) -> str:
        first_root = self.document(protocol.FIRST_ROOT_PATH)
        assert first_root is not None, "only a registry that exists has a fingerprint"
        return protocol.root_fingerprint(first_root)

    def document(self, path: str) -> bytes | None:
        with self.database.read() as connection:
            return read_document(connection, path)

    @contextmanager
    def change(self, actor: Actor) -> Iterator[Write]:
        with self.database.write() as connection:
            change = Write(connection, self.online_keys, actor, self.clock())
            yield change
            change.repository.commit()

    @contextmanager
    def unpacking(self) -> Iterator[None]:
        """Held while a pack is unpacked, so that a process's memory does not grow with the number of requests."""
        if not self._unpacking.acquire(timeout=limits.WAIT_SECONDS):
            raise protocol.BusyError("The registry is busy with other packs.", "Try again in a moment.")
        try:
            yield
        finally:
            self._unpacking.release()
