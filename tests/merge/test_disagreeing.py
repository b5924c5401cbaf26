import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import conflicts as benchmark
from mindpack import Mind
from mindpack.cli import conflicts
from mindpack.merge.checkout import CHOICES_FILE
from mindpack.merge.choices import GAP, built_in
from mindpack.source.markdown import read_rules
from tests.support import git, repository, rule, stored, write_files


def held(local, incoming, names=("ours.md", "theirs.md")):
    files = [[one for _, one in read_rules(text, name)] for text, name in zip((local, incoming), names, strict=True)]
    return [title for _, _, title in benchmark.flags(*files)]


def test_most_labelled_contradictions_are_held_and_few_other_pairs():
    right, contradictions, wrong = benchmark.score(Path(benchmark.__file__).with_name("conflict_pairs.jsonl"))
    assert right >= 0.75 * contradictions
    assert right >= 0.95 * (right + wrong)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Always use semicolons.", "Omit semicolons."),
        ("Use tabs, not spaces.", "Indent with four spaces."),
        ("Sessions expire after 30 minutes.", "A session lasts 24 hours."),
        ("Use enums instead of int constants.", "Avoid enums; use maps instead."),
        ("Use Lodash.", "Lodash is not allowed."),
        ("Use metaclasses for registries.", "Avoid metaclasses."),
        ("## Never\n- Use barrel files", "Use barrel files."),
        ("Don't:\n- Use pnpm", "Use pnpm."),
        ("## Indentation\n- 2 spaces", "Indent with 4 spaces."),
    ],
)
def test_rules_that_cannot_both_be_followed_conflict(one, other):
    assert held(one, other) and held(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Use pnpm.", "Never use npm or yarn."),
        ("Use pnpm.", "Use pnpm instead of npm."),
        ("Use Redux.", "Never put form logic in Redux."),
        ("Use Redux.", "Don't use Redux for modal visibility."),
        ("Sessions expire after 60 minutes.", "A session lasts 1 hour."),
        ("Use Node 18 or later.", "Use Node 22."),
        ("Passwords have at least 8 characters.", "Passwords have at most 64 characters."),
        ("Indent Go with tabs.", "Indent Python with 4 spaces."),
        ("Use camelCase for variables.", "Use PascalCase for classes."),
        ("Never:\n- Commit secrets to the repository", "Never commit secrets to the repository."),
        ("Never:\n- Use npm", "Use pnpm."),
        ("Use pnpm.", "Start it like this:\n```sh\nuse npm\n```"),
        ("Use pnpm.", "Run `npm run build` to refresh the index."),
        ("Use pnpm.", "The old site was built with npm."),
        ("Use pnpm.", "| Use npm | yes |\n|---|---|"),
        ("Example:\n```\nretry(3)\n```", "Example:\n```\nretry(5)\n```"),
        ("Use Jest for tests.", "- Use Vitest for tests.\n- Use Jest for the mobile app."),
        (
            "Write Python with Django.\n\nUse snake_case for variables.",
            "Write TypeScript with React.\n\nUse camelCase for variables.",
        ),
    ],
)
def test_scope_context_and_mere_mentions_keep_rules_apart(one, other):
    assert held(one, other) == held(other, one) == []


def test_every_phrase_of_the_table_can_match():
    table = built_in()
    for name, choice in table.choices.items():
        assert choice.spellings and choice.per in ("", *table.things), name
        assert all(GAP not in (phrase[0], phrase[-1]) and all(phrase) for _, phrase in choice.spellings), name


@pytest.fixture
def project(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(repository(tmp_path / "app"))
    cli("init")
    cli("sync", "--target", "agents-md")
    return tmp_path / "app"


@pytest.mark.parametrize("saved", ["# Us\n\n- Use pnpm.\n", "\ufeff# Us\r\n\r\n* USE PNPM  \r\n\r\n"])
def test_a_rule_that_a_hand_written_file_contradicts_is_held_until_it_is_let_in(cli, project, make_pack, saved):
    write_files(project, {"AGENTS.md": saved})
    pack = make_pack(rules=[rule("G1", "Install with yarn"), rule("G2", "Keep money in cents")])
    cli("import", pack)
    (one,) = Mind().conflicts()
    assert one.id == "acme/rules:G1" and "AGENTS.md:3 says" in one.reason
    assert "AGENTS.md:3" in cli("conflicts").stdout
    assert "yarn" not in (project / "AGENTS.md").read_text("utf-8")
    git(project, "add", "-A")
    git(project, "commit", "-m", "Add rules")
    git(project.parent, "clone", "app", "clone")
    cli("install", "--mind", project.parent / "clone/.mind")
    assert [other.reason for other in Mind(project.parent / "clone/.mind").conflicts()] == [one.reason]
    cli("resolve", "G1", "--strategy", "take-pack")
    cli("import", pack)
    assert not Mind().conflicts() and "yarn" in (project / "AGENTS.md").read_text("utf-8")


def test_nothing_private_ignored_or_out_of_scope_holds_a_rule(cli, project, make_pack):
    choice = '[choices.money]\noptions = ["yarn", "pnpm"]\nunknown = 1\n'
    files = {".gitignore": f"CLAUDE.md\n{CHOICES_FILE}\n", "CLAUDE.md": "Use pnpm.", "api/AGENTS.md": "Use pnpm."}
    write_files(project, files | {CHOICES_FILE: choice})
    cli("add", "rule", "Use bun", "--private")
    cli("import", make_pack(rules=[rule("G1", "Install with yarn", paths=["web/**"])]))
    assert not Mind().conflicts()


def test_an_update_is_not_set_against_the_text_that_its_pack_wrote(cli, project, make_pack):
    cli("sync", "--target", "claude", "--target", "cursor")
    cli("import", make_pack(rules=[rule("G1", "Use yarn"), rule("G2", "Use Jest", paths=["web/**"])]))
    cli("import", make_pack(version="2.0", rules=[rule("G1", "Use pnpm"), rule("G2", "Use Vitest", paths=["web/**"])]))
    assert not Mind().conflicts()


def test_a_project_adds_choices_of_its_own(cli, project, make_pack):
    write_files(project, {CHOICES_FILE: '[choices."the queue"]\noptions = ["Conveyor", "Relay, relayd"]\n'})
    cli("add", "rule", "Send jobs through Conveyor")
    cli("import", make_pack(rules=[rule("G1", "Background work runs on relayd")]))
    assert [one.reason for one in Mind().conflicts()] == ["they disagree on the queue: Relay against Conveyor"]


@pytest.mark.parametrize("text", ["[choices.x]\noption = []", "[choices.x]\noptions = ['* a']", "[choices"])
def test_a_faulty_table_is_named_and_changes_nothing(cli, project, make_pack, text):
    cli("add", "rule", "Use pnpm")
    write_files(project, {CHOICES_FILE: text})
    assert "mindpack-choices.toml" in cli("import", make_pack(rules=[rule("G1", "Use tabs")]), code=1).stderr
    assert len(Mind().records()) == 1


def test_add_names_the_rule_or_line_that_the_new_one_contradicts(cli, project):
    write_files(project, {"CLAUDE.md": "Indent with tabs.\n"})
    assert "conflicts" not in cli("add", "rule", "Use pnpm").output
    assert '("Use pnpm")' in cli("add", "rule", "Install with yarn").output
    assert "conflicts with CLAUDE.md:1" in cli("add", "rule", "Indent with 2 spaces").output
    assert len(Mind().records()) == 3


def test_a_mind_in_a_repository_that_git_refuses_still_takes_rules(cli, tmp_path):
    write_files(tmp_path, {".git": "not a repository", "AGENTS.md": "Use pnpm."})
    cli("init")
    cli("add", "rule", "Use yarn")
    assert len(Mind().records()) == 1


def test_one_answer_settles_one_disagreement(cli, make_mind, make_pack, monkeypatch):
    mind = make_mind(rules=[rule("L1", "Use pnpm"), rule("L2", "Use Jest")])
    texts = ["Install with yarn", "Test with Vitest", "Yarn is our package manager"]
    mind.import_pack(make_pack(rules=[rule(f"G{n}", text) for n, text in enumerate(texts)]))
    monkeypatch.setattr(conflicts, "interactive", lambda: True)
    assert "2 of 2" in cli("resolve", "--mind", mind.path, input="p\ns\n").stdout
    assert list(stored(mind)) == ["L2", "acme/rules:G0", "acme/rules:G2"]


def test_an_import_with_nothing_to_compare_loads_no_choices(make_mind, make_pack):
    code = "import sys, mindpack; mindpack.Mind(sys.argv[1]).import_pack(sys.argv[2]); print(*sys.modules)"
    command = [sys.executable, "-c", code, make_mind().path, make_pack(rules=[rule("G1", "Use yarn")])]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "mindpack.merge.placing" in loaded and "mindpack.merge.choices" not in loaded
