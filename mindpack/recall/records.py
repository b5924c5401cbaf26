"""Records as documents: which of their words are searched, and what a match hands back."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import combinations
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from mindpack.recall.derived import class_of
from mindpack.recall.index import Document, Index, index_of
from mindpack.records.kinds import Data, Kind
from mindpack.records.model import SKILL_FILE, Doubt, File, Procedure, Record, Rule, Warning
from mindpack.records.scope import task_types
from mindpack.records.spelling import task_type_name
from mindpack.text.words import terms

ANTI_PATTERN = "anti-pattern"
#: The label of an inherited warning that has search terms, as a library's have.
CATALOGUED = "catalogued"
#: The label of a derived pattern for one language or framework.
VARIANT = "variant"
#: The label of a draft whose confidence is under the floor.
SUNK_DRAFT = "sunk-draft"
#: The label of an episode that went wrong.
FAILED = "failed"
#: In an advisory's search term, its summary comes before this.
LEAD_END = ";"
#: A warning with more search terms than this has examples there, not keywords.
_MOST_KEYWORDS = 40
#: How much of its text says what a record is about, if its author did not say when it applies.
_OPENING_CHARS = 400
#: How many words of a `when` phrase are paired.
_PHRASE_WORDS = 10

_ENCODER = msgspec.json.Encoder()


def type_label(task_type: str) -> str:
    return f"type:{task_type_name(task_type)}"


def tag_label(tag: str) -> str:
    return f"tag:{tag.strip().lower()}"


def topic_label(words: Iterable[str]) -> str:
    return f"topic:{' '.join(sorted(words))}"


@lru_cache(maxsize=4096)
def _tag_topic(tag: str) -> str:
    return topic_label(terms(tag))


def _topic_labels(record: Record) -> Iterator[str]:
    """Each tag, and any two words of one `when` phrase, as search terms."""
    yield from map(_tag_topic, record.domain_tags)
    yield from (topic_label(pair) for phrase in record.when for pair in combinations(terms(phrase)[:_PHRASE_WORDS], 2))


def prose(record: Record) -> Iterator[str]:
    """Each text of the record, the headline first."""
    yield record.headline
    yield from record.when
    match record:
        case Rule():
            yield from (record.statement, record.rationale)
        case Warning():
            yield from (record.description, record.root_cause, record.how_to_avoid)
        case Procedure():
            yield from (record.description, record.task_type, *record.invariants)
            for step in record.steps:
                yield from (step.name, step.action, step.rationale, *step.common_mistakes)
        case Doubt():
            yield from (*record.questions, record.remediation)


def fields_of(record: Record) -> dict[str, str]:
    """`title` and `when` say what it is about, and `text` has all of its words."""
    texts, headline = list(prose(record)), record.headline
    keywords, cwe = (record.search_terms, record.cwe) if isinstance(record, Warning) else ((), ())
    if len(keywords) > _MOST_KEYWORDS or class_of(record.id):
        # A derived pattern's first search term has the names of its class, and the others are advisories.
        keywords, when = keywords[:1], [headline, *cwe]
    elif keywords and record.when:
        when = list(record.when)
    else:
        when = [headline, *(record.when or [texts[1][:_OPENING_CHARS]])]
    names = [*record.domain_tags, *record.frameworks, *cwe, *keywords]
    fields = {
        "title": (headline, *names, *(() if keywords else record.when)),
        "when": (*when, *record.domain_tags),
        "text": (*texts, *names, *record.languages),
    }
    return {name: "\n".join(parts) for name, parts in fields.items()}


def record_documents(record: Record, home: Data, time: float = 0.0, labels: Iterable[str] = ()) -> list[Document]:
    """The record's document. One that is resolved, or only for when a person calls it up, is never found."""
    if record.resolved or record.activation == "manual":
        return []
    fields = fields_of(record)
    labels = [*labels, *map(type_label, task_types(record)), *_topic_labels(record)]
    if isinstance(record, Warning):
        if record.anti_pattern:
            labels.append(ANTI_PATTERN)
        elif record.search_terms and record.inherited:
            labels.append(CATALOGUED)
        if record.search_terms and (found := class_of(record.id)) and found[1] != record.id:
            labels.append(VARIANT)
        if record.search_terms:
            record = replace(record, search_terms=())
    if isinstance(record, Procedure) and record.files:
        # A result shows a skill's instructions, and only names its other files.
        record = replace(record, files=tuple(f if f.path == SKILL_FILE else File(f.path) for f in record.files))
    return [Document(record.id, fields, _ENCODER.encode((record, home)), labels, record.effective_confidence, time)]


@cache
def _decoder(kind: Kind) -> "msgspec.json.Decoder[Any]":
    return msgspec.json.Decoder(tuple[kind.type, Data])  # type: ignore[name-defined]


def stored_record(kind: Kind, payload: bytes) -> tuple[Any, Data]:
    """What `record_documents` kept: the record, without search terms, and its home fields."""
    stored: tuple[Any, Data] = _decoder(kind).decode(payload)
    return stored


def example_documents(warning: Warning) -> list[Document]:
    """A small document for each advisory of a derived pattern, which hands back the id of its class's pattern."""
    if warning.resolved or not (found := class_of(warning.id)):
        return []
    fields = ({"text": text, "title": text.partition(LEAD_END)[0]} for text in warning.search_terms)
    return [Document(warning.id, texts, found[1].encode()) for texts in fields]


def class_texts(warnings: Iterable[Warning]) -> dict[str, str]:
    """All that is said of each weakness class, in any stack, by the id of its general pattern."""
    texts: dict[str, list[str]] = {}
    for warning in warnings:
        if not warning.resolved and (found := class_of(warning.id)):
            own = (warning.title, warning.description, warning.root_cause) if warning.id == found[1] else ()
            texts.setdefault(found[1], []).extend((*own, *warning.search_terms))
    return {key: "\n".join(parts) for key, parts in texts.items()}


def class_document(class_id: str, text: str) -> Document:
    return Document(class_id, {"text": text}, class_id.encode())


class WarningSearch(NamedTuple):
    """The indexes that a failure-mode query reads: of warnings, of advisories one by one, and of whole classes."""

    warnings: Index
    examples: Index
    classes: Index

    @classmethod
    def of(cls, records: Iterable[Record]) -> "WarningSearch":
        """Indexes the warnings among `records` in memory."""
        warnings = [record for record in records if isinstance(record, Warning)]
        return cls(
            index_of(document for warning in warnings for document in record_documents(warning, {})),
            index_of(document for warning in warnings for document in example_documents(warning)),
            index_of(class_document(*item) for item in class_texts(warnings).items()),
        )
