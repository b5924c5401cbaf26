"""A record as the hook gives it to an agent. Hosts give that text high standing, so it says where it came from."""

from mindpack.records.kinds import kind_of
from mindpack.records.model import Doubt, Procedure, Record, Rule, Warning
from mindpack.records.text import field_text
from mindpack.text.display import brief, inert

#: Three of these fit into the 10,000 bytes that Codex takes.
_MOST_BYTES = 2800


def shown(record: Record) -> str:
    """An item of a list. Every further line is indented, so that none can pose as another item or as ours."""
    record, origin = record.in_effect(), record.origin
    marks = [f"severity {record.severity}"] if isinstance(record, Warning) else []
    if record.inherited or record.merged_from:
        marks.append(f"inherited from {origin.pack} {origin.version}" if origin else "inherited")
    if record.draft:
        marks.append("a draft that no person has approved")
    head = f"- {kind_of(record).name} {brief(record.id, 200)}" + (f" ({', '.join(marks)})" if marks else "")
    fields = [(label, text.strip()) for label, text in _fields(record) if text.strip()]
    title = brief(record.headline, 200)
    if fields and brief(fields[0][1], 200).startswith(title.removesuffix("...")):
        title = ""
    lines = [f"{head}: {title}".rstrip(), *(label + text for label, text in fields)]
    data = inert("\n  ".join("\n".join(lines).splitlines())).encode()
    is_whole = len(data) <= _MOST_BYTES and not _has_more(record)
    return data[:_MOST_BYTES].decode(errors="ignore") + ("" if is_whole else "\n  (mind_read has the whole text.)")


def _has_more(record: Record) -> bool:
    return bool(getattr(record, "write_up", "") or getattr(record, "files", ()))


def _fields(record: Record) -> list[tuple[str, str]]:
    if isinstance(record, Warning):
        # The remedy comes before the cause, in case the text is cut.
        return [
            ("", brief(record.description, 900)),
            ("What to do: ", record.how_to_avoid),
            ("Cause: ", record.root_cause),
        ]
    if isinstance(record, Rule):
        return [("", record.statement), ("Why: ", record.rationale)]
    if isinstance(record, Procedure):
        return [("", record.description), ("", field_text("steps", record.steps))]
    assert isinstance(record, Doubt)
    return [*(("", question) for question in record.questions[:3]), ("What helps: ", record.remediation)]
