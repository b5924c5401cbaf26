"""Setting up the hooks and the MCP server in the hosts' own settings, or as a plugin."""

import json
import shutil
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from msgspec import Struct

from mindpack.agents.hosts import CLAUDE, CODEX, HOSTS, PROGRAM, SERVER, Files, Host, hosts_named
from mindpack.agents.settings import Settings
from mindpack.errors import InputError, UsageError, missing_extra
from mindpack.files import PathLike, read_bytes, real, write_atomically
from mindpack.host_homes import user_file
from mindpack.keyring.home import find_home
from mindpack.several import Several, several
from mindpack.store.folder import MindFolder

_ABOUT = "Warns an agent before a known mistake, and drafts what it learns for the team."


class Connection(Struct, frozen=True):
    hosts: list[str]
    #: "created", "updated", "deleted" or "unchanged", by path.
    files: dict[str, str]
    #: What each host will ask the user to approve, and what else to know.
    notes: list[str]


def connect(
    hosts: Several[str] = (), *, mind: PathLike | None = None, everywhere: bool = False, home: PathLike | None = None
) -> Connection:
    """Sets up the hooks and the lean MCP server, and makes the mind if need be. Other settings stay as they are.

    With no `hosts`, it takes those that the project or this machine has. `everywhere` is for all of a user's projects.
    """
    folder = MindFolder.of_user(find_home(home)) if everywhere else MindFolder.find(mind)
    chosen = hosts_named(several(hosts)) or [host for host in HOSTS if _is_in_use(host, folder)]
    if not chosen:
        raise UsageError("No agent's host was found here.", "Name one, as in: mindpack connect --host claude")
    notes = []

    def add(host: Host, files: Files, hooks: Settings, servers: Settings) -> None:
        hooks.add_hooks(host)
        if not servers.add_server(files):
            notes.append(f"{servers.path} has a mindpack server of your own, which stays as it is.")
        untested = "" if host.is_tested else " This set-up follows its documentation, and has not been run."
        notes.append(f"{host.title}: {host.asks}{untested}")

    changed = _change(folder, chosen, add)
    if not folder.exists():
        folder.create()
    return Connection([host.name for host in chosen], changed, notes + _what_is_missing())


def disconnect(
    hosts: Several[str] = (), *, mind: PathLike | None = None, everywhere: bool = False, home: PathLike | None = None
) -> Connection:
    """Takes out what `connect` added, for these hosts or for all. The mind stays."""
    folder = MindFolder.of_user(find_home(home)) if everywhere else MindFolder.find(mind)
    chosen = hosts_named(several(hosts)) or [host for host in HOSTS if _mentions_us(host, folder)]

    def remove(host: Host, files: Files, hooks: Settings, servers: Settings) -> None:
        hooks.remove_hooks(host)
        servers.remove_server(files)

    return Connection([host.name for host in chosen], _change(folder, chosen, remove), [])


def _places(host: Host, folder: MindFolder) -> tuple[Files, Path, Path]:
    if folder.is_global:
        return host.user, user_file(host.user.hooks), user_file(host.user.servers)
    return host.project, folder.project / host.project.hooks, folder.project / host.project.servers


def _is_in_use(host: Host, folder: MindFolder) -> bool:
    return _places(host, folder)[1].parent.is_dir() or shutil.which(host.name) is not None


def _mentions_us(host: Host, folder: MindFolder) -> bool:
    return any(path.is_file() and b"mindpack" in read_bytes(path) for path in _places(host, folder)[1:])


def _change(
    folder: MindFolder, hosts: list[Host], edit: Callable[[Host, Files, Settings, Settings], None]
) -> dict[str, str]:
    """Every file is read and edited before any is written, so a faulty one changes nothing."""
    opened: dict[Path, Settings] = {}
    for host in hosts:
        files, *paths = _places(host, folder)
        for path in paths:
            opened.setdefault(real(path), Settings(path))
        edit(host, files, *(opened[real(path)] for path in paths))
    return {str(settings.path): settings.save() for settings in opened.values()}


def _what_is_missing() -> list[str]:
    notes = []
    if shutil.which(PROGRAM) is None:
        notes.append(f"{PROGRAM} is not on PATH. A host can run it only once it is.")
    if find_spec("mcp") is None:
        error = missing_extra("mcp")
        notes.append(f"The hooks work, but the server does not yet. {error.message} {error.hint}")
    return notes


def write_plugin(folder: PathLike) -> Connection:
    """Writes the same hooks and server as a marketplace of one plugin, for Claude Code and Codex."""
    from importlib.metadata import version

    root, maker = Path(folder).absolute(), {"name": "mindpack"}
    listed = maker | {"description": _ABOUT}
    hooks = {event: [host.hook(event)] for host in (CLAUDE, CODEX) for event in host.events}
    contents = {
        ".claude-plugin/marketplace.json": listed
        | {"owner": maker, "plugins": [listed | {"source": "./plugins/mindpack"}]},
        "plugins/mindpack/.claude-plugin/plugin.json": listed | {"version": version("mindpack"), "author": maker},
        "plugins/mindpack/hooks/hooks.json": {"hooks": hooks},
        "plugins/mindpack/.mcp.json": {"mcpServers": {"mindpack": SERVER}},
    }
    wanted = {root / name: json.dumps(data, indent=2).encode() + b"\n" for name, data in contents.items()}
    market = next(iter(wanted))
    if market.exists() and read_bytes(market).replace(b"\r\n", b"\n") != wanted[market]:
        raise InputError(f"{market} is another marketplace's.", "Name an empty folder.")
    files = {}
    for path, data in wanted.items():
        files[str(path)] = "created" if not path.exists() else "unchanged" if read_bytes(path) == data else "updated"
        write_atomically(path, data)
    notes = [
        f"Claude Code: claude plugin marketplace add {root}, then claude plugin install mindpack@mindpack",
        f"Codex: codex plugin marketplace add {root}, then codex plugin add mindpack@mindpack, and review its hooks",
    ]
    return Connection([CLAUDE.name, CODEX.name], files, notes + _what_is_missing())
