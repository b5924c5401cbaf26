"""What install, update, outdated and audit ask of any source."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from mindpack.errors import MindpackError, NotFoundError
from mindpack.install.job import Job
from mindpack.install.results import Concern
from mindpack.install.sources.address import Reach, reach_of
from mindpack.names import namespace_of
from mindpack.pack.opening import Pack
from mindpack.pack.ranges import ANY_VERSION
from mindpack.project.lockfile import Locked
from mindpack.signing.keys import PublicKey


class Revoked(Struct, frozen=True):
    reason: str
    #: The fingerprint of the key that revoked it.
    by: str


class Source(ABC):
    #: Whether the user has just named a file, which the project is then given a copy of in any case.
    was_named = False

    def __init__(self, job: Job, address: str) -> None:
        self.job, self.address = job, address

    @abstractmethod
    def versions(self, name: str, wanted: str) -> Iterable[str]:
        """Those in the range that can be installed, best first."""

    @abstractmethod
    def describe(self, name: str, version: str) -> Locked:
        """The lock's entry for one of those, but for what only its manifest can say."""

    @abstractmethod
    def open(self, name: str, locked: Locked) -> Pack:
        """That very release, verified and trusted."""

    def latest(self, name: str) -> str | None:
        return next(iter(self.versions(name, ANY_VERSION)), None)

    def accept(self, name: str, locked: Locked) -> Locked:
        """Called for the release that was chosen in the end. Returns what the lock is to say."""
        return locked

    def why_none(self, name: str, wanted: str) -> MindpackError:
        return NotFoundError(f"{self.address} has no version of {name} in the range '{wanted}'.", "Widen the range.")

    def revocation(self, name: str, locked: Locked) -> Revoked | None:
        return None

    def concerns(self, name: str, locked: Locked) -> Iterator[Concern]:
        """What an audit says of a locked release, its revocation aside."""
        namespace, signer = namespace_of(name), PublicKey.parse(locked.signer)
        if self.job.trust.keys_for(namespace) and not self.job.trust.trusts(namespace, signer):
            message = f"is signed by {signer.fingerprint}, which you don't trust for '{namespace}'."
            yield Concern("key-changed", name, locked.version, message, "Update it, remove it, or trust that key.")

    def reach(self, name: str) -> Reach:
        return reach_of(self.address)

    def folder(self) -> Path:
        """Where the paths that its pack requires start from."""
        return self.job.context.folder.project / self.address

    def check_signer(self, name: str, locked: Locked) -> None:
        """The lock vouches for the very release that it names, unless the user has chosen keys for the namespace."""
        if not self.job.was_locked(name, locked) or self.job.trust.keys_for(namespace_of(name)):
            self.job.trust.check_key(name, PublicKey.parse(locked.signer))
