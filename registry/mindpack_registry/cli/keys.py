"""Renewing metadata, and rotating the registry's own keys."""

from pathlib import Path

import click

from mindpack.signing.keys import SigningKey
from mindpack.terminal.command import command
from mindpack.terminal.output import say, show
from mindpack_registry import licenses, upkeep
from mindpack_registry.cli.options import FILE, data_option, load_key, opened, root_key_option
from mindpack_registry.cli.running import show_expiries


@command(example="mindpack-registry renew --root-key /media/vault/root.key", mind=False)
@data_option
@click.option("--root-key", type=FILE, help="The root key's private file, to renew the root as well.")
def renew(data: Path, root_key: Path | None) -> None:
    """Sign all metadata afresh: after a restore, or to extend the root."""
    registry = opened(data)
    upkeep.renew(registry, load_key(root_key) if root_key else None)
    show_expiries(registry)


@command("rotate-root", example="mindpack-registry rotate-root --root-key root.key --new-key root-2.key", mind=False)
@data_option
@root_key_option
@click.option("--new-key", type=FILE, required=True, help="The new private key. It is made if the file is not there.")
def rotate_root(data: Path, root_key: Path, new_key: Path) -> None:
    """Replace the root key. Clients follow, and the fingerprint stays."""
    exists = new_key.exists()
    new = load_key(new_key) if exists else SigningKey.generate()
    upkeep.rotate_root(opened(data), load_key(root_key), new, None if exists else new_key)

    def describe(_: object) -> None:
        say(("The root key is now ", "good"), f"{new_key} ({new.public.fingerprint}). Keep it offline.")
        say(f"Clients follow by themselves, and the root fingerprint stays. Destroy {root_key}.")

    show({"key": new.public.fingerprint, "path": new_key}, describe)


@command("rotate-online-key", example="mindpack-registry rotate-online-key --root-key root.key", mind=False)
@data_option
@root_key_option
@click.option("--new-key", type=FILE, help="Use this private key instead of making one.")
def rotate_online_key(data: Path, root_key: Path, new_key: Path | None) -> None:
    """Replace the key that the server signs with."""
    new = load_key(new_key) if new_key else SigningKey.generate()
    registry = opened(data)
    path = upkeep.rotate_online_key(registry, load_key(root_key), new)
    stranded = licenses.stranded(registry)

    def describe(_: object) -> None:
        say(("The online key is now ", "good"), f"{path}. All metadata is signed with it, and clients follow.")
        say("If other servers share this database, copy the file to their online-keys folders. None needs a restart.")
        if stranded:
            say(("These licensed releases need an online key that is not here: ", "warn"), ", ".join(stranded))
            say("Put it back and run `renew`, or have their vendors publish the same files again.")

    show({"key": new.public.fingerprint, "path": path, "stranded": stranded}, describe)
