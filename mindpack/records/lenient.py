"""Values in episodes, facts and logs, read as other programs write them."""

import codecs
import math
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, TypeVar

import msgspec

from mindpack.records.kinds import Data

T = TypeVar("T")

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})")
_IN_WORDS = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%d-%b-%Y")


def seconds(value: Any) -> float:
    """A date as seconds since 1970, or 0 if there is none or it is unclear, as 01/02/2027 is. No zone means UTC."""
    if isinstance(value, str):
        return _seconds_in(value.strip()) if value else 0.0
    if type(value) in (int, float) and 1e8 < value < 1e14:
        return float(value if value < 1e11 else value / 1000)
    return 0.0


@lru_cache(maxsize=1024)
def _seconds_in(text: str) -> float:
    for read in (datetime.fromisoformat, _numeric_date, _date_in_words):
        try:
            moment = read(text)
        except (ValueError, OverflowError):
            continue
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return seconds(number(text))


def _numeric_date(text: str) -> datetime:
    if found := _YEAR_FIRST.match(text):
        year, month, day = map(int, found.groups())
    elif found := _YEAR_LAST.match(text):
        year, (month, day) = int(found[4]), sorted((int(found[1]), int(found[3])))
        if found[2] == ".":
            day, month = int(found[1]), int(found[3])
        elif month != day <= 12:
            raise ValueError(text)
    else:
        raise ValueError(text)
    rest = text[found.end() :].upper().replace("UTC", "Z").replace("GMT", "Z").replace(" ", "").lstrip("T,")
    return datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{rest or '00'}")


def _date_in_words(text: str) -> datetime:
    from email.utils import parsedate_to_datetime

    for form in _IN_WORDS:
        try:
            return datetime.strptime(text.replace(",", ""), form)
        except ValueError:
            continue
    return parsedate_to_datetime(text)


def number(value: Any) -> float | None:
    """A number, or its text."""
    try:
        found = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return found if math.isfinite(found) and not isinstance(value, bool) else None


def mean(values: Iterable[float]) -> float:
    """`statistics` has this, and takes longer to import than a recall takes to run."""
    found = list(values)
    return sum(found) / len(found)


def count(value: Any) -> int:
    return max(0, int(number(value) or 0))


def texts(value: Any) -> tuple[str, ...]:
    """A list of texts from a list, one text or null. An object gives its values, joined."""
    return tuple(filter(None, map(text, value if isinstance(value, list | tuple) else (value,))))


def text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list | tuple | dict):
        return "; ".join(texts(list(value.values()) if isinstance(value, dict) else value))
    return "" if value is None else str(value)


def read_lines(
    data: bytes, name: str, read: Callable[[Data, int], T], problems: list[str], first_line: int = 1
) -> Iterator[T]:
    """`read(object, line number)` for each line of JSON. A line that is unusable is named in `problems` and skipped.

    Logs are only appended to, so a writer that was killed leaves a torn line behind that must not spoil the others.
    """
    for line_number, line in enumerate(data.splitlines(), first_line):
        if not (line := line.removeprefix(codecs.BOM_UTF8).strip()):
            continue
        try:
            yield read(msgspec.json.decode(line, type=Data), line_number)
        except (ValueError, RecursionError) as error:
            reason = "the text is not UTF-8" if isinstance(error, UnicodeDecodeError) else error
            problems.append(f"{name}, line {line_number} was skipped: {reason}.")
