"""Showing a person what they are about to vouch for."""

import sys
from contextlib import nullcontext, redirect_stdout

import click

from mindpack.cli.views import say_difference, say_field, say_fields, say_files, say_findings, say_runnable
from mindpack.install.results import VouchReview
from mindpack.records.kinds import LAYOUT, kind_named
from mindpack.records.model import SKILL_FILE
from mindpack.terminal.output import say, wants_json
from mindpack.text.display import brief


def review(found: VouchReview, *, ask: bool) -> bool:
    """Where there is no terminal to ask at, the flag is the answer."""
    with redirect_stdout(sys.stderr) if wants_json() else nullcontext():
        _show(found)
    return not (ask and sys.stdin.isatty()) or click.confirm(f"Vouch for {found.name} with your own key?", err=True)


def _show(found: VouchReview) -> None:
    since = f", and these are its changes since {found.previous}" if found.previous else ", and this is what it holds"
    say((f"{found.name} {found.version}", "bold"), f" from {found.source}\nNobody whom you trust has signed it{since}.")
    for change in found.changes:
        say((f"{change.change} {change.kind} ", "warn"), (change.id, "id"), f"  {brief(change.title, 80)}")
        if change.change == "changed":
            for name, value in change.after.items():
                say_difference(name, {"before": change.before[name], "after": value})
        elif change.change == "added":
            hidden = (*LAYOUT, *kind_named(change.kind).core[:2], "files")
            say_fields({name: value for name, value in change.after.items() if name not in hidden})
            if files := change.after.get("files"):
                say_field("files", ", ".join(file.path for file in files))
                say_files([file for file in files if file.path == SKILL_FILE])
    say_fields({"requires": "\n".join(found.requires), "overrides": "\n".join(found.overrides)})
    say_runnable(found.runnable)
    say_findings(found.findings)
