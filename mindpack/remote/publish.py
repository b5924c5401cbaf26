"""A publisher's side of a registry: publish, yank, revoke, and hand a namespace on to a new key."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from mindpack.clock import Clock, system_clock, timestamp
from mindpack.errors import NotFoundError, UsageError
from mindpack.files import PathLike
from mindpack.keyring.home import find_home
from mindpack.keyring.keys import Keys
from mindpack.keyring.manage import read_public_key
from mindpack.keyring.releases import ReleaseKeys, grant_purpose
from mindpack.keyring.waivers import load_waivers, remember_waivers
from mindpack.names import check_name, check_namespace, namespace_of, parse_version
from mindpack.pack.opening import Signed
from mindpack.packing.verify import naming, read_pack_file
from mindpack.project.settings import RemoteRegistry
from mindpack.remote import protocol
from mindpack.remote.catalog import Catalog
from mindpack.remote.protocol import KEY_FIELD, REASON_CHARS, AuthenticationError
from mindpack.remote.registries import client_for
from mindpack.remote.root import first_root
from mindpack.screen.findings import Finding, check_outgoing, screen_pack, waived_by
from mindpack.signing.envelope import wrap
from mindpack.signing.keys import PublicKey, SigningKey

if TYPE_CHECKING:
    from mindpack.remote.connection import Connection


class Publication(Struct, frozen=True, kw_only=True):
    name: str
    version: str
    sha256: str
    signer: str
    registry: str
    url: str
    #: False if the registry had these very bytes already.
    created: bool
    findings: list[Finding]


class Affected(Struct, frozen=True):
    registry: str
    #: Each as "namespace/name version".
    releases: list[str]


class HandedOver(Struct, frozen=True):
    registry: str
    namespace: str
    #: Fingerprints.
    previous: str
    successor: str


@contextmanager
def writing_to(
    alias: str | None, namespace: str, mind: PathLike | None, home: PathLike | None
) -> Iterator[tuple["RemoteRegistry", "Connection"]]:
    """A connection with the user's token, to a registry with the expected root. With no token, nothing is sent."""
    with client_for(mind, home) as client:
        registry = client.named(alias)
        if client.token(registry, namespace) is None:
            raise AuthenticationError(f"You have no token for {registry.url}.", client.login_hint(registry))
        connection = client.connect(registry, namespace=namespace)
        first_root(registry, connection)
        yield registry, connection


class _Upload(io.BytesIO):
    """A pack's bytes, which tell how far they have been read."""

    def __init__(self, signed: Signed, progress: Callable[[str, int, int], None] | None) -> None:
        super().__init__(signed.data)
        self._signed, self._progress = signed, progress

    def read(self, size: int | None = -1) -> bytes:
        chunk = super().read(size)
        if self._progress:
            self._progress(self._signed.manifest.name, self.tell(), len(self._signed.data))
        return chunk


def publish(
    path: PathLike,
    *,
    registry: str | None = None,
    allow: Iterable[str] = (),
    make_free: bool = False,
    progress: Callable[[str, int, int], None] | None = None,
    mind: PathLike | None = None,
    home: PathLike | None = None,
) -> Publication:
    """Verifies and screens a pack here, so that nothing refused leaves the machine, and then uploads it."""
    keys = ReleaseKeys(find_home(home))
    with naming(path):
        signed = Signed(read_pack_file(path))
        manifest = signed.manifest
        findings = screen_pack(manifest.about, signed.read_tables(keys.as_vendor))
    allowed = waived_by(findings, allow)
    waived = (load_waivers(find_home(home)) | allowed) & {finding.id for finding in findings}
    check_outgoing(findings, waived, "Edit it, or export the pack again with --redact.")
    with writing_to(registry, namespace_of(manifest.name), mind, home) as (chosen, connection):
        form = {protocol.ALLOW_FIELD: ",".join(sorted(waived))} if waived else {}
        if make_free:
            form[protocol.FREE_FIELD] = "true"
        if manifest.licensed:
            form |= _key_field(keys.as_vendor(manifest), manifest.payload.sha256, chosen, connection, home)
        answer = connection.call(
            "POST",
            protocol.PUBLISH_PATH,
            protocol.Published,
            files={protocol.PACK_FIELD: ("pack.mindpack", _Upload(signed, progress), "application/octet-stream")},
            data=form,
        )
    remember_waivers(find_home(home), allowed)
    return Publication(
        name=manifest.name,
        version=manifest.version,
        sha256=signed.sha256,
        signer=signed.signer.fingerprint,
        registry=chosen.alias,
        url=chosen.url,
        created=answer.created,
        findings=[replace(finding, outcome="allowed") if finding.id in waived else finding for finding in findings],
    )


def _key_field(
    key: bytes, payload_sha256: str, registry: "RemoteRegistry", connection: "Connection", home: PathLike | None
) -> dict[str, str]:
    receiver = Catalog(find_home(home), registry).receiver(connection)
    return {KEY_FIELD: wrap(key, receiver, grant_purpose(payload_sha256)).hex()}


def yank(
    name: str,
    version: str,
    *,
    registry: str | None = None,
    reason: str = "",
    undo: bool = False,
    mind: PathLike | None = None,
    home: PathLike | None = None,
) -> Affected:
    """Has a version skipped when ranges are resolved. Locks that name it keep working."""
    path = protocol.yank_path(check_name(name), str(parse_version(version)))
    content = {} if undo else {"json": msgspec.to_builtins(protocol.Yank(_checked_reason(reason)))}
    with writing_to(registry, namespace_of(name), mind, home) as (chosen, connection):
        answer = connection.call("DELETE" if undo else "PUT", path, protocol.Changed, **content)
    return Affected(chosen.alias, answer.releases)


def revoke(
    name: str,
    version: str | None = None,
    *,
    reason: str,
    signed_by: PathLike | None = None,
    registry: str | None = None,
    key: PathLike | None = None,
    passphrase: str | None = None,
    mind: PathLike | None = None,
    home: PathLike | None = None,
    clock: Clock = system_clock,
) -> Affected:
    """Signs a revocation of one version or, given a namespace and `signed_by`, of all that a key signed."""
    if not _checked_reason(reason):
        raise UsageError("The reason is empty.", "Everyone who has the pack will read it, so say what is wrong.")
    if (version is None) == (signed_by is None):
        raise UsageError(
            "Revoke either one version, or all that one key signed.",
            "Give NAME VERSION, or NAMESPACE --signed-by KEY.",
        )
    if signed_by is not None:
        namespace, subject = check_namespace(name), {"key": _public_key(signed_by, home).line}
    else:
        namespace = namespace_of(check_name(name))
        subject = {"name": name, "version": str(parse_version(version or ""))}
    claim = protocol.Revocation(namespace=namespace, reason=reason.strip(), time=timestamp(clock()), **subject)
    statement = msgspec.to_builtins(protocol.sign_statement(claim, signing_key(key, passphrase, home)))
    with writing_to(registry, namespace, mind, home) as (chosen, connection):
        answer = connection.call("POST", protocol.revocations_path(namespace), protocol.Changed, json=statement)
    return Affected(chosen.alias, answer.releases)


def hand_over(
    namespace: str,
    successor: PathLike,
    *,
    registry: str | None = None,
    key: PathLike | None = None,
    passphrase: str | None = None,
    mind: PathLike | None = None,
    home: PathLike | None = None,
    clock: Clock = system_clock,
) -> HandedOver:
    """Signs, with the namespace's current `key`, that `successor` follows it. Clients then accept the new key."""
    new, old = _public_key(successor, home), signing_key(key, passphrase, home)
    if new == old.public:
        raise UsageError("The successor is the very key that would sign.", "Name the current key with --key.")
    claim = protocol.Succession(namespace=namespace, successor=new.line, time=timestamp(clock()))
    statement = msgspec.to_builtins(protocol.sign_statement(claim, old))
    with writing_to(registry, namespace, mind, home) as (chosen, connection):
        connection.call("POST", protocol.successions_path(namespace), protocol.Changed, json=statement)
    return HandedOver(chosen.alias, namespace, old.public.fingerprint, new.fingerprint)


def _checked_reason(reason: str) -> str:
    if len(reason) > REASON_CHARS:
        raise UsageError(f"The reason is longer than {REASON_CHARS:,} characters.", "Shorten it.")
    return reason.strip()


def _public_key(key: PathLike, home: PathLike | None) -> PublicKey:
    """The name of one of the user's keys, a public key's file, or its line."""
    keys = Keys(find_home(home))
    return keys.public(str(key)) if key in keys.names() else read_public_key(key)


def signing_key(key: PathLike | None, passphrase: str | None, home: PathLike | None) -> SigningKey:
    keys = Keys(find_home(home))
    if chosen := key or keys.default_name():
        return keys.load(chosen, passphrase)
    raise NotFoundError("You have no key to sign with.", "Give the namespace's private key with --key FILE.")
