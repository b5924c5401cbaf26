"""One description for each kind of record. Packing, merging, screening and showing are written over it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

import msgspec

from mindpack.errors import UsageError
from mindpack.records.model import Doubt, Procedure, Record, Rule, Step, Warning
from mindpack.several import Several, listed_words

Data = dict[str, Any]

_ON_ANY_RECORD = ("domain_tags", "paths", "languages", "frameworks", "references", "activation", "when")
#: These travel too, but say only where a record stood. Two records that differ in nothing else are the same.
LAYOUT = ("document", "headings", "place", "lead", "frame")


class Kind:
    """A kind of record. `portable` is the allow-list: no other field ever enters a pack."""

    def __init__(
        self,
        name: str,
        type: type[Record],
        *,
        file: str,
        prefix: str,
        core: tuple[str, ...],
        optional: tuple[str, ...],
        advice: tuple[str, ...],
        counters: Data,
        created_field: str = "created_at",
    ) -> None:
        self.name = name
        self.plural = f"{name}s"
        self.type = type
        self.file = file
        self.prefix = prefix
        #: The fields that a stored record has even when they are empty. The id and the headline come first.
        self.core = core
        self.id_field, self.headline_field = core[:2]
        self.content_fields = tuple(dict.fromkeys((*core[1:], *optional, *_ON_ANY_RECORD)))
        self.portable = (self.id_field, *self.content_fields, *LAYOUT)
        #: The fields whose change voids earned confidence.
        self.advice = advice
        self.counters = counters
        self.created_field = created_field
        #: A record with every field at its default.
        self.blank = type(**self._with_id(""))
        self.id_of: Callable[[Record], str] = attrgetter(self.id_field)
        #: The portable values but the id and the layout, as a tuple to compare.
        self.content: Callable[[Record], tuple[Any, ...]] = attrgetter(*self.content_fields)
        self._core_values = attrgetter(*core)
        self._optional = self.portable[len(core) :]
        self._optional_values = attrgetter(*self._optional)

    def __repr__(self) -> str:
        return f"<Kind {self.name}>"

    def _with_id(self, record_id: str) -> Data:
        return {self.id_field: record_id}

    def with_id(self, record: Record, record_id: str, **fields: Any) -> Record:
        return msgspec.structs.replace(record, **self._with_id(record_id), **fields)

    def export(self, record: Record) -> Data:
        """The record's portable fields, with empty optional ones left out."""
        data = dict(zip(self.core, self._core_values(record), strict=False))
        optional = self._optional_values(record)
        if any(optional):
            data.update((name, value) for name, value in zip(self._optional, optional, strict=True) if value)
        if data.get("steps"):
            data["steps"] = [_step_data(step) for step in data["steps"]]
        return data

    def fresh(self, record: Record, confidence: float, now: str) -> Data:
        """The record as it is first stored in a mind: its portable fields and counters at zero."""
        data = self.export(record)
        data["confidence"] = confidence
        data.update(self.counters)
        data[self.created_field] = now
        return data

    def differing(self, one: Record, other: Record) -> list[str]:
        """The portable fields in which two records differ, ids aside."""
        pairs = zip(self.content_fields, self.content(one), self.content(other), strict=True)
        return [name for name, a, b in pairs if a != b]


def _step_data(step: Step) -> Data:
    data: Data = {
        "order": step.order,
        "action": step.action,
        "rationale": step.rationale,
        "common_mistakes": step.common_mistakes,
    }
    if step.name:
        data["name"] = step.name
    if step.transitions:
        data["transitions"] = msgspec.to_builtins(step.transitions)
    return data


RULE = Kind(
    "rule",
    Rule,
    file="golden_rules.json",
    prefix="G",
    core=("rule_id", "title", "statement", "rationale", "domain_tags"),
    optional=(),
    advice=("statement",),
    counters={
        "source_episodes": (),
        "reinforcement_count": 0,
        "last_reinforced": None,
        "is_foundational": False,
        "contradictions_resolved": (),
    },
)
WARNING = Kind(
    "warning",
    Warning,
    file="warnings.json",
    prefix="W",
    core=("warning_id", "title", "description", "root_cause", "how_to_avoid", "severity", "task_types"),
    optional=("cwe", "frequency", "search_terms", "write_up", "triggers"),
    advice=("description", "root_cause", "how_to_avoid"),
    counters={"source_episodes": (), "triggered_count": 0, "last_triggered": None, "resolved": False},
)
PROCEDURE = Kind(
    "procedure",
    Procedure,
    file="procedures.json",
    prefix="P",
    core=("procedure_id", "name", "task_type", "description", "steps"),
    optional=("invariants", "transitions", "files"),
    advice=("steps", "invariants", "transitions", "files"),
    counters={"source_episodes": (), "success_rate": 0.0, "execution_count": 0},
    created_field="last_updated",
)
DOUBT = Kind(
    "doubt",
    Doubt,
    file="doubt_clusters.json",
    prefix="D",
    core=("cluster_id", "topic", "questions", "remediation", "domain_tags"),
    optional=(),
    advice=("remediation",),
    counters={"source_sessions": (), "frequency": 0},
)
KINDS = (RULE, WARNING, PROCEDURE, DOUBT)
#: The scope of a pack that is taken whole.
PLURALS = tuple(kind.plural for kind in KINDS)

#: Records by kind: what a pack holds.
Knowledge = Mapping[Kind, Sequence[Record]]

_BY_TYPE = {kind.type: kind for kind in KINDS}
_BY_NAME = {
    spelling.removesuffix("s"): kind for kind in KINDS for spelling in (kind.name, kind.file.removesuffix(".json"))
}


def kind_of(record: Record) -> Kind:
    return _BY_TYPE[type(record)]


def kind_named(name: str) -> Kind:
    """Takes "rule", "Rules", "golden_rules" and the like."""
    try:
        return _BY_NAME[name.strip().lower().replace("-", "_").removesuffix("s")]
    except KeyError:
        raise UsageError(f"{name!r} is not a kind of record.", "Use rules, warnings, procedures or doubts.") from None


def kinds_named(names: Several[str] | None) -> tuple[Kind, ...]:
    """The kinds in a list or a comma-separated text. Nothing, or "all", means all four."""
    words = [word.lower() for word in listed_words(names)]
    chosen = {kind_named(word) for word in words if word != "all"}
    return tuple(kind for kind in KINDS if kind in chosen or not words or "all" in words)


def by_kind(records: Iterable[Record]) -> dict[Kind, list[Record]]:
    knowledge: dict[Kind, list[Record]] = {kind: [] for kind in KINDS}
    for record in records:
        knowledge[kind_of(record)].append(record)
    return knowledge


def layout_of(record: Record) -> Data:
    return {name: getattr(record, name) for name in LAYOUT}
