"""From knowledge to a file: screen, seal, write. Every way of making a pack ends here."""

import hashlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from threading import Thread
from typing import TypedDict

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from mindpack import git
from mindpack.clock import Clock, build_time
from mindpack.collector import paused_collector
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
from mindpack.records.kinds import Knowledge
from mindpack.screen.findings import (
    Finding,
    blocks_sending,
    check_outgoing,
    screen_pack,
    waived_by,
)
from mindpack.screen.scan import redact, scan
from mindpack.signing.keys import SigningKey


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
    path = Path(output or f"{about.name.replace('/', '-')}-{about.version}.mindpack")
    _check_overwritable(path)
    keys = Keys(home)
    chosen = sealing.get("key") or keys.default_name()
    key = keys.load(chosen, sealing.get("passphrase")) if chosen else SigningKey.generate()
    release_key = _new_release_key() if sealing.get("encrypt") else None
    with paused_collector():
        tables, time = codec.to_columns(knowledge), build_time(clock)
        # Compressing takes longest and needs no interpreter lock, so it starts now unless the text may yet change.
        early = None if sealing.get("redact") else _Background(partial(seal, about, tables, key, time, release_key))
        about, tables, findings, allowed = _screened(about, tables, sealing, home)
        manifest, data = early.result() if early else seal(about, tables, key, time, release_key)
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


class _Background(Thread):
    """Seals a pack in memory. An executor would do, but would add its imports to every export's start-up."""

    def __init__(self, work: Callable[[], tuple[Manifest, bytes]]) -> None:
        super().__init__()
        self._work = work
        self._outcome: tuple[Manifest, bytes] | BaseException | None = None
        self.start()

    def run(self) -> None:
        try:
            self._outcome = self._work()
        except BaseException as error:
            self._outcome = error

    def result(self) -> tuple[Manifest, bytes]:
        self.join()
        if isinstance(self._outcome, BaseException):
            raise self._outcome
        assert self._outcome is not None
        return self._outcome


def _new_release_key() -> bytes:
    from mindpack.signing.envelope import new_release_key

    return new_release_key()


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
    redacted: list[Finding] = []
    if sealing.get("redact") and any(blocks_sending(finding, waived) for finding in findings):
        about, tables = _redacted_about(about), _redacted_tables(tables)
        redacted = [replace(finding, outcome="redacted") for finding in findings if finding.category != "takeover"]
        findings = screen_pack(about, tables)
    check_outgoing(findings, waived)
    findings = [replace(finding, outcome="allowed") if finding.id in waived else finding for finding in findings]
    return about, tables, redacted + findings, allowed


def _redacted_about(about: About) -> About:
    fields = {
        name: tuple(map(redact, value)) if isinstance(value, tuple) else redact(value)
        for name, value in asdict(about).items()
    }
    return replace(about, **fields).checked()


def _redacted_tables(tables: Iterable[Columns]) -> list[Columns]:
    knowledge = {}
    for table in tables:
        for _, texts in table.texts():
            for row in {hit.index for hit in scan(texts)}:
                texts[row] = redact(texts[row])
        knowledge[table.kind] = table.records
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
