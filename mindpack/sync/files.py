"""Bringing the hosts' files in step with a layout. Text that a person changed is never overwritten unasked."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from mindpack import git
from mindpack.errors import MindpackError
from mindpack.files import is_executable
from mindpack.project.written import Piece, WrittenFiles, exact_digest
from mindpack.records.model import SKILL_FILE, Procedure
from mindpack.source.reader import is_litter, walk
from mindpack.sync.checkout import Checkout
from mindpack.sync.hosts import KNOWLEDGE
from mindpack.sync.layout import Page
from mindpack.sync.results import EDITED, NOT_OURS, OUTDATED, FileChange
from mindpack.text.line_ends import like, plain_text
from mindpack.text.regions import DAMAGED, find_region, is_tidy, with_blocks

_LOST_MARKER = "has lost one of mindpack's markers. Restore it, or delete the others and their text"


class _Settled(NamedTuple):
    """What a block or a file is to hold, and whether a person's text is lost by that."""

    content: bytes | None
    problem: str = ""
    lossy: bool = False


class Edit(Struct, frozen=True):
    """A block or a file as a person left it."""

    path: str
    page: Page | None
    content: bytes
    #: What sync had written there.
    known: list[Piece]


class Leave(Struct, frozen=True, kw_only=True):
    """What may and may not be replaced."""

    #: The packs whose text stays as it is.
    missing: Collection[str]
    #: Whether the text of an owner, such as "acme/backend 1.0", must go whoever has edited it.
    is_revoked: Callable[[str], bool]
    #: Whether hand edits are replaced, and the files in which they are in any case.
    force: bool = False
    settled: Collection[str] = ()
    #: Whether committed files only lose revoked text.
    frozen: bool = False
    untouched: Collection[str] = ()


class HostFiles:
    """Works out every file's new content. `write` has the transaction commit it."""

    def __init__(
        self, checkout: Checkout, written: WrittenFiles, pages: Mapping[tuple[str, str], Page], leave: Leave
    ) -> None:
        self._checkout, self._written, self._leave = checkout, written, leave
        self.changes: list[FileChange] = []
        self.edits: list[Edit] = []
        self.pieces: list[Piece] = []
        self._new: dict[Path, tuple[bytes | None, bool | None]] = {}
        by_path: dict[str, dict[str, Page]] = defaultdict(dict)
        for (path, block), page in pages.items():
            by_path[path][block] = page
        hosts = checkout.hosts
        self.shared = {
            checkout.name(path) for host in hosts for path in (host.shared, *(host.bridge or ())[:1]) if path
        }
        folders = {
            KNOWLEDGE,
            *(os.path.dirname(host.rules) for host in hosts),
            *(one for host in hosts for one in host.skills),
        }
        ours = tuple(f"{checkout.name(folder)}/" for folder in folders if folder)
        # The list came with the clone, so it cannot have just any file deleted.
        earlier = {path for path in written.pieces if path.startswith(ours) and checkout.name(path) == path}
        self._paths = {*by_path, *self.shared, *earlier, *leave.settled}.difference(leave.untouched)
        taken = self._taken_folders(pages.values())
        for path in sorted(self._paths):
            whole = by_path[path].get("")
            try:
                if path in self.shared:
                    self._shared_file(path, by_path[path])
                elif not (whole and whole.folder in taken):
                    self._whole_file(path, whole)
            except MindpackError as error:
                if by_path[path]:
                    self.changes.append(
                        FileChange(path, "unchanged", f"cannot be written. {error.message} {error.hint}")
                    )

    @cached_property
    def _frozen(self) -> set[str]:
        """The files that git does not ignore, unless none of ours is among them: then each clone writes its own."""
        if not self._leave.frozen:
            return set()
        paths, root = self._paths - git.ignored(self._checkout.root, self._paths), self._checkout.root
        blocks = (find_region(self._checkout.readable(path)).blocks for path in paths & self.shared)
        return (
            paths
            if self._leave.untouched
            or any(blocks)
            or any(os.path.exists(root / path) for path in (paths - self.shared) & self._written.pieces.keys())
            else set()
        )

    def _taken_folders(self, pages: Iterable[Page]) -> set[str]:
        """Skills' folders that are people's own. One that already holds the very same files is no conflict."""
        by_folder: dict[str, list[Page]] = defaultdict(list)
        for page in pages:
            if page.folder and not self._written.is_ours(page.folder):
                by_folder[page.folder].append(page)
        taken, root = set(), self._checkout.root
        for folder, own in by_folder.items():
            if any(walk(root / folder)) and not self._leave.force:
                taken.add(folder)
                read = self._checkout.transaction.read
                if not all(
                    (root / page.path).is_file() and exact_digest(read(root / page.path)) == exact_digest(page.content)
                    for page in own
                ):
                    self.changes.append(FileChange(folder, "unchanged", NOT_OURS))
        return taken

    def _settle(self, path: str, block: str, have: bytes | None, page: Page | None) -> _Settled:
        leave, known = self._leave, [piece for piece in self._written.pieces.get(path, ()) if piece.block == block]
        want = self._written.piece(path, block, page.owner, page.content, by_line=not page.folder) if page else None
        packs = {block, *(piece.owner.partition(" ")[0] for piece in known)}
        state = self._written.judge(path, have, want, known) if have is not None else "stale"
        # A merge, or another branch, leaves several pieces. The one that is there decides.
        there = [piece for piece in known if have is not None and piece.exact == exact_digest(have)] or known
        revoked = have is not None and any(leave.is_revoked(piece.owner) for piece in there) and state != "current"
        if not revoked and not packs.isdisjoint(leave.missing):
            self.pieces += there
            return _Settled(have)
        if state == "current" and want:
            self.pieces.append(want)
            return _Settled(have)
        if not revoked and path in self._frozen and path not in leave.settled and (have is not None or page):
            self.pieces += there
            return _Settled(have, EDITED if state == "edited" else OUTDATED)
        if state == "edited" and have is not None and not (revoked or leave.force or path in leave.settled):
            merged = self._merged(have, page, known) if page and page.folder else None
            known = [want] if want and merged is not None else known
            self.pieces += known
            self.edits.append(Edit(path, page, have if merged is None else merged, known))
            return _Settled(self.edits[-1].content, EDITED)
        self.pieces += [want] if want else []
        return _Settled(page.content if page else None, lossy=state == "edited")

    def _merged(self, have: bytes, page: Page, known: list[Piece]) -> bytes | None:
        """An edited file of a skill, with what its pack has changed since. None if both changed the same lines."""
        digests, transaction = {piece.exact for piece in known}, self._checkout.transaction
        if exact_digest(page.content) in digests:
            return have
        for release in transaction.past_releases():
            if release.name == page.owner.partition(" ")[0] and transaction.has_pack(release):
                skills = (
                    one
                    for records in transaction.load_pack(release).values()
                    for one in records
                    if isinstance(one, Procedure)
                )
                for file in (file for skill in skills for file in skill.files if page.path.endswith(f"/{file.path}")):
                    if exact_digest(file.content) in digests:
                        return git.merge_lines(file.content, like(have, file.content), page.content)
        return None

    def _whole_file(self, path: str, page: Page | None) -> None:
        transaction, file = self._checkout.transaction, self._checkout.file(path)
        if self._checkout.name(path) != path:
            self.changes.append(FileChange(path, "unchanged", "is a link, where a file of a skill belongs"))
            return
        have = transaction.read(file) if transaction.exists(file) else None
        outcome, executable = self._settle(path, "", have, page), None
        if page and page.folder:
            executable = None if outcome.problem else page.executable
        elif have is not None and outcome.content is not None and outcome.content is not have:
            outcome = outcome._replace(content=like(outcome.content, have))
        wrong_mode = have is not None and executable is not None and is_executable(file) not in (executable, None)
        changed = outcome.content != have or (wrong_mode and path not in self._frozen)
        if wrong_mode and not changed:
            outcome = outcome._replace(problem=OUTDATED)
        self._note(path, have, outcome, executable, changed=changed)
        if outcome.content is None and have is not None and file.name == SKILL_FILE:
            self._new |= {file.parent / name: (None, None) for name in walk(file.parent) if is_litter(name)}

    def _shared_file(self, path: str, pages: Mapping[str, Page]) -> None:
        checkout = self._checkout
        old = checkout.text(path)
        region = find_region(plain_text(old))
        if not (region.blocks or pages):
            return
        if any(name == DAMAGED for name, _ in region.blocks):
            self.pieces += self._written.pieces.get(path, ())
            self.changes.append(FileChange(path, "unchanged", _LOST_MARKER))
            return
        have: dict[str, str] = {}
        for name, lines in region.blocks:
            if any(map(str.strip, lines)):
                have[name] = "\n".join([have.get(name, ""), *lines]).strip("\n")
        # A block that only stays, as that of a missing pack does, keeps its place.
        order = list(pages)
        for before, name in pairwise(["", *have]):
            if name not in order:
                order.insert(order.index(before) + 1 if before in order else 0, name)
        settled = {
            name: self._settle(path, name, have[name].encode() if name in have else None, pages.get(name))
            for name in order
        }
        blocks = {name: one.content.decode() for name, one in settled.items() if one.content is not None}
        stands = blocks == have and (is_tidy(old, list(blocks)) or path in self._frozen)
        text = old if stands else with_blocks(old, blocks)
        exists = checkout.transaction.exists(checkout.root / path)
        is_linked = any(checkout.name(other) == path != other for host in checkout.hosts for other in host.loads)
        content = text.encode() if text.strip("\ufeff\r\n") or (exists and is_linked) else None
        problem = max(one.problem for one in (*settled.values(), _Settled(None)))
        outcome = _Settled(content, problem, any(one.lossy for one in settled.values()))
        self._note(path, old.encode() if exists else None, outcome, None, changed=text != old)

    def _note(self, path: str, old: bytes | None, outcome: _Settled, executable: bool | None, *, changed: bool) -> None:
        (new, problem, lossy), copy = outcome, None
        if lossy and old:
            name = f"{exact_digest(old)[:8]}-{os.path.basename(path)}.txt"
            copy = self._checkout.transaction.folder.own / "replaced" / name
            self._new[copy] = old, None
        if changed:
            self._new[self._checkout.file(path)] = new, executable
        if changed or problem or new is not None:
            action = (
                "unchanged" if not changed else "deleted" if new is None else "created" if old is None else "updated"
            )
            self.changes.append(FileChange(self._checkout.shown(path), action, problem, str(copy or "")))

    def write(self) -> None:
        for file, (content, executable) in self._new.items():
            if content is None:
                self._checkout.transaction.delete(file)
            else:
                self._checkout.transaction.write(file, content, executable=executable)
