"""Merging two versions of one record, field by field."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct

from mindpack import git
from mindpack.merge.matching import same_value
from mindpack.records.kinds import Data, Kind
from mindpack.records.model import File, Record
from mindpack.text.wording import normal

#: An empty one of these means everywhere, which is no gap to fill and no reason to widen the other.
_SCOPE = frozenset({"paths", "languages", "frameworks", "task_types"})
_ORDERED = frozenset({"steps", "transitions", "files"})


class FieldMerge(Struct, frozen=True):
    #: New values for the local record.
    values: Data
    #: The fields on which the two sides disagree.
    disputed: list[str]


def three_way(kind: Kind, base: Record | None, mine: Record, theirs: Record) -> FieldMerge:
    """Takes what only they changed, and keeps what only I did. With no base, every difference is disputed."""
    values, disputed = {}, []
    for name in kind.differing(mine, theirs):
        if base is not None and getattr(mine, name) == getattr(base, name):
            values[name] = getattr(theirs, name)
        elif base is None or getattr(theirs, name) != getattr(base, name):
            sides = (getattr(side, name) for side in (base, mine, theirs))
            if name == "files" and base is not None and (files := merge_files(*sides)):
                values[name] = files
            else:
                disputed.append(name)
    return FieldMerge(values, disputed)


def merge_files(base: Sequence[File], mine: Sequence[File], theirs: Sequence[File]) -> tuple[File, ...] | None:
    """A skill's folder with both sides' changes, line by line. None if they changed the same lines."""
    sides = [{file.path: file for file in files} for files in (base, mine, theirs)]
    merged = []
    for path in sorted(sides[1].keys() | sides[2].keys()):
        was, my, their = (side.get(path) for side in sides)
        if my not in (was, their) and their != was:
            content = git.merge_lines(was.content, my.content, their.content) if was and my and their else None
            if content is None or not (was and my and their):
                return None
            my = File(path, content, their.executable if my.executable == was.executable else my.executable)
        if file := (their if my == was else my):
            merged.append(file)
    return tuple(merged)


def combine(fields: list[str], mine: Record, theirs: Record, base: Record | None = None) -> FieldMerge:
    """The merge strategy: lists joined, the higher severity, empty fields filled. Texts that disagree are disputed."""
    values, disputed = {}, []
    for name in fields:
        old, new = getattr(mine, name), getattr(theirs, name)
        if name == "severity":
            value = max(old, new)
        elif name == "activation" or (name in _SCOPE and not (old and new)):
            value = old
        elif isinstance(old, tuple) and name not in _ORDERED:
            value = _joined(name, old, new, getattr(base, name, ()))
        elif not old or not new or same_value(name, new, old):
            value = old or new
        else:
            disputed.append(name)
            continue
        if value != old:
            values[name] = value
    return FieldMerge(values, disputed)


def _joined(name: str, mine: tuple[str, ...], theirs: tuple[str, ...], base: tuple[str, ...]) -> tuple[str, ...]:
    """Both lists, less what either side took out of the base."""
    removed = set(base) - (set(mine) & set(theirs))
    items: dict[Any, str] = {}
    for item in (*mine, *theirs):
        if item not in removed:
            items.setdefault(item if name == "paths" else normal(item), item)
    return tuple(items.values())


def advice_differs(kind: Kind, one: Record, other: Record) -> bool:
    pairs = [(one.claim, other.claim), *((getattr(one, name), getattr(other, name)) for name in kind.advice)]
    return any(a != b and normal(a) != normal(b) for a, b in pairs)


def both_changed(disputed: Iterable[str]) -> str:
    """Why a record is held."""
    return f"you and the pack both changed: {', '.join(disputed)}"
