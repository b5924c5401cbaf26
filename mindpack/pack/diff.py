"""What differs between two sets of records, and between two texts."""

import re
from collections.abc import Iterator, Sequence
from difflib import unified_diff
from itertools import groupby
from operator import itemgetter
from typing import Literal

from msgspec import Struct

from mindpack.records.kinds import KINDS, Data, Knowledge
from mindpack.records.model import File

_TOKEN = re.compile(r"\s+|[A-Za-z0-9_]+|.", re.DOTALL)
_MOST_TOKENS = 3000

#: A text in runs, each with whether it is one that differs.
Marked = list[tuple[str, bool]]


class Difference(Struct, frozen=True, gc=False):
    change: Literal["added", "removed", "changed"]
    kind: str
    id: str
    title: str
    #: The portable fields on each side: all for an added or removed record, and only those that differ otherwise.
    before: Data
    after: Data


def diff_knowledge(old: Knowledge, new: Knowledge) -> list[Difference]:
    found = []
    for kind in KINDS:
        before = {record.id: record for record in old.get(kind, ())}
        for record in new.get(kind, ()):
            earlier = before.pop(record.id, None)
            title = record.headline or record.claim
            if earlier is None:
                found.append(Difference("added", kind.name, record.id, title, {}, kind.export(record)))
            elif kind.content(earlier) != kind.content(record):
                fields = kind.differing(earlier, record)
                sides = [{name: getattr(side, name) for name in fields} for side in (earlier, record)]
                found.append(Difference("changed", kind.name, record.id, title, *sides))
        found += [
            Difference("removed", kind.name, gone.id, gone.headline or gone.claim, kind.export(gone), {})
            for gone in before.values()
        ]
    return found


def diff_files(old: Sequence[File], new: Sequence[File]) -> Iterator[str]:
    """The lines of a unified diff between two versions of a skill's folder."""
    before, after = ({file.path: file for file in files} for files in (old, new))
    for path in sorted(before.keys() | after.keys()):
        one, other = before.get(path, File(path)), after.get(path, File(path))
        if before.get(path) == after.get(path):
            continue
        change = "added" if path not in before else "removed" if path not in after else "changed"
        yield f"{change} {path}" + (", now executable" if other.executable > one.executable else "")
        if one.text is not None and other.text is not None:
            yield from list(unified_diff(one.text.splitlines(), other.text.splitlines(), n=2, lineterm=""))[2:]


def mark_words(one: str, other: str) -> tuple[Marked, Marked]:
    """Both texts with their differing words marked. Very long ones are marked whole, as matching is quadratic."""
    from rapidfuzz.distance import LCSseq

    a, b = _TOKEN.findall(one), _TOKEN.findall(other)
    if max(len(a), len(b)) > _MOST_TOKENS:
        return [(one, one != other)], [(other, one != other)]
    runs = LCSseq.opcodes(a, b).as_list()
    # A space that the two texts happen to share does not part one change in two.
    differs = [
        tag != "equal" or (0 < place < len(runs) - 1 and "".join(a[start:end]).isspace())
        for place, (tag, start, end, _, _) in enumerate(runs)
    ]
    return _marked(a, [run[1:3] for run in runs], differs), _marked(b, [run[3:] for run in runs], differs)


def _marked(tokens: list[str], spans: list[tuple[int, int]], differs: list[bool]) -> Marked:
    pieces = [
        ("".join(tokens[start:end]), mark) for (start, end), mark in zip(spans, differs, strict=True) if end > start
    ]
    return [("".join(text for text, _ in run), mark) for mark, run in groupby(pieces, itemgetter(1))]
