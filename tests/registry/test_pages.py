"""The pages, in a real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from mindpack.records.kinds import KINDS
from mindpack.remote import protocol
from tests.registry.harness import PUBLISHER, running, sealed
from tests.support import rule, warning


def markup(label):
    return f"\"'></text><u id=x>{label}</u>{{{{7*7}}}}"


def marked_up_records(edition):
    move = {"to": markup("step"), "when": markup("when")}
    step = {"order": 1, "name": markup("step"), "transitions": [move, {"to": "stop"}]}
    step |= {name: markup(name) for name in ("action", "rationale", "common_mistakes")}
    special = {
        "severity": 5,
        "activation": "always",
        "files": [],
        "triggers": [{"on": "edit", "paths": markup("glob"), "match": "</text><u id=x>", "fires": markup("fires")}],
        "steps": [step],
        "transitions": [move | {"when": markup("anywhere")}],
    }
    return {
        kind.plural: [
            {
                name: special.get(name, markup(name) + edition * (name != kind.id_field))
                for name in (kind.id_field, *kind.content_fields)
            }
        ]
        for kind in KINDS
    }


def test_markup_in_every_field_is_shown_as_text(local, page):
    about = {name: markup(name) for name in ("description", "label", "license", "source", "readme")} | {
        "credits": (markup("credit"),)
    }
    local.publish(sealed(version="0.1"))
    for version, edition in (("1.0", ""), ("2.0", " anew")):
        local.publish(sealed(version=version, about=about, **marked_up_records(edition)))
    token = local.token("acme")
    local.request("PUT", protocol.yank_path("acme/rules", "1.0"), token, json={"reason": markup("yank")})
    claim = protocol.Revocation(namespace="acme", name="acme/rules", version="0.1", reason=markup("revoke"), time="")
    local.send(claim, PUBLISHER, token)
    fields = {name for kind in KINDS for name in (kind.id_field, *kind.content_fields)} - {
        "activation",
        "files",
        "severity",
        "steps",
        "transitions",
        "triggers",
    }
    in_steps = {"step", "when", "anywhere", "action", "common_mistakes"}
    apart = {"search_terms", "write_up"}
    expected = {
        "/": {"description"},
        f"/?q={markup('query')}": {"query"},
        "/packs/acme/rules/1.0/records": fields - apart | in_steps | {"label", "license", "credit", "yank", "source"},
        "/packs/acme/rules/2.0": {"readme"},
        "/packs/acme/rules/2.0?view=source": {"readme"},
        f"/packs/acme/rules/2.0/record?kind=warning&id={markup('warning_id')}": apart | {"glob", "fires"},
        "/packs/acme/rules/versions": {"yank", "revoke"},
        "/packs/acme/rules/diff?from=1.0": fields - {kind.id_field for kind in KINDS},
        "/packs/acme/rules/diff?from=2.0&to=0.1": fields - {kind.id_field for kind in KINDS} | in_steps,
        f"/packs/acme/rules?filter={markup('filter')}": set(),
        f"/packs/acme/rules?tag={markup('tag')}": {"tag"},
        f"/packs/acme/rules/diff?to={markup('version')}": set(),
    }
    for path, labels in expected.items():
        response = page.goto(local.url + path)
        assert "default-src 'none'" in response.headers["content-security-policy"]
        page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
        text = page.locator("body").inner_text()
        assert [label for label in labels if markup(label) not in text] == [], path
        assert page.locator("u, #x").count() == 0, path
    page.goto(f"{local.url}/packs/acme/rules?kind=procedures")
    page.locator("article h3 a").click()
    expect(page.locator(".wide .start .name")).to_have_text(markup("step"))
    assert page.locator(".wide polyline").count() == 3
    assert page.locator("u, #x").count() == 0


def test_signing_in_searching_filtering_paging_comparing_and_copying(tmp_path, page):
    rules = [rule(f"G{number:03}", f"Rule number {number}") for number in range(30)]
    with running(tmp_path / "data") as server:
        server.publish(sealed(rules=[*rules, rule("G100", "Retry", "Retry three times")]))
        newer = {"rules": [*rules[1:], rule("G100", "Retry", "Retry five times")]}
        server.publish(sealed(version="1.1", warnings=[warning("W001", "Webhooks repeat")], **newer))

        page.goto(f"{server.url}/?q=webhook")
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("does not know that token")
        page.get_by_label("Token").fill(server.token())
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_contain_text("webhook")
        page.get_by_role("link", name="acme/rules").click()
        expect(page.locator("aside")).to_contain_text(PUBLISHER.public.fingerprint)
        page.locator(".heading").get_by_role("button", name="Copy").click()
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        assert "mindpack install acme/rules --registry" in page.evaluate("navigator.clipboard.readText()")

        expect(page.locator("article h3")).to_have_text(["Webhooks repeat"])
        page.get_by_role("link", name="Show all").click()
        expect(page.locator("article")).to_have_count(25)
        page.get_by_role("link", name="Next").first.click()
        expect(page.locator("article")).to_have_count(6)
        page.get_by_label("Filter records").fill("FIVE retry")
        page.keyboard.press("Enter")
        expect(page.locator("article h3")).to_have_text(["Retry"])

        page.get_by_role("link", name=re.compile("^Versions")).click()
        page.locator(".versions").get_by_role("link", name="Changes").click()
        expect(page.locator("article .badge")).to_have_text(
            ["changed pack", "changed rule", "removed rule", "added warning"]
        )
        expect(page.locator("article", has_text="Retry").locator("mark")).to_have_text(["three", "five"])

        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("h1")).to_have_text("Sign in")


def test_pages_fit_a_phone_and_follow_the_colour_scheme(local, page):
    name = f"acme/{'n' * 64}"
    for version in ("1.0", "2.0"):
        records = marked_up_records(version + "w" * 300)
        local.publish(sealed(name, version, about={"description": "d" * 300}, **records))
    page.set_viewport_size({"width": 360, "height": 700})
    for path in ("/", f"/packs/{name}", f"/packs/{name}/versions", f"/packs/{name}/diff", "/signin"):
        page.goto(local.url + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    shades = []
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        shades.append(int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]))
    assert shades[0] < 64 < 192 < shades[1]


def test_a_page_stays_small_however_large_the_pack(local):
    def rules(ending):
        return [
            rule(f"G{number:05}", f"Rule {number}", "word " * (10_000 if number < 30 else 5) + ending)
            for number in range(10_000)
        ]

    local.publish(sealed(rules=rules("before")))
    local.publish(sealed(version="2.0", rules=rules("after")))
    listing, diff = (local.http.get(f"/packs/acme/rules{path}").text for path in ("", "/diff"))
    assert max(len(listing), len(diff)) < 100_000
    assert "Page 1 of 400" in listing and "Show the whole record" in listing
    assert "10,000 changed" in diff and "<mark>after</mark>" in diff
    assert "word after" in local.http.get("/packs/acme/rules/2.0/record?kind=rule&id=G00001").text


@pytest.mark.parametrize("readme", ["| a |\n|---|\n| b | unseen |\n", ">" * 30 + " unseen\n"])
def test_words_that_rendering_drops_are_named(local, readme):
    local.publish(sealed(about={"readme": readme}))
    local.publish(sealed("acme/plain", about={"readme": "# Title\n\nA [link](#title) &amp; `code`.\n"}))
    assert "only in the source: unseen" in local.http.get("/packs/acme/rules").text
    assert "only in the source" not in local.http.get("/packs/acme/plain").text
