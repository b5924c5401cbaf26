"""Where a mind keeps its agents' tasks, and when they expire."""

from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Struct

from mindpack.clock import DAY
from mindpack.records import lenient
from mindpack.store.folder import MindFolder

TASK_DAYS = 30


class _Touched(Struct):
    touched: str = ""


def task_file(folder: MindFolder, task_id: str) -> Path:
    """One small file for each task, so that finding one costs the same however many there are."""

    name = sha256(task_id.encode(errors="replace")).hexdigest()
    return folder.own / "tasks" / name[:2] / f"{name[2:32]}.json"


def expired_tasks(folder: MindFolder, now: str) -> Iterator[Path]:
    """The files of the tasks that nobody has touched for a long time. One that was reflected on has its episode."""
    oldest = lenient.seconds(now) - TASK_DAYS * DAY
    for path in (folder.own / "tasks").glob("*/*.json"):
        with suppress(OSError, msgspec.DecodeError):
            touched = lenient.seconds(msgspec.json.decode(path.read_bytes(), type=_Touched).touched)
            if (touched or path.stat().st_mtime) < oldest:
                yield path
