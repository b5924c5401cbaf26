"""Times `mindpack-hook` beside a bare interpreter that imports `json` and `re`, as any hook in Python must.

    python -m benchmarks.hook [--text DIR] [--sizes 10000] [--runs 30]

Each run is a whole process, in a team's project with the library. The commands take turns, and the figures are medians
of CPU time, which a busy machine disturbs less than it does the clock. The result is a Markdown table.
"""

import argparse
import inspect
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import textwrap
from collections import defaultdict
from pathlib import Path

import mindpack
from benchmarks.corpus import add_arguments, make_corpus, read_sentences, write_mind
from benchmarks.process import expect

BARE = [sys.executable, "-c", "import json, re"]
HOOK = [str(Path(sys.executable).with_name("mindpack-hook"))]
#: A label, the call's arguments, and whether it must be stopped.
CALLS = (
    ("Before a command", {"command": "python -m pytest tests/unit -q && git status --short"}, False),
    ("Before a write of 20 KB of Python", {"file_path": "app/wrap.py", "content": inspect.getsource(textwrap)}, False),
    ("Before a write that it stops", {"file_path": "db/migrations/2.sql", "content": "CREATE INDEX i ON t (a);"}, True),
)
PROMPTS = (
    ("an ordinary prompt", "rename this variable and fix the typo in the README", False),
    ("a prompt that it answers", "verify the JWT signature in our express middleware", True),
)


def _cpu(command: list[str], given: bytes, folder: Path, environment: dict[str, str]) -> tuple[float, bytes]:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    done = subprocess.run(command, input=given, cwd=folder, env=environment, capture_output=True, check=True)
    return used() - before, done.stdout


def _project(folder: Path, home: Path, sentences: list[str], size: int) -> Path:
    mind = mindpack.Mind(folder / ".mind", home=home)
    mind.init()
    mind.install_library()
    mind.sync("claude")
    if size:
        write_mind(make_corpus(sentences, size), folder.with_suffix(".source"))
        pack = folder.with_suffix(".mindpack")
        mindpack.Mind(folder.with_suffix(".source"), home=home).export("a/x", "1", pack)
        mind.import_pack(pack)
    return folder


def measure(folder: Path, sentences: list[str], sizes: list[int], runs: int) -> dict[str, float]:
    """Seconds by label. The bare interpreter's comes first."""
    environment = {name: value for name, value in os.environ.items() if name in ("PATH", "PYTHONPATH")}
    environment |= {"HOME": str(folder), "MINDPACK_HOME": str(folder / "home")}
    projects = {size: _project(folder / f"p{size}", folder / "home", sentences, size) for size in (0, *sizes)}
    cases = [
        (label, projects[0], {"hook_event_name": "PreToolUse", "tool_input": arguments}, b'"deny"' if stops else None)
        for label, arguments, stops in CALLS
    ]
    cases += [
        (
            f"On {label}, with {size:,} more records",
            projects[size],
            {"hook_event_name": "UserPromptSubmit", "prompt": prompt},
            b"JWT" if answers else b"",
        )
        for size in sizes
        for label, prompt, answers in PROMPTS
    ]
    for project in projects.values():
        _cpu(HOOK, b'{"hook_event_name": "SessionStart"}', project, environment)
    times = defaultdict(list)
    # The first round compiles the source, and is not counted.
    for number in range(runs + 1):
        times['`python -c "import json, re"`'].append(_cpu(BARE, b"", folder, environment)[0])
        for label, project, event, said in cases:
            # A conversation's first prompt is never a correction, and its later ones are checked for being one.
            given = json.dumps(event | {"session_id": str(number), "cwd": str(project)}).encode()
            if "prompt" in event:
                _cpu(HOOK, given.replace(event["prompt"].encode(), b"hello"), project, environment)
            seconds, output = _cpu(HOOK, given, project, environment)
            expect(not output if said is None else said in output, f"{label}: it answered {output[:200]!r}")
            times[label].append(seconds)
    problems = [path.read_text() for path in folder.glob("*/.mind/.mindpack/hooks/problem")]
    expect(not any(problems), f"The hook had a problem: {problems}")
    return {label: statistics.median(found[1:]) for label, found in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_arguments(parser)
    parser.add_argument("--runs", type=int, default=30)
    parser.set_defaults(sizes=[10_000])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        times = measure(Path(folder), read_sentences(arguments.text)[0], arguments.sizes, arguments.runs)
    bare = next(iter(times.values()))
    print("| Process | CPU, ms | Ratio |\n|---|---|---|")
    for label, seconds in times.items():
        print(f"| {label} | {seconds * 1000:.0f} | {seconds / bare:.1f} |")


if __name__ == "__main__":
    main()
