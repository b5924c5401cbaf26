"""What a person's word on a task does to the mind."""

from collections.abc import Sequence

from msgspec import Struct, field

from mindpack.errors import UsageError
from mindpack.learning.memory import FACT, Learned, Memory, Moved, Ref, already_known
from mindpack.learning.outcomes import Task, contradict
from mindpack.records.confidence import CHANGES, CONSTRAINT_SEVERITY, STATED_CONFIDENCE
from mindpack.records.kinds import WARNING, kind_of
from mindpack.records.model import Warning
from mindpack.records.scope import task_types
from mindpack.records.spelling import task_type_name
from mindpack.text.display import as_title

SIGNALS = (
    "praise",
    "correction",
    "rewrite",
    "frustration",
    "scepticism",
    "checked",
    "teaching_confirmed",
    "teaching_gap",
    "fact",
)
_SPELLINGS = {"skepticism": "scepticism", "verified": "checked", "positive": "praise", "stated_fact": "fact"}


class Heard(Struct):
    task_id: str
    signal: str
    #: False if the task had this same feedback before, so that nothing changed.
    counted: bool = True
    changes: list[Moved] = field(default_factory=list)
    learned: list[Learned] = field(default_factory=list)
    #: The ids of the warnings whose severity went up, and of the claims put in doubt or cleared.
    raised: list[str] = field(default_factory=list)
    disputed: list[str] = field(default_factory=list)
    cleared: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def signal_named(name: str) -> str:
    word = task_type_name(name)
    if (signal := _SPELLINGS.get(word, word)) not in SIGNALS:
        raise UsageError(f"{name!r} is not a kind of feedback.", f"Use one of: {', '.join(SIGNALS)}.")
    return signal


def apply_feedback(memory: Memory, task: Task, refs: Sequence[Ref], signal: str, content: str, fix: str) -> Heard:
    """Each signal moves confidence or severity once for a task, however often it is given."""
    heard, said = Heard(task.task_id, signal), "; ".join(filter(None, (content, fix)))
    if (signal, said) in task.feedback and signal not in ("scepticism", "checked"):
        heard.counted = False
        return heard
    first = all(earlier != signal for earlier, _ in task.feedback)
    task.feedback.append((signal, said))
    why, evidence = (
        f"feedback: {signal}" + (f" ({as_title(said)})" if said else ""),
        [task.task_id] if task.task_id else [],
    )
    if signal in CHANGES and first:
        heard.changes = [memory.move(ref, signal, why, evidence) for ref in refs]
    if signal == "correction":
        heard.learned = [_warn(memory, task, content, fix, evidence)]
    elif signal == "fact":
        heard.learned = [_state(memory, task, content or fix)]
    elif signal == "frustration" and first:
        heard.raised = _raise_warnings(memory, task, refs, why, evidence)
    elif signal == "scepticism":
        for ref in refs:
            memory.update(ref, {"disputed": as_title(said) or "a person doubts it"})
            memory.log(signal, ref, "disputed until it is checked", why, evidence)
            heard.disputed.append(ref.id)
    elif signal in ("checked", "teaching_confirmed"):
        for ref in (ref for ref in refs if memory.data(ref).get("disputed")):
            memory.update(ref, {}, without=["disputed"])
            memory.log("checked", ref, "no longer disputed", why, evidence)
            heard.cleared.append(ref.id)
    return heard


def _warn(memory: Memory, task: Task, content: str, fix: str, evidence: list[str]) -> Learned:
    known, problem = memory.known, content or fix
    if record := known.record(fix or content, [WARNING]) or known.licensed(problem):
        return already_known(kind_of(record), record)
    fields = {
        "title": as_title(problem),
        "description": problem,
        "how_to_avoid": fix,
        "severity": CONSTRAINT_SEVERITY - 1,
        "task_types": [task.task_type] if task.task_type != "unknown" else [],
        "domain_tags": task.tags,
    }
    return memory.draft(WARNING, fields, "a person's correction", evidence)


def _state(memory: Memory, task: Task, statement: str) -> Learned:
    if record := memory.known.record(statement):
        return already_known(kind_of(record), record)
    fact, denied = memory.known.fact(statement)
    if fact and not denied:
        ref = Ref(FACT, fact.fact_id)
        values = {"confidence": max(STATED_CONFIDENCE, fact.confidence), "last_reinforced": memory.now}
        memory.update(ref, values | {"contradicted_by": None}, without=["disputed"])
        memory.log("fact_stated", ref, f"confidence {fact.confidence:g} -> {values['confidence']}", "a person said so")
        return Learned(*ref, as_title(fact.statement), "reinforced")
    learned = memory.add_fact(statement, STATED_CONFIDENCE, task.tags, "a person said so", task.task_id)
    if fact:
        contradict(memory, fact.fact_id, learned)
    return learned


def _raise_warnings(memory: Memory, task: Task, refs: Sequence[Ref], why: str, evidence: list[str]) -> list[str]:
    raised = []
    for record in memory.workspace.table(WARNING).records():
        assert isinstance(record, Warning)
        ref = Ref(WARNING.name, record.id)
        if record.resolved or not (task.task_type in (task_types(record)) or ref in refs):
            continue
        if (severity := record.in_effect().severity) < 5:
            name = "severity_raised" if record.inherited or memory.workspace.is_in_team() else "severity"
            memory.update(ref, {name: getattr(record, name) + 1})
            memory.log("frustration", ref, f"severity {severity} -> {severity + 1}", why, evidence)
            raised.append(record.id)
    return raised
