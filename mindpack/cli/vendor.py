"""A vendor's commands under `license`: issue, renew, list, cancel, grant and community."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from mindpack.cli.outcomes import registry_option
from mindpack.cli.packing import key_option, with_passphrase
from mindpack.cli.views import MOST, say_fields, say_findings
from mindpack.licensing import vendor
from mindpack.licensing.community import CommunityRelease, Review, approve_patterns, reject_patterns, review_patterns
from mindpack.licensing.licensee import LicenseInfo
from mindpack.licensing.patterns import QUORUM
from mindpack.licensing.terms import TIERS
from mindpack.terminal.command import command, group, mind_path, options
from mindpack.terminal.output import say, show, table
from mindpack.text.display import brief, count, some

T = TypeVar("T")

_DAY = click.DateTime(["%Y-%m-%d", "%Y/%m/%d"])
_TIER = click.Choice(TIERS, case_sensitive=False)
_term_options = options(
    click.option("--months", type=int, metavar="N", help="How long it runs. Default: 12."),
    click.option("--until", type=_DAY, metavar="YYYY-MM-DD", help="Its last day, in UTC."),
    registry_option,
    click.option("--url", metavar="URL", help="Where the licensee reaches the registry, if not where you do."),
    click.option("-o", "--output", type=click.Path(), metavar="FILE", help="Default: ID.license."),
    key_option,
)


def say_license(verb: str, info: LicenseInfo) -> None:
    state = (info.state, "good" if info.state == "active" else "warn")
    say((f"{verb} licence " if verb else "Licence ", "good"), (info.id, "id"), f", {info.tier.title()}, ", state)
    shown = some(info.installations, MOST)
    say_fields(
        {
            "licensee": info.licensee,
            "packs": info.packs,
            "term": f"{info.start[:10]} to {info.end[:10]}",
            "installations": shown,
            "registry": info.registry or "none: keys come as grant files",
            "signer": info.signer,
        }
    )


def _signing(step: Callable[..., T], given: dict[str, Any]) -> T:
    return with_passphrase(lambda phrase: step(**given, passphrase=phrase, mind=mind_path()))


@command(
    example="mindpack license issue laptop.request ci.request --licensee 'Example Ltd' --pack acme/modes --tier pro",
    mind=False,
)
@click.argument("requests", metavar="REQUEST...", nargs=-1, required=True)
@click.option("--licensee", metavar="NAME", required=True, help="The customer. Keep to one name for each.")
@click.option("--pack", "packs", metavar="NAME", multiple=True, required=True, help="A pack that it is for.")
@click.option("--tier", type=_TIER, required=True)
@click.option("--start", type=_DAY, metavar="YYYY-MM-DD", help="Its first day, in UTC. Default: this moment.")
@click.option("--offline", is_flag=True, help="Use no registry. Keys then go out with `license grant`.")
@_term_options
def issue(**given: Any) -> None:
    """Vendor: license a customer's installations.

    Each REQUEST is the line that `mindpack license request` printed there, or a file that holds it.
    """

    def describe(info: LicenseInfo) -> None:
        say_license("Issued", info)
        say(f"Send {info.path} to the licensee, who runs `mindpack license activate` on it.")

    show(_signing(vendor.issue_license, given), describe)


@command(
    example="mindpack license renew 3f9c0a71 --months 6\nmindpack license renew 'Example Ltd' --add desktop.request",
    mind=False,
)
@click.argument("license", metavar="LICENCE")
@click.option("--tier", type=_TIER)
@click.option("--pack", "packs", metavar="NAME", multiple=True, help="The packs that it is for from now on.")
@click.option("--add", metavar="REQUEST", multiple=True, help="Another installation.")
@click.option("--remove", metavar="INSTALLATION", multiple=True, help="The id of one that is no longer licensed.")
@_term_options
def renew(**given: Any) -> None:
    """Vendor: extend or change a licence. It keeps its id and start.

    LICENCE is its id or its licensee's name. With no option, it runs for 12 more months.
    """

    def describe(info: LicenseInfo) -> None:
        say_license("Renewed", info)
        known = (
            "Installations that use its registry learn of this by themselves. Others need" if info.registry else "Send"
        )
        say(f"{known} {info.path}.")

    show(_signing(vendor.renew_license, given), describe)


@command("list", example="mindpack license list", mind=False)
def list_issued() -> None:
    """Vendor: list the licences that were issued here."""

    def describe(infos: list[LicenseInfo]) -> None:
        rows = [
            (one.id, brief(one.licensee, 40), one.tier, one.state, one.end[:10], brief(" ".join(one.installations), 64))
            for one in infos
        ]
        if rows:
            table([("id", "licensee", "tier", "state", "ends", "installations"), *rows])
        else:
            say("No licence was issued here. For those that you hold, run: mindpack license status")

    show(vendor.list_licenses(), describe, key="licenses")


@command(example="mindpack license cancel 3f9c0a71", mind=False)
@click.argument("license", metavar="LICENCE")
@key_option
def cancel(**given: Any) -> None:
    """Vendor: end a licence now, for good."""

    def describe(info: LicenseInfo) -> None:
        say(("Cancelled ", "good"), f"licence {info.id} of {info.licensee}.")
        say("It gets no more keys or answers. What its installations have decrypted stays with them.")

    show(_signing(vendor.cancel_license, given), describe)


@command(example="mindpack license grant 3f9c0a71 modes-2027.1.mindpack -o january.grant", mind=False)
@click.argument("license", metavar="LICENCE")
@click.argument("packs", metavar="PACK_FILE...", nargs=-1, required=True, type=click.Path())
@click.option("-o", "--output", type=click.Path(), metavar="FILE", help="Default: ID-VERSION.grant.")
@key_option
def grant(**given: Any) -> None:
    """Vendor: write releases' keys to a file, for machines with no network."""

    def describe(done: vendor.Granted) -> None:
        whom = f"{count(len(done.installations), 'installation')} of {done.licensee}"
        say(("Granted ", "good"), f"{', '.join(done.releases)} to {whom}")
        say(f"Send {done.path} with the pack. The licensee runs `mindpack license activate` on it, then `import`.")

    show(_signing(vendor.grant_releases, given), describe)


@group(example="mindpack license community review acme", mind=False)
def community() -> None:
    """Vendor: review what licensees have contributed."""


@community.command(example="mindpack license community review acme", mind=False)
@click.argument("namespace")
@registry_option
def review(**given: Any) -> None:
    """Show the patterns that three different licensees have sent."""

    def describe(found: "Review") -> None:
        for place, candidate in enumerate(found.candidates, 1):
            say((f"Candidate {place}, from {candidate.licensees} licensees", "bold"))
            for wording in candidate.wordings:
                say("  ", (wording.id, "id"), f", as {wording.licensees} of them put it")
                say_fields(wording.pattern, indent="    ")
                say_findings(wording.findings)
        if found.more:
            say("There are more, which show once these are approved or rejected.")
        if found.candidates:
            say(("Sign a wording in with: ", "dim"), f"mindpack license community approve {given['namespace']} ID")
        else:
            say(f"No candidate is waiting. A pattern becomes one when {QUORUM} different licensees have sent it.")

    show(review_patterns(**given, mind=mind_path()), describe)


@community.command(example="mindpack license community approve acme 5d41402abc4b2a76", mind=False)
@click.argument("namespace")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--version", metavar="VERSION", help="Of the new release. Default: the next whole number.")
@registry_option
@key_option
def approve(**given: Any) -> None:
    """Sign wordings into NAMESPACE/community, and publish it."""

    def describe(done: "CommunityRelease") -> None:
        say(
            ("Published ", "good"),
            f"{done.name} {done.version}: {count(done.total, 'pattern')}, {len(done.records)} new",
        )
        say(("Enterprise licensees get it with: ", "dim"), f"mindpack install {done.name}")

    show(_signing(approve_patterns, given), describe)


@community.command(example="mindpack license community reject acme 5d41402abc4b2a76", mind=False)
@click.argument("namespace")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@registry_option
def reject(**given: Any) -> None:
    """Drop candidates for good, each named by one of its wordings."""
    rejected = reject_patterns(**given, mind=mind_path())
    show(rejected, lambda done: say(("Rejected ", "good"), count(len(done), "candidate")), key="candidates")
