"""The files that a vendor sends: a licence, or a grant of releases' keys for a machine with no network."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from mindpack import limits, names
from mindpack.errors import InputError, LicenseError, UsageError
from mindpack.licensing.claims import Attested, Claim
from mindpack.licensing.requests import REQUEST_PREFIX
from mindpack.licensing.terms import License, LicenseId
from mindpack.names import Digest

FILE_BYTES = 16 * limits.MIB


class GrantedRelease(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    version: str
    #: The digest of the ciphertext, as the manifest has it.
    payload: Digest
    #: The release's key, wrapped for each installation, by that one's id.
    keys: dict[str, bytes]


class Grant(Claim, tag="grant", frozen=True, kw_only=True):
    license: LicenseId
    namespace: str
    releases: Annotated[tuple[GrantedRelease, ...], Meta(min_length=1)]

    def __post_init__(self) -> None:
        for release in self.releases:
            names.parse_version(release.version)
            if names.namespace_of(names.check_name(release.name)) != self.namespace:
                raise UsageError(f"{release.name} is not in the grant's namespace.")


def parse_file(text: str, where: str) -> Attested[License | Grant]:
    """The claim is not verified yet."""
    if text.lstrip().lower().startswith(REQUEST_PREFIX):
        raise InputError(f"{where} is a request.", "Send it to the vendor, and activate the licence that comes back.")
    try:
        return msgspec.json.decode(text, type=Attested[License | Grant])
    except (msgspec.DecodeError, RecursionError, UsageError) as error:
        why = getattr(error, "message", str(error)).rstrip(".")
        raise LicenseError(f"{where} is not a whole licence or grant: {why}.", "Ask the vendor for it again.") from None
