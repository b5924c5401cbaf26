"""Whatever a clone holds, no command reads or writes outside it."""

import json

import pytest

import mindpack
from tests.support import git, repository, rule, snapshot, write_files, write_mind


@pytest.fixture
def outside(tmp_path):
    folder = write_mind(tmp_path / "outside", rules=[rule("G1", "Initech pays late")])
    return write_files(folder, {"rc": "export A=1\n", "mindpack.toml": "", "mindpack.lock": ""})


@pytest.fixture
def clone(tmp_path, monkeypatch):
    def make(files, links):
        folder = repository(tmp_path / "clone", files)
        for name, target in links.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).symlink_to(target)
        git(folder, "add", "-Af")
        monkeypatch.chdir(folder)
        return folder

    return make


LINKS = {
    ".mind": "",
    ".mind/memory": "memory",
    ".mind/memory/golden_rules.json": "memory/golden_rules.json",
    ".mind/memory/episodes.jsonl": "rc",
    ".mind/.mindpack/cache": "",
    ".mind/.mindpack/lock": "new",
    ".mind/.mindpack/tasks/swept": "rc",
    "mindpack.toml": "mindpack.toml",
    "mindpack.lock": "mindpack.lock",
}


@pytest.mark.parametrize("named", [(), ("--mind", ".mind")])
@pytest.mark.parametrize("link", LINKS)
def test_a_committed_link_out_of_the_project_is_refused(clone, outside, cli, link, named):
    files = {} if link in (".mind", ".mind/memory") else {".mind/memory/warnings.json": "[]"}
    clone(files, {link: outside / LINKS[link]})
    before = sorted(outside.rglob("*")), snapshot(outside)
    for command in ("init", "list", "recall late", "reflect --rating 8", "sync", "install --frozen", "prune"):
        assert "link that leads out" in cli(*command.split(), *named, code=1).stderr
    assert (sorted(outside.rglob("*")), snapshot(outside)) == before


@pytest.mark.parametrize(
    "links",
    [{".mind/memory/episodes.jsonl": "../../.git/config"}, {".mind/.mindpack": "../in", "in/cache": "../../outside"}],
)
def test_a_link_into_git_or_by_way_of_another_is_refused(clone, outside, cli, links):
    clone({".mind/memory/warnings.json": "[]"}, links)
    assert "link that leads out" in cli("reflect", "--rating", "8", code=1).stderr


@pytest.mark.parametrize("path", ["../../AGENTS.md", "../../../outside/rc", "../../.git/config"])
def test_a_committed_journal_reaches_nothing(clone, outside, cli, path):
    journal = json.dumps({"ready": True, "steps": [{"path": path, "append": True}]})
    files = {"AGENTS.md": "# Hi\n", ".mind/memory/warnings.json": "[]", ".mind/.mindpack/journal.json": journal}
    folder = clone(files, {".AGENTS.md.mindpack-new": outside / "rc"})
    assert "delete it" in cli("list", code=1).stderr
    assert (folder / "AGENTS.md").read_text() == "# Hi\n"


def test_a_path_that_the_user_types_is_not_led_outside(clone, outside, cli):
    files = {".mind/memory/golden_rules.json": json.dumps([rule("G1", "A")]), "src/pack.toml": ""}
    links = dict.fromkeys(("acme-x-1.mindpack", "AGENTS.md", "src/rules.toml"), outside / "rc")
    clone(files, links)
    for command in ("export acme/x 1", "ingest AGENTS.md", "build src", "import acme-x-1.mindpack"):
        assert "link that leads out" in cli(*command.split(), code=1).stderr
    assert (outside / "rc").read_text() == "export A=1\n"


def test_a_mind_that_the_user_linked_and_named_is_usable(clone, outside, cli):
    (clone({}, {}) / ".mind").symlink_to(outside)
    assert "--mind" in cli("list", code=1).stderr
    mind = mindpack.Mind(".mind")
    mind.add("rule", title="Initech is slow")
    assert len(mind.recall("Initech")) == 2
