"""Saying one thing in the way that each host wants it. Codex drops an answer that has a key it does not know."""

from __future__ import annotations

from mindpack.hook.events import Event

#: The events at which a host does not pass on context.
_DEAF = {"gemini": ("before",), "cursor": ("before",), "copilot": ("prompt", "before", "after")}


class Answer:
    def __init__(self, text: str = "", *, insists: bool = False) -> None:
        self.text = text
        #: Whether it denies the tool, or has the agent go on when it would end. Otherwise the text is context.
        self.insists = insists


def takes_context(event: Event) -> bool:
    return event.kind not in _DEAF.get(event.host, ())


def output_for(event: Event, answer: Answer) -> dict[str, object] | None:
    """It never allows a call, since that would skip the host's own question."""
    text, host = answer.text, event.host
    if not text:
        return None
    if not answer.insists:
        if host in ("cursor", "copilot"):
            return {"additional_context" if host == "cursor" else "additionalContext": text}
        return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}
    if host == "gemini":
        return {"decision": "deny", "reason": text}
    if event.kind == "end":
        return {"followup_message": text} if host == "cursor" else {"decision": "block", "reason": text}
    if host == "cursor":
        return {"permission": "deny", "agent_message": text, "user_message": text}
    denial: dict[str, object] = {"permissionDecision": "deny", "permissionDecisionReason": text}
    return denial if host == "copilot" else {"hookSpecificOutput": {"hookEventName": event.name} | denial}
