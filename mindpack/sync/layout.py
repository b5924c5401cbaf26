"""Which text goes into which file, so that each host gets each record once, within its budget and no more widely."""

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePosixPath

from msgspec import Struct

from mindpack import git
from mindpack.records.graph import Graph
from mindpack.records.kinds import kind_of
from mindpack.records.model import SKILL_FILE, Procedure, Record, is_skill
from mindpack.sync.blocks import Block, fit, occasion, size, stem
from mindpack.sync.checkout import Checkout
from mindpack.sync.documents import Document, documents_of, has_markdown, is_looked_up
from mindpack.sync.hosts import AGENTS, BUDGET, CODEX_BYTES, Host
from mindpack.sync.results import Fitted
from mindpack.sync.skills import skill_text, skills_of
from mindpack.sync.supplies import TEAM, Supply
from mindpack.text.regions import block_text, find_region

#: Hosts list every skill in every conversation, so only this many are made from procedures.
MOST_SKILLS = 40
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
            if not (host.shared or host.rules):
                if len(hosts) == 1 or host.target != "skills":
                    self._as_skills(host, fitted)
                continue
            name = checkout.name(host.shared)
            readers = [other for other in hosts if name in self._loaded[other.target]]
            blocks = [self._sorted_for(host, readers, supply, fitted) for supply in supplies]
            if through := next((filled[name] for name in filled if name in self._loaded[host.target]), None):
                fitted.files, fitted.always, fitted.moved = through.files, through.always, through.moved
            else:
                self._write_blocks(host, blocks, fitted)
                filled[name] = fitted

    def _add(self, path: str, block: str, owner: str, text: str, records: Sequence[Record] = ()) -> None:
        name = self._checkout.name(path)
        self.pages[name, block] = Page(name, block, owner, text.encode(), records)

    def _sort(self, folders: list[str], *, generating: bool) -> None:
        """Writes the skills, and makes documents of the rest. What two packs both say is given once."""
        first: dict[object, object] = {}
        room = MOST_SKILLS if generating else 0
        for supply in (self._supplies[-1], *self._supplies[:-1]):
            rest = []
            for record in supply.records:
                if (
                    not has_markdown(record)
                    and first.setdefault((type(record), kind_of(record).content(record)), record) is not record
                ):
                    continue
                if is_skill(record):
                    self._whole_skill(supply, record, folders)
                elif room > 0 and isinstance(record, Procedure) and record.steps and not Graph(record).problems():
                    skills = skills_of(record, supply.owner if supply.version else "", self._skills)
                    room -= len(skills)
                    for name, text in skills.items():
                        self._made_skill(supply, name, text, folders)
                else:
                    rest.append(record)
            self._looked_up[supply.name] = sum(is_looked_up(one) and one.activation != "manual" for one in rest)
            # A file that only one person has is nothing to rely on.
            sources = {key: file for key, file in supply.sources.items() if self._checkout.is_committed(file)}
            documents = documents_of((record for record in rest if not is_looked_up(record)), sources)
            self._documents[supply.name] = [
                one
                for one in documents
                if first.setdefault((one.text, one.activation, one.paths, one.source), one) is one
            ]

    def _whole_skill(self, supply: Supply, skill: Procedure, folders: Iterable[str]) -> None:
        if (first := self._skills.setdefault(skill.name.casefold(), supply.name)) != supply.name:
            self.notes.append(
                f"Conflict: {first} and {supply.name} both have a skill {skill.name}. Forget one of them."
            )
            return
        source = supply.sources.get(id(skill), "").rpartition("/")[0]
        homes = {self._checkout.name(f"{folder}/{skill.name}") for folder in folders}
        for folder in homes - {self._checkout.name(source)}:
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

    def _sorted_for(self, host: Host, readers: Sequence[Host], supply: Supply, fitted: Fitted) -> Block:
        """Writes the host's own rule files, and returns what is left. `readers` are the hosts that share its file."""
        block = Block(supply, self._checkout.shown(""), self._looked_up[supply.name])
        for document in self._documents[supply.name]:
            if self._has(host, document):
                fitted.already_there += len(document.records)
            elif document.activation != "always":
                fitted.conditional += len(document.records)
                if (front := host.front(document)) is None:
                    block.pointed.append(document)
                else:
                    text = _with_front(front, f"{supply.heading}\n\n{document.text}")
                    self._add(host.rules.format(stem(supply, document)), "", supply.owner, text, document.records)
            elif any(self._has(reader, document) for reader in readers):
                block.pointed.append(document)
                fitted.moved += len(document.records)
            else:
                block.always.append(document)
        return block

    def _write_blocks(self, host: Host, blocks: Sequence[Block], fitted: Fitted) -> None:
        if any(block.text for block in blocks) and not fit(blocks, room := self._room(host)):
            also = f"{host.shared} or " if host.shared else ""
            self.notes.append(
                f"{host.target} has room for {max(room, 0):,} bytes, too little even for what cannot move. "
                f"Shorten {also}the severity-5 warnings."
            )
        for block in (block for block in blocks if block.text):
            supply, records = block.supply, [record for document in block.inside for record in document.records]
            fitted.always += len(records)
            fitted.moved += sum(len(document.records) for document in block.always) - len(records)
            for path, text, document in block.files():
                self._add(path, "", supply.owner, text, document.records if document else ())
            path = host.shared or host.rules.format(stem(supply))
            if host.shared:
                self._add(path, supply.name, supply.owner, block.text, records)
            else:
                self._add(path, "", supply.owner, _with_front(host.always, block.text), records)
            if path not in fitted.files:
                fitted.files.append(path)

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

    def _as_skills(self, host: Host, fitted: Fitted) -> None:
        """For a host that is given nothing but skills."""
        for supply in self._supplies:
            block = Block(supply, "", self._looked_up[supply.name])
            for document in self._documents[supply.name]:
                fitted.conditional += len(document.records)
                if document.activation == "always":
                    block.always.append(document)
                    continue
                name, about = stem(supply, document), f"{document.title}. {occasion(document)}.".removeprefix(". ")
                text = skill_text(
                    name, about, f"{supply.heading}\n\n{document.text}", manual=document.activation == "manual"
                )
                self._made_skill(supply, name, text, host.skills, document.records)
            if block.always:
                about = f"Rules and warnings from {supply.name}. Read them before planning or changing code."
                records = [record for document in block.always for record in document.records]
                self._made_skill(
                    supply, stem(supply), skill_text(stem(supply), about, block.text), host.skills, records
                )
        fitted.skills = len(self._skills)


def _with_front(front: Sequence[str], text: str) -> str:
    return "\n".join(["---", *front, "---", "", text, ""] if front else [text, ""])
