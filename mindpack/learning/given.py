"""Checking the texts and numbers that describe a task, which may become part of a record."""

from typing import Any

from mindpack import limits
from mindpack.errors import LimitError, UsageError
from mindpack.records import lenient
from mindpack.several import several

#: The most items in any list that describes a task.
MOST_ITEMS = 200


def given_texts(name: str, value: Any) -> tuple[str, ...]:
    """One text or several, within the limits of a record's field, since they may become one."""
    texts = lenient.texts(several(value))
    try:
        size = sum(len(text.encode()) for text in texts)
    except UnicodeEncodeError:
        raise UsageError(f"'{name}' is not valid Unicode text.", "Remove the lone surrogates.") from None
    if len(texts) > MOST_ITEMS or size > limits.TEXT_BYTES:
        raise LimitError(
            f"'{name}' is too long.", f"Summarise it in at most {MOST_ITEMS} items and {limits.TEXT_BYTES:,} bytes."
        )
    return texts


def given_text(name: str, value: str | None) -> str:
    return "".join(given_texts(name, value))


def given_share(name: str, value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise UsageError(f"'{name}' is {value!r}.", "Give a number from 0 to 1.")
    return value
