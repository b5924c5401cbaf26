"""The revocations that installs and updates have seen, kept in the mind so that no later command needs a registry."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct

from mindpack.errors import TrustError
from mindpack.files import decode_state
from mindpack.names import parse_version
from mindpack.store.transaction import Transaction

_FILE = "revoked.json"


class KnownRevocation(Struct, frozen=True, order=True):
    name: str
    version: str
    #: The fingerprint of the key that signed the release.
    signer: str
    reason: str


def known_revocations(transaction: Transaction) -> set[KnownRevocation]:
    path = transaction.folder.own / _FILE
    return decode_state(
        transaction.current(path) or b"[]", set[KnownRevocation], path, "Delete it, and run `mindpack update`."
    )


def remember_revocations(transaction: Transaction, seen: Iterable[KnownRevocation]) -> None:
    if known := known_revocations(transaction).union(seen):
        transaction.write(transaction.folder.own / _FILE, msgspec.json.encode(sorted(known)))


def refuse_revoked(transaction: Transaction, releases: Iterable[tuple[str, str, str]]) -> None:
    """Each release is a name, a version and its signer's fingerprint. They are looked at only if any is revoked."""
    known = known_revocations(transaction)
    if not known:
        return
    for name, version, signer in set(releases):
        for gone in known:
            if (gone.name, gone.signer) == (name, signer) and parse_version(gone.version) == parse_version(version):
                raise TrustError(
                    f"{name} {version} was revoked: {gone.reason}",
                    "A revoked release cannot come back into this mind. Use another version.",
                )
