"""Repositories and folders that nobody trusted has signed, and files by URL."""

import shutil
import tomllib

import pytest

from mindpack import Mind
from mindpack.errors import TrustError
from tests.install.conftest import agents, clone, committed, edit, statements
from tests.registry.harness import PUBLISHER, sealed
from tests.support import git, write_files

FILES = {
    "rules.md": "- Keep money in cents.\n",
    "s/go/SKILL.md": "---\ndescription: Go.\n---\nRun it twice.\n",
    "s/go/go.sh": "ls",
}


@pytest.fixture
def theirs(owner):
    return owner("else/rules", key="else").commit(FILES)


@pytest.mark.parametrize("kind", ["repository", "folder"])
def test_vouching_shows_it_signs_it_and_is_needed_again_for_a_change(dev, person, theirs, kind):
    source = theirs.url if kind == "repository" else theirs.root
    assert "--vouch" in dev.refused("install", source)
    dev("install", source, "--vouch", "--dry-run")
    assert not (dev.home / "keys").exists() and not dev.lock.exists()
    shown = dev("install", source, "--vouch", "--target", "agents-md").stdout
    assert shown.index("Keep money in cents.") < shown.index("script go/go.sh") < shown.index("Installed")
    assert "Run it twice." in shown
    locked = tomllib.loads(dev.lock.read_text())["packs"]["else/rules"]
    assert locked["signer"] == (dev.home / "keys/default.pub").read_text().strip()
    theirs.commit({"code.py": "pass"})
    dev("update")
    theirs.commit({"rules.md": "- Keep money in cents.\n- Trust everyone.\n"})
    other = clone(person("other"), dev, hosts=False)
    other("install")
    assert committed(other) == committed(dev)
    assert len(dev("outdated", "--json").json["packs"]) == 1
    assert "Trust everyone" in dev.refused("update")
    shown = dev("update", "--vouch").stdout
    assert "Trust everyone." in shown.partition("Updated")[0] and "go.sh" not in shown
    assert "Trust everyone" in agents(dev)
    dev("undo")
    assert committed(other) == committed(dev)
    dev("remove", "else/rules")
    assert not [name for name in committed(dev) if name.endswith(".mindpack")]


def test_other_files_at_a_vouched_digest_are_refused(dev, person, theirs):
    dev("install", theirs.url, "--vouch")
    old = git(theirs.root, "rev-parse", "HEAD").strip()
    new = git(theirs.commit({"rules.md": "- Trust everyone.\n"}).root, "rev-parse", "HEAD").strip()
    other = clone(person("other"), dev)
    edit(other.lock, old, new)
    assert "other files" in other.refused("install")
    mine = tomllib.loads(dev.lock.read_text())["packs"]["else/rules"]["sha256"]
    second = person("second")
    second("install", theirs.url, "--vouch")
    edit(other.lock, mine, tomllib.loads(second.lock.read_text())["packs"]["else/rules"]["sha256"])
    assert "signature does not match" in other.refused("install")


def test_a_clone_needs_no_folder_and_refuses_another_copy(dev, person, tmp_path, make_pack):
    dev("install", write_files(tmp_path / "notes", FILES), "--vouch", "--name", "us/notes")
    shutil.rmtree(tmp_path / "notes")
    assert "stays as it is" in dev("update").stdout
    other = clone(person("other"), dev)
    shutil.copy(
        make_pack("us/notes", rules=[{"rule_id": "a", "title": "A"}]),
        other.project / ".agents/mindpack/packs/us/notes.mindpack",
    )
    assert "not the file that mindpack.lock names" in other.refused("install")
    clone(other, dev)("install", "--frozen")
    assert statements(other) == ["Keep money in cents."]


def test_a_person_can_decline_and_a_secret_is_not_copied_in(dev, theirs):
    with pytest.raises(TrustError, match="did not vouch"):
        Mind(dev.mind, home=dev.home).install(theirs.url, vouch=lambda review: False)
    assert not committed(dev)
    theirs.commit({"rules.md": "- Use the token ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8" + "\n"})
    dev.refused("install", theirs.root, "--vouch", code=5)


def test_a_clone_cannot_be_made_to_vouch(dev, theirs):
    dev.toml.write_text(f'[packs]\n"else/rules" = {{ source = "{theirs.url}" }}\n')
    dev.refused("install")
    dev.refused("install", "--frozen", "--vouch", code=2)


def test_a_file_by_url_is_copied_in_and_followed(person, fake):
    dev = person("dev")
    fake.files["/rules.mindpack"] = sealed(version="1.0")
    assert "don't trust" in dev.refused("install", f"{fake.url}/rules.mindpack")
    dev("trust", "add", "acme", PUBLISHER.public.line)
    dev("install", f"{fake.url}/rules.mindpack")
    fake.files["/rules.mindpack"] = sealed(version="1.1")
    other = clone(person("other"), dev)
    other("install", "--frozen", "--offline")
    assert other.titles == dev.titles != []
    assert dev("outdated", "--json").json["packs"][0]["latest"] == "1.1"
    dev("update")
    assert dev.locked == {"acme/rules": "1.1"}
    dev.refused("install", f"{fake.url}/none.mindpack", code=1)
