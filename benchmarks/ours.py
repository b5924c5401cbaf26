"""The mindpack jobs that are timed, through the installed command."""

import json
import shutil
import sysconfig
from functools import cached_property
from pathlib import Path

import msgspec
import zstandard

from benchmarks.corpus import FILES, QUERY, Corpus, prose, write_mind
from benchmarks.process import Job, Sandbox, expect, remove

MINDPACK = Path(sysconfig.get_path("scripts")) / "mindpack"


class _Flag(msgspec.Struct):
    inherited: bool = False


class Ours:
    """Jobs that pack `corpus`, search it, and import it into an empty mind and into a mind that holds `other`."""

    def __init__(self, corpus: Corpus, other: Corpus, folder: Path, sandbox: Sandbox) -> None:
        self._corpus, self._folder, self._sandbox = corpus, folder, sandbox
        self._size = sum(map(len, corpus.records.values()))
        self._mind, self._other, self._file = folder / "a", folder / "b", folder / "bench.mindpack"
        write_mind(corpus, self._mind)
        write_mind(other, self._other)
        self.mind_bytes, self.other_bytes = (
            sum(file.stat().st_size for file in mind.glob("memory/*")) for mind in (self._mind, self._other)
        )

    def export(self) -> Job:
        def check(_: str) -> None:
            payload = self._payload()
            for name, records in self._corpus.records.items():
                for record in records[:1] + records[-1:]:
                    expect(prose(name, record)[1].encode() in payload, f"text of {name} is missing from the pack")

        command = MINDPACK, "--mind", self._mind, "export", "bench/mind", "1.0.0", "-o", self._file
        return Job(command, self._folder, check, lambda: self._file.unlink(missing_ok=True))

    def verify(self) -> Job:
        command = MINDPACK, "verify", self.pack
        return Job(command, self._folder, lambda said: expect("bench/mind" in said, f"verify said: {said}"))

    def import_into_empty(self) -> Job:
        return self._import(None, local=0, least_added=self._size)

    def import_into_full(self) -> Job:
        # Real text has some conflicts, which are held.
        return self._import(self._other, local=self._size, least_added=self._size * 9 // 10)

    def recall(self) -> Job:
        def check(output: str) -> None:
            expect(json.loads(output)["results"], "recall found nothing")

        return Job((MINDPACK, "--mind", self._mind, "recall", QUERY, "--json"), self._folder, check)

    @cached_property
    def pack(self) -> Path:
        self._sandbox.time(self.export())
        return self._file

    def unpacked_bytes(self) -> int:
        return len(self._payload())

    def _payload(self) -> bytes:
        expect(self._file.exists(), "export wrote no pack")
        with self._file.open("rb") as file:
            return zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True).read()

    def _import(self, template: Path | None, local: int, least_added: int) -> Job:
        mind = self._folder / "target"

        def reset() -> None:
            remove(mind)
            if template:
                shutil.copytree(template, mind)
            else:
                (mind / "memory").mkdir(parents=True)

        def check(_: str) -> None:
            files = [file for name in FILES if (file := mind / f"memory/{name}.json").exists()]
            flags = [
                flag.inherited for file in files for flag in msgspec.json.decode(file.read_bytes(), type=list[_Flag])
            ]
            expect(sum(flags) >= least_added, f"import added only {sum(flags):,} of {self._size:,} records")
            expect(flags.count(False) == local, "import changed the number of local records")

        return Job((MINDPACK, "--mind", mind, "import", self.pack), self._folder, check, reset)
