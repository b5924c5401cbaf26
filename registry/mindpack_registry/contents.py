"""What published packs hold, as pages show it: ranked, gathered into documents, and a page at a time."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from mindpack.errors import NotFoundError
from mindpack.pack.opening import Signed
from mindpack.recall.ranker import Ranker
from mindpack.records.columns import knowledge_of
from mindpack.records.kinds import KINDS, PROCEDURE, RULE, Kind, Knowledge
from mindpack.records.model import Procedure, Record, Rule, is_skill
from mindpack.source.writer import document_text
from mindpack.sync.documents import documents_of, has_markdown, is_looked_up, text_of
from mindpack_registry import blobs, limits
from mindpack_registry.cache import Cache
from mindpack_registry.catalog import Stored
from mindpack_registry.registry import Registry

T = TypeVar("T")

PAGE_SIZE = 25
TAG_FIELDS = ("domain_tags", "task_types", "task_type", "languages", "frameworks", "cwe")

_QUERY_CHARS = 500
#: What a record's objects take beside its text, and the least that a pack counts for in the cache.
_RECORD_BYTES, _PACK_BYTES = 300, 10_000


class RecordPage(Struct, Generic[T], frozen=True):
    items: Sequence[T]
    number: int
    pages: int
    total: int


def page_of(items: Sequence[T], number: int, size: int = PAGE_SIZE) -> RecordPage[T]:
    """A number past the end gives the last page."""
    pages = max(1, -(-len(items) // size))
    number = min(number, pages)
    return RecordPage(items[(number - 1) * size : number * size], number, pages, len(items))


class PromptBytes(Struct, frozen=True):
    """What a pack adds to every prompt, before any host's budget moves some of it."""

    #: The text that is always on.
    text: int
    #: The names and descriptions by which a host lists the skills.
    skills: int

    @property
    def total(self) -> int:
        return self.text + self.skills


class Opened:
    """One release's records. What follows from them is worked out when it is first asked for."""

    def __init__(self, label: str, knowledge: Knowledge) -> None:
        self._label = label
        self._indexing = threading.Lock()
        self.by_id = {kind: {one.id: one for one in sorted(knowledge.get(kind, ()), key=_place)} for kind in KINDS}
        self.records = [record for records in self.by_id.values() for record in records.values()]

    def record(self, kind: Kind, record_id: str) -> Record:
        if record_id not in self.by_id[kind]:
            raise NotFoundError(f"{self._label} has no such {kind.name}.")
        return self.by_id[kind][record_id]

    def matching(self, text: str, tag: str = "") -> list[Record]:
        """The records that have exactly this tag and bear on the text, best first. Either may be empty."""
        found = self.records
        if text:
            named = [records[text] for records in self.by_id.values() if text in records]
            # Requests that come together wait for one index, rather than each building its own.
            with self._indexing:
                ranker = self._ranker
            found = named or ranker.search(text[:_QUERY_CHARS], max(1, len(found)))
        if tag:
            return [record for record in found if tag.casefold() in map(str.casefold, tags_of(record))]
        return found

    @cached_property
    def _ranker(self) -> Ranker:
        return Ranker(self.records)

    @cached_property
    def documents(self) -> dict[str, list[Rule]]:
        """The rules of each Markdown file, in its order."""
        found = defaultdict(list)
        for record in self.by_id[RULE].values():
            if isinstance(record, Rule) and has_markdown(record):
                found[record.document].append(record)
        return dict(found)

    def document(self, path: str) -> list[Rule]:
        if path not in self.documents:
            raise NotFoundError(f"{self._label} has no such document.")
        return self.documents[path]

    @cached_property
    def skills(self) -> list[Procedure]:
        found = (one for one in self.by_id[PROCEDURE].values() if is_skill(one))
        return sorted(found, key=lambda skill: skill.name)

    @cached_property
    def prompt_bytes(self) -> PromptBytes:
        skills = {id(skill) for skill in self.skills}
        written = documents_of((one for one in self.records if id(one) not in skills and not is_looked_up(one)), {})
        listed = (skill for skill in self.skills if skill.effective_activation != "manual")
        return PromptBytes(
            sum(len(document.text.encode()) for document in written if document.activation == "always"),
            sum(len((skill.name + skill.description).encode()) for skill in listed),
        )


def _place(record: Record) -> tuple[str, int]:
    return record.document, record.place


def tags_of(record: Record) -> list[str]:
    values = (getattr(record, name, ()) for name in TAG_FIELDS)
    return [tag for value in values for tag in ((value,) if isinstance(value, str) else value) if tag]


def source_of(rules: Sequence[Rule]) -> str:
    """A document's Markdown, with the reasons that were added to its rules since, which an agent reads too."""
    if not rules:
        return ""
    return document_text([replace(rule, statement=text_of(rule)) if rule.rationale else rule for rule in rules])


class Contents:
    """The only way from a stored file to a page."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._cache: Cache[Opened] = Cache(limits.PAGE_CACHE_BYTES)

    def open(self, release: Stored) -> Opened:
        if (opened := self._cache.get(release.sha256)) is None:
            with self._registry.unpacking():
                if (opened := self._cache.get(release.sha256)) is None:
                    signed = Signed(blobs.read(self._registry.blobs, release.sha256))
                    opened = Opened(release.label, knowledge_of(signed.read_tables()))
                    overhead = _PACK_BYTES + _RECORD_BYTES * len(opened.records)
                    self._cache.put(release.sha256, opened, signed.manifest.payload.unpacked_size + overhead)
        return opened
