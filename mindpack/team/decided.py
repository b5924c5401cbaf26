"""What a mind has that its team's files would hold: own records, and decisions about inherited ones."""

from typing import Any

from msgspec.structs import replace

from mindpack.merge.installed import InstalledRecords, supplier
from mindpack.merge.overrides import MARKS, about, changed_fields, content_digest
from mindpack.pack.requires import Override
from mindpack.records.kinds import KINDS, Kind
from mindpack.screen.scan import redact
from mindpack.source.toml import EXTRAS
from mindpack.state.ledger import LIVE
from mindpack.state.workspace import Workspace
from mindpack.team.folder import Key, Own

#: Stands where a pack's name would, for the team's own records.
OWN = ""


class Decided:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def supply(self, pack: str, kind: Kind) -> InstalledRecords:
        return InstalledRecords(self._workspace, self._workspace.ledger.packs[pack].release, kind)

    def own(self, kind: Kind, record_id: str) -> Own | None:
        table = self._workspace.table(kind)
        record = table.get(record_id)
        if record is None or record.stays_home or supplier(self._workspace, kind, record):
            return None
        data = table.data(record_id)
        extras = {name: data[name] for name in EXTRAS if data.get(name) and (name != "origin" or record.origin)}
        return Own(kind.type(**{name: getattr(record, name) for name in kind.portable}), extras)

    def override(self, supply: InstalledRecords, original_id: str) -> Override | None:
        kind, record, placement = supply.kind, supply.published[original_id], supply.placement(original_id)
        mine = supply.own(original_id)
        if (
            placement == LIVE
            and mine
            and kind.content(mine) == kind.content(record)
            and not any(getattr(mine, name) for name in MARKS)
        ):
            return None
        table = self._workspace.table(kind)
        # Nothing private moves a team's files.
        if any(other in table and table.record(other).stays_home for other in placement.others):
            return None
        blank = Override(
            pack=supply.name, kind=kind.name, id=original_id, title=redact(record.headline), about=about(record)
        )
        if placement.state == "same":
            twin = self._workspace.table(kind).get(placement.others[0])
            source = supplier(self._workspace, kind, twin) if twin else None
            # One decision about a record that two packs supply is a decision about both.
            stands = twin and not (source and source[0].edits(source[1], twin))
            return None if stands else replace(blank, state="forgotten")
        if placement.state == "forgotten" or (placement.state == "live" and mine is None):
            return replace(blank, state="forgotten")
        now, was = changed_fields(kind, record, supply.base(original_id), mine) if mine else ({}, {})
        if placement.state == "held" and placement.reason == "screening" and not mine:
            return None
        released = content_digest(record) if placement.released else ""
        facts = {
            "reason": placement.reason,
            "detail": placement.detail,
            "against": placement.others,
            "seen": placement.seen,
        }
        override = replace(blank, state=placement.state, released=released, now=now, was=was, **facts)
        return None if override == blank else override

    def of(self, pack: str) -> dict[Key, Any]:
        found: dict[Key, Own | Override | None] = {}
        for kind in KINDS:
            if pack == OWN:
                records = self._workspace.table(kind).records()
                found |= {(kind.name, record.id): self.own(kind, record.id) for record in records}
            elif not self._workspace.ledger.packs[pack].release.licensed:
                supply = self.supply(pack, kind)
                found |= {(kind.name, key): self.override(supply, key) for key in supply.published}
        return {key: value for key, value in found.items() if value}
