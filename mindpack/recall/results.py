"""What recall returns, and fitting it to a size budget."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from mindpack.records import lenient
from mindpack.records.confidence import ACTIVE, standing
from mindpack.records.kinds import KINDS, Data, Kind
from mindpack.records.model import Procedure, Record, Step, Texts, Warning
from mindpack.records.text import field_text
from mindpack.state.experience import Episode, Fact
from mindpack.text.display import brief

BACKBONE_CONFIDENCE = 0.8
BACKBONE_SUCCESSES = 5

_TITLE_CHARS = 200
_LEAST_CLIP_BYTES = 300
_EPISODE_FIELDS = """task_type timestamp outcome_rating approach_summary what_worked what_failed root_cause
    corrections_made new_insights human_feedback""".split()
_ENCODER = msgspec.json.Encoder()


class _Whole:
    """What a result has in Python alone, never cut. A field that its kind does not have is empty."""

    __slots__ = ()
    record: Record | Episode | Fact
    #: The stored fields that the typed record lacks, such as counters.
    home: Data
    claim: str
    statement: str
    rationale: str
    description: str
    root_cause: str
    how_to_avoid: str
    severity: int
    steps: tuple[Step, ...]
    invariants: Texts
    questions: Texts
    remediation: str
    domain_tags: Texts
    paths: Texts
    languages: Texts
    frameworks: Texts
    references: Texts
    cwe: Texts


class Recalled(_Whole, Struct, dict=True, omit_defaults=True):
    """One result. `content` is what fits the budget, and `record` the whole."""

    #: "warning", "procedure", "rule", "episode", "fact" or "doubt".
    kind: str
    id: str
    title: str
    inherited: bool
    confidence: float
    #: Whether to use it with caution, since its confidence is under 0.60.
    weak: bool
    standing: str
    #: Similarity x confidence x recency. Scores of different kinds can't be compared.
    score: float
    #: The fields that have a value, within the size budget.
    content: dict[str, Any]
    #: For an inherited record: its pack and version, and the publisher's label.
    source: str = ""
    #: A warning that must be acknowledged before the task goes on.
    hard_constraint: bool = False
    anti_pattern: bool = False
    #: A proven procedure, to build the task on.
    backbone: bool = False
    #: A fact from another domain, which shares a tag with the task.
    transfer: bool = False
    draft: bool = False
    private: bool = False
    #: From the user's own mind, which is for every project.
    is_global: bool = False
    #: Why it is in doubt until someone checks it.
    disputed: str = ""
    #: Whether `content` was cut to fit the budget.
    truncated: bool = False

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if "record" in self.__dict__ and not name.startswith("_"):
                for holder in (self.record, *(kind.blank for kind in KINDS)):
                    if hasattr(holder, name):
                        return getattr(holder, name)
                if name in self.home:
                    return self.home[name]
            raise AttributeError(f"A recalled {self.kind} has no field {name!r}")


def _result(kind: str, item_id: str, title: str, confidence: float, score: float, content: Data) -> Recalled:
    if len(title) > _TITLE_CHARS:
        title = brief(title, _TITLE_CHARS)
    weak = confidence < ACTIVE
    return Recalled(kind, item_id, title, False, confidence, weak, standing(confidence), round(score, 4), content)


def record_result(kind: Kind, record: Record, home: Data, score: float) -> Recalled:
    confidence = record.effective_confidence
    # The first of a kind's content fields is its headline.
    values = zip(kind.content_fields, kind.content(record), strict=True)
    title = record.headline or record.claim
    content = {name: value for name, value in values if value and (value != title or len(title) > _TITLE_CHARS)}
    for name in ("search_terms", "write_up", "activation"):
        content.pop(name, None)
    if record.document:
        content["document"] = record.document
    if isinstance(record, Procedure) and content.pop("files", None):
        content["skill_files"] = [file.path for file in record.files]
    item = _result(kind.name, record.id, title, confidence, score, content)
    vars(item).update(record=record, home=home)
    item.draft, item.private = record.draft, record.private
    if record.inherited:
        item.inherited = True
        if origin := record.origin:
            item.source = f"{origin.pack} {origin.version}" + (f" ({origin.label})" if origin.label else "")
    if isinstance(record, Warning):
        item.hard_constraint, item.anti_pattern = record.hard_constraint, record.anti_pattern
    elif confidence >= BACKBONE_CONFIDENCE and "execution_count" in home:
        item.backbone = successes(home) >= BACKBONE_SUCCESSES
    if "disputed" in home:
        item.disputed = brief(lenient.text(home["disputed"]), _TITLE_CHARS)
    return item


def successes(procedure: Data) -> int:
    """How many of a stored procedure's runs succeeded. A rate above 1 is a percentage."""
    rate = lenient.number(procedure.get("success_rate")) or 0.0
    return round((rate if rate <= 1 else rate / 100) * lenient.count(procedure.get("execution_count")))


def episode_result(episode: Episode, confidence: float, score: float) -> Recalled:
    content = {name: value for name in _EPISODE_FIELDS if (value := getattr(episode, name))}
    title = episode.input_summary or episode.approach_summary or f"A task of type {episode.task_type}"
    item = _result("episode", episode.task_id, title, round(confidence, 4), score, content)
    vars(item).update(record=episode, home={})
    return item


def fact_result(fact: Fact, confidence: float, score: float) -> Recalled:
    content: Data = {"statement": fact.statement} | ({"domain_tags": fact.domain_tags} if fact.domain_tags else {})
    item = _result("fact", fact.fact_id, fact.statement, confidence, score, content)
    vars(item).update(record=fact, home={})
    contradicted = f"contradicted by {', '.join(fact.contradicted_by)}" if fact.contradicted_by else ""
    item.disputed = brief(fact.disputed or contradicted, _TITLE_CHARS)
    return item


def size(item: Recalled) -> int:
    """The bytes that a result takes in a list of compact JSON."""
    return len(_ENCODER.encode(item)) + 1


def within(budget: int, sections: Sequence[Sequence[Recalled]]) -> list[Recalled]:
    """The results that fit, still in their order.

    Room goes first to hard constraints, which are always named, then to each section's best, then each one's second.
    """
    items = [(place, item) for section in sections for place, item in enumerate(section)]
    sizes = [size(item) for _, item in items]
    room, left_out = budget - 1, set()
    if sum(sizes) > room:
        by_need = sorted(range(len(items)), key=lambda at: (not items[at][1].hard_constraint, items[at][0]))
        leading = sum(item.hard_constraint or not place for place, item in items)
        for turn, at in enumerate(by_need):
            item = items[at][1]
            # One huge record must not crowd out the other leading ones.
            others = sum(min(sizes[later], _LEAST_CLIP_BYTES * 2) for later in by_need[turn + 1 : leading])
            share = max(room - others, room // max(1, leading - turn))
            if turn < leading and sizes[at] > room // 2 and sizes[at] > share:
                sizes[at] = _clip(item, share)
            if sizes[at] <= room or item.hard_constraint:
                room -= sizes[at]
            else:
                left_out.add(at)
    return [item for at, (_, item) in enumerate(items) if at not in left_out]


def _clip(item: Recalled, room: int) -> int:
    """Cuts the longest fields, as text, until the result fits or has only its severity left. Returns its size."""
    whole = item.content
    texts = {name: field_text(name, value) for name, value in whole.items()}
    item.truncated, most = True, room
    while True:
        item.content = {
            name: whole[name] if len(text) <= most or name == "severity" else f"{text[:most]}..."
            for name, text in texts.items()
            if most >= 20 or name == "severity"
        }
        if (taken := size(item)) <= room or most < 20:
            return taken
        most = most * 3 // 4
