"""The OpenAPI description, made from the routes and the protocol's own types so that it cannot drift from them."""

import re
from typing import Any

import msgspec
from flask import Blueprint, Response, current_app

from mindpack.licensing import proofs, routes
from mindpack.licensing.claims import Attested
from mindpack.licensing.terms import License
from mindpack.remote import protocol
from mindpack_registry.web.api import Health
from mindpack_registry.web.licensed import SIGNED
from mindpack_registry.web.service import json_response

#: For each endpoint, the types of its JSON body and its answer.
TYPES: dict[str, tuple[type | None, type]] = {
    "health": (None, Health),
    "whoami": (None, protocol.Identity),
    "find": (None, protocol.SearchResults),
    "index": (None, protocol.PackIndex),
    "publish": (None, protocol.Published),
    "yank": (protocol.Yank, protocol.Changed),
    "unyank": (None, protocol.Changed),
    "revoke": (protocol.Statement, protocol.Changed),
    "hand_on": (protocol.Statement, protocol.Changed),
    "register_license": (Attested[License], Attested[License]),
    "candidates": (None, routes.Candidates),
    "settle": (routes.Settled, routes.Settled),
    "standing": (Attested[proofs.StandingAsk], Attested[License]),
    "release_key": (Attested[proofs.KeyAsk], routes.WrappedKey),
    "query": (Attested[proofs.QueryAsk], routes.Answer),
    "contribute": (Attested[proofs.Offer], routes.Received),
}
_QUERIES = {
    "find": {
        "q": {"type": "string"},
        "limit": {"type": "integer", "minimum": 1, "maximum": protocol.SEARCH_LIMIT},
        "offset": {"type": "integer", "minimum": 0},
    }
}
_PUBLISH_FORM = {
    "type": "object",
    "required": [protocol.PACK_FIELD],
    "properties": {
        protocol.PACK_FIELD: {"type": "string", "contentMediaType": "application/octet-stream"},
        protocol.FREE_FIELD: {"type": "string", "description": '"true" lets a plain release follow a licensed one.'},
        protocol.ALLOW_FIELD: {"type": "string", "description": "Ids of waived screening findings, comma-separated."},
        protocol.KEY_FIELD: {"type": "string", "description": "For a licensed pack: its wrapped key, in hex."},
    },
}
_SCHEMAS = "#/components/schemas/"

description = Blueprint("description", __name__)


@description.get(f"{protocol.API_PATH}/openapi.json")
def openapi() -> Response:
    kinds = [kind for pair in TYPES.values() for kind in pair if kind]
    signed = [protocol.Revocation, protocol.Succession]
    _, schemas = msgspec.json.schema_components([*kinds, *signed, protocol.ErrorBody], ref_template=_SCHEMAS + "{name}")
    for schema in schemas.values():
        for field in schema["properties"].values():
            if "pattern" in field:
                field["pattern"] = field["pattern"].replace(r"\A", "^").replace(r"\Z", "$")
    paths: dict[str, dict[str, Any]] = {}
    for rule in current_app.url_map.iter_rules():
        blueprint, _, name = rule.endpoint.partition(".")
        if blueprint in ("api", "licensing") and name in TYPES:
            (method,) = set(rule.methods or ()) - {"HEAD", "OPTIONS"}
            operation = _operation(rule.endpoint, re.findall(r"<(\w+)>", rule.rule))
            paths.setdefault(re.sub(r"<(\w+)>", r"{\1}", rule.rule), {})[method.lower()] = operation
    return json_response(
        {
            "openapi": "3.1.0",
            "info": {"title": "mindpack registry", "version": "1"},
            "security": [{"token": []}],
            "paths": paths,
            "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        }
    )


def _operation(endpoint: str, in_path: list[str]) -> dict[str, Any]:
    name = endpoint.partition(".")[2]
    takes, gives = TYPES[name]
    operation: dict[str, Any] = {
        "operationId": name,
        "summary": current_app.view_functions[endpoint].__doc__,
        "parameters": [
            *({"name": part, "in": "path", "required": True, "schema": {"type": "string"}} for part in in_path),
            *({"name": part, "in": "query", "schema": schema} for part, schema in _QUERIES.get(name, {}).items()),
        ],
        "responses": {
            "200": {"description": "Done.", "content": _json(gives)},
            "default": {"description": "Refused.", "content": _json(protocol.ErrorBody)},
        },
    }
    if takes:
        operation["requestBody"] = {"required": True, "content": _json(takes)}
    if name == "publish":
        operation["requestBody"] = {"required": True, "content": {"multipart/form-data": {"schema": _PUBLISH_FORM}}}
        operation["responses"]["201"] = {"description": "Published for the first time.", "content": _json(gives)}
    if endpoint in SIGNED:
        operation["security"] = []
    if name == "health":
        operation["security"] = []
        operation["responses"]["503"] = {"description": "Failing.", "content": _json(gives)}
    return operation


def _json(kind: type) -> dict[str, Any]:
    (reference,), _ = msgspec.json.schema_components([kind], ref_template=_SCHEMAS + "{name}")
    return {"application/json": {"schema": reference}}
