"""How well conflicts are found: on labelled pairs of rules, and by crossing real rule files.

    python -m benchmarks.conflicts pairs PAIRS.jsonl [--show]
    python -m benchmarks.conflicts cross FILE... [--show]

Each line of a set has the texts `a` and `b`. It should be held if `clash` is true, or its `label` is "contradiction".
A crossing installs one file's rules over another's. Its flags need a reader, since some of them are right.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

from mindpack.merge.matching import Resemblance, match_all
from mindpack.records.kinds import RULE
from mindpack.records.model import Rule
from mindpack.source.markdown import read_rules


def judged(local: str, incoming: str) -> Resemblance:
    return match_all(RULE, [Rule("B", incoming, incoming)], [Rule("A", local, local)])[0]


def score(path: Path, *, show: bool = False) -> tuple[int, int, int]:
    """How many contradictions were held, how many there are, and how many other pairs were held."""
    seen = Counter[tuple[bool, bool]]()
    for pair in map(json.loads, filter(str.strip, path.read_text("utf-8-sig").splitlines())):
        match, contradicts = judged(pair["a"], pair["b"]), pair.get("clash", pair.get("label") == "contradiction")
        seen[contradicts, bool(match.rivals)] += 1
        if show and contradicts != bool(match.rivals):
            print("missed:" if contradicts else f"held ({match.why}):", pair["a"], "||", pair["b"])
    return seen[True, True], seen[True, True] + seen[True, False], seen[False, True]


def flags(local: Sequence[Rule], incoming: Sequence[Rule]) -> Iterator[tuple[str, str, str]]:
    by_id = {rule.id: rule for rule in local}
    for rule, match in zip(incoming, match_all(RULE, incoming, local), strict=True):
        if match.rivals:
            yield match.why, by_id[match.rivals[0]].title, rule.title


def cross(paths: Sequence[Path], least: int, *, show: bool) -> None:
    """Every pair of the files that have `least` rules."""
    texts = {path.name: path.read_text("utf-8-sig", errors="replace") for path in paths}
    files = [[rule for _, rule in read_rules(text, name)] for name, text in texts.items()]
    files = [rules for rules in files if len(rules) >= least]
    found = [list(flags(local, incoming)) for local, incoming in combinations(files, 2)]
    if show:
        for (why, local, incoming), times in sorted(Counter(flag for some in found for flag in some).items()):
            print(f"{times} x {why}: {local} || {incoming}")
    mean = sum(map(len, files)) / len(files)
    print(f"{len(files)} files of {mean:.0f} rules on average, {len(found)} crossings, {sum(map(len, found))} flags")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=["pairs", "cross"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--least", type=int, default=60, help="the fewest rules in a file that is crossed")
    parser.add_argument("--show", action="store_true", help="print each mistake, or each flag")
    given = parser.parse_args()
    if given.measure == "cross":
        cross(given.paths, given.least, show=given.show)
        return
    for path in given.paths:
        right, contradictions, wrong = score(path, show=given.show)
        print(f"{path.name}: recall {right}/{contradictions}, precision {right}/{right + wrong}")


if __name__ == "__main__":
    main()
