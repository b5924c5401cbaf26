"""The hosts that can be connected, each a row: where it keeps its hooks and servers, and what it calls each event."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from mindpack.errors import UsageError
from mindpack.several import listed_words

PROGRAM = "mindpack-hook"
#: Hosts ask for approval again if a hook or a server changes, so these stay as they are.
SERVER = {"command": "mindpack", "args": ["mcp", "--lean"]}
_SECONDS = 30


class Files(Struct, frozen=True):
    """Paths from a project, or from the user's home folder."""

    hooks: str
    servers: str
    #: Globs for what the host reads for every task.
    loads: tuple[str, ...]
    servers_key: str = "mcpServers"
    #: What a server's entry needs beside its command.
    server_extras: dict[str, Any] = {}


class Host(Struct, frozen=True, kw_only=True):
    name: str
    title: str
    #: Its row in `sync/hosts.py`.
    target: str
    project: Files
    user: Files
    #: Each event, with a pattern for the tools that matter at it.
    events: dict[str, str]
    #: What it will ask of the user.
    asks: str
    #: Whether the tests run the real host. The other rows follow its documentation.
    is_tested: bool = True

    def hook(self, event: str) -> dict[str, Any]:
        """The entry in the event's list. With `exit 0`, nothing is blocked for a teammate who lacks mindpack."""
        if self.name == "cursor":
            return {"command": f"{PROGRAM} cursor"}
        if self.name == "copilot":
            command = f"{PROGRAM} copilot {event}; exit 0"
            return {"type": "command", "bash": command, "powershell": command, "timeoutSec": _SECONDS}
        hook = {"type": "command", "command": PROGRAM, "timeout": _SECONDS}
        if self.name == "gemini":
            hook |= {"command": f"{PROGRAM} gemini; exit 0", "timeout": _SECONDS * 1000}
        return ({"matcher": self.events[event]} if self.events[event] else {}) | {"hooks": [hook]}

    @property
    def hooks_version(self) -> int | None:
        return 1 if self.name in ("cursor", "copilot") else None


_CHANGES = "Bash|Edit|MultiEdit|Write|NotebookEdit"
_SHARED = {"SessionStart": "", "UserPromptSubmit": "", "PreToolUse": _CHANGES, "Stop": ""}
_GEMINI_CHANGES = "run_shell_command|write_file|replace"

CLAUDE = Host(
    name="claude",
    title="Claude Code",
    target="claude",
    project=Files(
        ".claude/settings.json", ".mcp.json", ("AGENTS.md", "CLAUDE*.md", ".claude/CLAUDE.md", ".claude/rules/*.md")
    ),
    user=Files(".claude/settings.json", ".claude.json", (".claude/CLAUDE.md", ".claude/rules/*.md")),
    events=_SHARED | {"PostToolUseFailure": "Bash"},
    asks="It asks whether to trust the folder, and to use a project's server, where the default answer is no. "
    "It runs a project's hooks only if it is started at the project's root.",
)
CODEX = Host(
    name="codex",
    title="Codex",
    target="agents-md",
    project=Files(".codex/hooks.json", ".codex/config.toml", ("AGENTS.md",), "mcp_servers"),
    user=Files(".codex/hooks.json", ".codex/config.toml", (".codex/AGENTS.md",), "mcp_servers"),
    events=_SHARED | {"PostToolUse": "Bash"},
    asks="It asks whether to trust the project, and then to review each hook. Until you have, `codex exec` skips "
    "the hooks without a word.",
)
HOSTS = (
    CLAUDE,
    CODEX,
    Host(
        name="gemini",
        title="Gemini CLI",
        target="gemini",
        project=Files(".gemini/settings.json", ".gemini/settings.json", ("GEMINI.md",)),
        user=Files(".gemini/settings.json", ".gemini/settings.json", (".gemini/GEMINI.md",)),
        events=dict.fromkeys(("SessionStart", "BeforeAgent", "AfterAgent"), "")
        | dict.fromkeys(("BeforeTool", "AfterTool"), _GEMINI_CHANGES),
        asks="It asks whether to trust the folder, and tells you of new hooks.",
    ),
    Host(
        name="cursor",
        title="Cursor",
        target="cursor",
        project=Files(".cursor/hooks.json", ".cursor/mcp.json", ("AGENTS.md", ".cursorrules", ".cursor/rules/*.mdc")),
        user=Files(".cursor/hooks.json", ".cursor/mcp.json", ()),
        events=dict.fromkeys(
            ("sessionStart", "beforeSubmitPrompt", "preToolUse", "postToolUse", "postToolUseFailure", "stop"), ""
        ),
        asks="It may ask you to enable the server.",
        is_tested=False,
    ),
    Host(
        name="copilot",
        title="Copilot",
        target="copilot",
        project=Files(
            ".github/hooks/mindpack.json",
            ".vscode/mcp.json",
            (".github/copilot-instructions.md",),
            "servers",
            {"type": "stdio"},
        ),
        user=Files(
            ".copilot/hooks/mindpack.json",
            ".copilot/mcp-config.json",
            (".copilot/instructions/*.md",),
            server_extras={"type": "local", "tools": ["*"]},
        ),
        events=dict.fromkeys(
            ("sessionStart", "userPromptSubmitted", "preToolUse", "postToolUseFailure", "agentStop"), ""
        ),
        asks="It may ask whether to trust the folder and the server.",
        is_tested=False,
    ),
)


def hosts_named(names: Iterable[str]) -> list[Host]:
    """Takes any letter case, several names with commas between, and a host's sync target for its name."""
    words = {word.lower() for word in listed_words(list(names))}
    if unknown := words - {name for host in HOSTS for name in (host.name, host.target)}:
        raise UsageError(f"{min(unknown)!r} is not a host.", f"The hosts are: {', '.join(h.name for h in HOSTS)}.")
    return [host for host in HOSTS if words & {host.name, host.target}]
