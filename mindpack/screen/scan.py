"""Runs the screening rules over text.

Nearly all text is clean, so one pass for a family's cues goes over many texts at once. Only a text with a cue is looked
at alone, and only by the rules whose cues it has.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import Any, TypeVar, cast

import msgspec
import re2

from mindpack.records.model import File
from mindpack.screen.rules import FAMILIES, Category, Detector

T = TypeVar("T")

_TEXTS_PER_PASS = 512
_EXCERPT_LENGTH = 80
# UTF-8 never holds 0xFF, so counting it gives a text's index. The space lets a cue see that a final CR has no LF.
_MARK = b"\xff"
_SEPARATOR = b" " + _MARK

_Span = tuple[int, int, Detector]


class Hit(msgspec.Struct, frozen=True):
    """A finding at `texts[index][start:end]`. Its excerpt is safe to print."""

    index: int
    category: Category
    rule: str
    start: int
    end: int
    excerpt: str


def scan(texts: Sequence[str], most: int | None = None) -> list[Hit]:
    """Every finding in every text, or the first `most`, in order of text and position."""
    hits = (
        Hit(index, rule.category, rule.slug, start, end, _excerpt(texts[index][start:end], rule))
        for index, (encoded, rules) in _texts_with_cues(texts)
        for start, end, rule in _findings(encoded, rules)
    )
    return list(islice(hits, most))


def redact(text: str) -> str:
    """The text with placeholders for its secrets and personal data, and without invisible characters or escapes."""
    while spans := _redactable(text):
        # An invisible character may split a secret, which can be replaced whole only once that is gone.
        spans = [span for span in spans if span[2].category == "invisible"] or spans
        pieces: list[str] = []
        position = 0
        for start, end, rule in spans:
            pieces += text[position:start], rule.replacement
            # A Windows home folder with a space in its name is matched up to and with the next separator.
            position = end - 1 if rule.slug == "home-folder" and text[end - 1] in "\\/" else end
        text = "".join(pieces) + text[position:]
    return text


def _redactable(text: str) -> list[_Span]:
    for _, (encoded, rules) in _texts_with_cues([text]):
        return _findings(encoded, (rule for rule in rules if rule.category != "takeover"))
    return []


def _options() -> Any:
    options = re2.Options()
    options.log_errors = False
    options.max_mem = 32 << 20  # A ceiling. RE2 slows severalfold once its states don't fit.
    return options


@cache
def _compiled(pattern: str) -> Any:
    return re2.compile(pattern, _options())


class _Family:
    """Rules whose cues share an automaton."""

    def __init__(self, rules: Sequence[Detector]) -> None:
        self._rules = rules
        self._search = _compiled("|".join(dict.fromkeys(f"(?:{rule.cue})" for rule in rules))).search

    @cached_property
    def _each_cue(self) -> Any:
        cues = re2.Set.SearchSet(_options())
        for rule in self._rules:
            cues.Add(rule.cue)
        cues.Compile()
        return cues

    def texts_with_cue(self, joined: bytes) -> Iterator[int]:
        index = position = 0
        while match := self._search(joined, position):
            start = match.start()
            index += joined.count(_MARK, position, start)
            yield index
            index += 1
            position = joined.find(_MARK, start) + 1
            if not position:
                break

    def cued_by(self, encoded: bytes) -> list[Detector]:
        return [self._rules[number] for number in sorted(self._each_cue.Match(encoded) or ())]


@cache
def _families() -> list[_Family]:
    return list(map(_Family, FAMILIES))


def _texts_with_cues(texts: Sequence[str]) -> Iterator[tuple[int, tuple[bytes, list[Detector]]]]:
    """By its index, each text that has a cue, with the rules whose cues it has."""
    for first in range(0, len(texts), _TEXTS_PER_PASS):
        batch = texts[first : first + _TEXTS_PER_PASS]
        try:
            encoded = list(map(str.encode, batch))
        except UnicodeEncodeError:  # A lone surrogate becomes one "?", so offsets hold.
            encoded = [text.encode(errors="replace") for text in batch]
        joined = _SEPARATOR.join(encoded)
        cued: dict[int, list[Detector]] = {}
        for family in _families():
            for index in family.texts_with_cue(joined):
                cued.setdefault(index, []).extend(family.cued_by(encoded[index]))
        for index in sorted(cued):
            yield first + index, (encoded[index], cued[index])


def _findings(encoded: bytes, rules: Iterable[Detector]) -> list[_Span]:
    """The findings in one text, by position. Secrets and personal data never overlap, nor do invisible findings."""
    text = encoded.decode()
    groups: dict[str, list[_Span]] = {}
    for rule in rules:
        if spans := list(_matches(rule, text)):
            groups.setdefault("secret" if rule.category == "personal" else rule.category, []).extend(spans)
    return sorted((span for spans in groups.values() for span in _without_overlaps(spans)), key=_start)


def _matches(rule: Detector, text: str) -> Iterator[_Span]:
    for match in _compiled(rule.pattern).finditer(text):
        start, end = match.span(match.lastindex or 0)
        if not (rule.is_ordinary and rule.is_ordinary(text, start, end)):
            yield start, end, rule


def _start(span: _Span) -> int:
    return span[0]


def _without_overlaps(spans: Iterable[_Span]) -> list[_Span]:
    """Overlapping spans become one. It goes by the first one's rule, unless only a later one is a secret."""
    kept: list[_Span] = []
    for start, end, rule in sorted(spans, key=_start):
        if kept and start < kept[-1][1]:
            first_start, first_end, first_rule = kept[-1]
            if not (first_rule.category == "personal" and rule.category == "secret"):
                rule = first_rule
            kept[-1] = first_start, max(end, first_end), rule
        else:
            kept.append((start, end, rule))
    return kept


def _excerpt(found: str, rule: Detector) -> str:
    if rule.category == "secret":
        return f"{_printable(found[: min(4, len(found) // 5)])}... ({len(found)} characters)"
    if rule.category == "invisible":
        # Few are shown, since the body of an escape can hold anything.
        shown = " ".join(c if "!" <= c <= "~" else f"U+{ord(c):04X}" for c in found[:6])
        return shown + (f" ... ({len(found)} characters)" if len(found) > 6 else "")
    if rule.category == "takeover":
        found = " ".join(redact(found).split())
    return _printable(found[:_EXCERPT_LENGTH]) + ("..." if len(found) > _EXCERPT_LENGTH else "")


def _printable(text: str) -> str:
    return (
        text
        if text.isascii() and text.isprintable()
        else "".join(c if c.isprintable() and unicodedata.category(c) != "Mn" else f"U+{ord(c):04X}" for c in text)
    )


def redacted(value: T) -> T:
    """The same record, description or list, with every text in it redacted."""
    cleaned: Any = value
    if isinstance(value, File):
        if (text := value.text) and (clean := redact(text)) != text:
            cleaned = msgspec.structs.replace(value, content=clean.encode())
    elif isinstance(value, msgspec.Struct):
        fields = msgspec.structs.asdict(value)
        cleaned = msgspec.structs.replace(value, **{name: redacted(item) for name, item in fields.items()})
    elif isinstance(value, tuple):
        cleaned = tuple(map(redacted, value))
    elif isinstance(value, str):
        cleaned = redact(value)
    return cast(T, cleaned)
