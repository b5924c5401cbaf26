"""Requests to one registry: bounded in size, time and tries, with a token that goes to its origin and nowhere else."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import httpx
import msgspec

from mindpack import limits
from mindpack.errors import MindpackError, NotFoundError, TrustError
from mindpack.remote.http import MOVED, PASSING, Client, TryAgainError
from mindpack.remote.protocol import AuthenticationError, ErrorBody, ForbiddenError, UnreachableError, error_from

T = TypeVar("T")

#: Told the number of bytes received so far.
Received = Callable[[int], None]

PAUSES = (0.05, 0.15, 0.45)
#: How long an answer may take to start or stall. After that long, a body must also have kept to the slowest rate.
PATIENCE_SECONDS = 30.0
#: A write may wait for its turn on the server, and then has a pack to check.
WRITE_PATIENCE_SECONDS = 120.0
SLOWEST_BYTES_A_SECOND = 16 * limits.KIB
#: The longest that one request waits between its tries, in all.
WAITING_SECONDS = 60.0
ANSWER_BYTES = 8 * limits.MIB
REFUSAL_BYTES = limits.MIB


class OversizeError(TrustError):
    """An answer ran past the size that was signed for it, or past any size that it could have."""


class Connection:
    def __init__(
        self, url: str, token: str | None, *, login_hint: str = "", sleep: Callable[[float], None] = time.sleep
    ) -> None:
        self.url = url
        self._token = token
        self._login_hint = login_hint
        self._client = Client(PAUSES, WAITING_SECONDS, sleep)

    def close(self) -> None:
        self._client.close()

    def get(self, path: str, limit: int, received: Received | None = None) -> bytes:
        """A file of at most `limit` bytes."""
        return self._request("GET", path, limit, received, {})

    def call(self, method: str, path: str, answer: type[T], **content: Any) -> T:
        """One call of the JSON API. `content` is httpx's `params`, `json`, `data` or `files`."""
        try:
            return msgspec.json.decode(self._request(method, path, ANSWER_BYTES, None, content), type=answer)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise MindpackError(f"{self.url} did not answer as a registry does: {error}.", "Check its URL.") from None

    def _request(self, method: str, path: str, limit: int, received: Received | None, content: dict[str, Any]) -> bytes:
        def read(response: httpx.Response) -> bytes:
            if not response.is_success:
                raise self._refusal(response)
            return self._read(response, limit, received)

        return self._client.request(
            method,
            self.url + path,
            read,
            patience=PATIENCE_SECONDS if method == "GET" else WRITE_PATIENCE_SECONDS,
            # Compression is declined, so that the limit counts the very bytes that are kept.
            headers={"Accept-Encoding": "identity"},
            secrets={"Authorization": f"Bearer {self._token}"} if self._token else {},
            **content,
        )

    def _read(self, response: httpx.Response, limit: int, received: Received | None) -> bytes:
        chunks, size, start = [], 0, time.monotonic()
        for chunk in response.iter_raw():
            chunks.append(chunk)
            size += len(chunk)
            if size > limit:
                raise OversizeError(
                    f"{self.url} sent more than the {limit:,} bytes that {response.url.path} can have.",
                    "The server is broken or was tampered with. Tell its operator.",
                )
            if time.monotonic() - start > PATIENCE_SECONDS + size / SLOWEST_BYTES_A_SECOND:
                raise UnreachableError(f"{self.url} sends too slowly.", "Check the network, and try again.")
            if received:
                received(size)
        return b"".join(chunks)

    def _refusal(self, response: httpx.Response) -> Exception:
        status, path = response.status_code, response.url.path
        if status in PASSING or (status, response.request.method) == (500, "GET"):
            return TryAgainError(f"it answers HTTP {status}", response)
        if status == 401:
            what = "refused the token: it is unknown, expired or revoked" if self._token else "needs a token"
            return AuthenticationError(f"{self.url} {what}.", self._login_hint)
        try:
            return error_from(msgspec.json.decode(self._read(response, REFUSAL_BYTES, None), type=ErrorBody).error)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, OversizeError):
            kind = {403: ForbiddenError, 404: NotFoundError}.get(status, MindpackError)
            mirror = "Check its URL. A static mirror can be installed from, but not searched or published to."
            hint = mirror if status in (*MOVED, 403, 404, 405, 501) else "Tell its operator."
            return kind(f"{self.url} answered HTTP {status} for {path}.", hint)
