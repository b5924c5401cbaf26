"""Text as search terms. Documents and queries go through the same steps, and no character is query syntax."""

import re
import unicodedata
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tantivy import TextAnalyzer

#: A query's words past this many distinct ones are ignored.
MOST_TERMS = 200

_STOP_WORDS = """
a about after again all also am an and any are as at be because been before being but by can could d did do does doing
don each every for from had has have having he her here him his how i if in into is it its just ll m me more most my no
nor not of on once only onto or other our out own please re s same she should so some such t than that the their them
then there these they this those through to too up us ve very was we were what when where which while who whom why will
with would you your
""".split()

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f"
#: Scripts that put no spaces between words (or, as Korean, attach endings): Han, kana, Hangul and Thai.
_UNSPACED = f"[{_HAN}\u3041-\u3096\u30a1-\u30fa\u30fc\uac00-\ud7a3\u0e01-\u0e30]+"
_SYMBOLS = re.compile(r"[+#=!&|?](?:(?<=\b[cC]\+)\+|(?<=\b[cCfF]#)|(?<=[=!])==?|(?<=&)&|(?<=\|)\||(?<=\?)[?.](?=.))")
#: The stemmer leaves a word with no vowel alone, and so would keep JWTs apart from JWT.
_ACRONYM_PLURAL = re.compile(r"s(?<=[A-Z]{2}s)\b")
#: The stemmer knows "serialize", and would keep "serialise" apart from it.
_BRITISH = re.compile(r"is(?<=[a-z]{4}is)(?=e[drs]?\b|ing\b|ation)")


@cache
def analyzer(*, stop_words: bool = False) -> "TextAnalyzer":
    """Splits at punctuation, folds case and accents, and stems English. With `stop_words` it drops those."""
    from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

    steps = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(100)).filter(Filter.lowercase())
    if stop_words:
        steps = steps.filter(Filter.custom_stopword(_STOP_WORDS))
    return steps.filter(Filter.ascii_fold()).filter(Filter.stemmer("english")).build()


def indexable(text: str) -> str:
    """The text as `analyzer` should see it in a document."""
    return _prepared(text, query=False)


def all_terms(text: str) -> list[str]:
    """A document's terms in order, stop words included."""
    return analyzer().analyze(indexable(text))


def terms(text: str) -> list[str]:
    """A query's distinct terms. Stop words count only if there is nothing else."""
    prepared = _prepared(text, query=True)
    found = analyzer(stop_words=True).analyze(prepared) or analyzer().analyze(prepared)
    return list(dict.fromkeys(found))[:MOST_TERMS]


def content_words(text: str) -> frozenset[str]:
    """The stems that say what a text is about, for comparing two texts."""
    return frozenset(content_terms(text))


def content_terms(text: str) -> list[str]:
    """The same stems in order, with repeats."""
    return analyzer(stop_words=True).analyze(_prepared(text, query=True))


def _prepared(text: str, *, query: bool) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.encode(errors="replace").decode())
        text = re.sub(_UNSPACED, lambda run: _pairs(run[0], query), text)
    text = _BRITISH.sub("iz", _ACRONYM_PLURAL.sub("", text))
    # Most texts have no such symbol, and this finds that out four times as fast as the pattern does.
    if "=" in text or "+" in text or "#" in text or "&" in text or "|" in text or "?" in text:
        return _SYMBOLS.sub(_spelled, text)
    return text


def _spelled(symbol: re.Match[str]) -> str:
    """Keeps C++ and C# apart from C, and makes operators such as === findable."""
    word = f"0x{symbol[0].encode().hex()}0 "
    return word if symbol[0] in ("++", "#") else f" {word}"


def _pairs(run: str, query: bool) -> str:
    """Overlapping pairs of characters stand in for words. A single Han character can be a word too."""
    pairs = [run[at : at + 2] for at in range(len(run) - 1)] or [run]
    if query:
        # Pairs of hiragana are mostly grammar, the stop words of Japanese.
        pairs = [pair for pair in pairs if not all("\u3041" <= letter <= "\u3096" for letter in pair)] or pairs
        pairs += re.findall(f"(?<![{_HAN}])[{_HAN}](?![{_HAN}])", run)
    elif len(run) > 1:
        pairs += re.findall(f"[{_HAN}]", run)
    return f" {' '.join(pairs)} "
