"""The option that names the hosts to write for."""

from collections.abc import Callable
from typing import Any

import click

target_option: Callable[[Any], Any] = click.option(
    "--target",
    "targets",
    metavar="TARGET",
    multiple=True,
    help="Write the files of agents-md, claude, cursor, copilot, gemini or skills from now on. Repeatable.",
)
