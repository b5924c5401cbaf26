"""What one sentence asks for or rules out, and whether two such stances can both be followed."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from mindpack.merge.choices import Choice, Table, spans
from mindpack.text.advice import LIGHT, MENTIONED, RULED_OUT, VERDICTS, WANTED, Sentence, stem, stem_set, stems

#: For each group of a table, the sides that a text names.
Sides = dict[str, frozenset[int]]


_PAUSES = frozenset(",;:()")
_LIMITING = stem_set("for in inside within under when while during")
_LINKING = _LIMITING | stem_set("of to on at by with from as into via through and or that it them this these than")
_ENDS_A_LIMIT = _PAUSES | _LIMITING | stem_set("not to with by as via that unless instead rather over use is are must")
_AFTER_AN_OBJECT = stem_set("not run unless except because instead even anymore again statement syntax pattern")
_VERBS = stem_set("use is are must should get go belong live have has run")
#: In a phrase such as "use/not/over tabs", the sense is that of what follows these.
_CONTRASTING = stem_set("not over of than")
_LEAST = stem_set("least minimum min")
_MOST = stem_set("most maximum max under exceed limit cap up longer")
_OR_LATER = stem_set("later newer higher") | {"+"}
_UNITS = {
    stem(word): size
    for words, size in {
        "ms millisecond": 0.001,
        "s sec second kb kib kilobyte": 1,
        "min minute": 60,
        "h hr hour": 3600,
        "day": 86_400,
        "week": 604_800,
        "month": 2_592_000,
        "year": 31_536_000,
        "mb mib megabyte": 1000,
        "gb gib gigabyte": 1_000_000,
    }.items()
    for word in words.split()
}


_ORDERS = stem_set(
    """name format lint store save run manage build style validate install test wrap indent mock return throw commit
    merge deploy handle fetch organize query expire retain give send log hash provision track separate delete"""
)
_EMPTY = (
    LIGHT
    | _LINKING
    | _LEAST
    | _MOST
    | VERDICTS
    | set(_UNITS)
    | stem_set("not may can after before per once get set last")
)
#: With this many words in common, one more does not change the subject.
_LONG = 5


class Stance(NamedTuple):
    wanted: frozenset[str]
    ruled_out: frozenset[str]
    #: Each number that it gives, in the smallest unit, and whether that is the "least", the "most" or "open" upwards.
    amounts: frozenset[tuple[float, ...]]
    bound: str
    #: The words that narrow it, as in "for the mobile app".
    limits: frozenset[str]
    sides: Sides
    #: What else it speaks of, each word with those that qualify it: "audit" for "logs".
    subject: dict[str, set[str]]


def sides_of(table: Table, words: Iterable[str]) -> Sides:
    found: Sides = {}
    for word in words:
        for group, side in table.sides.get(word, ()):
            found[group] = found.get(group, frozenset()) | {side}
    return found


def are_apart(one: Sides, other: Sides) -> bool:
    return any(one[group].isdisjoint(other[group]) for group in one.keys() & other.keys())


def stance_on(table: Table, choice: Choice, sentence: Sentence) -> Stance | None:
    words, senses, present = sentence.words, sentence.senses, set(sentence.words)
    if choice.needs and choice.needs.isdisjoint(present) and choice.needs.isdisjoint(sentence.setting):
        return None
    found = [
        (start + (len(phrase[0]) > 1 and words[start] in _CONTRASTING), end, option)
        for option, phrase in choice.spellings
        if not option or not present.isdisjoint(phrase[0]) or "#" in phrase[0]
        for start, end in spans(phrase, words)
    ]
    if not found or any(any(spans(phrase, words)) for phrase in choice.exceptions):
        return None
    wanted, ruled_out, amounts, taken = set(), set(), set(), set[int]()
    for start, end, option in sorted(found, key=lambda span: (span[0] - span[1], span[0])):
        if taken.isdisjoint(range(start, end)) and senses[start] != MENTIONED:
            if not option:
                if senses[start] == WANTED or not present.isdisjoint(
                    _MOST | stem_set("more than below over beyond past")
                ):
                    amounts |= {_amount(words, at) for at in range(start, end) if words[at][0].isdigit()}
            elif senses[start] == WANTED:
                wanted.add(option)
            elif _is_object(table, choice, sentence, start, end):
                ruled_out.add(option)
        taken.update(range(start, end))
    # A sentence that names many options lists them, and chooses none.
    if not (wanted or ruled_out or amounts) or wanted & ruled_out or (len(wanted) > 2 and not choice.per):
        return None
    rest = [word if amounts or at not in taken else "," for at, word in enumerate(words)]
    said = [word for word, sense in zip(rest, senses, strict=True) if sense == WANTED or not wanted]
    sides = sides_of(table, sentence.setting) | sides_of(table, said)
    things = _things(table, choice.per, said) or _things(table, choice.per, sorted(sentence.setting))
    if choice.per and not things:
        return None
    sides = {group: named for group, named in sides.items() if group not in table.things}
    bound = "open" if present & _OR_LATER else "least" if present & _LEAST else "most" if present & _MOST else ""
    limits = _limits(table, said, choice) if not choice.per else frozenset()
    sides |= {choice.per: things} if things else {}
    subject = _subject(table, choice, said)
    return Stance(frozenset(wanted), frozenset(ruled_out), frozenset(amounts), bound, limits, sides, subject)


def _amount(words: list[str], at: int) -> tuple[float, ...]:
    digits, unit = words[at].replace(",", ""), _UNITS.get("".join(words[at + 1 : at + 2]))
    if unit and digits.count(".") < 2:
        return (float(digits) * unit,)
    return tuple(map(float, digits.split(".")))


def _is_object(table: Table, choice: Choice, sentence: Sentence, start: int, end: int) -> bool:
    """Whether the negation is of the option itself. "Never put logic in Redux" does not rule Redux out."""
    before = takewhile(lambda at: sentence.senses[at] == RULED_OUT, range(start - 1, -1, -1))
    between = [sentence.words[at] for at in before]
    plain = LIGHT | table.idle | choice.own_words | _LINKING | _PAUSES | _AFTER_AN_OBJECT
    if between and not plain.issuperset(sentence.words[end : end + 1]):
        return False
    if between[:1] == ["or"]:
        return True
    others = set(between) - plain
    return len(others) <= (0 if _LINKING.intersection(between) - {"of", "than"} else 1)


def _things(table: Table, group: str, words: list[str]) -> frozenset[int]:
    """What is being named or measured. Of "component files" that is files."""
    named = [{side for one, side in table.sides.get(word, ()) if one == group} for word in words]
    return frozenset().union(*(sides for sides, after in zip(named, [*named[1:], set()], strict=False) if not after))


def _telling(table: Table, word: str) -> bool:
    return word.isalpha() and not (word in _EMPTY or word in table.idle)


def _subject(table: Table, choice: Choice, words: list[str]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for before, word in zip([",", *words], words, strict=False):
        qualified = _telling(table, before) and before not in choice.own_words and before not in _ORDERS
        if _telling(table, word) or (qualified and word in table.idle):
            qualifiers = found.setdefault(table.canonical.get(word, word), set())
            if qualified:
                qualifiers.add(table.canonical.get(before, before))
    return found


def is_exception(table: Table, one: str, other: str) -> bool:
    """Whether one short text rules out only a part of what the other asks for: "never cache private pages"."""
    asking, denying = sorted((set(stems(one)), set(stems(other))), key=lambda words: "not" in words)
    narrowing = any(_telling(table, word) or word.isdigit() for word in denying - asking)
    return "not" in denying - asking and narrowing and sum(_telling(table, word) for word in asking) < _LONG


def _limits(table: Table, words: list[str], choice: Choice) -> frozenset[str]:
    """A sentence's subject narrows it too, as in "batch files use CRLF", unless that is the choice's own subject."""
    subject = list(takewhile(lambda word: word not in _VERBS, words[:6]))
    is_other = len(subject) < len(words[:6]) and (_PAUSES | _LINKING | choice.needs | _ORDERS).isdisjoint(subject)
    found = set(subject) - {"not"} if is_other else set()
    for at, word in enumerate(words):
        if word in _LIMITING:
            found.update(takewhile(lambda next_word: next_word not in _ENDS_A_LIMIT, words[at + 1 : at + 5]))
    stacks = {word for word in found if any(group in table.stacks for group, _ in table.sides.get(word, ()))}
    kept = found - choice.own_words - table.idle - LIGHT - _LINKING - stacks
    return frozenset(table.canonical.get(word, word) for word in kept if not word[0].isdigit())


def opposed(choice: Choice, one: Stance, other: Stance) -> bool:
    shared = one.subject.keys() & other.subject.keys()
    narrowed = [(one.limits, other.limits), *((one.subject[word], other.subject[word]) for word in shared)]
    if are_apart(one.sides, other.sides) or any(a and b and a.isdisjoint(b) for a, b in narrowed):
        return False
    fewest = min(len(one.subject), len(other.subject))
    if choice.alike and (len(shared) < 2 or 3 * len(shared) < 2 * fewest):
        return False
    if one.amounts and other.amounts and _amounts_differ(one, other):
        return True
    if one.wanted and other.wanted:
        return one.wanted.isdisjoint(other.wanted)
    return _rules_out(one, other) or _rules_out(other, one)


def _rules_out(one: Stance, other: Stance) -> bool:
    """To rule a thing out in one place is an exception, and leaves the other's rule standing."""
    return bool(other.wanted) and other.wanted <= one.ruled_out and (not one.limits or bool(other.limits))


def _amounts_differ(one: Stance, other: Stance) -> bool:
    if any(a[: len(b)] == b[: len(a)] for a in one.amounts for b in other.amounts):
        return False
    for low, high in ((one, other), (other, one)):
        fits = (low.bound, high.bound) in (("least", "most"), ("open", ""), ("open", "most"))
        if fits and min(low.amounts) < max(high.amounts):
            return False
    return True


class Clause(NamedTuple):
    """The words of a run that is all wanted or all ruled out, for advice that no choice lists."""

    sense: int
    words: tuple[str, ...]
    #: How many of them come before the first word such as "for" or "to".
    head: int
    #: Whether it opens with a verb such as "use", so that its first word is a thing.
    is_thing: bool
    sides: Sides


def clauses(table: Table, sentence: Sentence) -> Iterator[Clause]:
    """What it rules out, and what it starts by asking for."""
    words, senses = sentence.words, sentence.senses
    edges = [at for at, word in enumerate(words) if word in _PAUSES or (at and senses[at] != senses[at - 1])]
    sides = sides_of(table, sentence.setting) | sides_of(table, words)
    sides = {group: named for group, named in sides.items() if group not in table.things}
    for start, end in zip([0, *edges], [*edges, len(words)], strict=True):
        run = [word for word in words[start:end] if word not in _PAUSES]
        before = list(takewhile(lambda word: word not in _PAUSES, reversed(words[:start])))
        if not run or senses[start] == MENTIONED or run[-1] == "not":
            continue
        if senses[start] == RULED_OUT:
            # A condition after it would make it narrower than its own words. A subject before it is one of them.
            if (end < len(words) and words[end] not in _PAUSES) or (before and before[0] != "not" and len(before) > 1):
                continue
            run = [*reversed(before), *run]
        elif (start and words[start] != ";") or words[end : end + 1] == [":"]:
            continue
        kept = [word for word in run if word in _LINKING or word.isdigit() or _telling(table, word)]
        head = next((at for at, word in enumerate(kept) if word in _LINKING), len(kept))
        content = tuple(table.canonical.get(word, word) for word in kept if word not in _LINKING)
        if content and (len(content) > 1 or run[0] in LIGHT or senses[start] == RULED_OUT):
            yield Clause(senses[start], content, head, run[0] in LIGHT, sides)


def reverses(ruled_out: Clause, wanted: Clause) -> bool:
    """Whether one clause asks, first of all, for the whole of what the other rules out."""
    words = set(ruled_out.words)
    if are_apart(ruled_out.sides, wanted.sides) or wanted.words[0] not in words:
        return False
    if len(words) == 1:
        return wanted.is_thing and wanted.head == ruled_out.head == 1 and len(wanted.words) <= 5
    return words.issubset(wanted.words[: len(words) + 1]) and words.issuperset(wanted.words[: wanted.head][-1:])
