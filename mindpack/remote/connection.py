"""Requests to one registry: bounded in size, time and tries, with a token that goes to its origin and nowhere else."""

import time
from collections.abc import Callable
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar
from urllib.parse import urljoin

import httpx
import msgspec

from mindpack import limits
from mindpack.errors import MindpackError, NotFoundError, TrustError, UsageError
from mindpack.remote.protocol import AuthenticationError, ErrorBody, ForbiddenError, error_from
from mindpack.remote.urls import is_loopback, origin_of

T = TypeVar("T")

#: Told the number of bytes received so far.
Received = Callable[[int], None]

TRIES = 4
REDIRECTS = 5
CONNECT_SECONDS = 5.0
#: How long an answer may take to start or stall. After that long, a body must also have kept to the slowest rate.
PATIENCE_SECONDS = 30.0
#: A write may wait for its turn on the server, and then has a pack to check.
WRITE_PATIENCE_SECONDS = 120.0
SLOWEST_BYTES_A_SECOND = 16 * limits.KIB
#: The longest that one request waits between its tries, in all.
WAITING_SECONDS = 60.0
FIRST_PAUSE_SECONDS = 0.05
ANSWER_BYTES = 8 * limits.MIB
REFUSAL_BYTES = limits.MIB

_PASSING = (408, 429, 502, 503, 504)
_MOVED = (301, 302, 303, 307, 308)


class UnreachableError(MindpackError):
    """The registry gave no answer, or kept saying that it is busy."""

    code = "unreachable"


class OversizeError(TrustError):
    """An answer ran past the size that was signed for it, or past any size that it could have."""


class _TryAgainError(Exception):
    def __init__(self, why: str, after: float = 0.0) -> None:
        self.why, self.after = why, after


class Connection:
    def __init__(
        self, url: str, token: str | None, *, login_hint: str = "", sleep: Callable[[float], None] = time.sleep
    ) -> None:
        self.url = url
        self._origin = origin_of(url)
        self._token = token
        self._login_hint = login_hint
        self._sleep = sleep
        self._clients: dict[bool, httpx.Client] = {}

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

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
        waited, tries = 0.0, 0
        while True:
            try:
                return self._follow(method, self.url + path, limit, received, content)
            except _TryAgainError as failure:
                pause = max(failure.after, FIRST_PAUSE_SECONDS * 3**tries)
                waited, tries = waited + pause, tries + 1
                if tries == TRIES or waited > WAITING_SECONDS:
                    later = (
                        f"Try again in {failure.after:.0f} s." if failure.after else "Check the URL and the network."
                    )
                    raise UnreachableError(f"Cannot reach {self.url}: {failure.why}.", later) from None
                self._sleep(pause)

    def _follow(self, method: str, url: str, limit: int, received: Received | None, content: dict[str, Any]) -> bytes:
        patience = PATIENCE_SECONDS if method == "GET" else WRITE_PATIENCE_SECONDS
        timeout = httpx.Timeout(patience, connect=CONNECT_SECONDS)
        for _ in range(REDIRECTS + 1):
            # Compression is declined, so that the limit counts the very bytes that are kept.
            headers = {"Accept-Encoding": "identity", "User-Agent": "mindpack"}
            if self._token and origin_of(url) == self._origin:
                headers["Authorization"] = f"Bearer {self._token}"
            try:
                with self._client(url).stream(method, url, headers=headers, timeout=timeout, **content) as response:
                    if response.is_success:
                        return self._read(response, limit, received)
                    if response.status_code not in _MOVED or method != "GET":
                        raise self._refusal(response)
                    url, content = self._redirected(url, response.headers.get("Location", "")), {}
            except httpx.TimeoutException:
                raise UnreachableError(f"{self.url} did not answer in time.", "Check the network.") from None
            except httpx.TransportError as error:
                if "CERTIFICATE_VERIFY_FAILED" in str(error):
                    raise TrustError(
                        f"The TLS certificate of {origin_of(url)} is not trusted: {error}",
                        "If a private authority issued it, name that authority's certificate in SSL_CERT_FILE.",
                    ) from None
                raise _TryAgainError(str(error).rstrip(".") or "the connection broke") from None
            except (httpx.InvalidURL, UnicodeError) as error:
                raise MindpackError(f"Cannot ask {url[:200]}: {error}.", "Check the registry's URL.") from None
        raise MindpackError(f"{self.url} redirects more than {REDIRECTS} times.", "Tell its operator.")

    def _client(self, url: str) -> httpx.Client:
        plain = origin_of(url).startswith("http:")
        if plain not in self._clients:
            # A proxy must never see plain HTTP, and that client needs no certificates, which are slow to load.
            try:
                self._clients[plain] = httpx.Client(trust_env=not plain, verify=not plain)
            except (OSError, ValueError, ImportError) as error:
                hint = "Check SSL_CERT_FILE, HTTPS_PROXY and ALL_PROXY."
                raise MindpackError(f"Cannot set up HTTPS: {error}", hint) from None
        return self._clients[plain]

    def _redirected(self, url: str, location: str) -> str:
        try:
            target = urljoin(url, location)
            origin_of(target)
            if is_loopback(self.url) or not is_loopback(target):
                return target
            why = "It leads to this machine."
        except (UsageError, ValueError) as error:
            why = getattr(error, "message", "That is not a URL.")
        raise TrustError(f"A redirect from {self.url} was refused. {why}", "Tell its operator.")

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
        if status in _PASSING or (status, response.request.method) == (500, "GET"):
            return _TryAgainError(f"it answers HTTP {status}", _retry_after(response.headers.get("Retry-After", "")))
        if status == 401:
            what = "refused the token: it is unknown, expired or revoked" if self._token else "needs a token"
            return AuthenticationError(f"{self.url} {what}.", self._login_hint)
        try:
            return error_from(msgspec.json.decode(self._read(response, REFUSAL_BYTES, None), type=ErrorBody).error)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, OversizeError):
            kind = {403: ForbiddenError, 404: NotFoundError}.get(status, MindpackError)
            mirror = "Check its URL. A static mirror can be installed from, but not searched or published to."
            hint = mirror if status in (*_MOVED, 403, 404, 405, 501) else "Tell its operator."
            return kind(f"{self.url} answered HTTP {status} for {path}.", hint)


def _retry_after(header: str) -> float:
    """Seconds to wait, from a number of seconds or a date."""
    try:
        if header.strip().isdigit():
            return float(header)
        moment = parsedate_to_datetime(header)
        return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
    except (ValueError, OverflowError):
        return 0.0
