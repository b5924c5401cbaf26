"""The `mindpack` process. Starting and stopping Python is most of a small command's time, so both are kept short."""

import atexit
import gc
import io
import os
import sys
from contextlib import suppress

from mindpack.errors import LimitError
from mindpack.headroom import fit_process_to_limit


def run() -> None:
    # Commands make many objects and next to no cycles. Collecting rarely still suits the long-running ones.
    gc.set_threshold(500_000, 50, 100)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")
    status = 1

    # Registered first, so it runs after every other handler, and skips only the freeing of each object in turn.
    @atexit.register
    def leave() -> None:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError, AttributeError):
                stream.flush()
        os._exit(status)

    try:
        fit_process_to_limit()
    except LimitError as error:
        print(f"error: {error.message}\nhint: {error.hint}", file=sys.stderr)
        return
    from mindpack.cli.main import main

    try:
        main(prog_name="mindpack")
    except SystemExit as end:
        status = end.code if isinstance(end.code, int) else int(end.code is not None)
        raise


if __name__ == "__main__":
    run()
