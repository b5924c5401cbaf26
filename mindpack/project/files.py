"""mindpack.toml and mindpack.lock within a transaction, and the mind's receipts for what it installed."""

import copy
import hashlib
import os
import re
from typing import Any

import msgspec
from msgspec import Struct, field

from mindpack import git
from mindpack.context import Context
from mindpack.errors import InputError, UsageError
from mindpack.files import decode_state, read_bytes
from mindpack.names import namespace_of
from mindpack.pack.opening import Signed
from mindpack.pack.ranges import ANY_VERSION, check_range
from mindpack.project.lockfile import Locked, Pin, merged_lock, read_lock, render_lock
from mindpack.project.revocations import refuse_revoked
from mindpack.project.settings import RegistryEntry, RemoteRegistry, Wanted, edit_settings, read_settings
from mindpack.records.kinds import KINDS
from mindpack.state.changes import Change
from mindpack.state.ledger import Release
from mindpack.store.folder import LOCK_FILE, PROJECT_FILE, TEAM_FOLDER
from mindpack.store.transaction import Transaction

_CONFLICT = re.compile(rb"(?ms)^<{7}[^\n]*\n(.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*\n?")
PACKS_FOLDER = f"{TEAM_FOLDER}/packs"
_KEPT_FILE = re.compile(rf"{re.escape(PACKS_FOLDER)}/[a-z0-9-]+/[\w.!+-]+\.mindpack")


class PackEntry(Struct, frozen=True, omit_defaults=True):
    """All that is written down about one pack."""

    wanted: Wanted | None = None
    locked: Locked | None = None
    revoked: str | None = None
    #: The digest of the mind's release, if an install put it there.
    installed: str | None = None


class _Edit(Struct, frozen=True):
    before: PackEntry
    #: The digest that the lock had afterwards.
    after: str | None


class Provenance(Struct, frozen=True):
    registry: RemoteRegistry
    pin: Pin


class _Receipts(Struct):
    #: It outlasts the project's files, so that records which were kept still hear of a revocation.
    namespaces: dict[str, Provenance] = field(default_factory=dict)
    installed: dict[str, str] = field(default_factory=dict)
    #: By the number of a change in the history, then by pack.
    edits: dict[int, dict[str, _Edit]] = field(default_factory=dict)


class ProjectFiles:
    """Change `settings`, `lock` and the entries in memory, then `save`."""

    def __init__(self, transaction: Transaction) -> None:
        folder = transaction.folder
        self.settings_path, self.lock_path = folder.settings, folder.lockfile
        self._receipts_path = folder.own / "installs.json"
        #: The three files as they were read.
        self.contents = tuple(map(transaction.current, (self.settings_path, self.lock_path, self._receipts_path)))
        self.exists = transaction.exists(self.settings_path) or bool(self.contents[0])
        self._read()

    def _read(self) -> None:
        settings, lock, receipts = self.contents
        self.settings = read_settings(settings, self.settings_path)
        self.lock = read_lock(lock, self.lock_path)
        for name, wanted in self.settings.packs.items():
            try:
                check_range(wanted.version)
            except UsageError as error:
                raise InputError(f"{self.settings_path}, pack {name!r}: {error.message}", error.hint) from None
        self._receipts = decode_state(
            receipts or b"{}", _Receipts, self._receipts_path, "Delete it, and install again."
        )
        self.provenance = self._receipts.namespaces
        self._before: dict[str, PackEntry] = {}

    def fresh(self) -> "ProjectFiles":
        """A copy of the files as they were read."""
        other = copy.copy(self)
        other._read()
        return other

    def entry(self, name: str) -> PackEntry:
        lock = self.lock
        installed = self._receipts.installed.get(name)
        return PackEntry(self.settings.packs.get(name), lock.packs.get(name), lock.revoked.get(name), installed)

    def set_entry(self, name: str, entry: PackEntry) -> None:
        self._before.setdefault(name, self.entry(name))
        tables: list[dict[str, Any]] = [
            self.settings.packs,
            self.lock.packs,
            self.lock.revoked,
            self._receipts.installed,
        ]
        for table, value in zip(tables, msgspec.structs.astuple(entry), strict=True):
            if value is None:
                table.pop(name, None)
            else:
                table[name] = value

    def keep_file(self, transaction: Transaction, release: Release) -> None:
        """Copies a pack's file into the project, and locks it, so that a clone needs nothing else."""
        data, source = transaction.pack_file(release.sha256), place_for_copy(release.name)
        transaction.write(transaction.folder.project / source, data)
        signed = Signed(data)
        scope = release.scope if len(release.scope) < len(KINDS) else ()
        locked = Locked(
            version=release.version,
            sha256=release.sha256,
            signer=signed.signer.line,
            wanted=ANY_VERSION,
            scope=scope,
            highest=release.version,
            source=source,
        ).with_manifest(signed.manifest)
        self.set_entry(release.name, PackEntry(Wanted(ANY_VERSION, scope, source), locked, installed=release.sha256))

    def bind(self, namespace: str, registry: RemoteRegistry, pin: Pin) -> None:
        """Writes down that a namespace comes from this registry, under this key."""
        self.provenance[namespace] = Provenance(registry, pin)
        self.lock.namespaces[namespace] = pin
        sources = self.settings.registries
        sources.setdefault(registry.alias, RegistryEntry(registry.url, registry.root))
        for alias, source in sources.items():
            if (alias == registry.alias) != (namespace in source.namespaces):
                namespaces = tuple(sorted({*source.namespaces} ^ {namespace}))
                sources[alias] = msgspec.structs.replace(source, namespaces=namespaces)

    def revert(self, transaction: Transaction, change: Change) -> None:
        """Puts back the entries that a change altered, but for those that were locked anew since."""
        for name, edit in self._receipts.edits.pop(change.number, {}).items():
            now, before = self.entry(name), edit.before
            if _digest(now) != edit.after:
                before = msgspec.structs.replace(now, installed=before.installed)
            elif locked := before.locked:
                refuse_revoked(transaction, [(name, locked.version, locked.fingerprint)])
            self.set_entry(name, before)
            namespace = namespace_of(name)
            if (locked := before.locked) is None:
                continue
            if kept := copy_of(name, locked):
                transaction.write(transaction.folder.project / kept, transaction.pack_file(locked.sha256))
            elif not locked.source and namespace not in self.lock.namespaces and namespace in self.provenance:
                self.bind(namespace, self.provenance[namespace].registry, self.provenance[namespace].pin)

    def remember(self, transaction: Transaction) -> None:
        """Makes it possible to `revert` the change that this transaction logs."""
        moved = {pack.name for pack in transaction.workspace.pack_changes()}
        edits = {name: _Edit(old, _digest(self.entry(name))) for name, old in self._before.items() if name in moved}
        if edits:
            self._receipts.edits.setdefault(transaction.next_number(), {}).update(edits)

    def save(self, transaction: Transaction, *, frozen: bool = False) -> list[str]:
        """Has the commit write whatever changed. Returns the names of the project's files among those."""
        settings, lock, receipts = self.contents
        if receipts or self._receipts != _Receipts():
            transaction.write(self._receipts_path, msgspec.json.encode(self._receipts))
        if frozen:
            return []
        packs = {name: self.settings.packs.get(name) for name in self._before}
        copies = {copy_of(name, entry.locked) for name, entry in self._before.items() if entry.locked}
        for unused in filter(None, copies - {copy_of(*entry) for entry in self.lock.packs.items()}):
            transaction.delete(transaction.folder.project / unused)
        files = {
            self.settings_path: edit_settings(
                settings, self.settings_path, packs=packs, registries=self.settings.registries, sync=self.settings.sync
            )
        }
        if self.lock != read_lock(lock, self.lock_path):
            files[self.lock_path] = render_lock(self.lock, like=lock)
        for path, data in files.items():
            transaction.write(path, data)
        return [path.name for path, data in files.items() if data != transaction.read(path)]


def place_for_copy(name: str) -> str:
    return f"{PACKS_FOLDER}/{name}.mindpack"


def copy_of(name: str, locked: Locked) -> str | None:
    """Where the project holds the pack's file for its clones, if mindpack put it there."""
    source = locked.source
    if _KEPT_FILE.fullmatch(source):
        return source
    is_elsewhere = locked.files or source.startswith(("https://", "http://", "../")) or os.path.isabs(source)
    return place_for_copy(name) if is_elsewhere else None


def _digest(entry: PackEntry) -> str | None:
    return entry.locked.sha256 if entry.locked else None


def follow_undo(transaction: Transaction, change: Change) -> list[str]:
    """Call it after `change` is reversed. What that change did to the two files is reversed too. Returns notes."""
    if not change.touches_packs or not transaction.folder.settings.exists():
        return []
    project = ProjectFiles(transaction)
    project.revert(transaction, change)
    return describe_written(project.save(transaction))


def describe_written(files: list[str]) -> list[str]:
    return [f"{' and '.join(files)} {'change' if len(files) > 1 else 'changes'} with this."] if files else []


def settle_project(context: Context) -> list[str]:
    paths = (context.folder.settings, context.folder.lockfile)
    context.folder.check_links()
    if not any(path.exists() and _CONFLICT.search(read_bytes(path)) for path in paths):
        return []
    return context.alone().change(_settle_conflicts, create=True)[0]


def _settle_conflicts(transaction: Transaction) -> list[str]:
    """Joins the two sides of a merge conflict in the lock, and in mindpack.toml if both only added. Returns notes."""
    folder, notes = transaction.folder, []
    if _CONFLICT.search(data := transaction.read(folder.lockfile)):
        sides = (read_lock(_CONFLICT.sub(side, data), folder.lockfile) for side in (rb"\1", rb"\2"))
        lock = merged_lock(*sides)
        transaction.write(folder.lockfile, render_lock(lock, like=data))
        for name, locked in lock.packs.items():
            if kept := copy_of(name, locked):
                for side in git.conflicting(folder.project, kept):
                    if hashlib.sha256(side).hexdigest() == locked.sha256:
                        transaction.write(folder.project / kept, side)
        notes.append(f"Settled the merge conflict in {LOCK_FILE}: each pack is at the higher of its versions.")
    if _CONFLICT.search(data := transaction.read(folder.settings)):
        read_settings(both := _CONFLICT.sub(rb"\1\2", data), folder.settings)
        transaction.write(folder.settings, both)
        notes.append(f"Settled the merge conflict in {PROJECT_FILE}, with the entries of both sides.")
    return notes
