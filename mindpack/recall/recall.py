"""Recalling what a mind knows that bears on a task."""

from mindpack.context import Context
from mindpack.defaults import RECALL_BYTES, RECALL_LIMIT
from mindpack.errors import UsageError
from mindpack.recall.cache import MindIndexes
from mindpack.recall.ranking import INDEXES, Cue, recall_sections
from mindpack.recall.results import Recalled, within
from mindpack.records import lenient
from mindpack.records.spelling import task_type_name
from mindpack.several import Several, several
from mindpack.store.folder import MindFolder


def recall(
    context: Context,
    text: str,
    task_type: str | None,
    tags: Several[str],
    limit: int,
    budget: int,
    min_confidence: float | None,
    mistakes: bool,
    every_constraint: bool,
) -> list[Recalled]:
    if limit < 1 or budget < 1:
        raise UsageError(
            "The limit and the budget must be at least 1.", f"The defaults are {RECALL_LIMIT} and {RECALL_BYTES}."
        )
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise UsageError(f"{min_confidence!r} is not a confidence.", "Give a number from 0.1 to 1.0.")
    kind_of_task = task_type_name(task_type or "")
    cue = Cue(
        text,
        "" if kind_of_task in ("all", "unknown") else kind_of_task,
        lenient.texts(several(tags)),
        limit,
        min_confidence,
        mistakes,
        every_constraint,
    )
    users = context.shared(_users_indexes)
    own = context.shared(MindIndexes)
    if users is None or not users.exist():
        return within(budget, _sections(own, cue, context))
    everywhere = _sections(users, cue, context)
    for item in (item for section in everywhere for item in section):
        item.is_global = True
    context.catch_up()
    here = _sections(own, cue, context) if own.exist() else [[] for _ in everywhere]
    # The project's come first. Scores from two indexes cannot be compared, so each keeps its own places.
    titles = {(item.kind, item.title) for section in here for item in section}
    rest = ([item for item in section if (item.kind, item.title) not in titles] for section in everywhere)
    return within(budget, [ours + theirs for ours, theirs in zip(here, rest, strict=True)])


def bearing_on(context: Context, text: str, limit: int) -> list[Recalled]:
    """At most `limit` records that really bear on a prompt, best first. Mostly there are none."""
    if not text.strip():
        return []
    found = recall(context, text, None, (), limit, RECALL_BYTES, None, False, False)
    return [item for item in found if item.kind not in ("episode", "fact")][:limit]


def _users_indexes(context: Context) -> MindIndexes | None:
    folder = MindFolder.of_user(context.home)
    return None if folder.path == context.folder.path else MindIndexes(context.alone(folder))


def _sections(indexes: MindIndexes, cue: Cue, context: Context) -> list[list[Recalled]]:
    return recall_sections(dict(zip(INDEXES, indexes.indexes(*INDEXES), strict=True)), cue, context.clock().timestamp())


def skipped_lines(context: Context) -> tuple[str, ...]:
    return context.shared(MindIndexes).problems()
