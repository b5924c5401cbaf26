"""Skills that are made from records. A chain of steps is one. A graph is a router, and a skill for each state."""

import hashlib
import re
from collections.abc import Container, Iterable

from mindpack.records.graph import GAP, STOP, Graph, Move
from mindpack.records.model import Procedure, Step
from mindpack.sync.entries import cause_text, scope_text
from mindpack.sync.escaping import escaped, inline, item, quoted, without_commands
from mindpack.text.display import slug

#: Every name of ours starts with this, so that it can't shadow a team's own.
PREFIX = "mindpack"

_DESCRIPTION_CHARS = 1000
_NAME = re.compile(rf"{PREFIX}(?:-[a-z0-9]+)+")


def short_digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:6]


def skill_text(name: str, description: str, body: str, *, manual: bool = False) -> str:
    flat = inline(description).translate(str.maketrans("<>`", "‹›'"))[:_DESCRIPTION_CHARS]
    front = [f"name: {name}", f"description: {quoted(flat)}"]
    if manual:
        front.append("disable-model-invocation: true")
    return "\n".join(["---", *front, "---", "", without_commands(body), ""])


def skills_of(procedure: Procedure, owner: str, taken: Container[str]) -> dict[str, str]:
    """Each SKILL.md by the skill's name, which is none of `taken`. `owner` is its pack and version, if any."""
    graph, title = Graph(procedure), inline(procedure.name or procedure.id)
    base = f"{PREFIX}-{slug(procedure.name, 26) or short_digest(procedure.id)}"
    names = _state_names(graph, base)
    if any(name in taken for name in (base, *names.values())):
        base = f"{base}-{short_digest(procedure.id)}"
        names = _state_names(graph, base)
    about = " ".join(filter(None, (owner and f"Inherited from {owner}.", scope_text(procedure))))
    always = _section("Always", _bullets(procedure.invariants))
    anywhere = _section("From any state", _moves(graph.anywhere, names))
    parts = [f"# {title}", about, _section("Purpose", procedure.description), always]
    if graph.branches:
        start = f"Begin with the skill `{names[graph.start]}`. Each state is a skill that is complete by itself."
        parts += _section("Map", f"{start}\n\n{_map(graph, names)}"), anywhere, _gap_note(graph)
    else:
        parts += (part for number, step in enumerate(graph.steps.values(), 1) for part in _step(f"Step {number}", step))
    skills = {base: (" ".join((f"{title[:200]}.", procedure.description, *procedure.when)), parts)}
    for state, name in names.items():
        step = graph.steps[state]
        carry = (
            f"Tell the next state that you come from **{inline(state)}**, which move you took and what this state "
            "produced. If you stop, say which move stopped you. If no move applies, stay in this state."
        )
        parts = [f"# {title}: {inline(state)}", about, f"The skill `{base}` has the whole map.", *_step("Do", step)]
        parts += always, _section("Next", _moves(graph.moves[state], names)), anywhere
        parts += _section("Carry forward", carry), _gap_note(graph)
        skills[name] = f"State {state[:60]} of {title[:200]}. Use when {base} leads here. {step.action}", parts
    manual = procedure.effective_activation == "manual"
    return {
        name: skill_text(name, description, "\n\n".join(map(escaped, filter(None, parts))), manual=manual)
        for name, (description, parts) in skills.items()
    }


def _state_names(graph: Graph, base: str) -> dict[str, str]:
    names = {state: f"{base}-{slug(state, 19)}" for state in graph.steps if graph.branches}
    if len(set(names.values())) == len(names) and all(map(_NAME.fullmatch, names.values())):
        return names
    return {state: f"{base}-{number}-{slug(state, 12)}".strip("-") for number, state in enumerate(names, 1)}


def _section(heading: str, text: str) -> str:
    return f"## {heading}\n\n{text.strip()}" if text.strip() else ""


def _bullets(texts: Iterable[str]) -> str:
    return "\n".join(item("-", text) for text in texts)


def _step(heading: str, step: Step) -> list[str]:
    mistakes = _section(f"{heading}: common mistakes", _bullets(step.common_mistakes))
    return [_section(heading, step.action), _section(f"{heading}: why", step.rationale), mistakes]


def _moves(moves: Iterable[Move], names: dict[str, str]) -> str:
    return _bullets(f"{'Stop' if m.to == STOP else f'Use the skill `{names[m.to]}`'}{cause_text(m)}" for m in moves)


def _map(graph: Graph, names: dict[str, str]) -> str:
    return _bullets(
        f"**{inline(state)}** (`{name}`)\n{_moves(graph.moves[state], names)}" for state, name in names.items()
    )


def _gap_note(graph: Graph) -> str:
    gaps = any(move.exact and GAP in move.when for state in graph.steps for move in graph.legal(state))
    return _section("Exact events", "In an exact event, `...` stands for any text.") if gaps else ""
