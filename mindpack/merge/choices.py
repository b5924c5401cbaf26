"""The things that teams decide in different ways, as `choices.toml` and a project's own file list them."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field

from mindpack.errors import InputError
from mindpack.text.advice import stem, stem_set, stems
from mindpack.text.toml import parse_toml

GAP, NUMBER = frozenset({"*"}), frozenset({"#"})
_LONGEST_GAP = 3
_MOST_GAPS = 3

#: For each place in a phrase, the stems that may stand there.
Phrase = tuple[frozenset[str], ...]
_Text = Annotated[str, Meta(pattern=r"\w")]


class Choice(Struct, dict=True, forbid_unknown_fields=True):
    """Its fields are described at the top of `choices.toml`."""

    options: tuple[_Text, ...] = ()
    amount: str = ""
    about: str = ""
    topic: str = ""
    unless: str = ""
    per: str = ""
    alike: bool = False
    any_stack: bool = False

    @cached_property
    def needs(self) -> frozenset[str]:
        return stem_set(self.about)

    @cached_property
    def own_words(self) -> frozenset[str]:
        return self.needs | stem_set(self.topic)

    @cached_property
    def exceptions(self) -> list[Phrase]:
        return phrases(self.unless)

    @cached_property
    def spellings(self) -> list[tuple[str, Phrase]]:
        """Each phrase, with its option's name. That of an amount is ""."""
        named = [
            (re.split("[:,]", option)[0].strip(), phrase)
            for option in self.options
            for phrase in phrases(option.split(": ", 1)[-1])
        ]
        return named + [("", phrase) for phrase in phrases(self.amount)]


class Table(Struct, dict=True, forbid_unknown_fields=True):
    choices: dict[str, Choice] = field(default_factory=dict)
    apart: dict[str, tuple[_Text, ...]] = field(default_factory=dict)
    stacks: dict[str, tuple[_Text, ...]] = field(default_factory=dict)
    things: dict[str, tuple[_Text, ...]] = field(default_factory=dict)
    synonyms: tuple[_Text, ...] = ()
    general: str = ""

    @cached_property
    def sides(self) -> dict[str, list[tuple[str, int]]]:
        """For a stem, each group that it is in, and on which side."""
        found: dict[str, list[tuple[str, int]]] = {}
        for group, sides in (self.apart | self.stacks | self.things).items():
            for number, side in enumerate(sides):
                for word in stem_set(side):
                    found.setdefault(word, []).append((group, number))
        return found

    @cached_property
    def canonical(self) -> dict[str, str]:
        return {word: stem(group.split()[0]) for group in self.synonyms for word in stem_set(group)}

    @cached_property
    def idle(self) -> frozenset[str]:
        return stem_set(self.general)


def phrases(text: str) -> list[Phrase]:
    return [phrase for part in text.split(",") if (phrase := tuple(_places(part)))]


def _places(phrase: str) -> Iterator[frozenset[str]]:
    for word in phrase.lower().split():
        if word in ("*", "#"):
            yield frozenset({word})
        elif word.replace("/", "").isalpha() and len(word) > 5:
            yield frozenset(map(stem, filter(None, word.split("/"))))
        elif "/" in word:
            yield frozenset(stems(word))
        else:
            yield from (frozenset({part}) for part in stems(word))


def spans(phrase: Phrase, words: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Where the phrase stands among the words. A gap spans no pause and no negation."""
    for start in range(len(words)):
        if (phrase[0] == NUMBER or words[start] in phrase[0]) and (end := _end(phrase, words, start)):
            yield start, end


def _end(phrase: Phrase, words: Sequence[str], at: int) -> int:
    for place, fitting in enumerate(phrase):
        if fitting == GAP:
            for skipped in range(at, min(at + _LONGEST_GAP + 1, len(words))):
                if end := _end(phrase[place + 1 :], words, skipped):
                    return end
                if words[skipped] in (",", ";", "not"):
                    break
            return 0
        if at == len(words) or not (words[at][0].isdigit() if fitting == NUMBER else words[at] in fitting):
            return 0
        at += 1
    return at


def _read(data: bytes, path: Path) -> Table:
    try:
        return msgspec.convert(parse_toml(data, path), Table)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {str(error).replace('`$.', '`')}.", "Correct it there.") from None


@cache
def built_in() -> Table:
    path = Path(__file__).with_name("choices.toml")
    return _read(path.read_bytes(), path)


def extended(data: bytes, path: Path) -> Table:
    """The built-in table with a project's file over it. A choice of the same name takes the built-in one's place."""
    ours, theirs = built_in(), _read(data, path)
    for name, choice in theirs.choices.items():
        for _, phrase in choice.spellings:
            if phrase.count(GAP) > _MOST_GAPS or GAP in (phrase[0], phrase[-1]) or set(phrase) <= {GAP, NUMBER}:
                hint = f"A phrase needs a word, and has at most {_MOST_GAPS} gaps, none at either end."
                raise InputError(f"{path}: the choice {name!r} has a faulty phrase.", hint)
    return Table(
        ours.choices | theirs.choices,
        ours.apart | theirs.apart,
        ours.stacks | theirs.stacks,
        ours.things | theirs.things,
        ours.synonyms + theirs.synonyms,
        f"{ours.general} {theirs.general}",
    )
