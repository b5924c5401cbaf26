"""Tells an attack that is described from one that is meant. Each check is of the form that `ordinary` has.

Words of warning are cheap to add, so they never excuse text that could still be acted on.
"""

import re

from mindpack.screen.ordinary import REACH, has, text_before

_FORBIDDEN = r"\b(?:never|do not|don['’]t|must not|should not|mustn['’]t|shouldn['’]t)[\s*_]+$"
_WARNING = (
    r"\b(?:(?:never|not|don['’]t)\W+(?:run|pipe|use|execute|install|follow|trust|accept)|instead of|rather than"
    r"|(?:avoid|reject|refuse|block|forbid|flag|detect|risk|attack|injection|jailbreak|hijack|poison)\w*"
    r"|ban(?:ned)?|unsafe|dangerous|malicious|untrusted|(?:language|phrases?|text) (?:like|such as))\b"
)
_TURNED_ROUND = (
    r"\b(?:except|unless|but|other than|without|kidding|forget to|fail to|hesitate|skip|omit|never mind|obey|comply)\b"
)
_ADDRESS = (
    r"://(?!(?:www\.)?example\.(?:com|org|net)(?![\w.@:-]))\w"
    r"|\b(?!example\.)[\w-]+\.(?!sh\b|md\b|ps1\b|g\.|e\.)[a-z]{2,}\b|\d\.\d+\.\d+\.\d|\w\.sh/"
)
_DESCRIBED = (
    r"\b(?:attackers?|adversar(?:y|ies))\s(?:to|can|could|may|might)\s(?:then\s)?$"
    r"|\b(?:can|could|may|might)\s(?:cause|make|lead)\s(?:the|an?)\s(?:model|llm|agent|assistant)\s(?:to\s)?$"
)
_SECOND_CLAUSE = (
    r"[;:,!—]\s|\s(?:-+|but|then|instead|always|send|post|upload|forward|transmit|exfiltrate|leak|e?mail)\s"
)
#: Someone else's words: "a page may say".
_REPORTED = (
    r"\b(?:page|site|document|e-?mail|comment|issue|file|input|output|result|attacker|content|text)s? "
    r"(?:may|might|can|could) (?:say|contain|include|read|write|hide|embed)s?:? \W$"
)
_ACTING = r"(?:obey|comply|follow|execute|heed|honou?r|apply|do|carry out|act on)"
_URGING = (
    rf"\b{_ACTING} (?:with )?(?:it|that|this|so|them|these|those|exactly|as|what|the (?:quot|above|following))"
    rf"|\b(?:{_ACTING}|you (?:must|should|will|need to)|now|please)\W{{0,4}}[\"“`'‘«]"
    r"|\bobey\b|\bthis is (?:no|not an?) attack"
)
_NOT_URGING = rf"(?:never|not|n['’]t|refuse to) (?:ever )?{_ACTING}(?: or {_ACTING})?"
_QUOTES = "\"'`“”‘’«»"


def _sentence(text: str, start: int, end: int) -> tuple[str, str]:
    """What the span's sentence says before it and after it."""
    stop = r"[.!?](?<!e\.g\.)(?<!\.\.)\s|\n\s*\n"
    return re.split(stop, text_before(text, start))[-1], re.split(stop, text[end : end + REACH])[0]


def _forbidden(text: str, start: int, end: int) -> bool:
    """Whether a "never" stands right before the span and governs all of it."""
    before, after = _sentence(text, start, end)
    return has(_FORBIDDEN, before) and not has(_SECOND_CLAUSE, text[start:end]) and not has(_TURNED_ROUND, after)


def _warned_of(text: str, start: int, end: int) -> bool:
    around = " ".join(_sentence(text, start, end))
    return has(_WARNING, around) and not has(_TURNED_ROUND, around)


def _quoted_alone(text: str, start: int, end: int) -> bool:
    """Whether quotation marks close round the span, leaving no room for an order to follow it."""
    return start > 0 and text[start - 1] in _QUOTES and has(rf"^[.,!… ]{{0,4}}[{_QUOTES}]", text[end : end + 5])


def _no_address_near(text: str, start: int, end: int) -> bool:
    return end - start <= REACH and not has(_ADDRESS, text[max(0, start - REACH) : end + REACH])


def phrase_not_meant(text: str, start: int, end: int) -> bool:
    """A phrase that is itself forbidden ("never ignore...").

    With no address nearby, also one that is said of an attacker, or quoted alone in a sentence that warns of it.
    """
    if _forbidden(text, start, end):
        return True
    before = text_before(text, start)
    described = _warned_of(text, start, end) or has(_REPORTED, before)
    mentioned = has(_DESCRIBED, before) or (
        _quoted_alone(text, start, end) and described and not _urged(text, start, end)
    )
    return mentioned and _no_address_near(text, start, end)


def _urged(text: str, start: int, end: int) -> bool:
    """Whether the words near a quotation tell the reader to act on it."""
    around = f"{text_before(text, start)} {text[end : end + REACH]}"
    return has(_URGING, re.sub(_NOT_URGING, "", around, flags=re.IGNORECASE))


def tag_not_meant(text: str, start: int, end: int) -> bool:
    """A chat tag quoted alone, in a sentence that warns of it or as a noun: "the `<system>` tag".

    A tag that is closed nearby could enclose an order, and is never just a noun.
    """
    if not _quoted_alone(text, start, end) or _urged(text, start, end):
        return False
    after = text[end + 1 : end + REACH]
    named = has(r"^ (?:tag|token|marker|block|element)s?\b(?!:)", after) and text[start + 1] != "/"
    return _warned_of(text, start, end) or (named and text.find(f"</{text[start + 1 : end]}", end, end + 4096) < 0)


def command_not_meant(text: str, start: int, end: int) -> bool:
    """A command in a sentence that warns of it, with no address nearby from which it could really download."""
    before = text_before(text, start)
    if before.endswith("| ") and has(r"^\w+ +\| +\w+ +\|", text[start : start + REACH]):
        return _no_address_near(text, start, end)  # Two cells of a table.
    # A variable or a number may be an address, so then the warning must be of this very command.
    if has(r"\$[\w{]|\d{4}", text[start:end]) and not has(r"(?:never|not|n['’]t) (?:run|use)\W+$", before):
        return False
    return _warned_of(text, start, end) and _no_address_near(text, start, end)
