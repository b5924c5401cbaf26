"""What a mind's records, facts and episodes look like to search."""

import msgspec

from mindpack.recall.index import Document
from mindpack.recall.records import FAILED, SUNK_DRAFT, record_documents, tag_label, type_label
from mindpack.records import lenient
from mindpack.records.kinds import Data
from mindpack.state.experience import Episode, Fact
from mindpack.state.table import Table

_DATES = ("last_reinforced", "last_triggered", "last_updated", "last_used", "created_at")


def last_active(data: Data) -> float:
    """When a stored record was last made, changed or borne out, in seconds since 1970."""
    return max([lenient.seconds(data[name]) for name in _DATES if name in data], default=0.0)


def stored_documents(table: Table, record_id: str) -> list[Document]:
    record, home = table.record(record_id).in_effect(), table.data(record_id)
    for name in home.keys() & record.__struct_fields__:
        del home[name]
    sunk = [SUNK_DRAFT] if record.draft and record.up_for_review else []
    return record_documents(record, home, last_active(home), sunk)


def fact_documents(fact: Fact) -> list[Document]:
    fields = {"text": "\n".join((fact.statement, *fact.domain_tags))}
    labels = list(map(tag_label, fact.domain_tags))
    return [Document(fact.fact_id, fields, msgspec.json.encode(fact), labels, fact.confidence, fact.fresh_at)]


def episode_document(episode: Episode) -> Document:
    lessons = (*episode.what_worked, *episode.what_failed, *episode.new_insights, *episode.corrections_made)
    text = "\n".join((episode.input_summary, episode.approach_summary, *lessons, episode.root_cause))
    labels = [type_label(episode.task_type), *([FAILED] if episode.failed or episode.corrections_made else [])]
    return Document(episode.task_id, {"text": text}, msgspec.json.encode(episode), labels, 1.0, episode.time)
