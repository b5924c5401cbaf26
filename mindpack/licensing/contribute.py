"""Offering a mind's own warnings to a vendor's community pack. Nothing else in mindpack sends them."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from mindpack.context import MindBase
from mindpack.errors import InputError, LicenseError, LimitError, ScreeningError
from mindpack.packing.selection import LeftOut
from mindpack.records.kinds import WARNING, Data
from mindpack.records.model import Record
from mindpack.store.transaction import Transaction

if TYPE_CHECKING:
    from mindpack.licensing.terms import License


class Contribution(Struct, frozen=True, kw_only=True):
    vendor: str
    url: str
    #: The licence that signs for it. The registry checks it, and does not keep it with the patterns.
    license: str
    #: Exactly what is sent, under the local id, which is not.
    patterns: dict[str, Data]
    left_out: list[LeftOut]
    sent: bool = False


class Contributing(MindBase):
    def contribute(
        self,
        *ids: str,
        confirm: bool | Callable[[Contribution], bool] = False,
        tags: str | Iterable[str] = (),
        redact: bool = False,
        vendor: str | None = None,
    ) -> Contribution:
        """Screens these local warnings, or all of them. The network is used only if `confirm` is, or returns, True."""
        from mindpack.licensing.licensee import licensee_reach
        from mindpack.licensing.proofs import Offer
        from mindpack.licensing.routes import CONTRIBUTIONS_PATH, Received

        with licensee_reach(self.home, self.clock) as reach:
            mine = reach.entitlements

            def is_open(license: "License") -> None:
                # It may have been renewed since, and only the registry, which is not asked yet, would know.
                if license.state(self.clock()) != "expired":
                    license.check_running(self.clock())

            try:
                license = mine.choose(vendor, lambda one: one.check_running(self.clock()), refresh=False)
            except LicenseError:
                license = mine.choose(vendor, is_open, refresh=False)
            chosen, left_out = self._read(lambda transaction: _choose(transaction, ids, tags))
            offer = Contribution(
                vendor=license.namespace,
                url=mine.registry_of(license).url,
                license=license.id,
                patterns=_screened(chosen, redact),
                left_out=left_out,
            )
            if (confirm(offer) if callable(confirm) else confirm) is not True:
                return offer
            mine.ask(license, CONTRIBUTIONS_PATH, Offer, Received, patterns=tuple(offer.patterns.values()))
        return replace(offer, sent=True)


def _choose(
    transaction: Transaction, ids: Iterable[str], tags: str | Iterable[str]
) -> tuple[list[Record], list[LeftOut]]:
    from mindpack.licensing.patterns import MOST_PATTERNS, kept_back

    workspace = transaction.workspace
    named = {workspace.find(one, [WARNING])[1] for one in ids}
    wanted = {tag.strip().casefold() for tag in ([tags] if isinstance(tags, str) else tags)}
    chosen, left_out = [], []
    for record in workspace.table(WARNING).records():
        tagged = not wanted.isdisjoint(map(str.casefold, record.domain_tags))
        if (named or wanted) and not (record.id in named or tagged):
            continue
        reason = kept_back(record)
        if reason and record.id in named:
            error = LicenseError if reason == "licensed" else InputError
            raise error(
                f"{record.id} cannot be contributed: it is {'a draft' if reason == 'draft' else reason}.",
                "Only this mind's own warnings can, once approved and until resolved.",
            )
        if reason:
            left_out.append(LeftOut(WARNING.name, record.id, reason))
        else:
            chosen.append(record)
    if not chosen:
        raise InputError(
            f"This mind has no warning of its own{' with such a tag' if wanted else ''} to contribute.",
            "Add one with `mindpack add warning`.",
        )
    if len(chosen) > MOST_PATTERNS:
        raise LimitError(
            f"That is {len(chosen):,} warnings, and the limit is {MOST_PATTERNS} at a time.",
            "Choose some, by their ids or with --tag.",
        )
    return chosen, left_out


def _screened(warnings: list[Record], redacting: bool) -> dict[str, Data]:
    """No waiver counts here: what is fit for a team's pack could name the team to strangers."""
    from mindpack.licensing.patterns import pattern_of
    from mindpack.screen.findings import check_outgoing, screen_knowledge
    from mindpack.screen.scan import redact

    def cleaned(value: Any) -> Any:
        return (
            redact(value)
            if isinstance(value, str)
            else tuple(map(redact, value))
            if isinstance(value, tuple)
            else value
        )

    if redacting:
        warnings = [replace(one, **{name: cleaned(v) for name, v in pattern_of(one).items()}) for one in warnings]
    try:
        check_outgoing(screen_knowledge({WARNING: warnings}), ())
    except ScreeningError as error:
        raise ScreeningError(error.message, "Edit it, leave it out, or use --redact.", **error.details) from None
    return {warning.id: pattern_of(warning) for warning in warnings}
