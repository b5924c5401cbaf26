"""Finding rules that disagree in other words. An index of their words picks the few that are then read with care."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from mindpack.merge.choices import GAP, NUMBER, Choice, Table
from mindpack.merge.compared import Compared
from mindpack.merge.stances import (
    Clause,
    Sides,
    Stance,
    are_apart,
    clauses,
    is_exception,
    opposed,
    reverses,
    sides_of,
    stance_on,
)
from mindpack.records.model import Record
from mindpack.records.scope import scopes_overlap
from mindpack.text.advice import (
    LETTERS,
    LONGEST_BLOCK,
    RULED_OUT,
    VERDICTS,
    WANTED,
    Line,
    Sentence,
    in_context,
    is_english,
    prose,
    respelled,
    sentences,
    stem,
    stems,
    worth_reading,
)
from mindpack.text.display import as_title
from mindpack.text.wording import compare

REVERSED = "one rules out what the other asks for"
#: How many rules that say one thing are compared. More than this say it only in generated or repeated text.
_MOST_ALIKE = 32
_HEADING_WORDS = 6
_COMMAND = re.compile(r"(?:use|prefer|always|never|avoid|no|do not|don't) ", re.I)
_FORBIDS = re.compile(
    r"(?:[.;:!*\-\n]|we|you|must|should)\W{0,3}(?:avoid|no|do +not|omit|skip|not)\b"
    r"|never|not allowed|banned|forbidden|prohibited|discouraged"
)
_FILE_NAME = re.compile(r"(?<![\w.])\.[a-z][\w.-]*\w|(?<![\w-])[\w-]++\.(?:json|toml|ya?ml|lock|md|txt|cfg|ini|xml)\b")


def lines_of(record: Record) -> list[Line]:
    """A record's prose, under its headings and lead-in."""
    if len(record.claim) > LONGEST_BLOCK:
        return []
    if record.document:
        lead_in = record.headline.removesuffix(as_title(record.claim)).rstrip(": ")
        above = (*record.headings, *(lead_in.split(": ") if lead_in and lead_in != record.headline else ()))
        return list(prose(record.claim, above))
    lines = list(prose(record.claim))
    if not _title(record) or record.claim.startswith(record.headline.removesuffix("...")):
        return lines
    if _COMMAND.match(record.headline):
        return [Line(0, (), record.headline), *lines]
    return [line._replace(above=(record.headline, "", *line.above)) for line in lines]


def _title(record: Record) -> str:
    """A title says what its rule is about if it is a heading or an order, and not a sentence of its own."""
    title = record.headline
    return title if record.document or title.count(" ") < _HEADING_WORDS or _COMMAND.match(title) else ""


def said_by(record: Record) -> str:
    """What a record advises, as it would be said alone."""
    return " ".join(map(in_context, lines_of(record))).strip() if record.document else record.claim


class Rules:
    """One side of a comparison."""

    def __init__(self, table: Table, compared: Compared) -> None:
        self.table, self.compared, self.records = table, compared, compared.records
        self._indexed = 0
        self._by_stem: dict[str, list[int]] = defaultdict(list)
        self._forbidding: list[int] = []
        self._sentences: dict[int, list[Sentence]] = {}
        self._clauses: dict[int, list[Clause]] = {}

    def against(self, incoming: Sequence[Record], whole: Sequence[Record]) -> "Comparison":
        """`whole` is the pack that the incoming rules are part of."""
        new = Rules(self.table, Compared(incoming))
        new._begin(whole)
        self._begin(self.compared.present)
        return Comparison(self.table, new, self)

    def _begin(self, whole: Sequence[Record]) -> None:
        self._whole = whole
        self._having: dict[frozenset[str], set[int]] = {}
        self._stacks: dict[tuple[str, str], Sides] = {}
        self._documents: dict[tuple[str, str], list[Record]] = defaultdict(list)
        self._index(enumerate(self.records[self._indexed :], self._indexed))
        self._indexed = len(self.records)

    def _index(self, records: Iterable[tuple[int, Record]]) -> None:
        advising = {
            at: f"{' '.join(one.headings)} {_title(one)}\n{part}"
            for at, one in records
            if (part := worth_reading(one.claim))
        }
        joined = "\0".join(text.replace("\0", " ") for text in advising.values())
        texts = dict(zip(advising, respelled(joined).split("\0"), strict=False))
        by_word: dict[bytes, list[int]] = defaultdict(list)
        for position, text in texts.items():
            for word in text.encode(errors="replace").translate(LETTERS).split():
                by_word[word].append(position)
        negating: set[int] = set()
        for word, positions in by_word.items():
            self._by_stem[root := stem(word.decode(errors="replace"))] += positions
            if root == "not" or root in VERDICTS:
                negating.update(positions)
        self._forbidding += (at for at in sorted(negating) if _FORBIDS.search(texts[at]))

    def having(self, words: Iterable[str]) -> set[int]:
        """The rules with any of the words. The set is shared, and is not to be changed."""
        key = frozenset(words)
        if key not in self._having:
            self._having[key] = set().union(*(self._by_stem.get(word, ()) for word in key)) - self.compared.absent
        return self._having[key]

    def having_all(self, places: Iterable[Iterable[str]], among: set[int] | None = None) -> set[int]:
        for words in places:
            among = self.having(words) if among is None else among.intersection(self.having(words))
            if not among:
                break
        return among or set()

    def is_on(self, choice: Choice) -> bool:
        return not choice.needs or not self._by_stem.keys().isdisjoint(choice.needs)

    def mentioning(self, choice: Choice) -> set[int]:
        on_topic = self.having(choice.needs) if choice.needs else None
        found: set[int] = set()
        if choice.needs and not on_topic:
            return found
        for _, phrase in choice.spellings:
            places = [place for place in phrase if place not in (GAP, NUMBER) and all(map(str.isalpha, place))]
            if not any(map(self._by_stem.keys().isdisjoint, places)):
                found |= self.having_all(places, on_topic)
        return found

    def read(self, position: int) -> list[Sentence]:
        if position not in self._sentences:
            record = self.records[position]
            self._sentences[position] = [
                one for line in lines_of(record) for one in sentences(line, in_document=bool(record.document))
            ]
        return self._sentences[position]

    def stances(self, choice: Choice, positions: set[int]) -> list[tuple[int, Stance]]:
        found = ((at, stance_on(self.table, choice, one)) for at in sorted(positions) for one in self.read(at))
        return [(at, stance) for at, stance in found if stance]

    def clauses(self, positions: Iterable[int], sense: int) -> Iterator[tuple[int, Clause]]:
        for at in positions:
            if at not in self._clauses:
                self._clauses[at] = [clause for sentence in self.read(at) for clause in clauses(self.table, sentence)]
            yield from ((at, clause) for clause in self._clauses[at] if clause.sense == sense)

    def forbidding(self) -> Iterator[int]:
        return self.compared.among(self._forbidding)

    def source(self, position: int) -> tuple[str, str]:
        return _source(self.records[position])

    def _document(self, source: tuple[str, str]) -> list[Record]:
        if not self._documents:
            for record in self._whole:
                self._documents[_source(record)].append(record)
        return self._documents[source] if source[1] else []

    def stack(self, position: int) -> Sides:
        """The languages and frameworks that a rule's scope names, or else that its document is mostly about."""
        record, source, table = self.records[position], self.source(position), self.table
        if source not in self._stacks:
            words = stems(" ".join(one.claim[:LONGEST_BLOCK] for one in self._document(source)))
            words += stems(record.document.rpartition(".")[0]) * 3
            counts = Counter(side for word in words for side in table.sides.get(word, ()) if side[0] in table.stacks)
            self._stacks[source] = {
                group: frozenset(side for (one, side), n in counts.items() if one == group and 3 * n >= most)
                for group in table.stacks
                if (most := max((n for (one, _), n in counts.items() if one == group), default=0)) > 1
            }
        endings = (path.rpartition(".")[2] for path in record.paths if "." in path)
        named = sides_of(table, stems(" ".join(("in", *record.languages, *record.frameworks, *endings))))
        return self._stacks[source] | {group: sides for group, sides in named.items() if group in table.stacks}


def _source(record: Record) -> tuple[str, str]:
    return record.origin.pack if record.origin else "", record.document


class Comparison:
    def __init__(self, table: Table, new: Rules, old: Rules) -> None:
        self._table, self._new, self._old = table, new, old

    def disagreements(self) -> dict[int, dict[int, str]]:
        """For each incoming rule that has rivals, by position: theirs, and what they disagree about."""
        found: dict[int, dict[int, str]] = defaultdict(dict)
        for new, old, why in (*self._choices(), *self._reversals()):
            if scopes_overlap(self._new.records[new], self._old.records[old]):
                found[new].setdefault(old, why)
        return found

    def bears_out(self, new: int, old: int) -> bool:
        """Whether two rules whose bare words conflict still do without their code, and where they stand."""
        ours, theirs = self._new.records[new], self._old.records[old]
        sides = [sides_of(self._table, stems(" , ".join((*one.headings[-1:], one.headline)))) for one in (ours, theirs)]
        if is_exception(self._table, said_by(ours), said_by(theirs)) or self._other_files(new, old):
            return False
        if not (ours.document or theirs.document):
            return not are_apart(*sides)
        if is_english(ours.claim) != is_english(theirs.claim):
            return False
        return compare(said_by(ours), said_by(theirs)) in ("reversed", "number") and self._same_stack(new, old, *sides)

    def _other_files(self, new: int, old: int) -> bool:
        """`.env` and `.env.example` share their words, and are two files."""
        ours, theirs = (set(_FILE_NAME.findall(one.claim)) for one in (self._new.records[new], self._old.records[old]))
        return bool(ours and theirs) and ours.isdisjoint(theirs)

    def _same_stack(self, new: int, old: int, ours: Sides, theirs: Sides) -> bool:
        return not are_apart(self._new.stack(new) | ours, self._old.stack(old) | theirs)

    def _choices(self) -> Iterator[tuple[int, int, str]]:
        small, large = sorted((self._new, self._old), key=lambda side: len(side.compared.present))
        for name, choice in self._table.choices.items():
            few = small.mentioning(choice) if large.is_on(choice) else set()
            many = large.mentioning(choice) if few else set()
            if many and (stances := small.stances(choice, few)):
                both = stances, large.stances(choice, many)
                yield from self._on(name, choice, *(both if small is self._new else both[::-1]))

    def _on(
        self, name: str, choice: Choice, news: list[tuple[int, Stance]], olds: list[tuple[int, Stance]]
    ) -> Iterator[tuple[int, int, str]]:
        offered = _offered(self._new, news), _offered(self._old, olds)
        alike = defaultdict(list)
        for old, theirs in olds:
            alike[theirs.wanted, theirs.ruled_out].append((old, theirs))
        first_of_each = [one for same in alike.values() for one in same[:_MOST_ALIKE]]
        for new, ours in news:
            for old, theirs in first_of_each:
                # A document that also asks for the other's option has a place for each.
                shared = ours.wanted & offered[1][self._old.source(old)] or (
                    theirs.wanted & offered[0][self._new.source(new)]
                )
                if (shared and not choice.per) or not opposed(choice, ours, theirs):
                    continue
                if choice.any_stack or self._same_stack(new, old, ours.sides, theirs.sides):
                    what = "" if ours.amounts else f": {_position(ours)} against {_position(theirs)}"
                    yield new, old, f"they disagree on {name}{what}"

    def _reversals(self) -> Iterator[tuple[int, int, str]]:
        spellings = defaultdict(list)
        for word, canonical in self._table.canonical.items():
            spellings[canonical].append(word)
        for one, other in ((self._new, self._old), (self._old, self._new)):
            for at, ruled_out in one.clauses(one.forbidding(), RULED_OUT):
                places = [spellings.get(word, [word]) for word in ruled_out.words if word.isalpha()]
                for there, wanted in other.clauses(sorted(other.having_all(places))[:_MOST_ALIKE], WANTED):
                    pair = [(at, ruled_out.sides), (there, wanted.sides)]
                    (new, ours), (old, theirs) = pair if one is self._new else pair[::-1]
                    if not reverses(ruled_out, wanted) or self._other_files(new, old):
                        continue
                    if self._same_stack(new, old, ours, theirs):
                        yield new, old, REVERSED


def _offered(side: Rules, stances: list[tuple[int, Stance]]) -> dict[tuple[str, str], set[str]]:
    found: dict[tuple[str, str], set[str]] = defaultdict(set)
    for at, stance in stances:
        if side.records[at].document:
            found[side.source(at)] |= stance.wanted
    return found


def _position(stance: Stance) -> str:
    return " or ".join(sorted(stance.wanted)) or f"not {' or '.join(sorted(stance.ruled_out))}"
