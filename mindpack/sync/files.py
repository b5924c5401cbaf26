"""Bringing the hosts' files in step with a layout. Text that a person changed is never overwritten unasked."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from pathlib import Path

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
from mindpack.sync.supplies import TEAM
from mindpack.text.regions import CONFLICT, DAMAGED, block_text, find_region

EDITED = "was edited by hand"
NOT_OURS = "is a folder of your own, and a skill has its name"
OUTDATED = "is out of date"


class FileChange(Struct, frozen=True):
    path: str
    #: "created", "updated", "deleted" or "unchanged".
    action: str
    #: Why the file is not as the project's files would have it.
    problem: str = ""
    #: Where the file was saved first, if a person's text was replaced.
    copy: str = ""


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
            if any(blocks)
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

    def _settle(self, path: str, block: str, have: bytes | None, page: Page | None) -> tuple[bytes | None, str, bool]:
        """What a block or a file is to hold, any problem, and whether a person's text is lost by that."""
        leave, known = self._leave, [piece for piece in self._written.pieces.get(path, ()) if piece.block == block]
        want = Piece.of(path, block, page.owner, page.content, by_line=not page.folder) if page else None
        packs = {block, *(piece.owner.partition(" ")[0] for piece in known)}
        state = self._written.judge(path, have, want, known) if have is not None else "stale"
        # A merge, or another branch, leaves several pieces. The one that is there decides.
        there = [piece for piece in known if have is not None and piece.exact == exact_digest(have)] or known
        revoked = have is not None and any(leave.is_revoked(piece.owner) for piece in there) and state != "current"
        if not revoked and not packs.isdisjoint(leave.missing):
            self.pieces += there
            return have, "", False
        if state == "current" and want:
            self.pieces.append(want)
            return have, "", False
        if not revoked and path in self._frozen and path not in leave.settled and (have is not None or page):
            self.pieces += there
            return have, EDITED if state == "edited" else OUTDATED, False
        if state == "edited" and have is not None and not (revoked or leave.force or path in leave.settled):
            merged = self._merged(have, page, known) if page and page.folder else None
            known = [want] if want and merged is not None else known
            self.pieces += known
            self.edits.append(Edit(path, page, have if merged is None else merged, known))
            return self.edits[-1].content, EDITED, False
        self.pieces += [want] if want else []
        return page.content if page else None, "", state == "edited"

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
        new, problem, lossy = self._settle(path, "", have, page)
        executable = page.executable if page and page.folder and not problem else None
        if new is not None and have is not None and not (page and page.folder):
            new = new if new is have else like(new, have)
        wrong_mode = have is not None and executable is not None and is_executable(file) not in (executable, None)
        self._note(
            path,
            have,
            new,
            problem,
            lossy,
            executable,
            changed=new != have or (wrong_mode and path not in self._frozen),
        )
        if new is None and have is not None and file.name == SKILL_FILE:
            self._new |= {file.parent / name: (None, None) for name in walk(file.parent) if is_litter(name)}

    def _shared_file(self, path: str, pages: Mapping[str, Page]) -> None:
        checkout = self._checkout
        old = checkout.text(path)
        region = find_region(old.removeprefix("\ufeff").replace("\r\n", "\n"))
        if not (region.blocks or pages):
            return
        if any(name == DAMAGED for name, _ in region.blocks):
            self.pieces += self._written.pieces.get(path, ())
            self.changes.append(
                FileChange(
                    path,
                    "unchanged",
                    "has lost one of mindpack's markers. Restore it, or delete the others and their text",
                )
            )
            return
        have: dict[str, str] = {}
        for name, lines in region.blocks:
            have[name] = "\n".join([have.get(name, ""), *lines]).strip("\n")
        have = {name: body for name, body in have.items() if body.strip()}
        blocks, problems, lossy = dict[str, str](), set[str](), False
        for name in sorted(
            {*have, *pages}, key=lambda name: (name == TEAM, list(pages).index(name) if name in pages else -1, name)
        ):
            new, problem, lost = self._settle(
                path, name, have[name].encode() if name in have else None, pages.get(name)
            )
            blocks |= {name: new.decode()} if new is not None else {}
            problems, lossy = problems | {problem}, lossy or lost
        # A merge can leave markers doubled or out of order, around text that is right.
        tidy = list(blocks) == [name for name, _ in region.blocks] and old.count("<!-- mindpack:end") == len(blocks)
        tidy = tidy and not any(map(CONFLICT.fullmatch, _edges(old)))
        text = old
        if blocks != have or not (tidy or path in self._frozen):
            text = _assembled(old, "\n".join(block_text(name, body) for name, body in blocks.items()))
        exists = checkout.transaction.exists(checkout.root / path)
        is_linked = any(checkout.name(other) == path != other for host in checkout.hosts for other in host.loads)
        new_data = text.encode() if text.strip("\ufeff\r\n") or (exists and is_linked) else None
        self._note(
            path,
            old.encode() if exists else None,
            new_data,
            min(problems - {""}, key=[EDITED, OUTDATED].index, default=""),
            lossy,
            None,
            changed=text != old,
        )

    def _note(
        self,
        path: str,
        old: bytes | None,
        new: bytes | None,
        problem: str,
        lossy: bool,
        executable: bool | None,
        *,
        changed: bool,
    ) -> None:
        file, copy = self._checkout.root / path, None
        if lossy and old:
            copy = self._checkout.transaction.folder.own / "replaced" / f"{exact_digest(old)[:8]}-{file.name}.txt"
            self._new[copy] = old, None
        if changed:
            self._new[file] = new, executable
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


def like(content: bytes, other: bytes) -> bytes:
    """With the line ends of `other`."""
    plain = content.replace(b"\r\n", b"\n")
    return plain.replace(b"\n", b"\r\n") if other.count(b"\r\n") * 2 > other.count(b"\n") else plain


def _edges(text: str) -> list[str]:
    """The lines just outside the first and the last marker."""
    before, after = text.partition("<!-- mindpack:")[0], text.rpartition("<!-- mindpack:")[2]
    return [*before.splitlines()[-1:], *after.splitlines()[1:2]]


def _assembled(old: str, ours: str) -> str:
    """The file with `ours` in place of its blocks, or at its end. People's text keeps its bytes."""
    lines, bom = old.removeprefix("\ufeff").split("\n"), "\ufeff" * old.startswith("\ufeff")
    region = find_region("\n".join(line.removesuffix("\r") for line in lines))
    ours, newline = (like(text.encode(), old.encode()).decode() for text in (ours, "\n"))
    if not region.blocks:
        before = "\n".join(lines)
        return bom + before + newline * (0 if not before else 1 if before.endswith("\n") else 2) + ours
    before = "".join(f"{line}\n" for line in lines[: region.before.count("\n")])
    after = "\n".join(lines[len(lines) - region.after.count("\n") - 1 :]) if region.after else ""
    if not ours and not after and before.endswith(newline * 2):
        before = before.removesuffix(newline)
    return bom + before + ours + after
