"""What a team has decided about one record of a pack, and what the record then is."""

import hashlib
from collections.abc import Iterable, Mapping

import msgspec

from mindpack.errors import InputError
from mindpack.merge.fields import merge_files
from mindpack.merge.following import follow
from mindpack.pack.requires import Override
from mindpack.records.kinds import Data, Kind, kind_of
from mindpack.records.model import File, Procedure, Record, Rule
from mindpack.records.reading import read_record
from mindpack.screen.scan import redact, redacted
from mindpack.state.workspace import plain

#: Home fields that are the team's to set on an inherited record.
MARKS = ("resolved", "is_foundational", "conflicts_with")


def changed_fields(kind: Kind, published: Record, base: Record | None, mine: Record) -> tuple[Data, Data]:
    """`now` and `was`. Of a skill's folder they hold only the files that differ."""
    names = kind.differing(published, mine)
    now: Data = {name: plain(getattr(mine, name)) for name in names}
    # An edit may be there to take a secret out.
    was: Data = {name: plain(getattr(redacted(base or published), name)) for name in names}
    if isinstance(mine, Procedure) and isinstance(grown_from := base or published, Procedure) and "files" in names:
        now["files"] = [_file_data(file) for file in mine.files if file not in grown_from.files]
        was["files"] = [_file_data(file) for file in grown_from.files if file not in mine.files]
        if isinstance(published, Procedure) and published.files != grown_from.files:
            now["files"], was["files"] = list(map(_file_data, mine.files)), list(map(_file_data, grown_from.files))
    return now | {name: plain(getattr(mine, name)) for name in MARKS if getattr(mine, name)}, was


def _file_data(file: File) -> Data:
    data: Data = plain(file)
    if file.text is not None and file.text.encode() == file.content and data.pop("content", None):
        data["text"] = file.text
    return data


def _files(rows: Iterable[Data]) -> list[File]:
    return [msgspec.convert(row | ({"content": row["text"].encode()} if "text" in row else {}), File) for row in rows]


def overridden(kind: Kind, record: Record, override: Override) -> tuple[Record, list[str]]:
    """The record with the team's changes, and the fields that its pack has since changed too."""
    now, disputed = dict(override.now), []
    where = f"The override of {override.pack}:{override.id}"
    if isinstance(record, Procedure) and "files" in now:
        try:
            old, new = _files(override.was.get("files", ())), _files(now["files"])
        except (msgspec.ValidationError, TypeError, AttributeError) as error:
            raise InputError(f"{where} has a faulty file: {error}.", "Correct it, or delete it.") from None
        touched = {file.path for file in (*old, *new)}
        others = [file for file in record.files if file.path not in touched]
        files = merge_files([*others, *old], [*others, *new], record.files)
        now["files"] = files or sorted([*others, *new], key=lambda file: file.path)
        if files is None:
            disputed.append("files")
    for name, was in override.was.items():
        if (
            name != "files"
            and name in kind.content_fields
            and was != plain(getattr(redacted(record), name))
            and plain(getattr(record, name)) not in (was, now.get(name))
        ):
            disputed.append(name)
    if unknown := now.keys() - {*kind.content_fields, *MARKS}:
        raise InputError(f"{where}: '{min(unknown)}' is not a field.", "Correct it, or take it out.")
    return read_record(kind, plain(kind.export(record) | now), where), disputed


def matched(overrides: Iterable[Override], published: Mapping[str, Record]) -> dict[str, Override]:
    """Each override by the id that its record has in this version. One whose record cannot be told is left out."""
    by_id = {override.id: override for override in overrides}
    exact = {key: one for key, one in by_id.items() if key in published and one.about in ("", about(published[key]))}
    if len(exact) == len(by_id):
        return exact
    old = {key: Rule(key, one.title, one.about) for key, one in by_id.items() if key not in exact}
    new = {key: Rule(key, one.headline, about(one)) for key, one in published.items() if key not in exact}
    return exact | {new_id: by_id[old_id] for old_id, new_id in follow(old, new).ids.items()}


def about(record: Record) -> str:
    return redact(record.claim[:500])


def content_digest(record: Record) -> str:
    return hashlib.sha256(msgspec.json.encode(kind_of(record).content(record))).hexdigest()[:16]
