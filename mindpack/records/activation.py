"""When a document's author meant it to be read, in any host's way of saying it."""

import re
from pathlib import PurePosixPath

from mindpack.records.kinds import Data
from mindpack.text.frontmatter import EVERYTHING, FrontMatter

#: Files that a host loads for their folder and all below it.
FOLDER_FILES = re.compile(r"(?:agents|claude|gemini)(?:\.\w+)?\.md", re.IGNORECASE)
_HOST_FOLDERS = (".claude", ".cursor", ".github", ".gemini", ".codex", ".windsurf", ".kiro", ".agents")
#: Windsurf's `trigger` and Kiro's `inclusion`.
_MODES = {
    "always_on": "always",
    "always": "always",
    "model_decision": "on-request",
    "auto": "on-request",
    "manual": "manual",
}


def activation_of(front: FrontMatter, path: str) -> Data:
    """`activation`, `paths` and `when`, where the default would not do. `path` is from the source's root."""
    parts, name = PurePosixPath(path).parts, PurePosixPath(path).name.lower()
    said, globs = front.text("description"), front.globs()
    mode = _MODES.get((front.text("trigger") or front.text("inclusion")).lower(), "")
    opt_in = name.endswith((".mdc", ".instructions.md")) or bool(front.raw("alwaysApply"))
    if front.says_yes("disable-model-invocation") or name.endswith(".prompt.md") or "commands" in parts[:-1]:
        mode = "manual"
    elif front.says_yes("alwaysApply") or mode == "always":
        mode, globs = "", ()
    elif mode or globs:
        globs = () if EVERYTHING.intersection(globs) else globs
    elif said and not FOLDER_FILES.fullmatch(name) and (opt_in or ".claude/rules/" not in path):
        mode = "on-request"
    elif opt_in:
        mode = "manual"
    if folder := _folder_of(parts):
        globs = tuple(f"{folder}/{glob if '/' in glob else f'**/{glob}'}" for glob in globs) or (f"{folder}/**",)
    return {"activation": mode, "paths": globs, "when": (said,) if said and (mode or globs) else ()}


def _folder_of(parts: tuple[str, ...]) -> str:
    """The folder that a nested AGENTS.md or .cursor/rules is for."""
    for depth, part in enumerate(parts[:-1]):
        if part in _HOST_FOLDERS:
            return "/".join(parts[:depth])
    return "/".join(parts[:-1]) if FOLDER_FILES.fullmatch(parts[-1]) else ""
