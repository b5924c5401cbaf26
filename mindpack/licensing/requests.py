"""An installation's public keys, and the one line in which they travel to a vendor."""

import base64
import hashlib
from typing import Annotated

from msgspec import Meta, Struct

from mindpack.errors import InputError
from mindpack.keyring.releases import ReleaseKeys
from mindpack.signing.keys import PUBLIC_KEY_BYTES, PublicKey

REQUEST_PREFIX = "mindpack-request-"

_CHECK_BYTES = 6

Key = Annotated[bytes, Meta(min_length=PUBLIC_KEY_BYTES, max_length=PUBLIC_KEY_BYTES)]


class Installation(Struct, frozen=True, forbid_unknown_fields=True):
    """The Ed25519 key that signs an installation's requests, and the X25519 key that grants are wrapped for."""

    signer: Key
    receiver: Key

    @classmethod
    def of(cls, keys: ReleaseKeys) -> "Installation":
        return cls(keys.signing_key().public.raw, keys.receiving_key().public_key().public_bytes_raw())

    @property
    def id(self) -> str:
        """A short name for people. It doubles as the request's checksum."""
        return hashlib.sha256(self.signer + self.receiver).digest()[:_CHECK_BYTES].hex()

    @property
    def request(self) -> str:
        keys = base64.b32encode(self.signer + self.receiver).decode().rstrip("=").lower()
        return f"{REQUEST_PREFIX}{self.id}-{keys}"

    def signs_with(self, key: PublicKey) -> bool:
        return key.raw == self.signer


def parse_request(text: str, where: str = "The request") -> Installation:
    """Mail may have wrapped the line or changed its case."""
    line = "".join(text.split()).lower()
    hint = "Have the licensee send all that `mindpack license request` prints, and nothing else."
    if not line.startswith(REQUEST_PREFIX) or line.count(REQUEST_PREFIX) > 1:
        raise InputError(f"{where} is not one line that starts with '{REQUEST_PREFIX}'.", hint)
    try:
        keys = base64.b32decode(line.rpartition("-")[2] + "=", casefold=True)
    except ValueError:
        keys = b""
    installation = Installation(keys[:PUBLIC_KEY_BYTES], keys[PUBLIC_KEY_BYTES:])
    if len(keys) != 2 * PUBLIC_KEY_BYTES or installation.request != line:
        raise InputError(f"{where} is cut short or mistyped.", hint)
    return installation
