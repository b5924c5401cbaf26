import itertools
import json
import subprocess
import sys

import pytest

import mindpack
from mindpack.hook.answers import output_for
from mindpack.hook.events import read_event
from mindpack.hook.respond import respond
from mindpack.host_homes import VARIABLES
from tests.support import repository

PROGRAM = [sys.executable, "-c", "from mindpack.hook.main import main; main()"]
INDEX = {
    "title": "An index build locks the table",
    "how_to_avoid": "Build it CONCURRENTLY.",
    "severity": 4,
    "triggers": [{"on": "edit", "paths": ["db/*.sql"], "match": r"(?i)create\s+index", "unless": "(?i)concurrently"}],
}
BAD, GOOD = "CREATE INDEX i ON t (a);\n", "CREATE INDEX CONCURRENTLY i ON t (a);\n"


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    for variable in VARIABLES:
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    return tmp_path / "user"


@pytest.fixture
def mind(tmp_path, monkeypatch):
    monkeypatch.chdir(repository(tmp_path / "project"))
    mind = mindpack.Mind()
    mind.init()
    mind.add("warning", **INDEX)
    return mind


@pytest.fixture
def hook():
    """Answers an event in this process, in the working folder. Each call has its own id unless it is given one."""
    numbers = itertools.count()

    def answer(name, *arguments, **data):
        ids = dict.fromkeys(("tool_use_id", "prompt_id"), f"id-{next(numbers)}")
        event = read_event(json.dumps({"hook_event_name": name, "session_id": "s"} | ids | data).encode(), arguments)
        return output_for(event, respond(event))

    return answer


def run(event, folder="."):
    """The real process. Returns its answer."""
    given = event if isinstance(event, bytes) else json.dumps(event).encode()
    done = subprocess.run(PROGRAM, input=given, cwd=folder, capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout or "null")


def write(content, path="db/1.sql"):
    return {"tool_input": {"file_path": str(path), "content": content}}


def shell(command):
    return {"tool_input": {"command": command}}


def denial(answer):
    return (answer or {}).get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


def context(answer):
    return (answer or {}).get("hookSpecificOutput", {}).get("additionalContext", "")
