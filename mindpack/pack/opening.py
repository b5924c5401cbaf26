"""Opening a pack is verifying it. The numbered steps are those of docs/format.md. No disk, no network."""

import hashlib
from collections.abc import Callable
from functools import cached_property

from mindpack import limits
from mindpack.errors import LicenseError, PackError
from mindpack.pack import codec, container
from mindpack.pack.manifest import REBUILD_HINT, Manifest, decode_manifest
from mindpack.records.columns import Columns, knowledge_of
from mindpack.records.kinds import Knowledge
from mindpack.signing import sshsig
from mindpack.signing.envelope import decrypt
from mindpack.signing.keys import PublicKey

#: Raises TrustError unless the key may sign the pack that the manifest names.
Trust = Callable[[Manifest, PublicKey], None]
#: Gives the key to a licensed release, or raises LicenseError.
Unlock = Callable[[Manifest], bytes]


class Signed:
    """A file whose manifest carries a valid signature, by a key that nobody has vouched for yet."""

    def __init__(self, data: bytes) -> None:
        # 1. Size.
        if len(data) > limits.PACK_BYTES:
            raise PackError("The file is over the limit of 64 MiB for a pack.", "Ask its publisher to split it.")
        # 2. Framing.
        view = memoryview(data)
        manifest, rest = container.take_frame(view, container.MANIFEST_MAGIC, "manifest", limits.MANIFEST_BYTES)
        signature, self._body = container.take_frame(rest, container.SIGNATURE_MAGIC, "signature", limits.KIB)
        # 3. Signature.
        self.signer = sshsig.verify(bytes(manifest), bytes(signature))
        self.manifest = decode_manifest(bytes(manifest))
        self.data = data

    @cached_property
    def sha256(self) -> str:
        """The digest of the whole file."""
        return hashlib.sha256(self.data).hexdigest()

    def checked_body(self) -> memoryview:
        # 5. Hash.
        payload = self.manifest.payload
        if len(self._body) != payload.size or hashlib.sha256(self._body).hexdigest() != payload.sha256:
            raise PackError("The payload is not the one that was signed.", container.DAMAGED_HINT)
        return self._body

    def read_tables(self, unlock: Unlock | None = None) -> list[Columns]:
        """The records, to look at. Only a `Pack` can be imported."""
        body = self.checked_body()
        frame = self._decrypt(body, unlock) if self.manifest.licensed else body
        # 6. Bounded decompression.
        payload = container.decompress(frame, self.manifest.payload.unpacked_size)
        # 7. Bounded decoding, and the schema.
        return codec.decode(payload, self.manifest.counts, self.manifest.format)

    def read_knowledge(self, unlock: Unlock | None = None) -> Knowledge:
        return knowledge_of(self.read_tables(unlock))

    def _decrypt(self, body: memoryview, unlock: Unlock | None) -> bytes:
        ciphertext, rest = container.take_frame(body, container.CIPHERTEXT_MAGIC, "ciphertext", limits.PACK_BYTES)
        if rest:
            raise PackError("Data follows the ciphertext.", REBUILD_HINT)
        if unlock is None:
            raise LicenseError(
                f"{self.manifest.name} is a licensed pack, whose records stay inside licensed minds.",
                "A licensed installation can import, inspect and diff it.",
            )
        return decrypt(unlock(self.manifest), self.manifest.about.cipher_context, ciphertext)


class Pack:
    """A pack that passed every step, trust included. There is no other way to make one."""

    def __init__(self, data: bytes, trust: Trust, unlock: Unlock | None = None) -> None:
        self.signed = Signed(data)
        self.manifest = self.signed.manifest
        self.signer = self.signed.signer
        # 4. Trust.
        trust(self.manifest, self.signer)
        self.tables = self.signed.read_tables(unlock)

    @property
    def knowledge(self) -> Knowledge:
        return knowledge_of(self.tables)
