"""mcp."""

from importlib.util import find_spec
from pathlib import Path

import click

from mindpack.errors import MindpackError, missing_extra
from mindpack.terminal.command import command, mind_path
from mindpack.terminal.output import say


@command(example="mindpack mcp\nmindpack mcp --mind .mind --allow-export")
@click.option("--lean", is_flag=True, help="Offer only the three tools that an agent needs beside the hooks.")
@click.option("--allow-export", is_flag=True, help="Let the agent sign packs with your key.")
@click.option("--key", metavar="NAME|FILE", help="The key for --allow-export. Default: your default key.")
@click.option(
    "--allow-strategy",
    "strategies",
    multiple=True,
    metavar="S",
    help="Let the agent import with take-pack, keep-both or merge too. Repeatable.",
)
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False),
    metavar="DIR",
    help="The folder that the agent's paths must stay in. Default: the one that holds the mind.",
)
def mcp(lean: bool, allow_export: bool, key: str | None, strategies: tuple[str, ...], project: str | None) -> None:
    """Serve the mind to an agent over standard input and output.

    The agent's host runs this command. An agent can recall, learn and import packs that you trust. It cannot change
    trust, waive a finding, approve a draft, release a held record or publish.
    """
    if find_spec("mcp") is None:
        raise missing_extra("mcp")
    from mindpack.keyring.home import find_home
    from mindpack.mcp.bounds import Bounds
    from mindpack.mcp.server import build_server
    from mindpack.mcp.session import Session
    from mindpack.merge.strategies import strategy_named
    from mindpack.store.folder import MindFolder

    folder, home = MindFolder.find(mind_path()), find_home(None)
    allowed = tuple(strategy_named(name).name for name in strategies)
    key = _signing_key(key, home) if allow_export else None
    bounds = Bounds(Path(project).absolute() if project else folder.project, home, allow_export, key, allowed)
    session = Session(folder, bounds)
    if folder.lockfile.exists():
        try:
            session.mind.catch_up()
        except MindpackError as error:
            say(f"The locked packs could not be installed. {error.message} {error.hint}", err=True)
    build_server(session, lean=lean).run("stdio")


def _signing_key(key: str | None, home: Path) -> str:
    """Settles the key now, so that a bad one is seen at once and no tool ever writes to the user's home."""
    from mindpack.keyring.keys import Keys
    from mindpack.keyring.manage import new_key

    keys = Keys(home)
    if not (chosen := key or keys.default_name()):
        made = new_key(home=home)
        say(f"You had no key, so one was made at {made.path}", err=True)
        chosen = made.name
    keys.load(chosen)
    return chosen
