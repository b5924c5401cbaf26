"""A mind as a mirror of its team's files. For each record and override, the side that changed wins."""

import hashlib
from collections.abc import Collection, Iterator
from typing import Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from mindpack.files import decode_state
from mindpack.merge.fields import both_changed
from mindpack.merge.installed import InstalledRecords
from mindpack.merge.overrides import MARKS, content_digest, matched, overridden
from mindpack.merge.withdrawing import archive_record
from mindpack.pack.requires import Override
from mindpack.project.files import ProjectFiles
from mindpack.project.graph import identities
from mindpack.records.confidence import STATED_CONFIDENCE
from mindpack.records.kinds import KINDS, Kind, by_kind, kind_named
from mindpack.records.model import Record
from mindpack.screen.findings import Finding, blocks_sending, screen_knowledge
from mindpack.source.toml import EXTRAS
from mindpack.state.ledger import Placement
from mindpack.state.workspace import plain
from mindpack.store.archive import restore_earned
from mindpack.store.transaction import Transaction
from mindpack.team.decided import OWN as OWN
from mindpack.team.decided import Decided
from mindpack.team.folder import Key, Own, TeamFolder


class _Agreed(Struct):
    #: The identity of each pack whose overrides are mirrored.
    packs: dict[str, str] = field(default_factory=dict)
    #: By pack, then by kind and id: a digest of what the files had, and one of what the mind had.
    entries: dict[str, dict[str, tuple[str, str]]] = field(default_factory=dict)
    #: Packs that stay in this mind.
    private_packs: list[str] = field(default_factory=list)


class Shared(Struct, frozen=True):
    """Something that went from the mind into the project."""

    kind: str
    id: str
    title: str
    #: "added", "changed", "removed", or what was decided about an inherited record.
    change: str


def _digest(value: Own | Override | None) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="deterministic")).hexdigest()[:16] if value else ""


class Mirror:
    def __init__(self, transaction: Transaction, project: ProjectFiles) -> None:
        self._transaction, self._workspace, self._project = transaction, transaction.workspace, project
        self.team, self._decided = TeamFolder(transaction), Decided(transaction.workspace)
        data, path = transaction.read(transaction.folder.mirror), transaction.folder.mirror
        self._agreed = decode_state(data or b"{}", _Agreed, path, "Delete it, and run `mindpack sync`.")
        self._locked = identities(project.lock.packs)
        self.shared: list[Shared] = []
        #: Why screening kept something out of the project.
        self.kept_back: list[Finding] = []
        if not data and project.settings.sync.packs_only:
            self._keep_private()

    def start_afresh(self) -> None:
        """For a project that is being set up: what the files lack was never deleted from them."""
        self._agreed = _Agreed(private_packs=self._agreed.private_packs)

    def _keep_private(self) -> None:
        for kind in KINDS:
            for record in self._workspace.table(kind).records():
                if self._decided.own(kind, record.id) and self._decided.own(kind, record.id) != self.team.own.get(
                    (kind.name, record.id)
                ):
                    self._workspace.update(kind, record.id, {"private": True})
        self._agreed.private_packs = [
            name for name in self._workspace.ledger.packs if name not in self._project.lock.packs
        ]
        for pack in self._workspace.ledger.packs:
            for key, mine in self._decided.of(pack).items():
                self._agree(pack, key, None, mine)

    def save(self) -> None:
        self.team.save()
        self._transaction.write(
            self._transaction.folder.mirror, msgspec.json.encode(self._agreed, order="deterministic")
        )

    # What each side has

    def _in_step(self, pack: str) -> bool:
        installed = self._workspace.ledger.packs.get(pack)
        return bool(
            installed and not installed.release.licensed and installed.release.identity == self._locked.get(pack)
        )

    def _theirs(self, pack: str) -> dict[Key, Any]:
        if pack == OWN:
            return dict(self.team.own)
        found: dict[Key, Override] = {}
        for kind in KINDS:
            if overrides := [one for key, one in self.team.overrides[pack].items() if key[0] == kind.name]:
                found |= {
                    (kind.name, key): one
                    for key, one in matched(overrides, self._decided.supply(pack, kind).published).items()
                }
        return found

    def _before(self, pack: str) -> dict[Key, tuple[str, str]]:
        entries = self._agreed.entries.get(pack, {})
        return {(name.partition(" ")[0], name.partition(" ")[2]): digests for name, digests in entries.items()}

    def _agree(self, pack: str, key: Key, theirs: Own | Override | None, mine: Own | Override | None) -> None:
        entries = self._agreed.entries.setdefault(pack, {})
        entries[" ".join(key)] = _digest(theirs), _digest(mine)
        if not (theirs or mine):
            del entries[" ".join(key)]

    # From the files to the mind

    def pull(self) -> None:
        """A pack that the lock has at another version first loses what was mirrored, so that it can follow cleanly."""
        theirs, before, returned = self._theirs(OWN), self._before(OWN), []
        for key in sorted({*theirs, *before}):
            if _digest(theirs.get(key)) != before.get(key, ("", ""))[0]:
                kind = kind_named(key[0])
                if self._take_own(kind, key[1], theirs.get(key), before.get(key)):
                    returned.append((kind, key[1]))
                self._agree(OWN, key, theirs.get(key), self._decided.own(kind, key[1]))
        if returned:
            restore_earned(self._transaction, returned)
        for pack, installed in sorted(self._workspace.ledger.packs.items()):
            if self._in_step(pack):
                self._pull_overrides(
                    pack, self._theirs(pack), arrived=self._agreed.packs.get(pack) != installed.release.identity
                )
                self._agreed.packs[pack] = installed.release.identity
            elif self._agreed.packs.pop(pack, None) == installed.release.identity:
                self._pull_overrides(pack, {}, arrived=False)

    def _take_own(self, kind: Kind, record_id: str, theirs: Own | None, before: tuple[str, str] | None) -> bool:
        """Returns whether the record is new to the mind."""
        workspace, table, mine = self._workspace, self._workspace.table(kind), self._decided.own(kind, record_id)
        old = table.get(record_id)
        if theirs is None:
            if mine and old:
                archive_record(workspace, kind, old, "removed", "no longer in the project's files")
            return False
        if old and not old.inherited and (old.stays_home or before is None) and old.claim != theirs.record.claim:
            # Another mind gave out the same id.
            workspace.rename(kind, {record_id: f"{record_id}-{_digest(Own(old, {}))[:6]}"})
            old = None
        if old and mine and _digest(mine) not in (_digest(theirs), before and before[1]):
            workspace.archive(kind, record_id, "superseded", "the project's files have another version", keep=True)
        home = table.data(record_id) if old else kind.fresh(theirs.record, STATED_CONFIDENCE, workspace.now)
        kept = {
            name: value
            for name, value in home.items()
            if name not in (*kind.portable, *EXTRAS, "draft", "private", "resolved")
        }
        workspace.put(kind, plain(kind.export(theirs.record) | kept | theirs.extras))
        return old is None

    def _pull_overrides(self, pack: str, theirs: dict[Key, Override], *, arrived: bool) -> None:
        before, keys = self._before(pack), set[Key]()
        for kind in KINDS:
            for original_id, placement in self._decided.supply(pack, kind).places.items():
                orphan = placement.state == "same" and placement.others[0] not in self._workspace.table(kind)
                # What this mind's own import held is not the team's decision.
                unshared = arrived and placement.state == "held" and placement.reason != "screening"
                if (orphan or unshared) and (kind.name, original_id) not in before:
                    keys.add((kind.name, original_id))
        keys |= {key for key in {*theirs, *before} if _digest(theirs.get(key)) != before.get(key, ("", ""))[0]}
        for key in sorted(keys):
            supply = self._decided.supply(pack, kind_named(key[0]))
            if key[1] not in supply.published:
                self._agree(pack, key, None, None)
                continue
            self._take_override(supply, key[1], theirs.get(key), before.get(key, ("", ""))[1])
            self._agree(pack, key, theirs.get(key), self._decided.override(supply, key[1]))

    def _take_override(self, supply: InstalledRecords, original_id: str, theirs: Override | None, agreed: str) -> None:
        workspace, kind, record = self._workspace, supply.kind, supply.published[original_id]
        override = theirs or Override(pack=supply.name, kind=kind.name, id=original_id)
        mine, local_id = supply.own(original_id), supply.local_id(original_id)
        flags = [finding for finding in screen_knowledge(by_kind([record])) if finding.category == "takeover"]
        released = bool(flags) and override.released == content_digest(record)
        flag = flags[0].flag if flags and not released else ""
        wanted, disputed = overridden(kind, record, override)
        fate = msgspec.convert(
            {
                "state": override.state,
                "others": override.against,
                "reason": override.reason,
                "detail": override.detail,
                "seen": override.seen,
            },
            Placement,
        )
        if flag and override.state == "live":
            fate = Placement("held", reason="screening", detail=flag)
        elif disputed and override.state == "live":
            fate = Placement("held", (local_id,), "update", both_changed(disputed))
        host = override.against[0] if override.state == "merged" and override.against else ""
        deferred = {name: None if name == "files" else override.was[name] for name in disputed}
        fate = replace(fate, deferred=deferred, flag=flag, released=released, host=host)
        displaced = supply.placement(original_id).displaced if fate.state == "live" else ()
        workspace.place(supply.name, kind, original_id, replace(fate, displaced=displaced))
        if not override.has_copy or (flag and not override.now):
            if mine:
                archive_record(workspace, kind, mine, "removed", f"{override.state} by the team")
            return
        if mine is None:
            workspace.put(kind, plain(supply.release.as_stored(kind, record, workspace.now)))
            restore_earned(self._transaction, [(kind, local_id)])
        elif kind.differing(mine, wanted) and kind.differing(mine, record) and not agreed:
            workspace.archive(kind, local_id, "superseded", "the project's files have another version", keep=True)
        current = workspace.table(kind).record(local_id)
        names = (
            *kind.differing(current, wanted),
            *(name for name in MARKS if getattr(current, name) != getattr(wanted, name)),
        )
        workspace.update(kind, local_id, {name: getattr(wanted, name) for name in names})

    # From the mind to the files

    def touched(self) -> dict[str, set[Key] | None]:
        """What the transaction has changed, by pack. None stands for all of a pack."""
        found: dict[str, set[Key] | None] = {OWN: set()}
        for change in self._workspace.record_changes():
            self._note(found, OWN, (change.kind, change.id))
            pack, colon, original_id = change.id.partition(":")
            if colon:
                self._note(found, pack, (change.kind, original_id))
            for name, installed in self._workspace.ledger.packs.items():
                for key, placement in installed.placements.get(change.kind, {}).items():
                    if change.id in placement.others:
                        self._note(found, name, (change.kind, key))
        for moved in self._workspace.pack_changes():
            for kind, places in moved.placements.items():
                for key in places:
                    self._note(found, moved.name, (kind, key))
            if moved.before != moved.after:
                found[moved.name] = None
        return found

    @staticmethod
    def _note(found: dict[str, set[Key] | None], pack: str, key: Key) -> None:
        if (keys := found.setdefault(pack, set())) is not None:
            keys.add(key)

    def keep_files(self, packs: Collection[str], *, replacing: bool) -> None:
        """Copies the files of imported packs into the project. `replacing` lets one take a locked file's place."""
        for name in sorted(packs):
            installed, entry = self._workspace.ledger.packs.get(name), self._project.entry(name)
            if (
                installed is None
                or installed.release.licensed
                or installed.release.built
                or self._in_step(name)
                or entry.installed == installed.release.sha256
            ):
                continue
            free = bool(entry.locked.source) and replacing if entry.locked else not entry.wanted
            if free and (replacing or name not in self._agreed.private_packs):
                self._project.keep_file(self._transaction, installed.release)
                self.shared.append(Shared("pack", name, installed.release.version, "added"))
                self._locked = identities(self._project.lock.packs)

    def push(self, touched: dict[str, set[Key] | None], relocked: Collection[str], waived: Collection[str]) -> None:
        """`relocked` are the packs whose entry in the lock this transaction changes. Others only follow it."""
        for pack in sorted({*touched, *relocked}):
            if pack != OWN and not self._in_step(pack):
                if pack not in self._workspace.ledger.packs:
                    self._agreed.packs.pop(pack, None)
                    self._agreed.entries.pop(pack, None)
                if pack in relocked and pack not in self._project.lock.packs:
                    self.team.overrides[pack].clear()
                continue
            keys = None if pack in relocked else touched[pack]
            if pack != OWN and self._agreed.packs.get(pack) != (
                now := self._workspace.installed(pack).release.identity
            ):
                if pack not in self._agreed.packs:
                    self._pull_overrides(pack, self._theirs(pack), arrived=pack not in relocked)
                self._agreed.packs[pack] = now
            self._push(pack, keys, waived, anew=pack in relocked)

    def _push(self, pack: str, keys: set[Key] | None, waived: Collection[str], *, anew: bool) -> None:
        mine, before = self._decided.of(pack), self._before(pack)
        theirs: dict[Key, Any] = dict(self.team.overrides[pack]) if anew else self._theirs(pack)
        stale = {*mine, *before, *theirs} if keys is None else keys
        changed = [
            key
            for key in sorted(stale)
            if _digest(mine.get(key)) != before.get(key, ("", ""))[1] or (anew and key in theirs)
        ]
        findings = screen_knowledge(by_kind(self._leaving(pack, [mine[key] for key in changed if key in mine])))
        blocked = [finding for finding in findings if blocks_sending(finding, waived)]
        self.kept_back += blocked
        prefix = f"{pack}:" if pack else ""
        for key in changed:
            value, old = mine.get(key), theirs.get(key)
            if any(
                (finding.kind, finding.record) == (key[0], prefix + key[1]) or finding.field.endswith("_id")
                for finding in blocked
            ):
                continue
            place: dict[Key, Any] = self.team.own if pack == OWN else self.team.overrides[pack]
            place.pop((key[0], old.id) if isinstance(old, Override) else key, None)
            if value:
                place[key] = value
            self._agree(pack, key, value, value)
            if (shown := value or old) and value != old:
                title = shown.record.headline if isinstance(shown, Own) else shown.title
                self.shared.append(Shared(key[0], prefix + key[1], title, _change(old, value)))

    def _leaving(self, pack: str, values: list[Own | Override]) -> Iterator[Record]:
        for value in values:
            if isinstance(value, Own):
                yield value.record
            elif value.now and (copy := self._decided.supply(pack, kind_named(value.kind)).own(value.id)):
                yield copy
                if "files" in value.was:
                    supply = self._decided.supply(pack, kind_named(value.kind))
                    yield supply.release.inherited(supply.kind, supply.published[value.id])


def _change(old: Own | Override | None, new: Own | Override | None) -> str:
    if isinstance(new, Override):
        return "edited" if new.state == "live" else new.state
    if new is None:
        return "removed" if isinstance(old, Own) else "as published"
    return "changed" if old else "added"
