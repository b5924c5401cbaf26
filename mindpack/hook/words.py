"""Whether a text holds the words that patterns need. `literals.py` finds those, and has their form."""

from __future__ import annotations

from functools import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from mindpack.hook.literals import Needs

#: Patterns allow for any number or kind of these, so words are compared without them.
BLANKS = " \t\n\f\r\"'`"
#: In a longer text, one pass for all the words is quicker than a search for each, though RE2 has to be loaded.
_SHORT_BYTES = 20_000
#: A longer text has so many names that they rule out too little.
_LONG_BYTES = 400_000
_MARKS = bytes(code for code in range(256) if not bytes([code]).isalnum())
_MARKS_TO_SPACES = bytes.maketrans(_MARKS, b" " * len(_MARKS))
_MARKS_TO_DOTS = bytes.maketrans(_MARKS + b" ", b"." * len(_MARKS) + b"|")


def meets(text: str, needs: list[Needs]) -> list[bool]:
    """For each of the needs."""
    data = text.casefold().encode(errors="replace")
    may_have = _by_names(data) if len(data) <= _LONG_BYTES else lambda word: True
    likely = [_words_that_meet(need, may_have) for need in needs]
    held = _held({word for words in likely for word in words}, data.translate(None, BLANKS.encode())).__contains__
    return [bool(words and _words_that_meet(need, held)) for need, words in zip(needs, likely, strict=True)]


def _by_names(data: bytes) -> Callable[[str], bool]:
    """Whether a word may be there, going by the text's distinct names, which are far shorter than the text."""
    has_name = cache(f" {b' '.join(set(data.translate(_MARKS_TO_SPACES).split())).decode()} ".__contains__)
    return cache(lambda word: all(map(has_name, _names_in(word))))


def _words_that_meet(needs: Needs, has: Callable[[str], bool]) -> list[str]:
    """There are none if the needs are not met."""
    if isinstance(needs, str):
        return [needs] if has(needs) else []
    words = []
    for need in needs[1:]:
        if found := _words_that_meet(need, has):
            words += found
        elif needs[0] == "all":
            return []
    return words


def _names_in(word: str) -> list[str]:
    """With a space on each side where the name must end: `.get(` has " get ", and `os.pa` has "os " and " pa"."""
    return list(filter(str.strip, word.encode().translate(_MARKS_TO_DOTS).decode().replace(".", " | ").split("|")))


def _held(words: set[str], data: bytes) -> set[str]:
    sought = {word: word.replace(" ", "").encode() for word in words}
    if len(data) <= _SHORT_BYTES or not words:
        return {word for word in words if sought[word] in data}
    import re2

    options = re2.Options()
    options.literal, options.encoding = True, re2.Options.Encoding.LATIN1
    options.max_mem = (16 << 20) + 1000 * sum(map(len, words))
    search = re2.Set.SearchSet(options)
    numbered = {search.Add(literal): word for word, literal in sought.items()}
    search.Compile()
    return {numbered[number] for number in search.Match(data) or ()}
