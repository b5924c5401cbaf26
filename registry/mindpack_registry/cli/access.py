"""Tokens, publishers' keys and the root's revocations."""

from pathlib import Path

import click

from mindpack import names
from mindpack.clock import timestamp
from mindpack.errors import UsageError
from mindpack.keyring.manage import read_public_key
from mindpack.remote import protocol
from mindpack.terminal.command import command
from mindpack.terminal.output import say, show, table
from mindpack.text.display import count
from mindpack_registry import limits, ownership, tokens, upkeep
from mindpack_registry.cli.options import data_option, load_key, opened, root_key_option
from mindpack_registry.registry import OPERATOR

_reason_option = click.option("--reason", required=True, help="What everyone who has it will be told.")


@command(example="mindpack-registry token acme --label CI --days 30\nmindpack-registry token --read-only", mind=False)
@click.argument("namespace", required=False)
@data_option
@click.option("--read-only", is_flag=True, help="A token that only browses and installs. It takes no namespace.")
@click.option("--days", type=click.IntRange(1, 3650), default=limits.TOKEN_DAYS, show_default=True, help="Its life.")
@click.option("--label", default="", help="Who or what it is for.")
def token(namespace: str | None, data: Path, read_only: bool, days: int, label: str) -> None:
    """Print a new token that publishes to a namespace, and reads everything."""
    if read_only == (namespace is not None):
        raise UsageError(
            "Give either a namespace or --read-only.", "Every token reads all namespaces, and writes to at most one."
        )
    with opened(data).change(OPERATOR) as change:
        issued = tokens.issue(change, namespace, days=days, label=label)
    show(issued, lambda _: say(issued.token))


@command("tokens", example="mindpack-registry tokens", mind=False)
@data_option
def list_tokens(data: Path) -> None:
    """List the tokens, without their secrets."""
    registry = opened(data)
    now = timestamp(registry.clock())

    def row(one: tokens.Token) -> tuple[str, ...]:
        state = "revoked" if one.revoked else f"{'expired' if one.expires <= now else 'until'} {one.expires[:10]}"
        return one.id, one.namespace or "(read-only)", state, one.label

    show(tokens.list_tokens(registry), lambda found: table(map(row, found)), key="tokens")


@command("revoke-token", example="mindpack-registry revoke-token 3f9a1c07be", mind=False)
@click.argument("token_id", metavar="ID")
@data_option
def revoke_token(token_id: str, data: Path) -> None:
    """End a token, given by its id or in full."""
    show(tokens.revoke(opened(data), token_id), lambda one: say(("Revoked ", "good"), f"the token {one.id}."))


@command("reset-key", example="mindpack-registry reset-key acme new-key.pub", mind=False)
@click.argument("namespace")
@click.argument("key")
@data_option
def reset_key(namespace: str, key: str, data: Path) -> None:
    """Give a namespace another key, when its own is lost or revoked.

    KEY is a public key's file or line, as `mindpack key show` prints it.
    """
    public = read_public_key(key)
    ownership.reset_key(opened(data), namespace, public)

    def describe(_: object) -> None:
        say((f"'{namespace}' now belongs to ", "good"), f"{public.fingerprint}.")
        say("Clients that know its old key refuse this one until their users approve it. Tell them the fingerprint.")

    show({"namespace": namespace, "key": public.fingerprint}, describe)


@command(example='mindpack-registry revoke acme/backend 1.2 --reason "Harmful advice" --root-key root.key', mind=False)
@click.argument("name")
@click.argument("version")
@_reason_option
@root_key_option
@data_option
def revoke(name: str, version: str, reason: str, root_key: Path, data: Path) -> None:
    """Take one version out of every mind, on the root's word. It cannot be undone."""
    _revoke(data, root_key, reason, namespace=names.namespace_of(names.check_name(name)), name=name, version=version)


@command(
    "revoke-key", example='mindpack-registry revoke-key acme old.pub --reason "Stolen" --root-key root.key', mind=False
)
@click.argument("namespace")
@click.argument("key")
@_reason_option
@root_key_option
@data_option
def revoke_key(namespace: str, key: str, reason: str, root_key: Path, data: Path) -> None:
    """Revoke all that a publisher's key signed. It cannot be undone."""
    _revoke(data, root_key, reason, namespace=namespace, key=read_public_key(key).line)


def _revoke(data: Path, root_key: Path, reason: str, **what: str) -> None:
    if len(reason) > protocol.REASON_CHARS:
        raise UsageError(f"The reason is longer than {protocol.REASON_CHARS:,} characters.", "Shorten it.")
    registry = opened(data)
    claim = protocol.Revocation(reason=reason, time=timestamp(registry.clock()), **what)

    def describe(changed: protocol.Changed) -> None:
        say(
            ("Revoked ", "good"),
            f"{count(len(changed.releases), 'release')}. `mindpack update` takes them out of minds.",
        )
        table(([label] for label in changed.releases), indent="  ")

    show(upkeep.revoke_as_root(registry, load_key(root_key), claim), describe)
