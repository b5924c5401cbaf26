"""A task's course: perceive it, checkpoint its decisions, reflect on its outcome, and hear feedback."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct

from mindpack.context import Context, random_id
from mindpack.defaults import RECALL_LIMIT
from mindpack.errors import ConflictError, NotFoundError, UsageError
from mindpack.files import decode_state
from mindpack.learning.commit import learn
from mindpack.learning.feedback import Heard, apply_feedback, signal_named
from mindpack.learning.given import given_share, given_text, given_texts
from mindpack.learning.logs import stored_episode
from mindpack.learning.memory import Memory, Ref
from mindpack.learning.outcomes import Decision, Reflected, Task, apply_outcome
from mindpack.learning.perception import Perceived, bearing, perceived
from mindpack.names import ids_meant
from mindpack.recall.recall import bearing_on, recall, skipped_lines
from mindpack.recall.results import within
from mindpack.records.spelling import task_type_name
from mindpack.several import Several
from mindpack.state.experience import Episode
from mindpack.store.folder import EPISODES_FILE, TEACHING_FILE
from mindpack.store.tasks import TASK_DAYS, expired_tasks, task_file
from mindpack.store.transaction import Transaction
from mindpack.text.display import as_title


class Checkpoint(Struct, frozen=True):
    task_id: str
    #: How many decisions the task has recorded.
    decisions: int
    #: The hard constraints that this call acknowledged.
    acknowledged: tuple[str, ...]


def perceive(
    context: Context, description: str, task_type: str, novelty: float | None, tags: Several[str], budget: int
) -> Perceived:
    task = Task(f"t-{random_id()}", task_type_name(task_type), given_text("description", description))
    task.tags, task.session_id = given_texts("tags", tags), context.session_id
    if not task.description:
        raise UsageError("The task has no description.", "Say in a sentence or two what is to be done.")
    wide = recall(
        context,
        task.description,
        task.task_type,
        task.tags,
        RECALL_LIMIT,
        budget,
        None,
        mistakes=False,
        every_constraint=True,
    )
    close = bearing_on(context, " ".join((task.description, *task.tags)), 2 * RECALL_LIMIT)
    results = within(budget, [[item] for item in bearing(task, wide, close)])
    task.shown = [Ref(item.kind, item.id) for item in results if item.kind != "episode" and not item.is_global]
    task.unacknowledged = {
        item.id: as_title(item.title) + (" (inherited)" if item.inherited else "")
        for item in results
        if item.hard_constraint
    }
    result = perceived(task, results, given_share("novelty", novelty), skipped_lines(context))
    context.change(lambda transaction: _save(context, transaction, task))
    return result


def checkpoint(
    context: Context,
    task_id: str,
    decision_point: str,
    chosen_approach: str,
    alternatives: Several[str],
    confidence: float | None,
    used: Several[str],
) -> Checkpoint:
    named = given_texts("used", used)
    decision = Decision(
        given_text("decision_point", decision_point),
        given_text("chosen_approach", chosen_approach),
        given_texts("alternatives", alternatives),
        given_share("confidence", confidence),
    )

    def plan(transaction: Transaction) -> Checkpoint:
        task = _started(context, transaction, task_id)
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
        _save(context, transaction, task)
        return result

    return context.change(plan)[0]


def reflect(
    context: Context,
    rating: float,
    used: Several[str] | None,
    task_id: str | None,
    task_type: str | None,
    summary: str,
    worked: Several[str],
    failed: Several[str],
    root_cause: str,
    insights: Several[str],
    corrections: Several[str],
    confidence: float | None,
    tags: Several[str],
    must_exist: bool,
) -> Reflected:
    if isinstance(rating, bool) or not 1 <= rating <= 10:
        raise UsageError(f"{rating!r} is not a rating.", "Rate the outcome from 1 to 10. Below 7 is a failure.")
    key = given_text("task_id", task_id) or f"t-{random_id()}"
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
        found = (
            _started(context, transaction, key) if must_exist else _task(context, transaction, key) if task_id else None
        )
        task = found or Task(key, session_id=context.session_id)
        if task.reflected:
            return Reflected(key, counted=False)
        task.task_type = task_type_name(task_type) if task_type else task.task_type
        task.tags = tuple(dict.fromkeys((*task.tags, *told.domain_tags)))
        refs, unknown = _relied_on(context, memory, task, named)
        episode = msgspec.structs.replace(
            told,
            timestamp=transaction.now,
            task_type=task.task_type,
            input_summary=told.input_summary or task.description,
            approach_summary="; ".join(decision.chosen_approach for decision in task.decisions),
            decision_points=tuple(task.decisions),
            human_feedback="; ".join(f"{signal}: {said}" for signal, said in task.feedback) or None,
            origin_instance_id=_instance_id(context, transaction),
            session_id=task.session_id,
            domain_tags=task.tags,
        )
        episode, result = apply_outcome(memory, episode, refs)
        transaction.append(context.folder.memory / EPISODES_FILE, [episode])
        task.reflected, task.relied_on, task.decisions = True, refs, []
        _save(context, transaction, task)
        return msgspec.structs.replace(result, unknown_ids=unknown)

    return learn(context, plan)[0]


def feedback(
    context: Context,
    signal: str,
    content: str,
    task_id: str | None,
    correction: str,
    used: Several[str],
    task_type: str | None,
) -> Heard:
    signal, named = signal_named(signal), given_texts("used", used)
    content, correction = given_text("content", content), given_text("correction", correction)
    if signal in ("correction", "fact") and not (content or correction):
        raise UsageError(f"The {signal} has no text.", "Say what the person said.")
    if not (task_id or named or signal in ("correction", "fact") or (signal == "frustration" and task_type)):
        by_type = ", or a task type" if signal == "frustration" else ""
        raise UsageError(f"The {signal} is about nothing.", f"Name a task, or the records that it used{by_type}.")

    def plan(transaction: Transaction, memory: Memory) -> Heard:
        task = _started(context, transaction, task_id) if task_id else Task("")
        task.task_type = task_type_name(task_type) if task_type else task.task_type
        refs = _refs(context, memory, task, named) if named else _relied_on(context, memory, task, None)[0]
        heard = apply_feedback(memory, task, refs, signal, content, correction)
        if heard.counted and signal == "teaching_gap" and content:
            entry = {"timestamp": memory.now, "session_id": context.session_id, "questions": [content]}
            transaction.append(context.folder.memory / TEACHING_FILE, [entry | {"answer": correction}])
        if task_id:
            _save(context, transaction, task)
        return heard

    heard, notes = learn(context, plan)
    return msgspec.structs.replace(heard, notes=notes)


def _refs(context: Context, memory: Memory, task: Task, ids: Iterable[str]) -> list[Ref]:
    """The records and facts with these ids. An episode's id is allowed, and passed over."""
    refs = []
    for typed in ids:
        try:
            refs += _shown_as(task, typed) or [memory.find(typed)]
        except NotFoundError:
            if not stored_episode(context, typed):
                raise
    return [ref for ref in dict.fromkeys(refs) if ref in memory]


def _relied_on(
    context: Context, memory: Memory, task: Task, used: Iterable[str] | None
) -> tuple[list[Ref], tuple[str, ...]]:
    """What the task relied on, and the ids that it named along the way that fit no record."""
    if task.relied_on is not None:
        return [ref for ref in task.relied_on if ref in memory], ()
    refs, unknown = _refs(context, memory, task, used or ()), []
    for typed in task.named:
        try:
            refs += _refs(context, memory, task, [typed])
        except (NotFoundError, UsageError):
            unknown.append(typed)
    return list(dict.fromkeys(refs)), tuple(unknown)


def _task(context: Context, transaction: Transaction, task_id: str) -> Task | None:
    path = task_file(context.folder, task_id := task_id.strip())
    if data := transaction.read(path):
        return decode_state(data, Task, path, "Delete it, and start the task again.")
    if episode := stored_episode(context, task_id):
        named = list(episode.recalled_memory_ids)
        return Task(task_id, episode.task_type, tags=episode.domain_tags, named=named, reflected=True)
    return None


def _started(context: Context, transaction: Transaction, task_id: str) -> Task:
    if task := _task(context, transaction, task_id):
        return task
    raise NotFoundError(
        f"There is no task {as_title(task_id)}.",
        f"Use the id that it was given. A task that is left open expires after {TASK_DAYS} days.",
    )


def _save(context: Context, transaction: Transaction, task: Task) -> None:
    task.touched = transaction.now
    transaction.write(task_file(context.folder, task.task_id), msgspec.json.encode(task))
    today, swept = transaction.now[:10].encode(), context.folder.own / "tasks" / "swept"
    if transaction.read(swept) != today:
        transaction.write(swept, today)
        for path in set(expired_tasks(context.folder, transaction.now)) - {task_file(context.folder, task.task_id)}:
            transaction.delete(path)


def _instance_id(context: Context, transaction: Transaction) -> str:
    path = context.folder.own / "instance"
    instance = transaction.read(path).decode(errors="replace").strip() or f"mind-{random_id()}"
    transaction.write(path, instance.encode())
    return instance


def _shown_as(task: Task, typed: str) -> list[Ref]:
    """The shown records with this id. Other case, or an inherited id without its pack, will do if only one fits."""
    ids = ids_meant(typed, {ref.id for ref in task.shown})
    return [ref for ref in task.shown if [ref.id] == ids]
