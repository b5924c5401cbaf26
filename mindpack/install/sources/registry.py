"""Packs from registries: by their signed indexes, under the keys that the project pins."""

from collections.abc import Collection, Iterator
from functools import partial

from msgspec.structs import replace

from mindpack.errors import LicenseError, MindpackError, TrustError
from mindpack.install.job import Job, Trace
from mindpack.install.results import Concern
from mindpack.install.sources.address import Reach, reach_of
from mindpack.install.sources.listings import Listings
from mindpack.install.sources.source import Revoked, Source
from mindpack.keyring.releases import ReleaseKeys
from mindpack.names import namespace_of, parse_version
from mindpack.pack.manifest import Manifest
from mindpack.pack.opening import Pack
from mindpack.pack.ranges import ANY_VERSION
from mindpack.project.lockfile import Locked, Pin
from mindpack.project.revocations import KnownRevocation
from mindpack.remote.catalog import PackCache
from mindpack.remote.client import RegistryClient
from mindpack.remote.pinning import advanced, vouch
from mindpack.remote.root import TAMPERED_HINT
from mindpack.signing.keys import PublicKey


class RegistrySource(Source):
    def __init__(self, job: Job) -> None:
        super().__init__(job, "")
        context = job.context
        client = job.enter_context(RegistryClient(context.home, context.folder, job.project.settings, context.clock))
        self.indexes = Listings(job, client)
        #: By namespace, for the releases that were accepted.
        self.pins: dict[str, Pin] = {}
        self._asked: set[str] = set()

    def ask(self, names: Collection[str], optional: Collection[str] = ()) -> None:
        """Gets these packs' listings together, each only once."""
        options, names = self.job.options, sorted({*names} - self._asked)
        if names or optional:
            self.indexes.fetch(names, optional=optional, offline=options.offline, fall_back=options.action == "install")
        self._asked.update(names)

    def versions(self, name: str, wanted: str) -> Iterator[str]:
        self.ask([name])
        before = self.job.project.lock.packs.get(name)
        for at, release in enumerate(self.indexes.current(name).ranked(wanted)):
            if (refusal := self.indexes.refusal(name, release)) is None:
                yield release.version
            elif at == 0 and not (before and parse_version(release.version) == parse_version(before.version)):
                self.job.notes.append(f"{refusal.message} {refusal.hint}")

    def latest(self, name: str) -> str | None:
        """Whether or not a licence here covers it."""
        newest = self.indexes.current(name).best(ANY_VERSION)
        return newest.version if newest else None

    def why_none(self, name: str, wanted: str) -> MindpackError:
        newest = self.indexes.current(name).best(wanted)
        uncovered: LicenseError | None = self.indexes.refusal(name, newest) if newest else None
        return uncovered or self.indexes.current(name).why_none(wanted)

    def describe(self, name: str, version: str) -> Locked:
        listing = self.indexes.current(name)
        release = listing.releases[parse_version(version)]
        signer = listing.signers[release.signer].line
        return Locked(version=version, sha256=release.sha256, signer=signer, wanted="", highest=str(listing.highest))

    def _pin(self, name: str, locked: Locked) -> Pin:
        """The namespace's pin once this release is taken. Raises if nothing vouches for its key."""
        job, namespace = self.job, namespace_of(name)
        listing, signer = self.indexes.listings.get(name), PublicKey.parse(locked.signer)
        pin, was_locked = self.pins.get(namespace) or self.indexes.pin(namespace), job.was_locked(name, locked)
        if pin and was_locked and job.has(name, locked):
            return advanced(pin, listing) if listing and name in job.renewed else pin
        return vouch(
            name,
            signer,
            root=self.indexes.registry(namespace).root,
            pin=pin,
            listing=listing,
            chosen=job.trust.keys_for(namespace),
            own=job.trust.trusts(namespace, signer),
            locked=was_locked,
        )

    def open(self, name: str, locked: Locked) -> Pack:
        self.ask([name])
        self._pin(name, locked)
        indexes, what, home = self.indexes, f"{name} {locked.version}", self.job.context.home
        registry, cache, keys = indexes.registry(namespace_of(name)), PackCache(home), ReleaseKeys(home)
        listing = indexes.listings.get(name)
        listed = listing.releases.get(parse_version(locked.version)) if listing else None
        license = indexes.license_for(name, listed) if listed else None
        data = cache.get(locked.sha256, self.job.context.folder.pack(locked.sha256))
        if data is None:
            if registry.root in indexes.offline or listed is None:
                raise indexes.not_cached(what, registry)
            progress = self.job.options.progress
            received = partial(progress, what, listed.size) if progress else None
            data = cache.download(indexes.entitlements.connect_to_files(registry), listed, received)

        def is_the_one(manifest: Manifest, signer: PublicKey) -> None:
            if (manifest.name, parse_version(manifest.version)) != (name, parse_version(locked.version)):
                raise TrustError(f"The file for {what} holds {manifest.name} {manifest.version}.", TAMPERED_HINT)
            if signer.line != locked.signer:
                raise TrustError(f"{what} is signed by {signer.fingerprint}, not by its listed key.", TAMPERED_HINT)

        if license is None:
            return Pack(data, is_the_one, keys.unlock)
        if registry.root in indexes.offline:
            raise indexes.not_cached(f"The key of {what}", registry)
        wrapped = indexes.entitlements.fetch_key(license, locked.sha256)
        pack = Pack(data, is_the_one, lambda manifest: keys.unwrap(manifest.payload.sha256, wrapped))
        # Kept only once it has opened the release, and then for good: later merges start from this release.
        keys.accept_grant(pack.manifest.payload.sha256, wrapped)
        return pack

    def accept(self, name: str, locked: Locked) -> Locked:
        self.pins[namespace_of(name)] = self._pin(name, locked)
        listing = self.indexes.listings.get(name)
        listed = listing.releases.get(parse_version(locked.version)) if listing else None
        if listed and listed.yanked:
            because = f": {listed.yank_reason}" if listed.yank_reason else "."
            self.job.notes.append(f"{name} {locked.version} stays locked, though it was yanked{because}")
        return replace(locked, highest=str(listing.highest)) if listing and name in self.job.renewed else locked

    def revocation(self, name: str, locked: Locked) -> Revoked | None:
        self.ask([name])
        return self.revocation_of(Trace(name, locked.version, locked.fingerprint))

    def revocation_of(self, trace: Trace) -> Revoked | None:
        verdict = self.indexes.verdict(trace)
        return Revoked(verdict.reason, verdict.by) if verdict and verdict.binding else None

    def revocations_seen(self) -> Iterator[KnownRevocation]:
        for name, listing in self.indexes.listings.items():
            yield from (KnownRevocation(name, one.version, one.signer, one.reason) for one in listing.seen().verdicts)

    def concerns(self, name: str, locked: Locked) -> Iterator[Concern]:
        namespace, listing = namespace_of(name), self.indexes.current(name)
        yield from self.concerns_of(Trace(name, locked.version, locked.fingerprint))
        if advanced(self.job.project.lock.namespaces[namespace], listing).key != listing.key.line:
            yield Concern(
                "key-changed",
                namespace,
                "",
                f"is now listed with the key {listing.key.fingerprint}, which the pinned key did not name.",
                f"If its publisher confirms it, run: mindpack trust add {namespace} '{listing.key.line}'",
            )

    def concerns_of(self, trace: Trace) -> Iterator[Concern]:
        name, version, verdict = trace.name, trace.version, self.indexes.verdict(trace)
        if verdict and not verdict.binding:
            message = f"has a revocation by {verdict.by}, which is neither its publisher nor the root: {verdict.reason}"
            yield Concern("unauthorised-revocation", name, version, message, "It counts as a yank. Tell the operator.")
        for release in self.indexes.listings[name].index.releases:
            if release.yanked and release.version == version and not verdict:
                yield Concern("yanked", name, version, f"was yanked: {release.yank_reason or 'no reason was given.'}")

    def reach(self, name: str) -> Reach:
        return reach_of(self.indexes.registry(namespace_of(name)).url)
