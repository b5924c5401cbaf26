"""Making a pack's bytes."""

import hashlib
from collections.abc import Sequence
from datetime import datetime

import msgspec

from mindpack import limits
from mindpack.clock import timestamp
from mindpack.errors import LimitError
from mindpack.pack import codec, container
from mindpack.pack.formats import FORMATS
from mindpack.pack.manifest import About, Manifest, Payload
from mindpack.records.columns import Columns
from mindpack.signing import sshsig
from mindpack.signing.envelope import encrypt
from mindpack.signing.keys import SigningKey


def seal(
    about: About, tables: Sequence[Columns], key: SigningKey, time: datetime, release_key: bytes | None = None
) -> tuple[Manifest, bytes]:
    """Without a `release_key` to encrypt under, the same arguments give the same bytes.

    `tables` come from `codec.to_columns`. Screening is the caller's job.
    """
    about = about.checked()
    number, payload = max(about.format, codec.format_for(tables)), codec.encode(tables)
    body = container.compress(payload)
    if release_key is not None:
        body = container.skippable_frame(container.CIPHERTEXT_MAGIC, encrypt(release_key, about.cipher_context, body))
    manifest = Manifest(
        format=number,
        time=timestamp(time),
        counts={table.kind.plural: table.count for table in tables if table.kind.plural in FORMATS[number]},
        payload=Payload(hashlib.sha256(body).hexdigest(), len(body), len(payload)),
        encryption=None if release_key is None else "cobblestone-256",
        **msgspec.structs.asdict(about),
    )
    encoded = manifest.encode()
    if len(encoded) > limits.MANIFEST_BYTES:
        raise LimitError(
            "The manifest is over the limit of 256 KiB.", "Shorten the description or the credits, or override less."
        )
    data = frame(encoded, body, key)
    if len(data) > limits.PACK_BYTES:
        raise LimitError("The pack is over the limit of 64 MiB.", "Split it, for example with --only or --tag.")
    return manifest, data


def frame(manifest: bytes, body: bytes, key: SigningKey) -> bytes:
    """Signs the manifest and joins the three parts of the file."""
    return b"".join(
        (
            container.skippable_frame(container.MANIFEST_MAGIC, manifest),
            container.skippable_frame(container.SIGNATURE_MAGIC, sshsig.sign(manifest, key)),
            body,
        )
    )
