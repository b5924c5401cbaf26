"""The tools for recalling and learning. Each docstring is what an agent reads to decide when to call the tool."""

from typing import Annotated, Literal

from msgspec import Struct
from pydantic import Field

from mindpack.agents.loaded import Loaded
from mindpack.defaults import RECALL_BYTES, RECALL_LIMIT
from mindpack.errors import UsageError
from mindpack.learning.consolidation import Consolidated
from mindpack.learning.feedback import SIGNALS, Heard
from mindpack.learning.memory import Learned
from mindpack.learning.outcomes import Reflected
from mindpack.learning.perception import Perceived
from mindpack.learning.report import Report
from mindpack.learning.tasks import Checkpoint
from mindpack.mcp.answers import Read, listed, read, without_loaded
from mindpack.mcp.lean_tools import Trigger, triggers_from
from mindpack.mcp.session import Session
from mindpack.procedures.replay import Replayed
from mindpack.recall.results import Recalled, record_result, within
from mindpack.records import lenient
from mindpack.records.kinds import WARNING, Data

Words = list[str] | str
Share = Annotated[float | None, Field(description="0 to 1.")]
TaskId = Annotated[str, Field(description="As mind_perceive returned it.")]
TaskType = Annotated[
    str,
    Field(
        description="code_generation, code_debugging, refactoring, architecture, security_review, performance, "
        "research_synthesis, planning, creative_writing, multi_step_workflow, or a word of your own."
    ),
]
Tags = Annotated[Words | None, Field(description="Domains, such as postgres or payments.")]

#: The most entries in each list of a report.
_MOST_LISTED = 15


class Results(Struct, frozen=True):
    results: list[Recalled]
    notes: tuple[str, ...] = ()


class TaskTools:
    def __init__(self, session: Session) -> None:
        self._session = session

    def mind_perceive(
        self,
        task_description: str,
        task_type: TaskType = "unknown",
        novelty_score: Annotated[float | None, Field(description="0 for routine work, to 1 for unlike any.")] = None,
        domain_tags: Tags = None,
    ) -> Perceived:
        """Call this first, before starting any task. Describe the task in its own technical words.

        Returns a task_id for the later calls, with the warnings, procedures, rules and past episodes that bear on it.
        Inherited records came from another mind, and weak ones are unproven here: check those before relying on them.
        Each id in must_acknowledge is a hard constraint, to be named in your first mind_act_checkpoint.
        """
        mind = self._session.mind
        found = mind.perceive(task_description, task_type=task_type, novelty=novelty_score, tags=domain_tags or ())
        return without_loaded(found, Loaded(mind.folder.project))

    def mind_recall(
        self,
        task_type: Annotated[str, Field(description='A task type, or "all".')] = "all",
        context_keywords: Words = "",
        min_confidence: Annotated[
            float | None, Field(description="Warnings ignore it. Default: 0.4, for facts and drafts.")
        ] = None,
        filter: Annotated[str | None, Field(description='"mistakes" for only warnings and what went wrong.')] = None,
        limit: Annotated[int, Field(description="The most results of each kind.", le=50)] = RECALL_LIMIT,
        budget: Annotated[int, Field(description="The most bytes. Raise it if a result is truncated.")] = RECALL_BYTES,
    ) -> Results:
        """Look up what this mind knows, whenever a new subject or an error comes up in a task. It changes nothing.

        Name the ids that you act on in mind_act_checkpoint, so that they earn or lose confidence with the outcome.
        """
        mind, wanted = self._session.mind, (filter or "all").strip().lower()
        if wanted not in ("all", "mistakes"):
            raise UsageError(f"{filter!r} is not a filter.", 'Use "mistakes", or none.')
        results = mind.recall(
            " ".join(lenient.texts(context_keywords)),
            task_type=task_type,
            limit=limit,
            budget=budget,
            min_confidence=min_confidence,
            mistakes=wanted == "mistakes",
        )
        return Results(listed(results), mind.skipped_lines())

    def mind_read(
        self,
        id: str,
        file: Annotated[str, Field(description="One of a skill's files. Default: its instructions.")] = "",
        start: Annotated[int, Field(description="The next_start of a long text.")] = 0,
    ) -> Read:
        """Read one record whole, when a result says that there is more: a write-up, a skill, or a text that was cut."""
        return read(self._session.mind, id, file, start)

    def mind_act_checkpoint(
        self,
        task_id: TaskId,
        decision_point: str,
        chosen_approach: str,
        alternatives_considered: Words | None = None,
        confidence: Share = None,
        recalled_memory_ids: Annotated[Words | None, Field(description="The records this decision heeds.")] = None,
    ) -> Checkpoint:
        """Call this at each real decision in a task, before acting on it.

        It is refused until recalled_memory_ids has named every id that mind_perceive put in must_acknowledge. Check
        your approach against those warnings first. The records that you name gain or lose confidence with the outcome.
        """
        return self._session.mind.checkpoint(
            task_id,
            decision_point,
            chosen_approach,
            alternatives=alternatives_considered or (),
            confidence=confidence,
            used=recalled_memory_ids or (),
        )

    def mind_reflect(
        self,
        task_id: TaskId,
        outcome_rating: Annotated[float, Field(description="1 to 10, by the outcome. Below 7 is a failure.")],
        what_worked: Words | None = None,
        what_failed: Words | None = None,
        new_insights: Annotated[Words | None, Field(description="Only what was not already recalled.")] = None,
        corrections_made: Words | None = None,
        confidence_at_completion: Share = None,
        root_cause: Annotated[str, Field(description="Why it failed, only if you established that.")] = "",
        recalled_memory_ids: Annotated[
            list[str] | None,
            Field(description="More records that you used. Only those that you name gain or lose confidence."),
        ] = None,
    ) -> Reflected:
        """Call this once when a task ends, well or badly, and rate it honestly.

        It records the episode and moves the confidence of the records that the task used. Give one plain sentence for
        each thing that worked or failed, in general terms and without secrets: what repeats becomes a rule or warning.
        """
        return self._session.mind.reflect(
            outcome_rating,
            task_id=task_id,
            used=recalled_memory_ids,
            worked=what_worked or (),
            failed=what_failed or (),
            root_cause=root_cause,
            insights=new_insights or (),
            corrections=corrections_made or (),
            confidence=confidence_at_completion,
            must_exist=True,
        )

    def mind_feedback(
        self,
        task_id: TaskId,
        signal_type: Annotated[str, Field(description=f"One of: {', '.join(SIGNALS)}.")],
        content: Annotated[str, Field(description="What the person said.")] = "",
        human_correction: Annotated[str | None, Field(description="What they want instead.")] = None,
        memory_ids: Annotated[Words | None, Field(description="Default: the records that the task used.")] = None,
    ) -> Heard:
        """Call this when the person reacts to your work, during a task or after it. Never call it on your own opinion.

        They may praise it, correct it (which also drafts a warning), rewrite it, show frustration ("you always do
        this"), doubt a claim (scepticism, until "checked"), or state a fact. After you explained something, say whether
        that confirmed it (teaching_confirmed) or showed a gap (teaching_gap).
        """
        mind = self._session.mind
        return mind.feedback(
            signal_type, content, task_id=task_id, correction=human_correction or "", used=memory_ids or ()
        )

    def mind_learn(
        self,
        kind: Literal["rule", "warning", "procedure", "doubt", "question"],
        title: Annotated[str, Field(description="A short name, or a question's topic.")] = "",
        text: Annotated[str, Field(description="The rule, what goes wrong, what it is for, or the question.")] = "",
        why: Annotated[str, Field(description="A rule's rationale, or a warning's root cause.")] = "",
        remedy: Annotated[str, Field(description="How to avoid a warning's failure, or a question's answer.")] = "",
        steps: Annotated[list[str] | None, Field(description="For a procedure, in order.")] = None,
        severity: Annotated[int, Field(description="For a warning, 1 to 5. From 4 it is a hard constraint.")] = 3,
        task_type: Annotated[str, Field(description="For a warning or procedure.")] = "",
        domain_tags: Tags = None,
        trigger: Annotated[Trigger | None, Field(description="For a warning: what the mistake looks like.")] = None,
    ) -> Learned:
        """Propose a lasting lesson as a record, or note a question that someone asked (kind "question").

        A record is a draft: it is recalled here at once, and shared only after a person approves it. One that repeats
        what the mind already has is not added. Questions that come up again are clustered by mind_consolidate.
        """
        mind, tags = self._session.mind, lenient.texts(domain_tags)
        if kind == "question":
            return mind.note_question(text or title, topic=title if text else "", answer=remedy, tags=tags)
        if kind == "procedure" and not steps:
            raise UsageError("A procedure needs steps.", "List them in order.")
        warning = {"description": text, "root_cause": why, "how_to_avoid": remedy, "severity": severity}
        fields: dict[str, Data] = {
            "rule": {"title": title, "statement": " ".join(lenient.texts([text, remedy])), "rationale": why},
            "warning": {"title": title, **warning, "task_types": lenient.texts(task_type)},
            "procedure": {"name": title, "description": text or why, "steps": steps, "task_type": task_type},
            "doubt": {"topic": title, "questions": lenient.texts(text), "remediation": remedy},
        }
        return mind.propose(kind, **fields[kind], domain_tags=tags, **triggers_from(trigger))

    def mind_consolidate(
        self,
        scope: Annotated[str, Field(description="recent, task_type:X, full or skill_update.")] = "recent",
        task_type: str | None = None,
        episode_limit: int | None = None,
        dry_run: bool = False,
    ) -> Consolidated:
        """Call this after every few tasks, or when a failure repeats. Calling it again is harmless.

        It drafts warnings, rules, procedures and doubt clusters from what repeats. Tell the person about new drafts:
        only they can approve them, with `mindpack approve`.
        """
        return self._session.mind.consolidate(scope, task_type=task_type, episode_limit=episode_limit, dry_run=dry_run)

    def meta_learn(
        self,
        period: Annotated[str, Field(description="all, week, month, or days as in 30d.")] = "all",
        dry_run: Annotated[bool, Field(description="If false, the review's totals are logged.")] = True,
    ) -> Report:
        """Call this when asked how the mind or a pack is doing. It changes no record.

        Shows which packs and records helped, misled or sat idle, which warnings were heeded, and which topics confuse.
        """
        return self._session.mind.report(period, limit=_MOST_LISTED, record=not dry_run)

    def failure_mode_query(
        self,
        context: Annotated[str, Field(description='What you are about to do, as in "JWT auth in Node.js".')],
        task_type: str | None = None,
        language: str | None = None,
        framework: str | None = None,
        pattern: Annotated[str | None, Field(description='A technique, such as "retry".')] = None,
        domain: Annotated[str | None, Field(description='Such as "payments".')] = None,
    ) -> Results:
        """Call this before risky work, such as authentication, payments, migrations, concurrency or deploys.

        Returns the five known failure modes that matter most, each with its root cause, its fix and references.
        """
        found = self._session.mind.failure_modes(
            context, task_type=task_type, language=language, framework=framework, pattern=pattern, domain=domain
        )
        # Each is a section of its own, so that the budget cuts a long one and drops none.
        results = within(RECALL_BYTES, [[record_result(WARNING, warning, {}, 0.0)] for warning in found])
        nothing = "Nothing fits. If the mind has no library, a person can run `mindpack library install`."
        return Results(listed(results), () if results else (nothing,))

    def procedure_replay(
        self,
        procedure_id: Annotated[str, Field(description="A procedure's id or name.")],
        events: Annotated[list[str] | None, Field(description="All that has happened so far, in order.")] = None,
    ) -> Replayed:
        """Call this while following a procedure that branches, or after losing your place in one.

        Returns the step that the events lead to, the moves that are legal there and the invariants. Nothing is stored.
        """
        return self._session.mind.replay(procedure_id, events or ())
