"""The triggers in force in a project, from a cache that holds for as long as the files behind it are unchanged."""

from __future__ import annotations

import json
import os
from itertools import compress
from zlib import crc32

from mindpack.hook.actions import Action
from mindpack.hook.words import meets
from mindpack.records.innocent import meant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: Raised whenever the cache changes its form.
_FORMAT = 4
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
    def __init__(self, on: str, paths: list[str], row: list[Any]) -> None:
        self.on, self.paths = on, tuple(paths)
        self.rank, self.key, self.stops, self.with_comments, self.needs, self.match, self.unless = row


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

    def firing(self, actions: list[Action]) -> list[tuple[Watched, Action]]:
        """For each action, the gravest warning first."""
        near = {on: self._near(on, [one for one in actions if one.on == on]) for on in {one.on for one in actions}}
        if not any(near.values()):
            return []
        from mindpack.records.triggers import fires

        found = []
        for action in actions:
            texts = dict.fromkeys((action.text, action.around))
            fired: dict[str, bool] = {}
            for one in near[action.on]:
                if not fired.get(one.key) and all(fires(one, action.on, text, action.path) for text in texts):
                    fired[one.key] = one.stops
            found += [(warning, action) for warning in map(self.warning, fired, fired.values()) if warning]
        return found

    def _near(self, on: str, actions: list[Action]) -> list[_Trigger]:
        """The triggers whose words are somewhere in these actions."""
        groups = self._part(on)
        in_scope = meets("\n".join(f"{action.path}/" for action in actions), [needs for _, needs, _ in groups])
        triggers = [_Trigger(on, paths, row) for paths, _, rows in compress(groups, in_scope) for row in rows]
        near: list[_Trigger] = []
        for with_comments in {trigger.with_comments for trigger in triggers}:
            alike = [trigger for trigger in triggers if trigger.with_comments == with_comments]
            text = "\n".join(meant(on, action.text, with_comments) for action in actions)
            near += compress(alike, meets(text, [trigger.needs for trigger in alike]))
        return sorted(near, key=lambda trigger: trigger.rank)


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
