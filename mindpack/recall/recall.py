"""Recalling what a mind knows that bears on a task."""

from collections.abc import Iterable

from mindpack.errors import UsageError
from mindpack.recall.indexed import Indexed
from mindpack.recall.ranking import SHELVES, Cue, recall_sections
from mindpack.recall.results import Recalled, within
from mindpack.records import lenient
from mindpack.state.experience import task_type_name

LIMIT = 5
BUDGET = 16_000


class Recalling(Indexed):
    def recall(
        self,
        text: str,
        *,
        task_type: str | None = None,
        tags: str | Iterable[str] = (),
        limit: int = LIMIT,
        budget: int = BUDGET,
        min_confidence: float | None = None,
        mistakes: bool = False,
        every_constraint: bool = False,
    ) -> list[Recalled]:
        """Warnings, procedures, rules, similar episodes, anti-patterns, facts and doubts, in that order.

        There are at most `limit` of each, in at most `budget` bytes of compact JSON. Low confidence hides only facts,
        episodes and drafts, unless `min_confidence` is given, and never a warning. `mistakes` keeps warnings,
        anti-patterns and episodes that went wrong. `every_constraint` lets close hard constraints pass the limit.
        """
        if limit < 1 or budget < 1:
            raise UsageError("The limit and the budget must be at least 1.", f"The defaults are {LIMIT} and {BUDGET}.")
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise UsageError(f"{min_confidence!r} is not a confidence.", "Give a number from 0.1 to 1.0.")
        kind_of_task = task_type_name(task_type or "")
        cue = Cue(
            text,
            "" if kind_of_task in ("all", "unknown") else kind_of_task,
            lenient.texts(tags if isinstance(tags, str) else tuple(tags)),
            limit,
            min_confidence,
            mistakes,
            every_constraint,
        )
        shelves = dict(zip(SHELVES, self._index.shelves(*SHELVES), strict=True))
        return within(budget, recall_sections(shelves, cue, self.clock().timestamp()))

    def skipped_lines(self) -> tuple[str, ...]:
        """A message for each line of episodes.jsonl that recall cannot use."""
        return self._index.problems()
