"""When two records give the same advice, though their titles, ids and Markdown differ."""

from mindpack.records.kinds import kind_of
from mindpack.records.model import Record
from mindpack.text.wording import normal

#: What `ingest` puts between the headings in a title.
LEVELS = " › "


def gist(record: Record) -> str:
    """The kind, the claim and the scope."""
    scope = (*sorted(record.paths), *sorted(record.languages), *sorted(record.frameworks))
    return "\0".join([kind_of(record).name, normal(record.claim.replace("**", "")), *scope])


def topic(title: str) -> str:
    """The nearest heading in a title that `ingest` made. Other titles seldom have one."""
    headings, colon, _ = title.partition(": ")
    return headings.rpartition(LEVELS)[2].casefold() if colon else ""
