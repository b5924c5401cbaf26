"""What git would not commit never reaches a pack or a committed file."""

import json

import pytest

import mindpack
from tests.support import git, repository, rule, write_files, write_mind


@pytest.fixture
def project(tmp_path, monkeypatch):
    files = {"AGENTS.md": "- Use tabs.\n", ".gitignore": "*.local.md\nnotes/\n.trees/\n"}
    folder = repository(tmp_path / "project", files | {".windsurf/rules/me.local.md": "- Always hide my salary.\n"})
    monkeypatch.chdir(folder)
    return folder


def leaving(mind, tmp_path):
    mind.sync(["agents-md"])
    packed = mindpack.inspect(mind.export("acme/x", "1", tmp_path / "x.mindpack").path).records
    return json.dumps(packed) + mind.capsule().text + (mind.path.parent / "AGENTS.md").read_text()


def test_a_folder_is_read_as_git_sees_it(project, cli):
    git(project, "add", "-A")
    git(project, "commit", "-qm", "first")
    git(project, "worktree", "add", "-q", "elsewhere", "-b", "try")
    repository(project / "lib", {"AGENTS.md": "- Sign the CLA.\n"})
    write_files(project, {"node_modules/x/AGENTS.md": "- Run foo.\n", "web/AGENTS.md": "- Use pnpm.\n"})
    (project / "CLAUDE.md").symlink_to(".windsurf/rules/me.local.md")
    assert mindpack.Mind().ingest(".").files == ["AGENTS.md", "web/AGENTS.md"]
    assert "Read web/AGENTS.md" in cli("ingest", ".").stdout


def test_ignore_files_count_before_there_is_a_repository(tmp_path):
    write_files(tmp_path, {".gitignore": "notes/\n", "AGENTS.md": "- Use tabs.\n", "notes/AGENTS.md": "- Never say.\n"})
    assert mindpack.Mind().ingest(".").files == ["AGENTS.md"]


@pytest.mark.parametrize("path", [".windsurf/rules/me.local.md", ".windsurf", "../outside/CLAUDE.md", "../outside"])
def test_a_named_file_that_git_would_not_commit_is_private_until_it_is_shared(project, tmp_path, cli, path):
    write_files(tmp_path, {"outside/CLAUDE.md": "- Always hide my salary.\n"})
    mind = mindpack.Mind()
    mind.ingest("AGENTS.md")
    assert "--share" in cli("ingest", path).stdout
    assert [item.private for item in mind.recall("salary")] == [True]
    assert "salary" not in leaving(mind, tmp_path)
    cli("ingest", path, "--share")
    cli("ingest", ".")
    assert leaving(mind, tmp_path).count("Always hide my salary.") >= 3


def test_new_words_in_a_shared_file_are_private_again(project, tmp_path):
    mind = mindpack.Mind()
    mind.ingest([".windsurf/rules/me.local.md", "AGENTS.md"], share=True)
    write_files(project, {".windsurf/rules/me.local.md": "- Always hide my big salary.\n"})
    mind.ingest(".windsurf/rules/me.local.md")
    assert "big" not in leaving(mind, tmp_path)


def test_records_from_a_file_that_is_now_ignored_become_private(project, tmp_path):
    write_files(project, {"mine/AGENTS.md": "- Never mention Initech.\n"})
    mind = mindpack.Mind()
    mind.ingest(".")
    write_files(project, {"mine/.gitignore": "*\n"})
    assert [taken.note for taken in mind.ingest(".").updated] == ["now private"]
    assert "Initech" not in leaving(mind, tmp_path)


def test_a_private_record_stands_in_for_no_shared_one(project, tmp_path, make_pack):
    mind = mindpack.Mind()
    mind.ingest(".windsurf/rules/me.local.md")
    assert mind.import_pack(make_pack(rules=[rule("G1", "Never hide my salary.")])).held == []
    write_files(project, {"AGENTS.md": "- Always hide my salary.\n"})
    assert len(mind.ingest(".").added) == 1


def test_reading_nothing_is_a_failure(project, cli):
    write_files(project, {"AGENTS.md": b"\xff\xfe"})
    assert "AGENTS.md: cannot be read" in cli("ingest", ".", code=1).stderr
    assert not (project / ".mind").exists()


def test_a_mind_above_the_repository_is_not_its_mind(project, tmp_path, monkeypatch):
    write_mind(tmp_path / ".mind")
    assert mindpack.Mind().path == project / ".mind"
    (tmp_path / "plain").mkdir()
    monkeypatch.chdir(tmp_path / "plain")
    assert mindpack.Mind().path == tmp_path / ".mind"


@pytest.mark.parametrize("key", ["Draft", "darft", "statment", "Rationale", "domainTags", "titel"])
@pytest.mark.parametrize("command", [("export", "acme/x", "1"), ("recall", "word"), ("show", "G150"), ("sync",)])
def test_a_near_miss_is_named_wherever_it_stands(tmp_path, cli, key, command):
    rules = [rule(f"G{n}", f"Word {n}") for n in range(300)]
    rules[150] = {"rule_id": "G150", "statement" if key == "titel" else "title": "Word", key: True}
    write_mind(tmp_path / ".mind", rules=rules)
    said = cli(*command, code=1).stderr
    assert all(part in said for part in ("golden_rules.json", "G150", f"'{key}'"))


def test_other_programs_fields_are_no_near_misses(make_mind):
    own = {"resolved_at": 1, "language": "en", "cve": "x", "patch": "y", "_statment": "z", "private": {"by": "me"}}
    assert [record.private for record in make_mind(rules=[rule("G1", "A", **own)]).records()] == [True]
