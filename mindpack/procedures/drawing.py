"""Pictures of a procedure's graph: plain text, Mermaid, and the geometry for an SVG."""

import heapq
import re
from itertools import count

from msgspec import Struct

from mindpack.records.graph import ANY, STOP, Graph, Move
from mindpack.text.display import brief

#: Geometry is in pixels, for a monospaced font of this size.
FONT_SIZE = 13
_CHARACTER, _LINE, _PADDING, _GAP, _LANE = 8, 20, 10, 28, 14
_LONGEST_LINE = 64
#: Columns of text in a box that fits a phone.
NARROW = 26
_ANY_STEP = "any step"
_NOT_PLAIN = re.compile(r"[^\w ,.'?-]|_")


class Label(Struct, frozen=True, gc=False):
    """A line of text. `y` is its baseline."""

    x: int
    y: int
    text: str


class Box(Struct, frozen=True):
    #: "start", "step", "stop" or "any".
    role: str
    x: int
    y: int
    width: int
    height: int
    title: tuple[Label, ...]
    #: The start of the step's action, then each move that has a cause or leaves by the side.
    lines: tuple[Label, ...]


class Arrow(Struct, frozen=True):
    """A polyline with its head at the last point."""

    move: Move
    points: tuple[tuple[int, int], ...]


class Diagram(Struct, frozen=True):
    width: int
    height: int
    boxes: tuple[Box, ...]
    arrows: tuple[Arrow, ...]


def _flat(text: str) -> str:
    return " ".join(text.split())


def move_text(move: Move) -> str:
    return _flat(f"{move.cause or 'next'} -> {move.to}")


def as_text(graph: Graph) -> str:
    lines = []
    for name, step in graph.steps.items():
        if graph.branches:
            lines.append(f"[{_flat(name)}]{' (start)' if name == graph.start else ''} {_flat(step.action)}")
            last = len(graph.moves[name]) - 1
            lines += [f"  {'`' if at == last else '|'}- {move_text(move)}" for at, move in enumerate(graph.moves[name])]
        else:
            lines.append(f"{_flat(name)}. {_flat(step.action)}")
    if graph.anywhere:
        lines += [f"From {_ANY_STEP}:", *(f"  {move_text(move)}" for move in graph.anywhere)]
    if graph.procedure.invariants:
        lines += ["Always:", *(f"  - {_flat(text)}" for text in graph.procedure.invariants)]
    return "\n".join(lines)


def as_mermaid(graph: Graph) -> str:
    """A flowchart. Nodes have ids of ours, and every symbol in a label is an entity, so text can't become syntax."""
    ids = {name: f"s{number}" for number, name in enumerate(graph.steps, 1)} | {STOP: "stop", ANY: "any"}
    moves = [move for own in (*graph.moves.values(), graph.anywhere) for move in own if graph.leads_somewhere(move)]
    lines = ["flowchart TD", f'start(["start"]) --> {ids[graph.start]}']
    lines += [
        f'{ids[name]}["{_entities(step.name or brief(step.action, _LONGEST_LINE))}"]'
        for name, step in graph.steps.items()
    ]
    if any(move.to == STOP for move in moves):
        lines.append('stop(["stop"])')
    if graph.anywhere:
        lines.append(f'any{{{{"{_ANY_STEP}"}}}}')
    for move in moves:
        label = f'|"{_entities(move.cause)}"|' if move.cause else ""
        lines.append(f"{ids[move.source]} {'-.->' if move.source == ANY else '-->'}{label} {ids[move.to]}")
    return "\n    ".join(lines)


def _entities(text: str) -> str:
    return _NOT_PLAIN.sub(lambda match: f"#{ord(match[0])};", _flat(text)) or " "


def layout(graph: Graph, columns: int = _LONGEST_LINE) -> Diagram:
    """One box a layer, top down. A move to the next box goes straight down, and any other through a lane at the right.

    Conditions are written inside the box that they leave, so no arrow crosses a box or a label. Texts are not escaped.
    They wrap at `columns`, of which a wide character takes two.
    """
    from rich.cells import cell_len

    moves = {name: [move for move in own if graph.leads_somewhere(move)] for name, own in graph.moves.items()}
    if any(move.to == STOP for own in (*moves.values(), graph.anywhere) for move in own):
        moves[STOP] = []
    if graph.anywhere:
        moves[ANY] = [move for move in graph.anywhere if graph.leads_somewhere(move)]
    below = dict(zip(moves, list(moves)[1:], strict=False))
    titles = {name: _wrapped(_ANY_STEP if name == ANY else brief(name, _LONGEST_LINE), columns) for name in moves}
    texts = {
        name: [*((line, None) for line in titles[name]), *_texts(graph, name, own, below.get(name), columns)]
        for name, own in moves.items()
    }
    longest = max((cell_len(text) for lines in texts.values() for text, _ in lines), default=0)
    width = 2 * _PADDING + _CHARACTER * longest
    boxes: dict[str, Box] = {}
    arrows, sideways = [], []
    top, middle, right = _PADDING, _PADDING + width // 2, _PADDING + width
    for name, lines in texts.items():
        labels = [Label(2 * _PADDING, top + _LINE * row, text) for row, (text, _) in enumerate(lines, 1)]
        height = _LINE * len(lines) + _PADDING
        role = {STOP: "stop", ANY: "any", graph.start: "start"}.get(name, "step")
        named = len(titles[name])
        boxes[name] = Box(role, _PADDING, top, width, height, tuple(labels[:named]), tuple(labels[named:]))
        top += height + _GAP
        if down := next((move for move in moves[name] if move.to == below.get(name)), None):
            arrows.append(Arrow(down, ((middle, top - _GAP), (middle, top))))
        for label, (_, move) in zip(labels, lines, strict=True):
            if move is not None and move.to != below.get(name):
                sideways.append((move, label.y - FONT_SIZE // 3))
    spans = [(start, boxes[move.to].title[0].y - FONT_SIZE // 3) for move, start in sideways]
    lanes = _lanes(spans)
    for (move, _), (start, end), lane in zip(sideways, spans, lanes, strict=True):
        x = right + _LANE * (lane + 2)
        arrows.append(Arrow(move, ((right, start), (x, start), (x, end), (right, end))))
    total = right + _LANE * (max(lanes, default=-2) + 2) + _PADDING
    return Diagram(total, max(top - _GAP, 0) + _PADDING, tuple(boxes.values()), tuple(arrows))


def _texts(
    graph: Graph, name: str, moves: list[Move], below: str | None, columns: int
) -> list[tuple[str, Move | None]]:
    """A move's arrow leaves from the last of its lines."""
    lines: list[tuple[str, Move | None]] = []
    if name in graph.steps:
        lines += [(line, None) for line in _wrapped(brief(graph.steps[name].action, _LONGEST_LINE), columns)]
    for move in moves:
        if move.cause or move.to != below or len(moves) > 1:
            *first, last = _wrapped(f"{brief(move.cause, _LONGEST_LINE)} → {brief(move.to, _LONGEST_LINE)}", columns)
            lines += [*((line, None) for line in first), (last, move)]
    return lines


def _wrapped(text: str, columns: int) -> list[str]:
    from rich.cells import cell_len, chop_cells

    lines: list[str] = []
    for word in (piece for whole in text.split() for piece in chop_cells(whole, columns)):
        if lines and cell_len(f"{lines[-1]} {word}") <= columns:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines or [""]


def _lanes(spans: list[tuple[int, int]]) -> list[int]:
    """A lane for each vertical span, such that no two spans in a lane overlap."""
    lanes = [0] * len(spans)
    busy: list[tuple[int, int]] = []
    free: list[int] = []
    fresh = count()
    for index in sorted(range(len(spans)), key=lambda index: sorted(spans[index])):
        low, high = sorted(spans[index])
        while busy and busy[0][0] < low:
            heapq.heappush(free, heapq.heappop(busy)[1])
        lanes[index] = heapq.heappop(free) if free else next(fresh)
        heapq.heappush(busy, (high, lanes[index]))
    return lanes
