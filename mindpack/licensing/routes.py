"""The routes for licensed packs, beside those of `mindpack.remote.protocol`. No disk, no network.

A vendor's, with the namespace's token:

    POST /api/v1/namespaces/NS/licenses     Attested[License]     -> Attested[License]
    GET  /api/v1/namespaces/NS/candidates                         -> Candidates
    POST /api/v1/namespaces/NS/candidates   Settled               -> Settled

A licensee's, which need no token, since an installation's key signs the body:

    POST /api/v1/licensed/standing          Attested[StandingAsk] -> Attested[License]
    POST /api/v1/licensed/keys              Attested[KeyAsk]      -> WrappedKey
    POST /api/v1/licensed/query             Attested[QueryAsk]    -> Answer
    POST /api/v1/licensed/contributions     Attested[Offer]       -> Received

To publish a licensed pack, add the form field `key`: in hex, the release's key wrapped for the X25519 key that the TUF
target `keys/receiving.json` names.
"""

from typing import Annotated

from msgspec import Meta, Struct

from mindpack import limits
from mindpack.licensing.patterns import Pattern
from mindpack.names import Digest
from mindpack.records.model import Warning
from mindpack.remote.protocol import API_PATH

STANDING_PATH = f"{API_PATH}/licensed/standing"
KEYS_PATH = f"{API_PATH}/licensed/keys"
QUERY_PATH = f"{API_PATH}/licensed/query"
CONTRIBUTIONS_PATH = f"{API_PATH}/licensed/contributions"
BODY_BYTES = 2 * limits.MIB


def licenses_path(namespace: str) -> str:
    return f"{API_PATH}/namespaces/{namespace}/licenses"


def candidates_path(namespace: str) -> str:
    return f"{API_PATH}/namespaces/{namespace}/candidates"


class WrappedKey(Struct, frozen=True):
    """A release's key, wrapped for the installation that asked."""

    key: bytes


class Answer(Struct, frozen=True):
    """Best first. Each result's origin names its release."""

    results: list[Warning]


class Received(Struct, frozen=True):
    """The same whether or not anyone has sent the patterns before."""

    patterns: int


class Wording(Struct, frozen=True):
    pattern: Pattern
    #: How many licensees sent these very words.
    licensees: int


class Candidate(Struct, frozen=True):
    id: Digest
    licensees: int
    #: The commonest first.
    wordings: list[Wording]


class Candidates(Struct, frozen=True):
    candidates: list[Candidate]
    #: Whether others wait behind these.
    more: bool


class Settled(Struct, frozen=True):
    """Candidates that the vendor has approved or rejected, and that are not to be shown again."""

    ids: Annotated[list[Digest], Meta(max_length=500)]
