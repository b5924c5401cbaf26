"""Which of a mind's records go into a pack."""

from collections.abc import Iterable

from msgspec import Struct

from mindpack.records.confidence import MIN_PROCEDURE_CONFIDENCE
from mindpack.records.kinds import Kind, Knowledge
from mindpack.records.merged import without_merges
from mindpack.records.model import Procedure, Record

#: Each reason for leaving a record out, and what a user can do about it.
REASONS = {
    "licensed": "from a licensed pack, which never leaves",
    "draft": "still in draft (read, then `mindpack approve ID`)",
    "private": "kept private (see `ingest --share` and `edit --no-private`)",
    "inherited": "that came from other packs (--include-inherited takes them)",
    "resolved": "marked as resolved",
    "low-confidence": "below the confidence threshold for procedures (--min-confidence lowers it)",
    "tag": "without any of the tags asked for",
}


class LeftOut(Struct, frozen=True, gc=False):
    kind: str
    id: str
    reason: str


def select(
    knowledge: Knowledge,
    *,
    tags: Iterable[str] = (),
    include_inherited: bool = False,
    min_confidence: float = MIN_PROCEDURE_CONFIDENCE,
) -> tuple[Knowledge, list[LeftOut]]:
    wanted = {tag.strip().casefold() for tag in tags}

    def reason_against(record: Record) -> str:
        if wanted and wanted.isdisjoint(map(str.casefold, map(str.strip, record.domain_tags))):
            return "tag"
        if reason := record.stays_home:
            return reason
        if record.inherited:
            return "" if include_inherited else "inherited"
        unproven = type(record) is Procedure and record.confidence is not None and record.confidence < min_confidence
        return "low-confidence" if unproven else ""

    chosen: dict[Kind, list[Record]] = {kind: [] for kind in knowledge}
    left_out = []
    for kind, records in knowledge.items():
        for record in records:
            if reason := reason_against(record):
                left_out.append(LeftOut(kind.name, record.id, reason))
            else:
                chosen[kind].append(record if include_inherited else without_merges(record))
    return chosen, left_out
