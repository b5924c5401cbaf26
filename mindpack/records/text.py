"""A record's fields as plain text, for whoever shows them."""

from typing import Any

import msgspec

from mindpack.records.model import File, Step, Transition, Trigger


def field_text(name: str, value: Any) -> str:
    """The value of the portable field `name`, typed or as it is stored. Lists of sentences get a line each."""
    if name == "steps":
        return "\n".join(map(_step_text, msgspec.convert(value, tuple[Step, ...])))
    if name == "transitions":
        return "\n".join(map(_transition_text, msgspec.convert(value, tuple[Transition, ...])))
    if name == "triggers":
        triggers = msgspec.convert(value, tuple[Trigger, ...])
        return "\n".join(f"{number}. {_trigger_text(trigger)}" for number, trigger in enumerate(triggers, 1))
    if name == "files":
        return "\n".join(map(_file_text, msgspec.convert(value, tuple[File, ...])))
    if isinstance(value, list | tuple):
        return ("\n" if name in ("questions", "invariants", "references", "search_terms", "when") else ", ").join(value)
    return str(value)


def _trigger_text(trigger: Trigger) -> str:
    lines = [f"on {trigger.on}" + (f" of {', '.join(trigger.paths)}" if trigger.paths else "")]
    if trigger.advises:
        lines[0] += ", as advice only"
    parts = [("match", trigger.match), ("unless", trigger.unless)]
    parts += [("fires", text) for text in trigger.fires] + [("quiet", text) for text in trigger.quiet]
    lines += [f"   {name}: " + text.replace("\n", "\n     ") for name, text in parts if text]
    return "\n".join(lines)


def _file_text(file: File) -> str:
    return f"{file.path} ({len(file.content):,} bytes{', executable' if file.executable else ''})"


def _step_text(step: Step) -> str:
    lines = [f"{step.order}. {f'[{step.name}] ' if step.name else ''}{step.action}"]
    if step.rationale:
        lines.append(f"   why: {step.rationale}")
    lines += [f"   mistake: {mistake}" for mistake in step.common_mistakes]
    lines += [f"   {_transition_text(move)}" for move in step.transitions]
    return "\n".join(lines)


def _transition_text(move: Transition) -> str:
    cause = f'on "{move.when}" ' if move.exact else f"if {move.when} " if move.when else ""
    return f"{cause}-> {move.to}"
