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
    indexes = dict(zip(INDEXES, context.shared(MindIndexes).indexes(*INDEXES), strict=True))
    return within(budget, recall_sections(indexes, cue, context.clock().timestamp()))


def skipped_lines(context: Context) -> tuple[str, ...]:
    return context.shared(MindIndexes).problems()
