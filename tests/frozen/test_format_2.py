"""What format 2 stored must open whole in every later release. Never rewrite the files in format-2/."""

import shutil
from pathlib import Path

import pytest

import mindpack
from mindpack_registry.keys import OnlineKeys
from tests.registry.harness import running
from tests.support import derived_key, git

FROZEN = Path(__file__).parent / "format-2"
SHARED = {"Retry at most 5 times.", "Store UTC.", "Name every constraint.", "Keep money in cents"}


@pytest.fixture
def mind(tmp_path):
    shutil.copytree(FROZEN / "project", tmp_path / "project")
    return mindpack.Mind(tmp_path / "project/.mind")


def test_a_pack_has_its_documents_its_skill_and_its_trigger(home, make_mind):
    home.mkdir()
    shutil.copy(FROZEN / "allowed_signers", home)
    mind = make_mind()
    mind.install(FROZEN / "base-1.0.mindpack", targets="agents-md")
    assert "# Style\n\n- Retry at most 3 times.\n- Store UTC.\n" in (mind.path.parent / "AGENTS.md").read_text()
    assert [(file.path, file.executable) for file in mind.show("audit").record.files] == [
        ("SKILL.md", False),
        ("scan.sh", True),
    ]
    assert [trigger.match for trigger in mind.show("npm").record.triggers] == ["^npm install"]


def test_a_mind_has_what_is_shared_and_what_is_private(mind):
    rules = {record.claim: record for record in mind.records("rules")}
    assert rules.keys() == SHARED | {"Answer briefly"}
    assert (rules["Answer briefly"].private, rules["Keep money in cents"].confidence) == (True, 0.95)


def test_a_clone_gets_the_teams_decisions_and_takes_no_file_for_edited(mind):
    shutil.rmtree(mind.path)
    mind.sync()
    assert {record.claim for record in mind.records("rules")} == SHARED
    assert "5 times" in (mind.path.parent / "AGENTS.md").read_text()


def test_a_registry_serves_it(tmp_path, cli):
    shutil.copytree(FROZEN / "registry", tmp_path / "data")
    OnlineKeys(tmp_path / "data/online-keys").add(derived_key("frozen key 2"))
    with running(tmp_path / "data", public=True) as server:
        cli("registry", "add", "team", server.url, "--root", server.fingerprint)
        assert "script audit/scan.sh" in cli("install", "house/base").stdout


FROM_SOURCES = {"Indent with four spaces.", "Store UTC.", "Keep money in cents.", "Name each risk."}


@pytest.fixture
def from_sources(tmp_path, monkeypatch):
    """A project with a pack from git, another that it requires and overrides, and a folder that was vouched for."""
    for name in ("base", "payments"):
        git(tmp_path, "clone", "--quiet", "--bare", FROZEN / f"sources/{name}.bundle", f"repos/{name}")
    (tmp_path / "gitconfig").write_text(f'[url "{tmp_path.as_uri()}/repos/"]\ninsteadOf = file:///packs/\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    shutil.copytree(FROZEN / "sources/project", tmp_path / "project")
    return mindpack.Mind(tmp_path / "project/.mind")


@pytest.mark.parametrize("is_clone", [False, True])
def test_a_lock_with_git_sources_and_a_vouch_gives_the_same_records_and_files(from_sources, is_clone):
    mind = from_sources
    if is_clone:
        shutil.rmtree(mind.path)
    mind.install(frozen=True)
    assert {record.claim for record in mind.records("rules")} == FROM_SOURCES
    assert not mind.sync(check=True).drift
    for name in ("AGENTS.md", "mindpack.lock"):
        assert (mind.path.parent / name).read_bytes() == (FROZEN / "sources/project" / name).read_bytes()


def test_a_pack_has_what_it_requires_and_overrides(tmp_path):
    mindpack.unpack(FROZEN / "sources/payments-2.0.mindpack", tmp_path / "source")
    assert 'source = "git+file:///packs/base"' in (tmp_path / "source/pack.toml").read_text()
    assert ["Indent with four spaces." in path.read_text() for path in tmp_path.glob("source/overrides/**/*.toml")] == [
        True
    ]
