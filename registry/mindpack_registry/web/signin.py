"""Signing a browser in and out."""

import re
from urllib.parse import quote

from flask import Blueprint, Response, make_response, redirect, render_template, request, url_for
from werkzeug.wrappers import Response as AnyResponse

from mindpack.remote.protocol import AuthenticationError, ForbiddenError, Refusal
from mindpack_registry import limits, sessions
from mindpack_registry.web.service import service

_LOCAL_PATH = re.compile(r"/(?![/\\])[!-~]*")

signin = Blueprint("signin", __name__)


@signin.route("/signin", methods=["GET", "POST"])
def sign_in() -> AnyResponse:
    shared, wanted = service(), request.form.get("next", "")
    target = wanted if _LOCAL_PATH.fullmatch(wanted) else url_for("pages.home")
    if request.method != "POST" or shared.policy.public:
        return _form(target, "", 200)
    _check_own_form()
    try:
        token = shared.authenticator.check(request.form.get("token", "").strip(), fresh=True)
    except AuthenticationError as error:
        return _form(target, error.message, 401)
    sessions.end(shared.registry, request.cookies.get(shared.cookie, ""))
    response = redirect(target, 303)
    response.set_cookie(
        shared.cookie,
        sessions.begin(shared.registry, token),
        max_age=limits.SESSION_LIFE,
        path=_cookie_path(),
        httponly=True,
        samesite="Lax",
        secure=request.is_secure,
    )
    return response


@signin.post("/signout")
def sign_out() -> AnyResponse:
    _check_own_form()
    shared = service()
    sessions.end(shared.registry, request.cookies.get(shared.cookie, ""))
    response = redirect(url_for("pages.home"), 303)
    response.delete_cookie(shared.cookie, path=_cookie_path(), secure=request.is_secure)
    return response


def asked_to_sign_in(problem: Refusal) -> Response:
    """The form, which leads back to the page that was refused."""
    query = f"?{quote(request.query_string, safe='%=&+')}" if request.query_string else ""
    refusal = problem.message if service().cookie in request.cookies else ""
    return _form(quote(request.script_root + request.path) + query, refusal, 401)


def _cookie_path() -> str:
    """Behind a proxy, the host's other applications are not sent the cookie."""
    return request.script_root or "/"


def _check_own_form() -> None:
    if request.headers.get("Sec-Fetch-Site", "same-origin") not in ("same-origin", "none"):
        raise ForbiddenError("That form was sent from another site.", "Open the registry, and try again there.")


def _form(target: str, refusal: str, status: int) -> Response:
    page = render_template("signin.html", target=target, refusal=refusal, public=service().policy.public)
    return make_response(page, status)
