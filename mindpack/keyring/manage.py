"""Keys and trust. These belong to a user, not to a mind."""

from pathlib import Path

from msgspec import Struct

from mindpack.errors import NotFoundError, UsageError
from mindpack.files import PathLike, read_text
from mindpack.keyring.home import find_home
from mindpack.keyring.keys import DEFAULT_KEY, Keys
from mindpack.keyring.trust import TrustStore
from mindpack.names import check_namespace
from mindpack.signing.keys import PublicKey, SigningKey


class KeyInfo(Struct, frozen=True):
    name: str
    path: str
    public_key: str
    fingerprint: str


class Trusted(Struct, frozen=True):
    namespace: str
    public_key: str
    fingerprint: str


def new_key(name: str = DEFAULT_KEY, *, home: PathLike | None = None) -> KeyInfo:
    """Makes an Ed25519 key. It never overwrites one."""
    Keys(find_home(home)).add(name, SigningKey.generate())
    return show_key(name, home=home)


def show_key(name: str | None = None, *, home: PathLike | None = None) -> KeyInfo:
    """The public half of one of the user's keys, by default the one that signs."""
    keys = Keys(find_home(home))
    chosen = name or keys.default_name()
    if chosen is None or chosen not in keys.names():
        called = f" called {name}" if name else " yet"
        raise NotFoundError(f"You have no key{called}.", f"Make one with: mindpack key new {name or ''}".rstrip())
    public = keys.public(chosen)
    return KeyInfo(chosen, str(keys.path(chosen)), public.line, public.fingerprint)


def list_keys(*, home: PathLike | None = None) -> list[KeyInfo]:
    """The user's own keys."""
    return [show_key(name, home=home) for name in Keys(find_home(home)).names()]


def read_public_key(key: PathLike) -> PublicKey:
    """`key` is an OpenSSH public line, or a file that holds one."""
    if isinstance(key, str) and key.lstrip().startswith(("ssh-", "ecdsa-", "sk-")) and " " in key.strip():
        return PublicKey.parse(key)
    if str(key).startswith("SHA256:"):
        raise UsageError("That is a fingerprint, not a key.", "Give the line that `mindpack key show` prints.")
    lines = [line for line in read_text(Path(key)).splitlines() if line.strip() and not line.startswith("#")]
    public = PublicKey.parse(lines[0] if lines else "", str(key))
    if len(lines) > 1:
        raise UsageError(f"{key} holds {len(lines)} lines, not one key.", "Give the line of the key that you mean.")
    return public


def trust(namespace: str, key: PathLike, *, home: PathLike | None = None) -> Trusted:
    """Trusts a key to sign the packs of one namespace."""
    check_namespace(namespace)
    public = read_public_key(key)
    TrustStore(find_home(home)).add(namespace, public)
    return Trusted(namespace, public.line, public.fingerprint)


def trusted(*, home: PathLike | None = None) -> list[Trusted]:
    """The keys that the user trusts, each with its namespace."""
    signers = TrustStore(find_home(home)).signers()
    return [Trusted(",".join(signer.principals), signer.key.line, signer.key.fingerprint) for signer in signers]


def distrust(namespace: str, key: PathLike | None = None, *, home: PathLike | None = None) -> list[Trusted]:
    """Ends trust in one key of a namespace, given as a line, a file or a fingerprint, or in all of its keys."""
    fingerprint = key if key is None or str(key).startswith("SHA256:") else read_public_key(key).fingerprint
    removed = TrustStore(find_home(home)).remove(namespace, None if fingerprint is None else str(fingerprint))
    if not removed:
        raise NotFoundError(f"No such key is trusted for '{namespace}'.", "See: mindpack trust list")
    return [Trusted(namespace, public.line, public.fingerprint) for public in removed]
