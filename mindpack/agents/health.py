"""Whether the hooks are set up, and whether a host has really run them."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct, field

from mindpack.agents.activity import Activity
from mindpack.agents.hosts import HOSTS, PROGRAM
from mindpack.clock import timestamp
from mindpack.host_homes import user_file
from mindpack.store.folder import MindFolder


class HostHooks(Struct, frozen=True):
    host: str
    #: Whether the project's settings or the user's name the hook. A plugin's does not show here.
    configured: bool
    #: When it last ran the hook on this mind, or "" if it never has.
    last_ran: str


class Hooks(Struct, frozen=True):
    hosts: list[HostHooks] = field(default_factory=list)
    #: The last thing that kept the hook from its work since a conversation started well, and when.
    problem: str = ""
    problem_time: str = ""


def hooks_status(folder: MindFolder) -> Hooks:
    activity, hosts = Activity(str(folder.path)), []
    for host in HOSTS:
        configured = any(
            PROGRAM in _text(path) for path in (folder.project / host.project.hooks, user_file(host.user.hooks))
        )
        if (last_ran := _time(activity.last_event(host.name))) or configured:
            hosts.append(HostHooks(host.name, configured, last_ran))
    problem = _text(Path(activity.problem))
    return Hooks(hosts, problem, _time(activity.problem) if problem else "")


def hooks_lines(hooks: Hooks) -> list[str]:
    """The status for a person. There are no lines if no host is connected."""
    lines, rows = [], {host.name: host for host in HOSTS}
    for one in hooks.hosts:
        host = rows[one.host]
        if one.last_ran:
            lines.append(f"Hooks in {host.title} last ran at {one.last_ran}.")
        else:
            lines.append(f"Hooks in {host.title} are set up, and have never run here. {host.asks}")
    if hooks.problem:
        lines.append(f"The hook checked nothing at {hooks.problem_time}: {hooks.problem}")
    return lines


def _text(path: Path) -> str:
    with suppress(OSError):
        if path.is_file():
            return path.read_text("utf-8", errors="replace")
    return ""


def _time(path: str) -> str:
    return timestamp(datetime.fromtimestamp(os.path.getmtime(path), UTC)) if os.path.exists(path) else ""
