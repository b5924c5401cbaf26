"""The `mindpack-registry` command."""

import click

from mindpack.terminal.command import Group
from mindpack_registry.cli import access, keys, running

SECTIONS = {
    "Running": [running.serve, running.init, running.fingerprint, running.status, running.audit],
    "Tokens and publishers": [
        access.token,
        access.list_tokens,
        access.revoke_token,
        access.reset_key,
        access.revoke,
        access.revoke_key,
    ],
    "The registry's keys": [keys.renew, keys.rotate_root, keys.rotate_online_key],
    "Copies": [running.mirror, running.backup, running.check],
}


class _Root(Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{found.name:17}", found.get_short_help_str(90)) for found in commands])


@click.group(
    "mindpack-registry",
    cls=_Root,
    commands=[command for commands in SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    example="mindpack-registry serve --data registry-data\nmindpack-registry token acme --data registry-data",
    mind=False,
)
@click.version_option(package_name="mindpack")
def main() -> None:
    """Run a registry of signed mindpacks for your team."""
