"""One registry's indexes and files: fetched, checked against all that this machine has seen before, and kept."""

import hashlib
import shutil
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from mindpack.errors import TrustError
from mindpack.files import decode_state, locked, read_bytes, touching, write_atomically
from mindpack.names import check_name, parse_fingerprint
from mindpack.project.settings import RemoteRegistry
from mindpack.remote import protocol
from mindpack.remote.listing import Listing, Seen
from mindpack.remote.protocol import RECEIVER_TARGET, Receiver
from mindpack.remote.root import RESET_HINT, TAMPERED_HINT
from mindpack.signing.keys import PublicKey

if TYPE_CHECKING:
    from mindpack.remote.connection import Connection, Received


class Catalog:
    """What is kept is filed under the root's fingerprint and signed by that root, so no project can taint it."""

    def __init__(self, home: Path, registry: RemoteRegistry) -> None:
        self._registry = registry
        self._folder = home / "registries" / parse_fingerprint(registry.root).removeprefix("sha256:")
        self._lock = self._folder.with_suffix(".lock")

    def fetch(self, connection: "Connection", names: Collection[str]) -> dict[str, Listing]:
        """The current listing of each of these packs that the registry has."""
        with locked(self._lock):
            paths = {protocol.index_target(name): name for name in names}
            targets, roots = self._targets(connection, paths)
            indexes = {paths[path]: protocol.decode_index(data, paths[path]) for path, data in targets.items()}
            listings = {}
            for name in names:
                before = self._seen(name)
                if name not in indexes:
                    if before:
                        raise self._went_back(f"no longer lists {name}")
                    continue
                listing = listings[name] = Listing(indexes[name], roots, before.verdicts if before else ())
                if before and (before.index, before.roots) == (listing.index, roots):
                    continue
                if before:
                    for release in before.index.releases:
                        if what := listing.contradiction(release.version, release.sha256, release.signer):
                            raise self._went_back(what)
                write_atomically(self._path(name), msgspec.json.encode(listing.seen()))
            return listings

    def receiver(self, connection: "Connection") -> bytes:
        """The X25519 key that the registry takes releases' keys with, as its signed metadata names it."""
        with locked(self._lock):
            targets, _ = self._targets(connection, [RECEIVER_TARGET])
        try:
            return msgspec.json.decode(targets.get(RECEIVER_TARGET, b""), type=Receiver).key
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise TrustError(
                f"{self._registry.url} has signed no key for taking licensed packs.",
                "Have its operator run: mindpack-registry renew",
            ) from None

    def _targets(self, connection: "Connection", paths: Collection[str]) -> tuple[dict[str, bytes], list[PublicKey]]:
        # tuf is slow to load, and an install from the cache needs none of it.
        from mindpack.remote.metadata import fetch_targets

        with touching(self._folder, "create"):
            self._folder.mkdir(mode=0o700, exist_ok=True)
        return fetch_targets(self._registry, connection, self._folder, paths)

    def recall(self, names: Collection[str]) -> dict[str, Listing]:
        """The listings as they were last verified."""
        known = {name: self._seen(name) for name in names}
        return {name: Listing(seen.index, seen.roots, seen.verdicts) for name, seen in known.items() if seen}

    def reset(self) -> None:
        with locked(self._lock), touching(self._folder, "delete"):
            if self._folder.exists():
                shutil.rmtree(self._folder)

    def _path(self, name: str) -> Path:
        return self._folder / "seen" / f"{check_name(name)}.json"

    def _seen(self, name: str) -> Seen | None:
        path = self._path(name)
        return decode_state(read_bytes(path), Seen, path, "Delete it.") if path.exists() else None

    def _went_back(self, what: str) -> TrustError:
        return TrustError(
            f"{self._registry.url} {what}, against what this machine has seen. A version never changes or goes.",
            RESET_HINT.format(self._registry.alias),
        )


class PackCache:
    """Downloaded packs, by digest. A file that is damaged counts as missing."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "cache" / "packs"

    def get(self, sha256: str, *also: Path) -> bytes | None:
        for path in (self._folder / f"{sha256}.mindpack", *also):
            with touching(path, "read"):
                if path.is_file() and hashlib.sha256(data := path.read_bytes()).hexdigest() == sha256:
                    return data
        return None

    def download(self, connection: "Connection", release: protocol.ListedRelease, received: "Received | None") -> bytes:
        data = connection.get(protocol.file_path(release.sha256), release.size, received)
        if hashlib.sha256(data).hexdigest() != release.sha256:
            raise TrustError(f"{connection.url} sent other bytes than those that its index names.", TAMPERED_HINT)
        write_atomically(self._folder / f"{release.sha256}.mindpack", data, private=True)
        return data
