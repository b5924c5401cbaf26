"""Pack names, versions and the ids of inherited records."""

import re
from collections.abc import Collection
from typing import Annotated

from msgspec import Meta
from packaging.version import InvalidVersion, Version

from mindpack import limits
from mindpack.errors import UsageError

_PART = re.compile(rf"[a-z0-9]([a-z0-9-]{{0,{limits.NAME_PART_CHARS - 2}}}[a-z0-9])?")
Digest = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
_SPELLING = f"lower-case ASCII letters, digits and inner hyphens, at most {limits.NAME_PART_CHARS}"


def check_namespace(text: str) -> str:
    if not _PART.fullmatch(text):
        raise UsageError(
            f"{text!r} is not a namespace.", f"Use the part of a pack's name before the slash: {_SPELLING}."
        )
    return text


def check_name(text: str) -> str:
    namespace, _, name = text.partition("/")
    if not (_PART.fullmatch(namespace) and _PART.fullmatch(name)):
        raise UsageError(
            f"{text!r} is not a pack name.", f"Write namespace/name, such as acme/backend. Each part is {_SPELLING}."
        )
    return text


def namespace_of(name: str) -> str:
    return name.partition("/")[0]


def parse_version(text: str) -> Version:
    """The version in a form that compares normalised, so that 1.0 equals 1.0.0."""
    try:
        if len(text) <= limits.VERSION_CHARS:
            return Version(text)
    except InvalidVersion:
        pass
    raise UsageError(f"{text[:80]!r} is not a version.", "Write one such as 1.4.0 or 2027.1 (PEP 440).")


def inherited_id(pack: str, record_id: str) -> str:
    return f"{pack}:{record_id}"


def parse_fingerprint(text: str) -> str:
    """A root fingerprint as typed, in its one spelling."""
    digest = text.strip().lower().removeprefix("sha256:")
    if not re.fullmatch("[0-9a-f]{64}", digest):
        raise UsageError(
            f"{text[:80]!r} is not a root fingerprint.",
            "It is sha256: and 64 hex digits. The operator gets it from `mindpack-registry fingerprint`.",
        )
    return f"sha256:{digest}"


def ids_meant(typed: str, known: Collection[str]) -> list[str]:
    """The ids that someone may mean: that very one, or else those that fit in other case or without their pack."""
    if typed in known:
        return [typed]
    wanted = typed.strip().casefold()
    return [one for one in known if wanted and wanted in (one.casefold(), one.casefold().partition(":")[2])]
