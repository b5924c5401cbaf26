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


def moved() -> dict[str, Path]:
    """Where each name in the home folder has been moved to, if it has."""
    return {
        name: Path(os.path.abspath(os.path.expanduser(folder)), inner)
        for name, (variable, inner) in _MOVED.items()
        if (folder := os.environ.get(variable))
    }


def user_file(name: str) -> Path:
    """`name` is the usual path from the home folder, such as `.codex/hooks.json`."""
    first, _, rest = name.partition("/")
    return moved().get(first, Path.home() / first) / rest
