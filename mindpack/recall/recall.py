"""Recalling what a mind knows that bears on a task.

A hook loads this for every prompt, and mostly finds nothing, so what makes a result is imported only when there is one.
"""

from typing import TYPE_CHECKING

from mindpack.context import Context
from mindpack.defaults import RECALL_BYTES, RECALL_LIMIT
from mindpack.errors import UsageError
from mindpack.recall.cache import MindIndexes
from mindpack.recall.ranker import Wording, bar_among, bearing
from mindpack.recall.records import CATALOGUED
from mindpack.records.kinds import KINDS
from mindpack.records.spelling import task_type_name
from mindpack.several import Several, several
from mindpack.store.folder import MindFolder
from mindpack.text.words import content_words

if TYPE_CHECKING:
    from mindpack.recall.results import Recalled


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
) -> list["Recalled"]:
    from mindpack.recall.results import within
    from mindpack.recall.sections import Cue, recall_sections
    from mindpack.records import lenient

    if limit < 1 or budget < 1:
        raise UsageError(
            "The limit and the budget must be at least 1.", f"The defaults are {RECALL_LIMIT} and {RECALL_BYTES}."
        )
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise UsageError(f"{min_confidence!r} is not a confidence.", "Give a number from 0.1 to 1.0.")
    kind_of_task = task_type_name(task_type or "")
    kind_of_task = "" if kind_of_task in ("all", "unknown") else kind_of_task
    cue = Cue(text, kind_of_task, lenient.texts(several(tags)), limit, min_confidence, mistakes, every_constraint)
    found = [
        _marked(recall_sections(indexes, cue, context.clock().timestamp()), is_global)
        for indexes, is_global in _minds(context)
    ]
    # The project's come first, and each mind keeps its own places.
    sections = [[item for section in both for item in section] for both in zip(*found, strict=True)]
    return within(budget, list(map(_without_copies, sections)))


def bearing_on(context: Context, text: str, limit: int) -> list["Recalled"]:
    """At most `limit` records that really bear on a prompt, best first. Mostly there are none."""
    if not content_words(text):
        return []
    names = [kind.name for kind in KINDS]
    sources = [
        (kind, index, is_global)
        for indexes, is_global in _minds(context)
        for kind, index in zip(KINDS, indexes.ready(*names), strict=True)
    ]
    everything = [index for _, index, _ in sources]
    listed = sum(index.frequency("labels", CATALOGUED) for index in everything)
    wording = Wording(text, everything)
    bar = bar_among(sum(map(len, everything)) - listed)
    found = []
    for kind, index, is_global in sources:
        hits = bearing(kind, index, wording, limit, bar, lacking=[CATALOGUED])
        if index.frequency("labels", CATALOGUED):
            library = Wording(text, [index], CATALOGUED)
            hits += bearing(kind, index, library, limit, library.library_bar)
        found += [(kind, hit, is_global) for hit in hits]
    if not found:
        return []
    from mindpack.recall.results import record_result, within

    results = []
    for kind, hit, is_global in sorted(found, key=lambda entry: -entry[1].score):
        results.append(record_result(kind, hit.record, hit.home, hit.score))
        results[-1].is_global = is_global
    return within(RECALL_BYTES, [[item] for item in _without_copies(results)[:limit]])


def _minds(context: Context) -> list[tuple[MindIndexes, bool]]:
    """The project's indexes and the user's, each with whether it is the user's. Either mind is enough."""
    own, users = context.shared(MindIndexes), context.shared(_users_indexes)
    if users is None or not users.exist():
        return [(own, False)]
    context.catch_up()
    return [(own, False), (users, True)] if own.exist() else [(users, True)]


def _users_indexes(context: Context) -> MindIndexes | None:
    folder = MindFolder.of_user(context.home)
    return None if folder.path == context.folder.path else MindIndexes(context.alone(folder))


def _marked(sections: list[list["Recalled"]], is_global: bool) -> list[list["Recalled"]]:
    for item in (item for section in sections for item in section):
        item.is_global = is_global
    return sections


def _without_copies(results: list["Recalled"]) -> list["Recalled"]:
    """Leaves out the user's copy of what the project has too."""
    here = {(item.kind, item.title) for item in results if not item.is_global}
    return [item for item in results if not (item.is_global and (item.kind, item.title) in here)]


def skipped_lines(context: Context) -> tuple[str, ...]:
    return context.shared(MindIndexes).problems()
