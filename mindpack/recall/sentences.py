"""A prompt's sentences, and which of them ask for work.

The patterns are compiled when first used, since `recall` needs them only for a library.
"""

import re
from collections.abc import Iterator

from mindpack.text.words import content_words

_VERBS = """add build change create enable fix get handle implement integrate introduce keep let make need new put run
set support update use want write""".split()
#: The stems of the words that start a task of any kind.
TASK_VERBS = content_words(" ".join(_VERBS))
#: These start a request that changes nothing.
_READING_VERBS = ("describe", "explain", "list", "show", "summarise", "summarize")
#: After a first word, these show it to be a verb.
_AFTER_A_VERB = "a all an it old our out the these this to up".split()
_END = r"(?<=[.!?])\s+|[\n。！？]"
_LEAD_IN = (
    r"(?i)[\s*>\"'-]*(?:(?:ok|okay|hey|so|and|now|next|then|also|just|please|let['’]s|(?:can|could) (?:you|we)"
    r"|(?:i|we)(?: should| (?:need|want|have) to|(?= need| want))|i['’]d like to)[ ,]+)*"
)
#: A clause of up to this many words may be a request of its own, as in "add caching and fix the typo".
_CLAUSE_WORDS = 6


def sentences(text: str) -> Iterator[tuple[str, bool]]:
    """Each sentence and short clause without its opening politeness, and whether it asks for work."""
    parts = list(filter(str.strip, re.split(_END, text)))
    for part in parts:
        clauses = [one for one in part.split(" and ") if one != part and one.count(" ") < _CLAUSE_WORDS]
        for one in (part, *clauses):
            bare = re.sub(_LEAD_IN, "", one, count=1)
            yield bare, _asks(bare, alone=len(parts) == 1 and one == part)


def _asks(sentence: str, *, alone: bool) -> bool:
    """Beside other sentences it must read as a command, which "Cookies in the kitchen!" does not."""
    first, second, *_ = *sentence.lower().split(maxsplit=2), "", ""
    if first in _READING_VERBS:
        return False
    if not content_words(first):
        return alone and not TASK_VERBS.isdisjoint(content_words(sentence))
    return alone or first in _VERBS or (second in _AFTER_A_VERB and not first.endswith(("ed", "ing")))
