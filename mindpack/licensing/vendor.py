"""A vendor's steps: issue, renew, list and cancel licences, and grant releases' keys as files."""

import secrets
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Any, TypedDict, Unpack

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from mindpack import git
from mindpack.clock import Clock, system_clock, timestamp
from mindpack.errors import InputError, LicenseError, NotFoundError, UsageError
from mindpack.files import PathLike, locked, touching, write_atomically
from mindpack.keyring.home import find_home
from mindpack.keyring.releases import ReleaseKeys, grant_purpose
from mindpack.licensing.claims import Attested, attest
from mindpack.licensing.grants import Grant, GrantedRelease
from mindpack.licensing.licensee import LicenseInfo, license_info, read_small_file
from mindpack.licensing.requests import REQUEST_PREFIX, Installation, parse_request
from mindpack.licensing.routes import licenses_path
from mindpack.licensing.store import Licenses
from mindpack.licensing.terms import Home, License, add_months, tier_named
from mindpack.pack.opening import Signed
from mindpack.packing.verify import naming, read_pack_file
from mindpack.remote.publish import signing_key, writing_to
from mindpack.remote.registries import client_for
from mindpack.remote.urls import base_url
from mindpack.several import Several, listed_words, several
from mindpack.signing.envelope import wrap
from mindpack.signing.keys import SigningKey

DEFAULT_MONTHS = 12


class Vendor(TypedDict, total=False):
    """Who signs, and where: the keyword arguments of everything that a vendor does."""

    key: PathLike | None
    passphrase: str | None
    mind: PathLike | None
    home: PathLike | None
    clock: Clock


class Granted(Struct, frozen=True):
    path: str
    license: str
    licensee: str
    installations: list[str]
    #: Each as "namespace/name version".
    releases: list[str]


class VendorDesk:
    def __init__(self, vendor: Vendor) -> None:
        if unknown := vendor.keys() - Vendor.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        self._vendor = vendor
        self.home, self.mind = find_home(vendor.get("home")), vendor.get("mind")
        self.clock = vendor.get("clock", system_clock)
        self.now = self.clock()
        self.book = Licenses.issued(self.home)
        self.lock = self.home / "issued.lock"

    def signing_key(self) -> "SigningKey":
        return signing_key(self._vendor.get("key"), self._vendor.get("passphrase"), self.home)

    def registry(self, alias: str | None, url: str | None) -> Home:
        client = client_for(self.mind, self.home)
        if alias is None and not client.all():
            raise NotFoundError(
                "No registry is known here, so none could honour the licence.",
                "Add one with `mindpack registry add`, or use --offline and send grants as files.",
            )
        registry = client.named(alias)
        return Home(base_url(url) if url else registry.url, registry.root)

    def revise(self, old: License, **changes: Any) -> License:
        # Revisions follow the clock, so that a change still counts if the answer to the one before was lost.
        revision = max(old.revision + 1, int(self.now.timestamp() * 1000))
        return License(**msgspec.structs.asdict(replace(old, revision=revision)) | changes)

    def record(self, license: License, output: Path | None) -> LicenseInfo:
        """Signs a revision and tells the registry. Only then is it written here."""
        for other in (signed.claim for signed in self.book.all()):
            rivals = other.namespace == license.namespace and other.customer != license.customer
            if rivals and not (other.cancelled or license.cancelled):
                for shared in set(other.installations) & set(license.installations):
                    raise UsageError(
                        f"Installation {shared.id} is licensed to {other.licensee}, by {other.id}.",
                        "Use that name, so that one customer counts as one. Or first cancel that licence.",
                    )
        if output:
            _check_replaceable(output)
        signed = attest(license, self.signing_key())
        if license.registry:
            self._register(signed, license.registry)
        self.book.put(signed)
        if output:
            write_atomically(output, signed.as_file())
        return license_info(signed, output or self.book.path(license.id), self.now)

    def _register(self, signed: Attested[License], home: Home) -> None:
        client, namespace = client_for(self.mind, self.home), signed.claim.namespace
        known = [one for one in (*client.own.values(), *client.project.values()) if one.root == home.root]
        if not known:
            raise NotFoundError(
                f"The licence's registry, {home.url}, is not known here.",
                f"Add it with: mindpack registry add ALIAS {home.url} --root {home.root}",
            )
        alias = min(known, key=lambda one: client.token(one, namespace) is None).alias
        with writing_to(alias, namespace, self.mind, self.home) as (_, connection):
            connection.call("POST", licenses_path(namespace), Attested[License], content=msgspec.json.encode(signed))


def issue_license(
    requests: Several[PathLike],
    *,
    licensee: str,
    packs: Several[str],
    tier: str,
    start: date | None = None,
    months: int | None = None,
    until: date | None = None,
    registry: str | None = None,
    url: str | None = None,
    offline: bool = False,
    output: PathLike | None = None,
    **vendor: Unpack[Vendor],
) -> LicenseInfo:
    """Licenses one customer's installations, each given as its request's line or file, and tells the registry.

    `url` is where the customer reaches that registry, if not where the vendor does. An `offline` licence has none.
    """
    desk = VendorDesk(vendor)
    if offline and (registry or url):
        raise UsageError("An offline licence has no registry.", "Leave out --offline, or --registry and --url.")
    begins = _moment(start, time.min) if start else desk.now
    license = License(
        id=secrets.token_hex(8),
        revision=1,
        licensee=" ".join(licensee.split()),
        packs=listed_words(packs),
        tier=tier_named(tier),
        start=timestamp(begins),
        end=_end(begins, months, until),
        cancelled=None,
        installations=_installations(requests),
        registry=None if offline else desk.registry(registry, url),
    )
    with locked(desk.lock):
        return desk.record(license, Path(output or f"{license.id}.license"))


def renew_license(
    license: str,
    *,
    months: int | None = None,
    until: date | None = None,
    tier: str | None = None,
    packs: Several[str] = (),
    add: Several[PathLike] = (),
    remove: Several[str] = (),
    registry: str | None = None,
    url: str | None = None,
    output: PathLike | None = None,
    **vendor: Unpack[Vendor],
) -> LicenseInfo:
    """Changes a licence, which keeps its id and its start. With nothing else to change, it adds a year.

    `months` count from its end or, once that has passed, from now.
    """
    desk, packs, added, removed = VendorDesk(vendor), listed_words(packs), _installations(add), listed_words(remove)
    with locked(desk.lock):
        old = desk.book.find(license).claim
        if old.cancelled:
            raise LicenseError(f"Licence {old.id} was cancelled, which is final.", "Issue a new one.")
        if unknown := set(removed) - {installation.id for installation in old.installations}:
            raise NotFoundError(f"Licence {old.id} has no installation {min(unknown)}.", "See: mindpack license list")
        extend = months is not None or until or not (tier or packs or added or removed or registry or url)
        home = replace(old.registry, url=base_url(url)) if old.registry and url else old.registry
        new = desk.revise(
            old,
            end=_end(max(desk.now, datetime.fromisoformat(old.end)), months, until) if extend else old.end,
            tier=tier_named(tier) if tier else old.tier,
            packs=packs or old.packs,
            installations=tuple(one for one in dict.fromkeys((*old.installations, *added)) if one.id not in removed),
            registry=desk.registry(registry, url) if registry or (url and not home) else home,
        )
        if old.registry and new.registry and old.registry.root != new.registry.root:
            raise UsageError("A licence cannot move to another registry.", "Cancel it, and issue a new one there.")
        if new.namespace != old.namespace:
            raise UsageError(f"Licence {old.id} is for packs of '{old.namespace}'.", "Issue another one.")
        return desk.record(new, Path(output or f"{new.id}.license"))


def cancel_license(license: str, **vendor: Unpack[Vendor]) -> LicenseInfo:
    """Ends a licence for good, at once. It fails unless the licence's registry has taken note."""
    desk = VendorDesk(vendor)
    with locked(desk.lock):
        old = desk.book.find(license).claim
        return desk.record(desk.revise(old, cancelled=old.cancelled or timestamp(desk.now)), None)


def list_licenses(*, home: PathLike | None = None, clock: Clock = system_clock) -> list[LicenseInfo]:
    """The licences that were issued from this installation, the latest first."""
    book = Licenses.issued(find_home(home))
    return [license_info(signed, book.path(signed.claim.id), clock()) for signed in book.all()]


def grant_releases(
    license: str, packs: Several[PathLike], output: PathLike | None = None, **vendor: Unpack[Vendor]
) -> Granted:
    """Writes the keys of these pack files for a licence's installations, if the licence covers every one."""
    desk, releases = VendorDesk(vendor), {}
    terms = desk.book.find(license).claim
    for file in several(packs):
        with naming(file):
            manifest = Signed(read_pack_file(file)).manifest
        if not manifest.licensed:
            raise UsageError(f"{file} is not encrypted, so it needs no grant.", "Make it with --encrypt.")
        try:
            terms.check_release(manifest.name, manifest.time, desk.now)
        except LicenseError as error:
            raise LicenseError(
                f"{manifest.name} {manifest.version} is not covered. {error.message}",
                "To change a licence's end, tier or packs, use `mindpack license renew`.",
            ) from None
        key, digest = ReleaseKeys(desk.home).as_vendor(manifest), manifest.payload.sha256
        keys = {one.id: wrap(key, one.receiver, grant_purpose(digest)) for one in terms.installations}
        releases[digest] = GrantedRelease(manifest.name, manifest.version, digest, keys)
    if not releases:
        raise UsageError("No pack was named.", "Give the files of the releases to grant.")
    grant = Grant(license=terms.id, namespace=terms.namespace, releases=tuple(releases.values()))
    path = Path(output or f"{terms.id}-{grant.releases[-1].version}.grant")
    _check_replaceable(path)
    write_atomically(path, attest(grant, desk.signing_key()).as_file())
    labels = [f"{release.name} {release.version}" for release in grant.releases]
    return Granted(str(path), terms.id, terms.licensee, [one.id for one in terms.installations], labels)


def _installations(requests: Several[PathLike]) -> tuple[Installation, ...]:
    def read(request: PathLike) -> Installation:
        if isinstance(request, str) and request.strip().lower().startswith(REQUEST_PREFIX) and len(request) > 100:
            return parse_request(request)
        return parse_request(read_small_file(request), str(request))

    return tuple(dict.fromkeys(map(read, several(requests))))


def _moment(day: date, at: time) -> datetime:
    """A day is a day in UTC. A moment with a time zone is taken as it is."""
    return day if isinstance(day, datetime) and day.tzinfo else datetime.combine(day, at, UTC)


def _end(begins: datetime, months: int | None, until: date | None) -> str:
    if until and months is not None:
        raise UsageError("The licence's end is given twice.", "Use either --months or --until.")
    if months is not None and months < 1:
        raise UsageError(f"A licence cannot run for {months} months.", "Give 1 or more, or use --until.")
    return timestamp(_moment(until, time.max) if until else add_months(begins, months or DEFAULT_MONTHS))


def _check_replaceable(path: Path) -> None:
    """Comes before the registry is told. A slip after -o must not cost someone a key or a pack."""
    git.refuse_cloned_link(path)
    with touching(path, "write"):
        if path.exists() and path.stat().st_size:
            with path.open("rb") as file:
                if b'"claim"' not in file.read(32):
                    raise InputError(f"{path} exists and is no licence or grant.", "Choose another name.")
