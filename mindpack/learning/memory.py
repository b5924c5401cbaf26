"""A mind's records and facts as learning changes them, with a line of mutations.jsonl for every change."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

from msgspec import Struct

from mindpack.context import random_id
from mindpack.errors import NotFoundError
from mindpack.learning.known import Known
from mindpack.names import ids_meant
from mindpack.records import lenient
from mindpack.records.confidence import CHANGES, UNPROVEN, moved
from mindpack.records.kinds import Data, Kind, kind_named
from mindpack.records.model import Record
from mindpack.records.reading import read_record
from mindpack.state.table import JsonTable
from mindpack.state.workspace import Workspace, plain
from mindpack.text.display import as_title

FACT = "fact"
#: A record keeps this many of the episodes behind it, the latest.
MOST_EVIDENCE = 50


class Ref(NamedTuple):
    """A record or a fact. Ids are unique only within a kind."""

    kind: str
    id: str


class Mutation(Struct, frozen=True):
    """A line of mutations.jsonl."""

    mutation_id: str
    timestamp: str
    mutation_type: str
    what_changed: str
    why_changed: str
    confidence_at_mutation: float | None
    applied_by: str
    kind: str = ""
    record_id: str = ""
    #: The tasks or sessions that led to it.
    evidence: tuple[str, ...] = ()
    #: For a proposal: what was repeated. It is not proposed again, even if the draft is forgotten.
    lesson: str = ""


class Moved(Struct, frozen=True):
    kind: str
    id: str
    title: str
    inherited: bool
    event: str
    before: float
    after: float


class Learned(Struct, frozen=True):
    """What became of a lesson."""

    kind: str
    id: str
    title: str
    #: "draft", "new" or "reinforced"; or "known" if it only repeats this record, and nothing was added.
    outcome: str
    inherited: bool = False
    why: str = ""
    evidence: tuple[str, ...] = ()


def already_known(kind: Kind, record: Record) -> Learned:
    return Learned(kind.name, record.id, as_title(record.headline or record.claim), "known", record.inherited)


class Memory:
    """The facts and the index are loaded only if they are needed."""

    def __init__(
        self,
        workspace: Workspace,
        load_facts: Callable[[], JsonTable],
        load_known: Callable[[], Known],
        actor: str,
    ) -> None:
        self.workspace, self.now = workspace, workspace.now
        self.mutations: list[Mutation] = []
        self._load_facts, self._load_known, self._actor = load_facts, load_known, actor

    @cached_property
    def facts(self) -> JsonTable:
        return self._load_facts()

    @cached_property
    def known(self) -> Known:
        return self._load_known()

    @property
    def facts_changed(self) -> bool:
        return "facts" in self.__dict__ and self.facts.changed

    def _table(self, kind: str) -> JsonTable:
        return self.facts if kind == FACT else self.workspace.table(kind_named(kind))

    def __contains__(self, ref: Ref) -> bool:
        return ref.id in self._table(ref.kind)

    def find(self, typed_id: str) -> Ref:
        try:
            kind, record_id = self.workspace.find(typed_id)
        except NotFoundError:
            if facts := ids_meant(typed_id, self.facts.entries):
                return Ref(FACT, facts[0])
            raise
        return Ref(kind.name, record_id)

    def data(self, ref: Ref) -> Data:
        return self._table(ref.kind).data(ref.id)

    def record(self, ref: Ref) -> Record | None:
        """The typed record, or None for a fact."""
        return None if ref.kind == FACT else self.workspace.table(kind_named(ref.kind)).record(ref.id)

    def update(self, ref: Ref, values: Data, *, without: Iterable[str] = ()) -> None:
        if ref.kind != FACT:
            self.workspace.update(kind_named(ref.kind), ref.id, values, without=without)
        elif (new := {k: v for k, v in (self.data(ref) | plain(values)).items() if k not in without}) != self.data(ref):
            self.facts.put(new)

    def confidence(self, ref: Ref) -> float:
        stored = lenient.number(self.data(ref).get("confidence"))
        return UNPROVEN if stored is None else stored

    def log(
        self, mutation_type: str, ref: Ref | None, what: str, why: str, evidence: Iterable[str] = (), lesson: str = ""
    ) -> None:
        self.mutations.append(
            Mutation(
                f"m-{random_id()}",
                self.now,
                mutation_type,
                f"{ref.kind} {ref.id}: {what}" if ref else what,
                why,
                self.confidence(ref) if ref else None,
                self._actor,
                *(ref or ("", "")),
                evidence=tuple(evidence),
                lesson=lesson,
            )
        )

    def move(self, ref: Ref, event: str, why: str, evidence: Iterable[str]) -> Moved:
        """Changes a confidence as the table says for the event."""
        record, before = self.record(ref), self.confidence(ref)
        after = moved(before, CHANGES[event])
        self.update(ref, {"confidence": after})
        self.log(event, ref, f"confidence {before:g} -> {after:g}", why, evidence)
        title = (record.headline or record.claim) if record else lenient.text(self.data(ref).get("statement"))
        return Moved(*ref, as_title(title), bool(record and record.inherited), event, before, after)

    def draft(self, kind: Kind, fields: Data, why: str, evidence: Iterable[str] = (), lesson: str = "") -> Learned:
        """Adds a record that is recalled here, and goes nowhere else until a person approves it."""
        evidence = tuple(evidence)[-MOST_EVIDENCE:]
        data = plain(fields) | {kind.id_field: self.workspace.next_id(kind)}
        record = read_record(kind, data, f"The new {kind.name}", portable_only=True)
        sources: dict[str, Any] = {name: evidence for name in kind.counters if name.startswith("source_")}
        self.workspace.put(kind, kind.fresh(record, UNPROVEN, self.now) | sources | {"draft": True})
        self.known.add(kind, record)
        self.log(f"{kind.name}_proposed", Ref(kind.name, record.id), "added as a draft", why, evidence, lesson)
        return Learned(kind.name, record.id, as_title(record.headline or record.claim), "draft", False, why, evidence)

    def add_fact(self, statement: str, confidence: float, tags: Iterable[str], why: str, task_id: str) -> Learned:
        numbers = (known[1:] for known in self.facts.entries if known[0] == "F" and len(known) < 19)
        ref = Ref(FACT, f"F{max((int(n) for n in numbers if n.isascii() and n.isdigit()), default=0) + 1:03}")
        evidence = (task_id,) if task_id else ()
        fact = {"fact_id": ref.id, "statement": statement, "confidence": confidence, "source_episodes": evidence}
        fact |= {"reinforcement_count": 0, "last_reinforced": self.now, "domain_tags": tuple(tags)}
        self.facts.put(fact | {"contradicted_by": None})
        self.log("fact_added", ref, "added", why, evidence)
        return Learned(*ref, as_title(statement), "new", False, why, evidence)
