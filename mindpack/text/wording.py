"""What the words of two texts say about each other: the same, alike, or opposed."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from msgspec import Struct

_CJK = "\u3040-\u30ff\u3400-\u9fff"
# Punctuation counts as a sentence's only at the edge of a word: "a.b", "!x" and "1,5" keep theirs, and so does " .".
# A run has a bound, or each of its characters would be followed to its end.
_ASCII_PUNCTUATION = re.compile(r"(?<=[^\s.])[.,;:!?]{1,16}+(?=\s|$)| [,;:!?](?= |$)")
# These take long to compile, so that is left to their first use.
_PUNCTUATION = rf"(?<=[^\s.])[.,;:!?]{{1,16}}+(?=[\s{_CJK}]|$)|(?<=[{_CJK}])[.,;:!?]+|[。、]| [,;:!?](?= |$)"
_CJK_SPACING, _CJK_CHARACTER = rf" (?=[{_CJK}])|(?<=[{_CJK}]) ", f"[{_CJK}]"
_QUOTES = str.maketrans("‘’“”", "''\"\"")

_NEGATORS = frozenset("not never no avoid dont cannot nor neither forbid forbidden prohibited".split())
#: In "tabs over spaces", what follows is what is not wanted.
_CONTRASTS = frozenset({"over", "instead", "rather", "without"})
_FILLER = frozenset(
    """a an the and or but of to in into on at by for from with as is are be been it its this that these those you your
    we our do does don doesn t s always must should shall can will may please use using prefer favor favour ensure make
    sure implement follow proper properly all any every each when if than then only ever just also""".split()
)
_OPPOSED_PAIRS = """enable:disable enabled:disabled allow:deny allow:block allowed:denied accept:reject before:after
    most:least max:min maximum:minimum true:false include:exclude increase:decrease more:less more:fewer above:below
    required:optional first:last sync:async synchronous:asynchronous uppercase:lowercase public:private"""
_OPPOSITES = frozenset(frozenset(pair.split(":")) for pair in _OPPOSED_PAIRS.split())
_OPPOSED_WORDS = frozenset().union(*_OPPOSITES)
_BOUNDS = frozenset("most least max min maximum minimum".split())
_NUMBER_WORDS = {
    word: str(value) for value, word in enumerate("zero one two three four five six seven eight nine ten".split())
} | {"once": "1", "twice": "2"}

_CHINESE_NEGATORS = re.compile("永远不要|千万不要|不要|不得|不能|不应|不可|不准|禁止|切勿|请勿|避免|绝不|从不|不")
_CHINESE_FILLER = re.compile("总是|始终|永远|一定要|一定|必须|务必|应该|应当|使用|请|要|的")
_CLAUSE_END = re.compile(r"[;!?。—–]|[.:](?=\s|$)| - |\bbut\b")
_OTHER_SYMBOLS = re.compile(r"[^\x00-\x7f\w]")
_PAUSE = re.compile(r"[()]|,(?=\s)")
_WORD = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]+")

_LETTERS_ONLY = bytes(byte if byte == 0 or byte > 127 or chr(byte).isalpha() else 32 for byte in range(256)).lower()


def normal(value: Any) -> Any:
    """A field's value without its case, spacing and sentence punctuation. Symbols stay."""
    if isinstance(value, str):
        text = (value if value.isascii() else unicodedata.normalize("NFKC", value).translate(_QUOTES)).casefold()
        if text.isascii():
            return " ".join(_ASCII_PUNCTUATION.sub(" ", text).split())
        return re.sub(_CJK_SPACING, "", " ".join(re.sub(_PUNCTUATION, " ", text).split()))
    if isinstance(value, Struct):
        return tuple(normal(getattr(value, name)) for name in value.__struct_fields__ if name != "order")
    return tuple(map(normal, value)) if isinstance(value, tuple) else value


def _spaced(text: str) -> str:
    """Sets Chinese and Japanese characters apart as words, and puts Chinese negation into English."""
    text = unicodedata.normalize("NFKC", text.replace("，", ", ")).casefold().replace("’", "'")
    if not text.isascii() and re.search(_CJK_CHARACTER, text):
        text = re.sub(_CJK_CHARACTER, r" \g<0> ", _CHINESE_FILLER.sub(" ", _CHINESE_NEGATORS.sub(" not ", text)))
    return text


_NOT_SUBJECT = frozenset(
    word.removesuffix("s") for word in (*_NEGATORS, *_CONTRASTS, *_FILLER, *_OPPOSED_WORDS, *_NUMBER_WORDS)
)
_NOT_SUBJECT_BYTES = frozenset(word.encode() for word in _NOT_SUBJECT)


def subjects(texts: Sequence[str]) -> list[list[bytes]]:
    """For each text, in order of the alphabet, the words that say what it is about: no sense, number or filler.

    A rough and quick reading of many texts at once. `compare` reads two with care.
    """
    spaced = (text if text.isascii() else _OTHER_SYMBOLS.sub(" ", _spaced(text)) for text in texts)
    joined = " \0".join(text.replace("\0", " ") for text in spaced).encode() + b" "
    lines = joined.translate(_LETTERS_ONLY).replace(b"s ", b" ").split(b"\0")
    return [sorted(set(line.split()) - _NOT_SUBJECT_BYTES) for line in lines[: len(texts)]]


class _Reading(Struct, frozen=True, gc=False):
    words: frozenset[str]
    wanted: frozenset[str]
    unwanted: frozenset[str]
    senses: frozenset[str]
    numbers: frozenset[str]


@lru_cache(maxsize=4096)
def _read(text: str) -> _Reading:
    marked: list[tuple[str, bool | None]] = []
    for clause in _CLAUSE_END.split((text.lower() if text.isascii() else _spaced(text)).replace("n't", " not")):
        after_negation = False
        for phrase in _PAUSE.split(clause):
            words, negated = _phrase(phrase)
            # After "never a," the next words may be more of the list or the advice itself, so their sense is unknown.
            marked += [(word, None if after_negation and not against else against) for word, against in words]
            after_negation |= negated
    numbers = {_NUMBER_WORDS.get(word, word) for word, _ in marked if word in _NUMBER_WORDS or word[0].isdigit()}
    senses = {f"!{word}" if against else word for word, against in marked if word in _OPPOSED_WORDS}
    subject = [(word.removesuffix("s"), against) for word, against in marked if not word[0].isdigit()]
    wanted, unwanted, unknown = (
        {word for word, against in subject if against is sense} - _NOT_SUBJECT for sense in (False, True, None)
    )
    return _Reading(
        *map(frozenset, (wanted | unwanted | unknown, wanted - unwanted, unwanted - wanted, senses, numbers))
    )


def _phrase(text: str) -> tuple[list[tuple[str, bool]], bool]:
    """Each word with whether the phrase is against it, and whether the phrase ends negated."""
    words: list[tuple[str, bool]] = []
    negated = False
    for word in _WORD.findall(text):
        if word in _CONTRASTS:
            negated = not negated
        elif word in _NEGATORS:
            negated = True
        elif word not in _FILLER:
            words.append((word, negated))
    # "Squashing is forbidden": the negation comes last, and is about what went before.
    if negated and not any(against for _, against in words):
        return [(word, True) for word, _ in words], True
    return words, negated


def compare(one: str, other: str) -> str:
    """ "reversed" or "number" if the texts contradict each other, "similar" if they are only alike, else ""."""
    a, b = _read(one), _read(other)
    shared, union = len(a.words & b.words), len(a.words | b.words)
    if not shared or shared / union < 0.6:
        return ""
    # One word in place of another changes the subject ("reads", "writes"), unless the texts are long.
    if shared == min(len(a.words), len(b.words)) or shared / union >= 0.9:
        renumbered = a.numbers - b.numbers and b.numbers - a.numbers
        # "At least 8" and "at most 64" are the two ends of one range.
        if renumbered and a.senses & _BOUNDS and b.senses & _BOUNDS and a.senses.isdisjoint(b.senses):
            return "similar"
        if _reversed(a, b):
            return "reversed"
        if renumbered:
            return "number"
    return "similar"


def _reversed(a: _Reading, b: _Reading) -> bool:
    flipped = bool(a.wanted & b.unwanted or a.unwanted & b.wanted)
    only_a, only_b = ({word.lstrip("!") for word in x - y} for x, y in ((a.senses, b.senses), (b.senses, a.senses)))
    opposed = any(frozenset((x, y)) in _OPPOSITES for x in only_a for y in only_b)
    # Two reversals cancel: "never disable X" agrees with "always enable X".
    return flipped != opposed or (not opposed and bool(only_a & only_b))
