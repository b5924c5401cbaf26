"""What the commands share."""

from pathlib import Path

import click

from mindpack.keyring.home import find_home
from mindpack.keyring.keys import Keys
from mindpack.signing.keys import PassphraseError, SigningKey
from mindpack.terminal.output import interactive
from mindpack_registry.registry import Registry

DEFAULT_DATA = Path("registry-data")
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

data_option = click.option(
    "--data",
    type=FOLDER,
    default=DEFAULT_DATA,
    envvar="MINDPACK_REGISTRY_DATA",
    metavar="DIR",
    help=f"The registry's folder. Default: MINDPACK_REGISTRY_DATA, or ./{DEFAULT_DATA}.",
)
root_key_option = click.option("--root-key", type=FILE, required=True, help="The root key's private file.")


def opened(data: Path) -> Registry:
    """The registry, until the command ends."""
    registry = Registry.open(data)
    click.get_current_context().call_on_close(registry.close)
    return registry


def load_key(path: Path) -> SigningKey:
    keys = Keys(find_home())
    try:
        return keys.load(path)
    except PassphraseError:
        if not interactive():
            raise
        return keys.load(path, click.prompt(f"Passphrase for {path}", hide_input=True))
