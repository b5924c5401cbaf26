"""Whether a trigger fires. The hook imports this before a tool runs, so it loads nothing but RE2 and `re`."""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import lru_cache

import re2

from mindpack.records import innocent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Protocol

    from mindpack.records.model import Trigger, Warning

    class Patterns(Protocol):
        """What firing needs of a `Trigger`."""

        @property
        def on(self) -> str: ...
        @property
        def paths(self) -> tuple[str, ...]: ...
        @property
        def match(self) -> str: ...
        @property
        def unless(self) -> str: ...


_GLOB_PARTS = r"\*\*/|\*\*|\[!?[^\]/\\\[]+\]|."
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def fires(trigger: Patterns, on: str, text: str, path: str | None = None) -> bool:
    """Whether the trigger fires for a command, for the text that an edit adds to `path`, or for a failure's output.

    `path` is relative to the project, with forward slashes. An example has none, and is taken to be in scope.
    `unless` excuses each match that it shares a line with. So `(?s)X.*` excuses all that follows an X, and `(?s).*X.*`
    the whole text. A pattern that RE2 refuses raises `re2.error`.
    """
    if trigger.on != on:
        return False
    if not trigger.match:
        return on == "edit" and bool(trigger.paths) and (path is None or covers(trigger.paths, path))
    data = _meant(on, text, sees_comments(trigger))
    pattern = compiled(trigger.match)
    if not pattern.search(data) or (on == "edit" and path is not None and not covers(trigger.paths, path)):
        return False
    if not trigger.unless:
        return True
    excuses = [found.span() for found in compiled(trigger.unless).finditer(data)]
    if not excuses:
        return True
    breaks = [-1, *(found.start() for found in re.finditer(b"\n", data)), len(data)]
    return any(not _shares_a_line(breaks, found.span(), excuses) for found in pattern.finditer(data))


def sees_comments(trigger: Patterns) -> bool:
    return trigger.on == "edit" and innocent.is_about_comments(trigger.match)


def stops(warning: Warning, trigger: Trigger) -> bool:
    """Whether this trigger's firing stops a call. Nothing stops an agent that no person has approved."""
    return warning.hard_constraint and not warning.draft and not trigger.advises


def included(globs: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(glob for glob in globs if not glob.startswith("!")) or ("**",)


@lru_cache(maxsize=256)
def covers(globs: tuple[str, ...], path: str) -> bool:
    """No globs cover any file, a folder covers all that is in it, and a glob after `!` takes files out.

    A test, a fixture or prose is covered only by a glob that itself names such files.
    """
    encoded = path.encode(errors="replace")

    def has(glob: str) -> bool:
        return bool(compiled(f"{glob_pattern(glob)}(?:/.*)?").fullmatch(encoded))

    matching = list(filter(has, included(globs)))
    if matching and any(has(glob[1:]) for glob in globs if glob.startswith("!")):
        return False
    if matching and innocent.is_innocent_path(path):
        return any(map(innocent.names_innocent_files, matching))
    return bool(matching)


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    return re2.compile(pattern.encode(errors="replace"), options)


@lru_cache(maxsize=8)
def _meant(on: str, text: str, with_comments: bool) -> bytes:
    return innocent.meant(on, text, with_comments).encode(errors="replace")


def _shares_a_line(breaks: list[int], span: tuple[int, int], others: list[tuple[int, int]]) -> bool:
    """`breaks` are where lines end, with one before the text. `others` are in order, and do not overlap."""
    first = breaks[bisect_left(breaks, span[0]) - 1] + 1
    last = breaks[bisect_left(breaks, max(span[0], span[1] - 1))]
    at = bisect_left(others, first + 1, key=lambda other: other[1])
    return at < len(others) and others[at][0] <= last


@lru_cache(maxsize=1024)
def glob_pattern(glob: str) -> str:
    """As in .gitignore, a name with no slash stands at any depth."""
    glob = glob.strip().replace("\\", "/").rstrip("/")
    parts = [] if "/" in glob else [_WILDCARDS["**/"]]
    depth = 0
    for part in re.findall(_GLOB_PARTS, glob.removeprefix("./").removeprefix("/")):
        if part == "{":
            depth += 1
            parts.append("(?:")
        elif part == "}" and depth:
            depth -= 1
            parts.append(")")
        elif part == "," and depth:
            parts.append("|")
        elif part.startswith("[") and len(part) > 1:
            parts.append(part.replace("[!", "[^"))
        else:
            parts.append(_WILDCARDS.get(part) or re2.escape(part))
    return f"(?is){''.join(parts)}{')' * depth}"


def problem_with(trigger: Patterns, firing: tuple[str, ...], quiet: tuple[str, ...]) -> str:
    """What is wrong with a trigger, given its examples, or "" if nothing is."""
    if trigger.paths and trigger.on != "edit":
        return "only a trigger on an edit can have 'paths'"
    if not trigger.match and (trigger.unless or not trigger.paths):
        return "it has no 'match'"
    patterns = [("match", trigger.match), ("unless", trigger.unless)]
    for name, pattern in patterns + [("paths", glob_pattern(glob)) for glob in trigger.paths]:
        try:
            if pattern and compiled(pattern).search(b"") and name != "paths":
                return f"its '{name}' matches even an empty text"
        except re2.error as error:
            return f"RE2 refuses its '{name}': {error.args[0].decode(errors='replace')[:200]}"
    for example in firing:
        if not fires(trigger, trigger.on, example):
            return f"it does not fire for {example[:200]!r}"
    for example in quiet:
        if fires(trigger, trigger.on, example):
            return f"it is not quiet for {example[:200]!r}"
    return ""
