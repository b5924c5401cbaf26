"""One pass within a transaction: from the mind to the project's files, and from those alone to the hosts' files."""

import os
from collections.abc import Collection, Iterable

from msgspec.structs import replace

from mindpack import git
from mindpack.project.files import ProjectFiles
from mindpack.project.lockfile import read_lock
from mindpack.project.revocations import known_revocations
from mindpack.project.written import WRITTEN_FILE, WrittenFiles
from mindpack.records.model import SKILL_FILE
from mindpack.store.folder import TEAM_FOLDER
from mindpack.store.transaction import Transaction
from mindpack.sync import upgrade
from mindpack.sync.checkout import Checkout
from mindpack.sync.files import HostFiles, Leave
from mindpack.sync.hiding import hidden_here
from mindpack.sync.hosts import targets_named
from mindpack.sync.layout import Layout
from mindpack.sync.results import OUTDATED, FileChange, Synced
from mindpack.sync.supplies import Supplies
from mindpack.team.folder import Key
from mindpack.team.mirror import OWN, Mirror
from mindpack.text.display import some
from mindpack.text.line_ends import like

_ATTRIBUTES = ".gitattributes"


class Run:
    def __init__(self, transaction: Transaction, added: Iterable[str], dropped: Collection[str] = ()) -> None:
        self._transaction, self.project, self.checkout = transaction, ProjectFiles(transaction), Checkout(transaction)
        had = targets_named(self.project.settings.sync.targets)
        #: Whether the project had no targets until now.
        self.is_new = not had
        self.targets = tuple(sorted({*had, *added}.difference(dropped)))
        if self.targets != had:
            self.set(targets=self.targets)
        self.mirror = Mirror(transaction, self.project)
        if self.is_new:
            self.mirror.start_afresh()
        self._written, self._old = WrittenFiles(transaction), upgrade.old_files(self.checkout)
        self._revoked = {f"{one.name} {one.version}" for one in known_revocations(transaction)}
        self._revoked |= {f"{name} {version}" for name, version in self.project.lock.revoked.items()}
        self._revoked_packs = {owner.partition(" ")[0] for owner in self._revoked}
        before, now = read_lock(transaction.read(transaction.folder.lockfile)).packs, self.project.lock.packs
        self._relocked = {name for name in {*before, *now} if before.get(name) != now.get(name)}
        #: Files whose hand edits have been taken.
        self.settled: set[str] = set()
        self._was_behind = transaction.folder.is_behind_checkout()

    def set(self, **sync: tuple[str, ...]) -> None:
        settings = self.project.settings
        self.project.settings = replace(settings, sync=replace(settings.sync, **sync))

    @property
    def is_first(self) -> bool:
        """Whether the project has yet to be given what the mind has."""
        return self.is_new or bool(self._old and not self._written.pieces)

    def share(self, *, everything: bool) -> None:
        """From the mind to the project: what this transaction changed, or `everything` that is lacking."""
        workspace, mirror, lock = self._transaction.workspace, self.mirror, self.project.lock
        if self._old:
            as_published = self.project.settings.sync.packs_only

            def settled(pack: str) -> bool:
                return (
                    as_published
                    or pack in self._revoked_packs
                    or pack in self._relocked
                    or (pack in lock.packs and pack not in workspace.ledger.packs)
                )

            self.settled |= upgrade.take_entries(self.checkout, self._old, settled, lock.packs)
        touched: dict[str, set[Key] | None] = mirror.touched()
        before = dict(lock.packs)
        mirror.keep_files([one.name for one in workspace.pack_changes() if one.after != one.before], replacing=True)
        if everything:
            mirror.keep_files(workspace.ledger.packs, replacing=False)
            touched = dict.fromkeys((OWN, *touched, *workspace.ledger.packs))
        self._relocked |= {name for name in lock.packs if before.get(name) != lock.packs[name]}
        mirror.push(touched, self._relocked, {name.lower() for name in self.project.settings.sync.allow})

    def lay_out(self, *, force: bool = False, frozen: bool = False) -> HostFiles:
        self.supplies = Supplies(self._transaction.workspace, self.project, self.mirror.team)
        missing = self.supplies.missing
        self._layout = Layout(self.checkout, self.targets, self.supplies.all, missing)
        # A file of format 1 is replaced as a whole, so it waits until all of its packs are here.
        tainted = {name for name, text in self._old.items() if upgrade.packs_in(text) & self._revoked_packs}
        written = {page.path for page in self._layout.pages.values()}
        old = {name: text for name, text in self._old.items() if name in written or not name.endswith(SKILL_FILE)}
        waiting = {
            name for name, text in old.items() if frozen or upgrade.packs_in(text).intersection(missing)
        } - tainted
        self._waiting = waiting
        pages = {key: page for key, page in self._layout.pages.items() if page.path not in waiting}
        leave = Leave(
            missing=missing,
            is_revoked=self._revoked.__contains__,
            force=force,
            settled=(self.settled | tainted) - waiting,
            frozen=frozen,
            untouched=waiting,
        )
        return HostFiles(self.checkout, self._written, pages, leave)

    def report(self, files: HostFiles) -> Synced:
        changes = [*files.changes, *(FileChange(name, "unchanged", OUTDATED) for name in sorted(self._waiting))]
        supplies, notes = self.supplies, [*self._layout.notes, *hidden_here(self.checkout, self.targets)]
        for host in self.checkout.hosts:
            if host.bridge and FileChange(host.bridge[0], "created") in changes:
                notes.append(f"{host.bridge[0]} includes AGENTS.md, so that a {host.hidden_by} cannot hide it.")
        if supplies.licensed:
            notes.append(f"Licensed text stays out of the project's files: {some(supplies.licensed)}.")
        skipped = list({finding.id: finding for finding in (*self.mirror.kept_back, *supplies.skipped)}.values())
        drift = bool(supplies.missing) or any(change.action != "unchanged" or change.problem for change in changes)
        return Synced(
            self._layout.fitted, self.mirror.shared, changes, skipped, supplies.missing, notes=notes, drift=drift
        )

    def commit(self, files: HostFiles, *, frozen: bool = False) -> list[str]:
        """Returns notes."""
        transaction = self._transaction
        files.write()
        self.project.save(transaction, frozen=frozen)
        self.mirror.save()
        changed = self._written.save(transaction, files.pieces, frozen=frozen)
        transaction.mirrors_checkout = not self._was_behind or self.is_new
        if (
            frozen
            or self.checkout.is_global
            or not (changed or self.mirror.shared)
            or not git.repository_root(self.checkout.root)
        ):
            return []
        self._merge_by_union(sorted({piece.path for piece in files.pieces if piece.block and piece.block != "include"}))
        if git.ignored(self.checkout.root, [f"{TEAM_FOLDER}/rules/any.toml"]):
            return [
                f"git ignores {TEAM_FOLDER}, so teammates get none of it and `git clean` would delete it. "
                "Take it out of .gitignore."
            ]
        return []

    def _merge_by_union(self, shared: list[str]) -> None:
        """Has git keep both sides where two branches add at one place. The next sync puts them in order."""
        file = self.checkout.root / _ATTRIBUTES
        if os.path.islink(file) or os.path.isdir(file):
            return
        old = self._transaction.read(file)
        patterns = [
            *(f"/{path}" for path in shared if " " not in path),
            "mindpack-team.*",
            "**/mindpack-team/SKILL.md",
            f"/{TEAM_FOLDER}/{WRITTEN_FILE}",
        ]
        have = {line.split()[0] for line in old.decode("utf-8-sig", errors="replace").splitlines() if " merge" in line}
        if new := "".join(f"{pattern} merge=union\n" for pattern in patterns if pattern not in have):
            self._transaction.write(
                file, old + like((b"\n" if old[-1:] not in (b"", b"\n") else b"") + new.encode(), old)
            )
