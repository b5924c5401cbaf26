"""What a mind has to say before a task starts."""

from collections.abc import Sequence

from msgspec import Struct, field

from mindpack.learning.outcomes import Task
from mindpack.recall.results import Recalled
from mindpack.records.model import Record
from mindpack.records.scope import task_types
from mindpack.state.experience import Episode
from mindpack.text.display import as_title
from mindpack.text.similarity import gist

#: From this novelty the summary says to slow down.
_NOVEL = 0.7
_MOST_RISKS = 8


class Perceived(Struct, frozen=True):
    task_id: str
    perception_summary: str
    #: The ids of the hard constraints. A checkpoint is refused until it names them.
    must_acknowledge: list[str]
    active_warnings: list[Recalled]
    relevant_procedures: list[Recalled]
    golden_rules: list[Recalled]
    similar_episodes: list[Recalled]
    anti_patterns: list[Recalled]
    facts: list[Recalled]
    doubts: list[Recalled]
    #: The likeliest ways for the task to fail.
    pre_mortem_risks: list[str]
    notes: tuple[str, ...]
    #: Over MCP, the ids of records that are left out because the agent's own files have them.
    already_in_your_files: list[str] = field(default_factory=list)


def bearing(task: Task, recalled: Sequence[Recalled], close: Sequence[Recalled]) -> list[Recalled]:
    """The records that are `close` to the task, with what else of a wide recall is plainly for it.

    That is what lists its type, or has two of its words in the title, or one if the task or the title is that short.
    """
    named, words = {(item.kind, item.id) for item in close}, gist(" ".join((task.description, *task.tags)))

    def is_for_task(item: Recalled) -> bool:
        if (item.kind, item.id) in named or item.transfer:
            return True
        # A library has dozens of patterns for each type of task, and one for almost any word.
        if getattr(item.record, "search_terms", ()):
            return False
        if isinstance(item.record, Record) and task.task_type in task_types(item.record):
            return True
        title = gist(item.title)
        return 2 * len(words & title) >= min(4, len(words), len(title)) > 0

    kept = {(item.kind, item.id): item for item in (*close, *filter(is_for_task, recalled))}
    return list(kept.values())


def perceived(task: Task, results: Sequence[Recalled], novelty: float | None, notes: tuple[str, ...]) -> Perceived:
    def of(kind: str, anti_pattern: bool = False) -> list[Recalled]:
        return [item for item in results if item.kind == kind and item.anti_pattern == anti_pattern]

    return Perceived(
        task_id=task.task_id,
        perception_summary=_summary(task, results, novelty),
        must_acknowledge=list(task.unacknowledged),
        active_warnings=of("warning"),
        relevant_procedures=of("procedure"),
        golden_rules=of("rule"),
        similar_episodes=of("episode"),
        anti_patterns=of("warning", anti_pattern=True),
        facts=of("fact"),
        doubts=of("doubt"),
        pre_mortem_risks=_risks(results),
        notes=notes,
    )


def _summary(task: Task, results: Sequence[Recalled], novelty: float | None) -> str:
    inherited, weak = sum(item.inherited for item in results), sum(item.weak for item in results)
    said = [f"Recalled: {len(results)}, of which inherited: {inherited}." if results else "Nothing here bears on this."]
    if weak:
        said.append("What is marked weak has not proved itself in this mind: check it before relying on it.")
    if task.unacknowledged:
        said.append(f"Acknowledge before going on: {', '.join(task.unacknowledged)}.")
    if backbone := next((item for item in results if item.backbone), None):
        said.append(f"Build on procedure {backbone.id}, which is proven.")
    if novelty is not None and novelty >= _NOVEL:
        said.append("The work is novel: take smaller steps, and check each.")
    return " ".join(said)


def _risks(results: Sequence[Recalled]) -> list[str]:
    risks: dict[str, str] = {}
    for item in results:
        if item.kind == "procedure":
            texts = [mistake for step in item.steps for mistake in step.common_mistakes][:2]
        elif isinstance(item.record, Episode):
            texts = list(item.record.what_failed[:2])
        else:
            texts = [item.title] if item.kind == "warning" else []
        for text in texts:
            risks.setdefault(as_title(text), f"{'inherited ' if item.inherited else ''}{item.kind} {item.id}")
    return [f"{text} ({source})" for text, source in risks.items()][:_MOST_RISKS]
