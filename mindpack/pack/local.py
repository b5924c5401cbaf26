"""Packs that are made on this machine, as a mind's own copy of knowledge that was verified in another way."""

import hashlib
from datetime import UTC, datetime

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from mindpack.pack import codec
from mindpack.pack.manifest import About
from mindpack.pack.opening import Pack
from mindpack.pack.sealing import seal
from mindpack.records.graph import check_procedures
from mindpack.records.kinds import Knowledge
from mindpack.signing.keys import SigningKey


def seal_locally(about: About, knowledge: Knowledge, seed: str = "made on this machine") -> Pack:
    """Anyone can derive the key, so the signature proves nothing, and no trust store has that key."""
    check_procedures(knowledge)
    key = SigningKey(Ed25519PrivateKey.from_private_bytes(hashlib.sha256(seed.encode()).digest()))
    _, data = seal(about, codec.to_columns(knowledge), key, datetime(2027, 1, 1, tzinfo=UTC))
    return Pack(data, lambda manifest, signer: None)
