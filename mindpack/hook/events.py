"""What the hosts send, as one kind of event."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MOST_BYTES = 16 * 1024 * 1024

#: By each host's name for an event, in lower case.
_KINDS = {
    "sessionstart": "start",
    **dict.fromkeys(("userpromptsubmit", "beforeagent", "beforesubmitprompt", "userpromptsubmitted"), "prompt"),
    **dict.fromkeys(("pretooluse", "beforetool"), "before"),
    **dict.fromkeys(("posttooluse", "aftertool"), "after"),
    "posttoolusefailure": "failed",
    **dict.fromkeys(("stop", "afteragent", "agentstop"), "end"),
}


class UnusableError(Exception):
    def __init__(self, message: str) -> None:
        self.message = message


class Event:
    def __init__(self, data: dict[str, Any], host: str, name: str) -> None:
        self.name = first_text(data, "hook_event_name") or name
        #: "start", "prompt", "before", "after", "failed" or "end". An event that is none of these has no kind.
        self.kind = _KINDS.get(self.name.lower(), "")
        self.host = _host(data, host, self.name)
        roots = data.get("workspace_roots")
        self.cwd = first_text(data, "cwd") or (str(roots[0]) if isinstance(roots, list) and roots else ".")
        self.session = first_text(data, "conversation_id", "session_id", "sessionId") or "unnamed"
        #: A subagent has not read what its parent has.
        self.conversation = self.session + first_text(data, "agent_id")
        keys = ("prompt_id", "turn_id", "generation_id") if self.kind == "prompt" else ("tool_use_id",)
        #: The same if the host delivers this event twice. It may be empty.
        self.id = first_text(data, *keys) or str(data.get("timestamp", ""))
        self.has_forgotten = data.get("source") in ("compact", "clear")
        self.is_going_on = bool(data.get("stop_hook_active"))
        # Gemini CLI puts what hooks have added in front.
        self.prompt = first_text(data, "prompt").rpartition("</hook_context>")[2].strip()
        self.arguments = _arguments(data.get("tool_input", data.get("toolArgs")))
        self.output = first_text(data, "error", "error_message") or _output(data.get("tool_response"))

    @property
    def may_have_failed(self) -> bool:
        """Codex and Gemini CLI have no event for a failure."""
        return self.kind == "failed" or (self.kind == "after" and self.host in ("codex", "gemini"))


def read_event(raw: bytes, arguments: list[str]) -> Event:
    """`arguments` may name the host and then the event, for a host whose input says neither."""
    if len(raw) > MOST_BYTES:
        raise UnusableError(f"An event was over {MOST_BYTES >> 20} MiB, and was not checked.")
    try:
        data = json.loads(raw.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise UnusableError("Its input was not a JSON object.")
    host, name, *_ = (*arguments, "", "")
    return Event(data, host, name)


def first_text(data: dict[str, Any], *keys: str) -> str:
    return next((value for key in keys if isinstance(value := data.get(key), str) and value), "")


def _host(data: dict[str, Any], named: str, event: str) -> str:
    """Claude Code and Codex share a plugin, and Cursor also runs the hooks of Claude Code."""
    if "cursor_version" in data:
        return "cursor"
    if named in ("gemini", "cursor", "copilot"):
        return named
    if event.startswith(("Before", "After")):
        return "gemini"
    transcript = first_text(data, "transcript_path").replace("\\", "/").rpartition("/")[2]
    return "codex" if "turn_id" in data or transcript.startswith("rollout-") else "claude"


def _arguments(given: Any) -> dict[str, Any]:
    """Copilot gives them as JSON in a text, or a patch as it is."""
    if isinstance(given, str):
        try:
            given = json.loads(given)
        except ValueError:
            given = {"command": given}
    return given if isinstance(given, dict) else {}


def _output(response: Any) -> str:
    if isinstance(response, dict):
        return "\n".join(first_text(response, key) for key in ("llmContent", "stdout", "stderr"))
    return response if isinstance(response, str) else ""
