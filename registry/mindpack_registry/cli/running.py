"""Starting a registry, looking at it, and copying it."""

import shlex
from contextlib import closing
from pathlib import Path

import click
from msgspec import Struct

from mindpack import limits as pack_limits
from mindpack.clock import timestamp
from mindpack.errors import UsageError
from mindpack.terminal.command import command
from mindpack.terminal.output import say, show, table
from mindpack.text.display import count
from mindpack_registry import copies, limits, serving, upkeep
from mindpack_registry.cli.options import DEFAULT_DATA, FILE, FOLDER, data_option, opened
from mindpack_registry.registry import Registry, alias_of
from mindpack_registry.settings import Backends, Layout, Policy

_MOST_MIB = pack_limits.PACK_BYTES // pack_limits.MIB


class Started(Struct, frozen=True):
    data: str
    fingerprint: str
    #: Whether this run set the registry up. Only then is there a token.
    created: bool
    token: str | None
    #: The root key's file, as long as it is still in the data folder.
    root_key: str | None
    url: str | None
    public: bool


def _start(registry: Registry, url: str | None = None, public: bool = False) -> Started:
    issued = upkeep.set_up(registry)
    layout = registry.layout
    root_key = str(layout.root_key) if layout.root_key.exists() else None
    token = issued.token if issued else None
    return Started(str(layout.folder), registry.fingerprint, issued is not None, token, root_key, url, public)


def _describe(started: Started) -> None:
    data = "" if Path(started.data) == DEFAULT_DATA else f" --data {shlex.quote(started.data)}"
    if started.created:
        say(("Set up a registry", "good"), f" in {started.data}.")
    elif not started.url:
        say(f"There is a registry in {started.data} already.")
    if started.url:
        access = "public: anyone who can reach it can read it" if started.public else "private: reading needs a token"
        say("Serving ", (started.url, "id"), f" ({access}).")
    say("Root fingerprint: ", (started.fingerprint, "id"))
    if started.token:
        say(f"Token to sign in and install with ({limits.TOKEN_DAYS} days, shown only now): ", (started.token, "id"))
    if started.root_key:
        say()
        say(("Move the root key offline: ", "warn"), started.root_key)
        say("The server never needs it. You do, to rotate keys and to revoke, and it cannot be replaced if lost.")
    if started.created:
        say()
        say(("Next:", "bold"))
        alias = alias_of(started.fingerprint)
        steps = [
            (f"mindpack-registry token NAMESPACE{data}", "a token to publish with"),
            (f"mindpack registry add {alias} {started.url or 'URL'} --root {started.fingerprint}", ""),
            (f"mindpack login {alias}", "paste the token"),
            (f"mindpack publish FILE --registry {alias}", ""),
        ]
        for step, why in steps if started.url else [(f"mindpack-registry serve{data}", ""), *steps]:
            say(f"  {step}", (f"  # {why}" if why else "", "dim"))


@command(example="mindpack-registry serve --data registry-data --port 8750", mind=False)
@data_option
@click.option("--port", type=click.IntRange(0, 65535), default=8750, show_default=True, help="0 takes any free port.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The IP address to listen on.")
@click.option("--public", is_flag=True, help="Let anyone read. Writing still needs a token.")
@click.option("--tls-cert", type=FILE, help="Serve HTTPS with this certificate chain (PEM).")
@click.option("--tls-key", type=FILE, help="The certificate's private key (PEM).")
@click.option("--behind-proxy", is_flag=True, help="One proxy in front does the TLS; believe its X-Forwarded headers.")
@click.option("--workers", type=click.IntRange(1, 64), default=1, show_default=True, help="Processes.")
@click.option(
    "--max-upload", type=click.IntRange(1, _MOST_MIB), default=_MOST_MIB, show_default=True, help="MiB in one pack."
)
@click.option(
    "--write-limit",
    type=click.IntRange(1),
    default=limits.WRITES_A_MINUTE,
    show_default=True,
    help="Publishes, yanks and revocations a minute, for each token.",
)
@click.option(
    "--read-limit",
    type=click.IntRange(1),
    default=limits.READS_A_MINUTE,
    show_default=True,
    help="Pages and API reads a minute, for each address.",
)
def serve(
    data: Path,
    port: int,
    host: str,
    public: bool,
    tls_cert: Path | None,
    tls_key: Path | None,
    behind_proxy: bool,
    workers: int,
    max_upload: int,
    write_limit: int,
    read_limit: int,
) -> None:
    """Serve the registry. The first start sets it up."""
    policy = Policy(public, behind_proxy, max_upload * pack_limits.MIB, write_limit, read_limit)
    listener = serving.listener(host, port, tls_cert, tls_key, policy)
    with closing(Registry(data)) as registry:
        started = _start(registry, listener.url, public)
        upkeep.check_online_key(registry)
    show(started, _describe)
    serving.serve(data, listener, policy, workers)


@command(example="mindpack-registry init --database postgresql://db.example.com/packs --store s3://packs", mind=False)
@data_option
@click.option("--database", metavar="URL", help="Use PostgreSQL instead of SQLite.")
@click.option("--store", metavar="URL", help="Keep packs in s3://BUCKET/PREFIX instead of the folder.")
def init(data: Path, database: str | None, store: str | None) -> None:
    """Set a registry up without serving it."""
    layout = Layout(data)
    saved = layout.backends()
    wanted = Backends(database or saved.database, store or saved.store)
    if wanted != saved and (layout.sqlite.exists() or layout.config.exists()):
        raise UsageError(
            f"The registry in {data} has its database and store already.",
            f"If they have moved, edit {layout.config}. For a new registry, give --data another folder.",
        )
    with closing(Registry(data, backends=wanted)) as registry:
        started = _start(registry)
    if wanted != saved:
        layout.save(wanted)
    show(started, _describe)


@command(example="mindpack-registry fingerprint", mind=False)
@data_option
def fingerprint(data: Path) -> None:
    """Print the root fingerprint that `mindpack registry add` needs."""
    show(opened(data).fingerprint, say, key="fingerprint")


@command(example="mindpack-registry status", mind=False)
@data_option
def status(data: Path) -> None:
    """Show when each piece of metadata expires."""
    show_expiries(opened(data))


def show_expiries(registry: Registry) -> None:
    expiries = {role: timestamp(moment) for role, moment in upkeep.expiries(registry).items()}
    show(expiries, lambda _: table((role, f"valid until {time}") for role, time in expiries.items()), key="expires")


@command(example="mindpack-registry audit --limit 20", mind=False)
@data_option
@click.option("--limit", type=click.IntRange(1, 10**9), default=100, show_default=True, help="How many of the last.")
def audit(data: Path, limit: int) -> None:
    """Show who changed what, and the writes that were refused."""
    entries = upkeep.read_log(opened(data), limit)
    rows = [(one.time, one.actor, one.address, one.action, one.subject, one.detail) for one in entries]
    show(entries, lambda _: table(rows), key="entries")


@command(example="mindpack-registry mirror /srv/www/packs", mind=False)
@click.argument("folder", metavar="DIR", type=FOLDER)
@data_option
def mirror(folder: Path, data: Path) -> None:
    """Write or update a copy that any static host can serve.

    It asks for no token: whoever can read the folder can read every pack.
    """

    def describe(result: copies.Mirrored) -> None:
        say(("Mirrored ", "good"), f"{count(result.releases, 'release')} ({result.copied:,} new) in {result.path}.")
        say(f"It asks for no token, and is valid until {result.expires}. Run this again before then.")

    show(copies.mirror(opened(data), folder), describe)


@command(example="mindpack-registry backup backups/monday", mind=False)
@click.argument("folder", metavar="DIR", type=FOLDER)
@data_option
def backup(folder: Path, data: Path) -> None:
    """Copy a running registry into a new data folder."""

    def describe(result: copies.Copied) -> None:
        say(("Backed up ", "good"), f"{count(result.releases, 'release')} in {result.path}, with the online key.")
        say(f"To restore, run `mindpack-registry renew --data {shlex.quote(result.path)}` and serve that folder.")

    show(copies.back_up(opened(data), folder), describe)


@command(example="mindpack-registry check", mind=False)
@data_option
def check(data: Path) -> None:
    """Check that every release's file is whole and in its signed index."""
    checked = copies.check(opened(data))
    show(checked, lambda _: say(("All is in order: ", "good"), f"{count(checked, 'release')}."), key="releases")
