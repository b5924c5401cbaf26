"""A procedure as a graph: its states and moves, what is wrong with them, and where a list of events leads.

The first step is the start. A move to `STOP` ends the procedure. If no step has transitions, the steps are a chain:
each leads to the next, and the last one stops. The procedure's own transitions hold in every state.
"""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from mindpack.errors import InputError
from mindpack.records.kinds import PROCEDURE, Knowledge
from mindpack.records.model import Procedure, Record, Step, Transition

#: The target of a transition that ends the procedure.
STOP = "stop"
#: The source of a move that is legal in every state.
ANY = "*"
#: In an exact event, this stands for any text between what comes before it and what comes after.
GAP = " ... "

_ONWARD = ("next", "done")
_SHOWN = 10


class Move(Struct, frozen=True, gc=False):
    source: str
    to: str
    when: str = ""
    exact: bool = False

    @property
    def cause(self) -> str:
        """As in `on "PING"` or `if the tests pass`. Empty for a move that simply comes next."""
        return f'on "{self.when}"' if self.exact else f"if {self.when}" if self.when else ""


class Problem(Struct, frozen=True, gc=False):
    #: "missing-target", "unreachable", "no-way-on", "duplicate-name", "reserved-name", "empty-event" or "ambiguous".
    code: str
    step: str
    message: str


class Turn(Struct, frozen=True, gc=False):
    """One event, and the move that it caused, if any."""

    event: str
    move: Move | None


class Replay(Struct, frozen=True):
    #: The current step's name, or `STOP`.
    state: str
    step: Step | None
    #: The moves that are legal now.
    moves: tuple[Move, ...]
    #: The transition that ended the procedure, if one did.
    stopped_by: Move | None
    turns: tuple[Turn, ...]
    invariants: tuple[str, ...]


class Graph:
    """Any procedure has a graph, valid or not. A step without a name goes by its number."""

    def __init__(self, procedure: Procedure) -> None:
        self.procedure = procedure
        ordered = sorted(procedure.steps, key=lambda step: step.order)
        numbered = len({step.order for step in ordered}) == len(ordered)
        self.steps: dict[str, Step] = {}
        self._spellings: dict[str, str] = {_plain(STOP): STOP}
        self._misnamed: list[Problem] = []
        for place, step in enumerate(ordered, 1):
            self._add(step.name.strip() or str(step.order if numbered else place), step)
        if numbered:
            for name, step in self.steps.items():
                self._spellings.setdefault(str(step.order), name)
        names = list(self.steps)
        self.start = names[0] if names else STOP
        self.branches = bool(procedure.transitions) or any(step.transitions for step in ordered)
        self.anywhere = self._moves(ANY, procedure.transitions)
        #: Each step's own moves.
        self.moves = {name: self._moves(name, step.transitions) for name, step in self.steps.items()}
        if not any(self.moves.values()):
            self.moves = {name: (Move(name, to),) for name, to in zip(names, [*names[1:], STOP], strict=False)}

    def _add(self, name: str, step: Step) -> None:
        if _plain(name) in (STOP, ANY):
            self._misnamed.append(Problem("reserved-name", name, f"a step cannot be named '{name}'"))
        elif _plain(name) in self._spellings:
            self._misnamed.append(Problem("duplicate-name", name, f"two steps are named '{name}'"))
        while _plain(name) in self._spellings or name == ANY:
            name = f"{name} ({len(self.steps) + 1})"
        self._spellings[_plain(name)] = name
        self.steps[name] = step

    def _moves(self, source: str, transitions: Iterable[Transition]) -> tuple[Move, ...]:
        return tuple(
            Move(source, self._spellings.get(_plain(move.to), move.to), move.when.strip(), move.exact)
            for move in transitions
        )

    def leads_somewhere(self, move: Move) -> bool:
        return move.to == STOP or move.to in self.steps

    def legal(self, state: str) -> tuple[Move, ...]:
        """The step's own moves, which take precedence, then those of every state."""
        return (*self.moves[state], *self.anywhere) if state in self.steps else ()

    def problems(self) -> list[Problem]:
        """Nothing for a chain, whose steps may share a name since no move depends on it."""
        if not self.branches:
            return []
        found = list(self._misnamed)
        for source, moves in (*self.moves.items(), (ANY, self.anywhere)):
            found += self._bad_moves(source, moves)
        reached = self._reachable()
        escapes = {move.to for move in self.anywhere}
        for name, moves in self.moves.items():
            if name not in reached:
                found.append(Problem("unreachable", name, f"no path from '{self.start}' reaches step '{name}'"))
            if all(move.to == name for move in moves) and escapes <= {name}:
                found.append(Problem("no-way-on", name, f"step '{name}' leads to no other step and does not stop"))
        return found

    def _bad_moves(self, source: str, moves: Sequence[Move]) -> Iterable[Problem]:
        place = "a transition from any step" if source == ANY else f"step '{source}'"
        targets: dict[tuple[str, bool], str] = {}
        for move in moves:
            if not self.leads_somewhere(move):
                yield Problem("missing-target", source, f"{place} goes to '{move.to}', which is not a step")
            if move.exact and not move.when:
                yield Problem("empty-event", source, f"{place} has an exact event with no text")
            elif targets.setdefault((move.when, move.exact), move.to) != move.to:
                yield Problem("ambiguous", source, f"{place} goes two ways {move.cause or 'with no condition'}")

    def _reachable(self) -> set[str]:
        reached: set[str] = set()
        pending = [self.start, *(move.to for move in self.anywhere)]
        while pending:
            if (name := pending.pop()) not in reached:
                reached.add(name)
                pending += [move.to for move in self.moves.get(name, ())]
        return reached

    def replay(self, events: Iterable[str]) -> Replay:
        """Where the events lead from the start. One that causes no legal move leaves the state as it is."""
        state, last = self.start, None
        turns = []
        for event in events:
            move = _caused(self.legal(state), event.strip())
            turns.append(Turn(event, move))
            if move is not None:
                state, last = move.to, move
        stopped_by = last if state == STOP else None
        invariants = self.procedure.invariants
        return Replay(state, self.steps.get(state), self.legal(state), stopped_by, tuple(turns), invariants)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _caused(moves: Sequence[Move], event: str) -> Move | None:
    """An exact event must be given to the letter. A condition is given in its own words, or by its target's name."""
    if exact := next((move for move in moves if move.exact and _is_event(move.when, event)), None):
        return exact
    words = _plain(event).rstrip(".")
    judged = [move for move in moves if not move.exact]
    for move in judged:
        condition = _plain(move.when).rstrip(".")
        if words in ((condition, f"if {condition}") if condition else _ONWARD):
            return move
    named = [move for move in judged if _plain(move.to) == words]
    if not named:
        return None
    # The name alone doesn't tell which of several conditions held.
    return Move(named[0].source, named[0].to, " or ".join(move.when for move in named if move.when))


def _is_event(pattern: str, event: str) -> bool:
    before, gap, after = pattern.partition(GAP)
    if not gap:
        return event == pattern
    return len(event) >= len(before) + len(after) and event.startswith(before) and event.endswith(after)


def check_procedure(record: Record, where: str = "") -> None:
    """Refuses a procedure whose graph is not valid. Any other record passes. `where` names its place in the error."""
    if not isinstance(record, Procedure):
        return
    if not (record.transitions or any(step.transitions for step in record.steps)):
        return
    if problems := Graph(record).problems():
        lines = [f"  {problem.message}" for problem in problems[:_SHOWN]]
        if len(problems) > _SHOWN:
            lines.append(f"  and {len(problems) - _SHOWN:,} more")
        raise InputError(
            "\n".join([f"{where + ': ' if where else ''}Procedure {record.id} has faulty transitions:", *lines]),
            f'Each step needs a transition to the name of another step, or to = "{STOP}" to end there.',
            problems=problems,
        )


def check_procedures(knowledge: Knowledge) -> None:
    for record in knowledge.get(PROCEDURE, ()):
        check_procedure(record)
