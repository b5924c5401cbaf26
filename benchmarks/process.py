"""Times whole processes, and checks after each run that the work was done."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

_STOPWATCH = Path(__file__).with_name("stopwatch.py")

Command = Sequence[str | Path]


class Failed(Exception):
    """A command failed, or did not do its work."""


class Sample(msgspec.Struct, frozen=True):
    seconds: float
    peak_bytes: int
    output: str = ""


class Job(msgspec.Struct, frozen=True):
    """A command to time in `folder`. `reset` runs before it and `check` on its output after it, both untimed."""

    command: Command
    folder: Path
    check: Callable[[str], object]
    reset: Callable[[], object] = lambda: None


def expect(condition: object, failure: str) -> None:
    if not condition:
        raise Failed(failure)


def remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)


class Sandbox:
    """Runs commands with a home folder of their own, so that the user's keys and settings play no part."""

    def __init__(self, folder: Path) -> None:
        self._result = folder / "sample.json"
        (home := folder / "home").mkdir(parents=True)
        # PYTHONDONTWRITEBYTECODE and its kin would have every run compile its source again.
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("MINDPACK_", "PYTHON", "XDG_"))}
        self._environment = inherited | {
            "HOME": str(home),
            "MINDPACK_HOME": str(home / "mindpack"),
            "DISABLE_TELEMETRY": "1",  # For the `skills` tool.
            "APM_E2E_TESTS": "1",  # Stops APM's check for updates.
        }

    def run(self, command: Command, folder: Path) -> Sample:
        done = subprocess.run(
            [sys.executable, "-IS", _STOPWATCH, self._result, *command],
            cwd=folder,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        if done.returncode:
            said = " ".join((done.stderr.strip() or done.stdout).split())[-300:]
            raise Failed(f"{Path(command[0]).name} exited with {done.returncode}: {said}")
        return msgspec.structs.replace(msgspec.json.decode(self._result.read_bytes(), type=Sample), output=done.stdout)

    def time(self, job: Job) -> Sample:
        job.reset()
        sample = self.run(job.command, job.folder)
        job.check(sample.output)
        return sample
