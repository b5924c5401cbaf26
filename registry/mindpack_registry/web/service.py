"""What every part of the web application shares: who is asking, how often, and how a refusal is worded."""

import logging
import threading
import time
from collections import Counter
from typing import Any

import msgspec
from flask import Response, current_app, g, request
from werkzeug.http import parse_cookie

from mindpack.errors import MindpackError
from mindpack.remote.protocol import AuthenticationError, BusyError, ErrorBody, Refusal
from mindpack_registry import limits, sessions, tokens
from mindpack_registry.cache import Cache
from mindpack_registry.changes import Change
from mindpack_registry.contents import Contents
from mindpack_registry.hosted import HostedQuery
from mindpack_registry.registry import Actor, Registry
from mindpack_registry.settings import Policy
from mindpack_registry.web.metrics import Metrics

COOKIE = "mindpack_registry"
SAFE_METHODS = ("GET", "HEAD")

_STATUSES = {
    "unauthenticated": 401,
    "forbidden": 403,
    "untrusted": 403,
    "unlicensed": 403,
    "not-found": 404,
    "version": 409,
    "conflict": 409,
    "over-limit": 413,
    "screening": 422,
    "busy": 503,
    "unavailable": 503,
    "store": 503,
}
_MOST_FINDINGS = 1000
_MESSAGE_CHARS = 8000

log = logging.getLogger("mindpack_registry")


class Service:
    def __init__(self, registry: Registry, policy: Policy) -> None:
        self.registry, self.policy = registry, policy
        self.authenticator = tokens.Authenticator(registry)
        self.contents = Contents(registry)
        self.changes: Cache[list[Change]] = Cache(limits.CACHED_CHANGES)
        self.hosted = HostedQuery(registry)
        self.metrics = Metrics(registry)
        self.reads, self.writes = Throttle(policy.reads_a_minute), Throttle(policy.writes_a_minute)
        # Cookies ignore ports, so two registries on one host need two names.
        self.cookie = f"{COOKIE}_{registry.fingerprint[-8:]}"

    def identify(self, environ: dict[str, Any], *, needed: bool = False) -> tokens.Token | None:
        """The request's token, or None if it may go on without one. A cookie only ever reads."""
        reading = environ["REQUEST_METHOD"] in SAFE_METHODS
        if reading and self.policy.public and not needed:
            return None
        scheme, _, secret = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.authenticator.check(secret.strip(), fresh=not reading)
        if reading and (cookie := parse_cookie(environ).get(self.cookie)):
            return sessions.check(self.registry, cookie)
        raise tokens.token_needed()


class Throttle:
    """Allows each caller so many requests in a minute."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._ends = 0.0
        self._counts: Counter[str] = Counter()
        self._lock = threading.Lock()

    def count(self, caller: str) -> None:
        with self._lock:
            now = time.monotonic()
            if now >= self._ends:
                self._ends, self._counts = now + 60, Counter()
            self._counts[caller] += 1
            if self._counts[caller] > self._limit:
                wait = int(self._ends - now) + 1
                raise BusyError(
                    f"That is more than the limit of {self._limit:,} such requests a minute.",
                    f"Try again in {wait} s.",
                    retry_after=wait,
                )


def service() -> Service:
    found: Service = current_app.extensions["mindpack"]
    return found


def actor() -> Actor:
    """Who makes the current write."""
    return Actor(f"token {g.token.id}", g.token.namespace, request.remote_addr or "")


def json_response(value: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, mimetype="application/json")


def status_of(error: MindpackError) -> int:
    return 429 if "retry_after" in error.details else _STATUSES.get(error.code, 400)


def problem_of(error: MindpackError) -> Refusal:
    if error.code in ("unavailable", "store"):
        # The cause names the server's files and hosts, so only its own log has it.
        log.error("%s %s", error.message, error.hint)
        return Refusal(error.code, "The registry cannot reach its storage or its key.", "Its log has the cause.")
    findings = msgspec.to_builtins(error.details.get("findings", [])[:_MOST_FINDINGS])
    return Refusal(error.code, error.message[:_MESSAGE_CHARS], error.hint, findings)


def with_advice(response: Response, error: MindpackError) -> Response:
    """Adds the headers that tell a client what to do next."""
    if isinstance(error, AuthenticationError):
        response.headers["WWW-Authenticate"] = "Bearer"
    elif response.status_code in (429, 503):
        response.headers["Retry-After"] = str(error.details.get("retry_after", 2))
    return response


def error_response(error: MindpackError) -> Response:
    return with_advice(json_response(ErrorBody(problem_of(error)), status_of(error)), error)
