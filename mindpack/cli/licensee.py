"""license, with a licensee's commands, and contribute."""

from collections import Counter
from typing import Any

import click

from mindpack.cli import vendor
from mindpack.cli.library import as_data, query_options, say_failure_mode
from mindpack.cli.views import say_fields
from mindpack.errors import UsageError
from mindpack.licensing import licensee
from mindpack.licensing.contribute import Contribution
from mindpack.mind import Mind
from mindpack.records.model import Warning
from mindpack.terminal.command import command, group, mind_path
from mindpack.terminal.output import interactive, say, show, wants_json
from mindpack.text.display import brief, count

_vendor_option = click.option("--vendor", metavar="NAMESPACE", help="Which one, if you have licences from several.")


@group(example="mindpack license request > laptop.request\nmindpack license activate acme.license", mind=False)
def license() -> None:
    """Use licensed packs, or sell them by subscription."""


for _command in (vendor.issue, vendor.renew, vendor.list_issued, vendor.cancel, vendor.grant, vendor.community):
    license.add_command(_command)


@license.command(example="mindpack license request > laptop.request", mind=False)
def request() -> None:
    """Print the line that a vendor needs to license this installation.

    It holds two public keys, and nothing about you or this machine.
    """

    def describe(made: licensee.LicenseRequest) -> None:
        say(made.request)
        if interactive():
            say("Send that line to the vendor. Then run: mindpack license activate FILE", err=True)

    show(licensee.request_license(), describe)


@license.command(example="mindpack license activate acme.license", mind=False)
@click.argument("path", metavar="FILE", type=click.Path())
def activate(path: str) -> None:
    """Store a licence or a grant that a vendor made for this installation."""

    def describe(done: licensee.Activated) -> None:
        if done.license:
            vendor.say_license("Activated", done.license)
            if done.license.registry and done.license.state == "active":
                say(("Get its pack with: ", "dim"), f"mindpack install {done.license.packs[0]}")
        else:
            say(("Activated ", "good"), f"a grant for {', '.join(done.releases)}")
            say(("Bring it in with: ", "dim"), "mindpack import FILE")
        for note in done.notes:
            say(note)

    show(licensee.activate_license(path), describe)


@license.command(example="mindpack license deactivate 3f9c0a71d2b84e65", mind=False)
@click.argument("license_id", metavar="ID")
def deactivate(license_id: str) -> None:
    """Forget a licence on this installation. What was imported stays."""
    show(licensee.deactivate_license(license_id), lambda info: say(("Forgot ", "good"), f"licence {info.id}"))


@license.command(example="mindpack license status", mind=False)
@click.option("--offline", is_flag=True, help="Don't ask the registries about renewals and cancellations.")
def status(offline: bool) -> None:
    """Show this installation's licences."""

    def describe(found: licensee.LicenseStatus) -> None:
        say(f"This is installation {found.installation}.")
        for info in found.licenses:
            vendor.say_license("", info)
        if not found.licenses:
            say("It has no licence. To get one, send a vendor the output of: mindpack license request")
        for note in found.notes:
            say((note, "warn"))

    show(licensee.license_status(offline=offline), describe)


@license.command(example='mindpack license query "I\'m writing a database migration"', mind=False)
@query_options
@_vendor_option
def query(text: tuple[str, ...], **given: Any) -> None:
    """Ask the vendor's registry for failure modes. Needs Pro or Enterprise.

    TEXT is sent to that registry, which answers from its newest releases.
    """
    found: list[Warning] = licensee.hosted_failure_modes(" ".join(text), **given)

    def describe(_: object) -> None:
        for place, record in enumerate(found, 1):
            say_failure_mode(place, record)
        if not found:
            say("Nothing fits. Try naming the technique, such as retries, uploads or a migration.")

    show(list(map(as_data, found)), describe, key="results")


@command(example="mindpack contribute W003 W007\nmindpack contribute --tag payments --dry-run")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="The warnings with this tag.")
@click.option("--redact", is_flag=True, help="Take secrets, personal data and hidden characters out first.")
@click.option("--yes", is_flag=True, help="Send without asking.")
@click.option("--dry-run", is_flag=True, help="Only show what would be sent.")
@_vendor_option
def contribute(ids: tuple[str, ...], yes: bool, dry_run: bool, **given: Any) -> None:
    """Offer your own warnings to a vendor's community pack.

    It shows exactly what would be sent, and asks. With no ID or --tag, that is every warning of this mind's own.
    """

    def confirm(offer: Contribution) -> bool:
        if not wants_json():
            _say_offer(offer)
        if dry_run or yes:
            return not dry_run
        if interactive():
            return click.confirm("Send?", default=False)
        raise UsageError(
            "Nothing was sent, since there is no terminal to ask on.",
            "To send what is shown, add --yes.",
            patterns=offer.patterns,
        )

    def describe(done: Contribution) -> None:
        if done.sent:
            say(
                ("Sent ", "good"),
                f"{count(len(done.patterns), 'pattern')}. The vendor sees one once three licensees have.",
            )
        else:
            say("Nothing was sent.")

    show(Mind(mind_path()).contribute(*ids, confirm=confirm, **given), describe)


def _say_offer(offer: Contribution) -> None:
    for record_id, pattern in offer.patterns.items():
        say((brief(record_id, 200), "id"))
        say_fields(pattern)
    for reason, number in Counter(record.reason for record in offer.left_out).items():
        say((f"Left out, as {reason}: {number:,}", "dim"))
    say(f"These fields, without the ids, would go to '{offer.vendor}' at {offer.url}.")
    say(f"Licence {offer.license} signs for them. The registry checks it, and does not store it with them.")
