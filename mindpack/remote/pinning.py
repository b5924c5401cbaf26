"""Whether a key may sign for a namespace, given the user's trust and the project's pins. No disk, no network."""

from collections.abc import Collection, Sequence

from mindpack.errors import TrustError
from mindpack.names import namespace_of
from mindpack.project.lockfile import Pin
from mindpack.remote.listing import Listing
from mindpack.signing.keys import PublicKey


def vouch(
    name: str,
    signer: PublicKey,
    *,
    root: str,
    pin: Pin | None,
    listing: Listing | None,
    chosen: Collection[PublicKey],
    own: bool,
    locked: bool,
) -> Pin:
    """The namespace's pin once a release by `signer` is taken. Raises if nothing vouches for that key.

    `chosen` are the keys that the user trusts for the namespace: if there are any, no pin adds to them. `own` says that
    the user trusts the signer outright, and `locked` that the lock names this very file and signer.
    """

    def heirs(key: PublicKey) -> list[PublicKey]:
        return listing.statements.heirs(key) if listing else [key]

    if pin is not None:
        line = _line(pin, listing)
    else:
        # The first use: the registry's word is all there is, unless the user has already chosen.
        line = listing.statements.forebears(listing.key)[::-1] if listing and not chosen else []
    pinned = locked or signer in line
    if own or any(signer in heirs(key) for key in chosen) or (pinned and not chosen):
        approved = not pinned and (listing is None or listing.key in heirs(signer))
        return _pin(root, heirs(signer) if approved or not line else line)
    namespace = namespace_of(name)
    if chosen:
        expected = f"You trust {_fingerprints(chosen)} for '{namespace}'"
    else:
        expected = f"The key {'pinned' if pin else 'listed'} for '{namespace}' is {_fingerprints(line[-1:])}"
    raise TrustError(
        f"{name} is signed by {signer.fingerprint}. {expected}, which has not handed the namespace on to it.",
        f"If its publisher confirms that fingerprint, approve it with: mindpack trust add {namespace} '{signer.line}'",
        namespace=namespace,
        fingerprint=signer.fingerprint,
        key=signer.line,
    )


def advanced(pin: Pin, listing: Listing) -> Pin:
    """The pin after the successions that follow from it. Its old key can then name no other heir."""
    return _pin(pin.registry, _line(pin, listing))


def _line(pin: Pin, listing: Listing | None) -> list[PublicKey]:
    key = PublicKey.parse(pin.key)
    return [*map(PublicKey.parse, pin.former), *(listing.statements.heirs(key) if listing else [key])]


def _pin(root: str, line: Sequence[PublicKey]) -> Pin:
    return Pin(root, line[-1].line, tuple(dict.fromkeys(key.line for key in line if key != line[-1])))


def _fingerprints(keys: Collection[PublicKey]) -> str:
    return ", ".join(key.fingerprint for key in keys)
