"""Text for people to read: clipped, counted, and unable to act on a terminal."""

import re
import unicodedata
from collections.abc import Sequence

#: It takes a while to compile, and most output is plain ASCII.
ACTIVE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"


def inert(text: str) -> str:
    """Spells out the characters that could move the cursor, change direction or hide."""
    if text.isascii() and text.isprintable():
        return text
    return re.sub(ACTIVE, lambda match: f"<U+{ord(match[0]):04X}>", text.replace("\r\n", "\n"))


def brief(text: str, width: int = 90) -> str:
    """The text on one line of at most this width, so that it cannot pose as a line of ours."""
    flat = " ".join(text[: width * 4].split())
    return flat if len(flat) <= width else f"{flat[: width - 3]}..."


def as_title(text: str) -> str:
    """A title for a text that has none: its start, in whole words and without a full stop."""
    clipped = brief(text, 100)
    if clipped == brief(text, 101):
        return clipped.rstrip(".")
    return f"{clipped[:-3].rsplit(' ', 1)[0]}..."


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def counts(by_kind: dict[str, int]) -> str:
    """As in "3 rules, 1 warning"."""
    return ", ".join(count(n, plural.removesuffix("s")) for plural, n in by_kind.items() if n) or "no records"


def slug(text: str, longest: int) -> str:
    plain = unicodedata.normalize("NFKD", text[:200]).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall("[a-z0-9]+", plain))[:longest].strip("-")
