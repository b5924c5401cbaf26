"""Times putting real skills into a project, and finding that nothing is left to do, beside APM and the `skills` tool.

    python -m benchmarks.skills DIR

DIR holds a folder for each skill. Each figure is the median of whole processes, in turn, after two runs that are not
counted. The floor only imports the libraries that the job needs, and writes or looks at the same files.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.ours import MINDPACK
from benchmarks.peers import ENVIRONMENTS, program
from benchmarks.process import Command, Job, Sandbox, expect, remove
from benchmarks.run import time_in_turn

SKILLS_PIN = "skills@1.5.18"
_WRITING_FLOOR = """
import os, sys, hashlib, tomllib, click, filelock, msgpack, msgspec, packaging.version, re2, zstandard
import concurrent.futures, cryptography.hazmat.primitives.asymmetric.ed25519
written = []
for top in (".agents/skills", ".claude/skills"):
    for parent, _, names in os.walk(sys.argv[1]):
        os.makedirs(folder := os.path.join(top, os.path.relpath(parent, sys.argv[1])), exist_ok=True)
        for name in names:
            with open(os.path.join(parent, name), "rb") as old, open(os.path.join(folder, name), "wb") as new:
                new.write(old.read())
                written.append(new.name)
with concurrent.futures.ThreadPoolExecutor(16) as pool:
    list(pool.map(lambda name: os.fsync(os.open(name, os.O_RDONLY)), written))
os._exit(0)
"""
_LOOKING_FLOOR = """
import os, click, msgspec
[os.lstat(os.path.join(up, name)) for top in (".agents", ".claude") for up, _, names in os.walk(top) for name in names]
"""
#: Our job, the peer's, the floor, and the highest ratio of ours to the peer's.
ROWS = (
    ("install", "skills add", "writing", 0.5),
    ("install", "apm install", "writing", 0.125),
    ("install --frozen", "apm install again", "looking", 0.07),
    ("sync --check", "apm install again", "looking", 0.07),
)


def _skills_tool() -> Path:
    folder = ENVIRONMENTS / SKILLS_PIN
    if not folder.exists():
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, SKILLS_PIN], check=True)
    return folder / "node_modules/.bin/skills"


def jobs(source: Path, scratch: Path, sandbox: Sandbox) -> dict[str, Job]:
    package, pack = scratch / "package", scratch / "skills.mindpack"
    shutil.copytree(source, package / ".apm/skills")
    (package / "apm.yml").write_text("name: bench\nversion: 1.0.0\nlicense: UNLICENSED\ndependencies:\n  apm: []\n")
    sandbox.run((MINDPACK, "build", source, "--name", "bench/skills", "--version", "1", "-o", pack), scratch)
    files = {path.relative_to(source): path.read_bytes() for path in source.glob("*/**/*") if path.is_file()}

    def job(command: Command, project: str, *, fresh: bool = True) -> Job:
        folder = scratch / project

        def reset() -> None:
            if fresh:
                remove(folder)
                folder.mkdir()
                subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
                (folder / "apm.yml").write_text("name: project\nversion: 1.0.0\n")

        def check(_: str) -> None:
            for name, content in files.items():
                path = folder / ".claude/skills" / name
                expect(path.exists(), f"{name} is missing from {project}")
                expect(project != "ours" or path.read_bytes() == content, f"{name} was changed")

        return Job(command, folder, check, reset)

    apm = program("apm", "apm"), "install", package, "--target", "claude"
    return {
        "install": job((MINDPACK, "install", pack, "--target", "skills"), "ours"),
        "skills add": job((_skills_tool(), "add", source, "-a", "claude-code", "-y", "--copy"), "skills"),
        "apm install": job(apm, "apm"),
        "writing": job((sys.executable, "-c", _WRITING_FLOOR, source), "floor"),
        "install --frozen": job((MINDPACK, "install", "--frozen"), "ours", fresh=False),
        "sync --check": job((MINDPACK, "sync", "--check"), "ours", fresh=False),
        "apm install again": job(apm, "apm", fresh=False),
        "looking": job((sys.executable, "-c", _LOOKING_FLOOR), "ours", fresh=False),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path, metavar="DIR")
    parser.add_argument("--runs", type=int, default=7, help="counted runs of each command (default: 7)")
    arguments, times = parser.parse_args(), {}
    with tempfile.TemporaryDirectory(prefix="mindpack-bench-") as scratch:
        sandbox = Sandbox(Path(scratch))
        every = list(jobs(arguments.source.resolve(), Path(scratch), sandbox).items())
        for group in (every[:4], every[4:]):
            samples, failures = time_in_turn(sandbox, [lambda job=job: job for _, job in group], arguments.runs + 2)
            if failures:
                sys.exit("\n".join(failures))
            for (name, _), runs in zip(group, samples, strict=True):
                times[name] = 1000 * statistics.median(sample.seconds for sample in runs[2:])
    print("| Ours / the peer's | Ours | Peer | Ratio | Target | The floor, and its ratio |\n|---|--:|--:|--:|--:|--:|")
    for ours, peer, floor, target in ROWS:
        print(
            f"| `{ours}` / `{peer}` | {times[ours]:,.0f} ms | {times[peer]:,.0f} ms | {times[ours] / times[peer]:.2f} "
            f"| {target} | {times[floor]:,.0f} ms, {times[floor] / times[peer]:.2f} |"
        )
    return 0


if __name__ == "__main__":
    sys.exit(main())
