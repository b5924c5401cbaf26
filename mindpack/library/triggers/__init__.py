"""The triggers of the core's warnings. docs/triggers.md describes the shorthands of the files in this folder."""

import re
from pathlib import Path
from typing import Any

import msgspec

from mindpack.records.model import Trigger
from mindpack.text.toml import parse_toml


def read_triggers() -> dict[str, tuple[Trigger, ...]]:
    """By warning id. Their examples are left to the tests and to `library build`, so that installing stays quick."""
    files = {path.stem: parse_toml(path.read_bytes(), path) for path in sorted(Path(__file__).parent.glob("*.toml"))}
    shared = files.pop("shared")
    return {
        warning_id: tuple(_written_out(table, shared) for table in tables)
        for file in files.values()
        for warning_id, tables in file.items()
    }


def _written_out(table: dict[str, Any], shared: dict[str, Any]) -> Trigger:
    def expanded(pattern: str) -> str:
        return re.sub(r"\{\{(\w+)\}\}", lambda name: shared["patterns"][name[1]], pattern)

    excuses = []
    if "unless_anywhere" in table:
        excuses.append(rf"\A(?s:.*)(?:{table.pop('unless_anywhere')})(?s:.*)")
    if "unless" in table:
        excuses.append(table["unless"])
    table["unless"] = expanded("|".join(excuses))
    table["match"] = expanded("|".join(f"(?:{spelling})" for spelling in table["match"]))
    table["paths"] = [glob for name in table.get("paths", ()) for glob in shared["paths"].get(name, [name])]
    return msgspec.convert(table, Trigger)
