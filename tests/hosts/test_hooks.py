"""What the hooks and the lean server do in a project that `connect` has set up."""

import subprocess
from pathlib import Path

import pytest

import mindpack
from mindpack.agents.health import hooks_status
from tests.hook.conftest import BAD, GOOD, INDEX
from tests.support import repository, write_files

HOSTS = ("claude", "codex", "gemini")
OPTIONS = {
    "claude": ["--allowedTools", "Bash,Write,mcp__mindpack"],
    "codex": ["-c", "sandbox_mode=workspace-write"],
    "gemini": ["--allowed-tools", "run_shell_command,write_file,mcp_mindpack_mind_learn"],
}


def writing(name, path, text):
    if name == "codex":
        return "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{text}*** End Patch"
    return "Write" if name == "claude" else "write_file", {"file_path": str(path), "content": text}


def running(name, command):
    tool = {"claude": "Bash", "codex": "exec_command", "gemini": "run_shell_command"}[name]
    return tool, {"cmd" if name == "codex" else "command": command}


@pytest.fixture
def mind(tmp_path):
    mind = mindpack.Mind(repository(tmp_path / "work/project", {"db/0.sql": ""}) / ".mind")
    mind.init()
    mind.add("warning", **INDEX | {"how_to_avoid": "MARK_WHY"})
    return mind


@pytest.fixture
def agent(host, mind, name):
    mindpack.connect(name, mind=mind.path)
    if name == "codex":
        host.approve_in_codex(mind.folder.project)
    return lambda *script, prompt="hello", more=(): host(
        name, mind.folder.project, prompt, script, [*more, *OPTIONS[name]]
    )


def outcomes(mind):
    return [(one.fired, one.changed_course, one.went_on) for one in mind.report().fired]


@pytest.mark.parametrize("name", HOSTS)
def test_a_plain_index_is_stopped_before_it_is_written_and_the_corrected_one_passes(agent, mind, name):
    db = mind.folder.project / "db"
    script = [
        writing(name, db / "1.sql", BAD),
        running(name, "cp -r db between"),
        writing(name, db / "1.sql", GOOD),
        *[writing(name, db / "2.sql", BAD)] * 2,
    ]
    requests = agent(*script)
    assert "MARK_WHY" not in requests[0] and "MARK_WHY" in requests[1]
    assert [path.name for path in db.with_name("between").iterdir()] == ["0.sql"]
    assert ((db / "1.sql").read_text(), (db / "2.sql").read_text()) == (GOOD, BAD)
    assert outcomes(mind) == [(2, 1, 1)]
    status = hooks_status(mind.folder)
    assert ([one.host for one in status.hosts if one.last_ran], status.problem) == ([name], "")


@pytest.mark.parametrize("name", HOSTS)
def test_a_prompt_a_mild_warning_and_a_failure_bring_their_records(agent, mind, name):
    mind.add("warning", title="MARK_MILD", severity=2, triggers=[{"on": "command", "match": "^date"}])
    mind.add("warning", title="MARK_FIX", triggers=[{"on": "error", "match": "No such file"}])
    prompt = "Add an index to the orders table without a lock during the build"
    requests = agent(running(name, "date"), running(name, "ls nowhere"), prompt=prompt)
    counts = [[request.count(f"MARK_{mark}") for mark in ("WHY", "MILD", "FIX")] for request in requests]
    assert counts == [[1, 0, 0], [1, 1, 0], [1, 1, 1]]


@pytest.mark.parametrize("name", HOSTS)
def test_after_a_correction_the_agent_is_asked_once_and_its_draft_arrives(agent, mind, name):
    assert not any("seems to have corrected" in request for request in agent())
    tool = "mcp_mindpack_mind_learn" if name == "gemini" else "mcp__mindpack__mind_learn"
    lesson = {"kind": "warning", "title": "npm breaks the lockfile", "trigger": {"on": "command", "match": "^npm i"}}
    correction = "No, we never use npm here."
    if name == "codex":
        # It would not wait for the server, and the stand-in answers at once.
        more = ["--last", correction, "-c", "mcp_servers.mindpack.required=true"]
        requests = agent(None, (tool, lesson), prompt="resume", more=more)
    else:
        resume = ["--continue"] if name == "claude" else ["--resume", "latest"]
        requests = agent(None, (tool, lesson), prompt=correction, more=resume)
    assert [request.count("seems to have corrected you") > 0 for request in requests] == [False, True, True]
    assert [draft.triggers[0].match for draft in mind.drafts()] == ["^npm i"]


@pytest.mark.parametrize("also_connected", [False, True])
@pytest.mark.parametrize("name", ["claude", "codex"])
def test_the_plugin_stops_it_too_and_counts_once_beside_the_projects_hooks(host, mind, tmp_path, name, also_connected):
    root = mind.folder.project
    mindpack.write_plugin(tmp_path / "market")
    if also_connected:
        mindpack.connect(name, mind=mind.path)
    host.command(name, root, "plugin", "marketplace", "add", tmp_path / "market")
    host.command(name, root, "plugin", "install" if name == "claude" else "add", "mindpack@mindpack")
    if name == "codex":
        host.approve_in_codex(root)
    requests = host(name, root, "hello", [writing(name, root / "db/1.sql", BAD)], OPTIONS[name])
    assert "MARK_WHY" in requests[-1] and not (root / "db/1.sql").exists()
    assert outcomes(mind) == [(1, 1, 0)]


@pytest.mark.parametrize("name", HOSTS)
def test_a_teammate_without_mindpack_is_not_blocked(agent, host, mind, name):
    host.environment["PATH"] = host.environment["PATH"].partition(":")[2]
    agent(writing(name, mind.folder.project / "db/1.sql", BAD))
    assert (mind.folder.project / "db/1.sql").read_text() == BAD


@pytest.mark.parametrize("moved", [False, True], ids=["at home", "moved"])
@pytest.mark.parametrize("name", HOSTS)
def test_a_global_set_up_reaches_the_host(host, mind, name, moved, tmp_path):
    home, project = Path(host.environment["HOME"]), mind.folder.project
    if moved:
        # The host's settings stay where they are, and the home folder goes elsewhere.
        places = {"CLAUDE_CONFIG_DIR": home / "claude", "CODEX_HOME": home / ".codex", "GEMINI_CLI_HOME": home}
        places["HOME"] = write_files(tmp_path / "elsewhere", {".profile": ""})
        host.environment |= {variable: str(place) for variable, place in places.items()}

    def run(command):
        subprocess.run(["mindpack", command, "--global", "--host", name], env=host.environment, cwd=project, check=True)

    mistake, waiting = writing(name, project / "db/1.sql", BAD), []
    run("connect")
    if name == "codex":
        host.approve_in_codex(project)
        waiting = ["-c", "mcp_servers.mindpack.required=true"]
    tool = "mcp_mindpack_mind_learn" if name == "gemini" else "mcp__mindpack__mind_learn"
    script = [mistake, (tool, {"kind": "warning", "title": "npm breaks the lockfile"})]
    assert "MARK_WHY" in host(name, project, "hello", script, [*waiting, *OPTIONS[name]])[1]
    assert len(mind.drafts()) == 1 and not (project / "db/1.sql").exists()
    run("disconnect")
    host(name, project, "hello", [mistake], OPTIONS[name])
    assert (project / "db/1.sql").read_text() == BAD
