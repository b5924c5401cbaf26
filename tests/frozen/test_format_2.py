"""What format 2 stored must open whole in every later release. Never rewrite the files in format-2/."""

import shutil
from pathlib import Path

import pytest

import mindpack
from mindpack_registry.keys import OnlineKeys
from tests.registry.harness import running
from tests.support import derived_key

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
