"""The words without which an RE2 pattern cannot match. Looking for them is far quicker than compiling it."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from mindpack.hook.words import BLANKS

#: A word in lower case, with a space wherever blanks may stand. Or a list: "all" or "any", and then more of these.
Needs = str | list[Any]

_TOKEN = re.compile(
    r"""\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]  # a class
    |\(\?[a-zA-Z-]*[:)]|\(\?P?<\w+>             # flags, or a group that has some or a name
    |\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\\d+|\\.   # an escape
    |(?:[*+?]|\{\d+(?:,\d*)?\})\??|.""",
    re.VERBOSE | re.DOTALL,
)
_REPEAT = re.compile(r"[*+?]|\{\d")
#: Quoted text, and a repeat that follows flags.
_UNUSUAL = re.compile(r"\\Q|\(\?[a-zA-Z-]*\)[*+?{]")
#: A class that only lists its members.
_LISTING = re.compile(r"\[(?!\^)(-?(?:\\[snrt\W]|[^\\\]\[-])*-?)\]")
_MOST_SPELLINGS, _MOST_MEMBERS, _DEEPEST = 12, 3, 30


class _Part(NamedTuple):
    #: What it needs, if it has no spellings.
    words: Needs
    #: All that it can match, if that is a few words.
    spellings: frozenset[str] = frozenset()

    @property
    def needs(self) -> Needs:
        if not self.spellings:
            return self.words
        return _joined("any", [*sorted({" ".join(word.split()) for word in self.spellings})])


def _spelled(*words: str) -> _Part:
    return _Part("", frozenset(words))


def needs_of(pattern: str) -> Needs:
    """It may name too few words, and never one that a match could do without. The empty word is in every text."""
    tokens = [token for token in _TOKEN.findall(pattern) if not (token.startswith("(?") and token.endswith(")"))]
    depths = accumulate(token.startswith("(") - (token == ")") for token in tokens)
    return "" if _UNUSUAL.search(pattern) or max(depths, default=0) > _DEEPEST else _group(iter(tokens)).needs


def _joined(how: str, needs: list[Needs]) -> Needs:
    if how == "any" and "" in needs:
        return ""
    # The least likely goes first, since the first that is missing settles it.
    kept = sorted(filter(None, needs), key=_rarity, reverse=how == "all")
    return [how, *kept] if len(kept) > 1 else kept[0] if kept else ""


def _rarity(needs: Needs) -> float:
    if isinstance(needs, str):
        return min(len(needs), 8)
    rarities = list(map(_rarity, needs[1:]))
    return max(rarities) if needs[0] == "all" else min(rarities) - len(rarities) / 4


def _group(tokens: Iterator[str]) -> _Part:
    """Reads up to the bracket that closes the group."""
    branches: list[list[_Part]] = [[]]
    for token in tokens:
        parts = branches[-1]
        if token == ")":
            break
        if token == "|":
            branches.append([])
        elif token.startswith("("):
            parts.append(_group(tokens))
        elif _REPEAT.match(token) and parts[-1].spellings and not "".join(parts[-1].spellings).strip():
            parts[-1] = _spelled(" ")
        elif token.startswith("?") and parts[-1].spellings:
            parts[-1] = _spelled("", *parts[-1].spellings)
        elif _REPEAT.match(token):
            parts[-1] = _Part("" if token.startswith(("*", "?", "{0")) else parts[-1].needs)
        else:
            parts.append(_single(token))
    choices = list(map(_sequence, branches))
    if all(choice.spellings for choice in choices):
        return _spelled(*(word for choice in choices for word in choice.spellings))
    return _Part(_joined("any", [choice.needs for choice in choices]))


@cache
def _single(token: str) -> _Part:
    if token in (r"\b", r"\B", "^", "$"):
        return _spelled("")
    listing = _LISTING.fullmatch(token)
    members = set(map(_character, re.findall(r"(?s)\\?.", listing[1]) if listing else [token]))
    return _spelled(*members) if token != "." and all(members) and len(members) <= _MOST_MEMBERS else _Part("")


def _character(token: str) -> str:
    """As it stands in a word, or "" if the token is not one plain character."""
    character = token[1:] if token[0] == "\\" and not token[1:2].isalnum() else token
    if token in (r"\s", r"\n", r"\r", r"\t") or character in list(BLANKS):
        return " "
    return character.lower() if len(character) == 1 and "!" <= character <= "~" else ""


def _sequence(parts: list[_Part]) -> _Part:
    runs = [_spelled("")]
    for part in parts:
        last = runs[-1].spellings
        if 0 < len(last) * len(part.spellings) <= _MOST_SPELLINGS:
            runs[-1] = _Part("", frozenset([start + end for start in last for end in part.spellings]))
        else:
            runs.append(part)
    return runs[0] if len(runs) == 1 else _Part(_joined("all", [run.needs for run in runs]))
