"""A task from the moment it is perceived, and what its outcome does to the records that it relied on."""

from collections.abc import Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from mindpack.learning.memory import FACT, MOST_EVIDENCE, Learned, Memory, Moved, Ref, already_known
from mindpack.recall.results import successes
from mindpack.records import lenient
from mindpack.records.confidence import UNPROVEN
from mindpack.records.kinds import KINDS, Data, kind_of
from mindpack.records.scope import task_types
from mindpack.state.experience import Episode
from mindpack.text.display import as_title
from mindpack.text.similarity import gist


class Decision(Struct, frozen=True):
    decision_point: str
    chosen_approach: str
    alternatives_considered: tuple[str, ...] = ()
    confidence: float | None = None


class Task(Struct):
    task_id: str
    task_type: str = "unknown"
    description: str = ""
    tags: tuple[str, ...] = ()
    session_id: str = ""
    #: What perception brought up, and the ids that the agent said it used.
    shown: list[Ref] = field(default_factory=list)
    named: list[str] = field(default_factory=list)
    #: The hard constraints that are not yet acknowledged, by id, with their titles.
    unacknowledged: dict[str, str] = field(default_factory=dict)
    decisions: list[Decision] = field(default_factory=list)
    #: Each signal that was given, with its text.
    feedback: list[tuple[str, str]] = field(default_factory=list)
    reflected: bool = False
    #: What the reflection credited. Later feedback goes to the same records.
    relied_on: list[Ref] | None = None
    #: When it was last saved.
    touched: str = ""


class Reflected(Struct, frozen=True):
    task_id: str
    #: False if the task had been reflected on before, so that nothing changed.
    counted: bool
    succeeded: bool = False
    changes: tuple[Moved, ...] = ()
    insights: tuple[Learned, ...] = ()
    #: Ids named during the task that are no record of this mind.
    unknown_ids: tuple[str, ...] = ()


def apply_outcome(memory: Memory, episode: Episode, refs: Sequence[Ref]) -> tuple[Episode, Reflected]:
    """Moves each record's confidence once, and turns insights into facts. Returns the episode as it is to be stored."""
    changes = {ref: _credit(memory, ref, episode) for ref in refs}
    distinct = {gist(text): text for text in reversed(episode.new_insights) if gist(text)}
    insights = tuple(_learn(memory, text, episode, changes) for text in reversed(distinct.values()))
    # Marked now, so that they stay out of drafts after their pack has gone.
    lessons = (*episode.what_worked, *episode.new_insights, *episode.corrections_made, episode.approach_summary)
    echoes = [text for text in lessons if gist(text) and memory.known.record(text)]
    failures = (*episode.what_failed, episode.root_cause)
    echoes += [text for text in failures if gist(text) and memory.known.record(text, any_sense=True)]
    ids, kinds = tuple(ref.id for ref in refs), tuple(ref.kind for ref in refs)
    stored = replace(episode, recalled_memory_ids=ids, recalled_kinds=kinds, repeated_lessons=tuple(echoes))
    return stored, Reflected(episode.task_id, True, episode.succeeded, tuple(changes.values()), insights)


def _credit(memory: Memory, ref: Ref, episode: Episode) -> Moved:
    data, record = memory.data(ref), memory.record(ref)
    proven = lenient.texts(data.get("proven_in"))
    familiar = {*proven, *(task_types(record) if record else ())}
    values = _counters(ref, data, episode, memory.now)
    if not episode.succeeded:
        event = "failed"
    elif episode.corrections_made:
        event = "succeeded_with_corrections"
    elif episode.task_type == "unknown" or episode.task_type in familiar:
        event = "succeeded"
    else:
        # A record with no context yet gets its first one here, which is not a transfer to a new one.
        event = "succeeded_in_new_context" if familiar else "succeeded"
        values["proven_in"] = (*proven, episode.task_type)
    memory.update(ref, values)
    return memory.move(ref, event, f"its task was rated {episode.outcome_rating:g}", [episode.task_id])


def _counters(ref: Ref, data: Data, episode: Episode, now: str) -> Data:
    if ref.kind == "warning":
        return {"triggered_count": lenient.count(data.get("triggered_count")) + 1, "last_triggered": now}
    if ref.kind == "procedure":
        runs = lenient.count(data.get("execution_count")) + 1
        rate = round((successes(data) + episode.succeeded) / runs, 6)
        return {"execution_count": runs, "success_rate": rate, "last_updated": now}
    if ref.kind == "doubt" or not episode.succeeded:
        return {}
    values = {"reinforcement_count": lenient.count(data.get("reinforcement_count")) + 1, "last_reinforced": now}
    return values | (_with_source(data, episode) if ref.kind == FACT else {})


def _with_source(fact: Data, episode: Episode) -> Data:
    sources = dict.fromkeys((*lenient.texts(fact.get("source_episodes")), episode.task_id))
    return {"source_episodes": list(sources)[-MOST_EVIDENCE:]}


def _learn(memory: Memory, insight: str, episode: Episode, changes: dict[Ref, Moved]) -> Learned:
    record = memory.known.record(insight, KINDS)
    fact, denied = memory.known.fact(insight)
    if record and (record.inherited or not fact or denied):
        return already_known(kind_of(record), record)
    if fact and not denied:
        ref = Ref(FACT, fact.fact_id)
        memory.update(ref, _with_source(memory.data(ref), episode))
        if ref not in changes and episode.succeeded and not episode.corrections_made:
            changes[ref] = _credit(memory, ref, episode)
        return Learned(*ref, as_title(fact.statement), "reinforced", evidence=(episode.task_id,))
    learned = memory.add_fact(insight, UNPROVEN, episode.domain_tags, "an insight", episode.task_id)
    if fact:
        contradict(memory, fact.fact_id, learned)
    return learned


def contradict(memory: Memory, fact_id: str, denial: Learned) -> None:
    ref = Ref(FACT, fact_id)
    memory.update(ref, {"contradicted_by": denial.id})
    memory.log("fact_contradicted", ref, f"contradicted by {denial.id}", denial.why, denial.evidence)
