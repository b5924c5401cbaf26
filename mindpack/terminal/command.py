"""What all commands share: --json, --mind, an example in the help, and one place where errors become exit codes."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import click

from mindpack import headroom
from mindpack.errors import MindpackError, StoreError, UsageError
from mindpack.files import PathLike
from mindpack.keyring.home import find_home
from mindpack.store.folder import MindFolder
from mindpack.terminal.output import print_json, say, wants_json

F = TypeVar("F", bound=Callable[..., Any])


def _keep(context: click.Context, parameter: click.Parameter, value: Any) -> None:
    if value:
        context.meta[str(parameter.name)] = value


def shared_options(*, mind: bool = True) -> list[click.Parameter]:
    """These work before or after the command's name."""
    json = click.Option(["--json"], is_flag=True, expose_value=False, callback=_keep, help="Print the result as JSON.")
    where = click.Option(
        ["--mind"],
        type=click.Path(file_okay=False),
        metavar="DIR",
        expose_value=False,
        callback=_keep,
        hidden=not mind,
        help="The mind's folder. Default: MINDPACK_MIND, or the nearest .mind/ upward.",
    )
    everywhere = click.Option(
        ["--global"],
        is_flag=True,
        expose_value=False,
        callback=_keep,
        hidden=not mind,
        help="Use your own mind, which is for every project.",
    )
    return [where, everywhere, json]


def mind_path() -> PathLike | None:
    """The mind that --mind or --global names."""
    given = click.get_current_context().meta
    if given.get("global") and given.get("mind"):
        raise UsageError("--global and --mind name different minds.", "Give one of them.")
    return MindFolder.of_user(find_home()) if given.get("global") else given.get("mind")


class _WithExample(click.Command):
    def __init__(self, *args: Any, example: str, mind: bool = True, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.example = example
        self.params += shared_options(mind=mind)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            formatter.write("".join(f"  {text}\n" for text in self.example.splitlines()))


class Command(_WithExample):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                # Bytes that are not UTF-8 arrive as lone surrogates, which no file of ours can hold.
                "".join(_texts(ctx.params.values())).encode()
            except UnicodeEncodeError:
                raise UsageError("An argument is not UTF-8 text.", "Check the terminal's encoding.") from None
            try:
                return super().invoke(ctx)
            except MemoryError:
                raise headroom.exhausted() from None
            except BrokenPipeError:
                raise
            except OSError as error:
                what = f"use {error.filename}" if error.filename else "write the output"
                raise StoreError(f"Cannot {what}: {error.strerror}.", "Check permissions and the free space.") from None
        except MindpackError as error:
            if wants_json():
                with suppress(OSError):
                    print_json(
                        {"error": {"code": error.code, "message": error.message, "hint": error.hint} | error.details}
                    )
            say(("error: ", "bad"), error.message, err=True)
            if error.hint:
                say(("hint: ", "warn"), error.hint, err=True)
            sys.exit(error.exit_code)


def _texts(values: Any) -> list[str]:
    flat = [item for value in values for item in (value if isinstance(value, tuple) else [value])]
    return [item for item in flat if isinstance(item, str)]


class Group(_WithExample, click.Group):
    """Its `.command(example=...)` makes commands like `command` does."""

    command_class = Command

    def main(self, *args: Any, **kwargs: Any) -> Any:
        # On Windows, click would otherwise expand `src/**` and `$HOME` inside a rule's text.
        return super().main(*args, windows_expand_args=False, **kwargs)


def command(name: str | None = None, *, example: str, mind: bool = True) -> Callable[[F], click.Command]:
    """`mind` is whether the command works on a mind, and so lists --mind in its help."""
    return click.command(name, cls=Command, example=example, mind=mind)


def group(name: str | None = None, *, example: str, mind: bool = True) -> Callable[[F], Group]:
    return click.group(name, cls=Group, example=example, mind=mind)


def options(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    """Several options as one decorator."""

    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply
