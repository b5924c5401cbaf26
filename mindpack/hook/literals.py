"""The words without which an RE2 pattern cannot match. Looking for them is far quicker than compiling it."""

import re
from collections.abc import Iterator

#: In lower case. A text must hold at least one word of each list.
Needs = list[list[str]]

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
#: A command is tidied before it is matched, which can move these.
_NOT_IN_A_WORD = frozenset("'\"|\\")


def needs_of(pattern: str) -> Needs:
    """It may name too few words, and never one that a match could do without."""
    if _UNUSUAL.search(pattern):
        return []
    tokens = (token for token in _TOKEN.findall(pattern) if not (token.startswith("(?") and token.endswith(")")))
    return sorted(_group(tokens), key=_strength, reverse=True)[:4]


def _strength(words: list[str]) -> tuple[int, int]:
    return min(map(len, words)), -len(words)


def _group(tokens: Iterator[str]) -> Needs:
    """Reads up to the bracket that closes the group."""
    branches: list[list[str | Needs]] = [[]]
    for token in tokens:
        parts = branches[-1]
        if token == ")":
            break
        if token == "|":
            branches.append([])
        elif token.startswith("("):
            parts.append(_group(tokens))
        elif _REPEAT.match(token):
            if token.startswith(("*", "?", "{0")):
                parts.pop()
            parts.append([])
        else:
            parts.append(_character(token) or [])
    needs = list(map(_sequence, branches))
    if len(needs) == 1:
        return needs[0]
    return [sorted({word for one in needs for word in max(one, key=_strength)})] if all(needs) else []


def _character(token: str) -> str:
    """The one character that the token matches, if it is that simple."""
    if len(token) == 2 and token[0] == "\\" and not token[1].isalnum():
        token = token[1]
    elif token in (".", "^", "$"):
        return ""
    return token.lower() if len(token) == 1 and "!" <= token <= "~" and token not in _NOT_IN_A_WORD else ""


def _sequence(parts: list[str | Needs]) -> Needs:
    needs: Needs = []
    word = ""
    for part in (*parts, []):
        if isinstance(part, str):
            word += part
        else:
            needs += [[word], *part] if word else part
            word = ""
    return needs
