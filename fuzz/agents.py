"""What an agent's host gives mindpack: an event for the hook, and its own settings."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path

import mindpack
from fuzz.samples import must_accept
from fuzz.targets import Target
from mindpack.hook.actions import actions_of
from mindpack.hook.events import UnusableError, read_event
from mindpack.records.innocent import what_runs
from tests.support import write_files

_WORDS = (*'[]{},":', "null", "9", "\\n", "\\u0000", "\\ud800", "<<EOF", " > ", "'", "*** Add File: ", "$(", '"hooks":')


def _event(data: bytes) -> None:
    with suppress(UnusableError):
        for action in actions_of(read_event(data, []).arguments, "/project"):
            what_runs(action.text)


def _events() -> list[bytes]:
    inputs = [
        {"command": "cat > a.sql <<EOF\nCREATE INDEX i;\nEOF\ngrep x | tee b && echo 'c' >> d"},
        {"command": "*** Begin Patch\n*** Update File: a.py\n@@\n-a\n+b\n*** End Patch"},
        {"file_path": "/project/a.py", "edits": [{"old_string": "a", "new_string": "b"}], "content": "c"},
    ]
    return [json.dumps({"hook_event_name": "PreToolUse", "tool_input": one}).encode() for one in inputs]


def _connecting(data: bytes) -> None:
    """Connecting a second time changes nothing."""
    with tempfile.TemporaryDirectory() as folder:
        mind = write_files(Path(folder), {".gemini/settings.json": data}) / ".mind"
        mindpack.connect("gemini", mind=mind)
        with must_accept():
            assert set(mindpack.connect("gemini", mind=mind).files.values()) == {"unchanged"}
        mindpack.disconnect("gemini", mind=mind)


_SETTINGS = b'{"ui": {}, "mcpServers": {"a": {}}, "hooks": {"BeforeTool": [{"hooks": [{"command": "lint"}]}]}}'

EVENT = Target(_event, _events, _WORDS)
CONNECTING = Target(_connecting, lambda: [_SETTINGS], _WORDS)
