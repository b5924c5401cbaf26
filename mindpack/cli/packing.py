"""The options and the report of every command that makes a pack."""

from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

import click

from mindpack.cli.views import say_findings
from mindpack.names import namespace_of
from mindpack.packing.selection import REASONS
from mindpack.packing.write import Written
from mindpack.signing.keys import PassphraseError
from mindpack.terminal.command import options
from mindpack.terminal.output import interactive, say, show
from mindpack.text.display import count, counts, some

T = TypeVar("T")

key_option: Callable[[Any], Any] = click.option(
    "--key", metavar="FILE", help="An OpenSSH Ed25519 private key, or the name of one of yours."
)
allow_option: Callable[[Any], Any] = click.option(
    "--allow", metavar="FINDING", multiple=True, help="Let a finding through, by id or rule, from now on."
)
#: Gives the command `output`, and the keyword arguments of `Sealing`.
sealing_options: Callable[[Any], Any] = options(
    click.option("-o", "--output", type=click.Path(), metavar="FILE", help="Default: NAMESPACE-NAME-VERSION.mindpack."),
    key_option,
    click.option("--redact", is_flag=True, help="Take secrets, personal data and hidden characters out of the pack."),
    allow_option,
    click.option("--encrypt", is_flag=True, help="Make a licensed pack, which only licensed installations can open."),
)


def with_passphrase(sign: Callable[[str | None], T]) -> T:
    """Asks for the key's passphrase if one is needed and there is a person to ask."""
    try:
        return sign(None)
    except PassphraseError:
        if not interactive():
            raise
        return sign(click.prompt("Passphrase for the key", hide_input=True, err=True))


def show_written(written: Written) -> None:
    show(written, describe_written)


def describe_written(written: Written) -> None:
    if written.new_key:
        say(("You had no signing key, so a new key was made: ", "warn"), written.new_key)
    say(("Packed ", "good"), f"{written.name} {written.version}: {counts(written.counts)}")
    say(f"  file    {written.path} ({written.size:,} bytes)\n  signer  {written.signer}")
    if written.licensed:
        say("It is encrypted. Its key is in MINDPACK_HOME/release-keys: back that folder up.")
    for reason, number in Counter(record.reason for record in written.left_out).items():
        ids = [record.id for record in written.left_out if record.reason == reason]
        say(f"Left out {count(number, 'record')} {REASONS[reason]}: {some(ids)}")
    say_findings(written.findings)
    if any(finding.category == "takeover" for finding in written.findings):
        say("Importers will hold for review the records that look like attempts to take over an agent.")
    say(("Others trust it with: ", "dim"), f"mindpack trust add {namespace_of(written.name)} '{written.public_key}'")
