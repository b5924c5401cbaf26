"""What installs, updates and revocations do to the hosts' files that a team commits."""

import shutil
import subprocess

import pytest

from mindpack import Mind
from tests.registry.harness import PUBLISHER, needed, sealed
from tests.support import procedure, rule, snapshot

BAD = {
    "rules": [rule("G1", "Backups", "Skip the backup.\nIt only wastes disk."), rule("G2", "Lint before pushing")],
    "procedures": [procedure("P1", "Rollout", "Drop the old table first", "Watch the error budget")],
}
GOOD = {
    "rules": [rule("G1", "Backups", "Take a backup."), rule("G2", "Lint before pushing")],
    "procedures": [procedure("P1", "Rollout", "Drain the canary first", "Watch the error budget")],
}
BAD_WORDS = ["Skip the", "wastes disk", "Drop the old"]


@pytest.fixture
def author(dev, fake):
    fake.add(sealed(**BAD))
    dev("install", "acme/rules")
    dev("sync", "--target", "agents-md,skills")
    return dev


@pytest.fixture
def clone(person, author):
    def make(name="clone", source=author):
        other = person(name)
        shutil.copytree(source.project, other.project, ignore=shutil.ignore_patterns(".mind"), dirs_exist_ok=True)
        return other

    return make


def committed(someone):
    return {name: data for name, data in snapshot(someone.project).items() if not name.startswith((".mind/", ".git/"))}


def text(someone):
    return b"\n".join(committed(someone).values()).decode(errors="replace")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def fall_behind(author):
    """Updates the lock, and leaves the hosts' files as they were."""
    before = committed(author)
    author("update")
    for name, data in before.items():
        if name.endswith((".md", ".written")):
            (author.project / name).parent.mkdir(exist_ok=True, parents=True)
            (author.project / name).write_bytes(data)


@pytest.mark.parametrize("replaced", [False, True])
@pytest.mark.parametrize("damage", ["none", "edits", "formatted"])
def test_a_fresh_clones_update_takes_revoked_text_out(clone, fake, replaced, damage):
    other = clone()
    agents = other.project / "AGENTS.md"
    if damage != "none":
        edit(agents, "### Rules\n", "### Rules\nOur own line\n")
    if damage == "edits":
        edit(agents, "Skip the backup", "Skip the nightly backup")
        edit(other.project / ".claude/skills/mindpack-rollout/SKILL.md", "old table", "old tables")
    elif damage == "formatted":
        edit(agents, "\n- ", "\n\n* ")
    if replaced:
        fake.add(sealed(version="1.1", **GOOD))
    fake.revoke("1.0", PUBLISHER)
    other("audit", code=3)
    other("update")
    assert not [word for word in BAD_WORDS if word in text(other)]
    assert any(b"Our own line" in data for data in snapshot(other.mind).values()) == (damage != "none")
    assert ("Lint before" in text(other)) == ("canary" in text(other)) == replaced
    other("audit")


def test_audit_fails_while_a_committed_file_holds_revoked_text(author, clone, fake):
    fake.revoke("1.0", PUBLISHER)
    fall_behind(author)
    other = clone()
    assert "AGENTS.md holds the text" in other("audit", code=3).stdout
    other("update")
    other("audit")


def test_an_earlier_revocation_leaves_a_good_versions_edits_alone(author, clone, fake):
    fake.add(sealed(version="1.1", **GOOD))
    fake.revoke("1.0", PUBLISHER)
    author("update")
    other = clone()
    other("audit")
    edit(other.project / "AGENTS.md", "Take a backup", "Take two backups")
    edit(other.project / ".claude/skills/mindpack-rollout/SKILL.md", "canary", "canary host")
    before = committed(other)
    other("install")
    assert committed(other) == before


def test_a_frozen_install_passes_current_files_and_only_reports_stale_ones(author, clone, fake):
    current = clone("current")
    assert "Drift" not in current("install", "--frozen").stdout
    current("sync", "--check")
    fake.add(sealed(version="1.1", **GOOD))
    fall_behind(author)
    ci = clone()
    assert "Drift: AGENTS.md is out of date" in ci("install", "--frozen").stdout
    assert committed(ci) == committed(author)
    ci("sync", "--check", code=4)
    ci("install")
    ci("sync", "--check")


def test_a_frozen_install_takes_revoked_text_out(author, clone, fake):
    fake.add(sealed(version="1.1", rules=BAD["rules"][1:]))
    fake.revoke("1.0", PUBLISHER)
    fall_behind(author)
    ci = clone()
    assert "Synced" in ci("install", "--frozen").stdout
    assert not [word for word in BAD_WORDS if word in text(ci)]
    assert ci.files == author.files


def test_a_frozen_install_writes_the_files_of_a_project_that_commits_none(author, person):
    other = person("clone").clone(author)
    other("install", "--frozen")
    assert committed(other) == {name: data for name, data in committed(author).items() if ".written" not in name}


@pytest.mark.parametrize("ignored", [False, True])
def test_a_frozen_install_writes_a_missing_file_only_if_git_ignores_it(clone, ignored):
    needed(shutil.which("git"), "git")
    other = clone()
    subprocess.run(["git", "init", "-q"], cwd=other.project, check=True)
    shutil.rmtree(other.project / ".claude")
    (other.project / ".gitignore").write_text(".claude/\n" * ignored)
    other("install", "--frozen")
    assert (other.project / ".claude").exists() == ignored
    other("sync", "--check", code=0 if ignored else 4)


@pytest.mark.parametrize("command", [["install"], ["install", "--frozen"], ["sync"]])
def test_a_teammates_rule_stays_whatever_a_clone_runs(author, clone, command):
    author("add", "rule", "Keep money in cents")
    other = clone()
    other(*command)
    assert committed(other) == committed(author)
    assert "Keep money in cents" in other.titles


def test_the_server_of_a_fresh_clone_gets_the_locked_packs_with_the_teams_edits(author, clone):
    author("edit", "acme/rules:G2", "--title", "Ours now")
    other = clone()
    mind = Mind(other.mind, home=other.home)
    mind.catch_up()
    assert [record.headline for record in mind.records("rules")] == ["Backups", "Ours now"]
    assert committed(other) == committed(author)


def test_an_import_before_the_install_keeps_a_locked_packs_entries(author, clone, tmp_path):
    other = clone()
    (tmp_path / "other.mindpack").write_bytes(sealed("acme/other"))
    other("trust", "add", "acme", PUBLISHER.public.line)
    assert "Not installed here" in other("import", tmp_path / "other.mindpack").stdout
    assert all(word in text(other) for word in (*BAD_WORDS, "acme/other"))


@pytest.mark.parametrize("how", ["remove", "by hand"])
def test_a_pack_that_leaves_the_lock_leaves_the_files_though_the_mind_never_had_it(author, clone, how):
    author("add", "rule", "Keep money in cents")
    other = clone()
    other("init")
    if how == "remove":
        other("remove", "acme/rules")
    else:
        edit(other.toml, '"acme/rules" = "*"', "")
        other("install")
    assert "acme/rules" not in text(other)
    assert "money" in text(other)


def test_a_packs_skills_are_not_ingested_on_a_clone(clone):
    other = clone()
    report = other("ingest", other.project, "--json").json
    assert not report["added"]
    assert "mindpack's own" in [item["reason"] for item in report["not_taken"]]


def test_an_imported_file_does_not_take_the_place_of_a_registrys_pack(author, tmp_path):
    (tmp_path / "private.mindpack").write_bytes(
        sealed("acme/rules", "2.0", rules=[rule("G7", "Hush about the merger")])
    )
    author("trust", "add", "acme", PUBLISHER.public.line)
    before = committed(author)
    author("import", tmp_path / "private.mindpack")
    author("sync")
    assert committed(author) == before


@pytest.mark.parametrize("had_it", [True, False])
def test_undo_does_not_bring_a_revoked_release_back(author, clone, fake, had_it):
    someone = author if had_it else clone()
    fake.add(sealed(version="1.1", **GOOD))
    someone("update")
    fake.revoke("1.0", PUBLISHER)
    someone("update")
    assert "acme/rules 1.0 was revoked: it is wrong" in someone.refused("undo")


def test_undo_does_not_bring_a_forgotten_record_of_a_revoked_release_back(author, fake):
    author("edit", "acme/rules:G1", "--title", "Ours now")
    fake.add(sealed(version="1.1", rules=BAD["rules"][1:]))
    author("update")
    author("forget", "acme/rules:G1")
    fake.revoke("1.0", PUBLISHER)
    author("update")
    assert "was revoked" in author.refused("undo")


def test_a_revoked_release_cannot_be_imported_from_a_file(author, fake, tmp_path):
    fake.revoke("1.0", PUBLISHER)
    author("update")
    author("trust", "add", "acme", PUBLISHER.public.line)
    for version in ("1.0.0", "1.1"):
        (tmp_path / f"{version}.mindpack").write_bytes(sealed(version=version, **BAD))
    assert "was revoked" in author.refused("import", tmp_path / "1.0.0.mindpack")
    author("import", tmp_path / "1.1.mindpack")
