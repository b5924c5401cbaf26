"""Which record of a new version continues which of the old: by unchanged text, then by id, then by close wording.

An edit, a forget or earned confidence goes along with a record, so a match must be beyond doubt.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping

from msgspec import Struct

from mindpack.records.model import Record, is_skill
from mindpack.text.wording import normal

#: How alike two texts must be, in percent, to be one record: with the same counter for an id, and with another id.
_SAME_COUNTER, _REWORDED = 60, 75
#: By how much a match must beat the next best, and how alike two texts must be for there to be any doubt.
_MARGIN, _DOUBTFUL = 10, 60
#: More pairs than this are not compared by wording, since the time grows with their number.
_MOST_PAIRS = 4_000_000
#: An id that was given out in turn says where a record stood, and not which it is.
_COUNTER = re.compile(r"[GWPD]-?[0-9]+")


class Followed(Struct):
    #: The new id of each old record that goes on.
    ids: dict[str, str]
    #: For an old record that may go on or not, the new ones that it could be.
    doubts: dict[str, list[str]]


def _text(record: Record) -> str:
    return record.name if is_skill(record) else record.claim


def _wording(record: Record) -> str:
    return " ".join(_text(record)[:1000].casefold().split())


_EXACT: tuple[Callable[[Record], Hashable], ...] = (
    lambda record: (_text(record), record.headline, record.document, record.headings, record.paths),
    lambda record: (_text(record), record.headline),
    lambda record: normal(_text(record)),
)


def follow(old: Mapping[str, Record], new: Mapping[str, Record]) -> Followed:
    """Both are by id."""
    ids = {key: key for key, record in old.items() if key in new and _EXACT[0](record) == _EXACT[0](new[key])}
    gone, come = {key: old[key] for key in old if key not in ids}, {key: new[key] for key in new if key not in ids}
    doubts: dict[str, list[str]] = {}

    def pair(old_id: str, new_id: str) -> None:
        ids[old_id] = new_id
        del gone[old_id], come[new_id]

    for exact in _EXACT:
        before, after = _grouped(gone, exact), _grouped(come, exact)
        for text, olds in before.items():
            if len(olds) == len(after.get(text, ())) == 1:
                pair(olds[0], after[text][0])
    renumbered = any(old_id != new_id for old_id, new_id in ids.items())
    for key in [key for key in gone if key in come]:
        one, other = gone[key], come[key]
        titled = bool(one.headline) and normal(one.headline) == normal(other.headline)
        if not _COUNTER.fullmatch(key) or (titled and not renumbered):
            pair(key, key)
    if not gone or not come:
        return Followed(ids, doubts)
    forward, backward = _nearest(gone, come), _nearest(come, gone)
    for old_id, near in forward.items():
        new_id, score = near[0] if near else ("", 0.0)
        needed = _SAME_COUNTER if new_id == old_id and not renumbered else _REWORDED
        if score >= needed and _stands_out(near, new_id) and _stands_out(backward[new_id], old_id):
            pair(old_id, new_id)
    for old_id in gone:
        doubts[old_id] = [key for key in dict.fromkeys((*(key for key, _ in forward[old_id]), old_id)) if key in come]
    return Followed(ids, doubts)


def _grouped(records: Mapping[str, Record], key: Callable[[Record], Hashable]) -> dict[Hashable, list[str]]:
    groups = defaultdict(list)
    for record_id, record in records.items():
        groups[key(record)].append(record_id)
    return groups


def _nearest(these: Mapping[str, Record], those: Mapping[str, Record]) -> dict[str, list[tuple[str, float]]]:
    """For each of these, the few of those that are most like it, best first."""
    from rapidfuzz import fuzz, process

    texts, nearest = {key: _wording(record) for key, record in those.items()}, {}
    for key, record in these.items():
        choices = texts if len(these) * len(those) <= _MOST_PAIRS else {key: texts.get(key, "")}
        found = process.extract(_wording(record), choices, scorer=fuzz.ratio, score_cutoff=_DOUBTFUL, limit=3)
        nearest[key] = [(str(other), score) for _, score, other in found]
    return nearest


def _stands_out(near: list[tuple[str, float]], wanted: str) -> bool:
    return bool(near) and near[0][0] == wanted and (len(near) == 1 or near[0][1] - near[1][1] >= _MARGIN)
