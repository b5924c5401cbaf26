"""Ranges, the project's two files, the cache, and their agreement with the mind."""

import codecs
import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from mindpack import Mind
from tests.registry.harness import PUBLISHER, sealed
from tests.remote.fake import faking
from tests.support import rule, snapshot, stored, warning, write_mind

BOTH_KINDS = {"rules": [rule("G001", "Store UTC")], "warnings": [warning("W001", "Clocks jump")]}


@pytest.fixture
def versions(fake):
    for version in ("1.0", "1.2", "1.10", "2.0", "3.0rc1"):
        fake.add(sealed(version=version))


@pytest.fixture
def installed(dev, fake):
    fake.add(sealed())
    dev("install", "acme/rules>=1")
    return dev


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def take_down(fake):
    fake.files = dict.fromkeys(fake.files, lambda handler: handler.answer(503, Retry_After="3600"))
    fake.files["/tuf/metadata/2.root.json"] = fake.files["/tuf/metadata/1.root.json"]


@pytest.mark.parametrize(
    ("typed", "chosen"),
    [("", "2.0"), ("<2", "1.10"), (" ~= 1.2.0", "1.2"), ("==1.0.0", "1.0"), ("@1.2", "1.2"), (">2", "3.0rc1")],
)
def test_the_highest_version_in_range_is_chosen(dev, versions, typed, chosen):
    dev("install", f"acme/rules{typed}")
    assert dev.locked == {"acme/rules": chosen}
    assert dev.rules["acme/rules:G001"]["origin"]["version"] == chosen


@pytest.mark.parametrize(
    ("typed", "code", "said"),
    [
        ("acme/none", 1, "no pack called acme/none"),
        ("acme/rules>9", 1, "newest that can be installed is 2.0"),
        ("acme/rules^1", 2, "not a version range"),
        ("rules", 2, "not a pack name"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(dev, versions, typed, code, said):
    assert said in dev.refused("install", typed, code=code)


def test_the_first_install_shows_and_pins_the_key(dev, fake):
    fake.add(sealed())
    assert f"Pinned 'acme' to team and the key {PUBLISHER.public.fingerprint}" in dev("install", "acme/rules").output
    lock = tomllib.loads(dev.lock.read_text())
    assert lock["namespaces"] == {"acme": {"registry": fake.fingerprint, "key": PUBLISHER.public.line}}
    assert str(dev.project) not in dev.lock.read_text() + dev.toml.read_text()


def test_install_keeps_to_the_lock_and_update_to_the_range(dev, person, fake):
    fake.add(sealed())
    dev("install", "acme/rules<2")
    fake.add(sealed(version="1.1"))
    fake.add(sealed(version="2.0"))
    clone = person("clone").clone(dev)
    clone("install")
    assert (clone.files, clone.titles) == (dev.files, ["Keep acme/rules 1.0 small"])
    (row,) = clone("outdated", "--json").json["packs"]
    assert (row["current"], row["wanted"], row["latest"]) == ("1.0", "1.1", "2.0")
    clone("update")
    assert (clone.locked, clone.titles) == ({"acme/rules": "1.1"}, ["Keep acme/rules 1.1 small"])


def test_a_second_install_changes_nothing(installed):
    before = snapshot(installed.project)
    for command in (["install"], ["install", "acme/rules"], ["update"], ["install", "--frozen"]):
        assert installed(*command).output == "Already have acme/rules 1.0\n"
        assert snapshot(installed.project) == before


def test_updating_one_pack_leaves_the_others(installed, fake):
    fake.add(sealed("acme/more", rules=[rule("G001", "Store UTC")]))
    installed("install", "acme/more")
    fake.add(sealed("acme/more", "1.1"))
    fake.add(sealed(version="1.1"))
    installed("update", "acme/more")
    assert installed.locked == {"acme/more": "1.1", "acme/rules": "1.0"}
    installed.refused("update", "acme/none", code=1)


def test_a_dry_run_changes_nothing(dev, fake):
    fake.add(sealed())
    report = dev("install", "acme/rules", "--dry-run", "--json").json
    assert [item["id"] for item in report["packs"][0]["added"]] == ["acme/rules:G001"]
    assert not list(dev.project.iterdir())


def test_going_back_needs_consent(dev, versions):
    dev("install", "acme/rules")
    assert "--allow-downgrade" in dev.refused("install", "acme/rules<2", code=4)
    dev("install", "acme/rules<2", "--allow-downgrade")
    assert dev.locked == {"acme/rules": "1.10"}


def test_one_conflict_stops_every_pack_and_both_files(dev, fake):
    write_mind(dev.mind, rules=[rule("G001", "Retries", "Retry 3 times.")])
    dev("install", code=1)
    fake.add(sealed("acme/first"))
    fake.add(sealed(rules=[rule("G001", "Retries", "Retry 5 times.")]))
    dev.refused("install", "acme/first", "acme/rules", "--strategy", "fail", code=4)
    dev("install", "acme/first", "acme/rules", "--strategy", "take-pack")
    assert list(dev.rules) == ["acme/first:G001", "acme/rules:G001"]
    assert len(dev("log", "--json").json.popitem()[1]) == 1


def test_a_scope_reaches_clones_and_can_widen(dev, person, fake):
    fake.add(sealed(**BOTH_KINDS))
    dev("install", "acme/rules", "--scope", "warnings")
    clone = person("clone").clone(dev)
    clone("install", "--frozen")
    assert (clone.rules, list(stored(Mind(clone.mind), "warning"))) == ({}, ["acme/rules:W001"])
    edit(clone.toml, '{scope = ["warnings"]}', '"*"')
    assert "another scope" in clone.refused("install", "--frozen", code=4)
    clone("install")
    assert clone.titles == ["Store UTC"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('">=1"', '">=2"', "outside '>=2'"),
        ('">=1"', '">=0.5"', "was locked for '>=1'"),
        ('"acme/rules" = ">=1"', "", "locked, but not wanted"),
        ("[packs]", '[packs]\n"acme/more" = "*"', "wanted, but not locked"),
    ],
)
def test_frozen_fails_on_any_difference(installed, person, old, new, said):
    clone = person("clone").clone(installed)
    edit(clone.toml, old, new)
    assert said in clone.refused("install", "--frozen", code=4)


def test_frozen_needs_a_lock_and_adds_nothing(installed):
    installed.refused("install", "acme/more", "--frozen", code=4)
    installed.lock.unlink()
    installed.refused("install", "--frozen", code=4)


def test_files_as_windows_saves_them_work_and_stay_so(installed, person, fake):
    clone = person("clone").clone(installed)
    for file in (clone.toml, clone.lock):
        file.write_bytes(codecs.BOM_UTF8 + (file.read_bytes() + b"# ours\n").replace(b"\n", b"\r\n"))
    before = clone.files
    clone("install", "--frozen")
    clone("install")
    assert clone.files == before
    fake.add(sealed("acme/more", **BOTH_KINDS))
    clone("install", "acme/more")
    assert all(data.count(b"\n") == data.count(b"\r\n") for data in clone.files)
    assert clone.files[0].startswith(before[0])


def test_a_pack_that_is_no_longer_wanted_leaves_the_lock_and_the_mind(installed, make_pack):
    installed("import", make_pack("own/notes", rules=[rule("G001", "Mine")]), env={"MINDPACK_HOME": "home"})
    edit(installed.toml, '"acme/rules" = ">=1"', "")
    assert "Removed acme/rules 1.0" in installed("install").output
    assert (installed.locked, installed.titles) == ({}, ["Mine"])


def test_a_namespace_comes_from_one_registry(installed, fake):
    with faking("other") as other:
        other.add(sealed(version="9.0"))
        other.add(sealed("acme/extra"))
        other.add(sealed("open/rules", **BOTH_KINDS))
        installed.add(other, "other")
        other.requests.clear()
        assert "no pack called" in installed.refused("install", "acme/extra", code=1)
        assert "only one" in installed.refused("install", "acme/extra", "--registry", "other")
        assert "--registry" in installed.refused("install", "open/rules", code=2)
        assert not other.requests
        installed("install", "open/rules", "--registry", "other")
        installed("update")
        assert installed.locked == {"acme/rules": "1.0", "open/rules": "1.0"}
        edit(installed.toml, f'root = "{fake.fingerprint}"', f'root = "{other.fingerprint}"')
        assert "another root" in installed.refused("update")


def test_the_cache_serves_when_the_registry_is_down(installed, person, fake):
    take_down(fake)
    clone = person("clone", installed.home).clone(installed)
    assert "were not looked for" in clone("install", "--frozen").output
    assert clone.titles == installed.titles
    assert "not in the cache" in person("cold").clone(installed).refused("install", code=1)
    for command in ("update", "audit", "outdated"):
        assert "Cannot reach" in installed.refused(command, code=1)


def test_offline_asks_nobody_and_still_knows_of_revocations(installed, person, fake):
    fake.requests.clear()
    other = person("other", installed.home)
    other("install", "acme/rules", "--offline")
    assert "not in the cache" in other.refused("install", "acme/more", "--offline", code=1)
    assert (other.titles, fake.requests) == (installed.titles, [])
    fake.revoke("1.0", PUBLISHER)
    installed("audit", code=3)
    assert "revoked" in person("late", installed.home).clone(installed).refused("install", "--offline")


def test_a_damaged_cache_file_is_downloaded_again(installed, person):
    (cached,) = installed.home.rglob("*.mindpack")
    cached.write_bytes(b"rot")
    clone = person("clone", installed.home).clone(installed)
    clone("install")
    assert clone.titles == installed.titles


def test_installs_at_once_all_land(dev, fake):
    names = [f"acme/pack{number}" for number in range(4)]
    for name in names:
        fake.add(sealed(name))
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(Mind(dev.mind, home=dev.home).install, names))
    assert sorted(dev.locked) == sorted(tomllib.loads(dev.toml.read_text())["packs"]) == names
    assert dev("audit", "--json").json["concerns"] == []


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar(dev, fake):
    fake.add(sealed())
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "mindpack", "install", "acme/rules", "--mind", dev.mind]
    env = os.environ | {"MINDPACK_HOME": str(dev.home), "TERM": "xterm"}
    subprocess.run(command, env=env, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    os.close(terminal)
    with open(screen, "rb", buffering=0) as shown:
        assert b"acme/rules 1.0" in shown.read(65536)


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_a_clones_link_cannot_lead_the_lock_to_another_file(installed, person, tmp_path):
    clone = person("clone").clone(installed)
    clone.lock.unlink()
    clone.lock.symlink_to(tmp_path / "profile")
    assert "is a symlink" in clone.refused("install", code=1)
    assert not (tmp_path / "profile").exists()


def test_packs_that_conflict_with_each_other_leave_no_new_mind(dev, fake):
    for name, times in (("acme/first", 3), ("acme/rules", 5)):
        fake.add(sealed(name, rules=[rule("G001", "Retries", f"Retry {times} times.")]))
    dev.refused("install", "acme/first", "acme/rules", "--strategy", "fail", code=4)


def test_a_revoked_version_gives_way_to_the_newest_that_is_left(installed, fake):
    fake.add(sealed(version="1.1"))
    installed("update")
    fake.revoke("1.1", PUBLISHER)
    installed("update")
    assert (installed.locked, installed.titles) == ({"acme/rules": "1.0"}, ["Keep acme/rules 1.0 small"])


def test_sync_targets_follow_an_install_and_a_revocation(dev, fake):
    fake.add(sealed(**BOTH_KINDS))
    dev.toml.write_text('[sync]\ntargets = ["agents-md"]\n')
    dev("install", "acme/rules")
    agents = dev.project / "AGENTS.md"
    assert "Store UTC" in agents.read_text()
    fake.revoke("1.0", PUBLISHER)
    dev("update")
    assert not agents.exists() or "Store UTC" not in agents.read_text()
