"""The registry's own signature: TUF, from the root's fingerprint down to each pack's index."""

import hashlib
import io
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from tuf.api import exceptions
from tuf.api.metadata import Metadata
from tuf.ngclient.fetcher import FetcherInterface
from tuf.ngclient.updater import Updater

from mindpack.errors import NotFoundError, TrustError
from mindpack.files import touching, write_atomically
from mindpack.project.settings import RemoteRegistry
from mindpack.remote import protocol
from mindpack.remote.connection import Connection
from mindpack.remote.protocol import ForbiddenError
from mindpack.remote.root import RESET_HINT, TAMPERED_HINT, first_root
from mindpack.signing.keys import PublicKey

#: A publication can retire a file between the request that names it and the request for it.
_ROUNDS = 3


class _Fetcher(FetcherInterface):
    """Takes paths for URLs, since the connection knows the rest."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def _get(self, path: str, limit: int) -> bytes:
        try:
            return self._connection.get(path, limit)
        except (NotFoundError, ForbiddenError):
            # An object store says 403 for a file that it doesn't have.
            raise exceptions.DownloadHTTPError(path, 404) from None

    def _fetch(self, url: str) -> Iterator[bytes]:
        yield self._get(url, protocol.INDEX_BYTES)

    @contextmanager
    def download_file(self, url: str, max_length: int) -> Iterator[IO[bytes]]:
        yield io.BytesIO(self._get(url, min(max_length, protocol.INDEX_BYTES)))


def fetch_targets(
    registry: RemoteRegistry, connection: Connection, folder: Path, paths: Collection[str]
) -> tuple[dict[str, bytes], list[PublicKey]]:
    """Each of these TUF targets that exists, verified, and the root's keys. The caller holds `folder`'s lock."""
    rounds = 0
    while True:
        rounds += 1
        try:
            with touching(folder, "write to"):
                return _fetch_targets(registry, connection, folder, paths)
        except exceptions.DownloadHTTPError as error:
            if rounds == _ROUNDS:
                raise TrustError(
                    f"{registry.url} lacks a file that its metadata needs: {error}", TAMPERED_HINT
                ) from None
        except exceptions.ExpiredMetadataError as error:
            raise TrustError(
                f"The metadata of {registry.url} has expired: {error}.",
                "Check this machine's clock, then ask the operator to renew it. What is installed stays usable.",
            ) from None
        except exceptions.BadVersionNumberError as error:
            raise TrustError(
                f"The metadata of {registry.url} is rolled back or mixed: {error}.", RESET_HINT.format(registry.alias)
            ) from None
        except (exceptions.RepositoryError, ValueError) as error:
            raise TrustError(f"The metadata of {registry.url} does not verify: {error}.", TAMPERED_HINT) from None


def _fetch_targets(
    registry: RemoteRegistry, connection: Connection, folder: Path, paths: Collection[str]
) -> tuple[dict[str, bytes], list[PublicKey]]:
    # A mirror may lag behind its source, so each URL has its own metadata. All start from the newest root seen.
    own, newest = folder / hashlib.sha256(registry.url.encode()).hexdigest()[:16], folder / "root.json"
    own.mkdir(exist_ok=True)
    trusted = newest.read_bytes() if newest.exists() else first_root(registry, connection)
    updater = Updater(
        str(own),
        protocol.METADATA_PATH,
        str(own / "targets"),
        protocol.TARGETS_PATH,
        _Fetcher(connection),
        bootstrap=trusted,
    )
    try:
        updater.refresh()
    finally:
        root = (own / "root.json").read_bytes()
        if root != trusted or not newest.exists():
            write_atomically(newest, root)
    found = {}
    for path in paths:
        if target := updater.get_targetinfo(path):
            found[path] = Path(updater.find_cached_target(target) or updater.download_target(target)).read_bytes()
    return found, protocol.root_keys(Metadata.from_bytes(root).signed)
