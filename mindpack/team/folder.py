""".agents/mindpack: a pack source that nobody has signed. Each new record has a file of its own, so branches merge."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import msgspec
from msgspec import Struct

from mindpack.files import decode_text
from mindpack.pack.manifest import About
from mindpack.pack.requires import OVERRIDES, Override, read_override
from mindpack.records.kinds import Data, Kind, kind_named, kind_of
from mindpack.records.model import File, Record, is_skill
from mindpack.source.markdown import fixing_id, retitled
from mindpack.source.reader import is_override, read_folder, walk
from mindpack.source.skills import skill_of
from mindpack.source.toml import record_data
from mindpack.source.writer import document_text, skill_files
from mindpack.state.workspace import plain
from mindpack.store.transaction import Transaction
from mindpack.text.display import slug
from mindpack.text.line_ends import like
from mindpack.text.toml import toml_table, toml_value

#: A kind's name and a record's id.
Key = tuple[str, str]


class Own(Struct, frozen=True):
    """One of the team's records, with its portable fields alone, and the home fields that the team shares."""

    record: Record
    extras: Data


def key_of(record: Record) -> Key:
    return kind_of(record).name, record.id


def _digest(*identity: str) -> str:
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:6]


def _file_name(title: str, *identity: str) -> str:
    return f"{slug(title, 40) or 'record'}-{_digest(*identity)}.toml"


class Files(Protocol):
    def read(self, path: Path) -> bytes: ...
    def write(self, path: Path, data: bytes, *, executable: bool | None = None) -> None: ...
    def delete(self, path: Path) -> None: ...


class SourceFolder:
    """Change `own` and `overrides` in memory, then `save`."""

    #: Whether a reworded rule in Markdown gets a comment that keeps its id.
    fixes_ids = False

    def __init__(self, files: Files, root: Path, paths: Sequence[str], *, lenient: bool = False) -> None:
        self._disk, self._root = files, root
        self.own: dict[Key, Own] = {}
        #: By pack, then by the record's kind and its id in the pack.
        self.overrides: dict[str, dict[Key, Override]] = defaultdict(dict)
        self._files: dict[Key, str] = {}
        self._folders: dict[Key, str] = {}
        self._override_files: dict[tuple[str, Key], str] = {}
        contents = read_folder(root, [path for path in paths if not path.startswith(f"{OVERRIDES}/")], lenient=lenient)
        #: The pack's own keys.
        self.about = contents.about
        for one in contents.records:
            record = one.record
            if key_of(record) in self.own:
                # Two branches have each shared a record under this id.
                record = kind_of(record).with_id(record, f"{record.id}-{_digest(one.file)}")
            self.own[key_of(record)] = Own(record, one.extras)
            self._files[key_of(record)], self._folders[key_of(record)] = one.file, one.folder
        for path in paths:
            if is_override(path):
                self._read_override(path)
        self._own_before = dict(self.own)
        self._overrides_before = {
            (pack, key): one for pack, by_key in self.overrides.items() for key, one in by_key.items()
        }

    def _read_override(self, path: str) -> None:
        file = self._root / path
        override = read_override(self._disk.read(file), file)
        key = override.kind, override.id
        self.overrides[override.pack][key] = override
        self._override_files[override.pack, key] = path

    def file_of(self, key: Key) -> str:
        return self._files[key]

    def save(self) -> None:
        self._save_overrides()
        changed = [key for key in {*self.own, *self._own_before} if self.own.get(key) != self._own_before.get(key)]
        by_file: dict[str, list[Key]] = defaultdict(list)
        for key in sorted(changed):
            if self._folders.get(key) == self._files.get(key, "") != "" or not self._files.get(key):
                self._files[key] = self._home_for(key)
            self._save_skill(key)
            if self._files[key].endswith(".toml") or not self._folders.get(key):
                by_file[self._files[key]].append(key)
        for file, keys in by_file.items():
            if file.endswith(".toml"):
                self._save_toml(file, keys)
            else:
                self._save_document(file)

    def _home_for(self, key: Key) -> str:
        """A skill needs no TOML if its folder says it all. Other records of one document share a file."""
        own, kind = self.own.get(key), kind_named(key[0])
        if own is None:
            return self._files[key]
        record = own.record
        if is_skill(record):
            folder = self._folders[key] = self._folders.get(key) or f"skills/{record.name}"
            if own == Own(skill_of(record.name, record.files, folder), {}):
                return folder
        if record.document and not record.inherited:
            return f"{kind.plural}/{_file_name(record.document, record.document)}"
        return f"{kind.plural}/{_file_name(record.headline or record.claim, record.id, record.claim)}"

    def _save_skill(self, key: Key) -> None:
        def files(own: Own | None) -> list[File]:
            record = own and own.record
            return skill_files(record, self._folders[key]) if is_skill(record) else []

        for file in files(self._own_before.get(key)):
            self._disk.delete(self._root / file.path)
        for file in files(self.own.get(key)):
            self._disk.write(self._root / file.path, file.content, executable=file.executable)

    def _table(self, key: Key, own: Own | None = None) -> str:
        own = own or self.own[key]
        return toml_table(kind_named(key[0]).plural, record_data(own.record, self._folders.get(key, "")) | own.extras)

    def _save_toml(self, file: str, keys: list[Key]) -> None:
        path, inside = self._root / file, [key for key in self.own if self._files.get(key) == file]
        old = decode_text(self._disk.read(path), path)
        if old.strip() and old.replace("\r\n", "\n") != self._rendered_before(file):
            self._write(path, self._edited(old, keys))
        else:
            inside.sort(key=lambda key: self.own[key].record.place)
            self._write(path, "\n".join(map(self._table, inside)))

    def _rendered_before(self, file: str) -> str:
        olds = [(key, own) for key, own in self._own_before.items() if self._files.get(key) == file]
        olds.sort(key=lambda entry: entry[1].record.place)
        return "\n".join(self._table(key, own) for key, own in olds)

    def _edited(self, text: str, keys: list[Key]) -> str:
        """A file that a person wrote keeps its comments, and the spelling of each field that stays."""
        import tomlkit

        document: Any = tomlkit.parse(text)
        for key in keys:
            kind = kind_named(key[0])
            tables = [document[name] for name in document if isinstance(document[name], list) and _is_of(name, kind)]
            found = [
                (rows, at) for rows in tables for at, row in enumerate(rows) if str(row.get(kind.id_field)) == key[1]
            ]
            if key not in self.own:
                for rows, at in found:
                    del rows[at]
                continue
            new: Any = tomlkit.parse(self._table(key))[kind.plural]
            if not found:
                document.setdefault(kind.plural, tomlkit.aot()).append(new[0])
            for row in (rows[at] for rows, at in found):
                was = self._own_before[key]
                old = tomlkit.parse(self._table(key, was)).unwrap()[kind.plural][0]
                for name in {*row} & {*old} - {*new[0]}:
                    del row[name]
                row.update({name: value for name, value in new[0].items() if old.get(name) != value})
        edited: str = tomlkit.dumps(document)
        return edited

    def _save_document(self, file: str) -> None:
        """Markdown is written again in place. What it has no way to say moves to TOML, and keeps its place."""
        keys = [key for key in self.own if self._files.get(key) == file]
        stay = []
        for key in keys:
            own, old = self.own[key], self._own_before[key]
            kind = kind_of(own.record)
            reworded = retitled(old.record, {"statement": getattr(own.record, "statement", "")})
            if own.extras or any(
                reworded.get(name) != getattr(own.record, name) for name in kind.differing(old.record, own.record)
            ):
                self._files[key] = self._home_for(key)
            else:
                stay.append(fixing_id(own.record) if self.fixes_ids and own != old else own.record)
        frames = [
            old.record.frame
            for key, old in self._own_before.items()
            if old.record.document == file and old.record.frame
        ]
        if stay and frames:
            stay[0] = msgspec.structs.replace(stay[0], frame=frames[0])
        self._write(self._root / file, document_text(stay) if stay else "")
        for home in {self._files[key] for key in keys} - {file}:
            self._save_toml(home, [key for key in keys if self._files[key] == home])

    def _save_overrides(self) -> None:
        now = {(pack, key): one for pack, by_key in self.overrides.items() for key, one in by_key.items()}
        for pack, key in sorted({*now, *self._overrides_before}):
            if (one := now.get((pack, key))) != self._overrides_before.get((pack, key)):
                file = self._override_files.get((pack, key)) or f"{OVERRIDES}/{pack}/{_file_name(key[1], *key)}"
                self._write(self._root / file, override_text(one) if one else "")

    def _write(self, path: Path, text: str) -> None:
        if not text.strip():
            self._disk.delete(path)
        else:
            self._disk.write(path, like(text.encode(), self._disk.read(path)))


class TeamFolder(SourceFolder):
    fixes_ids = True

    def __init__(self, transaction: Transaction) -> None:
        super().__init__(transaction, transaction.folder.team, list(walk(transaction.folder.team)))


def _is_of(name: str, kind: Kind) -> bool:
    return name not in About.__struct_fields__ and kind_named(name) is kind


def override_text(override: Override) -> str:
    data = plain(override)
    sides = {name: data.pop(name) for name in ("now", "was") if name in data}
    lines = (
        f"\n[{name}]\n" + "".join(f"{key} = {toml_value(value)}\n" for key, value in side.items())
        for name, side in sides.items()
    )
    return toml_table("", data) + "".join(lines)
