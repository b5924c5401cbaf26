"""Which packs a mind has, and what became of each record that did not simply go in."""

from typing import Literal

import msgspec
from msgspec import Struct, field

from mindpack.errors import InputError
from mindpack.files import decode_state
from mindpack.names import Digest, inherited_id
from mindpack.records.confidence import UNPROVEN
from mindpack.records.kinds import Data, Kind
from mindpack.records.model import Origin, Record

LEDGER_FORMAT = 1

State = Literal["live", "same", "held", "declined", "merged", "forgotten"]


class Placement(Struct, frozen=True, omit_defaults=True):
    """The fate of one record of a pack. A record with no placement is live under its inherited id."""

    state: State = "live"
    #: The records of the mind that it equals, conflicts with or was merged into.
    others: tuple[str, ...] = ()
    #: Why it is held or declined.
    reason: Literal["", "conflict", "update", "screening", "replaced", "doubt"] = ""
    detail: str = ""
    #: A digest of `others` when the conflict was settled. It is asked again only if they change.
    seen: str = ""
    #: For a held update: the earlier version's values of the fields that wait, or null where none is known.
    deferred: Data = field(default_factory=dict)

    # The fields above say what its fate is. Those below outlast a change of fate.

    #: Why screening wants it held, until a person releases it.
    flag: str = ""
    released: bool = False
    #: Whole records of the mind's own that it replaced, which come back when it goes.
    displaced: tuple[Data, ...] = ()
    #: The mind's copy of it while another pack's record replaces it, and what that copy grew from.
    shelved: Data | None = None
    shelved_base: Data | None = None
    #: The local record that has its content merged in.
    host: str = ""

    @property
    def has_twin(self) -> bool:
        """Whether another record of the mind, the first of `others`, stands for this one."""
        return self.state in ("same", "merged")


LIVE = Placement()


class Release(Struct, frozen=True, omit_defaults=True):
    """The version of a pack that a mind has. Its file is kept, as the base for the next update."""

    name: str
    version: str
    sha256: Digest
    signer: str
    label: str
    #: When it was imported.
    time: str
    #: The plural names of the kinds that are imported.
    scope: tuple[str, ...]
    licensed: bool = False
    #: For a release from git, whose `sha256` is that of its source's files: the digest of the pack that they made here.
    built: str = ""
    #: The digests of the packs that override it, in order, and of the pack that it is with their overrides.
    overriders: tuple[str, ...] = ()
    amended: str = ""

    @property
    def identity(self) -> str:
        """The same in every mind that has the same records from it."""
        return " ".join((self.sha256, *self.overriders))

    @property
    def as_published(self) -> "Release":
        """With the digest of the kept file that holds its records as they were published."""
        return msgspec.structs.replace(self, sha256=self.built) if self.built else self

    @property
    def as_taken(self) -> "Release":
        """With the digest of the kept file that holds its records as this mind takes them."""
        return msgspec.structs.replace(self, sha256=self.amended) if self.amended else self.as_published

    def origin(self, record_id: str, detached: str = "") -> Origin:
        return Origin(self.name, self.version, record_id, self.signer, self.label, self.time, detached, self.licensed)

    def inherited(self, kind: Kind, record: Record) -> Record:
        """A record of this release, as a mind would have it."""
        return kind.with_id(record, inherited_id(self.name, record.id), inherited=True, origin=self.origin(record.id))

    def as_stored(self, kind: Kind, record: Record, now: str) -> Data:
        """The same, as it is first written to the mind's file."""
        data = kind.fresh(record, UNPROVEN, now)
        data[kind.id_field] = inherited_id(self.name, record.id)
        data["inherited"], data["origin"] = True, self.origin(record.id)
        return data


class LedgerEntry(Struct):
    release: Release
    #: By kind, then by the record's id in the pack.
    placements: dict[str, dict[str, Placement]] = field(default_factory=dict)

    def places(self, kind: Kind) -> dict[str, Placement]:
        """A view to read. `Workspace.place` changes it."""
        return self.placements.get(kind.name, {})


class Ledger(Struct):
    format: int = LEDGER_FORMAT
    packs: dict[str, LedgerEntry] = field(default_factory=dict)
    #: For each kind, the highest number in an id that mindpack gave out.
    issued: dict[str, int] = field(default_factory=dict)
    #: Packs that left only because the checkout's lock lacks them, with what was forgotten or declined of each.
    away: dict[str, LedgerEntry] = field(default_factory=dict)

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self, order="deterministic"), indent=1) + b"\n"


def decode_ledger(data: bytes, name: str) -> Ledger:
    ledger = decode_state(data or b"{}", Ledger, name, "Restore it from a copy.")
    if ledger.format > LEDGER_FORMAT:
        raise InputError(f"{name} was written by a newer mindpack.", "To use this mind, upgrade mindpack.")
    for pack, installed in ledger.packs.items():
        places = [place for by_id in installed.placements.values() for place in by_id.values()]
        if pack != installed.release.name or any(p.has_twin and not p.others for p in places):
            raise InputError(f"{name} is damaged: the entry for {pack!r} is inconsistent.", "Restore it from a copy.")
    return ledger
