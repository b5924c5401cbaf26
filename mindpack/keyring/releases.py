"""The keys to licensed releases: those that a vendor made here, and those granted to this installation."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from mindpack.errors import InputError, LicenseError
from mindpack.files import locked, read_bytes, write_atomically
from mindpack.pack.manifest import Manifest
from mindpack.signing.envelope import unwrap
from mindpack.signing.keys import SigningKey

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey


_SECRET_BYTES = 32


def grant_purpose(payload_sha256: str) -> bytes:
    """Binds a wrapped key to its release."""
    return f"mindpack release key {payload_sha256}".encode()


class ReleaseKeys:
    """Each key is filed under the digest of the ciphertext that it opens."""

    def __init__(self, home: Path) -> None:
        self._home = home

    def _own(self, payload_sha256: str) -> Path:
        return self._home / "release-keys" / payload_sha256

    def _granted(self, payload_sha256: str) -> Path:
        return self._home / "grants" / payload_sha256

    def receiving_key(self) -> "X25519PrivateKey":
        """This installation's key for grants."""
        from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

        return X25519PrivateKey.from_private_bytes(self._secret("receiving-key"))

    def signing_key(self) -> SigningKey:
        """This installation's key for proving who asks. It signs no pack, and nothing trusts it for one."""
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        return SigningKey(Ed25519PrivateKey.from_private_bytes(self._secret("signing-key")))

    def _secret(self, name: str) -> bytes:
        """Made when it is first needed. Any 32 bytes are a private key on either curve."""
        path = self._home / "installation" / name
        if not path.exists():
            with locked(self._home / "lock"):
                if not path.exists():
                    write_atomically(path, os.urandom(_SECRET_BYTES), private=True)
        if len(secret := read_bytes(path)) != _SECRET_BYTES:
            raise InputError(f"{path} is damaged.", "Restore it, or delete it and request a new licence.")
        return secret

    def keep(self, manifest: Manifest, key: bytes) -> None:
        write_atomically(self._own(manifest.payload.sha256), key, private=True)

    def own(self, manifest: Manifest) -> bytes | None:
        """The key of a release that was made here."""
        path = self._own(manifest.payload.sha256)
        return read_bytes(path) if path.exists() else None

    def as_vendor(self, manifest: Manifest) -> bytes:
        """The key to pass on. One that was only granted to this installation never is."""
        if key := self.own(manifest):
            return key
        raise LicenseError(
            f"{manifest.name} {manifest.version} was not made here, so its key is not here to pass on.",
            f"Do this where it was made, or copy its key to {self._own(manifest.payload.sha256)}",
        )

    def accept_grant(self, payload_sha256: str, wrapped: bytes) -> None:
        """Stores a key, still wrapped, once it is seen to be for this installation."""
        self.unwrap(payload_sha256, wrapped)
        write_atomically(self._granted(payload_sha256), wrapped, private=True)

    def holds(self, payload_sha256: str) -> bool:
        if self._own(payload_sha256).exists() or not self._granted(payload_sha256).exists():
            return self._own(payload_sha256).exists()
        try:
            return bool(self.unwrap(payload_sha256, read_bytes(self._granted(payload_sha256))))
        except LicenseError:
            # A grant that was copied from elsewhere must not stand in the way of a good one.
            return False

    def can_open(self, manifest: Manifest) -> bool:
        return not manifest.licensed or self.holds(manifest.payload.sha256)

    def unlock(self, manifest: Manifest) -> bytes:
        digest = manifest.payload.sha256
        if not (self._own(digest).exists() or self._granted(digest).exists()):
            raise LicenseError(
                f"{manifest.name} {manifest.version} is a licensed pack, and this installation has no key for it.",
                "Send the vendor the output of `mindpack license request`, and activate the licence that you get. "
                "Then use `mindpack install`, or activate a grant for this release.",
            )
        return self.own(manifest) or self.unwrap(digest, read_bytes(self._granted(digest)))

    def unwrap(self, payload_sha256: str, wrapped: bytes) -> bytes:
        return unwrap(wrapped, self.receiving_key(), grant_purpose(payload_sha256))
