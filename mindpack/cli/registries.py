"""registry, login and search."""

import sys
from typing import Any

import click

from mindpack.cli.outcomes import registry_option
from mindpack.cli.packing import key_option, with_passphrase
from mindpack.errors import UsageError
from mindpack.remote import registries
from mindpack.remote.accounts import token_in_environment
from mindpack.remote.publish import HandedOver, hand_over
from mindpack.terminal.command import command, group, mind_path
from mindpack.terminal.output import interactive, say, show, table
from mindpack.text.display import brief, counts


@group(example="mindpack registry add team https://packs.example.com --root sha256:4f1c...\nmindpack registry list")
def registry() -> None:
    """Add, list and remove registries."""


@registry.command(example="mindpack registry add team https://packs.example.com --root sha256:4f1c...")
@click.argument("alias")
@click.argument("url")
@click.option("--root", metavar="FINGERPRINT", required=True, help="What `mindpack-registry fingerprint` prints.")
def add(alias: str, url: str, root: str) -> None:
    """Check a registry's root against its fingerprint, and remember it."""

    def describe(added: registries.AddedRegistry) -> None:
        say(("Added ", "good"), f"{added.alias}, {added.url}.", " Its root matches." if added.verified else "")
        for note in added.notes:
            say(note)

    show(registries.add_registry(alias, url, root, mind=mind_path()), describe)


@registry.command("list", example="mindpack registry list")
def list_registries() -> None:
    """List your registries and the project's."""

    def marks(one: registries.KnownRegistry) -> str:
        facts = {"yours": one.own, "in mindpack.toml": one.in_project, "logged in": one.logged_in}
        return ", ".join(fact for fact, holds in facts.items() if holds)

    def describe(known: list[registries.KnownRegistry]) -> None:
        table((one.alias, one.url, one.root, marks(one)) for one in known)
        if not known:
            say("No registry is known here. Add one with: mindpack registry add ALIAS URL --root FINGERPRINT")

    show(registries.list_registries(mind=mind_path()), describe, key="registries")


@registry.command(example="mindpack registry remove team")
@click.argument("alias")
def remove(alias: str) -> None:
    """Forget a registry and its tokens."""
    removed = registries.remove_registry(alias, mind=mind_path())
    show(removed, lambda _: say(("Removed ", "good"), f"{alias}, {removed.url}"))


@registry.command(example="mindpack registry logout team")
@click.argument("alias")
def logout(alias: str) -> None:
    """Delete a registry's tokens from this machine."""
    show(registries.logout(alias, mind=mind_path()), lambda url: say(f"Logged out of {url}"), key="url")


@registry.command(example="mindpack registry reset team")
@click.argument("alias")
def reset(alias: str) -> None:
    """Forget the versions seen at a registry, after it was restored from a backup.

    This ends this machine's protection against a rollback to before now. Locks keep their pins.
    """
    url = registries.reset_registry(alias, mind=mind_path())
    show(url, lambda _: say(f"Forgot what this machine had seen at {url}"), key="url")


@command(example="mindpack login team\nmindpack login team < token.txt")
@click.argument("alias")
def login(alias: str) -> None:
    """Store a token for a registry, given by its alias or URL.

    The token comes from MINDPACK_TOKEN, a prompt, or standard input.
    """
    url = registries.registry_url(alias, mind=mind_path())
    if token := token_in_environment(url):
        say(f"Using MINDPACK_TOKEN for {url}", err=True)
    elif interactive():
        token = click.prompt(f"Token for {url}", hide_input=True, err=True)
    elif not sys.stdin.isatty():
        token = sys.stdin.buffer.read(8192).decode("utf-8-sig", "replace")
    if not token:
        raise UsageError("No token was given.", "Pipe it in, set MINDPACK_TOKEN, or run this in a terminal.")

    def describe(done: registries.LoggedIn) -> None:
        rights = f"reads, and publishes to '{done.namespace}'" if done.namespace else "only reads"
        until = f" It expires at {done.expires}." if done.expires else ""
        say(("Logged in ", "good"), brief(f"to {done.url}. The token {rights}.{until}", 400))

    show(registries.login(alias, token, mind=mind_path()), describe)


@command(example="mindpack search migrations")
@click.argument("text", nargs=-1)
@registry_option
@click.option("--limit", type=int, default=20, show_default=True, help="The most packs to list from each registry.")
def search(text: tuple[str, ...], registry: str | None, limit: int) -> None:
    """Find packs in your registries."""

    def describe(found: registries.Search) -> None:
        several = len({hit.registry for hit in found.results}) > 1
        table(
            (
                hit.name,
                f"{hit.version} at {hit.registry}" if several else hit.version,
                counts(hit.counts),
                brief(hit.description, 70),
            )
            for hit in found.results
        )
        if found.more or not found.results:
            say("There are more. Add a word, or raise --limit." if found.more else "No pack matches.")
        for note in found.notes:
            say(("warning: ", "warn"), note, err=True)

    show(registries.search_packs(" ".join(text), registry=registry, limit=limit, mind=mind_path()), describe)


@registry.command(example="mindpack key new next\nmindpack registry handover acme next --key default")
@click.argument("namespace")
@click.argument("successor", metavar="NEW_KEY")
@registry_option
@key_option
def handover(**given: Any) -> None:
    """Hand a namespace on to a new key, with a statement signed by its current one.

    NEW_KEY is the name of one of your keys, a public key's file, or its line.
    """

    def describe(done: HandedOver) -> None:
        say(("Handed over ", "good"), f"'{done.namespace}' from {done.previous} to {done.successor}")
        say("Sign its packs with the new key from now on. Clients follow by themselves.")

    show(with_passphrase(lambda phrase: hand_over(**given, passphrase=phrase, mind=mind_path())), describe)
