"""The licences that vendors have registered. A licensee only names one, so an old copy of its file changes nothing."""

import re

import msgspec
from sqlalchemy import Connection, delete, insert, select

from mindpack import names
from mindpack.errors import ConflictError, InputError, LicenseError, NotFoundError, TrustError
from mindpack.keyring.releases import grant_purpose
from mindpack.licensing.claims import Attested
from mindpack.licensing.proofs import Ask, KeyAsk, parse_pass
from mindpack.licensing.requests import Installation
from mindpack.licensing.routes import WrappedKey
from mindpack.licensing.terms import License, community_pack
from mindpack.remote import protocol
from mindpack.remote.protocol import RECEIVER_TARGET
from mindpack.signing.envelope import wrap
from mindpack.signing.keys import PublicKey
from mindpack_registry import catalog, ownership, vault
from mindpack_registry.catalog import Stored
from mindpack_registry.database import UnavailableError
from mindpack_registry.registry import Actor, Registry
from mindpack_registry.tables import licenses, releases

_BIN = re.compile(rf"{protocol.METADATA_PATH}[0-9]+\.{protocol.BIN_PREFIX}-[0-9a-f]+\.json")
_INDEX = re.compile(rf"{protocol.TARGETS_PATH}index/([a-z0-9-]+)/[0-9a-f]{{64}}\.([a-z0-9-]+)\.json")
_TOKEN_HINT = "Ask the vendor for a read-only token too, and run: mindpack login URL"


class Holder(msgspec.Struct, frozen=True):
    """A licence at its latest revision, and the one of its installations that has signed a request."""

    signed: Attested[License]
    installation: Installation

    @property
    def license(self) -> License:
        return self.signed.claim


def register(registry: Registry, actor: Actor, namespace: str, signed: Attested[License]) -> Attested[License]:
    """Takes a new licence, or a later revision of one, from the namespace's key."""
    actor.check_may_write(namespace)
    new, signer = signed.claim, signed.signer()
    if new.namespace != namespace or new.registry is None or new.registry.root != registry.fingerprint:
        raise InputError("The licence is for another namespace or registry.", "Send it to that one.")
    with registry.change(actor) as change:
        connection = change.connection
        ownership.check_publisher(connection, namespace, signer)
        if stored := _find(connection, new.id):
            old = stored.claim
            if stored == signed:
                return signed
            if (old.namespace, old.start) != (namespace, new.start) or old.revision >= new.revision:
                raise ConflictError(
                    f"The registry has a later revision of licence {new.id}, or another licence with that id.",
                    "Make the change on the installation that last changed it.",
                )
            if old.cancelled and not new.cancelled:
                raise LicenseError(f"Licence {new.id} was cancelled, which is final.", "Issue a new one.")
        ownership.bind_if_new(change, namespace, signer)
        connection.execute(delete(licenses).where(licenses.c.id == new.id))
        connection.execute(
            insert(licenses), {"id": new.id, "revision": new.revision, "body": msgspec.json.encode(signed)}
        )
        action = "cancel-license" if new.cancelled else "renew-license" if stored else "license"
        change.log(action, f"{namespace} {new.id}", f"{new.tier}, until {new.end}")
    return signed


def holder_of(registry: Registry, asked: Attested[Ask]) -> Holder:
    """Who signed a request. What its licence allows now is for the caller to ask."""
    signer = asked.signer()
    asked.claim.check_meant_for(registry.fingerprint, registry.clock())
    with registry.database.read() as connection:
        holder = _holder(connection, asked.claim.license, signer)
        _check_vendor(connection, holder.signed)
    return holder


def grant(registry: Registry, holder: Holder, ask: KeyAsk) -> WrappedKey:
    with registry.database.read() as connection:
        release = _release(connection, ask.sha256)
        if release is None or release.made is None or names.namespace_of(release.pack) != holder.license.namespace:
            raise NotFoundError("The licence's vendor has no licensed release with that digest here.")
        holder.license.check_release(release.pack, release.made, registry.clock())
        if release.revoked is not None:
            raise TrustError(f"{release.label} was revoked: {release.revoked}", "Run `mindpack update`.")
        key = release_key(registry, connection, release)
    return WrappedKey(wrap(key, holder.installation.receiver, grant_purpose(release.payload or "")))


def release_key(registry: Registry, connection: Connection, release: Stored) -> bytes:
    if key := vault.get(connection, registry.online_keys, release.sha256):
        return key
    raise UnavailableError(
        f"The key of {release.label} was wrapped for an online key that this server does not have.",
        "Put that key back in the online-keys folder, or have the vendor publish the same file again.",
    )


def stranded(registry: Registry) -> list[str]:
    """The licensed releases whose keys this server cannot open."""
    with registry.database.read() as connection:
        found = [Stored(*row) for row in connection.execute(catalog.STORED.where(releases.c.payload.is_not(None)))]
        return [one.label for one in found if not vault.get(connection, registry.online_keys, one.sha256)]


def check_pass(registry: Registry, token: str, path: str) -> None:
    """Raises unless a licensee's pass may download this path from a private registry.

    Indexes stay readable after a licence ends or its key is revoked, so that its holder still hears of revocations.
    """
    signed, held, refusals = parse_pass(token), [], []
    signer = signed.signer()
    signed.claim.check_meant_for(registry.fingerprint, registry.clock())
    with registry.database.read() as connection:
        for license_id in signed.claim.licenses:
            try:
                held.append(_holder(connection, license_id, signer).signed)
            except LicenseError as error:
                refusals.append(error)
        if not held:
            raise refusals[0]
        if path.startswith(protocol.FILES_PATH):
            release = _release(connection, path.removeprefix(protocol.FILES_PATH).partition(".")[0][:64])
            return _check_file(registry, connection, held, release)
    if path.startswith(protocol.METADATA_PATH):
        if _BIN.fullmatch(path) and not _lists_only(registry.document(path), {one.claim.namespace for one in held}):
            raise LicenseError(
                "This private registry lists that pack beside other namespaces' packs, which a licence may not see.",
                _TOKEN_HINT,
            )
        return None
    named = {name for one in held for name in (*one.claim.packs, community_pack(one.claim.namespace))}
    if not ((index := _INDEX.fullmatch(path)) and f"{index[1]}/{index[2]}" in named):
        raise _not_licensed()
    return None


def _check_file(
    registry: Registry, connection: Connection, held: list[Attested[License]], release: Stored | None
) -> None:
    refusal = _not_licensed()
    for signed in held:
        license = signed.claim
        if release and release.pack in license.all_packs:
            try:
                _check_vendor(connection, signed)
                return license.check_release(release.pack, release.made or license.start, registry.clock())
            except LicenseError as error:
                refusal = error
    raise refusal


def _not_licensed() -> LicenseError:
    return LicenseError("This registry is private, and a licence reads only the packs that it names.", _TOKEN_HINT)


def _lists_only(bin_body: bytes | None, namespaces: set[str]) -> bool:
    targets = msgspec.json.decode(bin_body)["signed"]["targets"] if bin_body else ()
    return all(target == RECEIVER_TARGET or target.split("/")[1] in namespaces for target in targets)


def _release(connection: Connection, sha256: str) -> Stored | None:
    if not re.fullmatch("[0-9a-f]{64}", sha256):
        return None
    row = connection.execute(catalog.STORED.where(releases.c.sha256 == sha256)).first()
    return Stored(*row) if row else None


def _find(connection: Connection, license_id: str) -> Attested[License] | None:
    body = connection.scalar(select(licenses.c.body).where(licenses.c.id == license_id))
    return msgspec.json.decode(body, type=Attested[License]) if body else None


def _holder(connection: Connection, license_id: str, signer: PublicKey) -> Holder:
    signed = _find(connection, license_id)
    if signed is None:
        raise LicenseError(f"The registry does not know licence {license_id}.", "Ask the vendor to renew it there.")
    return Holder(signed, signed.claim.installation(signer))


def _check_vendor(connection: Connection, signed: Attested[License]) -> None:
    if not ownership.speaks_for(connection, signed.claim.namespace, signed.signer()):
        raise LicenseError(
            f"Licence {signed.claim.id} is signed by a key that no longer speaks for '{signed.claim.namespace}'.",
            "Ask the vendor to renew it with the current key.",
        )
