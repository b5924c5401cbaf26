"""Progress on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from mindpack.terminal.output import say
from mindpack.text.display import brief, inert


@contextmanager
def progress_bars(*, log: bool = False) -> Iterator[Callable[[str, int, int | None], None]]:
    """On a terminal, a bar for each stage. Elsewhere nothing or, with `log`, a line as each stage starts."""
    stages: dict[str, Any] = {}
    watched = sys.stderr.isatty()
    with ExitStack() as stack:

        @cache
        def display() -> Any:
            from rich import progress
            from rich.console import Console

            columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn()
            title = progress.TextColumn("{task.description}", markup=False)
            return stack.enter_context(progress.Progress(title, *columns, console=Console(stderr=True), transient=True))

        def advance(stage: str, done: int, total: int | None) -> None:
            if stage not in stages:
                stages[stage] = display().add_task(brief(inert(stage), 60), total=total) if watched else None
                if log and not watched:
                    say(f"{stage}...", err=True)
            if watched:
                display().update(stages[stage], completed=done, total=total)

        yield advance
