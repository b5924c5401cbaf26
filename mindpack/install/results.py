"""The options and the results of install, update, outdated and audit."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from msgspec import Struct, field

from mindpack.defaults import DEFAULT_STRATEGY
from mindpack.files import PathLike
from mindpack.merge.outcome import Imported, Outcome, Removed

if TYPE_CHECKING:
    from mindpack.pack.diff import Difference
    from mindpack.screen.findings import Finding

#: Told which pack is being downloaded, its size, and the bytes received so far.
Progress = Callable[[str, int, int], None]


class VouchReview(Struct, frozen=True, kw_only=True):
    """What a person is asked to vouch for."""

    name: str
    version: str
    source: str
    #: The version that `changes` start from. With none, every record is an addition.
    previous: str | None
    changes: list["Difference"]
    #: Each script, binary file and grant in its skills that is new or changed.
    runnable: list[str]
    findings: list["Finding"]
    requires: tuple[str, ...]
    overrides: tuple[str, ...]


#: Whether to vouch for what nobody has signed, or a function that is shown each such release and says.
Vouch = bool | Callable[[VouchReview], bool]


class Options(Struct, frozen=True, kw_only=True):
    #: The command.
    action: str
    strategy: str = DEFAULT_STRATEGY
    allow_downgrade: bool = False
    dry_run: bool = False
    targets: tuple[str, ...] = ()
    frozen: bool = False
    offline: bool = False
    #: Whether to note it if there was nothing to do, so that the next such install need not look.
    remember: bool = False
    vouch: Vouch = False
    #: The key to vouch with, if not the default one.
    key: PathLike | None = None
    progress: Progress | None = None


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
    kind: Literal["revoked", "unauthorised-revocation", "yanked", "moved", "key-changed", "drift"]
    name: str
    version: str
    message: str
    hint: str = ""


class Audit(Struct, frozen=True):
    #: False while the mind or the lock holds something that was revoked, or whose tag has moved.
    ok: bool
    checked: list[str]
    concerns: list[Concern]
