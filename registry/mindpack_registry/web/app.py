"""The Flask application. A route is closed unless it is listed here as open, so a new one cannot leak."""

import time
from contextlib import suppress
from functools import partial
from threading import BoundedSemaphore

from flask import Flask, Response, g, make_response, render_template, request
from werkzeug.exceptions import HTTPException
from werkzeug.middleware.proxy_fix import ProxyFix

from mindpack.errors import MindpackError
from mindpack.remote import protocol
from mindpack.text.display import brief, inert
from mindpack_registry import limits
from mindpack_registry.database import UnavailableError
from mindpack_registry.registry import Registry
from mindpack_registry.settings import Policy
from mindpack_registry.web import pages, showing
from mindpack_registry.web.api import api
from mindpack_registry.web.compare import compare
from mindpack_registry.web.downloads import Downloads
from mindpack_registry.web.licensed import SIGNED, licensing
from mindpack_registry.web.openapi import description
from mindpack_registry.web.service import (
    SAFE_METHODS,
    Service,
    actor,
    error_response,
    json_response,
    problem_of,
    service,
    status_of,
    with_advice,
)
from mindpack_registry.web.signin import asked_to_sign_in, signin

#: The sign-in form, and the style sheet and icon that it needs. A licensee's routes check a signature instead.
_OPEN = {"api.health", "signin.sign_in", "signin.sign_out", "static", *SIGNED}
_UNCOUNTED = {"api.health", "static"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; form-action 'self';"
        " base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
_HTTP_CODES = {404: "not-found", 413: "over-limit", 500: "failed"}


def create_app(registry: Registry, policy: Policy) -> Flask:
    app = Flask(__name__)
    app.config.update(
        MAX_CONTENT_LENGTH=limits.JSON_BYTES,
        MAX_FORM_MEMORY_SIZE=limits.FORM_BYTES,
        MAX_FORM_PARTS=16,
        SEND_FILE_MAX_AGE_DEFAULT=600,
    )
    app.url_map.strict_slashes = False
    app.extensions["mindpack"] = shared = Service(registry, policy)
    for blueprint in (api, licensing, description, pages.pages, compare, signin):
        app.register_blueprint(blueprint)
    showing.configure(app.jinja_env)
    app.before_request(_admit)
    app.before_request(partial(_take_seat, BoundedSemaphore(limits.SENDERS), BoundedSemaphore(limits.OPEN_SENDERS)))
    app.teardown_request(_leave_seat)
    app.after_request(_finish)
    app.register_error_handler(MindpackError, _refuse)
    app.register_error_handler(HTTPException, _refuse_http)
    rest = ProxyFix(app.wsgi_app, x_host=1, x_prefix=1) if policy.behind_proxy else app.wsgi_app
    app.wsgi_app = Downloads(shared, rest)  # type: ignore[method-assign]
    return app


def _admit() -> None:
    g.started, g.token = time.perf_counter(), None
    shared = service()
    if request.endpoint not in _UNCOUNTED:
        shared.reads.count(request.remote_addr or "")
    if request.endpoint not in _OPEN:
        g.token = shared.identify(request.environ)
        if request.method not in SAFE_METHODS:
            shared.writes.count(g.token.id)


def _take_seat(with_token: BoundedSemaphore, without: BoundedSemaphore) -> None:
    if request.method not in SAFE_METHODS:
        seats = with_token if g.token else without
        if not seats.acquire(blocking=False):
            raise UnavailableError("The registry is busy with other uploads.", "Try again shortly.")
        g.seats = seats


def _leave_seat(_: BaseException | None) -> None:
    if seats := g.pop("seats", None):
        seats.release()


def _finish(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    service().metrics.observe(request.endpoint or "none", response.status_code, time.perf_counter() - g.started)
    return response


def _wants_json() -> bool:
    return request.path.startswith(("/api/", "/metrics", protocol.HEALTH_PATH))


def _error_page(problem: protocol.Refusal, status: int) -> Response:
    if status == 401:
        return asked_to_sign_in(problem)
    return make_response(render_template("error.html", problem=problem, status=status), status)


def _refuse(error: MindpackError) -> Response:
    if g.token and request.method not in SAFE_METHODS and status_of(error) < 429:
        with suppress(MindpackError), service().registry.change(actor()) as change:
            # Only the first line: the lines after it quote what screening found.
            why = brief(error.message.partition("\n")[0].rstrip(":"), 300)
            change.log("refused", inert(brief(f"{request.method} {request.path}", 200)), inert(why))
    if _wants_json():
        return error_response(error)
    return with_advice(_error_page(problem_of(error), status_of(error)), error)


def _refuse_http(error: HTTPException) -> Response:
    status = error.code or 500
    problem = protocol.Refusal(_HTTP_CODES.get(status, "bad-input"), error.description or error.name)
    return json_response(protocol.ErrorBody(problem), status) if _wants_json() else _error_page(problem, status)
