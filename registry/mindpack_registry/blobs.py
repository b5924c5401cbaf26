"""Pack files by digest, in a folder or an S3-compatible store. A file is whole or absent, and never changes."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Protocol

from mindpack.errors import InputError, MindpackError, missing_extra
from mindpack.files import touching, write_atomically
from mindpack.limits import MIB
from mindpack_registry.database import UnavailableError

_HINT = "Check the store's address, credentials and free space, or restore the file from a backup."


class Blobs(Protocol):
    def check(self) -> None:
        """Raises unless the store can be reached."""

    def put(self, sha256: str, data: bytes) -> None: ...

    def open(self, sha256: str) -> IO[bytes]: ...


def open_store(url: str, folder: Path) -> Blobs:
    return Bucket(url) if url else Folder(folder)


def read(blobs: Blobs, sha256: str) -> bytes:
    with closing(blobs.open(sha256)) as file:
        return file.read()


class Folder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, sha256: str) -> Path:
        return self._folder / sha256[:2] / f"{sha256}.mindpack"

    def check(self) -> None:
        with touching(self._folder, "create"):
            self._folder.mkdir(exist_ok=True, mode=0o700)

    def put(self, sha256: str, data: bytes) -> None:
        with self._reaching():
            write_atomically(self.path(sha256), data, private=True)

    def open(self, sha256: str) -> IO[bytes]:
        with self._reaching(), touching(self.path(sha256), "read"):
            return self.path(sha256).open("rb")

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except MindpackError as error:
            raise UnavailableError(error.message, _HINT) from error


class Bucket:
    """Credentials, region and endpoint come from boto3's usual places, such as AWS_ENDPOINT_URL."""

    def __init__(self, url: str) -> None:
        scheme, _, rest = url.partition("://")
        self._url = url
        self._bucket, _, prefix = rest.strip("/").partition("/")
        self._prefix = f"{prefix}/" if prefix else ""
        if scheme.lower() != "s3" or not self._bucket:
            raise InputError(f"The store {url!r} is not an S3 URL.", "Write s3://BUCKET or s3://BUCKET/PREFIX.")
        try:
            import boto3
            from botocore.config import Config
        except ImportError:
            raise missing_extra("s3") from None
        config = Config(
            connect_timeout=5,
            read_timeout=30,
            retries={"mode": "standard"},
            max_pool_connections=32,
            # Many S3-compatible stores refuse the checksums that boto3 sends by default.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        with self._reaching():
            self._client = boto3.client("s3", config=config)

    def check(self) -> None:
        with self._reaching():
            self._client.head_bucket(Bucket=self._bucket)

    def put(self, sha256: str, data: bytes) -> None:
        with self._reaching():
            self._client.put_object(Bucket=self._bucket, Key=self._key(sha256), Body=data)

    def open(self, sha256: str) -> IO[bytes]:
        """Fetched whole, to a temporary file if it is large, so that a cut download fails here and not in a reader."""
        file = SpooledTemporaryFile(MIB)  # noqa: SIM115 (the caller closes it)
        with self._reaching():
            shutil.copyfileobj(self._client.get_object(Bucket=self._bucket, Key=self._key(sha256))["Body"], file)
        file.seek(0)
        return file

    def _key(self, sha256: str) -> str:
        return f"{self._prefix}{sha256}.mindpack"

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            yield
        except (BotoCoreError, ClientError, ValueError) as error:
            raise UnavailableError(f"The file store {self._url} failed: {error}", _HINT) from error
