"""Where a record applies: its paths, languages, frameworks and task types. An empty list means everywhere."""

import re
from collections.abc import Iterable
from functools import lru_cache

from mindpack.records.model import Procedure, Record, Warning
from mindpack.records.spelling import framework_name, language_name, task_type_name

_WILDCARD = re.compile(r"[*?]+|\[[^\]]*\]")
_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")
#: Paths past these bounds count as everywhere.
_MOST_GLOBS = 64
_LONGEST_GLOB = 1000


def task_types(record: Record) -> frozenset[str]:
    """The task types that the record is limited to."""
    named: Iterable[str] = ()
    if isinstance(record, Warning):
        named = record.task_types
    elif isinstance(record, Procedure):
        named = (record.task_type,)
    types = frozenset(map(task_type_name, named)) - {"unknown"}
    return frozenset() if "all" in types else types


def scopes_overlap(one: Record, other: Record) -> bool:
    """Whether some task could fall under both records."""
    return (
        _meet(map(language_name, one.languages), map(language_name, other.languages))
        and _meet(map(framework_name, one.frameworks), map(framework_name, other.frameworks))
        and _meet(task_types(one), task_types(other))
        and _paths_meet(one.paths, other.paths)
    )


def _meet(one: Iterable[str], other: Iterable[str]) -> bool:
    a, b = set(one), set(other)
    return not a or not b or not a.isdisjoint(b)


def _paths_meet(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Two globs can match one path only if their literal starts agree and their literal ends do."""
    if not one or not other:
        return True
    return _some_start_with(one, other) or _some_start_with(other, one)


def _some_start_with(globs: tuple[str, ...], others: tuple[str, ...]) -> bool:
    ends_by_start, all_starts = _by_start(others)
    return any(
        end.endswith(other_ends) or any(other_end.endswith(end) for other_end in other_ends)
        for start, ends in _by_start(globs)[0].items()
        if start.startswith(all_starts)
        for other_start, other_ends in ends_by_start.items()
        if start.startswith(other_start)
        for end in ends
    )


@lru_cache(maxsize=256)
def _by_start(globs: tuple[str, ...]) -> tuple[dict[str, tuple[str, ...]], tuple[str, ...]]:
    """The literal ends under each literal start, and those starts."""
    ends: dict[str, tuple[str, ...]] = {}
    for start, end in _literal_ends(globs):
        ends[start] = (*ends.get(start, ()), end)
    return ends, tuple(ends)


def without_braces(globs: Iterable[str]) -> list[str] | None:
    """The globs with each `{a,b}` spelled out, or None if that comes to more than a host or a comparison can take."""
    pending = list(globs)
    plain: list[str] = []
    while pending:
        if len(pending) + len(plain) > _MOST_GLOBS or len(pending[-1]) > _LONGEST_GLOB:
            return None
        glob = pending.pop().strip()
        if choice := _ALTERNATIVES.search(glob):
            pending += [glob[: choice.start()] + word + glob[choice.end() :] for word in choice[1].split(",")]
        else:
            plain.append(glob)
    return plain


def _literal_ends(globs: tuple[str, ...]) -> list[tuple[str, str]]:
    ends = []
    for glob in without_braces(globs) or ["*"]:
        parts = _WILDCARD.split(glob.replace("\\", "/").removeprefix("./").removeprefix("/"))
        # A path with no wildcard may be a folder, which covers all that is below it.
        ends.append((parts[0], parts[-1].removeprefix("/") if len(parts) > 1 else ""))
    return ends
