"""Which text goes into which file, so that each host gets each record once, within its budget and no more widely."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from msgspec import Struct

from mindpack import git
from mindpack.records.graph import Graph
from mindpack.records.kinds import kind_of
from mindpack.records.model import SKILL_FILE, Procedure, Record
from mindpack.sync.checkout import Checkout
from mindpack.sync.documents import Document, documents_of, has_markdown, is_looked_up
from mindpack.sync.entries import section_of
from mindpack.sync.escaping import code, escaped
from mindpack.sync.hosts import AGENTS, BUDGET, CODEX_BYTES, KNOWLEDGE, Host
from mindpack.sync.results import Fitted
from mindpack.sync.skills import PREFIX, short_digest, skill_text, skills_of
from mindpack.sync.supplies import TEAM, Supply
from mindpack.text.display import count, slug
from mindpack.text.regions import block_text, find_region

#: Hosts list every skill in every conversation, so only this many are made from procedures.
MOST_SKILLS = 40
#: A longer list of pointers goes into a file of its own.
_POINTER_BYTES = 3000
#: Nested AGENTS.md files never take more than this from the budget.
_MOST_NESTED = 16_384


class Page(Struct, frozen=True):
    """A block of a shared file or, with no `block`, a whole file."""

    path: str
    block: str
    owner: str
    content: bytes
    #: The records whose text it holds.
    records: Sequence[Record] = ()
    #: For a file of a skill that travelled whole: its folder, and whether the file is executable.
    folder: str = ""
    executable: bool = False


def size(text: str) -> int:
    """The bytes on a checkout with CRLF, so that a budget holds, and is the same, on every checkout."""
    return len(text.encode()) + text.count("\n")


class Layout:
    """`missing` are the packs whose blocks stay as they are."""

    def __init__(
        self, checkout: Checkout, targets: Collection[str], supplies: Sequence[Supply], missing: Collection[str]
    ) -> None:
        self.pages: dict[tuple[str, str], Page] = {}
        self.fitted: list[Fitted] = []
        self.notes: list[str] = []
        self._checkout, self._supplies, self._missing = checkout, supplies, missing
        hosts = [host for host in checkout.hosts if host.target in targets]
        self._skills: dict[str, str] = {}
        self._documents: dict[str, list[Document]] = {}
        self._looked_up: dict[str, int] = {}
        self._sort(sorted({folder for host in hosts for folder in host.skills}), generating="skills" in targets)
        self._loaded = self._what_hosts_load(hosts)
        filled: dict[str, Fitted] = {}
        for host in hosts:
            fitted = Fitted(host.target, skills=len(self._skills), left_to_recall=sum(self._looked_up.values()))
            self.fitted.append(fitted)
            if through := next((filled[name] for name in filled if name in self._loaded[host.target]), None):
                fitted.files, fitted.always, fitted.moved = through.files, through.always, through.moved
                self._place(host, [], fitted, always=False)
            elif host.shared or host.rules:
                name = checkout.name(host.shared) if host.shared else None
                self._place(host, [other for other in hosts if name in self._loaded[other.target]], fitted, always=True)
                if name:
                    filled[name] = fitted
            elif len(hosts) == 1 or host.target != "skills":
                self._as_skills(host, fitted)

    def _add(self, path: str, block: str, owner: str, text: str, records: Sequence[Record] = ()) -> None:
        name = self._checkout.name(path)
        self.pages.setdefault((name, block), Page(name, block, owner, text.encode(), records))

    def _sort(self, folders: list[str], *, generating: bool) -> None:
        """Writes the skills, and makes documents of the rest. What two packs both say is given once."""
        seen: set[object] = set()
        generated: set[str] = set()

        def is_new(what: object) -> bool:
            return not (what in seen or seen.add(what))  # type: ignore[func-returns-value]

        for supply in (self._supplies[-1], *self._supplies[:-1]):
            rest = []
            for record in supply.records:
                if not has_markdown(record) and not is_new((type(record), kind_of(record).content(record))):
                    continue
                if isinstance(record, Procedure) and record.files:
                    self._whole_skill(supply, record, folders)
                elif (
                    generating
                    and isinstance(record, Procedure)
                    and record.steps
                    and len(generated) < MOST_SKILLS
                    and not Graph(record).problems()
                ):
                    for name, text in skills_of(
                        record, supply.owner * bool(supply.version), {*generated, *self._skills}
                    ).items():
                        generated.add(name)
                        self._made_skill(supply, name, text, folders)
                else:
                    rest.append(record)
            self._looked_up[supply.name] = sum(is_looked_up(one) and one.activation != "manual" for one in rest)
            documents = documents_of((record for record in rest if not is_looked_up(record)), supply.sources)
            self._documents[supply.name] = [
                one for one in documents if is_new((one.text, one.activation, one.paths, one.source))
            ]

    def _whole_skill(self, supply: Supply, skill: Procedure, folders: Iterable[str]) -> None:
        if (first := self._skills.setdefault(skill.name.casefold(), supply.name)) != supply.name:
            self.notes.append(
                f"Conflict: {first} and {supply.name} both have a skill {skill.name}. Forget one of them."
            )
            return
        source = supply.sources.get(id(skill), "").rpartition("/")[0]
        for folder in {self._checkout.name(f"{folder}/{skill.name}") for folder in folders} - {
            self._checkout.name(source)
        }:
            for file in skill.files:
                path = f"{folder}/{file.path}"
                self.pages[path, ""] = Page(path, "", supply.owner, file.content, [skill], folder, file.executable)

    def _made_skill(
        self, supply: Supply, name: str, text: str, folders: Iterable[str], records: Sequence[Record] = ()
    ) -> None:
        self._skills[name] = supply.name
        for folder in folders:
            self._add(f"{folder}/{name}/{SKILL_FILE}", "", supply.owner, text, records)

    def _what_hosts_load(self, hosts: Sequence[Host]) -> dict[str, set[str]]:
        checkout, loaded = self._checkout, {}
        documents = [one for own in self._documents.values() for one in own]
        has_text = bool(documents or self._missing or any(self._looked_up.values()))
        uses_agents = any(host.shared == AGENTS for host in hosts) or any(one.source == AGENTS for one in documents)
        for host in hosts:
            files = [path for path in host.loads if not host.bridge or checkout.is_committed(path)]
            names = {name for path in (*files, host.shared) if path for name in checkout.loaded_with(path)}
            if host.bridge and not files and uses_agents and has_text:
                self._add(host.bridge[0], "include", TEAM, host.bridge[1])
                names |= checkout.loaded_with(AGENTS)
            if (
                host.settings
                and f'"{AGENTS}"' in checkout.readable(checkout.name(host.settings))
                and checkout.is_committed(host.settings)
            ):
                names |= checkout.loaded_with(AGENTS)
            loaded[host.target] = names
        return loaded

    def _has(self, host: Host, document: Document) -> bool:
        """Whether the host reads the file that the document was ingested from."""
        source = document.source
        return bool(source and (source in self._loaded[host.target] or (host.finds and re.search(host.finds, source))))

    def _place(self, host: Host, readers: Sequence[Host], fitted: Fitted, *, always: bool) -> None:
        """`readers` are the hosts that load its shared file. Without `always`, only its own rule files are written."""
        wanted: list[tuple[Supply, Document]] = []
        pointed: dict[str, list[Document]] = {supply.name: [] for supply in self._supplies}
        for supply in self._supplies:
            for document in self._documents[supply.name]:
                if self._has(host, document):
                    fitted.already_there += len(document.records)
                elif document.activation != "always":
                    fitted.conditional += len(document.records)
                    if (front := host.front(document)) is None:
                        pointed[supply.name].append(document)
                    else:
                        text = _with_front(front, f"{supply.heading}\n\n{document.text}")
                        self._add(host.rules.format(_stem(supply, document)), "", supply.owner, text, document.records)
                elif any(self._has(reader, document) for reader in readers):
                    pointed[supply.name].append(document)
                    fitted.moved += len(document.records)
                else:
                    wanted.append((supply, document))
        if not always:
            return
        kept = self._within_budget(host, wanted, pointed)
        for supply in self._supplies:
            own = [document for owner, document in wanted if owner is supply]
            inside, moved = [one for one in own if id(one) in kept], [one for one in own if id(one) not in kept]
            fitted.always += sum(len(one.records) for one in inside)
            fitted.moved += sum(len(one.records) for one in moved)
            if text := self._block(supply, inside, moved, pointed[supply.name], write=True):
                path, records = (
                    host.shared or host.rules.format(_stem(supply)),
                    [r for one in inside for r in one.records],
                )
                content = text if host.shared else _with_front(host.always, text)
                self._add(path, supply.name if host.shared else "", supply.owner, content, records)
                fitted.files += [path] * (path not in fitted.files)

    def _within_budget(
        self, host: Host, wanted: Sequence[tuple[Supply, Document]], pointed: Mapping[str, list[Document]]
    ) -> set[int]:
        """The `id()` of each document that stays. Hard constraints come first, then the team's own."""

        def taken(kept: Collection[int]) -> int:
            parts = ((one, [document for owner, document in wanted if owner is one]) for one in self._supplies)
            texts = (
                (
                    one,
                    self._block(
                        one, [d for d in own if id(d) in kept], [d for d in own if id(d) not in kept], pointed[one.name]
                    ),
                )
                for one, own in parts
            )
            return sum(size(block_text(one.name, text)) + 2 for one, text in texts if text)

        everything = {id(document) for _, document in wanted}
        needed = taken(everything)
        room = self._room(host) if needed else 0
        if needed <= room:
            return everything
        order = [
            one
            for _, one in sorted(wanted, key=lambda pair: (bool(section_of(pair[1].records[0])), bool(pair[0].version)))
        ]
        kept = {id(document) for document in order if document.is_critical}
        spare = room - taken(kept)
        for document in order:
            if id(document) not in kept and size(document.text) + 4 <= spare:
                kept.add(id(document))
                spare -= size(document.text) + 4
        # With fewer pointers, a list that had a file of its own may have come back.
        for document in reversed(order):
            if id(document) in kept and not document.is_critical and taken(kept) > room:
                kept.remove(id(document))
        if taken(kept) > room:
            self.notes.append(
                f"{host.target} has room for {max(room, 0):,} bytes, too little even for what cannot move. "
                f"Shorten {f'{host.shared} or ' * bool(host.shared)}the severity-5 warnings."
            )
        return kept

    def _room(self, host: Host) -> int:
        checkout = self._checkout
        name = checkout.name(host.shared)
        blocks = find_region(checkout.readable(name)).blocks if host.shared else []
        staying = sum(size(block_text(pack, "\n".join(lines))) + 2 for pack, lines in blocks if pack in self._missing)
        if host.shared != AGENTS:
            return BUDGET - staying
        nested = {
            PurePosixPath(path).parent: size(checkout.own_text(checkout.name(path)))
            for path in git.tracked(checkout.root, f"*/{AGENTS}")
        }
        deepest = max((sum(nested.get(up, 0) for up in (folder, *folder.parents)) for folder in nested), default=0)
        return (
            min(BUDGET, CODEX_BYTES - size(checkout.own_text(name).strip()) - 8 - min(deepest, _MOST_NESTED)) - staying
        )

    def _block(
        self,
        supply: Supply,
        inside: Sequence[Document],
        moved: Sequence[Document],
        pointed: Sequence[Document],
        *,
        write: bool = False,
    ) -> str:
        """With `write`, the files that it points to are added."""
        pointers = [
            *self._pointers(supply, moved, "always", "Before any task, read every file listed in", write),
            *self._pointers(supply, pointed, "index", "For what to read for certain files and tasks, see", write),
        ]
        if more := self._looked_up[supply.name]:
            pointers.append(
                f'- To search the {count(more, "record")} kept on request, run `mindpack recall "the task"`.'
            )
        parts = ["\n".join(pointers), *(one.text for one in inside)]
        return "\n\n".join(filter(None, (supply.heading, *parts))) if any(parts) else ""

    def _pointers(
        self, supply: Supply, documents: Sequence[Document], index: str, words: str, write: bool
    ) -> list[str]:
        lines, folder = [], f"{KNOWLEDGE}/{supply.name}"
        for document in documents:
            is_there = document.source and os.path.isfile(self._checkout.root / document.source)
            path = document.source if is_there else f"{folder}/{_stem(supply, document).removeprefix(f'{PREFIX}-')}.md"
            lines.append(
                escaped(
                    f"- {_occasion(document)}, read {code(self._checkout.shown(path))}: {document.title}".removesuffix(
                        ": "
                    )
                )
            )
            if write and not is_there:
                self._add(path, "", supply.owner, f"{supply.heading}\n\n{document.text}\n", document.records)
        if size(text := "\n".join(lines)) <= _POINTER_BYTES:
            return lines
        if write:
            self._add(f"{folder}/{index}.md", "", supply.owner, f"{supply.heading}\n\n{text}\n")
        return [f"- {words} {code(self._checkout.shown(f'{folder}/{index}.md'))}."]

    def _as_skills(self, host: Host, fitted: Fitted) -> None:
        """For a host that is given nothing but skills."""
        for supply in self._supplies:
            documents = self._documents[supply.name]
            fitted.conditional += sum(len(one.records) for one in documents)
            if always := [one for one in documents if one.activation == "always"]:
                about = f"Rules and warnings from {supply.name}. Read them before planning or changing code."
                text = skill_text(_stem(supply), about, self._block(supply, always, (), ()))
                self._made_skill(supply, _stem(supply), text, host.skills, [r for one in always for r in one.records])
            for one in (one for one in documents if one.activation != "always"):
                name, body = _stem(supply, one), f"{supply.heading}\n\n{one.text}"
                text = skill_text(
                    name, f"{one.title}. {_occasion(one)}.".removeprefix(". "), body, manual=one.activation == "manual"
                )
                self._made_skill(supply, name, text, host.skills, one.records)
        fitted.skills = len(self._skills)


def _occasion(document: Document) -> str:
    files = f"files that match {', '.join(map(code, document.paths))}"
    if document.activation == "paths":
        return f"Before you work on {files}"
    if document.activation == "on-request":
        return f"When this fits the task ({document.when or document.title}{f'; {files}' * bool(document.paths)})"
    return "Only if the user asks for it" if document.activation == "manual" else "Before any task"


def _stem(supply: Supply, document: Document | None = None) -> str:
    """The name of a file or a skill of ours."""
    if document is None:
        return f"{PREFIX}-{slug(supply.name, 40)}-{short_digest(supply.name)}" if supply.version else f"{PREFIX}-{TEAM}"
    words = slug(
        document.name.rpartition("/")[2].partition(".")[0] if has_markdown(document.records[0]) else document.name, 40
    )
    digest = short_digest(supply.name, document.name, document.activation, document.source, *document.paths)
    return "-".join(filter(None, (PREFIX, words, digest)))


def _with_front(front: Sequence[str], text: str) -> str:
    return "\n".join(["---", *front, "---", "", text, ""] if front else [text, ""])
