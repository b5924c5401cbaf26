"""The learning loop as a whole: tasks, consolidation, drafts and the report."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from msgspec import Struct, field

from mindpack.errors import UsageError
from mindpack.learning.commit import given_text, given_texts
from mindpack.learning.consolidation import Consolidated, Consolidation
from mindpack.learning.known import gist
from mindpack.learning.memory import Learned, Memory, Ref, already_known, short
from mindpack.learning.tasks import Tasks, Texts
from mindpack.learning.teaching import Question, read_questions
from mindpack.learning.usage import Report, usage_report
from mindpack.packing.selection import MIN_PROCEDURE_CONFIDENCE
from mindpack.records import lenient
from mindpack.records.columns import Columns
from mindpack.records.kinds import KINDS, PROCEDURE, Data, kind_named, kind_of, kinds_named
from mindpack.records.model import Record
from mindpack.records.reading import read_record
from mindpack.state.experience import MUTATIONS_FILE, TEACHING_FILE, task_type_name
from mindpack.state.workspace import plain
from mindpack.store.transaction import Transaction

RECENT_EPISODES = 100

_DAYS = {"day": 1, "week": 7, "month": 30, "quarter": 91, "year": 365}
_PERIOD = re.compile(
    r"(?:last|past)?(\d{0,5})(d|w|m|q|y)(?:ays?|aily|eeks?|eekly|onths?|onthly|uarters?|uarterly|ears?)?"
)


class Approval(Struct, frozen=True):
    kind: str
    id: str
    #: False if it was no draft, so that nothing changed.
    was_draft: bool
    record: Record


class Approved(Struct, frozen=True):
    approved: list[Approval]
    notes: list[str] = field(default_factory=list)


class Coverage(Struct, frozen=True):
    #: How many records have each tag, most first.
    domains: dict[str, int]
    #: How many warnings are unresolved.
    active_warnings: int


class Learning(Tasks):
    def consolidate(
        self,
        scope: str = "full",
        *,
        task_type: str | None = None,
        episode_limit: int | None = None,
        dry_run: bool = False,
    ) -> Consolidated:
        """Promotes facts, and makes drafts of what repeats in episodes and questions.

        `scope` is "full", "recent" (the last 100 episodes), "task_type:X", or "skill_update", which is "full" and then
        brings the project's sync targets up to date.
        """
        name, _, typed = scope.strip().lower().partition(":")
        name, wanted = task_type_name(name), typed or task_type
        if name not in ("full", "recent", "task_type", "skill_update") or (name == "task_type" and not wanted):
            raise UsageError(f"{scope!r} is not a scope.", "Use full, recent, task_type:TYPE or skill_update.")
        if episode_limit is not None and episode_limit < 1:
            raise UsageError("The episode limit must be at least 1.", "Leave it out to read them all.")
        most = episode_limit or (RECENT_EPISODES if name == "recent" else 0)
        only = task_type_name(wanted) if wanted and wanted != "all" else None

        def plan(transaction: Transaction, memory: Memory) -> Consolidated:
            notes: list[str] = []
            episodes = [episode for episode in self._episodes(transaction, notes) if only in (None, episode.task_type)]
            episodes, questions = episodes[-most:], [] if only else self._questions(transaction, notes)
            mutations = self._lines(transaction, MUTATIONS_FILE, _proposal, notes)
            work = Consolidation(memory, filter(None, mutations))
            work.promote_facts()
            work.propose_warnings(episodes)
            work.propose_rules(episodes)
            work.propose_procedures(episodes)
            work.cluster_questions(questions)
            result = work.result
            result.episodes, result.questions = len(episodes), len(questions)
            result.dry_run, result.notes = dry_run, notes
            transaction.log("consolidate", f"consolidated: {len(result.drafts)} new drafts", undo="named")
            return result

        result = self._learn(plan, dry_run=dry_run)
        result.notes += self._after_change() if name == "skill_update" and not dry_run else []
        return result

    def propose(self, kind: str, **fields: Any) -> Learned:
        """Adds an agent's record as a draft, from its portable fields, unless it only repeats one that is here."""
        chosen = kind_named(kind)
        for name, value in fields.items():
            given_texts(name, [value])
        data = plain(fields) | {chosen.id_field: "draft"}
        record = read_record(chosen, data, f"The new {chosen.name}", portable_only=True)
        # A word or two in common with a licensed record, such as a tag, is no quotation.
        columns = Columns.of(chosen, [record]).texts()
        parts = [text for _, texts in columns for text in texts if len(gist(text)) > 2]

        def plan(transaction: Transaction, memory: Memory) -> Learned:
            known = memory.known
            holder = next(filter(None, map(known.licensed, parts)), None) or known.record(record.claim, [chosen])
            if holder:
                return already_known(kind_of(holder), holder)
            learned = memory.draft(chosen, fields, "proposed by an agent")
            transaction.log("propose", f"proposed {chosen.name} {learned.id}", undo="named")
            return learned

        return self._learn(plan)

    def note_question(self, question: str, *, topic: str = "", answer: str = "", tags: Texts = ()) -> Learned:
        """Logs a question that someone asked. Consolidation makes a doubt cluster of those that come up again."""
        if not (text := given_text("question", question)):
            raise UsageError("The question has no text.", "Give it as it was asked.")
        said = {"topic": given_text("topic", topic), "answer": given_text("answer", answer)}
        entry: Data = {"session_id": self.session_id, "questions": [text], "domain_tags": given_texts("tags", tags)}

        def plan(transaction: Transaction, memory: Memory) -> Learned:
            # Licensed text is kept out now, since its pack may be gone by the time that the log is consolidated.
            if holder := memory.known.licensed(text):
                return already_known(kind_of(holder), holder)
            free = {name: "" if words and memory.known.licensed(words) else words for name, words in said.items()}
            transaction.append(self.folder.memory / TEACHING_FILE, [{"timestamp": transaction.now} | entry | free])
            return Learned("question", "", short(text), "new")

        return self._learn(plan)

    def drafts(self) -> list[Record]:
        """The records that wait for a person to read and approve them."""
        knowledge = self._read(lambda transaction: transaction.workspace.knowledge())
        return [record for records in knowledge.values() for record in records if record.draft]

    def approve(self, ids: str | Iterable[str], *, kind: str | None = None) -> Approved:
        """Lets drafts be exported, synced and contributed. This is a person's call, after reading them."""
        typed = [ids] if isinstance(ids, str) else list(ids)

        def plan(transaction: Transaction, memory: Memory) -> Approved:
            workspace, result = transaction.workspace, Approved([])
            for found, record_id in dict.fromkeys(workspace.find(text, kinds_named(kind)) for text in typed):
                ref, was_draft = Ref(found.name, record_id), workspace.table(found).record(record_id).draft
                if was_draft:
                    memory.update(ref, {}, without=["draft"])
                    memory.log("approved", ref, "no longer a draft", "a person approved it")
                result.approved.append(Approval(*ref, was_draft, workspace.table(found).record(record_id)))
                if found is PROCEDURE and memory.confidence(ref) < MIN_PROCEDURE_CONFIDENCE:
                    result.notes.append(
                        f"Export takes procedure {record_id} once its confidence is {MIN_PROCEDURE_CONFIDENCE:.2f}, "
                        "or with --min-confidence."
                    )
            changed = ", ".join(approval.id for approval in result.approved if approval.was_draft)
            transaction.log("approve", f"approved {changed}", undo="named")
            return result

        result = self._learn(plan)
        result.notes.extend(self._after_change())
        return result

    def report(self, period: str = "all", *, limit: int | None = None, record: bool = False) -> Report:
        """How records fared in a period such as "30d", "week" or "all". `limit` cuts each list.

        With `record`, the totals are entered in mutations.jsonl.
        """
        days = _days_in(period)
        since = self.clock().timestamp() - days * lenient.DAY if days else 0.0

        def correction(data: Data, line: int) -> tuple[str, str] | None:
            if data.get("mutation_type") != "correction" or lenient.seconds(data.get("timestamp")) < since:
                return None
            return lenient.text(data.get("record_id")), lenient.text(data.get("evidence")) or f"line-{line}"

        def plan(transaction: Transaction, memory: Memory) -> Report:
            notes: list[str] = []
            episodes = [episode for episode in self._episodes(transaction, notes) if episode.time >= since]
            questions = [question for question in self._questions(transaction, notes) if question.time >= since]
            corrected = filter(None, self._lines(transaction, MUTATIONS_FILE, correction, notes))
            report = usage_report(period, transaction.workspace.knowledge(), episodes, corrected, questions, limit)
            report.notes.extend(notes)
            totals = ", ".join(f"{name} {total}" for name, total in report.totals.items())
            memory.log("review", None, f"reviewed {report.tasks} tasks: {totals}", f"a report on the period {period}")
            return report

        return self._learn(plan, dry_run=not record)

    def coverage(self) -> Coverage:
        """Which domains the mind has records for."""
        knowledge = self._read(lambda transaction: transaction.workspace.knowledge())
        live = {kind.name: [record for record in knowledge[kind] if not record.resolved] for kind in KINDS}
        tags = Counter(tag.lower() for records in live.values() for record in records for tag in record.domain_tags)
        return Coverage(dict(tags.most_common()), len(live["warning"]))

    def _questions(self, transaction: Transaction, notes: list[str]) -> list[Question]:
        return [asked for line in self._lines(transaction, TEACHING_FILE, read_questions, notes) for asked in line]


def _proposal(data: Data, line: int) -> tuple[str, str] | None:
    return (lenient.text(data.get("kind")), lenient.text(data["lesson"])) if data.get("lesson") else None


def _days_in(period: str) -> int:
    """0 for all time."""
    text = re.sub(r"[\s_-]", "", period.lower())
    if text in ("all", "alltime", "full"):
        return 0
    if (found := _PERIOD.fullmatch(f"{text}d" if text.isdigit() else text)) and (number := int(found[1] or 1)):
        return number * next(days for unit, days in _DAYS.items() if unit[0] == found[2])
    raise UsageError(f"{period!r} is not a period.", "Use all, day, week, month, quarter, year, or days as in 30d.")
