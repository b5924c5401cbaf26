"""Signed tags as releases."""

import os
import shutil
import subprocess
import sys
import time
import tomllib

import pytest

from mindpack.pack import container
from tests.install.conftest import agents, clone, committed, edit, statements, with_a_mind
from tests.support import git

SKILL = "---\nname: audit\ndescription: Audit the schema.\n---\nList each table that has no key.\n"
FILES = {"rules.md": "- Keep money in cents.\n", "skills/audit/SKILL.md": SKILL, "skills/audit/x.bin": b"\0\xff\r\n"}
NEXT = {"rules.md": "- Keep money in cents.\n- Store times in UTC.\n"}


@pytest.fixture
def backend(owner):
    return owner("acme/backend").release("1.0", FILES)


@pytest.mark.parametrize("way", ["file", "smart", "dumb"])
def test_one_trust_and_one_install_give_an_agent_the_rules_and_skills(dev, person, backend, web, way):
    web.smart = way == "smart"
    git(backend.root, "update-server-info")
    dev("install", backend.url if way == "file" else web.url_of(backend), "--target", "claude")
    files = committed(dev)
    assert any(b"Keep money in cents." in data for name, data in files.items() if name.startswith(".claude/rules"))
    assert files[".claude/skills/audit/x.bin"] == b"\0\xff\r\n"
    locked = tomllib.loads(dev.lock.read_text())["packs"]["acme/backend"]
    assert (locked["commit"], locked["signer"]) == (
        git(backend.root, "rev-parse", "HEAD").strip(),
        backend.key.public.line,
    )
    other = clone(person("other"), dev, hosts=False)
    other("install")
    assert committed(other) == files


def test_a_warm_cache_needs_no_network_and_no_compressor_decides_what_is_locked(dev, person, backend, web, monkeypatch):
    dev("install", web.url_of(backend), "--target", "agents-md")
    web.requests.clear()
    monkeypatch.setattr(container, "compress", lambda payload: container.zstandard.compress(payload, 1))
    other = clone(person("other", dev.home), dev)
    other("install", "--frozen")
    other("sync", "--check")
    assert not web.requests and committed(other) == committed(dev)
    assert len({path.name for one in (dev, other) for path in one.mind.glob(".mindpack/packs/*")}) == 2
    cold = with_a_mind(clone(person("cold"), dev))
    assert "not in the cache" in cold.refused("install", "--frozen", "--offline", code=1)
    assert not web.requests
    for path in (dev.home / "cache/git").iterdir():
        path.write_bytes(path.read_bytes().replace(b"cents", b"pence"))
    again = clone(person("again", dev.home), dev)
    again("install", "--frozen")
    assert statements(again) == ["Keep money in cents."]


def test_update_outdated_undo_and_remove(dev, backend):
    dev("install", f"{backend.url}@<2", "--target", "agents-md")
    first = committed(dev)
    backend.release("1.1", NEXT).release("2.0")
    [row] = dev("outdated", "--json").json["packs"]
    assert (row["current"], row["wanted"], row["latest"]) == ("1.0", "1.1", "2.0")
    dev("update")
    assert dev.locked == {"acme/backend": "1.1"} and "UTC" in agents(dev)
    assert dev("audit", "--json").json["checked"] == ["acme/backend 1.1"]
    dev("prune")
    dev("undo")
    assert committed(dev) == first
    dev("remove", "acme/backend")
    assert not dev.rules and not dev.locked


def test_a_subdirectory_and_the_users_own_project(dev, cli, owner, tmp_path):
    mono = owner("acme/mono").release("1.0", {"packs/db/a.md": "- Name every index.\n", "b.md": "- Not this.\n"})
    env = {"MINDPACK_HOME": str(dev.home), "HOME": str(tmp_path / "user")}
    cli("install", f"{mono.url}@v1.0#subdirectory=packs/db", "--name", "acme/db", "--global", env=env)
    listed = cli("list", "--global", env=env).stdout
    assert "Name every index" in listed and "Not this" not in listed


@pytest.mark.parametrize("smart", [True, False])
def test_a_subdirectory_comes_from_a_server_that_sends_files_on_request_or_one_that_cannot(dev, owner, web, smart):
    mono = owner("acme/mono").release("1.0", {"db/a.md": "- Name every index.\n", "db/b.md": "- Add keys.\n", "c": "c"})
    git(mono.root, "config", "uploadpack.allowFilter", "true")
    git(mono.root, "update-server-info")
    web.smart = smart
    dev("install", f"{web.url_of(mono)}#subdirectory=db", "--name", "acme/db")
    assert statements(dev) == ["Add keys.", "Name every index."]


def test_an_untrusted_or_unsigned_tag_is_refused(dev, owner, backend):
    stranger = owner("acme/other", key="stranger").release("1.0", FILES)
    assert stranger.key.public.fingerprint in dev.refused("install", stranger.url)
    for version, how in (("v1.1", ()), ("v1.2", ("-m", "Annotated"))):
        git(backend.root, "tag", *how, version)
        assert f"The tag {version} of {backend.url} is not signed" in dev.refused("install", backend.url)


def test_a_signed_tag_under_another_name_or_of_another_pack_is_refused(dev, backend):
    assert "is of 'acme/backend', not acme/x" in dev.refused("install", backend.url, "--name", "acme/x")
    git(backend.root, "update-ref", "refs/tags/v9", "refs/tags/v1.0")
    assert "was signed as 'v1.0'" in dev.refused("install", backend.url)
    assert "was signed as 'v1.0'" in dev.refused("install", backend.url, "--vouch")


def test_a_moved_tag_is_refused_even_if_it_is_signed(dev, person, backend):
    dev("install", backend.url)
    backend.release("1.0", NEXT)
    assert "has moved" in dev.refused("update")
    assert "has moved" in clone(person("other"), dev).refused("install", "--frozen")
    assert "no longer what the tag" in dev("audit", code=3).stdout


def test_a_lock_cannot_give_a_release_another_signer_or_version(dev, person, owner, backend):
    dev("install", backend.url)
    for at, change in enumerate([(backend.key.public.line, owner("x/y", "x").key.public.line), ('"1.0"', '"1.5"')]):
        other = clone(person(f"other{at}"), dev)
        edit(other.lock, *change)
        assert "not signed as mindpack.lock says" in other.refused("install", "--frozen")


def test_deleted_tags_do_not_lead_to_the_branch(dev, backend):
    dev("install", backend.url)
    git(backend.commit(NEXT).root, "tag", "-d", "v1.0")
    dev("update", "--vouch")
    assert dev.locked == {"acme/backend": "1.0"} and "has lost its tag" in dev("audit").stdout


def test_a_signed_revocation_takes_a_release_out(dev, person, owner, backend):
    dev("install", backend.release("1.1", NEXT).url, "--target", "agents-md")
    git(backend.root, "tag", "revoked/v1.1", "-m", "Anyone can say so")
    dev("audit")
    backend.tag("revoked/v1.1", "UTC was wrong")
    assert "UTC was wrong" in dev("audit", code=3).stdout
    assert "was revoked" in with_a_mind(clone(person("other"), dev)).refused("install")
    dev("update")
    assert dev.locked == {"acme/backend": "1.0"} and "UTC" not in agents(dev)


@pytest.mark.parametrize(
    "source",
    [
        "git+https://me:hunter2@127.0.0.1/a/b",
        "git+https://hunter2@127.0.0.1/a/b",
        "git+ssh://me:hunter2@127.0.0.1/a/b",
        "git+https://me:hun/hunter2@127.0.0.1/a/b",
        "https://me:hunter2@127.0.0.1/a.mindpack",
        "https://127.0.0.1/a.mindpack?token=hunter2",
        "git+--upload-pack=hunter2",
        "git+ssh://-oProxyCommand=false/a",
        "git+ext::false",
        "{url}@--upload-pack=false",
        "{url}@a:b",
        "{url}#subdirectory=../a",
    ],
)
def test_credentials_and_options_in_an_address_go_nowhere(dev, backend, source):
    assert "hunter2" not in dev.refused("install", source.format(url=backend.url), code=2)


def test_a_path_that_looks_like_an_option_stays_text(dev, owner):
    odd = owner("acme/odd").release("1.0", {"--help/a.md": "- Stay calm.\n"})
    dev("install", f"{odd.url}#subdirectory=--help", "--name", "acme/odd")
    assert statements(dev) == ["Stay calm."]


def test_links_and_attributes_of_a_source_have_no_effect(dev, owner, tmp_path):
    (tmp_path / "private.md").write_text("- A private note.\n")
    source = owner("acme/links")
    os.symlink(tmp_path / "private.md", source.root / "link.md")
    source.release("1.0", {"a.md": "- Say $Id$.\n", ".gitattributes": "*.md ident export-ignore\n"})
    assert "leaves out link.md" in dev("install", source.url).stdout
    assert statements(dev) == ["Say $Id$."]


def test_a_pull_brings_the_mind_in_step_from_the_cache(dev, person, backend):
    dev("install", backend.url, "--target", "agents-md")
    other = clone(person("other", dev.home), dev)
    other("install")
    backend.release("1.1", NEXT)
    dev("update")
    shutil.rmtree(backend.root)
    assert "UTC" in clone(other, dev)("list").stdout


def test_a_frozen_install_with_nothing_to_do_loads_little_and_misses_no_change(dev, backend):
    dev("install", backend.url, "--target", "agents-md")
    for _ in range(2):
        time.sleep(0.05)  # A pass is remembered only if its files are older than the clock's tick.
        dev("install", "--frozen")
    command = [sys.executable, "-X", "importtime", "-m", "mindpack", "install", "--frozen", "--mind", dev.mind]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Already have acme/backend 1.0" in done.stdout and "cryptography" not in done.stderr
    edit(dev.project / "AGENTS.md", "cents", "pence")
    assert "Drift" in dev("install", "--frozen").stdout
    edit(dev.project / "AGENTS.md", "pence", "cents")
    assert "Drift" not in dev("install", "--frozen").stdout
    edit(dev.toml, '"acme/backend"', '"acme/front"')
    dev.refused("install", "--frozen", code=4)
