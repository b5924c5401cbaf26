"""Where a host keeps a user's own files: in their home folder, unless a variable of the host's says otherwise."""

import os
from pathlib import Path

#: By a name in the home folder: the variable that moves it, and its name in the folder that the variable gives.
_MOVED = {
    ".claude": ("CLAUDE_CONFIG_DIR", ""),
    ".claude.json": ("CLAUDE_CONFIG_DIR", ".claude.json"),
    ".codex": ("CODEX_HOME", ""),
    ".copilot": ("COPILOT_HOME", ""),
    ".gemini": ("GEMINI_CLI_HOME", ".gemini"),
}
VARIABLES = sorted({variable for variable, _ in _MOVED.values()})


def user_file(name: str) -> Path:
    """`name` is the usual path from the home folder, such as `.codex/hooks.json`."""
    first, _, rest = name.partition("/")
    if first in _MOVED and (folder := os.environ.get(_MOVED[first][0])):
        return Path(os.path.abspath(os.path.expanduser(folder)), _MOVED[first][1], rest)
    return Path.home() / name
