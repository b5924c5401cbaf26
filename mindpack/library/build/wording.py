"""Turning other people's text into text that a pack can carry."""

import re
from collections.abc import Sequence
from itertools import islice

from mindpack.recall.records import LEAD_END
from mindpack.screen.scan import scan

_SENTENCE_END = re.compile(r"(?<!e\.g\.)(?<!i\.e\.)(?<!etc\.)(?<=[.!?])\s+(?=[A-Z\"'(])")
_NOT_PROSE = re.compile(r"```.*?(?:```|$)|https?://\S+|^#+ .*?$", re.DOTALL | re.MULTILINE)
_WORD = re.compile(r"\b[a-z][a-z0-9]{1,23}\b")
_VERSION = re.compile(r"(v|rc|beta|alpha|p|x)[0-9]+")
#: Words that nearly any advisory could have.
_FILLER = frozenset(
    """a about affected affects after all also an and any are as at be been before being but by can could cve
    discovered do does due earlier for found from ghsa had has have if impact in including into is issue it its later
    may might of on or other prior so some such than that the their them then there these they this those through to
    up upgrade version versions was we were when where which while who will with would you your""".split()
)
_SUMMARY_WORDS = 24
_LINE_WORDS = 32


def clip(text: str, most: int) -> str:
    """The text on one line, cut between words."""
    flat = " ".join(text[: most * 8].split())
    return flat if len(flat) <= most else flat[: most - 3].rsplit(" ", 1)[0].rstrip(",;:.") + "..."


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(" ".join(text.split())) if sentence]


def opening(text: str, most: int) -> str:
    """As many whole sentences as fit, and at least the start of one."""
    taken = ""
    for sentence in sentences(text[: most * 8]):
        if taken and (len(taken) + len(sentence) >= most or sentence.endswith(":")):
            break
        taken = f"{taken} {sentence}".lstrip()
    return clip(taken, most)


def search_line(summary: str, details: str) -> str:
    """An advisory as search sees it: its summary's words, then the first of its details' words, each once."""
    lead = dict.fromkeys(islice(telling_words(summary[:1000]), _SUMMARY_WORDS))
    words = list(lead | dict.fromkeys(telling_words(_NOT_PROSE.sub(" ", details[:1500]))))[:_LINE_WORDS]
    cut = len(lead) or _SUMMARY_WORDS // 2
    return f"{LEAD_END} ".join(filter(None, (" ".join(words[:cut]), " ".join(words[cut:]))))


def telling_words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text.lower()) if word not in _FILLER and not _VERSION.fullmatch(word)]


def unflagged(texts: Sequence[str]) -> list[str]:
    """The texts in which screening finds nothing."""
    flagged = {hit.index for hit in scan(texts)}
    return [text for at, text in enumerate(texts) if at not in flagged]


def cleaned(text: str) -> str:
    """The text without the sentences that screening would flag."""
    if unflagged([text]):
        return text
    return "".join(unflagged([" ".join(unflagged(sentences(text)))]))
