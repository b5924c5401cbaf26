"""Records as the documents that hosts are given. Those from one Markdown file make that file again."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from mindpack.records.model import Activation, Record, Rule
from mindpack.source.markdown import ID_COMMENT, heading_text, write_rules
from mindpack.sync.entries import SECTIONS, entry, is_critical, section_of, standing
from mindpack.sync.escaping import escaped, inline, item

#: Records without a document are cut into lists of about this size, so that a budget is not all or nothing.
_LIST_BYTES = 12_000
_FIXED_ID = re.compile(rf"(?m)^{ID_COMMENT.pattern}\n|{ID_COMMENT.pattern}$")


class Document(Struct, frozen=True):
    #: What it is called within its pack, and what it is about, if it says.
    name: str
    title: str
    text: str
    records: list[Record]
    activation: Activation
    paths: tuple[str, ...]
    when: str
    #: The project's file that it was ingested from.
    source: str

    @property
    def key(self) -> tuple[str, str]:
        """Tells it from its pack's other always-on documents."""
        return self.name, self.source

    @property
    def is_critical(self) -> bool:
        return is_critical(self.records[0])


def has_markdown(record: Record) -> bool:
    return isinstance(record, Rule) and bool(record.document and record.statement)


def text_of(record: Record) -> str:
    """What an agent reads of one record, without a list's marker and before it is escaped."""
    if isinstance(record, Rule) and has_markdown(record):
        why = f"\n\nWhy: {record.rationale}" if record.rationale else ""
        return _FIXED_ID.sub("", record.statement) + why
    return entry(record)


def is_looked_up(record: Record) -> bool:
    """Whether it is left to recall: it is not for every task, and has no file for a host to be pointed to."""
    return record.effective_activation in ("on-request", "manual") and not has_markdown(record)


def documents_of(records: Iterable[Record], sources: Mapping[int, str]) -> list[Document]:
    """`sources` has, by a record's `id()`, the file that it was ingested from."""
    groups: dict[tuple[str, Activation, tuple[str, ...], str], list[Record]] = defaultdict(list)
    for record in records:
        name = record.document if has_markdown(record) else ""
        groups[name, record.effective_activation, record.paths, sources.get(id(record), "")].append(record)
    documents = []
    for (name, activation, paths, source), members in sorted(groups.items()):
        if name:
            parts = [(name, *_from_markdown(name, members), members)]
        elif paths:
            members.sort(key=standing)
            parts = [(" ".join(paths), "", _listed(members), members)]
        else:
            parts = list(_lists(sorted(members, key=standing)))
        when = inline(next((" ".join(record.when) for record in members if record.when and name), ""))
        documents += [
            Document(key, title, escaped(text), own, activation, paths, when, source) for key, title, text, own in parts
        ]
    return documents


def _from_markdown(name: str, records: list[Record]) -> tuple[str, str]:
    rules = [
        replace(rule, statement=text_of(rule), lead=_FIXED_ID.sub("", rule.lead))
        if rule.rationale or "<!--" in rule.lead + rule.statement
        else rule
        for rule in records
        if isinstance(rule, Rule)
    ]
    headings = min(rules, key=lambda rule: rule.place).headings
    return inline(heading_text(headings[0]))[:100] if headings else name, write_rules(rules).strip("\n")


def _listed(records: Iterable[Record]) -> str:
    return "\n".join(item("-", entry(record)) for record in records)


def _lists(records: list[Record]) -> Iterator[tuple[str, str, str, list[Record]]]:
    """A list for each section. Severity-5 warnings have one of their own, which no budget moves."""
    for (critical, section), members in groupby(records, lambda record: (is_critical(record), section_of(record))):
        title = "Critical warnings" if critical else SECTIONS[section]
        parts: list[list[tuple[Record, str]]] = []
        room = 0
        for record in members:
            text = item("-", entry(record))
            if len(text) > room and not (critical and parts):
                parts.append([])
                room = _LIST_BYTES
            parts[-1].append((record, text))
            room -= len(text)
        for number, part in enumerate(parts, 1):
            name = title if number == 1 else f"{title}, part {number}"
            yield name, name, f"### {name}\n\n" + "\n".join(text for _, text in part), [record for record, _ in part]
