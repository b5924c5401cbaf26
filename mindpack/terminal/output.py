"""Showing results. All text reaches the terminal through here, where it is made inert."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import click
import msgspec

from mindpack.text.display import ACTIVE, inert

T = TypeVar("T")

#: Text, or text and the name of its style.
Part = str | tuple[str, str]

_STYLES: dict[str, dict[str, Any]] = {
    "good": {"fg": "green"},
    "bad": {"fg": "red"},
    "warn": {"fg": "yellow"},
    "id": {"fg": "cyan"},
    "bold": {"bold": True},
    "dim": {"dim": True},
}


def line(*parts: Part) -> str:
    """The parts, inert and styled, ready for `click.echo`."""
    return "".join(
        inert(part) if isinstance(part, str) else click.style(inert(part[0]), **_STYLES[part[1]]) for part in parts
    )


def say(*parts: Part, err: bool = False) -> None:
    click.echo(line(*parts), err=err)


def table(rows: Iterable[Sequence[str]], *, indent: str = "") -> None:
    """Aligned columns, the first one highlighted. Plain padding keeps long listings quick and easy to grep."""
    cells = [[inert(cell.replace("\n", " ")) for cell in row] for row in rows]
    widths = [min(48, max(map(len, column))) for column in zip(*cells, strict=True)]
    paint = click.style("{}", **_STYLES["id"]) if sys.stdout.isatty() else "{}"
    lines = ("  ".join([paint.format(row[0].ljust(widths[0])), *map(str.ljust, row[1:], widths[1:])]) for row in cells)
    if cells:
        click.echo("\n".join(indent + text.rstrip() for text in lines))


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("json"))


def interactive() -> bool:
    """Whether there is a person to ask."""
    return sys.stdin.isatty() and sys.stdout.isatty() and not wants_json()


def print_json(value: Any) -> None:
    data = msgspec.json.format(msgspec.json.encode(value, enc_hook=str), indent=2)
    if sys.stdout.isatty():
        data = re.sub(ACTIVE, _json_escape, data.decode()).encode()
    click.echo(data)


def _json_escape(match: re.Match[str]) -> str:
    units = match[0].encode("utf-16-be")
    return "".join(f"\\u{units[at : at + 2].hex()}" for at in range(0, len(units), 2))


def show(result: T, describe: Callable[[T], None], *, key: str | None = None) -> None:
    """Prints the result as JSON if --json was given, under `key` if it is a list, or else has `describe` tell it."""
    if wants_json():
        print_json(result if key is None else {key: result})
    else:
        describe(result)
