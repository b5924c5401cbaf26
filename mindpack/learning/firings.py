"""How often each warning's triggers fired, and what the agent did then."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from mindpack.agents.activity import STOPPED, WENT_ON, Activity
from mindpack.records import lenient
from mindpack.records.kinds import Data
from mindpack.records.model import Record
from mindpack.store.transaction import Transaction
from mindpack.text.display import as_title


class Fired(Struct, frozen=True):
    id: str
    title: str
    inherited: bool
    #: The calls that it stopped, and the times that it was given as advice.
    fired: int
    #: Of the cases that it stopped, each the tries at one file or at commands in one conversation: those in which the
    #: agent never made a stopped call again, and those in which it did.
    changed_course: int
    went_on: int


def firings(transaction: Transaction, since: float, warnings: Iterable[Record], notes: list[str]) -> list[Fired]:
    """The most frequent first."""
    path = Path(Activity(str(transaction.folder.path)).firings)
    lines: dict[str, list[Data]] = defaultdict(list)
    for line in lenient.read_lines(transaction.read(path), str(path), lambda data, _: data, notes):
        if lenient.seconds(line.get("time")) >= since:
            lines[lenient.text(line.get("warning"))].append(line)
    known = {warning.id: warning for warning in warnings if warning.id in lines}
    found = []
    for warning_id, own in lines.items():
        stopped, went_on = (
            {str(one.get("case")) for one in own if one.get("outcome") == o} for o in (STOPPED, WENT_ON)
        )
        # One of the user's own mind, or one that has since gone, has only its id.
        warning = known.get(warning_id)
        title, inherited = (as_title(warning.headline or warning.claim), warning.inherited) if warning else ("", False)
        times = sum(one.get("outcome") != WENT_ON for one in own)
        found.append(Fired(warning_id, title, inherited, times, len(stopped - went_on), len(went_on)))
    return sorted(found, key=lambda one: (-one.fired, one.id))
