"""What each format of pack can hold. A released format never changes, whatever becomes of the live model."""

from collections.abc import Mapping

from mindpack.records.columns import Column

#: By the plural name of each kind, its columns in the order of the file.
Format = Mapping[str, tuple[Column, ...]]


def _texts(*paths: str) -> tuple[Column, ...]:
    return tuple(Column(path, "") for path in paths)


def _lengths(path: str) -> Column:
    return Column(path, 0, is_lengths=True)


def _lists(*paths: str) -> tuple[Column, ...]:
    return tuple(column for path in paths for column in (_lengths(path), Column(f"{path}[]", "")))


def _transitions(path: str) -> tuple[Column, ...]:
    return _lengths(path), *_texts(f"{path}[].to", f"{path}[].when"), Column(f"{path}[].exact", False)


_SCOPE = _lists("paths", "languages", "frameworks", "references")

FORMAT_1: Format = {
    "rules": (*_texts("rule_id", "title", "statement", "rationale"), *_lists("domain_tags"), *_SCOPE),
    "warnings": (
        *_texts("warning_id", "title", "description", "root_cause", "how_to_avoid"),
        Column("severity", 3),
        *_lists("task_types", "cwe"),
        *_texts("frequency"),
        *_lists("search_terms", "domain_tags"),
        *_SCOPE,
    ),
    "procedures": (
        *_texts("procedure_id", "name", "task_type", "description"),
        _lengths("steps"),
        Column("steps[].order", 0),
        *_texts("steps[].action", "steps[].rationale"),
        *_lists("steps[].common_mistakes"),
        *_texts("steps[].name"),
        *_transitions("steps[].transitions"),
        *_lists("invariants"),
        *_transitions("transitions"),
        *_lists("domain_tags"),
        *_SCOPE,
    ),
    "doubts": (
        *_texts("cluster_id", "topic"),
        *_lists("questions"),
        *_texts("remediation"),
        *_lists("domain_tags"),
        *_SCOPE,
    ),
}

_ANY_RECORD = (
    *_texts("activation"),
    *_lists("when"),
    *_texts("document"),
    *_lists("headings"),
    Column("place", 0),
    *_texts("lead"),
    *_lists("frame"),
)
_FILES = (
    _lengths("files"),
    *_texts("files[].path"),
    Column("files[].content", b""),
    Column("files[].executable", False),
)
_TRIGGERS = (
    _lengths("triggers"),
    *_texts("triggers[].on"),
    *_lists("triggers[].paths"),
    *_texts("triggers[].match", "triggers[].unless"),
    *_lists("triggers[].fires", "triggers[].quiet"),
    Column("triggers[].advises", False),
)

FORMAT_2: Format = {
    "rules": (*FORMAT_1["rules"], *_ANY_RECORD),
    "warnings": (*FORMAT_1["warnings"], *_ANY_RECORD, *_texts("write_up"), *_TRIGGERS),
    "procedures": (*FORMAT_1["procedures"], *_ANY_RECORD, *_FILES),
    "doubts": (*FORMAT_1["doubts"], *_ANY_RECORD),
}

FORMATS: Mapping[int, Format] = {1: FORMAT_1, 2: FORMAT_2}
