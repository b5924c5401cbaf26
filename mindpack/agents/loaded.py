"""Whether an agent has a record already, in a file that its host loads for every task."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from mindpack.agents.hosts import HOSTS
from mindpack.host_homes import user_file
from mindpack.limits import MIB
from mindpack.records.model import Record

#: Layout and escapes differ between a record and its file.
_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())


def letters(text: str) -> bytes:
    return text.encode().lower().translate(None, _MARKS)


class Loaded:
    def __init__(self, project: Path, host: str = "") -> None:
        """With no `host`, the files of any count."""
        self._project = project
        self._hosts = [one for one in HOSTS if host in ("", one.name)]

    @cached_property
    def _letters(self) -> bytes:
        files = {path for host in self._hosts for glob in host.project.loads for path in self._project.glob(glob)}
        globs = (user_file(glob) for host in self._hosts for glob in host.user.loads)
        files |= {path for glob in globs for path in glob.parent.glob(glob.name)}
        texts = []
        for path in filter(Path.is_file, files):
            with suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
                texts.append(letters(file.read(MIB)))
        return b" ".join(texts)

    def has(self, record: Record) -> bool:
        """It goes by the files' words, so it is right about a budget, a stale file and text that people wrote."""
        if record.effective_activation != "always":
            return False
        claim = letters(record.claim)
        return bool(claim) and claim in self._letters
