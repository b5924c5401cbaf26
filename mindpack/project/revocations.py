"""The revocations that installs and updates have seen, kept in the mind so that no later command needs a registry."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct

from mindpack.errors import InputError, TrustError
from mindpack.names import parse_version
from mindpack.store.transaction import Transaction

_FILE = "revoked.json"


class Revoked(Struct, frozen=True, order=True):
    name: str
    version: str
    #: The fingerprint of the key that signed the release.
    signer: str
    reason: str


def known_revocations(transaction: Transaction) -> set[Revoked]:
    path = transaction.folder.own / _FILE
    try:
        return msgspec.json.decode(transaction.read(path) or b"[]", type=set[Revoked])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is damaged: {error}.", "Delete it, and run `mindpack update`.") from None


def remember_revocations(transaction: Transaction, seen: Iterable[Revoked]) -> None:
    if known := known_revocations(transaction).union(seen):
        transaction.write(transaction.folder.own / _FILE, msgspec.json.encode(sorted(known)))


def refuse_revoked(transaction: Transaction, releases: Iterable[tuple[str, str, str]]) -> None:
    """Each release is a name, a version and its signer's fingerprint. They are looked at only if any is revoked."""
    known = known_revocations(transaction)
    for name, version, signer in set(releases) if known else ():
        for gone in known:
            if (gone.name, gone.signer) == (name, signer) and parse_version(gone.version) == parse_version(version):
                raise TrustError(
                    f"{name} {version} was revoked: {gone.reason}",
                    "A revoked release cannot come back into this mind. Use another version.",
                )
