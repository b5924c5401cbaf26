"""A task's course: perceive it, checkpoint its decisions, reflect on its outcome, and hear feedback."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from mindpack.errors import ConflictError, InputError, NotFoundError, UsageError
from mindpack.history.prune import TASK_DAYS, expired_tasks
from mindpack.learning.commit import Remembering, given_share, given_text, given_texts
from mindpack.learning.feedback import Heard, apply_feedback, signal_named
from mindpack.learning.memory import Memory, Ref, short
from mindpack.learning.outcomes import Decision, Reflected, Task, apply_outcome
from mindpack.learning.perception import Perceived, perceived
from mindpack.recall.recall import BUDGET, Recalling
from mindpack.state.experience import EPISODES_FILE, TEACHING_FILE, Episode, task_type_name
from mindpack.store.transaction import Transaction

Texts = str | Iterable[str]


class Checkpoint(Struct, frozen=True):
    task_id: str
    #: How many decisions the task has recorded.
    decisions: int
    #: The hard constraints that this call acknowledged.
    acknowledged: tuple[str, ...]


class Tasks(Recalling, Remembering):
    def perceive(
        self,
        description: str,
        *,
        task_type: str = "unknown",
        novelty: float | None = None,
        tags: Texts = (),
        budget: int = BUDGET,
    ) -> Perceived:
        """Starts a task, and recalls what bears on it. The result's `task_id` names the task from here on."""
        task = Task(f"t-{self.new_id()}", task_type_name(task_type), given_text("description", description))
        task.tags, task.session_id = given_texts("tags", tags), self.session_id
        if not task.description:
            raise UsageError("The task has no description.", "Say in a sentence or two what is to be done.")
        results = self.recall(
            task.description, task_type=task.task_type, tags=task.tags, budget=budget, every_constraint=True
        )
        task.shown = [Ref(item.kind, item.id) for item in results if item.kind != "episode"]
        task.unacknowledged = {
            item.id: short(item.title) + " (inherited)" * item.inherited for item in results if item.hard_constraint
        }
        result = perceived(task, results, given_share("novelty", novelty), self.skipped_lines())
        self._change(lambda transaction: self._save(transaction, task))
        return result

    def checkpoint(
        self,
        task_id: str,
        decision_point: str,
        chosen_approach: str,
        *,
        alternatives: Texts = (),
        confidence: float | None = None,
        used: Texts = (),
    ) -> Checkpoint:
        """Records a decision. It is refused until `used`, now or before, has named each of the task's constraints."""
        named = given_texts("used", used)
        decision = Decision(
            given_text("decision_point", decision_point),
            given_text("chosen_approach", chosen_approach),
            given_texts("alternatives", alternatives),
            given_share("confidence", confidence),
        )

        def plan(transaction: Transaction) -> Checkpoint:
            task = self._started(transaction, task_id)
            if task.reflected:
                raise UsageError(f"Task {task_id} has been reflected on, so it is over.", "Start a new task.")
            acknowledged = {ref.id for typed in named for ref in _shown_as(task, typed)}
            if waiting := {key: title for key, title in task.unacknowledged.items() if key not in acknowledged}:
                lines = "".join(f"\n  {key}: {title}" for key, title in waiting.items())
                raise ConflictError(
                    f"The task cannot go on until these warnings are acknowledged:{lines}",
                    "Check the approach against each, then name their ids among the memories that it uses.",
                    unacknowledged=list(waiting),
                )
            result = Checkpoint(task.task_id, len(task.decisions) + 1, tuple(task.unacknowledged))
            task.unacknowledged, task.named = {}, list(dict.fromkeys((*task.named, *named)))
            task.decisions.append(decision)
            self._save(transaction, task)
            return result

        return self._change(plan)

    def reflect(
        self,
        rating: float,
        *,
        used: Texts | None = None,
        task_id: str | None = None,
        task_type: str | None = None,
        summary: str = "",
        worked: Texts = (),
        failed: Texts = (),
        root_cause: str = "",
        insights: Texts = (),
        corrections: Texts = (),
        confidence: float | None = None,
        tags: Texts = (),
        must_exist: bool = False,
    ) -> Reflected:
        """Records a task's episode, and moves the confidence of what it relied on. A `task_id` counts only once.

        The task relied on `used` and on what its checkpoints named, and no other record moves.
        With `must_exist`, a `task_id` that was never perceived is an error.
        """
        if isinstance(rating, bool) or not 1 <= rating <= 10:
            raise UsageError(f"{rating!r} is not a rating.", "Rate the outcome from 1 to 10. Below 7 is a failure.")
        key = given_text("task_id", task_id) or f"t-{self.new_id()}"
        named = None if used is None else given_texts("used", used)
        told = Episode(
            task_id=key,
            input_summary=given_text("summary", summary),
            outcome_rating=int(rating) if rating == int(rating) else rating,
            corrections_made=given_texts("corrections", corrections),
            new_insights=given_texts("insights", insights),
            what_worked=given_texts("worked", worked),
            what_failed=given_texts("failed", failed),
            confidence_at_completion=given_share("confidence", confidence),
            root_cause=given_text("root_cause", root_cause),
            domain_tags=given_texts("tags", tags),
        )

        def plan(transaction: Transaction, memory: Memory) -> Reflected:
            found = self._started(transaction, key) if must_exist else self._task(transaction, key) if task_id else None
            task = found or Task(key, session_id=self.session_id)
            if task.reflected:
                return Reflected(key, counted=False)
            task.task_type = task_type_name(task_type) if task_type else task.task_type
            task.tags = tuple(dict.fromkeys((*task.tags, *told.domain_tags)))
            refs, unknown = self._relied_on(memory, task, named)
            episode = msgspec.structs.replace(
                told,
                timestamp=transaction.now,
                task_type=task.task_type,
                input_summary=told.input_summary or task.description,
                approach_summary="; ".join(decision.chosen_approach for decision in task.decisions),
                decision_points=tuple(task.decisions),
                human_feedback="; ".join(f"{signal}: {said}" for signal, said in task.feedback) or None,
                origin_instance_id=self._instance_id(transaction),
                session_id=task.session_id,
                domain_tags=task.tags,
            )
            episode, result = apply_outcome(memory, episode, refs)
            transaction.append(self.folder.memory / EPISODES_FILE, [episode])
            task.reflected, task.relied_on, task.decisions = True, refs, []
            self._save(transaction, task)
            return msgspec.structs.replace(result, unknown_ids=unknown)

        return self._learn(plan)

    def feedback(
        self,
        signal: str,
        content: str = "",
        *,
        task_id: str | None = None,
        correction: str = "",
        used: Texts = (),
        task_type: str | None = None,
    ) -> Heard:
        """Applies a person's word to the records in `used` or, if there are none, to those that the task relied on."""
        signal, named = signal_named(signal), given_texts("used", used)
        content, correction = given_text("content", content), given_text("correction", correction)
        if signal in ("correction", "fact") and not (content or correction):
            raise UsageError(f"The {signal} has no text.", "Say what the person said.")
        if not (task_id or named or signal in ("correction", "fact") or (signal == "frustration" and task_type)):
            by_type = ", or a task type" if signal == "frustration" else ""
            raise UsageError(f"The {signal} is about nothing.", f"Name a task, or the records that it used{by_type}.")

        def plan(transaction: Transaction, memory: Memory) -> Heard:
            task = self._started(transaction, task_id) if task_id else Task("")
            task.task_type = task_type_name(task_type) if task_type else task.task_type
            refs = self._refs(memory, task, named) if named else self._relied_on(memory, task, None)[0]
            heard = apply_feedback(memory, task, refs, signal, content, correction)
            if heard.counted and signal == "teaching_gap" and content:
                entry = {"timestamp": memory.now, "session_id": self.session_id, "questions": [content]}
                transaction.append(self.folder.memory / TEACHING_FILE, [entry | {"answer": correction}])
            if task_id:
                self._save(transaction, task)
            return heard

        return self._learn(plan)

    def _refs(self, memory: Memory, task: Task, ids: Iterable[str]) -> list[Ref]:
        """The records and facts with these ids. An episode's id is allowed, and passed over."""
        refs = []
        for typed in ids:
            try:
                refs += _shown_as(task, typed) or [memory.find(typed)]
            except NotFoundError:
                if not self._episode(typed):
                    raise
        return [ref for ref in dict.fromkeys(refs) if ref in memory]

    def _relied_on(self, memory: Memory, task: Task, used: Iterable[str] | None) -> tuple[list[Ref], tuple[str, ...]]:
        """What the task relied on, and the ids that it named along the way that fit no record."""
        if task.relied_on is not None:
            return [ref for ref in task.relied_on if ref in memory], ()
        refs, unknown = self._refs(memory, task, used or ()), []
        for typed in task.named:
            try:
                refs += self._refs(memory, task, [typed])
            except (NotFoundError, UsageError):
                unknown.append(typed)
        return list(dict.fromkeys(refs)), tuple(unknown)

    def _task_file(self, task_id: str) -> Path:
        """One small file for each task, so that finding one costs the same however many there are."""
        from hashlib import sha256

        name = sha256(task_id.encode(errors="replace")).hexdigest()
        return self.folder.own / "tasks" / name[:2] / f"{name[2:32]}.json"

    def _task(self, transaction: Transaction, task_id: str) -> Task | None:
        path = self._task_file(task_id := task_id.strip())
        if data := transaction.read(path):
            try:
                return msgspec.json.decode(data, type=Task)
            except ValueError as error:
                raise InputError(f"{path} is damaged: {error}.", "Delete it, and start the task again.") from None
        if episode := self._episode(task_id):
            named = list(episode.recalled_memory_ids)
            return Task(task_id, episode.task_type, tags=episode.domain_tags, named=named, reflected=True)
        return None

    def _started(self, transaction: Transaction, task_id: str) -> Task:
        if task := self._task(transaction, task_id):
            return task
        raise NotFoundError(
            f"There is no task {short(task_id)}.",
            f"Use the id that it was given. A task that is left open expires after {TASK_DAYS} days.",
        )

    def _save(self, transaction: Transaction, task: Task) -> None:
        task.touched = transaction.now
        transaction.write(self._task_file(task.task_id), msgspec.json.encode(task))
        today, swept = transaction.now[:10].encode(), self.folder.own / "tasks" / "swept"
        if transaction.read(swept) != today:
            transaction.write(swept, today)
            for path in set(expired_tasks(self.folder, transaction.now)) - {self._task_file(task.task_id)}:
                transaction.delete(path)

    def _instance_id(self, transaction: Transaction) -> str:
        path = self.folder.own / "instance"
        instance = transaction.read(path).decode(errors="replace").strip() or f"mind-{self.new_id()}"
        transaction.write(path, instance.encode())
        return instance


def _shown_as(task: Task, typed: str) -> list[Ref]:
    """The shown records with this id. Other case, or an inherited id without its pack, will do if only one fits."""
    if exact := [ref for ref in task.shown if ref.id == typed]:
        return exact
    near = [ref for ref in task.shown if typed.casefold() in (ref.id.casefold(), ref.id.casefold().partition(":")[2])]
    return near if len(near) == 1 else []
