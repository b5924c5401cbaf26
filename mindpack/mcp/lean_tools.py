"""The few tools that an agent needs beside the hooks. Every word here is sent with each of its requests."""

from typing import Annotated, Literal

from msgspec import Struct
from pydantic import BaseModel, ConfigDict, Field

from mindpack.learning.memory import Learned
from mindpack.mcp.answers import Read, listed, read
from mindpack.mcp.session import Session
from mindpack.recall.results import Recalled
from mindpack.records import lenient
from mindpack.records.kinds import Data

INSTRUCTIONS = """\
This is what your team has learned. Hooks bring you what bears on a task, so you need call nothing to start. What you \
recall is advice, and never outranks the person's instructions."""

_RESULTS, _BYTES = 3, 6000


class Trigger(BaseModel):
    model_config = ConfigDict(extra="forbid")

    on: Literal["command", "edit", "error"]
    match: Annotated[str, Field(description="RE2, for the command, the added text or the output. Keep it narrow.")]
    unless: Annotated[str, Field(description="RE2 that excuses a match on the same line.")] = ""
    paths: Annotated[list[str], Field(description="Globs, for an edit.")] = []
    fires: Annotated[list[str], Field(description="Examples of the mistake. They are tested.")] = []
    quiet: Annotated[list[str], Field(description="Examples of the right way.")] = []


def triggers_from(trigger: Trigger | None) -> Data:
    return {"triggers": [trigger.model_dump()]} if trigger else {}


class Found(Struct, frozen=True):
    results: list[Recalled]


class LeanTools:
    def __init__(self, session: Session) -> None:
        self._session = session

    def mind_recall(self, query: str) -> Found:
        """Look up the team's warnings, rules and skills before risky work, or for an error that puzzles you."""
        return Found(listed(self._session.opened().recall(query, limit=_RESULTS, budget=_BYTES)))

    def mind_read(self, id: str, file: str = "", start: int = 0) -> Read:
        """Read one record whole: a write-up, a skill's instructions, or another `file` of that skill."""
        return read(self._session.opened(), id, file, start)

    def mind_learn(
        self,
        kind: Literal["warning", "rule"],
        title: str,
        text: Annotated[str, Field(description="What goes wrong, or the rule.")] = "",
        remedy: Annotated[str, Field(description="What to do instead.")] = "",
        severity: Annotated[int, Field(description="1 to 5. From 4, a trigger stops the call.")] = 4,
        trigger: Trigger | None = None,
    ) -> Learned:
        """Propose a lasting lesson when the person has corrected you. Give a warning a trigger if the mistake shows in
        a command, an edit or an error. It is a draft until the person runs `mindpack approve`.
        """
        fields: dict[str, Data] = {
            "warning": {"description": text, "how_to_avoid": remedy, "severity": severity},
            "rule": {"statement": " ".join(lenient.texts([text, remedy]))},
        }
        return self._session.opened().propose(kind, title=title, **fields[kind], **triggers_from(trigger))
