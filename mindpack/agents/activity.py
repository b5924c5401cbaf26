"""What the hook notes in a mind: when each host last ran it, its last problem, and which warnings fired.

The hook imports this before every tool, so it uses plain paths.
"""

import json
import os
import time

STOPPED, WENT_ON, ADVISED = "stopped", "went-on", "advised"


class Activity:
    def __init__(self, mind: str) -> None:
        self._mind = mind
        self.folder = os.path.join(mind, ".mindpack", "hooks")
        self.firings = os.path.join(self.folder, "fired.jsonl")
        self.problem = os.path.join(self.folder, "problem")

    def last_event(self, host: str) -> str:
        """The file whose time is that of the host's last event."""
        return os.path.join(self.folder, f"ran-{host}")

    def note_event(self, host: str) -> None:
        self.write(self.last_event(host), "\n")

    def note_problem(self, problem: str) -> None:
        self.write(self.problem, problem)

    def clear_problem(self) -> None:
        if os.path.exists(self.problem):
            self.write(self.problem, "")

    def note_firing(self, warning: str, outcome: str, case: str) -> None:
        """`case` is the same for all the tries at one file, or at commands, in one conversation."""
        line = {"time": int(time.time()), "warning": warning, "outcome": outcome, "case": case}
        self.write(self.firings, json.dumps(line) + "\n", os.O_APPEND)

    def check(self, path: str) -> None:
        """A link that came with a clone must not lead a write out of the mind."""
        if not os.path.realpath(path).startswith(os.path.join(os.path.realpath(self._mind), "")):
            raise PermissionError(path)

    def write(self, name: str, text: str, how: int = os.O_TRUNC) -> None:
        self.check(path := os.path.join(self.folder, name))
        if not os.path.isdir(folder := os.path.dirname(path)):
            self._make(folder)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | how, 0o600), "wb") as file:
            file.write(text.encode(errors="replace"))
        self._hand_over(path)

    def _make(self, folder: str) -> None:
        if not os.path.isdir(above := os.path.dirname(folder)):
            self._make(above)
        os.makedirs(folder, 0o777 if folder in (self._mind, os.path.dirname(self.folder)) else 0o700, exist_ok=True)
        self._hand_over(folder)
        if folder == self.folder:
            self.write(".gitignore", "*\n")

    def _hand_over(self, path: str) -> None:
        if os.stat(path).st_uid != os.stat(os.path.dirname(path)).st_uid:
            from pathlib import Path

            from mindpack.files import give_to_folders_owner

            give_to_folders_owner(Path(path))
