"""What a registry has signed about one pack, and which release to take from it. No disk, no network."""

from collections.abc import Iterable
from functools import cached_property

from msgspec import Struct
from packaging.version import Version

from mindpack.errors import MindpackError, NotFoundError, TrustError
from mindpack.names import parse_version
from mindpack.pack.ranges import parse_range
from mindpack.remote.protocol import ListedRelease, PackIndex, Statements
from mindpack.signing.keys import PublicKey


class Verdict(Struct, frozen=True):
    """A revocation of one release."""

    version: str
    #: The fingerprints of the release's signer, and of the key that revoked it.
    signer: str
    by: str
    reason: str
    #: Whether that key was entitled to. If not, this counts as a yank.
    binding: bool


class Seen(Struct, frozen=True):
    """A verified index, as it is kept between runs."""

    index: PackIndex
    roots: list[PublicKey]
    #: Binding revocations, which hold even if a later index leaves them out.
    verdicts: list[Verdict]


class Listing:
    def __init__(self, index: PackIndex, roots: list[PublicKey], verdicts: Iterable[Verdict] = ()) -> None:
        self.name = index.name
        self.index = index
        self.key = PublicKey.parse(index.key)
        self.releases = {parse_version(release.version): release for release in index.releases}
        self.statements = Statements(index, roots)
        self._roots = roots
        self._verdicts = {(parse_version(verdict.version), verdict.signer): verdict for verdict in verdicts}

    @property
    def highest(self) -> Version:
        return max(self.releases, default=Version("0"))

    @cached_property
    def signers(self) -> dict[str, PublicKey]:
        return {line: PublicKey.parse(line) for line in {release.signer for release in self.index.releases}}

    @property
    def revokes(self) -> bool:
        return bool(self.index.revocations or self._verdicts)

    def revoked(self, version: str, signer: PublicKey) -> Verdict | None:
        if not self.revokes:
            return None
        if verdict := self._verdicts.get((parse_version(version), signer.fingerprint)):
            return verdict
        found = self.statements.revoked(version, signer)
        if found is None:
            return None
        return Verdict(version, signer.fingerprint, found.by.fingerprint, found.revocation.reason, found.binding)

    def _verdict_on(self, release: ListedRelease) -> Verdict | None:
        return self.revoked(release.version, self.signers[release.signer])

    def seen(self) -> Seen:
        verdicts = [verdict for verdict in map(self._verdict_on, self.index.releases) if verdict and verdict.binding]
        return Seen(self.index, self._roots, verdicts)

    def contradiction(self, version: str, sha256: str, signer: str) -> str | None:
        """What this index says against a release that is known to exist."""
        release = self.releases.get(parse_version(version))
        if release is None:
            return f"no longer lists {self.name} {version}"
        if release.sha256 != sha256 or self.signers[release.signer] != PublicKey.parse(signer):
            return f"lists other bytes or another signer for {self.name} {version}"
        return None

    def ranked(self, wanted: str) -> list[ListedRelease]:
        """Those in the range that are neither yanked nor revoked, highest first. A pre-release is the last resort."""
        usable = {v for v, release in self.releases.items() if not release.yanked and not self._verdict_on(release)}
        return [self.releases[version] for version in sorted(parse_range(wanted).filter(usable), reverse=True)]

    def best(self, wanted: str) -> ListedRelease | None:
        return next(iter(self.ranked(wanted)), None)

    def why_none(self, wanted: str) -> MindpackError:
        """The refusal for a range that `best` has nothing for."""
        newest = self.best("*")
        hint = (
            f"The newest that can be installed is {newest.version}." if newest else "Ask its publisher for a new one."
        )
        version = max(parse_range(wanted).filter(self.releases, prereleases=True), default=None)
        if version is None:
            return NotFoundError(f"{self.name} has no version in the range '{wanted}'.", hint)
        release = self.releases[version]
        verdict = self._verdict_on(release)
        if verdict and verdict.binding:
            return TrustError(f"{self.name} {version} was revoked: {verdict.reason}", hint)
        return NotFoundError(f"{self.name} {version} was yanked: {release.yank_reason or 'no reason was given.'}", hint)
