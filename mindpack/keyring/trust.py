"""Which keys the user trusts for which namespace."""

from pathlib import Path

from mindpack.clock import Clock, system_clock
from mindpack.errors import InputError, TrustError
from mindpack.files import locked, read_text, write_atomically
from mindpack.keyring.keys import Keys
from mindpack.names import namespace_of
from mindpack.pack.manifest import Manifest
from mindpack.signing import allowed_signers
from mindpack.signing.allowed_signers import Signer
from mindpack.signing.keys import PublicKey


class TrustStore:
    """The allowed_signers file, and the user's own keys, which are trusted for every namespace."""

    def __init__(self, home: Path, clock: Clock = system_clock) -> None:
        self.path = home / "allowed_signers"
        self._home = home
        self._clock = clock

    def _text(self) -> str:
        return read_text(self.path) if self.path.exists() else ""

    def signers(self) -> list[Signer]:
        return allowed_signers.parse(self._text(), str(self.path))

    def keys_for(self, namespace: str) -> list[PublicKey]:
        """The keys that the user chose for this namespace, own keys aside."""
        now = self._clock()
        return [signer.key for signer in self.signers() if signer.covers(namespace, now)]

    def trusts(self, namespace: str, key: PublicKey) -> bool:
        own = Keys(self._home)
        return key in self.keys_for(namespace) or any(own.public(name) == key for name in own.names())

    def check(self, manifest: Manifest, key: PublicKey) -> None:
        """The trust step of opening a pack."""
        self.check_key(manifest.name, key)

    def check_key(self, name: str, key: PublicKey) -> None:
        namespace = namespace_of(name)
        if self.trusts(namespace, key):
            return
        others = " You trust another key for it, so take care." if self.keys_for(namespace) else ""
        raise TrustError(
            f"{name} is signed by {key.fingerprint}, which you don't trust for '{namespace}'.{others}",
            f"If its publisher confirms that fingerprint, run: mindpack trust add {namespace} '{key.line}'",
            namespace=namespace,
            fingerprint=key.fingerprint,
            key=key.line,
        )

    def add(self, namespace: str, key: PublicKey) -> None:
        with locked(self._home / "lock"):
            if key not in self.keys_for(namespace):
                text = self._text()
                gap = "\n" if text and not text.endswith("\n") else ""
                self._save(f"{text}{gap}{allowed_signers.format_line(namespace, key)}\n")

    def remove(self, namespace: str, fingerprint: str | None = None) -> list[PublicKey]:
        """Ends trust in one key of the namespace, or in all. Other lines stay as they are."""
        with locked(self._home / "lock"):
            lines = allowed_signers.lines_of(self._text())
            removed = []
            for signer in self.signers():
                if fingerprint not in (None, signer.key.fingerprint):
                    continue
                if signer.principals == (namespace,):
                    lines[signer.line_number - 1] = ""
                    removed.append(signer.key)
                elif signer.covers(namespace, self._clock()):
                    raise InputError(
                        f"{self.path}, line {signer.line_number} trusts a key for '{namespace}' among others.",
                        "Edit that line by hand.",
                    )
            if removed:
                self._save("".join(lines))
            return removed

    def _save(self, text: str) -> None:
        write_atomically(self.path, text.encode(), private=True)
