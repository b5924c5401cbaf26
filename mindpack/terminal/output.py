"""Showing results. All text reaches the terminal through here, where it is made inert."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import click
import msgspec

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
_ACTIVE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)


def inert(text: str) -> str:
    """Spells out the characters that could move the cursor, change direction or hide."""
    if text.isascii() and text.isprintable():
        return text
    return _ACTIVE.sub(lambda match: f"<U+{ord(match[0]):04X}>", text.replace("\r\n", "\n"))


def line(*parts: Part) -> str:
    """The parts, inert and styled, ready for `click.echo`."""
    return "".join(
        inert(part) if isinstance(part, str) else click.style(inert(part[0]), **_STYLES[part[1]]) for part in parts
    )


def say(*parts: Part, err: bool = False) -> None:
    click.echo(line(*parts), err=err)


def brief(text: str, width: int = 90) -> str:
    """The text on one line of at most this width, so that it cannot pose as a line of ours."""
    flat = " ".join(text[: width * 4].split())
    return flat if len(flat) <= width else f"{flat[: width - 3]}..."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def counts(by_kind: dict[str, int]) -> str:
    """As in "3 rules, 1 warning"."""
    return ", ".join(count(n, plural.removesuffix("s")) for plural, n in by_kind.items() if n) or "no records"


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
        data = _ACTIVE.sub(_json_escape, data.decode()).encode()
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
