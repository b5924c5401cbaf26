"""The hook's process. Whatever goes wrong, it exits 0 and blocks nothing, and leaves a note for `status`."""

from __future__ import annotations

import _thread
import gc
import json
import os
import signal
import sys
import time

from mindpack.agents.activity import Activity
from mindpack.hook.answers import output_for
from mindpack.hook.events import MOST_BYTES, read_event
from mindpack.hook.respond import respond
from mindpack.hook.watch import find_place

#: Seconds before it gives up. A start may have packs to import and an index to build.
_START_SECONDS, _SECONDS = 25, 4
_USAGE = "An agent's host runs this, with an event as JSON on standard input. Set it up with `mindpack connect`."


def main() -> None:
    if {"-h", "--help"} & set(sys.argv) or (sys.stdin and sys.stdin.isatty()):
        print(_USAGE)
        return
    gc.disable()
    deadline = _Deadline()
    try:
        event = read_event(sys.stdin.buffer.read(MOST_BYTES + 1), sys.argv[1:])
        if event.kind == "start":
            deadline.set(_START_SECONDS)
        if event.kind in ("start", "prompt"):
            from mindpack.headroom import fit_process_to_limit

            # These may build the index, whose native code aborts if it has no room.
            fit_process_to_limit()
        os.chdir(event.cwd)
        if output := output_for(event, respond(event)):
            sys.stdout.buffer.write(json.dumps(output).encode() + b"\n")
            sys.stdout.flush()
    except BaseException as error:
        # Another error's text might quote a prompt or a command.
        _give_up(getattr(error, "message", "") or f"It failed with {type(error).__name__}.")
    os._exit(0)


class _Deadline:
    """A signal cannot interrupt native code, and a thread cannot interrupt a pattern of `re`. So it has both."""

    def __init__(self) -> None:
        self.set(_SECONDS)
        _thread.start_new_thread(self._wait, ())

    def set(self, seconds: int) -> None:
        self._seconds, self._end = seconds, time.monotonic() + seconds
        if sys.platform != "win32":
            signal.signal(signal.SIGALRM, self._expire)
            signal.alarm(seconds)

    def _wait(self) -> None:
        while (left := self._end + 0.5 - time.monotonic()) > 0:
            time.sleep(left)
        self._expire()

    def _expire(self, *_: object) -> None:
        _give_up(f"It gave up after {self._seconds} s.")


def _give_up(problem: str) -> None:
    try:
        if place := find_place():
            Activity(place.mind).note_problem(problem)
    finally:
        os._exit(0)
