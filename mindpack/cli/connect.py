"""connect and disconnect."""

import os

import click

from mindpack.agents import connect as hosts
from mindpack.errors import UsageError
from mindpack.terminal.command import command, mind_path
from mindpack.terminal.output import say, show, table

_HOSTS = "claude, codex, gemini, cursor or copilot. Repeatable."


@command(example="mindpack connect\nmindpack connect --host claude --host codex\nmindpack connect --global")
@click.option("--host", "names", multiple=True, metavar="HOST", help=f"{_HOSTS} Default: those that are found here.")
@click.option("--plugin", metavar="DIR", help="Write a plugin for Claude Code and Codex there, and change no settings.")
def connect(names: tuple[str, ...], plugin: str | None) -> None:
    """Have an agent warned before a known mistake, and learn from corrections.

    It adds hooks and a small MCP server to the hosts' settings in the project, or with --global to your own.
    """
    if plugin and names:
        raise UsageError("A plugin is for Claude Code and Codex alike.", "Leave out --host.")
    show(hosts.write_plugin(plugin) if plugin else hosts.connect(names, mind=mind_path()), _describe)


@command(example="mindpack disconnect\nmindpack disconnect --host codex")
@click.option("--host", "names", multiple=True, metavar="HOST", help=f"{_HOSTS} Default: all.")
def disconnect(names: tuple[str, ...]) -> None:
    """Take out the hooks and the server that `connect` added."""
    show(hosts.disconnect(names, mind=mind_path()), _describe)


def _describe(done: hosts.Connection) -> None:
    here = os.path.join(os.getcwd(), "")
    changed = [(action, path.removeprefix(here)) for path, action in done.files.items() if action != "unchanged"]
    table(changed)
    if not changed:
        say("Nothing to change.")
    for note in done.notes:
        say(note)
