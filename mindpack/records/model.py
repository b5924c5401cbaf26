"""Records as typed, frozen values. Which of their fields travel is decided in `kinds`, not here."""

from typing import Annotated, Any, Literal, Self, TypeGuard

from msgspec import Meta, Struct
from msgspec.structs import replace

from mindpack.records.confidence import CONSTRAINT_SEVERITY, FLOOR, UNPROVEN

Texts = tuple[str, ...]
SKILL_FILE = "SKILL.md"


Activation = Literal["always", "paths", "on-request", "manual"]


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
    #: When its author meant it to be read, and their words for that. `effective_activation` fills in the default.
    activation: Literal["", "always", "paths", "on-request", "manual"] = ""
    when: Texts = ()

    # Where a record from Markdown stood. With these, its file can be written again as it was.
    document: str = ""
    #: The headings above it as they were written, each with the blank lines and rules before it.
    headings: Texts = ()
    place: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    #: What stood between the text before it and its own: line ends, a comment with its id, a list's marker.
    lead: str = ""
    #: In a document's first record: the front matter, and what follows the last record.
    frame: Texts = ()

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
    def effective_activation(self) -> Activation:
        if self.activation in ("on-request", "manual"):
            return self.activation
        if not self.activation and self._is_reference:
            return "on-request"
        return "paths" if self.paths else "always"

    @property
    def _is_reference(self) -> bool:
        """Whether it is there to be looked up, unless its author says otherwise."""
        return False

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


class Trigger(Struct, frozen=True, gc=False, omit_defaults=True):
    """What a mistake looks like, as data. `records/triggers.py` says when one fires."""

    on: Literal["command", "edit", "error"]
    #: Globs for the files that an edit is made to.
    paths: Texts = ()
    #: RE2 patterns.
    match: str = ""
    unless: str = ""
    #: Examples that it must fire for, and must not.
    fires: Texts = ()
    quiet: Texts = ()
    #: Whether it never stops a call, because it cannot tell whether harm follows.
    advises: bool = False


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
    #: The whole write-up that it was read from, but for the front matter.
    write_up: str = ""
    triggers: tuple[Trigger, ...] = ()
    #: How far frustration has raised it in this mind, where its severity is a pack's or a team's.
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
    def _is_reference(self) -> bool:
        # A failure-mode library of format 1 cannot say so itself, and goes by any name.
        return bool(self.search_terms)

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


class File(Struct, frozen=True, gc=False, omit_defaults=True):
    """A file of a skill, by its path in the skill's folder."""

    path: str
    content: bytes = b""
    executable: bool = False

    @property
    def text(self) -> str | None:
        """None for a binary file."""
        try:
            return None if b"\0" in self.content else self.content.decode("utf-8-sig")
        except UnicodeDecodeError:
            return None


class Procedure(Record, frozen=True, gc=False):
    procedure_id: str
    name: str = ""
    task_type: str = ""
    description: str = ""
    steps: tuple[Step, ...] = ()
    invariants: Texts = ()
    #: Moves that are legal from any step.
    transitions: tuple[Transition, ...] = ()
    #: A skill's whole folder, in order of path. The folder goes by the procedure's name.
    files: tuple[File, ...] = ()

    @property
    def _is_reference(self) -> bool:
        return bool(self.files)

    @property
    def instructions(self) -> str:
        """A skill's SKILL.md."""
        return next((file.text or "" for file in self.files if file.path == SKILL_FILE), "")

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
    def _is_reference(self) -> bool:
        return True

    @property
    def id(self) -> str:
        return self.cluster_id

    @property
    def headline(self) -> str:
        return self.topic

    @property
    def claim(self) -> str:
        return self.remediation or "; ".join(self.questions) or self.topic


def is_skill(record: object) -> TypeGuard[Procedure]:
    """A procedure that holds a folder."""
    return isinstance(record, Procedure) and bool(record.files)
