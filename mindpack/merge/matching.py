"""Finding the records of a mind that an incoming one equals, contradicts or resembles, without comparing all pairs.

Each record is filed under a few keys made from its title and its words. Only records that share a key are compared.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain, combinations, islice
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from mindpack.merge.compared import Compared
from mindpack.records.kinds import RULE, Kind
from mindpack.records.model import Record, Rule, is_skill
from mindpack.records.scope import scopes_overlap
from mindpack.records.spelling import framework_name, language_name, task_type_name
from mindpack.text.wording import compare, normal, subjects

if TYPE_CHECKING:
    from mindpack.merge.choices import Table
    from mindpack.merge.disagreeing import Rules

WHY = {
    "title": "same title, other content",
    "name": "another skill has its name",
    "reversed": "nearly the same words, with the sense reversed",
    "number": "nearly the same words, with a number changed",
}

#: Lists that describe a record and don't limit it. One that adds nothing to the local list brings nothing new.
_DESCRIBING = frozenset({"domain_tags", "references", "cwe", "search_terms"})
_LIMITING = {"languages": language_name, "frameworks": framework_name, "task_types": task_type_name}
#: How many records under one key are compared. More than this share a key only in generated or repeated text.
_MOST_NEIGHBOURS = 16
_SHORT = 8
_END_WORDS = 4
_CHUNK = 500
_NOT_IN_TITLE_KEY = bytes(byte for byte in range(1, 128) if not chr(byte).isalnum())
_COMMAND = re.compile("(?:always|never|don't|do not) ")
_COMMAND_IN_KEY = re.compile(b"\0(?:always|never|dont|donot)")


class Resemblance(Struct, frozen=True, gc=False):
    same: str = ""
    rivals: tuple[str, ...] = ()
    #: What the first rival disagrees about, in words.
    why: str = ""
    similar: tuple[str, ...] = ()
    #: The place and the text of a line in the project's rule files that it disagrees with.
    line: tuple[str, str] | None = None


NO_MATCH = Resemblance()


def is_same(kind: Kind, incoming: Record, local: Record) -> bool:
    """The same but for case, spacing and sentence punctuation. Symbols and scope must match."""
    pairs = zip(kind.content_fields, kind.content(incoming), kind.content(local), strict=True)
    return all(new == old or same_value(name, new, old) for name, new, old in pairs)


def same_value(name: str, new: Any, old: Any) -> bool:
    if name in ("files", "triggers"):
        return bool(new == old)
    if name == "paths":
        return set(new) == set(old)
    if spelled := _LIMITING.get(name):
        return set(map(spelled, new)) == set(map(spelled, old))
    if name == "task_type":
        return task_type_name(new) == task_type_name(old)
    if name in _DESCRIBING:
        return set(normal(new)) <= set(normal(old))
    return bool(normal(new) == normal(old))


class _KeyedRecords:
    """The mind's records by key. Most keys have one record, which is stored bare: a list for each would cost more."""

    def __init__(self, local: Compared) -> None:
        self.records, self._among = local.records, local.among
        self._subjects: list[bytes] = []
        self._first: dict[int, int] = {}
        self._more: dict[int, list[int]] = {}

    def catch_up(self) -> None:
        claim_key, done = self._first.setdefault, len(self._subjects)
        for position, (words, keys) in enumerate(_keys(self.records[done:]), done):
            self._subjects.append(b" ".join(words))
            for key in keys:
                if claim_key(key, position) != position:
                    self._more.setdefault(key, []).append(position)

    def under(self, key: int) -> list[int]:
        if key not in self._first:
            return []
        return list(islice(self._among(chain([self._first[key]], self._more.get(key, ()))), _MOST_NEIGHBOURS))

    def has_any(self, keys: list[int]) -> bool:
        return not self._first.keys().isdisjoint(keys)

    def is_near(self, position: int, words: set[bytes]) -> bool:
        """Whether half of all the words are shared, short of which a careful comparison can find nothing."""
        theirs = self._subjects[position].split()
        return 3 * len(words.intersection(theirs)) >= len(words) + len(theirs)


class Matcher:
    """Matches records of one kind. `choices` gives the table to use, if not the built-in one."""

    def __init__(self, kind: Kind, choices: Callable[[], "Table"] | None = None) -> None:
        self._kind, self._choices = kind, choices
        self._local = Compared()
        self._keyed = _KeyedRecords(self._local)

    def match(
        self, incoming: Sequence[Record], local: Sequence[Record], whole: Sequence[Record] = ()
    ) -> list[Resemblance]:
        """One result for each incoming record. Incoming records are never set against each other.

        `whole` is the pack, if `incoming` is only part of it.
        """
        if not local or not incoming:
            return [NO_MATCH] * len(incoming)
        self._local.become(local)
        matches = self._by_wording(incoming)
        if self._kind is RULE and not all(match.same for match in matches):
            self._by_meaning(incoming, whole or incoming, matches)
        return matches

    def _by_wording(self, incoming: Sequence[Record]) -> list[Resemblance]:
        kind, local, keyed = self._kind, self._local.present, self._keyed
        identical = dict(zip(map(kind.content, reversed(local)), reversed(local), strict=True))
        twins = [identical.get(content) for content in map(kind.content, incoming)]
        unknown = [record for record, twin in zip(incoming, twins, strict=True) if twin is None]
        if unknown:
            keyed.catch_up()
        judged = (
            _judge(kind, record, set(words), keys, keyed) if keyed.has_any(keys) else NO_MATCH
            for record, (words, keys) in zip(unknown, _keys(unknown), strict=True)
        )
        return [next(judged) if twin is None else Resemblance(same=twin.id) for twin in twins]

    @cached_property
    def _rules(self) -> "Rules":
        # Most commands compare no rules, and these are slow to load.
        from mindpack.merge.choices import built_in
        from mindpack.merge.disagreeing import Rules

        return Rules((self._choices or built_in)(), self._local)

    def _by_meaning(self, incoming: Sequence[Record], whole: Sequence[Record], matches: list[Resemblance]) -> None:
        """Adds the rivals that disagree in other words, and drops those that only seemed to."""
        comparison, local = self._rules.against(incoming, whole), self._local.records
        by_id = {record.id: record for record in self._local.present}
        found = comparison.disagreements()
        for position, match in enumerate(matches):
            if not match.same and (match.rivals or position in found):
                worded = [
                    rival
                    for rival in match.rivals
                    if match.why == WHY["title"] or comparison.bears_out(position, self._local.position(by_id[rival]))
                ]
                rivals = {local[at].id: why for at, why in found.get(position, {}).items() if not local[at].resolved}
                rivals |= {rival: match.why for rival in worded if rival not in rivals}
                similar = tuple(other for other in (*match.similar, *match.rivals) if other not in rivals)
                matches[position] = Resemblance("", tuple(rivals), next(iter(rivals.values()), ""), similar)


def match_all(kind: Kind, incoming: Sequence[Record], local: Sequence[Record]) -> list[Resemblance]:
    return Matcher(kind).match(incoming, local)


def _keys(records: Sequence[Record]) -> Iterator[tuple[list[bytes], list[int]]]:
    """Each record's subject, and its keys: title, title and subject, subject, and parts that survive a changed word."""
    remaining = iter(records)
    while chunk := list(islice(remaining, _CHUNK)):
        claims = subjects([record.claim for record in chunk])
        for title, words in zip(_title_keys([record.headline for record in chunk]), claims, strict=True):
            whole = tuple(words)
            subject = hash(whole)
            keys = [hash(title) if title else subject, hash((title, subject)), subject]
            if len(whole) >= _SHORT:
                keys += hash(whole[:_END_WORDS]) + 1, hash(whole[-_END_WORDS:]) + 2
            if 2 < len(whole) <= _SHORT:
                keys += map(hash, combinations(whole, len(whole) - 1))
            yield words, keys


def _title_keys(titles: list[str]) -> list[bytes]:
    """Quicker than `normal`. Titles that it finds equal have equal keys, as do "Always x" and "Never x"."""
    texts = ((title if title.isascii() else normal(title)).replace("\0", "") for title in titles)
    joined = "\0".join(("", *texts)).encode().lower().translate(None, _NOT_IN_TITLE_KEY)
    return _COMMAND_IN_KEY.sub(b"\0", joined).split(b"\0")[1:]


def _by_title(title: str, other: str) -> str:
    if title == other:
        return "title"
    commands = _COMMAND.match(title) and _COMMAND.match(other)
    return "reversed" if commands and compare(title, other) == "reversed" else ""


def _is_block(record: Record) -> bool:
    return isinstance(record, Rule) and bool(record.document)


def _judge(kind: Kind, record: Record, words: set[bytes], keys: list[int], keyed: _KeyedRecords) -> Resemblance:
    local = keyed.records
    for position in keyed.under(keys[1]):
        if is_same(kind, record, local[position]):
            return Resemblance(same=local[position].id)
    titled = keyed.under(keys[0])
    # A block of Markdown has no title of its author's.
    title = normal(record.headline) if titled and not _is_block(record) else ""
    claim = record.claim
    rivals: dict[str, str] = {}
    similar = []
    for position in dict.fromkeys([position for key in keys for position in keyed.under(key)]):
        other = local[position]
        by_title = (
            _by_title(title, normal(other.headline)) if title and position in titled and not _is_block(other) else ""
        )
        if is_skill(record) or is_skill(other):
            # Skills are rivals only for a folder's name, wherever they apply.
            if is_skill(record) and is_skill(other) and record.headline.casefold() == other.headline.casefold():
                rivals[other.id] = WHY["name"]
            continue
        verdict = by_title or (compare(claim, other.claim) if keyed.is_near(position, words) else "")
        if verdict in WHY and not other.resolved and scopes_overlap(record, other):
            rivals[other.id] = WHY[verdict]
        elif verdict:
            similar.append(other.id)
    return Resemblance("", tuple(rivals), next(iter(rivals.values()), ""), tuple(similar))
