"""The JSON API, as `mindpack.remote.protocol` describes it, and the endpoints for monitoring."""

from typing import TypeVar

import msgspec
from flask import Blueprint, Response, request
from prometheus_client import CONTENT_TYPE_LATEST

from mindpack import names
from mindpack.errors import InputError, LimitError, MindpackError, UsageError
from mindpack.limits import MIB
from mindpack.remote import protocol
from mindpack.remote.protocol import KEY_FIELD, Statement
from mindpack_registry import catalog, limits, ownership, publishing, search, upkeep
from mindpack_registry.web.service import actor, json_response, problem_of, service

T = TypeVar("T")

_MOST_OFFSET = 100_000

api = Blueprint("api", __name__)


class Health(msgspec.Struct, frozen=True):
    #: "ok", or "failing" if clients cannot install now or soon.
    status: str
    #: Until each role's metadata expires.
    seconds_left: dict[str, int]
    problems: list[str]


@api.get(protocol.HEALTH_PATH)
def health() -> Response:
    """Whether the registry works, and the time left on its metadata. It needs no token."""
    registry = service().registry
    left: dict[str, int] = {}
    problems = []
    try:
        upkeep.keep_fresh(registry)
        left = upkeep.seconds_left(registry)
    except MindpackError as error:
        problems.append(problem_of(error).message)
    problems += [f"The {role} metadata has expired." for role, seconds in left.items() if seconds <= 0]
    return json_response(Health("failing" if problems else "ok", left, problems), 503 if problems else 200)


@api.get("/metrics")
def metrics() -> Response:
    """Metrics in Prometheus's text format."""
    return Response(service().metrics.text(), content_type=CONTENT_TYPE_LATEST)


@api.get(protocol.WHOAMI_PATH)
def whoami() -> Response:
    """What the request's token may do."""
    token = service().identify(request.environ, needed=True)
    assert token is not None
    return json_response(protocol.Identity(token.namespace, token.expires))


@api.get(protocol.SEARCH_PATH)
def find() -> Response:
    """Packs that have every word in their name, description, tags or records' titles."""
    limit, offset = number("limit", 20, 1, protocol.SEARCH_LIMIT), number("offset", 0, 0, _MOST_OFFSET)
    with service().registry.database.read() as connection:
        return json_response(search.search(connection, request.args.get("q", ""), limit, offset))


@api.get(protocol.pack_path("<namespace>/<name>"))
def index(namespace: str, name: str) -> Response:
    """A pack's index: the bytes of its TUF target, without the proof."""
    with service().registry.database.read() as connection:
        body = catalog.signed_index(connection, names.check_name(f"{namespace}/{name}"))
    return Response(body, mimetype="application/json")


@api.post(protocol.PUBLISH_PATH)
def publish() -> Response:
    """Verify, screen and publish a signed pack."""
    who, most = actor(), service().policy.upload_bytes
    if who.namespace is None:
        raise protocol.ForbiddenError(
            "This token can only read.",
            "The registry's operator makes one that publishes with: mindpack-registry token NAMESPACE",
        )
    too_large = LimitError(f"The pack is over this registry's limit of {most // MIB} MiB.", "Split it.")
    request.max_content_length = most + limits.FORM_BYTES
    if (request.content_length or 0) > request.max_content_length:
        raise too_large
    upload = request.files.get(protocol.PACK_FIELD)
    if upload is None:
        raise InputError("The request has no pack.", f"Send a multipart form with the file in '{protocol.PACK_FIELD}'.")
    if upload.stream.seek(0, 2) > most:
        raise too_large
    upload.stream.seek(0)
    allow = set(",".join(request.form.getlist(protocol.ALLOW_FIELD)).lower().replace(",", " ").split())
    try:
        wrapped_key = bytes.fromhex(request.form.get(KEY_FIELD, ""))
    except ValueError:
        raise InputError(f"The field '{KEY_FIELD}' is not hex.", "Publish with `mindpack publish`.") from None
    free = request.form.get(protocol.FREE_FIELD) == "true"
    published = publishing.publish(service().registry, who, upload.stream, allow, wrapped_key, free=free)
    return json_response(published, 201 if published.created else 200)


@api.put(protocol.yank_path("<namespace>/<name>", "<version>"))
def yank(namespace: str, name: str, version: str) -> Response:
    """Have resolvers skip a version. Locked projects can still install it."""
    return _set_yank(f"{namespace}/{name}", version, body(protocol.Yank).reason)


@api.delete(protocol.yank_path("<namespace>/<name>", "<version>"))
def unyank(namespace: str, name: str, version: str) -> Response:
    """Undo a yank."""
    return _set_yank(f"{namespace}/{name}", version, None)


def _set_yank(name: str, version: str, reason: str | None) -> Response:
    return json_response(publishing.yank(service().registry, actor(), names.check_name(name), version, reason))


@api.post(protocol.revocations_path("<namespace>"))
def revoke(namespace: str) -> Response:
    """Publish a signed revocation of one version, or of all that one key signed."""
    names.check_namespace(namespace)
    return json_response(ownership.revoke(service().registry, actor(), namespace, body(Statement)))


@api.post(protocol.successions_path("<namespace>"))
def hand_on(namespace: str) -> Response:
    """Hand the namespace on to a new key, with a statement that its current key signed."""
    names.check_namespace(namespace)
    return json_response(ownership.hand_on(service().registry, actor(), namespace, body(Statement)))


def body(kind: type[T]) -> T:
    try:
        return msgspec.json.decode(request.get_data() or b"{}", type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(
            f"The request's body is not a {kind.__name__}: {error}", f"See {protocol.API_PATH}/openapi.json."
        ) from None


def number(name: str, default: int, least: int, most: int) -> int:
    """A whole number from the query string."""
    value = request.args.get(name, type=int) if request.args.get(name) else default
    if value is None or not least <= value <= most:
        raise UsageError(f"'{name}' must be a whole number from {least:,} to {most:,}.")
    return value
