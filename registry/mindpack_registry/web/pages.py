"""The pages: search, and a pack's readme, records, files and versions."""

import posixpath
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import unquote, urlencode

from flask import Blueprint, g, render_template, request
from markupsafe import Markup
from msgspec import Struct

from mindpack.errors import NotFoundError
from mindpack.records.kinds import KINDS, PROCEDURE, kind_named, kind_of, kinds_named
from mindpack.records.model import SKILL_FILE, Procedure, Record, Warning, is_skill
from mindpack_registry import catalog, limits, search
from mindpack_registry.contents import page_of, source_of
from mindpack_registry.registry import alias_of
from mindpack_registry.web import markdown, showing
from mindpack_registry.web.service import service
from mindpack_registry.web.viewed import Viewed, pack_url, page_number, viewed

_RESULTS, _ROWS = 20, 50
#: So many of a search's first packs show so many of their best records.
_PREVIEWED, _PREVIEWS = 3, 3
_RELEASE = "/packs/<namespace>/<name>/<version>"

pages = Blueprint("pages", __name__)


class Text(Struct, frozen=True):
    """A file's text as a page shows it: rendered, or a page of its source."""

    html: Markup | None
    #: Whether there is a rendered form to turn to.
    is_markdown: bool
    source: str = ""
    number: int = 1
    pages: int = 1


@pages.app_context_processor
def _for_all_templates() -> dict[str, Any]:
    def here(**changes: Any) -> str:
        """This page, with other values in its query."""
        values = {key: value for key, value in (request.args.to_dict() | changes).items() if value}
        return f"?{urlencode(values)}"

    def required_by(name: str) -> list[str]:
        with shared.registry.database.read() as connection:
            return catalog.required_by(connection, name, _ROWS)

    shared = service()
    may_read = shared.policy.public or g.get("token") is not None
    fingerprint = shared.registry.fingerprint if may_read else ""
    return {
        "here": here,
        "pack_url": pack_url,
        "required_by": required_by,
        "may_read": may_read,
        "signed_in": g.get("token") is not None,
        "base_url": request.url_root.rstrip("/"),
        "root_fingerprint": fingerprint,
        "alias": alias_of(fingerprint),
        "query": request.args.get("q", "").strip(),
    }


@pages.get("/")
def home() -> str:
    query, page = request.args.get("q", "").strip(), page_number()
    with service().registry.database.read() as connection:
        found = search.search(connection, query, _RESULTS, (page - 1) * _RESULTS)
        hits, named = found.results, search.exact_name(query)
        if page == 1 and named and (withdrawn := catalog.withdrawn_hit(connection, named)):
            hits = [withdrawn, *hits]
        is_near = page == 1 and not hits
        hits = search.nearest(connection, query, _RESULTS) if is_near else hits
        listed = [(hit, catalog.get_release(connection, hit.name, hit.version)) for hit in hits]
    previews = _previews([hit.name for hit in hits[:_PREVIEWED]], query) if query and not named else {}
    return render_template("home.html", listed=listed, previews=previews, is_near=is_near, page=page, more=found.more)


def _previews(found: Sequence[str], query: str) -> dict[str, list[tuple[str, Record]]]:
    """The best records of each pack, with their addresses. A search must not empty the cache of opened packs."""
    previews, room = {}, limits.PAGE_CACHE_BYTES // 2
    for name in found:
        pack = viewed(*name.split("/"))
        if not pack.manifest.licensed and pack.manifest.payload.unpacked_size <= room:
            room -= pack.manifest.payload.unpacked_size
            previews[name] = [
                (pack.link(record, q=query), record) for record in pack.contents.matching(query)[:_PREVIEWS]
            ]
    return previews


@pages.get("/packs/<namespace>/<name>")
@pages.get(_RELEASE)
def front(namespace: str, name: str, version: str | None = None) -> str:
    """The records that a search's `q` finds, else the readme, else all the records."""
    pack, query = viewed(namespace, name, version), request.args.get("q", "").strip()
    if query and query.lower() not in pack.name and not pack.manifest.licensed and pack.contents.matching(query):
        return _records(pack, query)
    if pack.manifest.readme and request.args.keys().isdisjoint(("filter", "kind", "tag", "page")):
        return render_template("readme.html", pack=pack, text=_text(pack.manifest.readme))
    return _records(pack, request.args.get("filter", "").strip())


@pages.get(f"{_RELEASE}/records")
def records(namespace: str, name: str, version: str) -> str:
    return _records(viewed(namespace, name, version), request.args.get("filter", "").strip())


def _records(pack: Viewed, text: str) -> str:
    if pack.manifest.licensed:
        return render_template("licensed.html", pack=pack)
    tag, kinds = request.args.get("tag", ""), kinds_named(request.args.get("kind"))
    matching = pack.contents.matching(text, tag)
    types, totals = tuple(kind.type for kind in kinds), Counter(map(kind_of, matching))
    page = page_of([record for record in matching if isinstance(record, types)], page_number())
    return render_template(
        "records.html",
        pack=pack,
        chosen={"filter": text, "tag": tag, "kind": kinds[0].plural if len(kinds) == 1 else ""},
        matches={kind.plural: totals[kind] for kind in KINDS},
        page=page,
        cards=[showing.card(record, alone=False) for record in page.items],
    )


@pages.get(f"{_RELEASE}/record")
def record(namespace: str, name: str, version: str) -> str:
    pack = viewed(namespace, name, version)
    if pack.manifest.licensed:
        return render_template("licensed.html", pack=pack)
    found = pack.contents.record(kind_named(request.args.get("kind", "")), request.args.get("id", ""))
    text, listed = None, []
    if is_skill(found):
        text, listed = _text(found.instructions, _in_skill(pack, found, SKILL_FILE)), showing.files_of(found)
    elif isinstance(found, Warning) and found.write_up:
        text = _text(found.write_up)
    return render_template("record.html", pack=pack, card=showing.card(found, alone=True), text=text, files=listed)


@pages.get(f"{_RELEASE}/files")
def files(namespace: str, name: str, version: str) -> str:
    pack = viewed(namespace, name, version)
    if pack.manifest.licensed:
        return render_template("licensed.html", pack=pack)
    rows = [*pack.contents.documents.items(), *((None, [skill]) for skill in pack.contents.skills)]
    return render_template("files.html", pack=pack, page=page_of(rows, page_number(), _ROWS))


@pages.get(f"{_RELEASE}/document")
def document(namespace: str, name: str, version: str) -> str:
    pack, path = viewed(namespace, name, version), request.args.get("path", "")
    if pack.manifest.licensed:
        return render_template("licensed.html", pack=pack)
    rules = pack.contents.document(path)
    return render_template("document.html", pack=pack, path=path, rules=rules, text=_text(source_of(rules)))


@pages.get(f"{_RELEASE}/file")
def file(namespace: str, name: str, version: str) -> str:
    pack, path = viewed(namespace, name, version), request.args.get("path", "")
    if pack.manifest.licensed:
        return render_template("licensed.html", pack=pack)
    skill = pack.contents.record(PROCEDURE, request.args.get("id", ""))
    assert isinstance(skill, Procedure)
    found = next((one for one in skill.files if one.path == path), None)
    if found is None:
        raise NotFoundError(f"That skill of {pack.release.label} has no such file.")
    text, role = None, showing.powers(skill).roles.get(path, "")
    if found.text is not None:
        is_markdown = path.lower().endswith(".md") and not role
        text = _text(found.text, _in_skill(pack, skill, path), is_markdown=is_markdown)
    return render_template("file.html", pack=pack, skill=skill, file=found, role=role, text=text)


@pages.get(f"{_RELEASE}/overrides")
def overrides(namespace: str, name: str, version: str) -> str:
    pack = viewed(namespace, name, version)
    rows = list(zip(pack.manifest.about.overriding, pack.manifest.overrides, strict=True))
    return render_template("overrides.html", pack=pack, page=page_of(rows, page_number()))


@pages.get("/packs/<namespace>/<name>/versions")
def versions(namespace: str, name: str) -> str:
    pack = viewed(namespace, name)
    with_previous = list(zip(pack.releases, [None, *pack.releases], strict=False))
    return render_template("versions.html", pack=pack, page=page_of(with_previous[::-1], page_number(), _ROWS))


def _text(text: str, locate: Callable[[str], str] = lambda _: "", *, is_markdown: bool = True) -> Text:
    is_markdown = is_markdown and len(text) <= markdown.MOST_CHARS
    if is_markdown and request.args.get("view") != "source":
        return Text(markdown.rendered(text, locate), is_markdown)
    page = page_of(text, page_number(), markdown.MOST_CHARS)
    return Text(None, is_markdown, str(page.items), page.number, page.pages)


def _in_skill(pack: Viewed, skill: Procedure, path: str) -> Callable[[str], str]:
    """Finds the page of the file that a link in this one names."""
    paths = {file.path for file in skill.files}

    def locate(address: str) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(address.partition("#")[0])))
        return pack.at("file", id=skill.id, path=target) if target in paths else ""

    return locate
