"""mindpack.toml: bytes to typed settings, and edits that leave the rest of the file as it was."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, field

from mindpack.errors import InputError, UsageError
from mindpack.files import PathLike, decode_text, read_bytes
from mindpack.names import check_name, check_namespace
from mindpack.pack.ranges import ANY_VERSION
from mindpack.records.kinds import kinds_named
from mindpack.store.folder import MindFolder
from mindpack.text.line_ends import plain_text, saved_like
from mindpack.text.toml import parse_toml

T = TypeVar("T")

_HINT = "Correct that entry. docs/installing.md describes the file."
_HEADING = "# What this project wants from mindpack. Commit it, with mindpack.lock.\n"


class Wanted(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """An entry of [packs]. A bare string stands for its `version`."""

    version: str = ANY_VERSION
    #: The plural names of the kinds to import. None at all means every kind.
    scope: tuple[str, ...] = ()
    #: Where it comes from, if not from a registry: a pack's file, a folder or a git repository.
    source: str = ""


class RegistryEntry(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """An entry of [registries]."""

    url: str
    #: The fingerprint of the registry's root.
    root: str
    #: The namespaces that come from here, and from nowhere else.
    namespaces: tuple[str, ...] = ()


class RemoteRegistry(Struct, frozen=True):
    """A registry as a client knows it."""

    alias: str
    url: str
    #: The fingerprint of its root.
    root: str


class Sync(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, rename="kebab"):
    targets: tuple[str, ...] = ()
    #: The ids of the screening findings that the team lets into its files.
    allow: tuple[str, ...] = ()
    #: From a project of format 1 that shared only its packs. What a mind has when it first sees this stays there.
    packs_only: bool = False


class Settings(Struct, frozen=True):
    packs: dict[str, Wanted] = field(default_factory=dict)
    registries: dict[str, RegistryEntry] = field(default_factory=dict)
    sync: Sync = Sync()


class _Tables(Struct, forbid_unknown_fields=True):
    packs: dict[str, Any] = field(default_factory=dict)
    registries: dict[str, Any] = field(default_factory=dict)
    sync: Sync = Sync()


def check_alias(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", text):
        raise UsageError(f"{text[:80]!r} is not an alias.", "Use letters, digits, hyphens and underscores, as in: team")
    return text


def read_settings(data: bytes, name: PathLike = "mindpack.toml") -> Settings:
    """No bytes at all, as for a missing file, give the defaults. `name` is for messages."""
    settings = _tables(data, name)
    _check_registries(settings.registries, name)
    return settings


def _tables(data: bytes, name: PathLike) -> Settings:
    bare_name = re.search(rb"(?m)^[ \t]*[\w-]+/", data)
    hint = 'A pack\'s name needs quotes, as in: "acme/backend" = ">=1.0"' if bare_name else _HINT
    tables = _convert(parse_toml(data, name, hint), _Tables, str(name))
    packs = {pack: _wanted(pack, value, f"{name}, pack {pack!r}") for pack, value in tables.packs.items()}
    registries = {
        alias: _convert(value, RegistryEntry, f"{name}, registry {alias!r}")
        for alias, value in tables.registries.items()
    }
    return Settings(packs, registries, tables.sync)


def _check_registries(registries: dict[str, RegistryEntry], name: PathLike) -> None:
    owners: dict[str, str] = {}
    for alias, source in registries.items():
        try:
            check_alias(alias)
            namespaces = list(map(check_namespace, source.namespaces))
        except UsageError as error:
            raise InputError(f"{name}, registry {alias!r}: {error.message}", error.hint) from None
        for namespace in namespaces:
            if owners.setdefault(namespace, alias) != alias:
                raise InputError(
                    f"{name}: '{namespace}' is listed under both {owners[namespace]!r} and {alias!r}.",
                    "A namespace comes from one registry. Take it out of the other.",
                )


def _convert(value: Any, kind: type[T], where: str) -> T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{where}: {str(error).replace('`$.', '`')}.", _HINT) from None


def _wanted(pack: str, value: Any, where: str) -> Wanted:
    if isinstance(value, int | float):
        raise InputError(f"{where}: the version is a number, not text.", 'Put it in quotes, as in ">=1.0".')
    wanted = Wanted(value) if isinstance(value, str) else _convert(value, Wanted, where)
    try:
        check_name(pack)
        return Wanted(
            wanted.version,
            tuple(kind.plural for kind in kinds_named(wanted.scope)) if wanted.scope else (),
            wanted.source,
        )
    except UsageError as error:
        raise InputError(f"{where}: {error.message}", error.hint) from None


def edit_settings(
    data: bytes,
    name: PathLike = "mindpack.toml",
    *,
    packs: Mapping[str, Wanted | None] | None = None,
    registries: Mapping[str, RegistryEntry | None] | None = None,
    sync: Sync | None = None,
) -> bytes:
    """The file with these entries set, or deleted where one is None. Comments, order, BOM and line ends stay.

    If the file already says all this, the same bytes come back.
    """
    have = read_settings(data, name)
    edits: list[tuple[str, str, Wanted | RegistryEntry | None]] = [
        *(("registries", key, new) for key, new in (registries or {}).items() if have.registries.get(key) != new),
        *(("packs", key, new) for key, new in (packs or {}).items() if have.packs.get(key) != new),
    ]
    if not edits and sync in (None, have.sync):
        return data
    from tomlkit.exceptions import TOMLKitError

    wanted = Settings(_applied(have.packs, packs), _applied(have.registries, registries), sync or have.sync)
    text = decode_text(data, name) or _HEADING
    # tomlkit misplaces entries in some valid layouts, such as dotted keys, so its work is read back before it is kept.
    try:
        edited = _edited(plain_text(text), edits, None if sync == have.sync else sync)
        faithful = _tables(edited.encode(), name) == wanted
    except (TOMLKitError, InputError, ValueError, LookupError, RecursionError):
        faithful = False
    if not faithful:
        raise InputError(
            f"{name} is laid out in a way that cannot be edited safely.",
            "Put its entries under the headings [packs], [registries.ALIAS] and [sync], each heading once.",
        )
    return saved_like(edited.encode(), data)


def _applied(entries: dict[str, T], changes: Mapping[str, T | None] | None) -> dict[str, T]:
    return {key: value for key, value in {**entries, **(changes or {})}.items() if value is not None}


def _edited(text: str, edits: Iterable[tuple[str, str, Wanted | RegistryEntry | None]], sync: Sync | None) -> str:
    import tomlkit

    document: Any = tomlkit.parse(text)
    for section, key, new in edits:
        if section not in document:
            document[section] = tomlkit.table(is_super_table=section == "registries")
        table = document[section]
        if new is None:
            del table[key]
        elif isinstance(table.get(key), Mapping):
            _update(table[key], new)
        elif isinstance(new, Wanted) and not (new.scope or new.source):
            table[key] = new.version
        else:
            inline = section == "packs" or isinstance(table, tomlkit.items.InlineTable)
            table[key] = _update(tomlkit.inline_table() if inline else tomlkit.table(), new)
    if sync is not None:
        _update(document.setdefault("sync", tomlkit.table()), sync)
    edited: str = tomlkit.dumps(document)
    return edited


def _update(table: Any, value: Struct) -> Any:
    """Touches only the keys that differ, so that the others keep their spelling and comments."""
    for about in msgspec.structs.fields(value):
        new = getattr(value, about.name)
        plain = list(new) if isinstance(new, tuple) else new
        if table.get(about.encode_name, ...) != plain and (new != about.default or about.encode_name in table):
            table[about.encode_name] = plain
    return table


def load_settings(folder: MindFolder) -> Settings:
    """For a command that has no transaction."""
    folder.check_links()
    return read_settings(read_bytes(folder.settings) if folder.settings.exists() else b"", folder.settings)
