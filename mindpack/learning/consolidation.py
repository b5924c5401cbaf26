"""Turning what repeats in episodes and questions into drafts. Running it again on the same input changes nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct, field

from mindpack.context import Context, Refresh
from mindpack.errors import UsageError
from mindpack.learning.commit import learn
from mindpack.learning.logs import logged_episodes, logged_lines, logged_questions
from mindpack.learning.memory import FACT, MOST_EVIDENCE, Learned, Memory, Ref, already_known
from mindpack.learning.nearby import Nearby
from mindpack.learning.teaching import Question
from mindpack.records import lenient
from mindpack.records.confidence import CONSTRAINT_SEVERITY, PROMOTABLE
from mindpack.records.kinds import DOUBT, PROCEDURE, RULE, WARNING, Data, Kind, kind_of
from mindpack.records.model import Record
from mindpack.records.scope import task_types
from mindpack.records.spelling import task_type_name
from mindpack.state.experience import Episode, read_fact
from mindpack.store.folder import MUTATIONS_FILE
from mindpack.store.transaction import Transaction
from mindpack.text.display import as_title
from mindpack.text.similarity import alike, gist, grouped, typical

FAILURES_FOR_A_WARNING = 3
FAILURES_WITH_A_CAUSE = 2
SUCCESSES_FOR_A_RULE = 3
SUCCESSES_FOR_A_PROCEDURE = 5
EPISODES_FOR_A_PROMOTION = 3
ASKINGS_FOR_A_DOUBT = 2

#: Failures rated this low, on average, make a hard constraint.
_GRAVE_RATING = 3
_MOST_STEPS = 12
_ROOT_CAUSE = re.compile(r"root cause(?: was| is|:)\s*(.+)", re.IGNORECASE | re.DOTALL)

#: A text, and the episode that has it.
_Said = tuple[str, Episode]


class Consolidated(Struct):
    episodes: int = 0
    questions: int = 0
    drafts: list[Learned] = field(default_factory=list)
    #: Doubt clusters whose questions were asked again.
    reinforced: list[Learned] = field(default_factory=list)
    #: Records that already hold a repeated lesson.
    known: list[Learned] = field(default_factory=list)
    dry_run: bool = False
    notes: list[str] = field(default_factory=list)


class Consolidation:
    """`proposed` has the kind and the lesson of each earlier proposal."""

    def __init__(self, memory: Memory, proposed: Iterable[tuple[str, str]]) -> None:
        self.memory, self.result = memory, Consolidated()
        self._proposed: dict[str, Nearby[str]] = defaultdict(Nearby)
        self._types_with_a_procedure: set[str] = set()
        for kind, lesson in proposed:
            self._proposed[kind].add(lesson, lesson)
            if kind == PROCEDURE.name:
                self._types_with_a_procedure.add(lesson)
        self._noted: set[Learned] = set()

    def promote_facts(self) -> None:
        memory = self.memory
        for fact_id in list(memory.facts.entries):
            fact, ref = read_fact(memory.facts, fact_id), Ref(FACT, fact_id)
            sources = tuple(dict.fromkeys(fact.source_episodes))
            confidence = fact.confidence_at(lenient.seconds(memory.now))
            proven = confidence >= PROMOTABLE and len(sources) >= EPISODES_FOR_A_PROMOTION
            if not proven or fact.contradicted_by or fact.disputed or memory.data(ref).get("promoted_to"):
                continue
            if gist(fact.statement) and not self._holder(RULE, [fact.statement]):
                why = f"fact {fact_id} reached confidence {confidence:g} over {len(sources)} tasks"
                fields = {
                    "title": as_title(fact.statement),
                    "statement": fact.statement,
                    "domain_tags": fact.domain_tags,
                }
                fields["rationale"] = f"Borne out in {len(sources)} independent tasks."
                self._propose(RULE, fields, why, sources, fact.statement)
                memory.update(ref, {"promoted_to": self.result.drafts[-1].id})

    def propose_warnings(self, episodes: Sequence[Episode]) -> None:
        groups = grouped(_said(episodes, lambda episode: episode.what_failed), _text)
        # Failures that look different are still the same one if their cause is.
        groups += grouped(_said(episodes, lambda episode: [episode.root_cause] if episode.failed else []), _text)
        covered: set[tuple[str, frozenset[str]]] = set()
        for group in groups:
            members = _episodes(group)
            if len(members) < FAILURES_WITH_A_CAUSE:
                continue
            causes = _said(members, lambda episode: [episode.root_cause])
            causes += [(found[1], episode) for text, episode in group if (found := _ROOT_CAUSE.search(text))]
            wordings = typical([text for text, _ in group])
            if len(members) < FAILURES_FOR_A_WARNING and not causes:
                continue
            if any((episode.task_id, gist(text)) in covered for text, episode in group):
                continue
            covered.update((episode.task_id, gist(text)) for text, episode in causes)
            if not (lesson := self._new_lesson(WARNING, wordings)):
                continue
            ratings = [episode.outcome_rating for episode in members if episode.outcome_rating is not None]
            fixes = _said(members, lambda episode: (*episode.corrections_made, *episode.new_insights))
            fields = {
                "title": as_title(lesson),
                "description": lesson,
                "root_cause": self._own_words(causes),
                "how_to_avoid": self._own_words(fixes),
                "severity": CONSTRAINT_SEVERITY - (not ratings or lenient.mean(ratings) > _GRAVE_RATING),
                "task_types": sorted({episode.task_type for episode in members} - {"unknown"}),
                "domain_tags": _common_tags(members),
            }
            self._propose(WARNING, fields, f"the same failure in {len(members)} tasks", _ids(members), lesson)

    def propose_rules(self, episodes: Sequence[Episode]) -> None:
        said = _said(episodes, lambda episode: episode.what_worked if episode.succeeded else ())
        for group in grouped(said, _text, self.memory.known.opposed):
            members = _episodes(group)
            if len(members) < SUCCESSES_FOR_A_RULE:
                continue
            if lesson := self._new_lesson(RULE, typical([text for text, _ in group])):
                fields = {"title": as_title(lesson), "statement": lesson, "domain_tags": _common_tags(members)}
                fields["rationale"] = f"It worked in {len(members)} tasks."
                self._propose(RULE, fields, f"the same success in {len(members)} tasks", _ids(members), lesson)

    def propose_procedures(self, episodes: Sequence[Episode]) -> None:
        by_type: dict[str, list[Episode]] = {}
        for episode in episodes:
            if episode.succeeded and episode.task_type != "unknown":
                by_type.setdefault(episode.task_type, []).append(episode)
        for task_type, members in by_type.items():
            if len(members) < SUCCESSES_FOR_A_PROCEDURE or task_type in self._types_with_a_procedure:
                continue
            latest = members[-MOST_EVIDENCE:]
            if existing := self._procedure_for(task_type, latest):
                self._note_known(existing)
            elif steps := self._steps(latest):
                fields = {
                    "name": f"How to approach {task_type.replace('_', ' ')}",
                    "task_type": task_type,
                    "description": f"What {len(members)} successful tasks of this type did.",
                    "steps": steps,
                    "domain_tags": _common_tags(members),
                }
                why = f"{len(members)} good tasks of type {task_type}"
                self._propose(PROCEDURE, fields, why, _ids(members), task_type)

    def cluster_questions(self, questions: Sequence[Question]) -> None:
        memory = self.memory
        for group in grouped(questions, lambda question: question.text):
            if len(group) < ASKINGS_FOR_A_DOUBT:
                continue
            wordings = typical([question.text for question in group])
            sessions = list(dict.fromkeys(question.session for question in group))[-MOST_EVIDENCE:]
            # A rule may use a question's words without answering it, so only a doubt or a licensed text covers one.
            if not (holder := memory.known.doubt(wordings[0]) or memory.known.licensed(wordings[0])):
                if self._was_proposed(DOUBT, wordings):
                    continue
                topics = [question.topic for question in group if question.topic]
                answers = [question.answer for question in reversed(group) if question.answer]
                fields = {
                    "topic": as_title(self._unlicensed([*typical(topics), wordings[0]])[0]),
                    "questions": self._unlicensed(wordings),
                    "remediation": next(iter(self._unlicensed(answers[:3])), ""),
                    "domain_tags": sorted({tag for question in group for tag in question.tags}),
                }
                self._propose(DOUBT, fields, f"asked {len(group)} times", sessions, wordings[0])
                memory.update(Ref(DOUBT.name, self.result.drafts[-1].id), {"frequency": len(group)})
            elif holder.inherited:
                self._note_known(holder)
            elif len(group) > lenient.count(memory.data(ref := Ref(DOUBT.name, holder.id)).get("frequency")):
                # Its wording stays: new text would reach a pack without anyone having approved it.
                earlier = lenient.texts(memory.data(ref).get("source_sessions"))
                sources = list(dict.fromkeys((*earlier, *sessions)))
                memory.update(ref, {"frequency": len(group), "source_sessions": sources})
                memory.log("doubt_reinforced", ref, f"frequency {len(group)}", "it was asked again", sessions)
                why = f"asked {len(group)} times"
                self.result.reinforced.append(Learned(*ref, as_title(holder.headline), "reinforced", why=why))

    def _propose(self, kind: Kind, fields: Data, why: str, evidence: Iterable[str], lesson: str) -> None:
        self.result.drafts.append(self.memory.draft(kind, fields, why, evidence, lesson))
        self._proposed[kind.name].add(lesson, lesson)

    def _was_proposed(self, kind: Kind, wordings: Sequence[str]) -> bool:
        for text in wordings:
            for lesson in self._proposed[kind.name].to(text):
                if alike(gist(lesson), gist(text)) and not (kind is RULE and self.memory.known.opposed(text, lesson)):
                    return True
        return False

    def _holder(self, kind: Kind, wordings: Sequence[str]) -> Record | None:
        """The record that the first wording repeats, or that half of them do."""
        found = [self.memory.known.record(text, [kind], any_sense=kind is WARNING) for text in wordings]
        holders = [record for record in found if record]
        if not found[0] and 2 * len(holders) < len(found):
            return None
        self._note_known(holders[0])
        return holders[0]

    def _new_lesson(self, kind: Kind, wordings: Sequence[str]) -> str:
        return "" if self._was_proposed(kind, wordings) or self._holder(kind, wordings) else wordings[0]

    def _note_known(self, record: Record) -> None:
        if (known := already_known(kind_of(record), record)) not in self._noted:
            self._noted.add(known)
            self.result.known.append(known)

    def _unlicensed(self, texts: Iterable[str]) -> list[str]:
        return [text for text in texts if not self.memory.known.licensed(text)]

    def _own_words(self, said: Sequence[_Said]) -> str:
        return next(iter(self._unlicensed(typical([text for text, _ in said], 3))), "")

    def _procedure_for(self, task_type: str, episodes: Sequence[Episode]) -> Record | None:
        """The mind's own procedure for the type, or any that most of these tasks followed."""
        used = Counter(record_id for episode in episodes for record_id in episode.recalled_memory_ids)
        for record in self.memory.workspace.table(PROCEDURE).records():
            own = not record.inherited and task_type in (task_types(record))
            if own or 2 * used[record.id] > len(episodes):
                return record
        return None

    def _steps(self, episodes: Sequence[Episode]) -> list[str]:
        """The actions that several episodes share, in their usual order; failing that, those of the best one."""
        plans = [(episode, actions) for episode in episodes if (actions := _actions(episode))]
        placed = [(text, at / len(actions), e.task_id) for e, actions in plans for at, text in enumerate(actions)]
        groups = grouped(placed, lambda step: step[0], self.memory.known.opposed)
        shared = sorted((group for group in groups if len({step[2] for step in group}) > 1), key=len, reverse=True)
        ordered = sorted(shared[:_MOST_STEPS], key=lambda group: lenient.mean(step[1] for step in group))
        steps = [typical([step[0] for step in group])[0] for group in ordered]
        if not steps and plans:
            steps = max(reversed(plans), key=lambda plan: (plan[0].outcome_rating, len(plan[1])))[1][:_MOST_STEPS]
        return [step for step in steps if not self.memory.known.record(step)]


def _text(said: _Said) -> str:
    return said[0]


def _said(episodes: Iterable[Episode], texts_of: Callable[[Episode], Iterable[str]]) -> list[_Said]:
    """The episodes' texts, but for those that only repeated an inherited lesson."""
    return [(text, e) for e in episodes for text in texts_of(e) if text and text not in e.repeated_lessons]


def _episodes(group: Iterable[_Said]) -> list[Episode]:
    return list({episode.task_id: episode for _, episode in group}.values())


def _ids(episodes: Iterable[Episode]) -> list[str]:
    return [episode.task_id for episode in episodes]


def _common_tags(episodes: Sequence[Episode]) -> list[str]:
    counts = Counter(tag for episode in episodes for tag in set(episode.domain_tags))
    return sorted(tag for tag, n in counts.items() if 2 * n > len(episodes))


def _actions(episode: Episode) -> list[str]:
    points = episode.decision_points
    chosen = lenient.texts(
        [point.get("chosen_approach", point) if isinstance(point, dict) else point for point in points]
    )
    actions = chosen or episode.what_worked or [episode.approach_summary]
    return [text for text, _ in _said([episode], lambda _: actions) if gist(text)]


RECENT_EPISODES = 100


def consolidate(
    context: Context, scope: str, task_type: str | None, episode_limit: int | None, dry_run: bool
) -> Consolidated:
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
        episodes = [episode for episode in logged_episodes(transaction, notes) if only in (None, episode.task_type)]
        episodes, questions = episodes[-most:], [] if only else logged_questions(transaction, notes)
        mutations = logged_lines(transaction, MUTATIONS_FILE, _proposal, notes)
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

    refresh = Refresh() if name == "skill_update" else None
    result, notes = learn(context, plan, dry_run=dry_run, refresh=refresh)
    result.notes += notes
    return result


def _proposal(data: Data, line: int) -> tuple[str, str] | None:
    return (lenient.text(data.get("kind")), lenient.text(data["lesson"])) if data.get("lesson") else None
