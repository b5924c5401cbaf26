"""From knowledge to a file: screen, seal, write. Every way of making a pack ends here."""

import hashlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

from msgspec import Struct, field
from msgspec.structs import replace

from mindpack import git
from mindpack.clock import Clock, build_time
from mindpack.errors import InputError
from mindpack.files import PathLike, write_atomically
from mindpack.keyring.keys import DEFAULT_KEY, Keys
from mindpack.keyring.releases import ReleaseKeys
from mindpack.keyring.waivers import load_waivers, remember_waivers
from mindpack.pack import codec
from mindpack.pack.container import MANIFEST_MAGIC
from mindpack.pack.manifest import About, Manifest
from mindpack.pack.sealing import seal
from mindpack.packing.selection import LeftOut
from mindpack.records.columns import Columns
from mindpack.records.graph import check_procedures
from mindpack.records.kinds import WARNING, Knowledge
from mindpack.records.reading import check_triggers
from mindpack.screen.findings import (
    Finding,
    blocks_sending,
    check_outgoing,
    screen_pack,
    waived_by,
)
from mindpack.screen.scan import redacted
from mindpack.signing.envelope import new_release_key
from mindpack.signing.keys import SigningKey
from mindpack.threads import at_once

_MANY_RECORDS = 1000


class Sealing(TypedDict, total=False):
    """How to screen and sign: the keyword arguments of everything that makes a pack."""

    #: A key's name or a private key's file. The default key is made if there is none.
    key: PathLike | None
    passphrase: str | None
    redact: bool
    #: Findings to let through, now and from now on, each by its id or its rule.
    allow: Iterable[str]
    #: Makes a licensed pack. Its key is kept in the user's home.
    encrypt: bool


class Written(Struct, frozen=True, kw_only=True):
    path: str
    name: str
    version: str
    counts: dict[str, int]
    size: int
    sha256: str
    signer: str
    public_key: str
    #: Where a new private key was saved, if this had to make one.
    new_key: str | None
    licensed: bool
    findings: list[Finding]
    left_out: list[LeftOut] = field(default_factory=list)


def write_pack(
    about: About, knowledge: Knowledge, output: PathLike | None, sealing: Sealing, home: Path, clock: Clock
) -> Written:
    """Writes the whole pack or nothing."""
    if unknown := sealing.keys() - Sealing.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    about = about.checked()
    check_procedures(knowledge)
    for warning in knowledge.get(WARNING, ()):
        check_triggers(warning)
    path = Path(output or f"{about.name.replace('/', '-')}-{about.version}.mindpack")
    _check_overwritable(path)
    keys = Keys(home)
    chosen = sealing.get("key") or keys.default_name()
    key = keys.load(chosen, sealing.get("passphrase")) if chosen else SigningKey.generate()
    release_key = new_release_key() if sealing.get("encrypt") else None
    tables, sealed = (
        codec.to_columns(knowledge),
        partial(seal, key=key, time=build_time(clock), release_key=release_key),
    )
    if sealing.get("redact") or sum(table.count for table in tables) < _MANY_RECORDS:
        about, tables, findings, allowed = _screened(about, tables, sealing, home)
        manifest, data = sealed(about, tables)
    else:
        # Screening will change nothing here, so compressing need not wait for it.
        both: list[Any] = at_once([partial(_screened, about, tables, sealing, home), partial(sealed, about, tables)])
        (_, _, findings, allowed), (manifest, data) = both
    if not chosen:
        try:
            keys.add(DEFAULT_KEY, key)
        except InputError:
            # Another first export made the key in the meantime.
            return write_pack(about, knowledge, path, sealing, home, clock)
    if release_key:
        ReleaseKeys(home).keep(manifest, release_key)
    write_atomically(path, data)
    remember_waivers(home, allowed)
    return _written(path, manifest, data, key, None if chosen else str(keys.path(DEFAULT_KEY)), findings)


def _check_overwritable(path: Path) -> None:
    """A slip after -o must not cost someone a mind's file or a key."""
    git.refuse_cloned_link(path)
    try:
        if not path.is_file():
            return
        with path.open("rb") as file:
            start = file.read(4)
    except OSError:
        return
    if start and int.from_bytes(start, "little") != MANIFEST_MAGIC and path.suffix != ".mindpack":
        raise InputError(f"{path} exists and is not a pack.", "Choose another name, or delete it first.")


def _screened(
    about: About, tables: list[Columns], sealing: Sealing, home: Path
) -> tuple[About, list[Columns], list[Finding], set[str]]:
    findings = screen_pack(about, tables)
    allowed = waived_by(findings, sealing.get("allow", ()))
    waived = load_waivers(home) | allowed
    removed: list[Finding] = []
    if sealing.get("redact") and any(blocks_sending(finding, waived) for finding in findings):
        about, tables = redacted(about).checked(), _redacted_tables(tables, findings)
        removed = [replace(finding, outcome="redacted") for finding in findings if finding.category != "takeover"]
        findings = screen_pack(about, tables)
    check_outgoing(findings, waived)
    findings = [replace(finding, outcome="allowed") if finding.id in waived else finding for finding in findings]
    return about, tables, removed + findings, allowed


def _redacted_tables(tables: Iterable[Columns], findings: list[Finding]) -> list[Columns]:
    flagged = {(finding.kind, finding.record) for finding in findings}
    # A finding gives a record's id redacted, if the secret is in the id.
    hidden = any(finding.field.endswith("_id") for finding in findings)
    knowledge = {
        table.kind: [redacted(one) if hidden or (table.kind.name, one.id) in flagged else one for one in table.records]
        for table in tables
    }
    # An id may have changed, and with it the order.
    return codec.to_columns(knowledge)


def _written(
    path: Path, manifest: Manifest, data: bytes, key: SigningKey, new_key: str | None, findings: list[Finding]
) -> Written:
    return Written(
        path=str(path),
        name=manifest.name,
        version=manifest.version,
        counts=manifest.counts,
        size=len(data),
        sha256=hashlib.sha256(data).hexdigest(),
        signer=key.public.fingerprint,
        public_key=key.public.line,
        new_key=new_key,
        licensed=manifest.licensed,
        findings=findings,
    )
