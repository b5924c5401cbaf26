"""A pack's Markdown as HTML that runs nothing, loads nothing, and keeps in sight what Markdown would hide.

HTML, comments and link definitions stay text. An image becomes a link, and a link's title is written out.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from mindpack.text.display import ACTIVE, brief, inert
from mindpack.text.frontmatter import FrontMatter

#: A longer text is shown as its source.
MOST_CHARS = 200_000

_WEB = re.compile(r"https?://", re.IGNORECASE)
_ADDRESS = r"""(?i:https?)://[^\s<>"]*[^\s<>".,;:!?)\]']"""
_CITED = re.compile(rf"({_ADDRESS}|\bCVE-\d{{4}}-\d+|\bCWE-\d+|\bGHSA(?:-[0-9a-z]{{4}}){{3}})", re.ASCII)
_CATALOGUES = {
    "CVE": "https://www.cve.org/CVERecord?id=CVE-{}",
    "CWE": "https://cwe.mitre.org/data/definitions/{}.html",
    "GHSA": "https://github.com/advisories/GHSA-{}",
}
_WORD = re.compile(r"[^\W\d_]{2,}")
_AWAY = Markup('<a href="{}" rel="nofollow noreferrer">')
#: Entities, and links within the page.
_UNSAID = re.compile(r"&#?\w{1,32};|\]\(#[\w-]{1,100}\)")
_LOST = Markup('<p class="banner">Some words show only in the source: {}</p>')

_parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("reference")


def rendered(text: str, locate: Callable[[str], str] = lambda _: "") -> Markup:
    """`locate` gives the page for a relative link, or "" if there is none."""
    front = FrontMatter(text)
    tokens = _parser.parse(front.body)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            # The page has the first two levels.
            token.tag = f"h{min(6, int(token.tag[1]) + 2)}"
        # A table's alignment is a style, which the content security policy refuses.
        token.attrs.pop("style", None)
        if token.type == "fence" and len(token.info.split()) > 1:
            token.content = f"{token.info}\n{token.content}"
        if token.children:
            token.children = _tamed(token.children, locate)
    head = Markup('<pre class="front">{}</pre>').format(front.head.strip()) if front.head else ""
    html = f"{head}{_parser.renderer.render(tokens, _parser.options, {})}"
    # Such as a table's surplus cells, or what is nested deeper than the parser goes.
    if lost := Counter(_WORD.findall(_UNSAID.sub("", text))) - Counter(_WORD.findall(html)):
        html = f"{_LOST.format(brief(' '.join(lost), 200))}{html}"
    return Markup(re.sub(ACTIVE, lambda found: escape(inert(found[0])), html.replace("\r\n", "\n")))


def _tamed(tokens: Sequence[Token], locate: Callable[[str], str]) -> list[Token]:
    found, closings = [], []
    for token in tokens:
        if token.type == "link_open":
            opening, closing = _link(str(token.attrs["href"]), token.attrs.get("title"), locate)
            found.append(_html(opening))
            closings.append(closing)
        elif token.type == "link_close":
            found.append(_html(closings.pop()))
        elif token.type == "image":
            opening, closing = _link("" if closings else str(token.attrs["src"]), token.attrs.get("title"), locate)
            found.append(_html(opening + f"[image: {token.content}]" + closing))
        else:
            found.append(token)
    return found


def _link(address: str, title: Any, locate: Callable[[str], str]) -> tuple[Markup, Markup]:
    after = f" ({title})" if title else ""
    if _WEB.match(address):
        return _AWAY.format(address), Markup("</a>") + after
    if page := locate(address):
        return Markup('<a href="{}">').format(page), Markup("</a>") + after
    return Markup(), escape(f" ({address}){after}" if address and not address.startswith("#") else after)


def _html(markup: Markup) -> Token:
    return Token("html_inline", "", 0, content=str(markup))


def linked(text: str) -> Markup:
    """Plain text, with links for its web addresses and for the advisories and weaknesses that it names."""
    parts = _CITED.split(inert(text))
    return Markup().join(_citation(part) if at % 2 else part for at, part in enumerate(parts))


def _citation(text: str) -> Markup:
    catalogue, _, number = text.partition("-")
    address = _CATALOGUES[catalogue].format(number) if catalogue in _CATALOGUES else text
    return _AWAY.format(address) + text + Markup("</a>")
