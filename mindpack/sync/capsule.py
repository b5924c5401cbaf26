"""The most important of a mind's always-on records, as one text within a budget."""

import re
from itertools import groupby

from msgspec import Struct

from mindpack.context import Context
from mindpack.errors import UsageError
from mindpack.keyring.waivers import load_waivers
from mindpack.records.kinds import by_kind
from mindpack.records.model import Record
from mindpack.screen.findings import Finding, blocks_sending, first_findings, screen_knowledge
from mindpack.screen.scan import redacted
from mindpack.sync.entries import SECTIONS, entry, section_of, standing
from mindpack.sync.escaping import escaped, inline, item

BEGIN, END = "REMOUNT_BEGIN", "REMOUNT_END"

_HEAD = f"{BEGIN}\nWhat this team's agents have learned. Hard constraints come before everything else here.\n"
_MARKER = re.compile(r"(REMOUNT)_(BEGIN|END)", re.I)
#: No entry is shorter, which bounds how many records need screening.
_LEAST_BYTES = 10


class Capsule(Struct, frozen=True):
    text: str
    size: int
    included: list[str]
    left_to_recall: int
    #: Why screening kept records out.
    skipped: list[Finding]


def capsule(context: Context, budget: int, redact: bool) -> Capsule:
    knowledge = context.read(lambda transaction: transaction.workspace.knowledge())
    live = [record.in_effect() for records in knowledge.values() for record in records if not record.stays_home]
    room = budget - len((_HEAD + _tail(len(live))).encode())
    if room < 0:
        raise UsageError(f"A capsule cannot be as small as {budget:,} bytes.", f"Give over {budget - room:,}.")
    best = sorted((record for record in live if record.effective_activation in ("always", "paths")), key=_rank)
    best, waivers = best[: room // _LEAST_BYTES], load_waivers(context.home)
    flagged = first_findings(best, [one for one in screen_knowledge(by_kind(best)) if blocks_sending(one, waivers)])
    chosen: dict[str, Record] = {}
    sections: set[int] = set()
    for record in best:
        if id(record) in flagged and not redact:
            continue
        record = redacted(record) if id(record) in flagged else record
        text = _entry(record)
        heading = "" if section_of(record) in sections else _heading(section_of(record))
        size = len((heading + text).encode())
        if size <= room and text not in chosen:
            room, chosen[text] = room - size, record
            sections.add(section_of(record))
    lists = groupby(chosen, lambda text: section_of(chosen[text]))
    skipped = [] if redact else list(flagged.values())
    left = len(live) - len(chosen) - len(skipped)
    text = _HEAD + "".join(_heading(section) + "".join(texts) for section, texts in lists) + _tail(left)
    return Capsule(text, len(text.encode()), [record.id for record in chosen.values()], left, skipped)


def _rank(record: Record) -> tuple[object, ...]:
    *first, length, record_id = standing(record)
    return *first, record.document, record.place, length, record_id


def _entry(record: Record) -> str:
    """A capsule has no block for each pack, so each entry says where it is from."""
    source = ""
    if record.inherited:
        source = (
            f"(inherited from {inline(record.origin.pack)}) "
            if record.origin and record.origin.pack
            else "(inherited) "
        )
    return _MARKER.sub(r"\1-\2", escaped(item("-", source + entry(record)))) + "\n"


def _heading(section: int) -> str:
    return f"\n### {SECTIONS[section]}\n\n"


def _tail(left: int) -> str:
    return f'\nFor {left:,} more, run `mindpack recall "the task"`.\n{END}\n' if left else f"{END}\n"
