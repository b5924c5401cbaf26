"""What a licensee sends a registry. An installation signs each message, so a licence alone opens nothing."""

import base64
from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import Meta

from mindpack.clock import timestamp
from mindpack.errors import LicenseError
from mindpack.licensing.claims import Attested, Claim, Time
from mindpack.licensing.patterns import MOST_PATTERNS, Pattern
from mindpack.licensing.terms import SKEW, LicenseId
from mindpack.names import Digest

PASS_PREFIX = "mpl_"
MOST_RESULTS = 20
MOST_PASS_LICENSES = 100


class Proof(Claim, frozen=True, kw_only=True):
    #: The root fingerprint of the registry that it is for.
    registry: str
    time: Time

    def check_meant_for(self, root: str, now: datetime) -> None:
        if self.registry != root:
            raise LicenseError("The request was signed for another registry.", "Ask the vendor for a new licence.")
        if not timestamp(now - SKEW) <= self.time <= timestamp(now + SKEW):
            raise LicenseError(
                f"The request was signed at {self.time}, and the registry's time is {timestamp(now)}.",
                "Check this machine's clock, and try again.",
            )


class Pass(Proof, tag="pass", frozen=True, kw_only=True):
    """Stands in for a token at a private registry, for the files of these licences' packs alone."""

    licenses: Annotated[tuple[LicenseId, ...], Meta(min_length=1, max_length=MOST_PASS_LICENSES)]


class Ask(Proof, frozen=True, kw_only=True):
    license: LicenseId


class StandingAsk(Ask, tag="standing", frozen=True, kw_only=True):
    """For the licence's latest revision."""


class KeyAsk(Ask, tag="key", frozen=True, kw_only=True):
    """For the key of the release whose file has this digest."""

    sha256: Digest


class QueryAsk(Ask, tag="query", frozen=True, kw_only=True):
    """For the failure modes that fit a text, from the newest release of each of the licence's packs."""

    text: str
    limit: Annotated[int, Meta(ge=1, le=MOST_RESULTS)]
    #: Any of task_type, language, framework, domain and pattern.
    filters: dict[str, str]


class Offer(Ask, tag="contribution", frozen=True, kw_only=True):
    """Warnings for the community pack: their portable fields, without ids."""

    patterns: Annotated[tuple[Pattern, ...], Meta(min_length=1, max_length=MOST_PATTERNS)]


def pass_token(signed: Attested[Pass]) -> str:
    return PASS_PREFIX + base64.urlsafe_b64encode(msgspec.json.encode(signed)).decode()


def parse_pass(token: str) -> Attested[Pass]:
    try:
        return msgspec.json.decode(base64.urlsafe_b64decode(token.removeprefix(PASS_PREFIX)), type=Attested[Pass])
    except (ValueError, RecursionError, msgspec.DecodeError):
        raise LicenseError("The licence's pass is malformed.", "Upgrade mindpack.") from None
