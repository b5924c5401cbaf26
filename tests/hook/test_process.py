import json
import subprocess
import sys

import pytest
from mcp import Client

from mindpack.agents.health import hooks_lines, hooks_status
from mindpack.files import locked
from mindpack.mcp.bounds import Bounds
from mindpack.mcp.server import build_server
from mindpack.mcp.session import Session
from tests.hook.conftest import BAD, GOOD, INDEX, PROGRAM, context, denial, run, write
from tests.support import git, repository

MISTAKE = {"hook_event_name": "PreToolUse", "session_id": "s"} | write(BAD)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.mark.anyio
async def test_from_a_correction_to_the_same_mistake_stopped_in_a_clone(cli, tmp_path, home, monkeypatch):
    monkeypatch.chdir(first := repository(tmp_path / "first"))
    cli("connect", "--host", "claude")
    cli("sync", "--target", "claude")
    for number, prompt in enumerate(
        ("Index the orders table", "No, that locks the table. We always build concurrently.")
    ):
        run({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": prompt, "prompt_id": str(number)})
    assert "mind_learn" in run({"hook_event_name": "Stop", "session_id": "s"})["reason"]

    async with Client(build_server(Session(first / ".mind", Bounds(first, home)), lean=True)) as agent:
        trigger = INDEX["triggers"][0] | {"fires": [BAD], "quiet": [GOOD]}
        lesson = {"kind": "warning", "title": INDEX["title"], "remedy": INDEX["how_to_avoid"], "trigger": trigger}
        draft = json.loads((await agent.call_tool("mind_learn", lesson)).content[0].text)
    assert "no person has approved" in context(run(MISTAKE))
    assert not list(first.glob(".agents/mindpack/warnings/*"))

    assert "create\\s+index" in cli("approve").output
    cli("approve", draft["id"])
    git(first, "add", "-A")
    git(first, "commit", "-m", "Learn")
    git(tmp_path, "clone", "first", "second")
    monkeypatch.setenv("MINDPACK_HOME", str(tmp_path / "teammate"))
    second = tmp_path / "second"
    assert "mindpack-hook" in (second / ".claude/settings.json").read_text()
    assert "CONCURRENTLY" in denial(run(MISTAKE | write(BAD, second / "db/1.sql") | {"cwd": str(second)}, tmp_path))
    assert run(MISTAKE | write(GOOD), second) is None
    assert git(second, "status", "--porcelain") == ""


@pytest.mark.parametrize("where", [".", "sub", "../linked"])
def test_before_a_tool_it_loads_next_to_nothing(mind, where):
    (mind.folder.project / "sub").mkdir()
    git(".", "commit", "--allow-empty", "-m", "Start")
    git(".", "worktree", "add", "../linked")
    event = MISTAKE | write("SELECT 1;")
    run(event, where)
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:]]
    log = subprocess.run(command, input=json.dumps(event), cwd=where, capture_output=True, text=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "mindpack.hook.watch" in loaded and loaded.isdisjoint({"msgspec", "re2", "mindpack.hook.lookup"})


@pytest.mark.parametrize(
    "given",
    [b"", b"[]", b"\xff{", b"[" * 100_000, b" " * 2**24 + b"{}", json.dumps(MISTAKE | {"cwd": "/no/such"}).encode()],
    ids=["empty", "list", "bytes", "deep", "huge", "folder"],
)
def test_odd_input_blocks_nothing_and_is_told_of(mind, given):
    assert run(given) is None
    assert "checked nothing" in hooks_lines(hooks_status(mind.folder))[-1]


def test_odd_fields_are_passed_over(mind, hook):
    for odd in (None, 7, [[]], {"command": {}, "file_path": 1}, {"path": "a", "edits": [1]}, "\ud800"):
        for name in ("PreToolUse", "PostToolUseFailure", "UserPromptSubmit", "Notification"):
            assert hook(name, tool_input=odd, prompt=odd, error=odd, session_id=odd) is None


def test_with_no_mind_it_is_silent_and_makes_none(tmp_path):
    assert run(MISTAKE) is None
    assert list(tmp_path.iterdir()) == []


def test_a_damaged_mind_blocks_nothing_and_a_damaged_cache_is_rebuilt(mind):
    path = mind.path / "memory/warnings.json"
    whole = path.read_bytes()
    path.write_bytes(whole[:40])
    assert run(MISTAKE) is None
    assert "warnings.json" in hooks_status(mind.folder).problem
    path.write_bytes(whole)
    assert run({"hook_event_name": "SessionStart"}) is None
    assert hooks_status(mind.folder).problem == ""
    next(mind.folder.cache.glob("triggers-*")).write_text('{"key": ')
    assert denial(run(MISTAKE))


def test_it_does_not_wait_for_a_held_lock(mind):
    mind.sync("agents-md")
    mind.folder.forget_checkout()
    with locked(mind.folder.lock):
        assert run(MISTAKE) is None
    assert "Another process has held" in hooks_status(mind.folder).problem


def test_it_gives_up_on_input_that_never_ends(mind):
    with subprocess.Popen(PROGRAM, stdin=subprocess.PIPE) as process:
        assert process.wait(60) == 0
    assert "gave up" in hooks_status(mind.folder).problem


def test_it_writes_through_no_link_out_of_the_mind(mind, tmp_path):
    assert run(MISTAKE | write(GOOD)) is None
    (outside := tmp_path / "outside").mkdir()
    (mind.folder.own / "hooks/conversations").symlink_to(outside)
    assert run(MISTAKE) is None
    assert list(outside.iterdir()) == []


def test_status_tells_a_hook_that_is_set_up_from_one_that_has_run(mind, cli):
    assert hooks_lines(hooks_status(mind.folder)) == []
    cli("connect", "--host", "claude,codex")
    run(MISTAKE)
    ran, waiting = hooks_lines(hooks_status(mind.folder))
    assert "Claude Code last ran" in ran and "Codex are set up, and have never run" in waiting


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit.")
def test_it_builds_the_index_under_a_limit_on_memory(mind):
    mind.install_library()
    command = ["sh", "-c", 'ulimit -v 500000 && exec "$@"', "-", *PROGRAM]
    subprocess.run(command, input=b'{"hook_event_name": "SessionStart"}', check=True)
    event = {"hook_event_name": "UserPromptSubmit", "prompt": "verify the JWT signature in our express middleware"}
    assert b"JWT" in subprocess.run(command, input=json.dumps(event).encode(), capture_output=True, check=True).stdout
