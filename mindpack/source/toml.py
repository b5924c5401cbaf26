"""A pack's source, for people to read and review: pack.toml, and records in any other TOML files."""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from mindpack.errors import InputError, UsageError
from mindpack.pack.manifest import About
from mindpack.records.kinds import KINDS, Data, Kind, Knowledge, kind_named, kind_of
from mindpack.records.model import Record
from mindpack.records.reading import read_record
from mindpack.text.toml import parse_toml, toml_value

MANIFEST_FILE = "pack.toml"


def parse_source(
    files: Mapping[str, str], folder: str, check: Callable[[Record, str], None] = lambda record, file: None
) -> tuple[About, Knowledge]:
    """`files` maps each path below the folder to its text. `check` sees each record with the name of its file."""
    if MANIFEST_FILE not in files:
        raise InputError(f"{folder} has no {MANIFEST_FILE}.", 'Add one with name = "acme/backend" and version = "1.0".')
    found: dict[Kind, dict[str, tuple[Record, str]]] = {kind: {} for kind in KINDS}
    head: Data = {}
    for path, text in sorted(files.items()):
        name = f"{folder}/{path}"
        for key, value in parse_toml(text.encode(), name).items():
            if path == MANIFEST_FILE and key in About.__struct_fields__:
                head[key] = value
                continue
            kind = _kind_of_table(key, value, name)
            for number, data in enumerate(value, 1):
                record = read_record(kind, data, f"{name}, {kind.name} {number}", portable_only=True)
                check(record, name)
                if record.id in found[kind]:
                    raise InputError(
                        f"{name}, {kind.name} {number}: the id {record.id} is also in {found[kind][record.id][1]}.",
                        "Give each record its own id.",
                    )
                found[kind][record.id] = record, name
    about = _about(head, f"{folder}/{MANIFEST_FILE}")
    return about, {kind: [record for record, _ in records.values()] for kind, records in found.items()}


def _kind_of_table(key: str, value: Any, name: str) -> Kind:
    hint = "Each record goes under [[rules]], [[warnings]], [[procedures]] or [[doubts]]."
    if name.endswith(MANIFEST_FILE):
        hint += f" The pack's own keys are: {', '.join(About.__struct_fields__)}."
    try:
        kind = kind_named(key)
    except UsageError:
        raise InputError(f"{name}: unknown key '{key}'.", hint) from None
    if not isinstance(value, list):
        raise InputError(f"{name}: '{key}' is not a list of records.", hint)
    return kind


def _about(head: Data, name: str) -> About:
    try:
        return msgspec.convert(head, About).checked()
    except msgspec.ValidationError as error:
        raise InputError(f"{name}: {error}.", 'Give name and version in quotes, as in version = "1.0".') from None
    except UsageError as error:
        raise InputError(f"{name}: {error.message}", error.hint) from None


def render_source(about: About, knowledge: Knowledge) -> dict[str, str]:
    """The files of a source folder, which `parse_source` reads back as the same knowledge."""
    files = {MANIFEST_FILE: _table("", msgspec.structs.asdict(about))}
    for kind, records in knowledge.items():
        if records:
            files[f"{kind.plural}.toml"] = "\n".join(_table(kind.plural, kind.export(record)) for record in records)
    return files


def render_record(record: Record) -> str:
    """One record's portable fields, for a person to edit."""
    return _table("", kind_of(record).export(record))


def parse_record(kind: Kind, text: str, name: str) -> Record:
    return read_record(kind, parse_toml(text.encode(), name), name, portable_only=True)


def _table(path: str, data: Data) -> str:
    """One table and those inside it. Laid out here because building a tomlkit document is far slower."""
    lines = [f"[[{path}]]\n"] if path else []
    inner = []
    for key, value in data.items():
        if key in ("steps", "transitions"):
            inner += [f"\n{_table(f'{path}.{key}'.lstrip('.'), item)}" for item in msgspec.to_builtins(value)]
        elif value not in ("", (), []) or key in ("action", "to"):
            lines.append(f"{key} = {toml_value(value)}\n")
    return "".join(lines + inner)
