"""Times the commands, MCP tools, Python calls and pages that have no peer, on minds of each size with a library.

    python -m benchmarks.everyday [--text DIR] [--sizes 100,10000,100000] [--library PACK]

Each is timed once, in the order that a user might meet it, so a step pays for what the one before it changed.
Without --library, the minds get the curated core. The result is a Markdown table of milliseconds.
"""

import argparse
import asyncio
import os
import shlex
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from mcp import Client, StdioServerParameters

import mindpack
from benchmarks.corpus import QUERY, add_arguments, make_corpus, read_sentences, write_mind
from benchmarks.process import Sandbox, expect
from tests.registry.harness import process

TASK = "I'm implementing JWT auth in Node.js"
#: A label, or "" for a step that only prepares the next, and the arguments.
COMMANDS = (
    ("`status`, first", "status"),
    ("`status`", "status"),
    ("`recall`, first: builds the index", f"recall '{QUERY}'"),
    ("`recall`", f"recall '{QUERY}'"),
    ("`library query`, first", f'library query "{TASK}"'),
    ("`library query`", f'library query "{TASK}"'),
    ("`show`", "show a/x:G002"),
    ("`list`", "list"),
    ("`add`", "add rule 'Prefer small changes'"),
    ("`edit`", "edit a/x:G002 --rationale 'Our own reason.'"),
    ("`reflect`", "reflect --rating 8 --used a/x:G002"),
    ("`recall`, after a change", f"recall '{QUERY}'"),
    ("`forget`", "forget a/x:G003"),
    ("`undo` of that", "undo"),
    ("`log`", "log"),
    ("`conflicts`", "conflicts"),
    ("`consolidate`", "consolidate"),
    ("`report`", "report"),
    ("`procedure show`", "procedure show a/x:P001"),
    ("`capsule`", "capsule"),
    ("", "edit G004 --statement 'Something else.' --mind source"),
    ("", "export a/x 2 -o 2.mindpack --mind source"),
    ("`diff`", "diff 1.mindpack 2.mindpack"),
    ("`import` of an update", "import 2.mindpack"),
    ("`inspect`", "inspect 2.mindpack"),
    ("`unpack`", "unpack 2.mindpack unpacked"),
    ("`build`", "build unpacked -o 3.mindpack"),
)
LAST_COMMANDS = (
    ("`sync`, two targets", "sync --target agents-md --target skills"),
    ("`sync --check`", "sync --check"),
    ("`remove`", "remove a/x"),
)
PAGES = {
    "search": "/?q=validate",
    "records": "/packs/a/x",
    "filtered": "/packs/a/x?filter=input",
    "diff": "/packs/a/x/diff",
}

Timings = Iterator[tuple[str, float]]


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def python_calls(mind: mindpack.Mind) -> Timings:
    calls = {"recall": (QUERY,), "failure_modes": (TASK,), "status": (), "show": ("a/x:G002",)}
    for name, arguments in calls.items():
        call = getattr(mind, name)
        expect(call(*arguments), f"{name} gave nothing")
        yield f"Python `{name}`, again", timed(lambda: call(*arguments))  # noqa: B023 (it is called at once)


async def tools(mind: mindpack.Mind) -> list[tuple[str, float]]:
    timings = []
    environment = os.environ | {"MINDPACK_HOME": str(mind.home), "MINDPACK_MIND": str(mind.path)}
    server = StdioServerParameters(command=sys.executable, args=["-m", "mindpack", "mcp"], env=environment)
    async with Client(server) as client:

        async def call(tool: str, *, counted: bool = True, **arguments: object) -> dict:
            started = time.perf_counter()
            result = await client.call_tool(tool, arguments)
            timings.extend([(f"MCP `{tool}`", time.perf_counter() - started)] * counted)
            expect(not result.is_error, f"{tool}: {result.content}")
            return result.structured_content

        await call("mind_recall", counted=False, task_type="all", context_keywords=TASK)
        await call("mind_recall", task_type="all", context_keywords=QUERY)
        await call("failure_mode_query", context=TASK)
        await call("mind_status")
        seen = await call("mind_perceive", task_description=QUERY, task_type="code_generation")
        task, used = {"task_id": seen["task_id"]}, seen["must_acknowledge"]
        await call("mind_act_checkpoint", **task, decision_point="a", chosen_approach="b", recalled_memory_ids=used)
        await call("mind_reflect", **task, outcome_rating=8)
        await call("mind_feedback", **task, signal_type="praise", content="Well done.")
        await call("mind_learn", kind="rule", title="Name things plainly", text="Give each thing a plain name.")
        await call("mind_consolidate", scope="recent")
        await call("meta_learn")
        await call("procedure_replay", procedure_id="a/x:P001", events=["next"])
    return timings


def pages(folder: Path) -> Timings:
    with process(folder / "registry") as server:
        token = server.token("a")
        expect(server.upload((folder / "1.mindpack").read_bytes(), token).is_success, "the first publish failed")
        second = (folder / "2.mindpack").read_bytes()
        yield "HTTP publish", timed(lambda: server.upload(second, token).raise_for_status())
        for name, path in PAGES.items():
            yield f"Page: {name}", timed(lambda: server.request("GET", path, token).raise_for_status())  # noqa: B023


def measure(folder: Path, sentences: list[str], size: int, library: Path | None) -> Timings:
    sandbox, program = Sandbox(folder), Path(sys.executable).with_name("mindpack")
    mind = mindpack.Mind(folder / ".mind", home=folder / "home/mindpack")

    def commands(steps: tuple[tuple[str, str], ...]) -> Timings:
        for label, arguments in steps:
            seconds = sandbox.run([program, *shlex.split(arguments)], folder).seconds
            yield from [(label, seconds)] * bool(label)

    write_mind(make_corpus(sentences, size), folder / "source")
    mindpack.Mind(folder / "source", home=mind.home).export("a/x", "1", folder / "1.mindpack")
    mind.import_pack(folder / "1.mindpack")
    if library:
        found = mindpack.inspect(library, home=mind.home)
        mindpack.trust(found.name.partition("/")[0], found.public_key, home=mind.home)
        mind.import_pack(library)
    else:
        mind.install_library()
    yield from commands(COMMANDS)
    yield from python_calls(mind)
    yield from asyncio.run(tools(mind))
    yield from commands(LAST_COMMANDS)
    yield from pages(folder)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.everyday", description=__doc__)
    add_arguments(parser)
    parser.add_argument("--library", type=Path, metavar="PACK", help="a pack from `mindpack library build`")
    options = parser.parse_args()
    sentences, _ = read_sentences(options.text)
    rows: dict[str, list[str]] = {}
    for size in options.sizes:
        with tempfile.TemporaryDirectory(prefix="mindpack-bench-") as folder:
            for label, seconds in measure(Path(folder), sentences, size, options.library):
                rows.setdefault(label, []).append(f"{seconds * 1000:,.0f}")
    print(f"| Records, plus the library | {' | '.join(f'{size:,}' for size in options.sizes)} |")
    print("|---" + "|--:" * len(options.sizes) + "|")
    for label, cells in rows.items():
        print(f"| {label} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
