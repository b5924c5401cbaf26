"""The JSON API for licensed packs, as `mindpack.remote.licensed` describes it."""

from typing import TypeVar

from flask import Blueprint, Response, request

from mindpack import names
from mindpack.licensing import routes
from mindpack.licensing.claims import Attested
from mindpack.licensing.proofs import Ask, KeyAsk, Offer, QueryAsk, StandingAsk
from mindpack.licensing.terms import License
from mindpack_registry import community, licenses
from mindpack_registry.registry import Actor
from mindpack_registry.web.api import body
from mindpack_registry.web.service import actor, json_response, service

A = TypeVar("A", bound=Ask)

licensing = Blueprint("licensing", __name__)

#: The routes that take no token, since an installation's key signs their bodies.
SIGNED = frozenset({"licensing.standing", "licensing.release_key", "licensing.query", "licensing.contribute"})


@licensing.before_request
def _allow_larger_bodies() -> None:
    request.max_content_length = routes.BODY_BYTES


def _asked(kind: type[Attested[A]]) -> tuple[licenses.Holder, A]:
    signed = body(kind)
    return licenses.holder_of(service().registry, signed), signed.claim


@licensing.post(routes.licenses_path("<namespace>"))
def register_license(namespace: str) -> Response:
    """Issue, renew or cancel a licence, with a revision that the namespace's key signed."""
    names.check_namespace(namespace)
    return json_response(licenses.register(service().registry, actor(), namespace, body(Attested[License])))


@licensing.get(routes.candidates_path("<namespace>"))
def candidates(namespace: str) -> Response:
    """The community patterns that three different licensees have sent. It needs the namespace's token."""
    token = service().identify(request.environ, needed=True)
    assert token is not None
    vendor = Actor(f"token {token.id}", token.namespace)
    return json_response(community.candidates(service().registry, vendor, names.check_namespace(namespace)))


@licensing.post(routes.candidates_path("<namespace>"))
def settle(namespace: str) -> Response:
    """Drop candidates that were approved or rejected."""
    names.check_namespace(namespace)
    return json_response(community.settle(service().registry, actor(), namespace, body(routes.Settled)))


@licensing.post(routes.STANDING_PATH)
def standing() -> Response:
    """The latest revision of the asking installation's licence."""
    return json_response(_asked(Attested[StandingAsk])[0].signed)


@licensing.post(routes.KEYS_PATH)
def release_key() -> Response:
    """The key of a release that the licence covers, wrapped for the asking installation."""
    return json_response(licenses.grant(service().registry, *_asked(Attested[KeyAsk])))


@licensing.post(routes.QUERY_PATH)
def query() -> Response:
    """The failure modes that fit a text, for a Pro or Enterprise licence."""
    holder, asked = _asked(Attested[QueryAsk])
    return json_response(service().hosted.answer(holder.license, asked))


@licensing.post(routes.CONTRIBUTIONS_PATH)
def contribute() -> Response:
    """Offer patterns for the vendor's community pack."""
    holder, offer = _asked(Attested[Offer])
    service().writes.count(holder.license.id)
    return json_response(community.take(service().registry, holder.license, offer))
