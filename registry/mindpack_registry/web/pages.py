"""The pages: search, a pack's records, its versions, the difference between two, and signing in."""

import re
from collections import Counter
from typing import Any
from urllib.parse import quote, urlencode

from flask import Blueprint, Response, g, make_response, redirect, render_template, request, url_for
from msgspec import Struct
from werkzeug.wrappers import Response as AnyResponse

from mindpack import names
from mindpack.errors import NotFoundError, UsageError
from mindpack.pack.manifest import Manifest
from mindpack.records.kinds import kind_named, kinds_named
from mindpack.remote.protocol import AuthenticationError, ForbiddenError, Refusal
from mindpack_registry import catalog, search, tokens
from mindpack_registry.catalog import Stored
from mindpack_registry.contents import page_of
from mindpack_registry.web import showing
from mindpack_registry.web.api import number
from mindpack_registry.web.service import service

_RESULTS, _VERSIONS = 20, 50
_COOKIE_SECONDS = 30 * 24 * 3600
_LOCAL_PATH = re.compile(r"/(?![/\\])[!-~]*")

pages = Blueprint("pages", __name__)


class Viewed(Struct, frozen=True):
    """A pack, seen at one of its releases."""

    name: str
    release: Stored
    manifest: Manifest
    #: Lowest first.
    releases: list[Stored]
    latest: Stored | None

    @property
    def previous(self) -> Stored | None:
        place = self.releases.index(self.release)
        return self.releases[place - 1] if place else None

    def url(self, view: str, **values: Any) -> str:
        namespace, _, name = self.name.partition("/")
        return url_for(f"pages.{view}", namespace=namespace, name=name, **values)


def _shown(namespace: str, name: str, version: str | None = None) -> Viewed:
    with service().registry.database.read() as connection:
        try:
            name = names.check_name(f"{namespace}/{name}")
            releases = catalog.releases_of(connection, name)
            latest = catalog.latest(releases)
            normal = catalog.normal_version(version) if version else (latest or releases[-1]).normal
        except UsageError as error:
            raise NotFoundError(error.message, error.hint) from None
        release = next((release for release in releases if release.normal == normal), None)
        if release is None:
            raise catalog.no_release(name, version or "")
        return Viewed(name, release, catalog.manifest_of(connection, release), releases, latest)


@pages.app_context_processor
def _for_all_templates() -> dict[str, Any]:
    def here(**changes: Any) -> str:
        """This page, with other values in its query."""
        values = {key: value for key, value in (request.args.to_dict() | changes).items() if value}
        return f"?{urlencode(values)}"

    shared = service()
    may_read = shared.policy.public or g.get("token") is not None
    return {
        "here": here,
        "may_read": may_read,
        "signed_in": g.get("token") is not None,
        "base_url": request.url_root.rstrip("/"),
        "root_fingerprint": shared.registry.fingerprint if may_read else "",
    }


def _page_number() -> int:
    return number("page", 1, 1, 100_000)


@pages.get("/")
def home() -> str:
    query, page = request.args.get("q", "").strip(), _page_number()
    with service().registry.database.read() as connection:
        found = search.search(connection, query, _RESULTS, (page - 1) * _RESULTS)
    return render_template("home.html", query=query, found=found, page=page)


@pages.get("/packs/<namespace>/<name>")
@pages.get("/packs/<namespace>/<name>/<version>")
def records(namespace: str, name: str, version: str | None = None) -> str:
    pack = _shown(namespace, name, version)
    if pack.manifest.licensed:
        return render_template("licensed.html", pack=pack)
    text, kinds = request.args.get("filter", "").strip(), kinds_named(request.args.get("kind"))
    matching = service().contents.matching(pack.release, text)
    page = page_of([record for kind in kinds for record in matching.get(kind, ())], _page_number())
    return render_template(
        "records.html",
        pack=pack,
        text=text,
        kind=kinds[0].plural if len(kinds) == 1 else "",
        matches={kind.plural: len(found) for kind, found in matching.items()},
        page=page,
        cards=[showing.card(record, showing.IN_LIST) for record in page.items],
    )


@pages.get("/packs/<namespace>/<name>/<version>/record")
def record(namespace: str, name: str, version: str) -> str:
    pack = _shown(namespace, name, version)
    if pack.manifest.licensed:
        return render_template("licensed.html", pack=pack)
    found = service().contents.record(
        pack.release, kind_named(request.args.get("kind", "")), request.args.get("id", "")
    )
    return render_template("record.html", pack=pack, card=showing.card(found, showing.ALONE))


@pages.get("/packs/<namespace>/<name>/versions")
def versions(namespace: str, name: str) -> str:
    pack = _shown(namespace, name)
    with_previous = list(zip(pack.releases, [None, *pack.releases], strict=False))
    return render_template("versions.html", pack=pack, page=page_of(with_previous[::-1], _page_number(), _VERSIONS))


@pages.get("/packs/<namespace>/<name>/diff")
def diff(namespace: str, name: str) -> str:
    pack = _shown(namespace, name, request.args.get("to"))
    earlier = request.args.get("from") or (pack.previous or pack.release).version
    old = _shown(namespace, name, earlier).release
    if old.payload or pack.release.payload:
        return render_template("licensed.html", pack=pack)
    differences = service().contents.differences(old, pack.release)
    page = page_of(differences, _page_number())
    return render_template(
        "diff.html",
        pack=pack,
        old=old,
        totals=Counter(difference.change for difference in differences),
        page=page,
        changes=showing.compared(page.items),
    )


@pages.route("/signin", methods=["GET", "POST"])
def sign_in() -> AnyResponse:
    wanted = request.form.get("next", "")
    target = wanted if _LOCAL_PATH.fullmatch(wanted) else url_for(".home")
    if request.method != "POST":
        return _sign_in_form(target, "", 200)
    _check_own_form()
    token = request.form.get("token", "").strip()
    try:
        service().authenticator.check(token, fresh=True)
    except AuthenticationError as error:
        return _sign_in_form(target, error.message, 401)
    response = redirect(target, 303)
    response.set_cookie(
        service().cookie,
        tokens.cookie_for(token),
        max_age=_COOKIE_SECONDS,
        httponly=True,
        samesite="Lax",
        secure=request.is_secure,
    )
    return response


@pages.post("/signout")
def sign_out() -> AnyResponse:
    _check_own_form()
    response = redirect(url_for(".home"), 303)
    response.delete_cookie(service().cookie)
    return response


def _check_own_form() -> None:
    if request.headers.get("Sec-Fetch-Site", "same-origin") not in ("same-origin", "none"):
        raise ForbiddenError("That form was sent from another site.", "Open the registry, and try again there.")


def _sign_in_form(target: str, refusal: str, status: int) -> Response:
    return make_response(render_template("signin.html", target=target, refusal=refusal), status)


def error_page(problem: Refusal, status: int) -> Response:
    if status == 401:
        query = f"?{quote(request.query_string, safe='%=&+')}" if request.query_string else ""
        refusal = problem.message if service().cookie in request.cookies else ""
        return _sign_in_form(quote(request.script_root + request.path) + query, refusal, status)
    return make_response(render_template("error.html", problem=problem, status=status), status)
