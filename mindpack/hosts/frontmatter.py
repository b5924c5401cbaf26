"""Front matter as hosts accept it, which is often not valid YAML, and the globs in it."""

import re
from typing import Any

from mindpack.records.scope import without_braces
from mindpack.records.text import storable

_FRONT = re.compile(r"\A\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|\Z)")
_KEY = re.compile(r"^([A-Za-z][\w-]*)[ \t]*:", re.M)
_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,\n])+")
_WRITABLE = re.compile(r"[\w*.][\w*?/.\[\]()@+$-]*")
_EVERYTHING = frozenset({"*", "**", "**/*", "**/**"})


class FrontMatter:
    """Each key is parsed by itself and only when asked for, so one bad line spoils no other."""

    def __init__(self, text: str) -> None:
        match = _FRONT.match(text)
        _, *parts = _KEY.split(match[1]) if match else [""]
        # Prose between two rules is not front matter.
        if match and match[1].strip() and not _KEY.match(re.sub(r"(?m)^#.*\n", "", match[1]).lstrip()):
            match, parts = None, []
        self._raw = {key.lower(): value for key, value in zip(parts[::2], parts[1::2], strict=True)}
        #: The rest of the text, at the same line numbers.
        self.body = "\n" * match[0].count("\n") + text[match.end() :] if match else text

    def value(self, key: str) -> Any:
        """Text, a list or a mapping. What is not YAML comes back as it was typed."""
        raw = self._raw.get(key.lower(), "")
        if not raw.strip():
            return ""
        import yaml

        try:
            return yaml.load(f"key: {raw}", yaml.BaseLoader)["key"]
        except (yaml.YAMLError, RecursionError, ValueError):
            return re.sub(r"\s#.*", "", raw).strip()

    def text(self, key: str) -> str:
        value = self.value(key)
        return storable(value.strip()) if isinstance(value, str) else ""

    def globs(self) -> tuple[str, ...]:
        """The paths that the file is limited to. One that is always on, or that matches everything, has none."""
        if self.text("alwaysApply").lower() in ("true", "yes", "on"):
            return ()
        found = []
        for value in map(self.value, ("globs", "applyTo", "paths", "fileMatchPattern")):
            if isinstance(value, str) and value.startswith("[") and value.endswith("]"):
                value = value[1:-1]
            for text in value if isinstance(value, list) else [value]:
                found += _GLOB.findall(storable(text)) if isinstance(text, str) else []
        globs = dict.fromkeys(glob.strip().removeprefix("- ").strip().strip("\"'") for glob in found)
        return () if _EVERYTHING & globs.keys() else tuple(glob for glob in globs if glob not in ("", "null", "~"))


def writable_globs(paths: tuple[str, ...]) -> tuple[str, ...]:
    """The globs without braces, since hosts split at commas. Nothing if any could be more than a glob to a host."""
    globs = without_braces(paths) or ()
    if all(_WRITABLE.fullmatch(glob) and "---" not in glob and glob not in _EVERYTHING for glob in globs):
        return tuple(sorted(set(globs)))
    return ()
