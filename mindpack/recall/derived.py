"""The ids of derived patterns: cwe-79 for a class, and cwe-79-python or cwe-79-django for a class in one stack."""

import re

_DERIVED = re.compile(r"((?:.*:)?cwe-([0-9]+))(?:-[a-z]+)?")


def for_stack(class_id: str, stack: str) -> str:
    return f"{class_id}-{stack.replace('#', 'sharp').replace('.', '')}" if stack else class_id


def class_of(warning_id: str) -> tuple[str, str] | None:
    """For a derived pattern, inherited or not: its CWE, and the id of the pattern for the whole class."""
    match = _DERIVED.fullmatch(warning_id)
    return (f"CWE-{match[2]}", match[1]) if match else None
