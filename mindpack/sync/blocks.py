"""One pack's always-on text for one host: the documents that fit its budget, and pointers to the rest."""

from collections.abc import Iterator, Sequence

from mindpack.sync.documents import Document, has_markdown
from mindpack.sync.entries import section_of
from mindpack.sync.escaping import code, escaped
from mindpack.sync.hosts import KNOWLEDGE
from mindpack.sync.skills import PREFIX, short_digest
from mindpack.sync.supplies import TEAM, Supply
from mindpack.text.display import count, slug
from mindpack.text.regions import block_text

#: A longer list of pointers goes into a file of its own.
_POINTER_BYTES = 3000
_INDEXES = {
    "always": "Before any task, read every file listed in",
    "index": "For what to read for certain files and tasks, see",
}


def size(text: str) -> int:
    """The bytes on a checkout with CRLF, so that a budget holds, and is the same, on every checkout."""
    return len(text.encode()) + text.count("\n")


def stem(supply: Supply, document: Document | None = None) -> str:
    """The name of a file or a skill of ours."""
    if document is None:
        return f"{PREFIX}-{slug(supply.name, 40)}-{short_digest(supply.name)}" if supply.version else f"{PREFIX}-{TEAM}"
    name = document.name.rpartition("/")[2].partition(".")[0] if has_markdown(document.records[0]) else document.name
    digest = short_digest(supply.name, document.name, document.activation, document.source, *document.paths)
    return "-".join(filter(None, (PREFIX, slug(name, 40), digest)))


def occasion(document: Document) -> str:
    files = f"files that match {', '.join(map(code, document.paths))}"
    if document.activation == "paths":
        return f"Before you work on {files}"
    if document.activation == "on-request":
        about = document.when or document.title
        return f"When this fits the task ({about}; {files})" if document.paths else f"When this fits the task ({about})"
    return "Only if the user asks for it" if document.activation == "manual" else "Before any task"


class Block:
    """`root` is what a path starts with for an agent. `looked_up` counts the records that are left to recall."""

    def __init__(self, supply: Supply, root: str, looked_up: int) -> None:
        self.supply, self._root, self._looked_up = supply, root, looked_up
        self.always: list[Document] = []
        #: The names of those that the budget has moved behind a pointer.
        self.moved: set[tuple[str, str]] = set()
        #: Documents for certain files or tasks, and those that another reader of the file already has.
        self.pointed: list[Document] = []

    @property
    def inside(self) -> list[Document]:
        return [document for document in self.always if document.key not in self.moved]

    @property
    def text(self) -> str:
        pointers = []
        for index, documents in self._groups():
            lines = self._pointers(documents)
            is_short = size(lines) <= _POINTER_BYTES
            pointers.append(lines if is_short else f"- {_INDEXES[index]} {code(self._root + self._path(index))}.")
        if self._looked_up:
            more = count(self._looked_up, "record")
            pointers.append(f'- To search the {more} kept on request, run `mindpack recall "the task"`.')
        parts = list(filter(None, ("\n".join(pointers), *(document.text for document in self.inside))))
        return "\n\n".join([self.supply.heading, *parts]) if parts else ""

    @property
    def size(self) -> int:
        return size(block_text(self.supply.name, text)) + 2 if (text := self.text) else 0

    def files(self) -> Iterator[tuple[str, str, Document | None]]:
        """The path and the text of each file that it points to, with the document that this holds."""
        for index, documents in self._groups():
            for document in (document for document in documents if not document.source):
                yield self._home(document), f"{self.supply.heading}\n\n{document.text}\n", document
            if size(lines := self._pointers(documents)) > _POINTER_BYTES:
                yield self._path(index), f"{self.supply.heading}\n\n{lines}\n", None

    def _groups(self) -> list[tuple[str, list[Document]]]:
        moved = [document for document in self.always if document.key in self.moved]
        return [
            (index, documents) for index, documents in zip(_INDEXES, (moved, self.pointed), strict=True) if documents
        ]

    def _path(self, name: str) -> str:
        return f"{KNOWLEDGE}/{self.supply.name}/{name}.md"

    def _home(self, document: Document) -> str:
        return document.source or self._path(stem(self.supply, document).removeprefix(f"{PREFIX}-"))

    def _pointers(self, documents: Sequence[Document]) -> str:
        lines = (f"- {occasion(one)}, read {code(self._root + self._home(one))}: {one.title}" for one in documents)
        return "\n".join(escaped(line.removesuffix(": ")) for line in lines)


def fit(blocks: Sequence[Block], room: int) -> bool:
    """Moves what must move, and says if that was enough. Hard constraints stay longest, and then the team's own."""

    def spare() -> int:
        return room - sum(block.size for block in blocks)

    if spare() >= 0:
        return True
    movable = [(block, document) for block in blocks for document in block.always if not document.is_critical]
    movable.sort(key=lambda pair: (section_of(pair[1].records[0]) > 0, bool(pair[0].supply.version)))
    for block, document in movable:
        block.moved.add(document.key)
    left, kept = spare(), []
    for block, document in movable:
        if (needed := size(document.text) + 4) <= left:
            left -= needed
            block.moved.remove(document.key)
            kept.append((block, document))
    # With fewer pointers, a list that had a file of its own may have come back.
    while kept and spare() < 0:
        block, document = kept.pop()
        block.moved.add(document.key)
    return spare() >= 0
