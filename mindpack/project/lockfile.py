"""mindpack.lock: what a project has installed, and what it pins. No disk, no network."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta, Struct, field

from mindpack.errors import InputError, UsageError
from mindpack.files import PathLike
from mindpack.names import Digest, check_name, check_namespace, namespace_of, parse_fingerprint, parse_version
from mindpack.pack.ranges import check_range, in_range, parse_range
from mindpack.pack.requires import Requirement
from mindpack.project.settings import Wanted
from mindpack.signing.keys import PublicKey
from mindpack.store.folder import LOCK_FILE
from mindpack.text.line_ends import line_end
from mindpack.text.toml import parse_toml, toml_value

if TYPE_CHECKING:
    from mindpack.pack.manifest import Manifest

LOCK_FORMAT = 2

_HINT = "Restore it from version control. After a merge conflict, run `mindpack install`."


class Pin(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Where a namespace comes from, and who signs for it."""

    #: The fingerprint of the registry's root.
    registry: str
    #: OpenSSH public lines: the current key, and those that handed the namespace on to it.
    key: str
    former: tuple[str, ...] = ()


class Locked(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    version: str
    sha256: Digest
    signer: str
    #: The range and the scope that mindpack.toml had when this was chosen.
    wanted: str
    scope: tuple[str, ...] = ()
    #: The highest version that the registry listed then.
    highest: str
    source: str = ""
    #: From git, where `sha256` is the digest of the source's files.
    tag: str = ""
    commit: Annotated[str, Meta(pattern=r"\A(?:[0-9a-f]{40}|[0-9a-f]{64})?\Z")] = ""
    #: From a folder: the digest of its files.
    files: str = ""
    #: The signer's signature, if they vouch for files that are not theirs.
    vouch: str = ""
    #: What its manifest requires, and the names of those packs whose records it overrides.
    requires: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()

    @property
    def fingerprint(self) -> str:
        return PublicKey.parse(self.signer).fingerprint

    @property
    def required(self) -> list[str]:
        return [text.partition(" ")[0] for text in self.requires]

    @property
    def requirements(self) -> list[Requirement]:
        return list(map(Requirement.parse, self.requires))

    def with_manifest(self, manifest: "Manifest") -> "Locked":
        overrides = tuple(sorted({one.pack for one in manifest.about.overriding}))
        return msgspec.structs.replace(self, requires=manifest.requires, overrides=overrides)


class Lock(Struct, frozen=True, forbid_unknown_fields=True):
    format: int = 1
    namespaces: dict[str, Pin] = field(default_factory=dict)
    packs: dict[str, Locked] = field(default_factory=dict)
    #: Packs that are still wanted, each with the revoked version that nothing has replaced yet.
    revoked: dict[str, str] = field(default_factory=dict)


def read_lock(data: bytes, name: PathLike = LOCK_FILE) -> Lock:
    """No bytes at all, as for a missing file, give an empty lock."""
    tables = parse_toml(data, name, _HINT)
    if isinstance(tables.get("format"), int) and tables["format"] > LOCK_FORMAT:
        raise InputError(f"{name} was written by a newer mindpack.", "To use this project, upgrade mindpack.")
    try:
        lock = msgspec.convert(tables, Lock)
    except msgspec.ValidationError as error:
        raise InputError(f"{name} is damaged: {error}.", _HINT) from None
    entry = ""
    try:
        for entry, pin in lock.namespaces.items():
            check_namespace(entry)
            keys = [PublicKey.parse(line).line for line in (pin.key, *pin.former)]
            lock.namespaces[entry] = Pin(parse_fingerprint(pin.registry), keys[0], tuple(keys[1:]))
        for entry in (*lock.packs, *lock.revoked):
            from_registry = not lock.packs[entry].source if entry in lock.packs else lock.format < 2
            if namespace_of(check_name(entry)) not in lock.namespaces and from_registry:
                raise InputError("its namespace has no entry.")
        for entry in lock.revoked:
            lock.revoked[entry] = str(parse_version(lock.revoked[entry]))
        for entry, locked in lock.packs.items():
            parse_version(locked.version)
            parse_version(locked.highest)
            check_range(locked.wanted)
            if not {*locked.overrides} <= {one.name for one in locked.requirements}:
                raise InputError("it overrides a pack that it does not require.")
            lock.packs[entry] = msgspec.structs.replace(locked, signer=PublicKey.parse(locked.signer).line)
    except (UsageError, InputError) as error:
        raise InputError(f"{name}, entry {entry!r}: {error.message}", _HINT) from None
    return lock


def render_lock(lock: Lock, *, like: bytes = b"") -> bytes:
    """Sorted, so that equal locks are equal bytes and merge well. The line ends are those of `like`."""
    tables = [(f"namespaces.{name}", msgspec.to_builtins(pin)) for name, pin in sorted(lock.namespaces.items())]
    tables += [(f'packs."{name}"', msgspec.to_builtins(locked)) for name, locked in sorted(lock.packs.items())]
    if lock.revoked:
        tables.append(("revoked", {f'"{name}"': version for name, version in sorted(lock.revoked.items())}))
    unpinned = any(namespace_of(name) not in lock.namespaces for name in lock.revoked)
    needed = 2 if unpinned or any(locked.source or locked.requires for locked in lock.packs.values()) else 1
    lines = ["# Written by mindpack. Commit it, and review any change of a key.", f"format = {needed}"]
    for title, values in tables:
        lines += [
            "",
            f"[{title}]",
            *(f"{key} = {toml_value(value)}" for key, value in values.items()),
        ]
    return line_end(like).decode().join([*lines, ""]).encode()


def needed(wanted: Iterable[str], packs: Mapping[str, Locked]) -> set[str]:
    """The wanted packs, and all that they require."""
    found, pending = set[str](), list(wanted)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += packs[name].required if name in packs else ()
    return found


def differences(packs: Mapping[str, Wanted], lock: Lock) -> list[str]:
    """Each way in which the lock is not the one for these wanted packs."""
    have, need = dict.fromkeys((*lock.packs, *lock.revoked)), needed(packs, lock.packs)
    found = [f"{name} is locked, but not wanted" for name in have if name not in need]
    found += [
        f"{name} is {'wanted' if name in packs else 'required'}, but not locked" for name in sorted(need - have.keys())
    ]
    for name, locked in lock.packs.items():
        if name in packs and (difference := _difference(packs[name], locked)):
            found.append(f"{name} {difference}")
        found += [
            f"{one.name} is locked at {lock.packs[one.name].version}, but {name} requires '{one.version}'"
            for one in locked.requirements
            if one.name in lock.packs and not in_range(lock.packs[one.name].version, one.version)
        ]
    return found


def _difference(wanted: Wanted, locked: Locked) -> str:
    if not in_range(locked.version, wanted.version):
        return f"is locked at {locked.version}, outside '{wanted.version}'"
    if locked.wanted != wanted.version and parse_range(locked.wanted) != parse_range(wanted.version):
        return f"was locked for '{locked.wanted}', and is now wanted at '{wanted.version}'"
    if locked.source != wanted.source:
        return "was locked from another source"
    return "was locked with another scope" if set(locked.scope) != set(wanted.scope) else ""


def merged_lock(ours: Lock, theirs: Lock) -> Lock:
    """Both sides of a merge conflict: each pack at the higher version. A key that differs is for a person to choose."""
    for namespace in ours.namespaces.keys() & theirs.namespaces.keys():
        if ours.namespaces[namespace] != theirs.namespaces[namespace]:
            raise InputError(f"The two sides of {LOCK_FILE} pin '{namespace}' differently.", "Keep the right one.")
    packs = sorted((*ours.packs.items(), *theirs.packs.items()), key=lambda entry: parse_version(entry[1].version))
    revoked = ours.revoked | theirs.revoked
    good = {name: locked for name, locked in packs if revoked.get(name) != locked.version}
    gone = {name: version for name, version in revoked.items() if name not in good}
    return Lock(namespaces=ours.namespaces | theirs.namespaces, packs=good, revoked=gone)
