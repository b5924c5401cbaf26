"""Which registry each namespace comes from, and what it lists, checked against the lock."""

from collections.abc import Collection

from mindpack.errors import LicenseError, MindpackError, NotFoundError, TrustError, UsageError
from mindpack.install.job import Job, Trace
from mindpack.licensing.entitlements import Entitlements
from mindpack.licensing.terms import License
from mindpack.names import namespace_of, parse_version
from mindpack.project.lockfile import Locked, Pin
from mindpack.project.settings import RemoteRegistry
from mindpack.remote.catalog import Catalog
from mindpack.remote.client import RegistryClient, distinct, only
from mindpack.remote.listing import Listing, Verdict
from mindpack.remote.protocol import ListedRelease, UnreachableError
from mindpack.remote.root import TAMPERED_HINT


class Listings:
    def __init__(self, job: Job, client: RegistryClient) -> None:
        self.project, self.notes = job.project, job.notes
        self.client = client
        self.entitlements = Entitlements(client)
        self.listings: dict[str, Listing] = {}
        #: The roots of the registries whose listings come from memory.
        self.offline: set[str] = set()
        #: Why a registry gave no answer, by its root, or why a pack has no registry, by its name.
        self.failures: dict[str, MindpackError] = {}
        self._registries: dict[str, RemoteRegistry] = {}

    # Where each namespace comes from

    def choose(self, namespace: str, alias: str | None) -> None:
        """Settles the registry for a namespace that the user typed. Only an unused namespace can move."""
        if alias is None:
            if not self._bound(namespace):
                self._registries[namespace] = self._in_project(only(self.client.all(), _which(namespace)))
            return
        registry, pin = self._in_project(self.client.named(alias)), self.project.lock.namespaces.get(namespace)
        if pin and pin.registry != registry.root:
            if using := [name for name in self.project.lock.packs if namespace_of(name) == namespace]:
                raise TrustError(
                    f"'{namespace}' comes from another registry in this project, and a namespace has only one.",
                    f"To move it to {alias}, first remove: {', '.join(using)}",
                )
            self.project.lock.namespaces[namespace] = Pin(registry.root, pin.key, pin.former)
        self._registries[namespace] = registry

    def registry(self, namespace: str) -> RemoteRegistry:
        if namespace not in self._registries:
            self._registries[namespace] = self._bound(namespace) or only(
                distinct(self.client.project.values()) or self.client.all(), _which(namespace)
            )
        return self._registries[namespace]

    def _bound(self, namespace: str) -> RemoteRegistry | None:
        """A namespace's registry: the project's, else the one that the mind had it from, else its licence's."""
        project, pin = self.project, self.project.lock.namespaces.get(namespace)
        past = project.provenance.get(namespace)
        for alias, source in project.settings.registries.items():
            if namespace in source.namespaces:
                if pin and pin.registry != self.client.project[alias].root:
                    raise TrustError(
                        f"mindpack.toml takes '{namespace}' from {alias}, but mindpack.lock pins it to another root.",
                        f"To move it on purpose, remove its packs, then install them with --registry {alias}.",
                    )
                return self.client.project[alias]
        root = pin.registry if pin else past.registry.root if past else None
        for registry in [*self.client.all(), *([past.registry] if past else [])]:
            if registry.root == root:
                return self._in_project(registry)
        if (licensing := self.entitlements.registry_for(namespace)) and root in (None, licensing.root):
            return self._in_project(licensing)
        if pin:
            raise TrustError(
                f"mindpack.lock pins '{namespace}' to a registry that is not known here.",
                f"Add it with: mindpack registry add ALIAS URL --root {root}",
            )
        return None

    def _in_project(self, registry: RemoteRegistry) -> RemoteRegistry:
        """The project's entry under that alias, which says where the whole team gets it."""
        theirs = self.client.project.get(registry.alias, registry)
        if theirs.root != registry.root:
            raise UsageError(
                f"{registry.alias!r} is one registry in mindpack.toml, and another on this machine.",
                "Add yours again under another alias.",
            )
        return theirs

    def pin(self, namespace: str) -> Pin | None:
        """The lock's pin. If the lock has lost it, the mind still knows."""
        past = self.project.provenance.get(namespace)
        remembered = past.pin if past and past.pin.registry == self.registry(namespace).root else None
        return self.project.lock.namespaces.get(namespace, remembered)

    # What the registries say

    def fetch(
        self, names: Collection[str], *, optional: Collection[str] = (), offline: bool = False, fall_back: bool = False
    ) -> None:
        """Gets the listings. A registry that only `optional` names need may fail, and that is a note."""
        groups: dict[RemoteRegistry, list[str]] = {}
        for name in sorted({*names, *optional}):
            try:
                groups.setdefault(self.registry(namespace_of(name)), []).append(name)
            except MindpackError as error:
                if name in names:
                    raise
                self.failures[name] = error
        for registry, group in groups.items():
            catalog = Catalog(self.client.home, registry)
            try:
                if not offline:
                    self.listings |= catalog.fetch(self.entitlements.connect_to_files(registry), group)
                    continue
            except MindpackError as error:
                needed = any(name in names for name in group)
                if needed and not (fall_back and isinstance(error, UnreachableError)):
                    raise
                self.notes.append(f"{error.message} New revocations of {', '.join(group)} were not looked for.")
                self.failures[registry.root] = error
            self.offline.add(registry.root)
            self.listings |= catalog.recall(group)
        for name in names:
            self._check_against_lock(name)

    def _locked(self, name: str) -> Locked | None:
        locked = self.project.lock.packs.get(name)
        return None if locked and locked.source else locked

    def _check_against_lock(self, name: str) -> None:
        registry, locked = self.registry(namespace_of(name)), self._locked(name)
        listing, offline = self.listings.get(name), registry.root in self.offline
        if locked is None:
            if listing is None and offline:
                raise self.not_cached(name, registry)
            if listing is None:
                raise NotFoundError(
                    f"{registry.alias} ({registry.url}) has no pack called {name}.", "Look for it with: mindpack search"
                )
        elif offline and (listing is None or parse_version(locked.version) not in listing.releases):
            # The lock is newer than what this machine remembers, and is enough to verify a cached file.
            pass
        elif (
            what := listing.contradiction(locked.version, locked.sha256, locked.signer) if listing else f"lacks {name}"
        ):
            raise TrustError(f"{registry.url} {what}, against mindpack.lock.", TAMPERED_HINT)

    def current(self, name: str) -> Listing:
        """The listing to choose a version from, which must go at least as high as the lock has seen."""
        registry, locked = self.registry(namespace_of(name)), self._locked(name)
        listing = self.listings.get(name)
        if listing and not (locked and listing.highest < parse_version(locked.highest)):
            return listing
        if registry.root in self.offline or not (listing and locked):
            raise self.not_cached(name, registry)
        raise TrustError(
            f"{registry.url} lists {name} up to {listing.highest}, but mindpack.lock has seen {locked.highest} there.",
            f"Tell its operator. If they confirm that it is gone, lower `highest` for {name} in mindpack.lock.",
        )

    def license_for(self, name: str, release: ListedRelease) -> "License | None":
        """The licence that gets a release's key, or None if none is needed. Raises LicenseError if there is none."""
        if release.licensed is None:
            return None
        root = self.registry(namespace_of(name)).root
        return self.entitlements.covering(self.listings[name], release, root, offline=root in self.offline)

    def refusal(self, name: str, release: ListedRelease) -> LicenseError | None:
        """Why this installation could not open a release."""
        try:
            self.license_for(name, release)
        except LicenseError as error:
            return error
        return None

    def not_cached(self, what: str, registry: RemoteRegistry) -> MindpackError:
        failure = self.failures.get(registry.root)
        if failure is None:
            return NotFoundError(f"{what} is not in the cache.", "Run this without --offline.")
        return type(failure)(f"{failure.message} And {what} is not in the cache.", failure.hint)

    def verdict(self, trace: Trace) -> Verdict | None:
        """The revocation of a release that the mind has records of."""
        listing = self.listings.get(trace.name)
        if listing is None:
            return None
        for signer in listing.signers.values():
            try:
                if signer.fingerprint == trace.signer:
                    return listing.revoked(trace.version, signer)
            except UsageError:
                # An origin that was edited by hand names no release.
                return None
        return None


def _which(namespace: str) -> str:
    return f"Which registry does '{namespace}' come from?"
