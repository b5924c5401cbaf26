"""Telling a local record's own content from what the merge strategy brought into it."""

import msgspec

from mindpack.records.kinds import kind_of
from mindpack.records.model import Record


def without_merges(record: Record, *, even_if_edited: bool = False) -> Record:
    """The record as its owner has it. A text that was edited since the merge is the owner's, unless told otherwise."""
    if not record.merged_fields:
        return record
    data = msgspec.json.decode(msgspec.json.encode(record))
    for name, (before, after) in record.merged_fields.items():
        if name not in kind_of(record).content_fields:
            continue
        now = msgspec.json.decode(msgspec.json.encode(getattr(record, name)))
        if isinstance(now, list) and name not in ("steps", "transitions", "files", "triggers"):
            data[name] = [item for item in now if item in before or item not in after]
        elif now == after or even_if_edited:
            data[name] = before
    return msgspec.convert(data | {"merged_from": (), "merged_fields": None}, type(record))
