"""Working under a limit on memory. Native code aborts when an allocation fails, so large jobs ask for room first."""

import sys

from mindpack.errors import LimitError
from mindpack.limits import MIB

#: What the native libraries and their threads take, whatever the job.
_LIBRARIES = 64 * MIB
_M_ARENA_MAX = -8


def _limit() -> int | None:
    """The process's limit on its address space or its data, as `ulimit -v` and `ulimit -d` set them."""
    if sys.platform != "linux":
        return None
    import resource

    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min((limit for limit in limits if limit != resource.RLIM_INFINITY), default=None)


def is_limited() -> bool:
    return _limit() is not None


def fit_process_to_limit() -> None:
    """For a program's start. glibc reserves 64 MiB for each thread, which under a limit leaves none for the work."""
    if is_limited():
        require(_LIBRARIES, "mindpack")
        import ctypes

        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(_M_ARENA_MAX, 1)


def require(size: int, job: str) -> None:
    """Refuses unless the process may take `size` more bytes."""
    if (limit := _limit()) is None:
        return
    import mmap

    try:
        mmap.mmap(-1, size + 1, mmap.MAP_PRIVATE).close()
    except OSError:
        with open("/proc/self/statm") as status:
            needed = size + int(status.read().split()[0]) * mmap.PAGESIZE
        raise LimitError(
            f"{job} needs about {needed // MIB + 1:,} MiB of memory, and the limit here is {limit // MIB:,} MiB.",
            "Raise the limit (see `ulimit -v`).",
        ) from None


def exhausted() -> LimitError:
    """What to say of a MemoryError."""
    limit = _limit()
    have = f"the {limit // MIB:,} MiB that it may have" if limit else "there is"
    return LimitError(f"This needs more memory than {have}.", "Allow more (see `ulimit -v`), or split the pack.")
