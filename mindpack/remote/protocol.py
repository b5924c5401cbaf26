"""What a registry and its clients agree on. No disk, no network, and nothing that is slow to import.

Paths are relative to the registry's base URL. A token travels as `Authorization: Bearer TOKEN`; a private registry
wants one for everything but `/healthz`, and a namespace's token also reads.

Files, which a static mirror has too. They follow TUF with consistent snapshots:

    GET /tuf/metadata/1.root.json               its digest is the root fingerprint; later roots chain from it
    GET /tuf/metadata/timestamp.json            and N.snapshot.json, N.targets.json, N.bin-XX.json
    GET /tuf/targets/index/NS/SHA256.NAME.json  a `PackIndex`: the TUF target `index/NS/NAME.json`
    GET /files/SHA256.mindpack                  a pack, by the digest in its index

The JSON API. Nothing it answers is signed, so installs rest on the files alone:

    GET    /api/v1/whoami                                 -> Identity
    GET    /api/v1/search?q=TEXT&limit=N&offset=N         -> SearchResults
    GET    /api/v1/packs/NS/NAME                          -> PackIndex
    POST   /api/v1/packs                multipart form    -> Published
    PUT    /api/v1/packs/NS/NAME/VERSION/yank   Yank      -> Changed
    DELETE /api/v1/packs/NS/NAME/VERSION/yank             -> Changed
    POST   /api/v1/namespaces/NS/revocations    Statement -> Changed
    POST   /api/v1/namespaces/NS/successions    Statement -> Changed

A publish's form has the file `pack` and, optionally, `allow`: the ids of waived screening findings, comma-separated.
It answers 201, or 200 if those very bytes are there already. Every write is safe to repeat. The routes for
licensed packs are in `mindpack.licensing.routes`.

A refusal is an `ErrorBody` with status 400 (bad input), 401 (no valid token), 403 (another namespace's token, or a key
that is not the namespace's), 404, 409 (version taken), 413, 422 (screening), or 429 or 503 with Retry-After.
"""

import hashlib
from collections.abc import Collection, Iterator
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from mindpack import errors, limits, names
from mindpack.errors import InputError, MindpackError, SignatureError, UsageError
from mindpack.names import Digest
from mindpack.signing import sshsig
from mindpack.signing.keys import PublicKey, SigningKey

METADATA_PATH = "/tuf/metadata/"
TARGETS_PATH = "/tuf/targets/"
FILES_PATH = "/files/"
FIRST_ROOT_PATH = f"{METADATA_PATH}1.root.json"
HEALTH_PATH = "/healthz"
API_PATH = "/api/v1"
WHOAMI_PATH = f"{API_PATH}/whoami"
SEARCH_PATH = f"{API_PATH}/search"
PUBLISH_PATH = f"{API_PATH}/packs"
PACK_FIELD = "pack"
ALLOW_FIELD = "allow"
#: Set to "true" to publish an unencrypted release of a pack whose latest upload was licensed.
FREE_FIELD = "free"

KEY_FIELD = "key"
RECEIVER_TARGET = "keys/receiving.json"
#: Indexes are spread over 2**8 hashed bins (TUF's succinct roles), named bin-00 to bin-ff.
BIN_BITS = 8
BIN_PREFIX = "bin"

INDEX_FORMAT = 1
INDEX_BYTES = 16 * limits.MIB
SEARCH_LIMIT = 100
REASON_CHARS = 1000

REVOCATION_NAMESPACE = "mindpack-revocation"
SUCCESSION_NAMESPACE = "mindpack-succession"

Reason = Annotated[str, Meta(max_length=REASON_CHARS)]


def index_target(name: str) -> str:
    """The TUF target that holds a pack's index."""
    return f"index/{name}.json"


def file_path(sha256: str) -> str:
    return f"{FILES_PATH}{sha256}.mindpack"


def pack_path(name: str) -> str:
    return f"{PUBLISH_PATH}/{name}"


def yank_path(name: str, version: str) -> str:
    return f"{pack_path(name)}/{version}/yank"


def revocations_path(namespace: str) -> str:
    return f"{API_PATH}/namespaces/{namespace}/revocations"


def successions_path(namespace: str) -> str:
    return f"{API_PATH}/namespaces/{namespace}/successions"


def root_fingerprint(first_root: bytes) -> str:
    """Names a registry for good: the digest of `1.root.json`, which no rotation changes."""
    return "sha256:" + hashlib.sha256(first_root).hexdigest()


def root_keys(root: Any) -> list[PublicKey]:
    """The root role's keys in a verified `tuf.api.metadata.Root`. Rotation signs the root's revocations anew."""
    keys = (root.keys[key_id] for key_id in root.roles["root"].keyids)
    return [PublicKey(bytes.fromhex(key.keyval["public"])) for key in keys if key.scheme == "ed25519"]


class Statement(Struct, frozen=True):
    """JSON text, and the SSH signature of exactly that text."""

    payload: Annotated[str, Meta(max_length=16 * limits.KIB)]
    signature: Annotated[str, Meta(max_length=limits.KIB)]


class Revocation(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Withdraws one version (`name` and `version`), or all that one `key` signed in the namespace."""

    namespace: str
    name: str = ""
    version: str = ""
    #: An OpenSSH public line.
    key: str = ""
    reason: Reason
    time: Annotated[str, Meta(max_length=20)]

    def __post_init__(self) -> None:
        names.check_namespace(self.namespace)
        if self.key and not self.name and not self.version:
            PublicKey.parse(self.key)
        elif self.key or names.namespace_of(names.check_name(self.name)) != self.namespace:
            raise UsageError("A revocation names either a key, or one version of a pack in its namespace.")
        else:
            names.parse_version(self.version)

    def covers(self, name: str, version: str, signer: PublicKey) -> bool:
        if self.key:
            return self.namespace == names.namespace_of(name) and PublicKey.parse(self.key) == signer
        return self.name == name and names.parse_version(self.version) == names.parse_version(version)


class Succession(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The key that signs this hands the namespace on to `successor`, an OpenSSH public line."""

    namespace: str
    successor: str
    time: Annotated[str, Meta(max_length=20)]

    def __post_init__(self) -> None:
        names.check_namespace(self.namespace)
        PublicKey.parse(self.successor, "The successor")


Claim = TypeVar("Claim", Revocation, Succession)
_NAMESPACES: dict[type, str] = {Revocation: REVOCATION_NAMESPACE, Succession: SUCCESSION_NAMESPACE}


def sign_statement(claim: Revocation | Succession, key: SigningKey) -> Statement:
    payload = msgspec.json.encode(claim)
    return Statement(payload.decode(), sshsig.sign(payload, key, _NAMESPACES[type(claim)]).decode())


def open_statement(statement: Statement, kind: type[Claim]) -> tuple[Claim, PublicKey]:
    """What is claimed, and by which key. Whether that key may claim it is for the caller to ask."""
    signer = sshsig.verify(statement.payload.encode(), statement.signature.encode(), _NAMESPACES[kind])
    try:
        return msgspec.json.decode(statement.payload, type=kind), signer
    except (msgspec.DecodeError, MindpackError) as error:
        raise SignatureError(f"The signed {kind.__name__.lower()} is not valid: {error}") from None


class Licensed(Struct, frozen=True):
    """From a licensed release's manifest: the digest of its ciphertext, and its time."""

    payload: Digest
    made: str


class ListedRelease(Struct, frozen=True, kw_only=True, omit_defaults=True):
    version: str
    #: Of the whole file.
    sha256: Digest
    size: Annotated[int, Meta(ge=0, le=limits.PACK_BYTES)]
    #: The OpenSSH public line of the key that signed the file.
    signer: str
    #: When the registry took it.
    published: str
    #: Skipped when resolving. A revoked release is always yanked too.
    yanked: bool = False
    yank_reason: str = ""
    licensed: Licensed | None = None


class Judged(Struct, frozen=True):
    revocation: Revocation
    by: PublicKey
    #: Whether the release's signer, a successor or the root signed it. Any other revocation counts as a yank.
    binding: bool


class PackIndex(Struct, frozen=True, kw_only=True):
    """All that the registry signs about one pack."""

    format: int = INDEX_FORMAT
    name: str
    #: The namespace's current key. Unless `heirs` leads to it from the pinned one, the user must approve it.
    key: str
    #: Lowest version first.
    releases: tuple[ListedRelease, ...]
    #: The namespace's, oldest first.
    successions: tuple[Statement, ...] = ()
    #: Of this pack's versions, and of the namespace's keys.
    revocations: tuple[Statement, ...] = ()


class Statements:
    """The statements of an index, verified once. `roots` come from `root_keys`. Invalid ones count for nothing."""

    def __init__(self, index: PackIndex, roots: Collection[PublicKey]) -> None:
        self._name, self._roots = index.name, roots
        namespace = names.namespace_of(index.name)
        self._revocations = list(_valid(index.revocations, Revocation, namespace))
        disowned = {
            key
            for claim, by in self._revocations
            if claim.key and (by == (key := PublicKey.parse(claim.key)) or by in roots)
        }
        self._handed = [
            (by, PublicKey.parse(claim.successor)) for claim, by in _valid(index.successions, Succession, namespace)
        ]
        # Signatures don't show what came first, so the word of a key that itself or the root revoked is void.
        self._standing = [(old, new) for old, new in self._handed if old not in disowned]

    def heirs(self, key: PublicKey) -> list[PublicKey]:
        """The key, then each key that the namespace was handed on to from it."""
        return _follow(key, self._standing)

    def forebears(self, key: PublicKey) -> list[PublicKey]:
        """The key, then each key that claims to have handed the namespace on to it, latest first.

        Anyone can name a successor, so this alone is no reason to trust a forebear.
        """
        return _follow(key, [(new, old) for old, new in reversed(self._standing)])

    def revoked(self, version: str, signer: PublicKey) -> Judged | None:
        """The strongest revocation of a release. Take `signer` from the pack or a pin, if there is one."""
        entitled = {*_follow(signer, self._handed), *self._roots}
        found = [
            Judged(claim, by, by in entitled)
            for claim, by in self._revocations
            if claim.covers(self._name, version, signer)
        ]
        return max(found, key=lambda revoked: revoked.binding, default=None)


def _valid(statements: tuple[Statement, ...], kind: type[Claim], namespace: str) -> Iterator[tuple[Claim, PublicKey]]:
    for statement in statements:
        try:
            claim, signer = open_statement(statement, kind)
        except SignatureError:
            continue
        if claim.namespace == namespace:
            yield claim, signer


def _follow(key: PublicKey, steps: list[tuple[PublicKey, PublicKey]]) -> list[PublicKey]:
    line = [key]
    for source, target in steps:
        if source == line[-1]:
            line.append(target)
    return line


def decode_index(data: bytes, name: str) -> PackIndex:
    """The index of the pack `name`, with every version and key well formed and no version twice."""
    try:
        index = msgspec.json.decode(data, type=PackIndex)
        versions = {names.parse_version(release.version) for release in index.releases}
        for line in {index.key, *(release.signer for release in index.releases)}:
            PublicKey.parse(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, UsageError, InputError) as error:
        raise SignatureError(f"The registry's index of {name} is not valid: {error}", "Tell its operator.") from None
    if index.format > INDEX_FORMAT:
        raise InputError(f"The registry's index of {name} has format {index.format}.", "To read it, upgrade mindpack.")
    if index.name != name or len(versions) != len(index.releases):
        raise SignatureError(
            f"The registry's index of {name} is another pack's, or has a version twice.", "Tell its operator."
        )
    return index


class Receiver(Struct, frozen=True):
    """The X25519 key that a registry takes licensed releases' keys with."""

    key: Annotated[bytes, Meta(min_length=32, max_length=32)]


class Identity(Struct, frozen=True):
    #: The namespace that the token may publish to, or None if it only reads.
    namespace: str | None
    expires: str


class SearchHit(Struct, frozen=True):
    """A pack, as its newest release that is not yanked describes it."""

    name: str
    version: str
    description: str
    counts: dict[str, int]
    published: str


class SearchResults(Struct, frozen=True):
    results: list[SearchHit]
    #: Whether a higher offset has more.
    more: bool = False


class Published(Struct, frozen=True):
    name: str
    version: str
    sha256: str
    #: False if the registry had those bytes already.
    created: bool


class Yank(Struct, frozen=True):
    reason: Reason = ""


class Changed(Struct, frozen=True):
    #: The releases that a yank or revocation covers, each as "namespace/name version".
    releases: list[str] = []


class Refusal(Struct, frozen=True, omit_defaults=True):
    code: str
    message: str
    hint: str = ""
    #: For code "screening".
    findings: list[dict[str, str]] = []


class ErrorBody(Struct, frozen=True):
    error: Refusal


class AuthenticationError(MindpackError):
    """There is no token, or it is unknown, expired or revoked."""

    code = "unauthenticated"


class ForbiddenError(MindpackError):
    """The token is good, but not for this."""

    code = "forbidden"


class BusyError(MindpackError):
    """Try again after the time in Retry-After."""

    code = "busy"


def error_from(problem: Refusal) -> MindpackError:
    """The error that a registry's refusal stands for, with the exit code that it has everywhere else."""
    known = [*vars(errors).values(), AuthenticationError, ForbiddenError, BusyError]
    by_code = {kind.code: kind for kind in known if isinstance(kind, type) and issubclass(kind, MindpackError)}
    details = {"findings": problem.findings} if problem.findings else {}
    return by_code.get(problem.code, MindpackError)(problem.message, problem.hint, **details)


class UnreachableError(MindpackError):
    """The server gave no answer, or kept saying that it is busy."""

    code = "unreachable"
