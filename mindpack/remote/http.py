"""The one HTTP client: whom it trusts, which proxy it uses, how it follows redirects and when it tries again."""

import ipaddress
import os
import ssl
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar
from urllib.parse import urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx
import truststore

from mindpack.errors import MindpackError, TrustError, UsageError
from mindpack.remote.protocol import UnreachableError
from mindpack.remote.urls import is_loopback, origin_of

T = TypeVar("T")
REDIRECTS = 5
CONNECT_SECONDS = 5.0
MOVED = (301, 302, 303, 307, 308)
#: The statuses that say that the same request may succeed later.
PASSING = (408, 429, 502, 503, 504)


class TryAgainError(Exception):
    """A failure that can pass. `after` is how many seconds the server asked for."""

    def __init__(self, why: str, response: httpx.Response | None = None) -> None:
        self.why = why
        self.after = _retry_after(response.headers.get("Retry-After", "")) if response else 0.0


class Client:
    """`pauses` are the waits before each further try, and `most_waiting` the longest that they may come to."""

    def __init__(self, pauses: Sequence[float], most_waiting: float, sleep: Callable[[float], None]) -> None:
        self._pauses, self._most_waiting, self._sleep = pauses, most_waiting, sleep
        self._clients: dict[tuple[bool, str | None], httpx.Client] = {}

    def close(self) -> None:
        while self._clients:
            self._clients.popitem()[1].close()

    def request(
        self,
        method: str,
        url: str,
        read: Callable[[httpx.Response], T],
        *,
        patience: float,
        headers: Mapping[str, str],
        secrets: Mapping[str, str],
        **content: Any,
    ) -> T:
        """What `read` makes of the answer. It may raise TryAgainError.

        `secrets` are headers that go to the URL's own origin and nowhere else. `content` is httpx's `params`, `json`,
        `data` or `files`.
        """
        waited, pauses = 0.0, list(self._pauses)
        while True:
            try:
                return self._follow(method, url, read, patience, headers, secrets, content)
            except TryAgainError as failure:
                pause = max(failure.after, pauses[0] if pauses else 0)
                waited += pause
                if not pauses or waited > self._most_waiting:
                    later = (
                        f"Try again in {failure.after:.0f} s." if failure.after else "Check the URL and the network."
                    )
                    raise UnreachableError(f"Cannot reach {origin_of(url)}: {failure.why}.", later) from None
                del pauses[0]
                self._sleep(pause)

    def _follow(
        self,
        method: str,
        first: str,
        read: Callable[[httpx.Response], T],
        patience: float,
        headers: Mapping[str, str],
        secrets: Mapping[str, str],
        content: dict[str, Any],
    ) -> T:
        url, timeout = first, httpx.Timeout(patience, connect=CONNECT_SECONDS)
        for _ in range(REDIRECTS + 1):
            origin = origin_of(url)
            sent = {"User-Agent": "mindpack", **headers, **(secrets if origin == origin_of(first) else {})}
            try:
                with self._client(url).stream(method, url, headers=sent, timeout=timeout, **content) as response:
                    if response.status_code not in MOVED or method != "GET":
                        return read(response)
                    url, content = _redirected(first, url, response.headers.get("Location", "")), {}
            except httpx.TimeoutException:
                raise UnreachableError(f"{origin} did not answer in time.", "Check the network.") from None
            except (httpx.TransportError, httpx.DecodingError) as error:
                if _is_untrusted(error):
                    raise TrustError(
                        f"The TLS certificate of {origin} is not trusted: {error}",
                        "If a private authority issued it, add it to the system's store or to SSL_CERT_FILE.",
                    ) from None
                raise TryAgainError(str(error).rstrip(".") or "the connection broke") from None
            except (httpx.InvalidURL, UnicodeError) as error:
                raise MindpackError(f"Cannot ask {url[:200]}: {error}.", "Check the URL.") from None
        raise MindpackError(f"{origin_of(first)} redirects more than {REDIRECTS} times.", "Tell its operator.")

    def _client(self, url: str) -> httpx.Client:
        # A proxy must never see plain HTTP, and that needs no certificates, which are slow to load.
        secure = origin_of(url).startswith("https:")
        key = secure, proxy_for(url) if secure else None
        if key not in self._clients:
            try:
                self._clients[key] = httpx.Client(
                    trust_env=False, verify=_certificates() if secure else False, proxy=key[1]
                )
            except ImportError:
                raise MindpackError(
                    "HTTPS_PROXY or ALL_PROXY names a SOCKS proxy, which needs a package that is not installed.",
                    "Run `pip install socksio` where mindpack is, or list this host in NO_PROXY.",
                ) from None
            except (ValueError, httpx.InvalidURL):
                # The URL is not repeated, since it may hold a password.
                raise MindpackError(
                    "HTTPS_PROXY or ALL_PROXY is not the URL of a proxy that mindpack can use.",
                    "Give one that starts with http://, https://, socks5:// or socks5h://.",
                ) from None
        return self._clients[key]


def _certificates() -> ssl.SSLContext:
    """The system's store, and the authorities in SSL_CERT_FILE beside it."""
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if file := os.environ.get("SSL_CERT_FILE"):
        try:
            context.load_verify_locations(file)
        except OSError as error:
            why = "it holds no certificate in PEM form" if isinstance(error, ssl.SSLError) else error.strerror
            raise MindpackError(
                f"SSL_CERT_FILE names {file}, which cannot be used: {why}.", "Correct it, or unset it."
            ) from None
        # To OpenSSL, the variable stands in for the system's file.
        if os.path.isfile(system := ssl.get_default_verify_paths().openssl_cafile):
            context.load_verify_locations(system)
    return context


def _is_untrusted(error: BaseException | None) -> bool:
    while error is not None and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def proxy_for(url: str) -> str | None:
    """The proxy for an HTTPS URL. httpx would choose one too, but fails on IPv6 entries in NO_PROXY."""
    proxies, parts = getproxies(), urlsplit(url)
    proxy = proxies.get("https") or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc):
        return None
    if any(_covers(entry.strip(), parts.hostname or "") for entry in proxies.get("no", "").split(",")):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _covers(entry: str, host: str) -> bool:
    """Whether an entry of NO_PROXY is `*`, or an address or range that the host is in. urllib judges names."""
    try:
        return entry == "*" or ipaddress.ip_address(host) in ipaddress.ip_network(
            entry.replace("[", "").replace("]", ""), strict=False
        )
    except ValueError:
        return False


def _redirected(first: str, url: str, location: str) -> str:
    try:
        target = urljoin(url, location)
        origin_of(target)
        if is_loopback(first) or not is_loopback(target):
            return target
        why = "It leads to this machine."
    except (UsageError, ValueError) as error:
        why = getattr(error, "message", "That is not a URL.")
    raise TrustError(f"A redirect from {origin_of(first)} was refused. {why}", "Tell its operator.")


def _retry_after(header: str) -> float:
    """Seconds to wait, from a number of seconds or a date."""
    try:
        if header.strip().isdigit():
            return float(header)
        moment = parsedate_to_datetime(header)
        return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
    except (ValueError, OverflowError):
        return 0.0
