"""Community patterns: what of a warning is sent, and when two of them count as one."""

import hashlib
from typing import Any

import msgspec

from mindpack import limits
from mindpack.errors import LimitError
from mindpack.records.kinds import WARNING
from mindpack.records.model import Record
from mindpack.records.reading import read_record
from mindpack.text.wording import normal

#: A warning's portable fields, without its id.
Pattern = dict[str, Any]

#: How many different licensees make a pattern a candidate.
QUORUM = 3
MOST_PATTERNS = 100
PATTERN_BYTES = 16 * limits.KIB


def kept_back(warning: Record) -> str:
    """Why a warning cannot be contributed, or "" if it can. Only what a mind learned for itself goes."""
    if reason := warning.stays_home:
        return reason
    if warning.inherited or warning.merged_from:
        return "inherited"
    return "foundational" if warning.is_foundational else ""


def pattern_of(warning: Record) -> Pattern:
    pattern = {
        name: value
        for name, value in WARNING.export(warning).items()
        if value and name in WARNING.content_fields and name != "write_up"
    }
    if len(msgspec.json.encode(pattern)) > PATTERN_BYTES:
        raise LimitError(f"Warning {warning.id} is over the limit of 16 KiB for a pattern.", "Shorten it.")
    return pattern


def fingerprint(warning: Record) -> str:
    """Equal for titles that differ only in case, spacing and sentence punctuation."""
    return hashlib.sha256(normal(warning.headline or warning.claim).encode()).hexdigest()


def warning_of(pattern: Pattern) -> Record:
    """The record as the community pack has it. Any field that is not portable is an error."""
    warning = read_record(WARNING, pattern | {WARNING.id_field: "new"}, "A pattern", portable_only=True)
    named: dict[str, Any] = {WARNING.id_field: f"C-{fingerprint(warning)[:12]}"}
    return msgspec.structs.replace(warning, **named)


def wording_id(pattern: Pattern) -> str:
    """Names these very words, so that what a vendor approves is what it read."""
    return hashlib.sha256(msgspec.json.encode(pattern, order="sorted")).hexdigest()[:16]
