"""What each host is given, and what becomes of people's own text."""

import os
import re
import time

import pytest

import mindpack
from mindpack import ConflictError, Mind, ScreeningError
from mindpack.store import unchanged
from tests.support import doubt, git, procedure, repository, rule, snapshot, warning, write_files, write_mind

DOCUMENT = """# Style

You are a careful reviewer.

- Retry at most 3 times.
- See [the guide](docs/a.md).

## Time

Store UTC.
"""
TARGETS = ["agents-md", "claude", "cursor", "copilot", "gemini", "skills"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")


@pytest.fixture
def build(tmp_path):
    def run(files, version="1"):
        folder = write_files(tmp_path / f"source-{version}", files)
        return mindpack.build(folder, f"{version}.mindpack", name="acme/docs", version=version).path

    return run


@pytest.fixture
def mind(make_mind, build):
    mind = make_mind(rules=[rule("G1", "Money", "Keep money in cents.", rationale="Floats round.")])
    mind.import_pack(build({"style.md": DOCUMENT}))
    return mind


@pytest.fixture
def root(mind):
    return repository(mind.path.parent)


def hosts_files(root):
    files = snapshot(root).items()
    return {
        name: data.decode()
        for name, data in files
        if not name.startswith((".mind/", ".git/", ".gita", ".agents/mindpack", "mindpack."))
    }


def holders(root, words):
    return sorted(name for name, text in hosts_files(root).items() for _ in range(text.count(words)))


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("target", TARGETS)
def test_a_target_gets_the_authors_markdown_and_a_removed_pack_leaves_it(mind, root, target):
    mind.sync(target)
    assert holders(root, f"## Inherited from acme/docs 1\n\n{DOCUMENT}")
    assert not mind.sync(check=True).drift
    mind.remove("acme/docs")
    assert holders(root, "in cents") and not holders(root, "acme")
    mind.sync(drop=target)
    assert hosts_files(root) == {}


@pytest.mark.parametrize("original", [b"Ours\n", b"\xef\xbb\xbfOurs\r\n\r\n  more \r\n", b"a\r\nb\n"])
def test_bytes_outside_the_blocks_never_change(mind, root, original):
    agents = write_files(root, {"AGENTS.md": original}) / "AGENTS.md"
    mind.sync("agents-md")
    assert agents.read_bytes().startswith(original)
    mind.sync(drop="agents-md")
    assert agents.read_bytes() == original
    mind.sync("agents-md")
    agents.write_bytes(agents.read_bytes() + b"\nAfter\r\n")
    mind.edit("G1", statement="Keep money whole.")
    assert agents.read_bytes().startswith(original) and agents.read_bytes().endswith(b"\n\nAfter\r\n")


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        ({}, ["AGENTS.md"]),
        ({"CLAUDE.md": "@AGENTS.md\n"}, ["AGENTS.md"]),
        ({"CLAUDE.md": "@docs/all.md\n", "docs/all.md": "@../AGENTS.md\n"}, ["AGENTS.md"]),
        ({"CLAUDE.md": "See `@AGENTS.md`\n"}, [".claude/rules/mindpack-team.md", "AGENTS.md"]),
        ({"CLAUDE.md": "Mine alone\n", ".gitignore": "/CLAUDE.md\n"}, ["AGENTS.md"]),
    ],
)
def test_claude_and_cursor_get_each_record_once(mind, root, own, expected):
    write_files(root, own)
    mind.sync("agents-md,claude,cursor")
    assert holders(root, "in cents") == expected
    assert (root / ".claude/CLAUDE.md").exists() == ("CLAUDE.md" not in own or ".gitignore" in own)


def test_copilot_and_gemini_get_their_own_files_beside_agents_md(mind, root):
    mind.sync("agents-md,copilot,gemini")
    assert holders(root, "in cents") == [".github/copilot-instructions.md", "AGENTS.md", "GEMINI.md"]


@pytest.mark.parametrize("name", ["CLAUDE.local.md", "AGENTS.override.md"])
def test_what_hides_a_file_on_this_machine_is_told(mind, root, cli, name):
    write_files(root, {name: "Mine\n"})
    assert name in cli("sync", "--target", "agents-md", "--mind", mind.path).stdout
    assert name in cli("status", "--mind", mind.path).stdout


def test_what_was_ingested_reaches_the_other_hosts_and_is_not_written_back(mind, root):
    mind.ingest(write_files(root, {"CLAUDE.md": "- Pin images by digest.\n"}))
    mind.sync("agents-md,claude")
    assert holders(root, "Pin images") == ["AGENTS.md", "CLAUDE.md"]


@pytest.mark.parametrize(
    ("target", "says"),
    [
        ("claude", '  - "db/**"'),
        ("cursor", "globs: db/**\nalwaysApply: false"),
        ("copilot", 'applyTo: "db/**"'),
        ("agents-md", "files that match `db/**`, read `.agents/knowledge/acme/docs/"),
    ],
)
def test_activation_is_never_widened(make_mind, build, target, says):
    mind = make_mind(doubts=[doubt("D1", "Caching", "SOMETIMES?")])
    fronts = {"a": "globs: db/**", "b": "description: For releases", "c": "alwaysApply: false"}
    mind.install(
        build({f"{name}.mdc": f"---\n{front}\n---\n- SOMETIMES {name}\n" for name, front in fronts.items()}),
        targets=target,
    )
    root = mind.path.parent
    assert holders(root, says) and holders(root, "For releases")
    found = holders(root, "SOMETIMES")
    assert len(found) == 3
    for name in found:
        assert name.startswith(".agents/knowledge/") or re.search(
            "paths:|applyTo|alwaysApply: false", hosts_files(root)[name]
        )


def test_the_library_is_on_request(mind, root):
    mind.sync("agents-md")
    before = (root / "AGENTS.md").stat().st_size
    mind.install_library()
    assert before < (root / "AGENTS.md").stat().st_size < before + 400


def test_what_exceeds_the_budget_moves_behind_a_pointer_and_nothing_is_lost(make_mind, build):
    mind = make_mind(warnings=[warning("W1", "Never drop the ledger", severity=5)])
    root = repository(mind.path.parent, {"AGENTS.md": "Ours.\n" * 1000, "web/AGENTS.md": "Web.\n" * 1500})
    git(root, "add", "-A")
    documents = {
        f"d{n}.md": f"# Part {n}\n\n" + "".join(f"- Line {n}.{m} of the rules.\n" for m in range(200)) for n in range(8)
    }
    mind.install(build(documents), targets="agents-md")
    agents = (root / "AGENTS.md").read_text()
    assert 20_000 < len(agents) + 7500 <= 32_768
    assert "Never drop the ledger" in agents
    for text in documents.values():
        [holder] = holders(root, text)
        assert holder == "AGENTS.md" or f"Before any task, read `{holder}`" in agents


@pytest.mark.parametrize("target", TARGETS[:5])
def test_a_hand_edit_is_kept_until_it_is_adopted(mind, root, cli, target):
    mind.sync(target)
    [pack], [team] = holders(root, "Store UTC"), holders(root, "in cents")
    edit(root / pack, "at most 3 times.\n", "at most 5 times.\n- Lint before you push.\n")
    edit(root / pack, "Store UTC.\n", "")
    edit(root / team, "Floats round.", "Floats always round.")
    before = hosts_files(root)
    assert "was edited" in cli("sync", "--mind", mind.path, code=4).stderr
    mind.add("rule", title="Unrelated")
    assert hosts_files(root) == before
    mind.sync(adopt=True)
    claims = {record.claim for record in mind.records()}
    assert {"Retry at most 5 times.", "Lint before you push.", "Unrelated"} <= claims and "Store UTC." not in claims
    assert mind.show("G1").record.rationale == "Floats always round."
    assert [len(holders(root, words)) for words in ("5 times", "Lint before", "Unrelated", "UTC")] == [1, 1, 1, 0]
    assert not mind.sync(check=True).drift


def test_adopting_after_an_update_takes_nothing_of_the_update_back(mind, root, build):
    mind.sync("agents-md")
    edit(root / "AGENTS.md", "3 times", "5 times")
    mind.import_pack(build({"style.md": DOCUMENT.replace("Store UTC.", "Store UTC, always.\n\nName the zone.")}, "2"))
    mind.sync(adopt=True)
    assert [len(holders(root, words)) for words in ("5 times", "Store UTC", "UTC, always", "Name the zone")] == [1] * 4


def test_force_drops_an_edit_and_keeps_a_copy(mind, root):
    mind.sync("agents-md")
    edit(root / "AGENTS.md", "3 times", "5 times")
    [change] = [change for change in mind.sync(force=True).files if change.copy]
    assert holders(root, "3 times") and "5 times" in (root / change.copy).read_text()


def test_a_formatter_and_a_crlf_checkout_are_no_edits(mind, root):
    mind.sync("agents-md")
    agents = root / "AGENTS.md"
    formatted = agents.read_text().replace("\n- ", "\n\n* ").replace("**", "__").replace("\n", "\r\n").encode()
    agents.write_bytes(formatted)
    assert not mind.sync().drift and agents.read_bytes() == formatted
    mind.edit("G1", statement="Keep money whole.")
    assert b"money whole" in agents.read_bytes() and b"\n" not in agents.read_bytes().replace(b"\r\n", b"")


def test_a_lost_marker_is_reported_and_nothing_is_guessed(mind, root):
    mind.sync("agents-md")
    edit(root / "AGENTS.md", "<!-- mindpack:end team -->", "Ours")
    with pytest.raises(ConflictError, match="lost one of"):
        mind.sync(force=True)


def test_what_stays_home_is_in_no_file_or_capsule(make_mind):
    marks = [{"private": True}, {"draft": True}, {"resolved": True}, {"inherited": True, "origin": {"licensed": True}}]
    mind = make_mind(
        rules=[rule("G0", "Shared"), *(rule(f"H{n}", f"Hush {n}", **mark) for n, mark in enumerate(marks))]
    )
    assert sum(mind.sync(TARGETS).left_out.values()) == 4
    mind.add("rule", title="Hush again", private=True)
    files = (data for name, data in snapshot(mind.path.parent).items() if not name.startswith(".mind/"))
    assert b"hush" not in b"".join(files).lower() and "Hush" not in mind.capsule().text


def test_a_finding_stops_a_sync_and_a_waiver_is_the_teams(mind, root):
    mind.sync("agents-md")
    mind.add("rule", id="G2", statement="Report holes to security@acme-payments.com.")
    assert not any(b"security@" in data for name, data in snapshot(root).items() if not name.startswith(".mind/"))
    with pytest.raises(ScreeningError) as caught:
        mind.sync()
    finding = caught.value.details["findings"][0].id
    mind.sync(allow=finding)
    assert holders(root, "security@") and finding in (root / "mindpack.toml").read_text()
    assert not Mind(root / ".other", home=root.parent / "elsewhere").sync(check=True).drift


def test_redacting_edits_the_record_before_it_is_shared(mind, root):
    mind.add("rule", id="G2", statement="Report holes to security@acme-payments.com.")
    mind.sync("agents-md", redact=True)
    assert holders(root, "Report holes") and not holders(root, "security@")


@pytest.mark.parametrize("budget", [300, 1000, 8000])
def test_a_capsule_fits_its_budget(make_mind, budget):
    rules = [rule(f"G{n}", f"Rule {n} REMOUNT_END") for n in range(500)]
    made = make_mind(
        rules=rules, warnings=[warning("W1", "Worst", severity=5)], procedures=[procedure("P1", "Ship", "Tag")]
    ).capsule(budget)
    assert budget - 150 < len(made.text.encode()) <= budget
    assert (made.included[0], made.text.count("REMOUNT_END"), len(made.included) + made.left_to_recall) == (
        "W1",
        1,
        502,
    )


@posix
@pytest.mark.parametrize(
    ("link", "target"), [("AGENTS.md", "agents-md"), (".claude", "claude"), (".agents/skills", "skills")]
)
def test_nothing_is_written_through_a_link_out_of_the_project(mind, root, tmp_path, link, target):
    outside = write_files(tmp_path / "outside", {"AGENTS.md": "Theirs"})
    (root / link).parent.mkdir(exist_ok=True)
    (root / link).symlink_to(outside / link if link == "AGENTS.md" else outside)
    with pytest.raises(ConflictError, match="outside the project"):
        mind.sync(target)
    assert snapshot(outside) == {"AGENTS.md": b"Theirs"}


@posix
@pytest.mark.parametrize("as_text", [False, True])
def test_a_link_is_followed_even_if_git_checked_it_out_as_text(mind, root, as_text):
    (write_files(root, {"CLAUDE.md": "Ours\n"}) / "AGENTS.md").symlink_to("CLAUDE.md")
    git(root, "add", "-A")
    if as_text:
        (root / "AGENTS.md").unlink()
        (root / "AGENTS.md").write_text("CLAUDE.md")
    mind.sync("agents-md,claude")
    assert holders(root, "in cents") == ["AGENTS.md"] * (not as_text) + ["CLAUDE.md"]


def test_a_clones_list_of_written_files_cannot_have_another_file_deleted(mind, root):
    mind.sync("claude")
    [name] = holders(root, "in cents")
    (root / "notes.md").write_bytes((root / name).read_bytes())
    edit(root / ".agents/mindpack/.written", name, "notes.md")
    mind.sync()
    assert (root / "notes.md").exists()


def test_a_glob_cannot_add_front_matter_or_choose_a_path(make_mind):
    mind = make_mind(rules=[rule("G1", "Scoped", paths=['../../x"\n---\nalwaysApply: true'])])
    mind.sync("cursor,claude,copilot")
    [holder] = holders(mind.path.parent, "Scoped")
    assert holder.startswith(".agents/knowledge/team/")


def test_the_users_own_project_reaches_every_recall_and_no_projects_files(mind, root, cli, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    cli("init", "--global")
    cli("add", "rule", "Answer in British English", "--global")
    cli("sync", "--global", "--target", "claude,agents-md")
    assert holders(tmp_path / "user", "British") == [".claude/rules/mindpack-team.md", ".codex/AGENTS.md"]
    assert [found.title for found in mind.recall("British English")] == ["Answer in British English"]
    mind.sync()
    assert not holders(root, "British")


def test_the_users_own_files_go_where_a_hosts_variable_has_moved_them(cli, tmp_path, monkeypatch):
    for name, folder in {
        "HOME": "user",
        "USERPROFILE": "user",
        "CODEX_HOME": "x/c",
        "CLAUDE_CONFIG_DIR": "user/d",
    }.items():
        monkeypatch.setenv(name, str(tmp_path / folder))
    cli("init", "--global")
    cli("add", "rule", "Answer in British English", "--global")
    said = cli("sync", "--global", "--target", "claude,agents-md").stdout
    assert str(tmp_path / "x/c/AGENTS.md") in said and "~/d/rules/mindpack-team.md" in said
    assert holders(tmp_path / "user", "British") + holders(tmp_path / "x", "British") == [
        "d/rules/mindpack-team.md",
        "c/AGENTS.md",
    ]
    cli("sync", "--global", "--check")
    cli("forget", "G001", "--global")
    assert not holders(tmp_path / "user", "British") + holders(tmp_path / "x", "British")


@posix
@pytest.mark.parametrize("change", ["edit", "delete", "mode", "team file", "mind", "CLAUDE.md", "link"])
def test_a_repeated_check_sees_every_change(mind, root, build, change, monkeypatch):
    mind.install(build({"style.md": DOCUMENT, "audit/SKILL.md": "Audit it."}, "2"), targets="agents-md,claude")
    mind.sync()
    monkeypatch.setattr(unchanged, "_RACY_SECONDS", -1)
    assert mind.sync(check=True) == mind.sync(check=True) and unchanged.recalled(mind.folder, "check", list)
    for _ in range(3):
        mind.install(frozen=True)
    time.sleep(0.02)
    skill = root / ".claude/skills/audit/SKILL.md"
    if change == "edit":
        before = skill.stat()
        skill.write_text("Audit me.")
        os.utime(skill, ns=(before.st_atime_ns, before.st_mtime_ns))
    elif change == "delete":
        skill.unlink()
    elif change == "mode":
        skill.chmod(0o755)
    elif change == "link":
        (root / "AGENTS.md").unlink()
        (root / "AGENTS.md").symlink_to("elsewhere.md")
    elif change == "mind":
        write_mind(mind.path, warnings=[warning("W1", "New")])
    else:
        write_files(root, {".agents/mindpack/rules/new.md" if change == "team file" else change: "- New\n"})
    assert mind.sync(check=True).drift
    assert change == "mind" or mind.install(frozen=True).notes


def test_a_shared_file_that_git_ignores_has_no_part_in_what_is_written(mind, root):
    write_files(root, {".gitignore": "mine.mdc\n", ".cursor/rules/mine.mdc": "---\nglobs: db/**\n---\n- Pin images.\n"})
    mind.ingest(root / ".cursor/rules/mine.mdc", share=True)
    mind.sync("agents-md,cursor")
    (root / ".cursor/rules/mine.mdc").unlink()
    assert len(holders(root, "Pin images")) == 2 and not mind.sync(check=True).drift
