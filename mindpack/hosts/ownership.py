"""What decides whose an entry in a host's file is: the project's lock, revocations, and what this mind has synced."""

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property

import msgspec
from msgspec import Struct, field

from mindpack.errors import MindpackError
from mindpack.files import decode_state
from mindpack.hosts.blocks import Mark
from mindpack.hosts.entries import key_of
from mindpack.hosts.files import archived
from mindpack.hosts.mending import sums_of
from mindpack.names import parse_version
from mindpack.project.lockfile import Lock, read_lock
from mindpack.project.revocations import known_revocations
from mindpack.records.kinds import KINDS
from mindpack.records.model import Record
from mindpack.store.transaction import Transaction


class Remembered(Struct):
    #: The token of each entry and skill that this mind has ever laid out.
    marks: set[str] = field(default_factory=set)
    #: The ids of the findings that a sync was told to redact.
    redacted: set[str] = field(default_factory=set)


def project_lock(transaction: Transaction) -> "Lock | None":
    """None for a project that has never installed from a registry."""
    path = transaction.folder.lockfile
    lock = read_lock(transaction.read(path), path)
    return lock if lock.namespaces else None


class SyncContext:
    """`dropped` are the packs that the command has just taken out of the project."""

    def __init__(self, transaction: Transaction, *, packs_only: bool, dropped: Collection[str] = ()) -> None:
        self._transaction, self._packs_only, self._dropped = transaction, packs_only, dropped
        self._path = transaction.folder.own / "synced.json"

    @cached_property
    def remembered(self) -> Remembered:
        return decode_state(self._transaction.read(self._path) or b"{}", Remembered, self._path, "Delete it.")

    def save(self) -> None:
        self._transaction.write(self._path, msgspec.json.encode(self.remembered, order="deterministic"))

    @cached_property
    def lock(self) -> "Lock | None":
        return project_lock(self._transaction)

    @cached_property
    def in_step(self) -> dict[str, tuple[str, ...]]:
        """The locked scope of each pack that the mind has at its locked version."""
        have = self._transaction.workspace.ledger.packs
        return {
            name: locked.scope
            for name, locked in (self.lock.packs.items() if self.lock else ())
            if name in have and parse_version(have[name].release.version) == parse_version(locked.version)
        }

    @cached_property
    def revoked_records(self) -> list[Record]:
        lines = archived(self._transaction, b'"revoked')
        return [record for line, record in lines if line.cause == "revoked"]

    @cached_property
    def revoked_packs(self) -> set[str]:
        """Entries name no version. So of these packs, any that is not as the mind has it now counts as revoked."""
        seen = known_revocations(self._transaction)
        names = {gone.name for gone in seen} | {record.origin.pack for record in self.revoked_records if record.origin}
        # Revoked text must go even if the lock cannot be read.
        with suppress(MindpackError):
            if self.lock:
                versions = {(gone.name, gone.version) for gone in seen}
                good = {name for name, locked in self.lock.packs.items() if (name, locked.version) not in versions}
                # Until a good version that is locked is installed, its entries can't be told from revoked ones.
                return (names | self.lock.revoked.keys()) - (good - self.in_step.keys())
        return names

    def owns(self, mark: Mark) -> bool:
        """Whether a refresh may change or take out this entry. Another mind's is not for it to touch."""
        pack = mark.pack
        if mark.token in self.remembered.marks:
            return True
        if pack and (pack in self.in_step or pack in self._dropped or pack in self.revoked_packs):
            return True
        if pack and self._packs_only and self.lock and pack not in self.lock.packs:
            return True
        # Ids such as G001 recur in every mind, so the text must match too.
        return any(mark.sum in sums_of(record) for record in self._ever_had.get(mark.key, ()))

    @cached_property
    def _ever_had(self) -> dict[str, list[Record]]:
        tables = (self._transaction.workspace.table(kind).records() for kind in KINDS)
        past = [record for _, record in archived(self._transaction, b'"record"')]
        found: dict[str, list[Record]] = {}
        for records in (*tables, past):
            for record in records:
                found.setdefault(key_of(record), []).append(record)
        return found
