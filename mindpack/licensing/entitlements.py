"""A licensee's side of a registry: which releases its licences cover, and the signed requests that they allow."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from mindpack.clock import timestamp
from mindpack.errors import LicenseError, MindpackError, UsageError
from mindpack.keyring.releases import ReleaseKeys
from mindpack.licensing import proofs, routes
from mindpack.licensing.claims import Attested, attest
from mindpack.licensing.store import Licenses
from mindpack.licensing.terms import REQUEST_HINT, Home, License
from mindpack.names import check_namespace, namespace_of
from mindpack.project.settings import RemoteRegistry
from mindpack.remote.client import RegistryClient
from mindpack.remote.listing import Listing
from mindpack.remote.protocol import ListedRelease
from mindpack.remote.urls import base_url

if TYPE_CHECKING:
    from mindpack.remote.connection import Connection

T = TypeVar("T")


class Entitlements:
    """Signed requests go only to the URL in the licence, never to one that a project's file names."""

    def __init__(self, client: RegistryClient) -> None:
        self._client = client
        self._store = Licenses.activated(client.home)
        self.keys = ReleaseKeys(client.home)
        self.held = {signed.claim.id: signed for signed in self._store.all()}
        #: Why the registry could not confirm a licence, or None if it did.
        self._asked: dict[str, MindpackError | None] = {}

    def online(self, namespace: str | None = None) -> list[License]:
        """The licences that a registry honours."""
        claims = (signed.claim for signed in self.held.values())
        return [claim for claim in claims if claim.registry and namespace in (None, claim.namespace)]

    def registry_of(self, license: License) -> RemoteRegistry:
        assert isinstance(license.registry, Home)
        return RemoteRegistry(license.namespace, base_url(license.registry.url), license.registry.root)

    def registry_for(self, namespace: str) -> RemoteRegistry | None:
        """The registry that a licence names for the namespace, under the alias that it has here, or a free one."""
        client, licenses = self._client, self.online(namespace)
        if not licenses:
            return None
        home = self.registry_of(min(licenses, key=lambda one: one.state(client.clock()) != "active"))
        alias = f"{home.alias[:50]}-{home.root[-8:]}" if home.alias in client.project | client.own else home.alias
        return next((one for one in client.all() if one.root == home.root), RemoteRegistry(alias, home.url, home.root))

    def connect_to_files(self, registry: RemoteRegistry) -> "Connection":
        """For metadata and packs, where a licence can stand in for a token."""
        also = " For a licensed pack, activate a licence instead: see `mindpack license request`."
        return self._client.connect_with(registry, self._client.token(registry) or self.pass_for(registry), also)

    def pass_for(self, registry: RemoteRegistry) -> str | None:
        """What reads a private registry in place of a token."""
        homes = {license.id: self.registry_of(license) for license in self.online()}
        ids = [one for one, home in homes.items() if (home.url, home.root) == (registry.url, registry.root)]
        if not ids:
            return None
        time = timestamp(self._client.clock())
        claim = proofs.Pass(registry=registry.root, time=time, licenses=tuple(ids[: proofs.MOST_PASS_LICENSES]))
        return proofs.pass_token(attest(claim, self.keys.signing_key()))

    def ask(self, license: License, path: str, kind: type[proofs.Ask], answer: type[T], **fields: Any) -> T:
        registry = self.registry_of(license)
        claim = kind(registry=registry.root, time=timestamp(self._client.clock()), license=license.id, **fields)
        body = msgspec.json.encode(attest(claim, self.keys.signing_key()))
        connection = self._client.connect_with(registry, None)
        return connection.call("POST", path, answer, content=body)

    def refresh(self, license: License) -> License:
        """The licence as its registry has it now, so that a renewal needs no new file. It asks only once."""
        old = self.held[license.id]
        if license.id not in self._asked:
            try:
                new = self.ask(license, routes.STANDING_PATH, proofs.StandingAsk, Attested[License])
                self._asked[license.id] = None
                same = (new.claim.id, new.claim.namespace) == (license.id, license.namespace)
                # The registry knows of a vendor's new key, but its word alone must not send requests elsewhere.
                vouched = new.signer() == old.signer() or new.claim.registry == old.claim.registry
                if same and vouched and new.claim.revision > old.claim.revision:
                    self._store.put(new)
                    self.held[license.id] = new
            except MindpackError as error:
                self._asked[license.id] = error
        return self.held[license.id].claim

    def trouble(self, license: License) -> MindpackError | None:
        """Why `refresh` got no answer."""
        return self._asked.get(license.id)

    def choose(self, namespace: str | None, check: Callable[[License], None], *, refresh: bool) -> License:
        """The licence to use with a vendor. `check` raises if one won't do, and `refresh` then looks for renewals."""
        licenses = self.online(namespace and check_namespace(namespace))
        if len(vendors := sorted({license.namespace for license in licenses})) > 1:
            raise UsageError(
                f"You have licences from several vendors: {', '.join(vendors)}.", "Name one with --vendor."
            )
        try:
            return self._first(licenses, check)
        except LicenseError:
            if not refresh:
                raise
        return self._first(list(map(self.refresh, licenses)), check)

    def covering(self, listing: Listing, release: ListedRelease, root: str, *, offline: bool) -> License | None:
        """The licence that gets this release's key, or None if none is needed. Raises if there is no such licence."""
        sealed = release.licensed
        if sealed is None or self.keys.holds(sealed.payload):
            return None
        licenses = [one for one in self.online(namespace_of(listing.name)) if self.registry_of(one).root == root]
        if not offline:
            licenses = [self.refresh(license) for license in licenses]
        licenses.sort(key=lambda license: listing.name not in license.all_packs)
        try:
            return self._first(licenses, lambda one: one.check_release(listing.name, sealed.made, self._client.clock()))
        except LicenseError as error:
            raise LicenseError(
                f"{listing.name} {release.version} is not covered. {error.message}", error.hint
            ) from None

    def _first(self, licenses: list[License], check: Callable[[License], None]) -> License:
        refusals = []
        for license in licenses:
            try:
                if isinstance(refusal := self.trouble(license), LicenseError):
                    raise refusal
                license.installation(self.keys.signing_key().public)
                check(license)
                return license
            except LicenseError as error:
                refusals.append((license.state(self._client.clock()) != "active", error))
        if refusals:
            raise min(refusals, key=lambda refusal: refusal[0])[1]
        raise LicenseError("This installation has no licence that the vendor's registry honours.", REQUEST_HINT)

    def fetch_key(self, license: License, sha256: str) -> bytes:
        """The key of the release with this file digest, wrapped for this installation."""
        return self.ask(license, routes.KEYS_PATH, proofs.KeyAsk, routes.WrappedKey, sha256=sha256).key
