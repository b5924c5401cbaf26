"""Front matter as hosts accept it, which is often not valid YAML, and the globs in it."""

import re
from typing import Any

_FRONT = re.compile(r"\A\s*---[ \t]*\r?\n((?:.*\n)*?)---[ \t]*\r?(?:\n|\Z)")
_KEY = re.compile(r"^([A-Za-z][\w-]*)[ \t]*:", re.M)
_PLAIN = re.compile(r" +(\w[^#\n]*?)[ \r]*\n")
_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,\n])+")
EVERYTHING = frozenset({"*", "**", "**/*", "**/**"})


class FrontMatter:
    """Each key is parsed by itself and only when asked for, so one bad line spoils no other."""

    def __init__(self, text: str) -> None:
        match = _FRONT.match(text)
        _, *parts = _KEY.split(match[1]) if match else [""]
        # Prose between two rules is not front matter.
        if match and match[1].strip() and not _KEY.match(re.sub(r"(?m)^#.*\n", "", match[1]).lstrip()):
            match, parts = None, []
        self._raw = {key.lower(): value for key, value in zip(parts[::2], parts[1::2], strict=True)}
        #: The front matter as it was written, and the rest of the text.
        self.head = match[0] if match else ""
        self.body = text[len(self.head) :]

    def raw(self, key: str) -> str:
        """The value as it was typed."""
        return self._raw.get(key.lower(), "").strip()

    def value(self, key: str) -> Any:
        """Text, a list or a mapping. What is not YAML comes back as it was typed."""
        raw = self._raw.get(key.lower(), "")
        if not raw.strip():
            return ""
        if plain := _PLAIN.fullmatch(raw):
            return plain[1]
        # YAML is slow to load, and most values are one line of words.
        import yaml

        try:
            return yaml.load(f"key: {raw}", yaml.BaseLoader)["key"]
        except (yaml.YAMLError, RecursionError, ValueError):
            return re.sub(r"\s#.*", "", raw).strip()

    def text(self, key: str) -> str:
        value = self.value(key)
        return storable(value.strip()) if isinstance(value, str) else ""

    def texts(self, key: str) -> tuple[str, ...]:
        value = self.value(key)
        items = value if isinstance(value, list) else [value]
        return tuple(storable(item.strip()) for item in items if isinstance(item, str) and item.strip())

    def says_yes(self, key: str) -> bool:
        return self.text(key).lower() in ("true", "yes", "on")

    def globs(self) -> tuple[str, ...]:
        """The paths that the file names, under any host's key."""
        found = []
        for value in map(self.value, ("globs", "applyTo", "paths", "fileMatchPattern")):
            if isinstance(value, str) and value.startswith("[") and value.endswith("]"):
                value = value[1:-1]
            for text in value if isinstance(value, list) else [value]:
                found += _GLOB.findall(storable(text)) if isinstance(text, str) else []
        globs = dict.fromkeys(glob.strip().removeprefix("- ").strip().strip("\"'") for glob in found)
        return tuple(glob for glob in globs if glob not in ("", "null", "~"))


def storable(text: str) -> str:
    """The text with U+FFFD for what an escape can spell but no record can hold: NUL, and half a surrogate pair."""
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return whole.replace("\0", "\ufffd")
