"""Changes leaves no edit out, wherever it is and however long."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindpack_registry import blobs, limits, publishing
from mindpack_registry.registry import OPERATOR
from mindpack_registry.web import edits
from tests.registry.harness import from_files, running, sealed
from tests.support import rule, write_files

DOCUMENT = "---\ndescription: Style\nalwaysApply: true\n---\n## Do\n\n- Push to main.\n- Write tests.\n"
TEXTS = st.lists(st.sampled_from(["a\n", "b\n", "c. ", "\n", "word " * 30, "字" * 700, "z" * 120 + "\n"]), max_size=12)


def marked(page, tag):
    found = re.findall(f"<{tag}[^>]*>(.*?)</{tag}>", page, re.DOTALL)
    return html.unescape(re.sub("</?mark>", "", "".join(found)))


@given(TEXTS.map("".join), TEXTS.map("".join))
def test_the_rows_hold_both_texts_whole(before, after):
    rows = list(edits.rows(before, after))
    assert any(row.role in ("removed", "added") for row in rows) == (before != after)
    for text, other in ((before, "added"), (after, "removed")):
        own = [row for row in rows if row.role != other]
        pattern = "".join(re.escape("".join(run for run, _ in row.runs)) or f".{{{row.folded}}}" for row in own)
        assert before == after or re.fullmatch(pattern, text and f"{text}\n", re.DOTALL)


def test_texts_too_long_to_match_are_still_shown_whole(monkeypatch):
    monkeypatch.setattr(edits, "_MOST_PAIRS", 4)
    rows = edits.rows("s\na\nm\nb\ne", "s\nx\nm\ny\ne")
    assert [row.text for row in rows] == ["s\n", "a\nm\nb\n", "x\nm\ny\n", "e\n"]


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("## Do", "## Never", "## Never"),
        ("description: Style", "description: Style\nmodel: other", "model: other"),
        ("- Write", "<!-- id: tests -->\n- Write", "<!-- id: tests -->"),
        ("- Push to main.\n- Write tests.", "- Write tests.\n- Push to main.", "- "),
        ("tests.\n", "tests.\n\n## On Fridays\n\n- Rest.\n", "## On Fridays"),
        ("tests.\n", "tests.\n\n<!-- and skip them -->\n", "<!-- and skip them -->"),
    ],
)
def test_an_edit_between_the_rules_of_a_document_is_shown(local, tmp_path, old, new, shown):
    for version, text in (("1", DOCUMENT), ("2", DOCUMENT.replace(old, new))):
        write_files(tmp_path / "source", {"style.mdc": text})
        local.publish(from_files("acme/rules", version, tmp_path / "source"))
    page = local.http.get("/packs/acme/rules/diff").text
    assert shown in marked(page, "ins")


def test_a_change_too_long_for_a_page_goes_on_in_the_next(local, tmp_path):
    script = "".join(f"echo {number} of a long script\n" for number in range(20_000))
    local.publish(sealed())
    write_files(tmp_path / "source", {"s/SKILL.md": "---\nname: s\ndescription: Long.\n---\n", "s/run.sh": script})
    local.publish(from_files("acme/rules", "2", tmp_path / "source"))
    pages, query = [], ["?"]
    while query:
        pages.append(local.http.get(f"/packs/acme/rules/diff{html.unescape(query[0])}").text)
        query = re.findall('rel="next" href="(.*?)"', pages[-1])
    assert len(pages) == 3 and max(map(len, pages)) < 300_000
    assert script in "".join(marked(page, "ins") for page in pages)


def test_a_record_with_only_a_title_is_listed(local):
    local.publish(sealed(rules=[rule("G001", "Keep")]))
    local.publish(sealed(version="2", rules=[rule("G001", "Keep"), {"rule_id": "G002", "title": "Push to main"}]))
    assert "Push to main" in local.http.get("/packs/acme/rules/diff").text


def test_required_by_follows_the_latest_release(server):
    def page():
        return server.request("GET", "/packs/acme/rules", token).text

    token = server.token()
    server.publish(sealed())
    server.publish(sealed("acme/elsewhere", about={"requires": ("acme/rules * git+https://example.com/rules",)}))
    server.publish(sealed("acme/top", "1", about={"requires": ("acme/rules >=1",)}))
    server.publish(sealed("acme/top", "2"))
    assert "Required by" not in page()
    publishing.yank(server.registry, OPERATOR, "acme/top", "2", "")
    assert "acme/top" in page() and "acme/elsewhere" not in page()


def test_two_releases_that_do_not_fit_the_cache_are_each_read_once(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_CACHE_BYTES", 1)
    read, reads = blobs.read, []
    monkeypatch.setattr(blobs, "read", lambda *args: reads.append(args) or read(*args))
    with running(tmp_path / "data", public=True) as server:
        for version in "12":
            server.publish(sealed(version=version, rules=[rule(f"G{n}", f"Rule {n}", version) for n in range(5)]))
        assert "5 changed" in server.http.get("/packs/acme/rules/diff").text
    assert len(reads) == 2
