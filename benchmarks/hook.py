"""Times `mindpack-hook` beside a bare interpreter that imports `json` and `re`, as any hook in Python must.

    python -m benchmarks.hook [--text DIR] [--sizes 10000] [--runs 30]

Each run is a whole process, in a team's project with the library. The commands take turns, and the figures are medians
of CPU time, which a busy machine disturbs less than it does the clock. The result is a Markdown table.
"""

import argparse
import inspect
import json
import os
import random
import re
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
#: Ends each large write, so that a hook which did not read it all would be found out.
MISTAKE = """db.execute(f"SELECT * FROM orders WHERE ref = '{ref}'")\n"""
#: Shapes of pattern, for random words. The last two have no word that a text could be searched for first.
SHAPES = (
    r"\b{0}_{1}\(",
    r"(?i){0}\s+{1}\b.*--{2}",
    r"\.(?:{0}|{1}|{2})\(.*\b{3}=",
    r"{0}\((?:.*\n){{0,3}}.*\.{1}\b",
    r"(?m)^\s*{0}\s*=\s*[\"'][^\"']*{1}",
    r"\b{0}\.\w+\([^)]*{1}\s*[:=]\s*(?:false|0)",
    r"(?i){0}[-_ ]?{1}: \d+ (?:{2}|{3})",
    r"(?s){0}\s+{1}.*{2}\s+{3}",
    r"\b[A-Z]{{{4}}}-\d{{{5}}}\b",
    r"\b[a-f]\d{{{4}}}[g-z]{{{5}}}\b",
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


def _python(size: int) -> str:
    """This much of the standard library's source, module after module, and then a mistake."""
    sources = (path.read_text("utf-8") for path in sorted(Path(textwrap.__file__).parent.glob("[a-z]*.py")))
    return "".join(sources)[:size].rpartition("\n")[0] + "\n" + MISTAKE


def _triggers(count: int) -> list[dict[str, object]]:
    """A third each for commands, edits and errors. Their words are common in Python, so many have to be tried."""
    words, rng = sorted(set(re.findall(r"\b[a-z]{4,10}\b", _python(200_000)))), random.Random(1)
    triggers: list[dict[str, object]] = []
    for number in range(count):
        on = ("command", "edit", "error")[number % 3]
        (shape,) = rng.choices(SHAPES, [12] * 8 + [2] * 2)
        match = shape.format(*rng.sample(words, 4), rng.randint(2, 6), rng.randint(3, 9))
        paths = rng.choice([[], ["*.py"], ["app/**"], ["*.{js,ts}"]]) if on == "edit" else []
        triggers.append({"on": on, "paths": paths, "match": match, "unless": rng.choice(["", *words])})
    return triggers


def _calls() -> dict[str, tuple[dict[str, object], bytes | None]]:
    """By label: the event, and what its answer must hold. None stands for no answer."""

    def before(**arguments: str) -> dict[str, object]:
        return {"hook_event_name": "PreToolUse", "tool_input": arguments}

    def write(text: str) -> dict[str, object]:
        return before(file_path="app/wrap.py", content=text)

    failure = {"hook_event_name": "PostToolUseFailure", "error": "ok\n" * 1000 + "could not create unique index"}
    return {
        "Before a command": (before(command="python -m pytest tests/unit -q && git status --short"), None),
        "After a command that failed": (before(command="make migrate") | failure, b"duplicates"),
        "Before a write that it stops": (before(file_path="db/2.sql", content="CREATE INDEX i ON t (a);"), b'"deny"'),
        "Before a write of 20 KB of Python": (write(inspect.getsource(textwrap)), None),
        "Before a write of 200 KB that ends in a mistake": (write(_python(200_000)), b"sql-string-building"),
        "Before a write of 2 MB that ends in a mistake": (write(_python(2_000_000)), b"sql-string-building"),
    }


def _project(folder: Path, home: Path, sentences: list[str], size: int, triggers: int = 0) -> Path:
    mind = mindpack.Mind(folder / ".mind", home=home)
    mind.init()
    mind.install_library()
    mind.sync("claude")
    for number, ten in enumerate(zip(*[iter(_triggers(triggers))] * 10, strict=True)):
        mind.add("warning", title=f"Mistake {number}", severity=3, triggers=ten, private=True)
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
    crowded = _project(folder / "crowded", folder / "home", sentences, 0, 1000)
    cases = [
        (label + note, project, *call)
        for note, project in (("", projects[0]), (", with 1,000 more triggers", crowded))
        for label, call in _calls().items()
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
    for project in (*projects.values(), crowded):
        _cpu(HOOK, b'{"hook_event_name": "SessionStart"}', project, environment)
    times = defaultdict(list)
    # The first round compiles the source, and is not counted.
    for number in range(runs + 1):
        times['`python -c "import json, re"`'].append(_cpu(BARE, b"", folder, environment)[0])
        for label, project, event, said in cases:
            # A conversation's first prompt is never a correction, and its later ones are checked for being one.
            given = json.dumps(event | {"session_id": str(number), "cwd": str(project)}).encode()
            if "prompt" in event:
                _cpu(HOOK, given.replace(str(event["prompt"]).encode(), b"hello"), project, environment)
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
