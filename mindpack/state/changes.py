"""What one command changed: enough to show it and to undo it, and no larger than the change."""

from typing import Literal, get_args

from msgspec import Struct, field

from mindpack.records.kinds import Data
from mindpack.state.ledger import Placement, Release


class RecordChange(Struct, frozen=True, omit_defaults=True):
    """A new record has no `before`, and a removed one no `after`. Otherwise both hold only the fields that differ."""

    kind: str
    id: str
    before: Data | None = None
    after: Data | None = None
    #: Where it stood in its file, if it was removed or `moved`.
    position: int = 0
    moved: bool = False


class PackChange(Struct, frozen=True, omit_defaults=True):
    name: str
    before: Release | None = None
    after: Release | None = None
    #: The earlier placements of those that changed, by kind and id.
    placements: dict[str, dict[str, Placement]] = field(default_factory=dict)
    #: Records that went in exactly as the pack has them, by kind. Their ids in the pack are enough.
    arrived: dict[str, list[str]] = field(default_factory=dict)


class Change(Struct, frozen=True, omit_defaults=True):
    """A line of the history."""

    number: int
    time: str
    action: str
    summary: str
    #: "default": what `undo` takes next. "named": only by its number, as for what the mind learned. "never".
    undo: str = "default"
    #: The number of the change that this one reverses.
    undoes: int = 0
    #: How many records it touched.
    records: int = 0
    #: Whether it changed the ledger, and the releases that it left there.
    touches_packs: bool = False
    releases: tuple[Release, ...] = ()
    #: Whether what it takes to undo it has been deleted.
    pruned: bool = False


class Details(Struct, frozen=True):
    """What it takes to undo a change. Each has a file of its own, so that the history stays quick to read."""

    records: tuple[RecordChange, ...]
    packs: tuple[PackChange, ...]

    def count(self) -> int:
        return len(self.records) + sum(len(ids) for pack in self.packs for ids in pack.arrived.values())


Cause = Literal["forgotten", "replaced", "revoked", "removed", "dropped", "superseded", "undone", "other"]


class Archived(Struct):
    """A line of archive.jsonl. `reason` is for people, and `cause` for programs."""

    archived_at: str
    reason: str
    kind: str
    record: Data
    cause: Cause | None = None

    def __post_init__(self) -> None:
        # A line of format 1 has no cause, and starts its reason with the word.
        if self.cause is None:
            self.cause = next((cause for cause in get_args(Cause) if self.reason.startswith(cause)), "other")


def field_changes(before: Data, after: Data) -> tuple[Data, Data]:
    """The fields that differ, on each side. One that a side lacks is absent from that side."""
    names = [name for name in before | after if before.get(name, ...) != after.get(name, ...)]
    old, new = ({name: side[name] for name in names if name in side} for side in (before, after))
    return old, new
