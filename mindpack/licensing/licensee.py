"""A licensee's steps: request, activate, look at the licences, and ask the hosted query."""

from datetime import datetime
from pathlib import Path

from msgspec import Struct, field

from mindpack.clock import Clock, system_clock
from mindpack.errors import LicenseError, LimitError, NotFoundError, TrustError, UsageError
from mindpack.files import PathLike, decode_text, touching
from mindpack.keyring.home import find_home
from mindpack.keyring.releases import ReleaseKeys
from mindpack.keyring.trust import TrustStore
from mindpack.library.question import MOST_CHARS
from mindpack.licensing.claims import Attested
from mindpack.licensing.entitlements import Entitlements
from mindpack.licensing.grants import FILE_BYTES, Grant, parse_file
from mindpack.licensing.proofs import MOST_RESULTS, QueryAsk
from mindpack.licensing.requests import Installation
from mindpack.licensing.routes import QUERY_PATH, Answer
from mindpack.licensing.store import Licenses
from mindpack.licensing.terms import REQUEST_HINT, License
from mindpack.project.settings import Settings
from mindpack.records.model import Warning
from mindpack.remote.client import RegistryClient
from mindpack.remote.urls import base_url
from mindpack.signing.keys import PublicKey
from mindpack.store.folder import MindFolder


class LicenseRequest(Struct, frozen=True):
    installation: str
    #: The line for the vendor. It holds two public keys, and nothing about the user or the machine.
    request: str


class LicenseInfo(Struct, frozen=True, kw_only=True):
    id: str
    licensee: str
    packs: tuple[str, ...]
    tier: str
    #: "pending", "active", "expired" or "cancelled".
    state: str
    start: str
    end: str
    installations: list[str]
    #: The URL of the registry that honours it, if there is one.
    registry: str | None
    signer: str
    path: str


class Activated(Struct, frozen=True):
    #: One of these two is set: a licence, or the releases of a grant, each as "namespace/name version".
    license: LicenseInfo | None
    releases: list[str]
    notes: list[str]


class LicenseStatus(Struct, frozen=True):
    installation: str
    licenses: list[LicenseInfo]
    notes: list[str] = field(default_factory=list)


def license_info(signed: "Attested[License]", path: Path, now: datetime) -> LicenseInfo:
    license = signed.claim
    return LicenseInfo(
        id=license.id,
        licensee=license.licensee,
        packs=license.all_packs,
        tier=license.tier,
        state=license.state(now),
        start=license.start,
        end=license.end,
        installations=[installation.id for installation in license.installations],
        registry=license.registry.url if license.registry else None,
        signer=signed.signer().fingerprint,
        path=str(path),
    )


def read_small_file(path: PathLike) -> str:
    with touching(path, "read"), Path(path).open("rb") as file:
        data = file.read(FILE_BYTES + 1)
    if len(data) > FILE_BYTES:
        raise LimitError(f"{path} is over 16 MiB, so it is no request, licence or grant.", "Check the path.")
    return decode_text(data, path)


def request_license(*, home: PathLike | None = None) -> LicenseRequest:
    """What a vendor needs to license this installation. The first call makes its keys."""
    installation = Installation.of(ReleaseKeys(find_home(home)))
    return LicenseRequest(installation.id, installation.request)


def activate_license(path: PathLike, *, home: PathLike | None = None, clock: Clock = system_clock) -> Activated:
    """Stores a licence or a grant that was made for this installation. It uses no network, and adds no trust."""
    signed = parse_file(read_small_file(path), str(path))
    if isinstance(signed.claim, Grant):
        return _activate_grant(signed.claim, signed.signer(), find_home(home), clock)
    return _activate_license(Attested(signed.claim, signed.signature), find_home(home), clock)


def _activate_license(signed: "Attested[License]", home: Path, clock: Clock) -> Activated:
    license, signer, trust, store = signed.claim, signed.signer(), TrustStore(home, clock), Licenses.activated(home)
    license.installation(ReleaseKeys(home).signing_key().public)
    if license.registry:
        base_url(license.registry.url)
    # A licence says where its namespace is installed from, so a stranger's must not displace a known vendor's.
    known = {old.signer() for old in store.all() if old.claim.namespace == license.namespace}
    chosen = trust.keys_for(license.namespace)
    if not trust.trusts(license.namespace, signer) and (chosen or (known and signer not in known)):
        raise _untrusted("licence", license.namespace, signer, "You know that namespace by another key.")
    notes, old = [], store.get(license.id)
    if old and old.claim.revision > license.revision:
        signed = old
        notes.append("This installation has a later revision of that licence, and keeps it.")
    store.put(signed)
    if not (signed.claim.registry or trust.trusts(license.namespace, signer)):
        notes.append(
            f"To import the vendor's files, confirm its fingerprint and run: {_trust(license.namespace, signer)}"
        )
    return Activated(license_info(signed, store.path(license.id), clock()), [], notes)


def _activate_grant(grant: "Grant", signer: PublicKey, home: Path, clock: Clock) -> Activated:
    keys = ReleaseKeys(home)
    me = Installation.of(keys).id
    if any(me not in release.keys for release in grant.releases):
        raise LicenseError("The grant is for other installations than this one.", REQUEST_HINT)
    if not TrustStore(home, clock).trusts(grant.namespace, signer):
        raise _untrusted("grant", grant.namespace, signer, "Importing its packs needs that trust too.")
    for release in grant.releases:
        keys.unwrap(release.payload, release.keys[me])
    for release in grant.releases:
        if not keys.holds(release.payload):
            keys.accept_grant(release.payload, release.keys[me])
    return Activated(None, [f"{release.name} {release.version}" for release in grant.releases], [])


def _trust(namespace: str, signer: PublicKey) -> str:
    return f"mindpack trust add {namespace} '{signer.line}'"


def _untrusted(what: str, namespace: str, signer: PublicKey, why: str) -> TrustError:
    return TrustError(
        f"The {what} is signed by {signer.fingerprint}, which you don't trust for '{namespace}'. {why}",
        f"If the vendor confirms that fingerprint, run: {_trust(namespace, signer)}",
        namespace=namespace,
        fingerprint=signer.fingerprint,
        key=signer.line,
    )


def deactivate_license(license: str, *, home: PathLike | None = None, clock: Clock = system_clock) -> LicenseInfo:
    """Forgets a licence here. The keys that it got stay, so what was imported can still be updated and removed."""
    store = Licenses.activated(find_home(home))
    signed = next((one for one in store.all() if one.claim.id == license.strip().lower()), None)
    if signed is None:
        raise NotFoundError(f"No licence here has the id {license[:80]!r}.", "See ids with: mindpack license status")
    with touching(path := store.path(signed.claim.id), "delete"):
        path.unlink()
    return license_info(signed, path, clock())


def licensee_client(home: PathLike | None, clock: Clock) -> "RegistryClient":
    """No project has a say in where a licensee's requests go."""
    return RegistryClient(find_home(home), MindFolder.find(None), Settings(), clock)


def license_status(
    *, offline: bool = False, home: PathLike | None = None, clock: Clock = system_clock
) -> LicenseStatus:
    """This installation's licences, with any renewal or cancellation that their registries know of."""
    notes = []
    with licensee_client(home, clock) as client:
        mine, store = Entitlements(client), Licenses.activated(client.home)
        if not offline:
            for license in mine.online():
                mine.refresh(license)
                if error := mine.trouble(license):
                    notes.append(f"The registry did not confirm {license.id}. {error.message}")
        me = Installation.of(mine.keys).id
        infos = [license_info(signed, store.path(signed.claim.id), clock()) for signed in mine.held.values()]
        notes += [f"Licence {info.id} is not for this installation." for info in infos if me not in info.installations]
        return LicenseStatus(me, infos, notes)


def hosted_failure_modes(
    text: str,
    limit: int = 5,
    *,
    vendor: str | None = None,
    task_type: str | None = None,
    language: str | None = None,
    framework: str | None = None,
    domain: str | None = None,
    pattern: str | None = None,
    home: PathLike | None = None,
    clock: Clock = system_clock,
) -> list[Warning]:
    """Like `Mind.failure_modes`, but the vendor's registry answers, from its newest releases. It is sent `text`."""
    if not 1 <= limit <= MOST_RESULTS:
        raise UsageError(f"The limit is {limit}.", f"Ask for 1 to {MOST_RESULTS} failure modes.")
    given = {"task_type": task_type, "language": language, "framework": framework, "domain": domain, "pattern": pattern}
    fields = {"text": text[:MOST_CHARS], "limit": limit, "filters": {name: one for name, one in given.items() if one}}
    with licensee_client(home, clock) as client:
        mine = Entitlements(client)
        license = mine.choose(vendor, lambda one: one.check_query(clock()), refresh=True)
        return mine.ask(license, QUERY_PATH, QueryAsk, Answer, **fields).results
