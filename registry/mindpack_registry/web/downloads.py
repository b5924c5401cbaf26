"""Metadata, indexes and pack files. They are most of the traffic, so they are answered ahead of Flask's dispatch."""

import re
import threading
import time
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import select
from werkzeug.wsgi import FileWrapper

from mindpack.errors import MindpackError, NotFoundError
from mindpack.licensing.proofs import PASS_PREFIX
from mindpack.limits import KIB
from mindpack.remote import protocol
from mindpack_registry import blobs, licenses, limits, upkeep
from mindpack_registry.cache import Cache
from mindpack_registry.metadata import TIMESTAMP_PATH, timestamp_is_due
from mindpack_registry.tables import releases
from mindpack_registry.web.service import SAFE_METHODS, Service, error_response

Wsgi = Callable[[dict[str, Any], Any], Iterable[bytes]]

_PATHS = (protocol.METADATA_PATH, protocol.TARGETS_PATH, protocol.FILES_PATH)
_DOCUMENT = re.compile(r"[a-z0-9/.-]{1,300}")
_FILE = re.compile(rf"{protocol.FILES_PATH}([0-9a-f]{{64}})\.mindpack")
_ENTRY_BYTES = 500
_WITH_PASS = f"Bearer {PASS_PREFIX}"


class _Expiring(msgspec.Struct):
    expires: datetime


class _Timestamp(msgspec.Struct):
    signed: _Expiring


_decode_timestamp = msgspec.json.Decoder(_Timestamp).decode


class Downloads:
    """WSGI middleware. Every path but the timestamp's has its version or digest in it, so its bytes never change."""

    def __init__(self, service: Service, rest: Wsgi) -> None:
        self._service, self._registry, self._rest = service, service.registry, rest
        self._cache: Cache[bytes] = Cache(limits.DOWNLOAD_CACHE_BYTES)
        self._lasting = "public, max-age=31536000, immutable" if service.policy.public else "no-store"
        self._reading_timestamp = threading.Lock()
        #: When the last read of the timestamp began, and what it found.
        self._last_timestamp = float("-inf"), b""

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        path, method = environ.get("PATH_INFO", ""), environ["REQUEST_METHOD"]
        if not path.startswith(_PATHS) or method not in SAFE_METHODS:
            return self._rest(environ, start_response)
        started = time.perf_counter()
        is_file = path.startswith(protocol.FILES_PATH)
        route, status = "files" if is_file else "metadata", 500
        try:
            self._admit(environ, path)
            size, body = self._find(path, is_file)
            status = 200
        except MindpackError as error:
            response = error_response(error)
            response.headers["Cache-Control"] = "no-store"
            status = response.status_code
            return response(environ, start_response)
        finally:
            self._service.metrics.observe(route, status, time.perf_counter() - started)
        headers = [
            ("Content-Type", "application/octet-stream" if is_file else "application/json"),
            ("Content-Length", str(size)),
            ("Cache-Control", "no-store" if path == TIMESTAMP_PATH else self._lasting),
            ("X-Content-Type-Options", "nosniff"),
        ]
        start_response("200 OK", headers)
        if method == "HEAD":
            if isinstance(body, FileWrapper):
                body.close()
            return []
        return body

    def _admit(self, environ: dict[str, Any], path: str) -> None:
        header = "" if self._service.policy.public else environ.get("HTTP_AUTHORIZATION", "")
        if header.startswith(_WITH_PASS):
            licenses.check_pass(self._registry, header.partition(" ")[2], path)
        else:
            self._service.identify(environ)

    def _find(self, path: str, is_file: bool) -> tuple[int, Iterable[bytes]]:
        data = self._timestamp() if path == TIMESTAMP_PATH else self._cache.get(path)
        if data is None:
            if is_file:
                sha256, size = self._published(path)
                if size > limits.CACHED_FILE_BYTES:
                    return size, FileWrapper(self._registry.blobs.open(sha256), 256 * KIB)
                data = blobs.read(self._registry.blobs, sha256)
            else:
                data = self._document(path)
            self._cache.put(path, data, len(data) + _ENTRY_BYTES)
        return len(data), [data]

    def _timestamp(self) -> bytes:
        """Never older than the request, so that a publish through any server shows at once.

        Requests that arrive together share one read. If that is slow, they stop waiting and read for themselves.
        """
        asked = time.perf_counter()
        if not self._reading_timestamp.acquire(timeout=1):
            return self._read_timestamp()
        try:
            if self._last_timestamp[0] <= asked:
                self._last_timestamp = time.perf_counter(), self._read_timestamp()
            return self._last_timestamp[1]
        finally:
            self._reading_timestamp.release()

    def _read_timestamp(self) -> bytes:
        data = self._document(TIMESTAMP_PATH)
        expires, now = _decode_timestamp(data).signed.expires, self._registry.clock()
        if not timestamp_is_due(expires, now):
            return data
        try:
            upkeep.keep_fresh(self._registry)
        except MindpackError:
            # A full disk or a missing key need not stop installs yet. /healthz reports it.
            if expires <= now:
                raise
        return self._document(TIMESTAMP_PATH)

    def _document(self, path: str) -> bytes:
        if _DOCUMENT.fullmatch(path) and (data := self._registry.document(path)):
            return data
        raise _no_such_file()

    def _published(self, path: str) -> tuple[str, int]:
        """The store can hold files of publishes that never finished, so the database decides."""
        if match := _FILE.fullmatch(path):
            with self._registry.database.read() as connection:
                if size := connection.scalar(select(releases.c.size).where(releases.c.sha256 == match[1])):
                    return match[1], size
        raise _no_such_file()


def _no_such_file() -> NotFoundError:
    return NotFoundError("This registry has no such file.")
