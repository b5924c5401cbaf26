"""Times the commands on many packs, skills, dependencies, files and episodes, and on a tenth as many.

    python -m benchmarks.large [--text DIR] [--only CASE] [--keep DIR]

Each command is a whole process, timed once, and its output is checked.
"""

import argparse
import json
import random
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import mindpack
from benchmarks.corpus import read_sentences
from benchmarks.ours import MINDPACK
from benchmarks.process import Sandbox, expect
from tests.support import git, repository, write_files

#: A label, the arguments, and something that the output must hold.
Steps = Iterator[tuple[str, str, str]]


class Workshop:
    """Makes the inputs, from sentences in a seeded order. The commands run in `project`."""

    def __init__(self, folder: Path, sentences: list[str]) -> None:
        self.folder, self.home = folder, folder / "home/mindpack"
        self.sandbox, self.project = Sandbox(folder), repository(folder / "project")
        self._sentences = iter(random.Random(1).sample(sentences, len(sentences)) * 100)

    def text(self, sentences: int = 1) -> str:
        return " ".join(next(self._sentences) for _ in range(sentences))

    def rules(self, count: int) -> str:
        return "".join(f"- {self.text(2)}\n" for _ in range(count))

    def pack(self, name: str, files: dict[str, str], version: str = "1") -> Path:
        source, path = write_files(self.folder / f"{name}-{version}", files), self.folder / f"{name}-{version}.mindpack"
        mindpack.build(source, path, name=f"bench/{name}", version=version, redact=True, home=self.home)
        return path

    def release(self, name: str, files: dict[str, str]) -> str:
        """A repository with a signed tag."""
        key = self.folder / "key"
        if not key.exists():
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
            mindpack.trust("bench", key.with_suffix(".pub").read_text(), home=self.home)
        source = repository(self.folder / name, files)
        git(source, "add", "--all")
        git(source, "commit", "--quiet", "--message", "Release")
        git(source, "-c", "gpg.format=ssh", "-c", f"user.signingkey={key}", "tag", "--sign", "v1", "--message", "1")
        return f"git+{source.as_uri()}"


def _afterwards() -> Steps:
    yield "`install --frozen`, first", "install --frozen", "Already have"
    yield "`add`", "add rule 'Prefer small changes'", "Added"
    yield "`status`", "status", "bench/"


def packs(shop: Workshop, count: int) -> Steps:
    files = [shop.pack(f"p{number}", {"rules.md": shop.rules(20)}) for number in range(count + 1)]
    yield "`install` of all", shlex.join(["install", *map(str, files[1:]), "--target", "agents-md"]), f"bench/p{count}"
    yield "`install` of one more", f"install {files[0]}", "Installed bench/p0"
    yield from _afterwards()


def skills(shop: Workshop, count: int) -> Steps:
    files = {}
    for name in map("skill-{}".format, range(count)):
        about = f"---\nname: {name}\ndescription: {json.dumps(shop.text())}\n---\n"
        files |= {f"{name}/SKILL.md": about + shop.rules(10), f"{name}/references/more.md": shop.rules(10)}
    yield "`install`", f"install {shop.pack('skills', files)} --target skills", f"Synced {4 * count:,} files"
    files["skill-0/references/more.md"] = shop.rules(10)
    yield "`install` of an update", f"install {shop.pack('skills', files, '2')}", "skill-0/references/more.md"
    yield from _afterwards()


def rules(shop: Workshop, count: int) -> Steps:
    pack = shop.pack("rules", {f"part-{number}.md": shop.rules(100) for number in range(count // 100)})
    yield "`install`", f"install {pack} --target agents-md --target claude", "Synced"
    yield from _afterwards()


def dependencies(shop: Workshop, count: int) -> Steps:
    requires = source = ""
    for number in range(count):
        about = f'name = "bench/d{number}"\n{requires}'
        source = shop.release(f"d{number}", {"pack.toml": about, "rules.md": shop.rules(20)})
        requires = f'[requires]\n"bench/d{number}" = {{ source = "{source}", version = ">=1" }}\n'
    yield "`install`", f"install {source} --target agents-md", "Installed bench/d0"
    yield "`update`", "update", "Already have bench/d0"
    yield from _afterwards()


def files(shop: Workshop, count: int) -> Steps:
    """Both the pack's repository and the project have this many other files."""
    code = {f"src/{number // 100}/{number}.py": f"# {number}\n" for number in range(count)}
    source = shop.release("big", code | {"pack/pack.toml": 'name = "bench/big"', "pack/rules.md": shop.rules(20)})
    git(write_files(shop.project, code), "add", "--all")
    yield "`install`", f"install {source}#subdirectory=pack --target agents-md", "Installed bench/big"
    yield from _afterwards()


def episodes(shop: Workshop, count: int) -> Steps:
    """A lesson comes up in five tasks, on average, each time among other words."""
    lessons, rng, lines = [shop.text() for _ in range(count // 5)], random.Random(1), []
    for number in range(count):
        failed, said = number % 2, f"{lessons[rng.randrange(number % 2, len(lessons), 2)]} {shop.text()[:12]}"
        outcome = (
            {"outcome_rating": 2, "what_failed": [said]} if failed else {"outcome_rating": 9, "what_worked": [said]}
        )
        lines.append(json.dumps({"task_id": f"t{number}", "task_type": "refactoring", **outcome}))
    write_files(shop.project, {".mind/memory/episodes.jsonl": "\n".join(lines)})
    yield "`consolidate`", "consolidate", "draft"
    yield "`consolidate` again", "consolidate", f"{count:,}"


CASES = {packs: 200, skills: 1_000, rules: 10_000, dependencies: 30, files: 50_000, episodes: 20_000}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--text", type=Path, metavar="DIR", help="as for benchmarks.run")
    parser.add_argument("--only", choices=[case.__name__ for case in CASES])
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work in this new folder, and leave it for profiling")
    options = parser.parse_args()
    sentences, _ = read_sentences(options.text)
    print("| Input | Command | A tenth | All | Growth |\n|---|---|--:|--:|--:|")
    for case, size in CASES.items():
        times: dict[str, list[float]] = {}
        for count in (size // 10, size) if options.only in (None, case.__name__) else ():
            with tempfile.TemporaryDirectory(prefix="mindpack-bench-") as scratch:
                shop = Workshop((options.keep or Path(scratch)).resolve() / f"{case.__name__}-{count}", sentences)
                for label, arguments, expected in case(shop, count):
                    sample = shop.sandbox.run([MINDPACK, *shlex.split(arguments)], shop.project)
                    expect(expected in sample.output, f"{label} did not say {expected!r}: {sample.output[-300:]}")
                    times.setdefault(label, []).append(sample.seconds)
        for label, (small, large) in times.items():
            print(
                f"| {size:,} {case.__name__} | {label} | {small:.2f} s | {large:.2f} s | {large / small:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
