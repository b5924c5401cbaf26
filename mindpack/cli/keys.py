"""key and trust."""

import click

from mindpack.keyring import manage as keys
from mindpack.keyring.keys import DEFAULT_KEY
from mindpack.terminal.command import group
from mindpack.terminal.output import say, show, table


@group(example="mindpack key new\nmindpack key show > keys/acme.pub", mind=False)
def key() -> None:
    """Make and show your signing keys."""


@key.command(example="mindpack key new release", mind=False)
@click.argument("name", default=DEFAULT_KEY)
def new(name: str) -> None:
    """Make an Ed25519 key in MINDPACK_HOME."""
    show(keys.new_key(name), lambda made: say(f"Made the key {made.name}, {made.fingerprint}\nIt is in {made.path}"))


@key.command("show", example="mindpack key show > keys/acme.pub", mind=False)
@click.argument("name", required=False)
def show_key(name: str | None) -> None:
    """Print a key's public line, for others to trust."""
    show(keys.show_key(name), lambda found: say(found.public_key))


@key.command("list", example="mindpack key list", mind=False)
def list_keys() -> None:
    """List your keys."""
    show(keys.list_keys(), lambda found: table((one.name, one.fingerprint) for one in found), key="keys")


@group(example="mindpack trust add acme keys/acme.pub", mind=False)
def trust() -> None:
    """Choose which keys may sign a namespace's packs."""


@trust.command(example="mindpack trust add acme keys/acme.pub", mind=False)
@click.argument("namespace")
@click.argument("public_key", metavar="KEY", nargs=-1, required=True)
def add(namespace: str, public_key: tuple[str, ...]) -> None:
    """Trust a key for a namespace. KEY is a public key's file, or its line."""
    added = keys.trust(namespace, " ".join(public_key))
    show(added, lambda _: say(f"Packs named {namespace}/* are trusted when signed by {added.fingerprint}"))


@trust.command("list", example="mindpack trust list", mind=False)
def list_trusted() -> None:
    """List the trusted keys."""

    def describe(found: list[keys.Trusted]) -> None:
        own = [("*", one.fingerprint, f"your key {one.name}") for one in keys.list_keys()]
        table([(one.namespace, one.fingerprint, "") for one in found] + own)
        if not found and not own:
            say("No key is trusted yet. Trust one with: mindpack trust add NAMESPACE KEY")

    show(keys.trusted(), describe, key="trusted")


@trust.command(example="mindpack trust remove acme", mind=False)
@click.argument("namespace")
@click.argument("public_key", metavar="[KEY]", nargs=-1)
def remove(namespace: str, public_key: tuple[str, ...]) -> None:
    """Stop trusting a namespace's keys, or one of them: a file, a line or a fingerprint."""
    removed = keys.distrust(namespace, " ".join(public_key) or None)
    text = "\n".join(f"No longer trusted for {namespace}: {one.fingerprint}" for one in removed)
    show(removed, lambda _: say(text), key="removed")
