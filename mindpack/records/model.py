"""Records as typed, frozen values. Which of their fields travel is decided in `kinds`, not here."""

from typing import Annotated, Any, Literal, Self

from msgspec import Meta, Struct
from msgspec.structs import replace

from mindpack.records.confidence import CONSTRAINT_SEVERITY, FLOOR, UNPROVEN

Texts = tuple[str, ...]


class Origin(Struct, frozen=True, gc=False, omit_defaults=True):
    """Where an inherited record came from."""

    pack: str = ""
    version: str = ""
    id: str = ""
    signer: str = ""
    label: str = ""
    time: str = ""
    #: Why the record stays though its pack no longer supplies it: "dropped", "removed" or "edited".
    detached: str = ""
    licensed: bool = False


class Record(Struct, frozen=True, gc=False, kw_only=True, omit_defaults=True):
    """What the kinds share: optional portable fields, then the home fields that mindpack acts on."""

    domain_tags: Texts = ()
    paths: Texts = ()
    languages: Texts = ()
    frameworks: Texts = ()
    references: Texts = ()

    #: A program may overshoot a little. A percentage is refused, as 30 would rank above 1.0.
    confidence: Annotated[float, Meta(gt=-1, lt=2)] | None = None
    inherited: bool = False
    origin: Origin | None = None
    draft: bool = False
    #: Recalled in this mind, and never exported or synced.
    private: bool = False
    resolved: bool = False
    is_foundational: bool = False
    conflicts_with: Texts = ()
    merged_from: Texts = ()
    #: Each field that those merges changed, before and after.
    merged_fields: dict[str, tuple[Any, Any]] | None = None

    @property
    def id(self) -> str:
        raise NotImplementedError

    @property
    def headline(self) -> str:
        """The title, name or topic."""
        raise NotImplementedError

    @property
    def claim(self) -> str:
        """What the record tells an agent to do."""
        raise NotImplementedError

    @property
    def effective_confidence(self) -> float:
        return UNPROVEN if self.confidence is None else self.confidence

    @property
    def up_for_review(self) -> bool:
        return self.effective_confidence < FLOOR

    def in_effect(self) -> Self:
        """The record as this mind weighs it. Whatever shows, ranks or syncs a record starts from this."""
        return self

    @property
    def stays_home(self) -> Literal["licensed", "private", "draft", "resolved", ""]:
        """Why the record may not leave the mind by any route, or "" if it may."""
        if self.licensed:
            return "licensed"
        if self.private:
            return "private"
        if self.draft:
            return "draft"
        return "resolved" if self.resolved else ""

    @property
    def licensed(self) -> bool:
        return self.origin is not None and self.origin.licensed

    @property
    def protected(self) -> bool:
        """Whether only a person may remove or replace it."""
        return self.is_foundational


class Rule(Record, frozen=True, gc=False):
    rule_id: str
    title: str = ""
    statement: str = ""
    rationale: str = ""

    @property
    def id(self) -> str:
        return self.rule_id

    @property
    def headline(self) -> str:
        return self.title

    @property
    def claim(self) -> str:
        return self.statement or self.title


class Warning(Record, frozen=True, gc=False):
    warning_id: str
    title: str = ""
    description: str = ""
    root_cause: str = ""
    how_to_avoid: str = ""
    severity: Annotated[int, Meta(ge=1, le=5)] = 3
    task_types: Texts = ()
    cwe: Texts = ()
    frequency: str = ""
    search_terms: Texts = ()
    #: How far frustration has raised an inherited warning. Changing its severity would be an edit of the pack's.
    severity_raised: Annotated[int, Meta(ge=0)] = 0

    @property
    def id(self) -> str:
        return self.warning_id

    @property
    def headline(self) -> str:
        return self.title

    @property
    def claim(self) -> str:
        return self.how_to_avoid or self.description or self.title

    def in_effect(self) -> Self:
        if not self.severity_raised:
            return self
        return replace(self, severity=min(5, self.severity + self.severity_raised), severity_raised=0)

    @property
    def hard_constraint(self) -> bool:
        return self.in_effect().severity >= CONSTRAINT_SEVERITY

    @property
    def anti_pattern(self) -> bool:
        return self.is_foundational or "anti-pattern" in map(str.lower, self.domain_tags)

    @property
    def protected(self) -> bool:
        return self.is_foundational or (self.anti_pattern and not self.inherited)


class Transition(Struct, frozen=True, gc=False, omit_defaults=True):
    """A move to the step named `to`. `when` is a condition in words or, if `exact`, the very text of an event."""

    to: str
    when: str = ""
    exact: bool = False


class Step(Struct, frozen=True, gc=False, omit_defaults=True):
    order: Annotated[int, Meta(ge=0, lt=2**31)]
    action: str
    rationale: str = ""
    common_mistakes: Texts = ()
    name: str = ""
    transitions: tuple[Transition, ...] = ()


class Procedure(Record, frozen=True, gc=False):
    procedure_id: str
    name: str = ""
    task_type: str = ""
    description: str = ""
    steps: tuple[Step, ...] = ()
    invariants: Texts = ()
    #: Moves that are legal from any step.
    transitions: tuple[Transition, ...] = ()

    @property
    def id(self) -> str:
        return self.procedure_id

    @property
    def headline(self) -> str:
        return self.name

    @property
    def claim(self) -> str:
        return "; ".join([step.action for step in self.steps]) or self.description or self.name


class Doubt(Record, frozen=True, gc=False):
    cluster_id: str
    topic: str = ""
    questions: Texts = ()
    remediation: str = ""

    @property
    def id(self) -> str:
        return self.cluster_id

    @property
    def headline(self) -> str:
        return self.topic

    @property
    def claim(self) -> str:
        return self.remediation or "; ".join(self.questions) or self.topic
