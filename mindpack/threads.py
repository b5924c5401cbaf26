"""Threads, for jobs that spend their time in native code or waiting for the disk."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from mindpack import headroom

T = TypeVar("T")


def at_once(jobs: Sequence[Callable[[], T]]) -> list[T]:
    """The results, or the error of the first job in the list that fails. Under a memory limit they run in turn."""
    if len(jobs) < 2 or headroom.is_limited():
        return [job() for job in jobs]
    # It takes longer to import than a small command could gain.
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(len(jobs)) as pool:
        return [future.result() for future in list(map(pool.submit, jobs))]
