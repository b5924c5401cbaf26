"""Offering a mind's own warnings to a vendor's community pack. Nothing else in mindpack sends them."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from mindpack.context import Context
from mindpack.errors import InputError, LicenseError, LimitError
from mindpack.licensing.entitlements import Entitlements
from mindpack.licensing.licensee import licensee_client
from mindpack.licensing.patterns import MOST_PATTERNS, kept_back, pattern_of
from mindpack.licensing.proofs import Offer
from mindpack.licensing.routes import CONTRIBUTIONS_PATH, Received
from mindpack.licensing.terms import License
from mindpack.packing.selection import LeftOut
from mindpack.records.kinds import WARNING, Data
from mindpack.records.model import Record
from mindpack.screen.findings import check_outgoing, screen_knowledge
from mindpack.screen.scan import redacted
from mindpack.several import Several, several
from mindpack.store.transaction import Transaction


class Contribution(Struct, frozen=True, kw_only=True):
    vendor: str
    url: str
    #: The licence that signs for it. The registry checks it, and does not keep it with the patterns.
    license: str
    #: Exactly what is sent, under the local id, which is not.
    patterns: dict[str, Data]
    left_out: list[LeftOut]
    sent: bool = False


def contribute(
    context: Context,
    ids: Sequence[str],
    confirm: bool | Callable[[Contribution], bool],
    tags: Several[str],
    redact: bool,
    vendor: str | None,
) -> Contribution:
    with licensee_client(context.home, context.clock) as client:
        mine = Entitlements(client)

        def is_open(license: "License") -> None:
            # It may have been renewed since, and only the registry, which is not asked yet, would know.
            if license.state(context.clock()) != "expired":
                license.check_running(context.clock())

        try:
            license = mine.choose(vendor, lambda one: one.check_running(context.clock()), refresh=False)
        except LicenseError:
            license = mine.choose(vendor, is_open, refresh=False)
        chosen, left_out = context.read(lambda transaction: _choose(transaction, ids, tags))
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


def _choose(transaction: Transaction, ids: Iterable[str], tags: Several[str]) -> tuple[list[Record], list[LeftOut]]:
    workspace = transaction.workspace
    named = {workspace.find(one, [WARNING])[1] for one in ids}
    wanted = {tag.strip().casefold() for tag in (several(tags))}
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
    if redacting:
        warnings = [WARNING.with_id(redacted(one), one.id) for one in warnings]
    check_outgoing(screen_knowledge({WARNING: warnings}), (), "Edit it, leave it out, or use --redact.", waivable=False)
    return {warning.id: pattern_of(warning) for warning in warnings}
