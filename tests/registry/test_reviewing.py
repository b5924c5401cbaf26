"""A reviewer's jobs, in Chromium. Each is done directly, behind a proxy with a path prefix, and over TLS."""

import re
import shutil
import ssl
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from mindpack import Mind
from mindpack.remote import protocol
from mindpack_registry import ownership, publishing
from mindpack_registry.registry import OPERATOR
from tests.registry.harness import PUBLISHER, from_files, process, proxy, running, sealed, self_signed
from tests.support import derived_key, warning, write_files

ADAPTOGEN = Path(__file__).parents[2] / "examples/packs/adaptogen"
README = """# House rules

Read **this** and [the guide](https://example.com/guide "its title").
<!-- a comment for agents -->
<script>alert(1)</script> [run](javascript:alert(1)) ![chart](https://example.com/chart.png) &#x202E;

[//]: # (a link definition)

| Left | Right |
|:--|--:|
| 1 | 2 |
"""
RULES = "# Style\n\n## Do\n\n- Retry a failed request at most three times.\n- Store every time in UTC.\n"
SKILL = "---\nname: deploy\ndescription: Ships it.\n{}---\n# Deploy\n\nSee [the notes](notes/a.md).\n"
TRIGGER = """[[warnings]]
warning_id = "W1"
title = "An index is built under a lock"
activation = "on-request"
[[warnings.triggers]]
on = "edit"
paths = ["**/*.sql"]
match = 'CREATE INDEX'
unless = '{}'
fires = ["CREATE INDEX i ON orders (paid_at);"]
quiet = ["CREATE INDEX CONCURRENTLY i ON orders (paid_at);"]
"""
OVERRIDE = 'pack = "acme/house"\nkind = "warning"\nid = "W1"\n[now]\nseverity = 5\n'


def publish_adaptogen(server, folder):
    shutil.copytree(ADAPTOGEN, folder)
    server.publish(from_files("acme/adaptogen", "1.0", folder))
    steps = folder / "procedures.toml"
    steps.write_text(steps.read_text().replace("one real", "one true").replace("before, revert", "before, shrug"))
    server.publish(from_files("acme/adaptogen", "1.1", folder))


def publish_house(server, folder):
    files = {
        "AGENTS.md": RULES,
        "warnings.toml": TRIGGER.format("CONCURRENTLY"),
        "skills/deploy/SKILL.md": SKILL.format(""),
        "skills/deploy/notes/a.md": "Some *notes*.\n",
        "skills/deploy/run.sh": "echo one\n",
    }
    write_files(folder, files)
    (folder / "skills/deploy/logo.png").write_bytes(b"\0one")
    server.publish(from_files("acme/house", "1", folder, readme=README))
    edited = {
        "AGENTS.md": RULES.replace("three", "five"),
        "warnings.toml": TRIGGER.format("CONCURRENTLY|ONLINE"),
        "skills/deploy/SKILL.md": SKILL.format("allowed-tools: Bash(git push)\n"),
        "skills/deploy/run.sh": "echo two\n",
    }
    write_files(folder, edited)
    (folder / "skills/deploy/logo.png").write_bytes(b"\0two")
    server.publish(from_files("acme/house", "2", folder, readme=README + "\nA new ending.\n"))
    server.publish(sealed("acme/top", "1", about={"requires": ("acme/house >=1",)}))
    server.publish(sealed("acme/top", "2", about={"requires": ("acme/house >=2",), "overrides": (OVERRIDE,)}))


def publish_history(server):
    def revoke(name, version):
        claim = protocol.Revocation(namespace="past", name=name, version=version, reason="It leaks", time="")
        ownership.revoke(server.registry, OPERATOR, "past", protocol.sign_statement(claim, PUBLISHER))

    for version in "123":
        server.publish(sealed("past/rules", version, about={"license": "MIT"}))
    server.publish(sealed("past/gone"))
    publishing.yank(server.registry, OPERATOR, "past/rules", "2", "Too soon")
    revoke("past/rules", "3")
    revoke("past/gone", "1.0")
    ownership.reset_key(server.registry, "past", derived_key("successor").public)
    server.publish(sealed("past/rules", "4", derived_key("successor"), {"license": "BUSL-1.1"}))


def publish_library(server):
    sources = ["CVE-2022-31145 Expired tokens passed", "A review, https://example.com/review."]
    terms = [f"advisory number {number} about a JWT" for number in range(2000)]
    warnings = [warning(f"A{n:02}", f"Algorithm {n}", search_terms=terms[:1], languages=["django"]) for n in range(30)]
    warnings += [
        warning("B", "Sessions outlive a logout", description="A JWT stays valid.", languages=["Go"]),
        warning("C", "JWT never expires", references=sources, search_terms=terms),
        warning("D", "A database migration locks its table", description="It had to go."),
    ]
    server.publish(sealed("acme/library", warnings=warnings))


def publish_chinese(server):
    moves = [{"to": "发布", "when": "所有检查都已经通过并且负责人已经批准"}, {"to": "stop", "when": "检查失败"}]
    steps = [
        {"order": 1, "name": "准备", "action": "先检查所有的数据库迁移是否可以安全回滚" * 3, "transitions": moves},
        {
            "order": 2,
            "name": "发布",
            "action": "Roll out in steps, and watch the error rate after each one of them",
            "transitions": [{"to": "stop"}],
        },
    ]
    server.publish(sealed("acme/release", procedures=[{"procedure_id": "P1", "name": "发布流程", "steps": steps}]))


@contextmanager
def serving(way, data, certificate, key):
    if way == "tls":
        flags = ("--tls-cert", certificate, "--tls-key", key, "--workers", 2)
        with process(data, *flags, verify=ssl.create_default_context(cafile=certificate)) as server:
            yield server
    elif way == "proxy":
        with running(data, behind_proxy=True) as server, proxy(server.url, "/tools/packs", certificate, key) as url:
            server.url = url
            yield server
    else:
        with running(data) as server:
            yield server


@pytest.fixture(scope="module", params=["direct", "proxy", "tls"])
def site(request, tmp_path_factory):
    """A private registry, which no test changes."""
    folder = tmp_path_factory.mktemp("site")
    certificate, key = self_signed(folder)
    with serving(request.param, folder / "data", certificate, key) as server:
        server.certificate, server.reading = certificate, server.token()
        publish_adaptogen(server, folder / "adaptogen")
        publish_house(server, folder / "house")
        publish_history(server)
        publish_library(server)
        publish_chinese(server)
        server.publish_licensed("acme/paid", "1", license="Monthly")
        server.publish_licensed("acme/paid", "2", license="Yearly")
        yield server


@pytest.fixture
def visit(site, page):
    """Signs the browser in. It then opens a path of the site."""
    page.context.request.post(f"{site.url}/signin", form={"token": site.reading}, max_redirects=0)
    return lambda path: page.goto(site.url + path)


def click(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).first.click()


def submit(page, label, text):
    page.get_by_label(label).fill(text)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def field(page, label):
    return page.locator(f"dt:text-is('{label}') + dd")


def test_changes_show_every_edit_and_fold_only_what_is_the_same(visit, page):
    visit("/packs/acme/adaptogen/diff")
    steps = field(page, "Steps")
    expect(steps.locator("mark:visible")).to_have_text(["real", "true", "revert", "shrug"])
    expect(steps.get_by_text("3. [run]")).to_be_hidden()
    steps.get_by_text("unchanged characters").click()
    expect(steps.get_by_text("3. [run]")).to_be_visible()


def test_changes_start_from_the_last_good_version_and_show_a_new_signer_and_licence(visit, page):
    visit("/packs/past/rules/diff")
    expect(page.locator("[name=from]")).to_have_value("1")
    expect(page.locator("[name=from] option")).to_have_text(["4", "3 (revoked)", "2 (yanked)", "1"])
    expect(field(page, "Licence").locator("del, ins")).to_have_text(["MIT", "BUSL-1.1"])
    signers = [key.public.fingerprint for key in (PUBLISHER, derived_key("successor"))]
    expect(field(page, "Signed by").locator("del, ins")).to_have_text(signers)
    page.locator("[name=from]").select_option("3")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".banner p")).to_have_text(["Version 3 is revoked.", "It leaks"])


def test_changes_cover_documents_skills_triggers_requirements_and_the_prompt(visit, page):
    visit("/packs/acme/house/diff")
    kinds = ["changed pack", "changed rule", "changed warning", "changed skill"]
    expect(page.locator("article .badge")).to_have_text(kinds)
    expect(field(page, "Statement").locator("mark")).to_have_text(["three", "five"])
    expect(field(page, "Readme").locator("ins")).to_have_text("A new ending.")
    expect(field(page, "In every prompt").locator("del, ins")).to_have_text(["103 bytes", "102 bytes"])
    expect(field(page, "Triggers").locator("mark")).to_have_text("|ONLINE")
    expect(field(page, "run.sh").locator("mark")).to_have_text(["one", "two"])
    expect(field(page, "logo.png").locator("ins")).to_contain_text("binary, SHA-256")
    for named in ("script deploy/run.sh", "binary deploy/logo.png", "allowed-tools: Bash(git push)"):
        expect(field(page, "Can run, new or changed")).to_contain_text(named)
    visit("/packs/acme/top/diff")
    expect(field(page, "Requires").locator("del, ins")).to_have_text(["acme/house >=1", "acme/house >=2"])
    expect(field(page, "Overrides").locator("ins")).to_contain_text("severity = 5")


def test_the_filter_ranks_and_a_tag_is_exact(visit, page):
    visit("/packs/acme/library")
    submit(page, "Filter records", "JWTs")
    expect(page.locator("article h3")).to_have_text(["JWT never expires", "Sessions outlive a logout"])
    page.get_by_role("link", name="Go", exact=True).click()
    expect(page.locator("article h3")).to_have_text(["Sessions outlive a logout"])
    visit("/packs/acme/library?filter=A07")
    expect(page.locator("article h3")).to_have_text(["Algorithm 7"])


def test_a_search_in_plain_words_finds_a_pack_and_follows_into_it(visit, page):
    visit("/")
    submit(page, "Search packs", "a pack about database migrations")
    expect(page.locator(".hit a")).to_have_text(["acme/library", "A database migration locks its table"])
    expect(page.locator(".banner")).to_have_count(0)
    click(page, "acme/library")
    expect(page.get_by_label("Filter records")).to_have_value("a pack about database migrations")
    expect(page.locator("article h3")).to_have_text(["A database migration locks its table"])
    submit(page, "Search packs", "zebra migrations")
    expect(page.locator(".banner")).to_contain_text("No pack has every word")
    expect(page.locator(".hit h2 a")).to_have_text(["acme/library"])
    submit(page, "Search packs", "house")
    click(page, "acme/house")
    expect(page.get_by_role("heading", name="House rules")).to_be_visible()


def test_signing_out_ends_a_copy_of_the_cookie(site, page):
    page.goto(f"{site.url}/packs/acme/house/")
    submit(page, "Token", site.reading)
    (cookie,) = page.context.cookies()
    address = httpx.URL(site.url)
    assert (cookie["secure"], cookie["path"]) == (address.scheme == "https", address.path)
    file = page.get_by_role("link", name="Download").evaluate("link => link.href")
    trusting, copy = ssl.create_default_context(cafile=site.certificate), {cookie["name"]: cookie["value"]}

    def answers():
        # Each is a new connection, which any worker may take.
        urls = (site.url + "/", site.url + protocol.SEARCH_PATH, file) * 4
        found = [httpx.get(url, cookies=copy, verify=trusting, trust_env=False) for url in urls]
        return {(one.status_code, one.headers["Cache-Control"]) for one in found}

    assert answers() == {(200, "no-store")}
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("h1")).to_have_text("Sign in")
    assert (answers(), page.context.cookies()) == ({(401, "no-store")}, [])
    assert page.goto(file).status == 401


def test_the_first_block_installs_the_pack_on_a_new_machine(site, visit, page, tmp_path, monkeypatch):
    visit("/packs/acme/house/1")
    expect(page.locator(".heading")).to_contain_text("mindpack is a command-line tool")
    page.get_by_role("button", name="Copy").first.click()
    expect(page.get_by_role("button", name="Copied")).to_be_in_viewport()
    block = page.evaluate("navigator.clipboard.readText()")
    assert f"registry add packs-{site.fingerprint[7:13]} " in block
    monkeypatch.setenv("SSL_CERT_FILE", str(site.certificate))
    script = f'mindpack() {{ "{sys.executable}" -m mindpack "$@"; }}\n{block}'
    done = subprocess.run(["sh", "-c", script], input=site.reading, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert any("three times" in record.claim for record in Mind(tmp_path / ".mind").records())


def test_a_title_leads_to_its_record_whose_sources_are_links_in_sight(visit, page):
    visit("/packs/acme/library")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_in_viewport()
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(page.locator(":focus")).to_contain_text("All")
    assert page.locator(".pager").first.bounding_box()["y"] < page.locator("article").first.bounding_box()["y"]
    click(page, "Next")
    click(page, "JWT never expires")
    expect(page).to_have_title("JWT never expires · acme/library 1.0 · mindpack registry")
    links = field(page, "Sources").locator("a")
    expect(links.last).to_be_in_viewport()
    addresses = ["https://www.cve.org/CVERecord?id=CVE-2022-31145", "https://example.com/review"]
    assert links.evaluate_all("all => all.map(link => link.href)") == addresses
    expect(page.get_by_text("advisory number 1999")).to_be_hidden()


def test_licensed_and_revoked_packs_say_so_in_search_and_on_their_pages(visit, page):
    visit("/?q=paid")
    expect(page.locator(".hit .badge")).to_have_text("licensed")
    click(page, "acme/paid")
    expect(page.locator(".command code").first).to_have_text("mindpack license request > mindpack.request")
    click(page, "Changes")
    expect(field(page, "Licence").locator("ins")).to_have_text("Yearly")
    for path in ("files", "document?path=a", "file?id=a&path=a", "records?filter=advice"):
        visit(f"/packs/acme/paid/2/{path}")
        expect(page.locator("section h2")).to_have_text("This is a licensed pack")
    visit("/?q=past/gone")
    expect(page.locator(".hit .badge")).to_have_text("revoked")
    click(page, "past/gone")
    expect(page.locator(".heading .command")).to_have_count(0)
    visit("/packs/past/rules/2")
    lines = page.locator(".banner p, p.banner")
    expect(lines).to_have_text(["Version 2 is yanked.", "Too soon", "The latest version is 4."])
    assert len({line.bounding_box()["y"] for line in lines.all()}) == 3


def test_markdown_is_rendered_with_nothing_run_loaded_or_hidden(visit, page):
    visit("/packs/acme/house/")
    shown = page.locator(".markdown")
    expect(shown.locator("strong, td")).to_have_text(["this", "1", "2"])
    for text in ("<!-- a comment for agents -->", "<script>", "(a link definition)", "(its title)", "<U+202E>"):
        assert text in shown.inner_text()
    assert shown.locator("script, img").count() == 0
    addresses = shown.locator("a").evaluate_all("all => all.map(link => link.href)")
    assert addresses == ["https://example.com/guide", "https://example.com/chart.png"]
    click(page, "Source")
    assert page.locator(".source").text_content().startswith(README)
    click(page, "Files")
    click(page, "AGENTS.md")
    expect(shown.locator("li")).to_have_text(["Retry a failed request at most five times.", "Store every time in UTC."])
    click(page, "Source")
    assert page.locator(".source").text_content() == RULES.replace("three", "five")


def test_a_skill_shows_its_files_with_scripts_and_grants_marked(visit, page):
    visit("/packs/acme/house/2/files")
    expect(page.locator(".listing .badge")).to_have_text(["1 script", "1 binary file", "1 grant"])
    click(page, "deploy/")
    expect(page.locator(".banner code")).to_have_text("allowed-tools: Bash(git push)")
    names = ["SKILL.md", "logo.png binary", "run.sh script", "notes/a.md"]
    expect(page.locator(".listing li > :first-child")).to_have_text(names)
    click(page, "the notes")
    expect(page.locator(".markdown em")).to_have_text("notes")
    click(page, "deploy")
    click(page, "run.sh")
    expect(page.locator(".source")).to_have_text("echo two")
    visit("/packs/acme/house/2/file?id=deploy&path=logo.png")
    expect(page.locator("section")).to_contain_text("A binary file")


def test_triggers_requirements_and_the_cost_of_a_prompt_are_shown(visit, page):
    visit("/packs/acme/top")
    expect(field(page, "Requires")).to_have_text("acme/house >=2")
    click(page, "Overrides")
    expect(page.locator("article")).to_contain_text("severity = 5")
    visit("/packs/acme/top")
    click(page, "acme/house")
    expect(field(page, "Required by")).to_have_text("acme/top")
    always, listed = len(RULES.replace("three", "five").strip()), len("deploy" + "Ships it.")
    expect(field(page, "Adds to every prompt")).to_contain_text(f"{always + listed} bytes ({listed} bytes of it")
    click(page, "Records")
    click(page, "An index is built")
    expect(field(page, "Fires for")).to_have_text("CREATE INDEX i ON orders (paid_at);")
    expect(field(page, "Quiet for")).to_contain_text("CONCURRENTLY")
    visit("/packs/acme/library")
    expect(field(page, "Required by")).to_have_count(0)


def test_on_a_phone_pages_fit_commands_keep_their_words_and_diagrams_stay_legible(visit, page):
    page.set_viewport_size({"width": 360, "height": 700})
    views = ("", "/diff", "/2/files", "/2/record?kind=procedure&id=deploy", "/2/record?kind=warning&id=W1")
    for path in ("/", "/packs/acme/paid", "/packs/acme/top/2/overrides", *(f"/packs/acme/house{v}" for v in views)):
        assert visit(path).status == 200
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    visit("/packs/acme/release")
    words = page.locator(".heading .command span")
    assert set(words.evaluate_all("all => all.map(word => word.getClientRects().length)")) == {1}
    diagram = page.locator("svg:visible")
    assert diagram.bounding_box()["width"] == int(diagram.get_attribute("width")) <= 340
    for box in page.locator("svg g").all():
        room = int(box.locator("rect").get_attribute("width")) - 20
        for line in box.locator("text").all_text_contents():
            # A Chinese character is as wide as the font is high, whichever fonts this machine has.
            wide = len(re.findall("[\u4e00-\u9fff]", line))
            assert 13 * wide + 7.83 * (len(line) - wide) <= room, line


def test_a_public_registry_asks_for_no_token(local, page):
    local.publish(sealed())
    page.goto(f"{local.url}/signin")
    expect(page.locator("main")).to_contain_text("This registry is public")
    expect(page.get_by_label("Token")).to_have_count(0)
    page.goto(f"{local.url}/packs/acme/rules")
    assert "login" not in page.locator(".heading .command").inner_text()
