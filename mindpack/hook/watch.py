"""The triggers in force in a project, from a cache that holds for as long as the files behind it are unchanged."""

from __future__ import annotations

import json
import os
from zlib import crc32

from mindpack.hook.actions import Action

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: Raised whenever the cache changes its form.
_FORMAT = 3
#: What the user's own folder is found by.
_VARIABLES = ("MINDPACK_HOME", "HOME", "XDG_DATA_HOME", "LOCALAPPDATA")


class Place:
    """A mind, and the checkout that it is used from."""

    def __init__(self, mind: str, project: str) -> None:
        self.mind, self.project = mind, project
        self.cache = os.path.join(mind, ".mindpack", "cache", f"triggers-{crc32(os.fsencode(project)):08x}.jsonl")
        self.key = [_FORMAT, mind, project, *map(os.environ.get, _VARIABLES)]


class Watched:
    """A warning that has triggers, and whether one that fired stops the call."""

    def __init__(self, key: str, stops: bool, text: str) -> None:
        self.key, self.stops, self.text = key, stops, text


class _Trigger:
    def __init__(self, on: str, paths: list[str], match: str, unless: str) -> None:
        self.on, self.paths, self.match, self.unless = on, tuple(paths), match, unless


class Watch:
    """The cache has a line of JSON for each of these parts, so that an event decodes only what it needs."""

    PARTS = ("sources", "command", "edit", "error", "warnings")

    def __init__(self, place: Place, cache: bytes) -> None:
        self.place = place
        self._lines = dict(zip(self.PARTS, cache.split(b"\n"), strict=True))
        self._parts: dict[str, Any] = {}
        #: Each as a pack's name, a space and a version.
        self.revoked: list[str] = self._part("sources")["revoked"]

    def _part(self, name: str) -> Any:
        if name not in self._parts:
            self._parts[name] = json.loads(self._lines[name])
        return self._parts[name]

    def is_current(self) -> bool:
        key, files = self._part("sources")["key"], self._part("sources")["files"]
        return key == self.place.key and self.place.mind in files and all(stamp(path) == files[path] for path in files)

    def warning(self, key: str, stops: bool = False) -> Watched | None:
        return Watched(key, stops, text) if (text := self._part("warnings").get(key)) else None

    def firing(self, action: Action) -> list[Watched]:
        """The gravest first."""
        text, path = Words(action.text), Words(f"{action.path}/")
        near = [
            (key, stops, _Trigger(action.on, *patterns))
            for key, stops, path_needs, needs, *patterns in self._part(action.on)
            if path.meet(path_needs) and text.meet(needs)
        ]
        if not near:
            return []
        from mindpack.records.triggers import fires

        texts = dict.fromkeys((action.text, action.around))
        fired: dict[str, bool] = {}
        for key, stops, trigger in near:
            if not fired.get(key) and all(fires(trigger, action.on, text, action.path) for text in texts):
                fired[key] = stops
        return list(filter(None, map(self.warning, fired, fired.values())))


class Words(dict[str, bool]):
    """Whether a text holds each word, looked for once."""

    def __init__(self, text: str) -> None:
        self._text = " ".join(set(text.casefold().split()))

    def __missing__(self, word: str) -> bool:
        found = self[word] = word in self._text
        return found

    def meet(self, needs: str | list[Any]) -> bool:
        """`literals.py` has the form of `needs`."""
        if isinstance(needs, str):
            return self[needs]
        return (all if needs[0] == "all" else any)(map(self.meet, needs[1:]))


def stamp(path: str) -> list[int]:
    """A clone cannot bring a cache that passes for current, since it cannot know these."""
    try:
        status = os.stat(path)
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def current_watch() -> Watch | None:
    """For the working folder. None if neither it nor the user has a mind."""
    if (place := _likely_place()) and (watch := _cached(place)):
        return watch
    if (place := find_place()) is None:
        return None
    if watch := _cached(place):
        return watch
    from mindpack.hook.lookup import gather

    return Watch(place, gather(place.cache, place.key, stamp, Watch.PARTS))


def find_place() -> Place | None:
    from mindpack.hook.lookup import find_folder

    folder, project = find_folder()
    return Place(str(folder.path), str(project)) if folder.exists() or folder.settings.exists() else None


def _cached(place: Place) -> Watch | None:
    try:
        with open(place.cache, "rb") as file:
            cache, _, check = file.read().rpartition(b"\n")
        watch = Watch(place, cache)
        return watch if int(check) == crc32(cache) and watch.is_current() else None
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None


def _likely_place() -> Place | None:
    """A quick guess at `find_place`. A cache is written only where that leads, so a wrong guess finds none."""
    if named := os.environ.get("MINDPACK_MIND"):
        return Place(os.path.abspath(named), os.path.dirname(os.path.abspath(named)))
    folder = os.getcwd()
    while True:
        if os.path.isdir(mind := os.path.join(folder, ".mind")):
            return Place(mind, folder)
        if os.path.isfile(link := os.path.join(folder, ".git")):
            with open(link, encoding="utf-8", errors="replace") as file:
                shared = os.path.join(folder, file.read(4096).removeprefix("gitdir:").strip(), "../../../.mind")
            return Place(os.path.normpath(shared), folder)
        above = os.path.dirname(folder)
        if above == folder or any(os.path.lexists(os.path.join(folder, name)) for name in (".git", "mindpack.toml")):
            return None
        folder = above
