"""Checking a pack's file, and looking inside one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from mindpack import git, limits
from mindpack.errors import PackError
from mindpack.files import PathLike, touching
from mindpack.keyring.home import find_home
from mindpack.keyring.releases import ReleaseKeys
from mindpack.keyring.trust import TrustStore
from mindpack.names import namespace_of
from mindpack.pack.manifest import Manifest
from mindpack.pack.opening import Pack, Signed
from mindpack.records.columns import Columns
from mindpack.records.kinds import Data
from mindpack.records.skills import runnable
from mindpack.screen.findings import Finding, screen_pack


class Verified(Struct, frozen=True):
    name: str
    version: str
    signer: str
    public_key: str
    counts: dict[str, int]
    manifest: Manifest
    #: Whether it is a licensed pack whose records this installation cannot read.
    locked: bool


class Inspected(Verified, frozen=True):
    #: Whether the signer is trusted for the pack's namespace. The signature is valid either way.
    trusted: bool
    records: dict[str, list[Data]]
    #: Each script, binary file and grant in its skills.
    runnable: list[str]
    findings: list["Finding"]


def read_pack_file(path: PathLike) -> bytes:
    """Reads no more than it takes to see that a file is over the limit."""
    git.refuse_cloned_link(path)
    with touching(path, "read"), Path(path).open("rb") as file:
        return file.read(limits.PACK_BYTES + 1)


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Puts the file's name in front of a pack's refusal."""
    try:
        yield
    except PackError as error:
        raise type(error)(f"{path}: {error.message}", error.hint, **error.details) from None


def open_pack(path: PathLike, *, home: PathLike | None = None) -> Pack:
    """Every step of opening, with the user's trust and licences."""
    folder = find_home(home)
    with naming(path):
        return Pack(read_pack_file(path), TrustStore(folder).check, ReleaseKeys(folder).unlock)


def verify(path: PathLike, *, home: PathLike | None = None) -> Verified:
    """Raises unless the pack is whole, well-formed and signed by a key that is trusted for its namespace.

    Without its key, a licensed pack is checked as far as its ciphertext.
    """
    folder = find_home(home)
    with naming(path):
        signed = Signed(read_pack_file(path))
        TrustStore(folder).check(signed.manifest, signed.signer)
        return Verified(**_facts(signed, _tables_if_open(signed, folder)))


def inspect(path: PathLike, *, home: PathLike | None = None) -> Inspected:
    """What a validly signed pack holds, so that it can be read before its signer is trusted."""
    folder = find_home(home)
    with naming(path):
        signed = Signed(read_pack_file(path))
        tables = _tables_if_open(signed, folder)
    return Inspected(
        **_facts(signed, tables),
        trusted=TrustStore(folder).trusts(namespace_of(signed.manifest.name), signed.signer),
        records={table.kind.plural: list(map(table.kind.export, table.records)) for table in tables},
        runnable=runnable(one for table in tables for one in table.records),
        findings=screen_pack(signed.manifest.about, tables),
    )


def _tables_if_open(signed: Signed, home: Path) -> list[Columns]:
    keys = ReleaseKeys(home)
    if keys.can_open(signed.manifest):
        return signed.read_tables(keys.unlock)
    signed.checked_body()
    return []


def _facts(signed: Signed, tables: list[Columns]) -> Data:
    manifest = signed.manifest
    return {
        "name": manifest.name,
        "version": manifest.version,
        "signer": signed.signer.fingerprint,
        "public_key": signed.signer.line,
        "counts": manifest.counts,
        "manifest": manifest,
        "locked": not tables,
    }
