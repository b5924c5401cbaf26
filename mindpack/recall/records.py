"""Records as documents, and the search over warnings that the failure-mode library uses.

search = WarningSearch.of(records)              # in memory, with no mind
search = mind._index.warning_search()           # a mind's cached index (see api.indexed.Indexed)

search.warnings("jwt auth", weights={"text": 1, "title": 2}, limit=50)   # [Hit(score, record, home, examples, ...)]
search.examples("jwt auth", limit=30)                                    # [Example(score, warning_id, text)]
search.classes("jwt auth", limit=30)                                     # {id of a class's pattern: score}
search.get("W001")                                                       # Hit with score 0, or None
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any

import msgspec
from msgspec import Struct

from mindpack.recall.derived import class_of
from mindpack.recall.index import Document, Index, any_term, index_of
from mindpack.records.kinds import WARNING, Data, Kind
from mindpack.records.model import SKILL_FILE, Doubt, File, Procedure, Record, Rule, Warning
from mindpack.records.scope import task_types
from mindpack.records.spelling import task_type_name
from mindpack.text.words import content_words, terms

ANTI_PATTERN = "anti-pattern"
#: With its pack's name, the label of an inherited warning that has search terms, as a library's have.
CATALOGUED = "catalogued:"
#: The label of a derived pattern for one language or framework.
VARIANT = "variant"
#: A warning with no more search terms than this has them among its own words too, as keywords.
MOST_KEYWORDS = 40
#: In a search term, what comes before this counts extra: in an advisory's, that is its summary.
LEAD_END = ";"
_LEAD_WEIGHT = 0.35

_ENCODER = msgspec.json.Encoder()


class WarningHit(Struct, frozen=True):
    #: Raw BM25, summed over the weighted fields.
    score: float
    #: Every field but `search_terms`, which is left empty.
    record: Warning
    #: The stored fields that the typed record lacks, such as `triggered_count`.
    home: Data
    #: How many search terms the warning has.
    examples: int
    #: The search terms that say what it is about.
    keywords: tuple[str, ...] = ()


class Example(Struct, frozen=True):
    """One item of a warning's `search_terms`."""

    score: float
    warning_id: str
    text: str


def type_label(task_type: str) -> str:
    return f"type:{task_type_name(task_type)}"


def tag_label(tag: str) -> str:
    return f"tag:{tag.strip().lower()}"


def stack_label(stack: str) -> str:
    return f"stack:{stack}"


def topic_label(term: str) -> str:
    return f"topic:{term}"


def topics_of(warning: Warning) -> frozenset[str]:
    return content_words(" ".join(warning.domain_tags))


def _keywords(warning: Warning) -> tuple[str, ...]:
    """A derived pattern's first search term has its names. The others are advisories, whose words are beside that."""
    if class_of(warning.id):
        return warning.search_terms[:1]
    return warning.search_terms if len(warning.search_terms) <= MOST_KEYWORDS else ()


def subject_of(warning: Warning) -> str:
    """What a warning, as the index keeps it, says that it is about."""
    return "\n".join((warning.title, *tags_of(warning), *warning.search_terms))


def record_documents(record: Record, home: Data, time: float = 0.0) -> list[Document]:
    """The record's document. One that is resolved, or only for when a person calls it up, is never found."""
    if record.resolved or record.activation == "manual":
        return []
    tags = tags_of(record)
    labels = list(map(type_label, task_types(record)))
    fields, examples = {}, 0
    body = list(prose(record))
    if isinstance(record, Warning):
        fields = {"title": record.title, "description": record.description, "tags": " ".join(tags)}
        if record.anti_pattern:
            labels.append(ANTI_PATTERN)
        if examples := len(record.search_terms):
            record = msgspec.structs.replace(record, search_terms=_keywords(record))
            body += record.search_terms
        if examples and record.inherited and not record.anti_pattern:
            fields["subject"] = subject_of(record)
            labels += [CATALOGUED + (record.origin.pack if record.origin else ""), *map(topic_label, topics_of(record))]
            if (found := class_of(record.id)) and found[1] != record.id:
                labels += [VARIANT, stack_label(record.id.removeprefix(f"{found[1]}-"))]
    if isinstance(record, Procedure) and record.files:
        # A result shows a skill's instructions, and only names its other files.
        files = tuple(file if file.path == SKILL_FILE else File(file.path) for file in record.files)
        record = msgspec.structs.replace(record, files=files)
    # The headline is there twice, to count double.
    fields["text"] = "\n".join((record.headline, *body, *tags))
    confidence = record.effective_confidence
    return [Document(record.id, fields, _ENCODER.encode((record, home, examples)), labels, confidence, time)]


def tags_of(record: Record) -> list[str]:
    return [*record.domain_tags, *record.languages, *record.frameworks, *getattr(record, "cwe", ())]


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


def example_documents(warning: Warning) -> list[Document]:
    """A small document for each search term, under the warning's id."""
    texts = () if warning.resolved else warning.search_terms
    return [
        Document(warning.id, {"text": text, "title": text.partition(LEAD_END)[0]}, _ENCODER.encode((warning.id, text)))
        for text in texts
    ]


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


@cache
def _decoder(kind: Kind) -> "msgspec.json.Decoder[Any]":
    return msgspec.json.Decoder(tuple[kind.type, Data, int])  # type: ignore[name-defined]


def stored_record(kind: Kind, payload: bytes) -> tuple[Any, Data, int]:
    """What `record_documents` kept: the record, its home fields and its number of search terms.

    A warning has only the search terms that are keywords.
    """
    stored: tuple[Any, Data, int] = _decoder(kind).decode(payload)
    return stored


def _hit(score: float, payload: bytes) -> WarningHit:
    record, home, examples = stored_record(WARNING, payload)
    return WarningHit(score, msgspec.structs.replace(record, search_terms=()), home, examples, record.search_terms)


class WarningSearch:
    """BM25 over unresolved warnings, their search terms one by one, and whole classes. Threads can share it."""

    def __init__(self, warnings: Index, examples: Index, classes: Index) -> None:
        self.warning_index = warnings
        self.example_index = examples
        self._class_index = classes

    @classmethod
    def of(cls, records: Iterable[Record]) -> "WarningSearch":
        """Indexes the warnings among `records` in memory."""
        warnings = [record for record in records if isinstance(record, Warning)]
        return cls(
            index_of(document for warning in warnings for document in record_documents(warning, {})),
            index_of(document for warning in warnings for document in example_documents(warning)),
            index_of(class_document(*item) for item in class_texts(warnings).items()),
        )

    def __len__(self) -> int:
        return len(self.warning_index)

    def warnings(self, text: str, *, weights: Mapping[str, float] | None = None, limit: int = 50) -> list[WarningHit]:
        """The warnings that share a word with `text`, best first.

        `weights` is by field: `title`, `description`, `tags` (domain tags, languages, frameworks and CWEs) and `text`,
        which has all of those, the root cause, the fix and any keywords. The default is `text` alone.
        """
        index = self.warning_index
        matches = index.search(any_term(terms(text), weights), limit)
        return [_hit(match.score, index.payload(match)) for match in matches]

    def examples(self, text: str, *, limit: int = 30) -> list[Example]:
        """The search terms nearest to `text`, best first, each with the id of its warning."""
        index = self.example_index
        matches = index.search(any_term(terms(text), {"text": 1, "title": _LEAD_WEIGHT}), limit)
        return [Example(match.score, *msgspec.json.decode(index.payload(match))) for match in matches]

    def classes(self, text: str, *, limit: int = 30) -> dict[str, float]:
        """The scores of the classes whose advisories, taken together, have most of `text`, best first."""
        index = self._class_index
        return {index.payload(match).decode(): match.score for match in index.search(any_term(terms(text)), limit)}

    def get(self, warning_id: str) -> WarningHit | None:
        payload = self.warning_index.find(warning_id)
        return None if payload is None else _hit(0.0, payload)
