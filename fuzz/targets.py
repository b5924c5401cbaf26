"""The parsers that are fuzzed. A target passes if it returns or raises a MindpackError, in bounded time and memory."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module

#: Each target's module. It is imported late, so that the runner can instrument it.
TARGETS = {
    "container": "packs",
    "manifest": "packs",
    "payload": "packs",
    "sshsig": "signers",
    "signers": "signers",
    "keys": "signers",
    "mind": "minds",
    "history": "minds",
    "episodes": "minds",
    "source": "texts",
    "settings": "texts",
    "lockfile": "texts",
    "ingest": "texts",
    "hostfile": "teams",
    "written": "teams",
    "override": "teams",
    "event": "agents",
    "connecting": "agents",
}


@dataclass(frozen=True)
class Target:
    check: Callable[[bytes], None]
    #: Makes valid inputs to start from.
    seeds: Callable[[], list[bytes]]
    #: Pieces of syntax to splice in.
    words: tuple[str, ...] = ()

    def run(self, data: bytes) -> None:
        from mindpack.errors import MindpackError

        with suppress(MindpackError):
            self.check(data)


def load(name: str) -> Target:
    return getattr(import_module(f"fuzz.{TARGETS[name]}"), name.upper())
