"""The advice in English Markdown: its sentences, as words that are each asked for, ruled out or only mentioned."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

WANTED, RULED_OUT, MENTIONED = 1, -1, 0
#: A longer sentence explains, and a longer block is too much to hold for one sentence in it.
_MOST_WORDS = 28
_TERSE = 7
LONGEST_BLOCK = 1200
_SHORT = 120
#: For `bytes.translate`: keeps letters and NUL.
LETTERS = bytes(byte if byte == 0 or byte > 127 or chr(byte).isalpha() else 32 for byte in range(256))
_COMMANDS = frozenset(
    b"""must MUST should SHOULD always Always ALWAYS never Never NEVER prefer Prefer Avoid Use USE Do DO Don Only We Our
    Every Write Keep Name Put Place Follow Indent Format Limit Wrap Store Manage Build Validate Commit Rebase Squash
    Pin Mock Return Throw Raise Omit Declare Install Run Favor Favour Maintain Organize""".split()
)

_FENCE = re.compile(r"[ \t>]*(`{3,}(?=[^`]*$)|~{3,})")
_ITEM = re.compile(r"([ \t]*)(?:[-+*]|\d{1,9}[.)])[ \t]+(?:\[[ xX]\] )?")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+")
_UNREAD = re.compile(r"<!--.{0,500}?-->|\]\([^()]{0,300}\)|https?://\S+|\*\*|__(?=\W|$)")
_SENTENCE_END = re.compile(r" (?<=[.!?] )(?<!e\.g\. )(?<!i\.e\. )(?<!etc\. )(?<!vs\. )")
_GO = re.compile(r"(?<=[a-z,] )Go\b|\bGo(?= (?:\d|code|files?|packages?|tests?|services?|modules?)\b|:|$)")
_A_PERIOD = re.compile(r" an? (?:full |whole )?(?=(?:minute|hour|day|week|month|year)\b)")
_SPELLINGS = {
    "’": "'",
    "can't": "not",
    "won't": "not",
    "n't": " not",
    "'s ": " ",
    "c++": "cpp ",
    "c#": "csharp",
    "%": " percent",
    "e.g.": " eg ",
    "not-": "non",
    "-no-": " non",
    "❌": " never ",
    "🚫": " never ",
}
_TOKEN = re.compile(r"\d+(?:,\d{3})+|\d+(?:\.\d+)*|[^\W\d_]+|[,;:](?!\w)|[()—–]| -+ |(?<=\d)\+")
_ENDING = re.compile(r"(?<=...)(?:(?<=[^aeiou])(?:ies|ied|y|ying)|(?<![su])s|ings?|(?<!e)ed)$|(?<=^us)(?:ed|ing)$")
_SILENT = re.compile(r"(?<=..)e$|(?<=([b-df-hj-np-rt-z]))\1$")
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_SAME = (
    dict.fromkeys("never no avoid avoids avoiding dont cannot nor neither omit skip ban forbid".split(), "not")
    | {word: str(value) for value, word in enumerate(_NUMBERS)}
    | {"twice": "2", "fifteen": "15", "twenty": "20", "thirty": "30", "fifty": "50", "sixty": "60"}
    | {"—": ";", "–": ";", "but": ";"}
)
_ARTICLES = frozenset("a an the your our their its".split())


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    return _SAME.get(word) or (word if word[0].isdigit() else _SILENT.sub("", _ENDING.sub("", word)))


def respelled(text: str) -> str:
    """In lower case, with words for the symbols that matter."""
    text = text.lower()
    for old, new in _SPELLINGS.items():
        text = text.replace(old, new)
    return text


def stems(text: str) -> list[str]:
    """Words, numbers and pauses in order. Every negation is "not"."""
    tokens = _TOKEN.findall(_A_PERIOD.sub(" 1 ", respelled(_GO.sub("golang", text) if "Go" in text else text)))
    return [";" if token[0] == " " else stem(token) for token in tokens if token not in _ARTICLES]


def stem_set(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.lower().split()))


#: Verbs that say no more than "have".
LIGHT = stem_set(
    """use prefer favor favour choose write add create make put keep have include implement define declare introduce
    rely adopt employ utilize leverage do be is are always must should shall ever please we you only need want allow"""
)
_FRESH_START = stem_set(
    "use prefer always write put keep let return run just only instead we they it go rely pass throw"
)
_PREFERRING = stem_set("prefer favor favour choose use prioritize pick")
_ASIDE = stem_set("unless except because since so eg like such if which whether until otherwise")
VERDICTS = stem_set("banned forbidden prohibited disallowed discouraged deprecated")
_PERMITTED = stem_set(
    "be is are allowed permitted used accepted acceptable welcome needed required here wanted avoided"
)
_NO_ADVICE = re.compile(
    r"\?\W*$|^\W*(?:if|you are|you're|for example|examples?|e\.g\.|see|why|how|what|ask|check (?:if|whether))\b"
    r"|\b(?:was|were|had|could|might|would|consider|optional(?:ly)?|either|vs|versus|previously|formerly|used to"
    r"|(?:may|can)(?!'t| not| only|.{0,30}\d)|depending|alternatively"
    r"|(?:migrat|switch|mov|convert)\w+ (?:away )?(?:from|off))\b",
    re.I,
)
_FORBIDDING = re.compile(
    r"(?:^|\b(?:to|must|should|always|you|we) )(?:never|avoid|do not|don['’]?ts?|not|forbidden|prohibited|banned)"
    r"(?: (?:do|use|these|this|things|the following|patterns|practices|actions|allowed))*$",
    re.I,
)
_NOT_ITS_OWN = re.compile(
    r"\b(?:examples?|bad|wrong|incorrect|anti-?patterns?|mistakes|pitfalls|smells|red flags|alternatives|options"
    r"|avoid|don['’]?ts?|never|not|if|unless|legacy|deprecated|before$|instead of|detect\w*|flag|consider)\b",
    re.I,
)
#: A command line or an expression, unless it is the very thing to use.
_SAMPLE = re.compile(r"(?i)(\b(?:use|using|prefer|not|never|no|avoid|of|over) )?`([^`]*)`")
_DIRECTS = re.compile(
    r"(?i)\b(?:uses?|using|prefer\w*|favou?r|must|should|shall|always|never|avoid|no|not|don['’]t|only|required?|our|we"
    r"|all|every|each|max|maximum|minimum|at (?:least|most))\b"
    r"|(?:^|: )\W*(?:write|keep|name|put|place|follow|indent|format|lint|limit|wrap|store|manage|build|style|validate"
    r"|commit|rebase|squash|merge|pin|mock|return|throw|raise|omit|declare|organi[sz]e|install|implement|maintain)\b"
)
_LOOSE = re.compile(r"(?i)\b(?:if|etc|for example)\b")
_FOREIGN = re.compile(r"[^\W\x00-\x7f]")
_NEGATED = re.compile(r"\W*(?:never|no|not|avoid|do not|don['’]?t)\b", re.I)


class Line(NamedTuple):
    number: int
    #: The headings and lead-ins above it, the nearest last.
    above: tuple[str, ...]
    text: str


class Sentence(NamedTuple):
    words: list[str]
    #: For each word: WANTED, RULED_OUT or MENTIONED.
    senses: list[int]
    #: The stems of its headings and lead-ins.
    setting: frozenset[str]


def prose(markdown: str, above: tuple[str, ...] = ()) -> Iterator[Line]:
    """Each paragraph and list item at any depth. Code, tables, quotations and headings are no one's advice."""
    # Headings rank by their level, a paragraph below them all, and items by their indent.
    parents: list[tuple[int, str]] = []
    for number, rank, text in _blocks(markdown):
        parents = [parent for parent in parents if parent[0] < rank]
        plain = _UNREAD.sub(" ", text).strip()
        if rank > 6:
            yield Line(number, (*above, *(words for _, words in parents)), plain)
        if rank != 7 or plain.rstrip("*_ ").endswith(":"):
            parents.append((rank, plain))


def _blocks(markdown: str) -> list[tuple[int, int, str]]:
    blocks: list[tuple[int, int, list[str]]] = []
    fence, open_block = "", False
    for number, line in enumerate(markdown.split("\n"), 1):
        was_open, open_block = open_block, False
        if mark := _FENCE.match(line):
            fence = "" if fence and mark[1].startswith(fence) else fence or mark[1]
        elif fence or not line.strip() or line.lstrip().startswith(("|", ">", "<")):
            continue
        elif heading := _HEADING.match(line):
            blocks.append((number, len(heading[1]), [line[heading.end() :]]))
        elif item := _ITEM.match(line):
            blocks.append((number, 8 + len(item[1]), [line[item.end() :]]))
            open_block = True
        elif was_open:
            # A line that starts with a capital is taken for a new sentence, since many files have one rule a line.
            blocks[-1][2].append(f". {line.strip()}" if line.strip()[0].isupper() else f" {line.strip()}")
            open_block = True
        elif not line.startswith(("    ", "\t")):
            blocks.append((number, 7, [line]))
            open_block = True
    return [(number, rank, "".join(parts)) for number, rank, parts in blocks]


def in_context(line: Line) -> str:
    """The line as it would be said alone: "Never" goes before an item of a list of don'ts. "" if it is no advice."""
    nearest = line.above[-1].strip("#*_:!. \t❌🚫⛔") if line.above else ""
    if _NEGATED.match(line.text):
        return line.text
    if _FORBIDDING.search(nearest) and " and " not in nearest:
        return f"Never {line.text}"
    return "" if _NOT_ITS_OWN.search(nearest) else line.text


def _commands(text: str) -> bool:
    """Whether it has a word of command. In a long text, only the sentences that do are advice."""
    return not _COMMANDS.isdisjoint(text.encode(errors="replace").translate(LETTERS).split())


def worth_reading(text: str) -> str:
    """A quick first look, for many texts: the part of one that `sentences` could find advice in."""
    if len(text) <= _SHORT:
        return text
    if len(text) > LONGEST_BLOCK or not _commands(text):
        return ""
    return text if "\n" in text else " ".join(filter(_commands, _SENTENCE_END.split(text)))


def is_english(text: str) -> bool:
    return text.isascii() or not _FOREIGN.search(text)


def sentences(line: Line, *, in_document: bool) -> Iterator[Sentence]:
    """Those that advise. A question, a story, an example and a mere possibility do not.

    A document also describes, so there a sentence counts only if it gives an order or is as terse as a setting.
    """
    said = in_context(line)
    if in_document:
        said = _SAMPLE.sub(lambda code: "`...`" if " " in code[2] and not code[1] else code[0], said)
    for text in _SENTENCE_END.split(said):
        if text.count(" ") > _MOST_WORDS or (len(line.text) > _SHORT and not _commands(text)):
            continue
        if _NO_ADVICE.search(text) or not is_english(text):
            continue
        if in_document and (_LOOSE.search(text) or (text.count(" ") > _TERSE and not _DIRECTS.search(text))):
            continue
        if words := stems(text):
            yield Sentence(words, _senses(words), _setting(line.above))


@lru_cache(maxsize=256)
def _setting(above: tuple[str, ...]) -> frozenset[str]:
    return frozenset(stems(" , ".join(above)))


def _senses(words: list[str]) -> list[int]:
    """A negation covers what follows it, as far as a pause. What comes after a comma may be more of it, or not."""
    senses: list[int] = []
    sense, outside, start = WANTED, WANTED, 0
    for at, word in enumerate(words):
        following = words[at + 1 : at + 2]
        if (
            word == ";"
            or (word == ":" and words[at - 1] != "not" and (sense == WANTED or _starts_afresh(following)))
            or (word in (",", "and") and _starts_afresh(following))
        ):
            sense, start = WANTED, at
        elif word == "," and sense == RULED_OUT:
            sense, start = MENTIONED, at
        elif word == "(":
            outside = sense
        elif word == ")":
            sense = outside
        senses.append(sense)
        if word in VERDICTS or (word == "not" and _is_verdict(words[at + 1 :])):
            senses[start:] = [-earlier for earlier in senses[start:]]
        elif word == "not":
            twice = words[at - 1 : at] == ["not"]
            sense = WANTED if twice else RULED_OUT if sense or words[at - 1] == "," else MENTIONED
        elif (
            word == "without"
            or (word, *following) in (("instead", "of"), ("rather", "than"))
            or (word == "over" and not _PREFERRING.isdisjoint(words[:at]))
        ):
            sense = -sense
        elif word in _ASIDE:
            sense = MENTIONED
    return senses


def _starts_afresh(following: list[str]) -> bool:
    return not _FRESH_START.isdisjoint(following)


def _is_verdict(rest: list[str]) -> bool:
    """As in "mocks are not allowed", where the negation is about what went before."""
    end = next((at for at, word in enumerate(rest) if word in (",", ";", "in")), len(rest))
    return bool(end) and _PERMITTED.issuperset(rest[:end])
