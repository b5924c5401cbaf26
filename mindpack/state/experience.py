"""What never leaves a mind: its episodes and facts."""

from typing import TYPE_CHECKING, Any

from msgspec import Struct

from mindpack.errors import InputError
from mindpack.records import lenient
from mindpack.records.confidence import UNPROVEN, decayed
from mindpack.records.kinds import Data
from mindpack.records.model import Texts
from mindpack.records.spelling import task_type_name

if TYPE_CHECKING:
    from mindpack.state.table import JsonTable

#: A task rated below this failed.
PASS_RATING = 7


class Episode(Struct, frozen=True, gc=False, kw_only=True):
    """A line of episodes.jsonl."""

    task_id: str
    timestamp: str = ""
    task_type: str = "unknown"
    input_summary: str = ""
    approach_summary: str = ""
    decision_points: tuple[Any, ...] = ()
    outcome_rating: int | float | None = None
    corrections_made: Texts = ()
    new_insights: Texts = ()
    what_worked: Texts = ()
    what_failed: Texts = ()
    recalled_memory_ids: Texts = ()
    #: The kind of each of those, since an id is unique only within a kind. Other programs leave this out.
    recalled_kinds: Texts = ()
    confidence_at_completion: float | None = None
    human_feedback: str | None = None
    origin_instance_id: str = ""
    session_id: str = ""
    root_cause: str = ""
    domain_tags: Texts = ()
    #: The texts above that only repeat an inherited record. Nothing is made from them.
    repeated_lessons: Texts = ()

    @property
    def failed(self) -> bool:
        return self.outcome_rating is not None and self.outcome_rating < PASS_RATING

    @property
    def succeeded(self) -> bool:
        return self.outcome_rating is not None and self.outcome_rating >= PASS_RATING

    @property
    def relied_on(self) -> list[tuple[str, str]]:
        """Each record's kind, or "" if that is not known, and its id."""
        ids, kinds = self.recalled_memory_ids, self.recalled_kinds
        return list(zip(kinds if len(kinds) == len(ids) else [""] * len(ids), ids, strict=True))

    @property
    def time(self) -> float:
        return lenient.seconds(self.timestamp)


def read_episode(data: Data, line: int) -> Episode:
    """Raises ValueError if the rating or the date is there but cannot be understood."""
    get = data.get
    rating = lenient.number(get("outcome_rating"))
    if get("outcome_rating") not in (None, "") and (rating is None or not 0 <= rating <= 10):
        raise ValueError(f"outcome_rating is {str(get('outcome_rating'))[:40]!r}, not a number from 1 to 10")
    stamp = lenient.text(get("timestamp"))
    if stamp and not lenient.seconds(stamp):
        raise ValueError(f"the timestamp {stamp[:40]!r} is unclear; write it as 2027-01-31T09:30:00Z")
    decisions = get("decision_points") or ()
    return Episode(
        task_id=lenient.text(get("task_id")) or f"line-{line}",
        timestamp=stamp,
        task_type=task_type_name(lenient.text(get("task_type"))),
        input_summary=lenient.text(get("input_summary")),
        approach_summary=lenient.text(get("approach_summary")),
        decision_points=tuple(decisions) if isinstance(decisions, list | tuple) else (decisions,),
        outcome_rating=int(rating) if rating is not None and rating.is_integer() else rating,
        corrections_made=lenient.texts(get("corrections_made")),
        new_insights=lenient.texts(get("new_insights")),
        what_worked=lenient.texts(get("what_worked")),
        what_failed=lenient.texts(get("what_failed")),
        recalled_memory_ids=lenient.texts(get("recalled_memory_ids")),
        recalled_kinds=lenient.texts(get("recalled_kinds")),
        confidence_at_completion=lenient.number(get("confidence_at_completion")),
        human_feedback=lenient.text(get("human_feedback")) or None,
        origin_instance_id=lenient.text(get("origin_instance_id")),
        session_id=lenient.text(get("session_id")),
        root_cause=lenient.text(get("root_cause")),
        domain_tags=lenient.texts(get("domain_tags")),
        repeated_lessons=lenient.texts(get("repeated_lessons")),
    )


class Fact(Struct, frozen=True, gc=False, kw_only=True):
    """A record of semantic.json."""

    fact_id: str
    statement: str
    confidence: float = UNPROVEN
    source_episodes: Texts = ()
    reinforcement_count: int = 0
    last_reinforced: str = ""
    domain_tags: Texts = ()
    contradicted_by: Texts = ()
    disputed: str = ""
    #: When `confidence` was last right, in seconds since 1970, or 0 if that is not known.
    fresh_at: float = 0.0

    def confidence_at(self, now: float) -> float:
        return decayed(self.confidence, self.fresh_at, now)


def fact_table(data: bytes, name: str) -> "JsonTable":
    # A recall that the index can answer reads no table.
    from mindpack.state.table import JsonTable

    return JsonTable(data, name, "fact_id", ("facts", "semantic", "semantic_memory"))


def read_fact(table: "JsonTable", fact_id: str) -> Fact:
    get = table.data(fact_id).get
    confidence = lenient.number(get("confidence"))
    if confidence is None and get("confidence") not in (None, ""):
        raise InputError(
            f"{table.name} ({fact_id}), field 'confidence': it is not a number.", "Give a number from 0.1 to 1.0."
        )
    return Fact(
        fact_id=fact_id,
        statement=lenient.text(get("statement")),
        confidence=UNPROVEN if confidence is None else confidence,
        source_episodes=lenient.texts(get("source_episodes")),
        reinforcement_count=lenient.count(get("reinforcement_count")),
        last_reinforced=lenient.text(get("last_reinforced")),
        domain_tags=lenient.texts(get("domain_tags")),
        contradicted_by=lenient.texts(get("contradicted_by") or None),
        disputed=lenient.text(get("disputed") or None),
        # A stored fact may have had its decay up to `decayed_until` written into it.
        fresh_at=max(lenient.seconds(get(name)) for name in ("created_at", "last_reinforced", "decayed_until")),
    )
