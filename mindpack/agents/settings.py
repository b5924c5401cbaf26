"""A host's settings file, changed only where mindpack's own entries are."""

import json
import re
from pathlib import Path
from typing import Any

from mindpack import git
from mindpack.agents.hosts import PROGRAM, SERVER, Files, Host
from mindpack.errors import InputError
from mindpack.files import decode_text, read_bytes, touching, write_atomically
from mindpack.text.line_ends import saved_like

_NAME = "mindpack"
_OURS = re.compile(rf"{PROGRAM}(?: (?:gemini|cursor|copilot \w+))?(?:; exit 0)?")
#: One that a person wrote, with a path for instance, is theirs to keep.
_ANY_OF_OURS = re.compile(rf"\b{PROGRAM}\b")


class Settings:
    """JSON or TOML. It keeps the file's other settings, their order, its indent, its line ends and its BOM."""

    def __init__(self, path: Path) -> None:
        git.refuse_cloned_link(path)
        self.path = path
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file.", "Move it away.")
        self._bytes = read_bytes(path) if path.exists() else b""
        self._text = decode_text(self._bytes, path).replace("\r\n", "\n")
        self._data, self._before = self._parsed(), self._parsed()

    def _parsed(self) -> Any:
        try:
            if self.path.suffix == ".toml":
                import tomlkit

                return tomlkit.parse(self._text)
            data = json.loads(self._text) if self._text.strip() else {}
        except (ValueError, RecursionError) as error:
            hint = "Correct it, take out any comments in JSON, or set this host up by hand. Nothing was changed."
            raise InputError(f"{self.path} cannot be read: {error}.", hint) from None
        return self._checked(data, dict, "the whole file")

    def _checked(self, value: Any, shape: type, name: str) -> Any:
        if not isinstance(value, shape):
            what = "a list" if shape is list else "an object"
            raise InputError(f"{self.path}: {name} is not {what}.", "Correct it. Nothing was changed.")
        return value

    def _events(self) -> dict[str, Any]:
        events: dict[str, Any] = self._checked(self._data.get("hooks", {}), dict, "'hooks'")
        return events

    def add_hooks(self, host: Host) -> None:
        """An entry that is there keeps its place, by which Codex remembers its approval."""
        if host.hooks_version:
            self._data.setdefault("version", host.hooks_version)
        events = self._data["hooks"] = self._events()
        for event in host.events:
            entries = self._checked(events.setdefault(event, []), list, f"'hooks.{event}'")
            if not _ANY_OF_OURS.search(json.dumps(entries)):
                entries.append(host.hook(event))

    def remove_hooks(self, host: Host) -> None:
        events = self._events()
        for event, entries in list(events.items()):
            if isinstance(entries, list) and (kept := _without_ours(entries)) != entries:
                events[event] = kept
                if not kept:
                    del events[event]
                if not events:
                    del self._data["hooks"]
        if self.is_changed and host.hooks_version and self._data.keys() == {"version"}:
            self._data.clear()

    def _servers(self, files: Files) -> Any:
        return self._checked(self._data.get(files.servers_key, {}), dict, f"'{files.servers_key}'")

    def add_server(self, files: Files) -> bool:
        """Returns False if the user has set up the server in a way of their own, which stays."""
        if _NAME in (servers := self._servers(files)):
            return _is_our_server(servers[_NAME])
        if servers:
            servers[_NAME] = files.server_extras | SERVER
        else:
            self._data[files.servers_key] = {_NAME: files.server_extras | SERVER}
        return True

    def remove_server(self, files: Files) -> None:
        if _is_our_server((servers := self._servers(files)).get(_NAME)):
            del servers[_NAME]
            if not self._servers(files):
                self._data.pop(files.servers_key, None)

    @property
    def is_changed(self) -> bool:
        return json.dumps(self._data, default=str) != json.dumps(self._before, default=str)

    def save(self) -> str:
        """Returns "created", "updated", "deleted" or "unchanged"."""
        if not self.is_changed:
            return "unchanged"
        if self.path.suffix == ".toml":
            text = self._data.as_string().rstrip("\n") + "\n"
        else:
            indent = re.search(r"\n([ \t]+)", self._text)
            text = json.dumps(self._data, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
        if text.strip() in ("", "{}") and not self.path.is_symlink():
            with touching(self.path, "delete"):
                self.path.unlink()
            return "deleted"
        write_atomically(self.path, saved_like(text.encode(errors="backslashreplace"), self._bytes))
        return "updated" if self._bytes else "created"


def _is_our_server(entry: Any) -> bool:
    return isinstance(entry, dict) and all(entry.get(key) == value for key, value in SERVER.items())


def _without_ours(entries: list[Any]) -> list[Any]:
    """An entry is a hook, or a group of them."""
    kept = []
    for entry in entries:
        if not isinstance(entry, dict):
            kept.append(entry)
        elif isinstance(inner := entry.get("hooks"), list) and inner:
            if others := _without_ours(inner):
                kept.append(entry | {"hooks": others})
        elif not _OURS.fullmatch(str(entry.get("command") or entry.get("bash"))):
            kept.append(entry)
    return kept
