"""What the hook remembers of one conversation, as a folder of marks. It holds no prompt, command or edit.

A host may run several hooks at once. Making a file that must not exist settles which of them was first.
"""

from __future__ import annotations

import os
import time
from zlib import crc32

from mindpack.agents.activity import Activity

_KEPT_SECONDS = 30 * 86_400


def digest(*parts: str | None) -> str:
    """Enough to tell one conversation's calls apart, and too little to get one back from."""
    return f"{crc32(chr(0).join(map(str, parts)).encode(errors='replace')):08x}"


class Conversation:
    def __init__(self, activity: Activity, name: str) -> None:
        self._activity = activity
        self._name = os.path.join("conversations", "".join(filter(str.isalnum, name))[-100:] or "unnamed")

    def _path(self, mark: str = "") -> str:
        return os.path.join(self._activity.folder, self._name, mark)

    def claim(self, mark: str, value: str = "") -> bool:
        """Sets a mark, and returns whether it is new."""
        try:
            self._activity.write(os.path.join(self._name, mark), value, os.O_EXCL)
        except FileExistsError:
            return False
        return True

    def is_first(self, mark: str, event_id: str) -> bool:
        """Whether this event is the first to set the mark, or is that one delivered again."""
        if self.claim(mark, f"{event_id}\n"):
            return True
        with open(self._path(mark), encoding="utf-8") as file:
            value = file.read()
        # It is empty while the other delivery is writing it.
        return bool(event_id) and value in ("", f"{event_id}\n")

    def take(self, prefix: str) -> list[str]:
        """Removes the marks that start so, and returns their values."""
        taken = []
        for mark in sorted(os.listdir(self._path())) if os.path.isdir(self._path()) else ():
            if mark.startswith(prefix):
                try:
                    with open(self._path(mark), encoding="utf-8") as file:
                        value = file.read()
                    os.unlink(self._path(mark))
                except FileNotFoundError:
                    continue
                taken.append(value)
        return taken


def sweep(activity: Activity) -> None:
    """Forgets the conversations that have long been over."""
    from shutil import rmtree

    folder = os.path.join(activity.folder, "conversations")
    if os.path.isdir(folder):
        activity.check(folder)
        for entry in list(os.scandir(folder)):
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                rmtree(entry.path, ignore_errors=True)
