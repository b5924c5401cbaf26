"""Which packs and records helped, misled or sat idle."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct

from mindpack.learning.consolidation import ASKINGS_FOR_A_DOUBT
from mindpack.learning.known import grouped, typical
from mindpack.learning.memory import short
from mindpack.learning.teaching import Question
from mindpack.records import lenient
from mindpack.records.confidence import FLOOR
from mindpack.records.kinds import Knowledge
from mindpack.records.model import INHERITED_CONFIDENCE
from mindpack.state.experience import Episode


class RecordUse(Struct, frozen=True, gc=False):
    kind: str
    id: str
    title: str
    inherited: bool
    pack: str
    confidence: float
    #: How many tasks that relied on it succeeded, and how many failed or were corrected by a person.
    helped: int
    misled: int


class PackUse(Struct, frozen=True):
    #: Empty for the mind's own records.
    name: str
    records: int
    idle: int
    #: Counted in tasks, however many of the pack's records each relied on.
    helped: int
    misled: int
    mean_confidence: float


class Topic(Struct, frozen=True):
    question: str
    times: int


class Report(Struct, frozen=True):
    period: str
    tasks: int
    succeeded: int
    failed: int
    packs: list[PackUse]
    helped: list[RecordUse]
    misled: list[RecordUse]
    idle: list[RecordUse]
    #: Warnings that a task took in and then succeeded.
    warnings_heeded: list[RecordUse]
    #: Records whose confidence is under 0.40.
    up_for_review: list[RecordUse]
    drafts: list[RecordUse]
    confusing_topics: list[Topic]
    #: The full length of each list of records, which a limit may have cut.
    totals: dict[str, int]
    notes: list[str]


def usage_report(
    period: str,
    knowledge: Knowledge,
    episodes: Sequence[Episode],
    corrected: Iterable[tuple[str, str]],
    questions: Sequence[Question],
    limit: int | None,
) -> Report:
    """`corrected` has the record and the task of each correction by a person."""
    helped: dict[str, set[str]] = {}
    misled: dict[str, set[str]] = {}
    for record_id, task_id in corrected:
        misled.setdefault(record_id, set()).add(task_id)
    for episode in episodes:
        for record_id in episode.recalled_memory_ids if episode.outcome_rating is not None else ():
            good = episode.succeeded and episode.task_id not in misled.get(record_id, ())
            (helped if good else misled).setdefault(record_id, set()).add(episode.task_id)
    uses, drafts = [], []
    for kind, records in knowledge.items():
        for record in (record for record in records if not record.resolved):
            pack = record.origin.pack if record.inherited and record.origin else ""
            confidence = INHERITED_CONFIDENCE if record.confidence is None else record.confidence
            counts = len(helped.get(record.id, ())), len(misled.get(record.id, ()))
            title = record.headline or short(record.claim)
            uses.append(RecordUse(kind.name, record.id, title, record.inherited, pack, confidence, *counts))
            drafts += uses[-1:] * record.draft
    helpers = sorted((use for use in uses if use.helped), key=lambda use: -use.helped)
    lists = {
        "helped": helpers,
        "misled": sorted((use for use in uses if use.misled), key=lambda use: -use.misled),
        "idle": [use for use in uses if not use.helped and not use.misled],
        "warnings_heeded": [use for use in helpers if use.kind == "warning"],
        "up_for_review": sorted((use for use in uses if use.confidence < FLOOR), key=lambda use: use.confidence),
        "drafts": drafts,
    }
    groups = sorted(grouped([question.text for question in questions], str), key=len, reverse=True)[:limit]
    outcomes = Counter((episode.succeeded, episode.failed) for episode in episodes)
    return Report(
        period=period,
        tasks=len(episodes),
        succeeded=outcomes[True, False],
        failed=outcomes[False, True],
        packs=_by_pack(uses, helped, misled),
        confusing_topics=[Topic(short(typical(g)[0]), len(g)) for g in groups if len(g) >= ASKINGS_FOR_A_DOUBT],
        totals={name: len(found) for name, found in lists.items()},
        notes=[],
        **{name: found[:limit] for name, found in lists.items()},
    )


def _by_pack(uses: Iterable[RecordUse], helped: dict[str, set[str]], misled: dict[str, set[str]]) -> list[PackUse]:
    packs: dict[str, list[RecordUse]] = {}
    for use in uses:
        packs.setdefault(use.pack, []).append(use)
    return [
        PackUse(
            name,
            len(members),
            sum(not use.helped and not use.misled for use in members),
            len({task for use in members if use.helped for task in helped[use.id]}),
            len({task for use in members if use.misled for task in misled[use.id]}),
            round(lenient.mean(use.confidence for use in members), 2),
        )
        for name, members in sorted(packs.items())
    ]
