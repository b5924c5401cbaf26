"""The `mindpack` command. A family's module is imported only when one of its commands is run."""

from importlib import import_module

import click

from mindpack.terminal.command import Group

#: The sections of the help. In each, modules of this package and the commands that they define.
SECTIONS = {
    "A mind": {"records": "init list show add edit forget", "status": "status"},
    "Packs": {
        "export": "export",
        "verify": "verify inspect",
        "imports": "import remove",
        "conflicts": "conflicts resolve",
        "history": "log undo prune",
        "build": "build unpack diff",
    },
    "Keys": {"keys": "key trust"},
    "Registries": {
        "registries": "registry login search",
        "install": "install update outdated audit",
        "publish": "publish yank revoke",
        "propose": "propose",
    },
    "Agents": {
        "recall": "recall",
        "learning": "reflect feedback consolidate approve report",
        "connect": "connect disconnect",
        "mcp": "mcp",
        "sync": "ingest sync capsule",
        "procedure": "procedure",
    },
    "The failure-mode library": {"library": "library"},
    "Licensed packs": {"licensee": "license contribute"},
}
#: What most people need, which the help shows first and not again.
FIRST = ("install", "update", "add", "edit", "sync", "connect", "approve", "recall", "status", "build")
_MODULES = {name: module for part in SECTIONS.values() for module, names in part.items() for name in names.split()}


class _Root(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        members = vars(import_module(f"mindpack.cli.{_MODULES[cmd_name]}")).values()
        return next(member for member in members if isinstance(member, click.Command) and member.name == cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            guess = "".join(f" Did you mean '{name}'?" for name in get_close_matches(args[0].lower(), _MODULES, 1))
            ctx.fail(f"No such command {args[0]!r}.{guess}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rest = {title: " ".join(modules.values()).split() for title, modules in SECTIONS.items()}
        for title, names in {"Start here": FIRST, **rest}.items():
            commands = [self.get_command(ctx, name) for name in names if names is FIRST or name not in FIRST]
            with formatter.section(title):
                formatter.write_dl([(f"{found.name:11}", found.get_short_help_str(90)) for found in commands if found])


@click.group(
    "mindpack",
    cls=_Root,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    example="mindpack install acme/backend --target claude\nmindpack connect",
)
@click.version_option(package_name="mindpack")
def main() -> None:
    """Share what AI agents learn, as signed and versioned packs.

    Exit codes: 0 done, 1 failed, 2 usage, 3 signature, trust or licence, 4 conflict or drift, 5 screening.
    """
