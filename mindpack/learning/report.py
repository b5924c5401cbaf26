"""Which packs and records helped, misled or sat idle."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct

from mindpack.clock import DAY
from mindpack.context import Context
from mindpack.errors import UsageError
from mindpack.learning.commit import learn
from mindpack.learning.consolidation import ASKINGS_FOR_A_DOUBT
from mindpack.learning.firings import Fired, firings
from mindpack.learning.logs import logged_episodes, logged_lines, logged_questions
from mindpack.learning.memory import Memory
from mindpack.learning.teaching import Question
from mindpack.records import lenient
from mindpack.records.confidence import FLOOR
from mindpack.records.kinds import WARNING, Data, Knowledge
from mindpack.state.experience import Episode
from mindpack.store.folder import MUTATIONS_FILE
from mindpack.store.transaction import Transaction
from mindpack.text.display import as_title
from mindpack.text.similarity import grouped, typical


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
    #: The warnings whose triggers fired in a hook.
    fired: list[Fired]
    #: The full length of each list of records, which a limit may have cut.
    totals: dict[str, int]
    notes: list[str]


#: The ids of some tasks, by a record's kind and id.
_Tasks = dict[tuple[str, str], set[str]]


def _tasks_of(tasks: _Tasks, kind: str, record_id: str) -> set[str]:
    """Those that named it by its id alone count too."""
    return tasks.get((kind, record_id), set()) | tasks.get(("", record_id), set())


def usage_report(
    period: str,
    knowledge: Knowledge,
    episodes: Sequence[Episode],
    corrected: Iterable[tuple[tuple[str, str], str]],
    questions: Sequence[Question],
    fired: list[Fired],
    limit: int | None,
) -> Report:
    """`corrected` has the record and the task of each correction by a person."""
    helped: _Tasks = defaultdict(set)
    misled: _Tasks = defaultdict(set)
    for ref, task_id in corrected:
        misled[ref].add(task_id)
    for episode in episodes:
        if episode.outcome_rating is None:
            continue
        for ref in episode.relied_on:
            good = episode.succeeded and episode.task_id not in _tasks_of(misled, *ref)
            (helped if good else misled)[ref].add(episode.task_id)
    uses, drafts = [], []
    for kind, records in knowledge.items():
        for record in (record for record in records if not record.resolved):
            pack = record.origin.pack if record.inherited and record.origin else ""
            counts = (len(_tasks_of(tasks, kind.name, record.id)) for tasks in (helped, misled))
            title = record.headline or as_title(record.claim)
            use = RecordUse(kind.name, record.id, title, record.inherited, pack, record.effective_confidence, *counts)
            uses.append(use)
            if record.draft:
                drafts.append(use)
    helpers = sorted((use for use in uses if use.helped), key=lambda use: -use.helped)
    active = {(WARNING.name, one.id) for one in fired}
    idle = [use for use in uses if not use.helped and not use.misled and (use.kind, use.id) not in active]
    lists = {
        "helped": helpers,
        "misled": sorted((use for use in uses if use.misled), key=lambda use: -use.misled),
        "idle": idle,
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
        packs=_by_pack(uses, Counter(use.pack for use in idle), helped, misled),
        fired=fired[:limit],
        confusing_topics=[Topic(as_title(typical(g)[0]), len(g)) for g in groups if len(g) >= ASKINGS_FOR_A_DOUBT],
        totals={name: len(found) for name, found in lists.items()} | {"fired": len(fired)},
        notes=[],
        **{name: found[:limit] for name, found in lists.items()},
    )


def _by_pack(uses: Iterable[RecordUse], idle: Counter[str], helped: _Tasks, misled: _Tasks) -> list[PackUse]:
    packs: dict[str, list[RecordUse]] = {}
    for use in uses:
        packs.setdefault(use.pack, []).append(use)
    return [
        PackUse(
            name,
            len(members),
            idle[name],
            len({task for use in members if use.helped for task in _tasks_of(helped, use.kind, use.id)}),
            len({task for use in members if use.misled for task in _tasks_of(misled, use.kind, use.id)}),
            round(lenient.mean(use.confidence for use in members), 2),
        )
        for name, members in sorted(packs.items())
    ]


_DAYS = {"day": 1, "week": 7, "month": 30, "quarter": 91, "year": 365}


_PERIOD = re.compile(
    r"(?:last|past)?(\d{0,5})(d|w|m|q|y)(?:ays?|aily|eeks?|eekly|onths?|onthly|uarters?|uarterly|ears?)?"
)


def report(context: Context, period: str, limit: int | None, record: bool) -> Report:
    days = _days_in(period)
    since = context.clock().timestamp() - days * DAY if days else 0.0

    def correction(data: Data, line: int) -> tuple[tuple[str, str], str] | None:
        if data.get("mutation_type") != "correction" or lenient.seconds(data.get("timestamp")) < since:
            return None
        ref = lenient.text(data.get("kind")), lenient.text(data.get("record_id"))
        return ref, lenient.text(data.get("evidence")) or f"line-{line}"

    def plan(transaction: Transaction, memory: Memory) -> Report:
        notes: list[str] = []
        episodes = [episode for episode in logged_episodes(transaction, notes) if episode.time >= since]
        questions = [question for question in logged_questions(transaction, notes) if question.time >= since]
        corrected = filter(None, logged_lines(transaction, MUTATIONS_FILE, correction, notes))
        knowledge = transaction.workspace.knowledge()
        fired = firings(transaction, since, knowledge[WARNING], notes)
        report = usage_report(period, knowledge, episodes, corrected, questions, fired, limit)
        report.notes.extend(notes)
        totals = ", ".join(f"{name} {total}" for name, total in report.totals.items())
        memory.log("review", None, f"reviewed {report.tasks} tasks: {totals}", f"a report on the period {period}")
        return report

    return learn(context, plan, dry_run=not record)[0]


def _days_in(period: str) -> int:
    """0 for all time."""
    text = re.sub(r"[\s_-]", "", period.lower())
    if text in ("all", "alltime", "full"):
        return 0
    if (found := _PERIOD.fullmatch(f"{text}d" if text.isdigit() else text)) and (number := int(found[1] or 1)):
        return number * next(days for unit, days in _DAYS.items() if unit[0] == found[2])
    raise UsageError(f"{period!r} is not a period.", "Use all, day, week, month, quarter, year, or days as in 30d.")
