"""Signed claims. The signature is of the claim's compact JSON, so a file may be indented or saved in any way."""

from typing import Annotated, Generic, TypeVar

import msgspec
from msgspec import Meta, Struct

from mindpack import limits
from mindpack.errors import SignatureError
from mindpack.signing import sshsig
from mindpack.signing.keys import PublicKey, SigningKey

#: As `mindpack.clock.timestamp` writes it, so that times compare as text.
Time = Annotated[str, Meta(pattern=r"\A[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z\Z")]


class Claim(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Each subclass has a tag, and is signed in the SSHSIG namespace `mindpack-TAG`."""


C_co = TypeVar("C_co", bound=Claim, covariant=True)
C = TypeVar("C", bound=Claim)


class Attested(Struct, Generic[C_co], frozen=True, forbid_unknown_fields=True):
    """A claim, and the SSH signature of its compact JSON."""

    claim: C_co
    signature: Annotated[str, Meta(max_length=limits.KIB)]

    def signer(self) -> PublicKey:
        """Verifies the signature. Whether that key may make the claim is for the caller to ask."""
        try:
            return sshsig.verify(msgspec.json.encode(self.claim), self.signature.encode(), _namespace(self.claim))
        except SignatureError:
            raise SignatureError(
                f"The {str(self.claim.__struct_config__.tag).replace('license', 'licence')} was changed after signing.",
                "Get a fresh copy from whoever signed it.",
            ) from None

    def as_file(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def attest(claim: C, key: SigningKey) -> Attested[C]:
    return Attested(claim, sshsig.sign(msgspec.json.encode(claim), key, _namespace(claim)).decode())


def _namespace(claim: Claim) -> str:
    return f"mindpack-{claim.__struct_config__.tag}"
