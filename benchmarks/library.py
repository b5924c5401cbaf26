"""How well the failure-mode library answers, measured through a real pack in a real mind.

    python -m benchmarks.library DATA [--split random|newest|ecosystem] [--questions]

DATA has the folders cwe/ (MITRE's catalogue) and osv/ (gzipped JSON Lines, one file for each ecosystem).
"""

import argparse
import gzip
import hashlib
import json
import statistics
import tempfile
import time
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mindpack import Mind
from mindpack.library.build.advisories import Advisory, from_osv
from mindpack.library.build.build import build_library

QUESTIONS = Path(__file__).with_name("library_questions.toml")


class Entry(NamedTuple):
    advisory: Advisory
    line: bytes

    @property
    def flaw(self) -> str:
        """Records of one flaw must fall on one side of a split."""
        return self.advisory.cve or self.advisory.id


def read_entries(folder: Path) -> list[Entry]:
    lines = (
        line for path in sorted(folder.glob("*.jsonl.gz")) for line in gzip.decompress(path.read_bytes()).split(b"\n")
    )
    return [Entry(from_osv(line), line) for line in lines if line.strip()]


def tenth(flaw: str) -> int:
    return int(hashlib.sha256(flaw.encode()).hexdigest(), 16) % 10


def held_out(entries: Sequence[Entry], split: str) -> set[str]:
    """A tenth by hash, the newest tenth, or all of Go's."""
    if split == "random":
        return {entry.flaw for entry in entries if tenth(entry.flaw) == 0}
    if split == "newest":
        by_date = sorted(entries, key=lambda entry: entry.advisory.published)
        return {entry.flaw for entry in by_date[len(by_date) * 9 // 10 :]}
    return {entry.flaw for entry in entries if entry.advisory.language == "go"}


def mind_from(entries: Iterable[Entry], catalogue: Path, folder: Path) -> Mind:
    source, pack, home = folder / "osv.jsonl", folder / "library.mindpack", folder / "home"
    source.write_bytes(b"\n".join(entry.line for entry in entries))
    build_library("2027.1", pack, cwe=catalogue, osv=source, home=home)
    Mind(folder / "mind", home=home).import_pack(pack)
    return Mind(folder / "mind", home=home)


def accuracy(mind: Mind, unseen: Iterable[Entry]) -> dict[str, float]:
    """Asks with each flaw's summary alone. Withdrawn, duplicate, malware and unlabelled records are not asked."""
    asked = {entry.flaw: entry for entry in unseen if not entry.advisory.unfit}
    rows = []
    for entry in asked.values():
        truth = [f"CWE-{number}" for number in entry.advisory.classes]
        started = time.perf_counter()
        results = mind.failure_modes(json.loads(entry.line).get("summary") or entry.advisory.summary)
        took = time.perf_counter() - started
        named = {cwe for result in results for cwe in result.cwe}
        rows.append(
            {
                "any CWE in the top five": not named.isdisjoint(truth),
                "first CWE in the top five": truth[0] in named,
                "any CWE, by each result's first CWE only": any(set(r.cwe[:1]) & set(truth) for r in results),
                "any CWE in the top result": any(set(result.cwe) & set(truth) for result in results[:1]),
                "no answer": not results,
                "CWEs named in an answer": len(named),
                "milliseconds a question": took * 1000,
            }
        )
    return {"advisories": len(rows)} | {name: round(statistics.fmean(row[name] for row in rows), 3) for name in rows[0]}


def show_answers(mind: Mind, questions: dict[str, Any]) -> None:
    """Prints the titles for a reader to judge."""
    for question in questions["tasks"]:
        print(", ".join(question.values()))
        for result in mind.failure_modes(**question):
            print(f"    {result.title}")
    answered = [text for text in questions["unrelated"] if mind.failure_modes(text)]
    print(
        f"Unrelated texts that got an answer: {len(answered)} of {len(questions['unrelated'])}", *answered, sep="\n    "
    )


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=("random", "newest", "ecosystem"), default="random")
    parser.add_argument("--questions", action="store_true", help="build from all the data and answer the questions")
    options = parser.parse_args(arguments)
    entries = read_entries(options.data / "osv")
    unseen = set() if options.questions else held_out(entries, options.split)
    with tempfile.TemporaryDirectory() as folder:
        mind = mind_from((entry for entry in entries if entry.flaw not in unseen), options.data / "cwe", Path(folder))
        if options.questions:
            questions = tomllib.loads(QUESTIONS.read_text("utf-8"))
            for group in (questions, questions["later"], questions["third"], questions["fresh"]):
                show_answers(mind, group)
        else:
            print(json.dumps(accuracy(mind, (entry for entry in entries if entry.flaw in unseen)), indent=2))


if __name__ == "__main__":
    main()
