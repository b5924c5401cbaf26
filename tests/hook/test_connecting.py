import errno
import itertools
import json
import os
import tomllib
from pathlib import Path

import pytest

import mindpack
from mindpack.agents.hosts import HOSTS
from mindpack.sync import hosts as synced
from tests.store.test_commits import interrupt, killed_at
from tests.support import git, snapshot, write_files

ALL = ",".join(host.name for host in HOSTS)
THEIRS = {"model": "é", "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "x"}]}]}}
OWN = {
    ".claude/settings.json": "\ufeff" + json.dumps(THEIRS, indent=4, ensure_ascii=False).replace("\n", "\r\n") + "\r\n",
    ".codex/config.toml": '# Mine.\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "y"  # why\n\n[tui]\nmouse = true\n',
    ".mcp.json": '{\n\t"mcpServers": {\n\t\t"other": {}\n\t}\n}\n',
}


@pytest.mark.parametrize("own", [{}, OWN], ids=["empty", "theirs"])
def test_connect_can_be_repeated_and_disconnect_leaves_what_was_there(mind, cli, own):
    before = snapshot(write_files(Path(), own))
    output = cli("connect", "--host", ALL).output
    assert "review each hook" in output and output.count("has not been run") == 2
    config = tomllib.loads(Path(".codex/config.toml").read_text())
    assert config["mcp_servers"]["mindpack"] == {"command": "mindpack", "args": ["mcp", "--lean"]}
    assert json.loads(Path(".gemini/settings.json").read_text()).keys() == {"hooks", "mcpServers"}
    connected = snapshot(Path())
    assert set(mindpack.connect(ALL).files.values()) == {"unchanged"}
    assert snapshot(Path()) == connected
    cli("disconnect")
    assert snapshot(Path()) == before
    assert "Nothing to change" in cli("disconnect", "--host", ALL).output


def test_a_hook_or_a_server_that_a_person_set_up_stays(mind, cli):
    hooks = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "/opt/bin/mindpack-hook"}]}]}}
    server = '{"mcpServers": {"mindpack": {"command": "mindpack", "args": ["mcp"]}}}'
    write_files(Path(), {".claude/settings.json": json.dumps(hooks), ".mcp.json": server})
    assert "of your own" in cli("connect", "--host", "Claude").output
    assert len(json.loads(Path(".claude/settings.json").read_text())["hooks"]["Stop"]) == 1
    cli("disconnect")
    assert (json.loads(Path(".claude/settings.json").read_text()), Path(".mcp.json").read_text()) == (hooks, server)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".gemini/settings.json", "{ // a comment\n}"),
        (".gemini/settings.json", '{"hooks": {"BeforeTool": 1}}'),
        (".codex/hooks.json", "[]"),
        (".codex/config.toml", "mcp_servers = 1"),
        (".codex/config.toml", "[a]\nb = 1\n[a.b]"),
        (".cursor/mcp.json", b"\xff"),
    ],
)
def test_a_faulty_file_is_named_and_nothing_changes(mind, cli, name, content):
    before = snapshot(write_files(Path(), {name: content}))
    assert name in cli("connect", "--host", ALL, code=1).stderr
    assert snapshot(Path()) == before


def test_a_committed_link_leads_no_write_out_of_the_project(mind, cli, user):
    user.mkdir()
    Path(".claude").symlink_to(user)
    git(".", "add", ".claude")
    assert "committed link" in cli("connect", "--host", "claude", code=1).stderr
    assert list(user.iterdir()) == []


def test_it_finds_the_hosts_in_use_and_makes_the_mind(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "--host claude" in cli("connect", code=2).stderr
    assert "'vim' is not a host" in cli("connect", "--host", "vim", code=2).stderr
    Path(".codex").mkdir()
    done = cli("connect", "--json").json
    assert done["hosts"] == ["codex"] and "not on PATH" in done["notes"][-1]
    assert mindpack.Mind().records() == []


def test_global_writes_the_users_files_alone(cli, user, tmp_path):
    cli("connect", "--global", "--host", "claude")
    assert snapshot(user).keys() == {".claude/settings.json", ".claude.json"}
    assert not (tmp_path / ".mind").exists()
    cli("disconnect", "--global")
    assert snapshot(user) == {}


@pytest.mark.parametrize(
    ("name", "variable", "files"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", {"settings.json", ".claude.json"}),
        ("codex", "CODEX_HOME", {"hooks.json", "config.toml"}),
        ("gemini", "GEMINI_CLI_HOME", {".gemini/settings.json"}),
        ("copilot", "COPILOT_HOME", {"hooks/mindpack.json", "mcp-config.json"}),
    ],
)
def test_global_goes_where_the_hosts_variable_says(mind, cli, user, tmp_path, monkeypatch, name, variable, files):
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    cli("connect", "--global", "--host", name)
    assert snapshot(tmp_path / "moved").keys() == files and not user.exists()
    assert "are set up" in cli("status").output
    cli("disconnect", "--global")
    assert snapshot(tmp_path / "moved") == {}


def test_a_plugin_never_replaces_another_marketplace(cli):
    cli("connect", "--plugin", "market")
    assert "Nothing to change" in cli("connect", "--plugin", "market").output
    Path("market/.claude-plugin/marketplace.json").write_text('{"name": "ours"}')
    assert "another marketplace" in cli("connect", "--plugin", "market", code=1).stderr


def test_each_host_loads_the_files_that_sync_writes_for_it():
    for host in HOSTS:
        for files, rows in ((host.project, synced.HOSTS), (host.user, synced.USER_HOSTS)):
            row = next(row for row in rows if row.target == host.target)
            if written := row.shared or row.rules.format("any"):
                assert any(map(Path(written).match, files.loads)), written


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("fault", ["kill", "full disk"])
def test_an_interrupted_connect_leaves_each_file_old_or_new_and_can_be_repeated(mind, monkeypatch, fault):
    def settings():
        return {name: data for name, data in snapshot(Path()).items() if not name.endswith(".tmp")}

    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    def fails_at(step):
        if fault == "kill":
            return killed_at(step, lambda: mindpack.connect(ALL))
        with monkeypatch.context() as patch:
            interrupt(patch.setattr, step, full, ("fsync", "replace"))
            try:
                mindpack.connect(ALL)
            except mindpack.StoreError as error:
                assert "No space left" in error.message and snapshot(Path()) == settings()
                return True
        return False

    old = snapshot(write_files(Path(), OWN))
    mindpack.connect(ALL)
    new = settings()
    for step in itertools.count():
        mindpack.disconnect()
        assert settings() == old
        if not fails_at(step):
            break
        now = settings()
        assert old.keys() <= now.keys() and all(data in (old.get(name), new[name]) for name, data in now.items())
        mindpack.connect(ALL)
        assert settings() == new
    assert step > 10
