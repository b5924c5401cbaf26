"""Records as TOML, and the pack's own keys in pack.toml."""

from collections.abc import Callable
from typing import Any

import msgspec

from mindpack.errors import InputError, UsageError
from mindpack.names import check_name
from mindpack.pack.manifest import About
from mindpack.pack.ranges import ANY_VERSION
from mindpack.pack.requires import Requirement
from mindpack.records.kinds import LAYOUT, PROCEDURE, Data, Kind, kind_named, kind_of
from mindpack.records.model import File, Record, is_skill
from mindpack.records.reading import read_record
from mindpack.text.toml import parse_toml, toml_table, toml_value

MANIFEST_FILE = "pack.toml"

_REQUIRES_HINT = 'Write each as "acme/base" = ">=1", or as "acme/base" = { source = "git+URL", version = ">=1" }.'


class _Required(msgspec.Struct, forbid_unknown_fields=True):
    version: str = ANY_VERSION
    source: str = ""


#: Home fields that a project's own records may have. A pack leaves them out.
EXTRAS = ("is_foundational", "conflicts_with", "merged_from", "merged_fields", "ingested", "inherited", "origin")


def read_toml(
    text: str, name: str, is_manifest: bool, files_in: Callable[[str], tuple[File, ...]]
) -> tuple[Data, list[tuple[Record, Data, str]]]:
    """The pack's own keys, and each record with its extras and its skill's folder, whose files `files_in` gives."""
    about, records = {}, []
    for key, value in parse_toml(text.encode(), name).items():
        if is_manifest and key in About.__struct_fields__:
            about[key] = value
            continue
        kind = _kind_of_table(key, value, name)
        for number, data in enumerate(value, 1):
            where, extras, folder = f"{name}, {kind.name} {number}", {}, ""
            if isinstance(data, dict):
                extras = {field: data.pop(field) for field in EXTRAS if field in data}
                if kind is PROCEDURE and (folder := str(data.pop("folder", ""))):
                    if not (files := files_in(folder)):
                        raise InputError(f"{where}: there is no skill in {folder[:200]!r}.", "Correct its 'folder'.")
                    data["files"] = files
            records.append((read_record(kind, data, where, portable_only=True), extras, folder))
    return about, records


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


def read_about(head: Data, name: str) -> About:
    try:
        required = msgspec.convert(head.get("requires", {}), dict[str, str | _Required])
    except msgspec.ValidationError as error:
        raise InputError(f"{name}, [requires]: {error}.", _REQUIRES_HINT) from None
    try:
        requires = [
            str(Requirement(pack, one) if isinstance(one, str) else Requirement(pack, one.version, one.source))
            for pack, one in zip(map(check_name, required), required.values(), strict=True)
        ]
        return msgspec.convert(head | {"requires": requires}, About).checked()
    except msgspec.ValidationError as error:
        raise InputError(f"{name}: {error}.", 'Give name and version in quotes, as in version = "1.0".') from None
    except UsageError as error:
        raise InputError(f"{name}: {error.message}", error.hint) from None


def render_about(about: About) -> str:
    lines = [
        f'"{one.name}" = {toml_value({"source": one.source, "version": one.version} if one.source else one.version)}\n'
        for one in about.requirements
    ]
    head = toml_table("", msgspec.structs.asdict(about) | {"readme": "", "requires": "", "overrides": ""})
    return "".join([head, "\n[requires]\n", *lines]) if lines else head


def record_data(record: Record, folder: str = "") -> Data:
    """What TOML says of a record. A skill's files are in `folder`."""
    data = kind_of(record).export(record)
    if data.pop("files", None):
        data["folder"] = folder
    return {name: value for name, value in msgspec.to_builtins(data).items() if value not in ("", (), [])}


def render_record(record: Record) -> str:
    """One record's content, for a person to edit."""
    return toml_table("", {name: value for name, value in record_data(record).items() if name not in LAYOUT})


def parse_record(like: Record, text: str, name: str) -> Record:
    """The edited record, with the files that it had."""
    data = parse_toml(text.encode(), name)
    if is_skill(like):
        data["files"] = like.files
    return read_record(kind_of(like), data, name, portable_only=True)
