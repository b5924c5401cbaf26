"""The other tools, each in an environment of its own, and the jobs that they are timed on.

Each gets the portable text of the same records in one file for each kind, which is its best case.
"""

import io
import json
import subprocess
import tarfile
import venv
import zipfile
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

import msgspec
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from benchmarks.corpus import FILES, QUERY, Corpus, Record, portable, prose
from benchmarks.process import Failed, Job, Sandbox, expect, remove

PINS = {
    "apm": ("apm-cli==0.35.0",),
    "model-signing": ("model-signing==1.1.1", "certifi", "pyOpenSSL==26.5.1"),
    "bm25s": ("bm25s==0.3.18", "numpy==2.4.6"),
}
ENVIRONMENTS = Path(__file__).resolve().parent.parent / ".peers"

_BM25S_INDEX = """
import json, bm25s
texts = json.load(open("texts.json"))
index = bm25s.BM25()
index.index(bm25s.tokenize(texts, stopwords="en", show_progress=False), show_progress=False)
index.save("index", corpus=texts)
"""
_BM25S_QUERY = """
import json, sys, bm25s
index = bm25s.BM25.load("index", load_corpus=True, mmap=True)
found, _ = index.retrieve(bm25s.tokenize(sys.argv[1], stopwords="en", show_progress=False), k=5, show_progress=False)
print(json.dumps([document["text"] for document in found[0]]))
"""


def program(peer: str, name: str) -> Path:
    """The path of a program in a peer's environment, which is installed on first use."""
    environment = ENVIRONMENTS / peer
    stamp, pins = environment / "pins.txt", "\n".join(PINS[peer])
    if not stamp.exists() or stamp.read_text() != pins:
        print(f"Installing {PINS[peer][0]}", flush=True)
        venv.create(environment, with_pip=True, symlinks=True)
        pip = [str(environment / "bin/python"), "-m", "pip", "install", *PINS[peer]]
        done = subprocess.run(pip, capture_output=True, text=True)
        expect(done.returncode == 0, f"could not install {PINS[peer][0]}: {done.stderr.strip()[-300:]}")
        stamp.write_text(pins)
    return environment / "bin" / name


class Peers:
    """The peers' jobs on one corpus."""

    def __init__(self, corpus: Corpus, folder: Path, sandbox: Sandbox) -> None:
        self._records, self._folder, self._sandbox = corpus.records, folder, sandbox

    def pack(self) -> Job:
        build = self._package / "build"

        def check(_: str) -> None:
            archives = list(build.glob("*.zip"))
            expect(archives, "apm pack wrote no archive")
            with zipfile.ZipFile(archives[0]) as archive:
                self._expect_all_text(map(archive.read, archive.namelist()), "apm's archive")

        command = program("apm", "apm"), "pack", "--offline", "--archive"
        return Job(command, self._package, check, lambda: remove(build))

    def install(self) -> Job:
        project = self._folder / "project"
        remove(self._package / "build")  # An install copies the whole folder, and the archive would add to its work.

        def reset() -> None:
            remove(project)
            project.mkdir()
            (project / "apm.yml").write_text("name: project\nversion: 1.0.0\n")

        def check(_: str) -> None:
            self._expect_all_text(map(Path.read_bytes, project.glob(".claude/rules/*")), "apm's installed rules")

        return Job((program("apm", "apm"), "install", self._package, "--target", "claude"), project, check, reset)

    def verify(self) -> Job:
        tool, files, pem = program("model-signing", "model_signing"), self._package / ".apm", serialization.Encoding.PEM
        key = ec.generate_private_key(ec.SECP256R1())
        private = key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
        public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
        (self._folder / "key.pem").write_bytes(private)
        (self._folder / "key.pub").write_bytes(public)
        self._sandbox.run((tool, "sign", "key", files, "--private_key", "key.pem"), self._folder)
        command = tool, "verify", "key", files, "--signature", "model.sig", "--public_key", "key.pub"
        job = Job(command, self._folder, lambda said: expect("succeeded" in said, f"model_signing said: {said}"))
        self._expect_refusal_of_changed(next(files.rglob("*.md")), lambda: self._sandbox.time(job))
        return job

    def search(self) -> Job:
        python = program("bm25s", "python")
        self._folder.mkdir(exist_ok=True)
        texts = [" ".join(prose(name, record)) for name, records in self._records.items() for record in records]
        (self._folder / "texts.json").write_text(json.dumps(texts))
        self._sandbox.run((python, "-c", _BM25S_INDEX), self._folder)

        def check(output: str) -> None:
            best = json.loads(output)[0].lower()
            expect(any(word in best for word in QUERY.split()), "bm25s's best result has no word of the query")

        return Job((python, "-c", _BM25S_QUERY, QUERY), self._folder, check)

    def tar_gz_size(self) -> int:
        """The size of the portable fields as compact JSON, at gzip's highest level."""
        with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz", compresslevel=9) as archive:
            for name, records in self._records.items():
                content = msgspec.json.encode([portable(name, record) for record in records])
                entry = tarfile.TarInfo(f"{name}.json")
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
        return packed.tell()

    @cached_property
    def _bodies(self) -> dict[str, bytes]:
        return {
            name: "\n\n".join(_markdown(name, record) for record in records).encode()
            for name, records in self._records.items()
        }

    @cached_property
    def _package(self) -> Path:
        package = self._folder / "package"
        (instructions := package / ".apm/instructions").mkdir(parents=True)
        (package / "apm.yml").write_text("name: bench\nversion: 1.0.0\nlicense: UNLICENSED\ndependencies:\n  apm: []\n")
        for name, body in self._bodies.items():
            head = f'---\ndescription: {name}\napplyTo: "**"\n---\n\n'.encode()
            (instructions / f"{name}.instructions.md").write_bytes(head + body + b"\n")
        return package

    def _expect_all_text(self, files: Iterable[bytes], where: str) -> None:
        contents = list(files)
        for name, body in self._bodies.items():
            expect(any(body in content for content in contents), f"text of {name} is missing from {where}")

    @staticmethod
    def _expect_refusal_of_changed(file: Path, verify: Callable[[], object]) -> None:
        content = file.read_bytes()
        file.write_bytes(content[:-1] + b"!")
        try:
            verify()
        except Failed:
            return
        finally:
            file.write_bytes(content)
        raise Failed("model_signing accepted a changed file")


def _markdown(name: str, record: Record) -> str:
    title, *paragraphs = prose(name, record)
    labels = record.get("domain_tags") or record.get("task_types") or [record["task_type"]]
    return "\n\n".join((f"## {record[FILES[name][0]]}: {title} ({', '.join(labels)})", *paragraphs))
