"""Taking a pack's records out of a mind, and giving back what they had replaced or changed."""

from functools import cached_property
from typing import Literal

from msgspec.structs import replace

from mindpack.merge.installed import InstalledRecords, all_installed, link, supplier
from mindpack.merge.matching import match_all
from mindpack.merge.merging import unmerge
from mindpack.merge.outcome import Outcome
from mindpack.records.kinds import Data, Kind
from mindpack.records.model import Record
from mindpack.records.reading import read_record
from mindpack.state.changes import Cause
from mindpack.state.ledger import LIVE, Placement
from mindpack.state.workspace import Workspace, plain


class Withdrawer:
    """Withdraws records of one kind from one release."""

    def __init__(
        self, supply: InstalledRecords, outcome: Outcome, why: Literal["dropped", "removed", "revoked"]
    ) -> None:
        self._supply = supply
        self._workspace, self._kind = supply.workspace, supply.kind
        self._table = self._workspace.table(self._kind)
        self._outcome = outcome
        self._why = why
        self._restored: list[Record] = []
        self.disturbed: set[str] = set()

    def withdraw(self, original_id: str) -> None:
        supply = self._supply
        placement, own = supply.placement(original_id), supply.own(original_id)
        if own is not None:
            self._let_go(own, original_id)
        if host := unmerge(supply, original_id, revoked=self._why == "revoked"):
            self._outcome.restored.append(supply.item(host, host.id, reason="merge reversed"))
        for data in placement.displaced:
            self._restore(data, "was replaced")
        self._keep_if_edited(original_id, *supply.unshelve(original_id))
        # The pack may bring a forgotten record back in a later version, so that is remembered.
        forgotten = own is None and (placement.state in ("live", "forgotten") or placement.deferred)
        self._workspace.place(supply.name, self._kind, original_id, Placement("forgotten") if forgotten else LIVE)

    def _let_go(self, own: Record, original_id: str) -> None:
        supply = self._supply
        edits = [] if self._why == "revoked" else supply.edits(original_id, own)
        if edits:
            origin = supply.origin(own, original_id, self._why)
            self._workspace.update(self._kind, own.id, {"origin": origin})
            self._outcome.kept.append(supply.item(own, own.id, reason="you edited it"))
        elif self._why == "revoked" or not self.hand_over(own):
            self.take_out(own)

    def take_out(self, record: Record) -> None:
        release = self._supply.release
        archive_record(self._workspace, self._kind, record, self._why, f"{self._why}: {release.name} {release.version}")
        self._outcome.archived.append(self._supply.item(record, record.id, reason=self._why))
        self.disturbed.add(record.id)

    @cached_property
    def _dependants(self) -> dict[str, list[tuple[InstalledRecords, str]]]:
        """For a record of the mind, the records of other packs whose placements name it."""
        found: dict[str, list[tuple[InstalledRecords, str]]] = {}
        for supply in all_installed(self._workspace, [self._kind]):
            if supply.name == self._supply.name:
                continue
            for original_id, placement in sorted(supply.places.items()):
                for other in placement.others:
                    found.setdefault(other, []).append((supply, original_id))
        return found

    def hand_over(self, own: Record) -> bool:
        """Makes the record another pack's, if one supplies it too. What it has earned goes with it."""
        workspace, kind = self._workspace, self._kind
        dependants = self._dependants.get(own.id, [])
        heirs = (
            (supply, original_id)
            for supply, original_id in dependants
            if supply.placement(original_id).state == "same" and supply.local_id(original_id) not in self._table
        )
        heir, original_id = next(heirs, (None, ""))
        if heir is None:
            return False
        new_id, theirs = heir.local_id(original_id), heir.published[original_id]
        data = archive_record(workspace, kind, own, "superseded", f"now supplied by {heir.name}")
        home = {name: value for name, value in data.items() if name not in (*kind.portable, "conflicts_with")}
        marks = {kind.id_field: new_id, "origin": heir.release.origin(original_id)}
        workspace.put(kind, plain(kind.export(theirs) | home | marks))
        for supply, dependant_id in dependants:
            placement = supply.placement(dependant_id)
            others = tuple(new_id if other == own.id else other for other in placement.others)
            workspace.place(supply.name, kind, dependant_id, replace(placement, others=others))
        heir.place(original_id, LIVE)
        heir.note(original_id, flag="", shelved=None, shelved_base=None)
        self._outcome.kept.append(heir.item(own, new_id, (own.id,), f"{heir.name} supplies it too"))
        self.disturbed.add(new_id)
        return True

    def _keep_if_edited(self, original_id: str, data: Data | None, base: Record | None) -> None:
        """A shelved copy with my edits outlives its pack, and still comes back when what replaced it goes."""
        supply, kind = self._supply, self._kind
        if data is None or self._why == "revoked":
            return
        if base is not None and not kind.differing(base, read_record(kind, data, "A replaced record")):
            return
        data = data | {"origin": data["origin"] | {"detached": self._why}}
        rival = self._table.get(next(iter(supply.placement(original_id).others), ""))
        if source := rival and supplier(self._workspace, kind, rival):
            source[0].note(source[1], displaced=(*source[0].placement(source[1]).displaced, data))
        else:
            self._restore(data, "you edited it")

    def _restore(self, data: Data, why: str) -> None:
        if record := put_back(self._workspace, self._kind, data):
            self._outcome.restored.append(self._supply.item(record, record.id, reason=why))
            self._restored.append(record)

    def link_restored(self) -> None:
        """Marks each record that came back as in conflict with the inherited ones that still contradict it."""
        restored = [record for record in self._restored if record.id in self._table]
        inherited = [record for record in self._table.records() if record.inherited] if restored else []
        for record, match in zip(restored, match_all(self._kind, restored, inherited), strict=True):
            link(self._workspace, self._kind, record.id, match.rivals)


def put_back(workspace: Workspace, kind: Kind, data: Data) -> Record | None:
    """Restores a whole record, under a new id if another has taken its own. None if it is back already."""
    table, record = workspace.table(kind), read_record(kind, data, "An archived record")
    if present := table.get(record.id):
        if record.inherited or present.headline == record.headline:
            return None
        data = data | {kind.id_field: workspace.next_id(kind)}
    workspace.put(kind, data)
    return table.record(str(data[kind.id_field]))


def archive_record(workspace: Workspace, kind: Kind, record: Record, cause: Cause, reason: str) -> Data:
    """Archives a record, and stops others from pointing at it."""
    for rival_id in record.conflicts_with:
        if rival_id in workspace.table(kind):
            rest = [other for other in workspace.table(kind).record(rival_id).conflicts_with if other != record.id]
            workspace.update(kind, rival_id, {"conflicts_with": rest}, without=() if rest else ["conflicts_with"])
    return workspace.archive(kind, record.id, cause, reason)


def forget_record(workspace: Workspace, kind: Kind, record: Record, why: str) -> None:
    """Archives it, and keeps its pack's later versions from bringing it back."""
    if source := supplier(workspace, kind, record):
        source[0].place(source[1], Placement("forgotten"))
    archive_record(workspace, kind, record, "forgotten", why)
