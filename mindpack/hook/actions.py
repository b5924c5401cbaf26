"""What a tool's call would do: the command that it runs, and the text that it adds to each file.

Calls are told apart by their arguments, which differ less between hosts than the tools' names do.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator

from mindpack.hook.events import MOST_BYTES, first_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NEW = ("new_string", "new_str", "new_source")
_WHOLE = ("content", "contents", "file_text")
_WORD = r"""("[^"]+"|'[^']+'|[^\s;&|<>]+)"""
_HEREDOC = r"""<<-?\s*\\?['"]?(\w+)"""
_TARGET = rf"(?:(?<![\d&>])>>?\s*|\btee\s+(?:-a\s+)?){_WORD}"
_ECHOED = rf"""\b(?:echo|printf)\s+(?:-[en]+\s+)?('[^']*'|"(?:[^"\\]|\\.)*")\s*(?:\|\s*)?{_TARGET}"""


class Action:
    def __init__(self, on: str, text: str, path: str | None = None, around: str = "") -> None:
        self.on, self.text, self.path = on, text, path
        #: An edit's text with the lines that it keeps. They can show that what it adds is no mistake.
        self.around = around or text


def actions_of(arguments: dict[str, Any], project: str) -> list[Action]:
    if path := first_text(arguments, "file_path", "path", "notebook_path"):
        changes = [(path, old, new) for old, new in _replacements(arguments, path)]
        return [_edit(*change, project) for change in changes]
    command = first_text(arguments, "command", "input", "patch")
    changes = list(_patched(command)) if "*** Begin Patch" in command else []
    if command.lstrip().startswith("*** Begin Patch") or not command:
        return [_edit(*change, project) for change in changes]
    runs = re.sub(r"(?s)\*\*\* Begin Patch.*\*\*\* End Patch", "", command) if changes else command
    return [Action("command", runs), *(_edit(*change, project) for change in (*changes, *_written(runs)))]


def _replacements(arguments: dict[str, Any], path: str) -> Iterator[tuple[str, str]]:
    several = arguments.get("edits")
    for edit in several if isinstance(several, list) else [arguments]:
        if isinstance(edit, dict) and any(key in edit for key in _NEW):
            yield first_text(edit, "old_string", "old_str"), first_text(edit, *_NEW)
    if any(key in arguments for key in _WHOLE):
        yield _content(path), first_text(arguments, *_WHOLE)


def _patched(patch: str) -> Iterator[tuple[str, str, str]]:
    """The path, and the text before and after, for each file of a patch in the form that Codex uses."""
    parts = re.split(r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.*)\n", patch)
    for path, body in zip(parts[1::2], parts[2::2], strict=True):
        lines = body.splitlines()
        if body.startswith("*** Move to: "):
            path = lines[0].removeprefix("*** Move to: ")
        old, new = ("\n".join(line[1:] for line in lines if line[:1] in marks) for marks in (" -", " +"))
        yield path.strip(), old, new


def _written(command: str) -> Iterator[tuple[str, str, str]]:
    """What a shell command plainly writes to files, with `cat`, `tee`, `echo` or `printf`."""
    if ">" not in command and "tee" not in command:
        return
    lines = iter(command.splitlines() if "<<" in command else ())
    for line in lines:
        if start := re.search(_HEREDOC, line):
            body = "\n".join(iter(lambda: next(lines, start[1]), start[1]))
            if re.search(r"\b(?:cat|tee)\b", line) and (target := re.search(_TARGET, line)):
                path = target[1].strip("'\"")
                yield path, _content(path), body
    if "echo" in command or "printf" in command:
        for text, target in re.findall(_ECHOED, command):
            yield target.strip("'\""), "", text[1:-1].replace("\\n", "\n")


def _content(path: str) -> str:
    # Reading a named pipe would never return.
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read(MOST_BYTES)


def _edit(path: str, old: str, new: str, project: str) -> Action:
    """A line that was there, however it was indented, is not added."""
    had, added = Counter(map(str.strip, old.splitlines())), []
    for line in new.splitlines() if had else [new]:
        if had[line.strip()] > 0:
            had[line.strip()] -= 1
        else:
            added.append(line)
    path = path.encode(errors="replace").decode().replace("\0", "?")
    whole, inside = os.path.realpath(path), os.path.join(os.path.realpath(project), "")
    name = whole.removeprefix(inside) if whole.startswith(inside) else os.path.basename(whole)
    return Action("edit", "\n".join(added), name.replace(os.sep, "/"), new)
