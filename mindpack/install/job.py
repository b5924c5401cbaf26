"""What one install, update or audit starts from. Nothing here writes to the project or the mind."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack

from msgspec import Struct

from mindpack.context import Context
from mindpack.install.results import Options
from mindpack.keyring.trust import TrustStore
from mindpack.project.files import ProjectFiles
from mindpack.project.lockfile import Locked
from mindpack.records.kinds import KINDS, PLURALS, Kind
from mindpack.records.model import Origin, Record
from mindpack.state.ledger import Release
from mindpack.store.transaction import Transaction


class Trace(Struct, frozen=True, order=True):
    """A release that the mind has, or has kept records of. `signer` is a fingerprint."""

    name: str
    version: str
    signer: str


class Snapshot(Struct, frozen=True):
    project: ProjectFiles
    releases: dict[str, Release]
    kept: set[Trace]

    @classmethod
    def take(cls, transaction: Transaction) -> "Snapshot":
        releases = {name: installed.release for name, installed in transaction.workspace.ledger.packs.items()}
        return cls(ProjectFiles(transaction), releases, {trace for _, _, trace in kept_records(transaction)})

    def same_as(self, other: "Snapshot") -> bool:
        return (self.project.contents, self.releases, self.kept) == (other.project.contents, other.releases, other.kept)

    @property
    def traces(self) -> list[Trace]:
        installed = (Trace(name, release.version, release.signer) for name, release in self.releases.items())
        return sorted({*installed, *self.kept})


def kept_records(transaction: Transaction) -> Iterator[tuple[Kind, Record, Trace]]:
    """The records that stay though their pack no longer supplies them."""
    for kind in KINDS:
        # Most files have none, and need not be decoded to show it.
        if b'"detached"' in transaction.read(transaction.folder.records(kind)):
            for record in transaction.workspace.table(kind).records():
                origin: Origin | None = record.origin if record.inherited else None
                if origin and origin.detached:
                    yield kind, record, Trace(origin.pack, origin.version, origin.signer)


class Job(ExitStack):
    """As a context, it closes what its sources opened."""

    def __init__(self, context: Context, options: Options) -> None:
        super().__init__()
        self.context, self.options = context, options
        # A fresh clone has no mind yet.
        self.snapshot = context.read(Snapshot.take, required=False)
        #: This job's own copy of the files.
        self.project = self.snapshot.project.fresh()
        self.trust = TrustStore(context.home, context.clock)
        self.notes: list[str] = []
        #: The packs to choose afresh. Others stay as they are locked, if they can.
        self.renewed: Collection[str] = ()

    def has(self, name: str, locked: Locked) -> bool:
        release = self.snapshot.releases.get(name)
        return bool(release and release.sha256 == locked.sha256 and {*(locked.scope or PLURALS)} <= {*release.scope})

    def was_locked(self, name: str, locked: Locked) -> bool:
        before = self.project.lock.packs.get(name)
        return before is not None and (before.sha256, before.signer) == (locked.sha256, locked.signer)

    def was_installed(self, name: str) -> bool:
        """Whether the mind's release came by an install, and not by an import."""
        release = self.snapshot.releases.get(name)
        return release is not None and release.sha256 == self.project.entry(name).installed
