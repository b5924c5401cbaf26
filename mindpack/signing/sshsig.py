"""OpenSSH's detached signatures (PROTOCOL.sshsig), exactly as `ssh-keygen -Y sign` writes them for Ed25519.

The namespace keeps uses apart: a signature made for one purpose is worthless for another.
"""

import base64
import hashlib

from mindpack.errors import SignatureError
from mindpack.signing.keys import KEY_TYPE, PUBLIC_KEY_BYTES, PublicKey, SigningKey, ssh_strings

PACK_NAMESPACE = "mindpack"

_MAGIC = b"SSHSIG"
_HEADER = _MAGIC + (1).to_bytes(4, "big")
_BEGIN, _END = b"-----BEGIN SSH SIGNATURE-----\n", b"-----END SSH SIGNATURE-----\n"
_HASH = b"sha512"
_LINE = 70
_SIGNATURE_BYTES = 64
_KEY_END = len(_HEADER + ssh_strings(PublicKey(bytes(PUBLIC_KEY_BYTES)).blob))
_HINT = "It was damaged or changed after signing. Get a fresh copy from its publisher."


def sign(message: bytes, key: SigningKey, namespace: str = PACK_NAMESPACE) -> bytes:
    return _armoured(key.public, key.sign(_signed_data(message, namespace)), namespace)


def verify(message: bytes, armoured: bytes, namespace: str = PACK_NAMESPACE) -> PublicKey:
    """The key that signed the message. Whether that key is trusted is for the caller to ask."""
    try:
        blob = base64.b64decode(armoured.removeprefix(_BEGIN).removesuffix(_END))
    except ValueError:
        blob = b""
    key, signature = PublicKey(blob[_KEY_END - PUBLIC_KEY_BYTES : _KEY_END]), blob[-_SIGNATURE_BYTES:]
    # A signature has one encoding, so writing it again checks every other byte.
    if _armoured(key, signature, namespace) != armoured:
        raise SignatureError(f"The signature is not an Ed25519 SSH signature for '{namespace}'.", _HINT)
    if not key.verifies(signature, _signed_data(message, namespace)):
        raise SignatureError("The signature does not match what it signs.", _HINT)
    return key


def _signed_data(message: bytes, namespace: str) -> bytes:
    return _MAGIC + ssh_strings(namespace.encode(), b"", _HASH, hashlib.sha512(message).digest())


def _armoured(key: PublicKey, signature: bytes, namespace: str) -> bytes:
    blob = _HEADER + ssh_strings(key.blob, namespace.encode(), b"", _HASH, ssh_strings(KEY_TYPE.encode(), signature))
    return from_line(base64.b64encode(blob).decode())


def as_line(armoured: bytes) -> str:
    return armoured.removeprefix(_BEGIN).removesuffix(_END).replace(b"\n", b"").decode()


def from_line(line: str) -> bytes:
    text = line.encode()
    return _BEGIN + b"".join(text[at : at + _LINE] + b"\n" for at in range(0, len(text), _LINE)) + _END
