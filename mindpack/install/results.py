"""The results of install, update, outdated and audit."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct, field

from mindpack.merge.imports import Imported, Removed
from mindpack.merge.outcome import Outcome

#: Told which pack is being downloaded, its size, and the bytes received so far.
Progress = Callable[[str, int, int], None]


class Withdrawn(Outcome, kw_only=True):
    """A revoked release, and what taking it out did."""

    name: str
    version: str
    reason: str
    #: The fingerprint of the key that revoked it.
    by: str


class NewPin(Struct, frozen=True):
    namespace: str
    registry: str
    public_key: str
    fingerprint: str
    #: The fingerprint that was pinned before, if any.
    previous: str | None


class Installed(Struct, kw_only=True):
    packs: list[Imported] = field(default_factory=list)
    #: The version of each pack that the mind already had.
    unchanged: dict[str, str] = field(default_factory=dict)
    #: Packs that were installed, and that the lock no longer has.
    removed: list[Removed] = field(default_factory=list)
    revoked: list[Withdrawn] = field(default_factory=list)
    pinned: list[NewPin] = field(default_factory=list)
    dry_run: bool = False
    notes: list[str] = field(default_factory=list)


class Outdated(Struct, frozen=True):
    name: str
    #: The locked version, the newest in the wanted range, and the newest of all. Each is None if there is none.
    current: str | None
    wanted: str | None
    latest: str | None
    range: str
    #: "revoked", "yanked" or "".
    status: str


class Concern(Struct, frozen=True):
    kind: Literal["revoked", "unauthorised-revocation", "yanked", "key-changed", "drift"]
    name: str
    version: str
    message: str
    hint: str = ""


class Audit(Struct, frozen=True):
    #: False while the mind or the lock holds something that was revoked.
    ok: bool
    checked: list[str]
    concerns: list[Concern]
