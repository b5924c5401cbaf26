"""Putting a pack's records into a mind: new ones by the conflict strategy, changed ones by a three-way merge."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from mindpack.merge.checkout import Checkout
from mindpack.merge.fields import advice_differs, both_changed, combine, three_way
from mindpack.merge.installed import InstalledRecords, comes_from, link, supplier
from mindpack.merge.matching import NO_MATCH, WHY, Resemblance
from mindpack.merge.merging import merge_into, rebuild, unmerge
from mindpack.merge.outcome import Outcome
from mindpack.merge.strategies import Strategy
from mindpack.records.confidence import UNPROVEN
from mindpack.records.kinds import Data
from mindpack.records.model import Record
from mindpack.screen.scan import redact
from mindpack.state.ledger import LIVE, Placement
from mindpack.state.workspace import plain
from mindpack.text.display import brief


class Placer:
    """Places records of one kind from one release."""

    def __init__(self, supply: InstalledRecords, outcome: Outcome, strategy: Strategy) -> None:
        self._supply = supply
        self._workspace, self._kind = supply.workspace, supply.kind
        self._table = self._workspace.table(self._kind)
        self._outcome = outcome
        self._strategy = strategy
        #: Records of the mind that this took out or rewrote. What other packs said about them is out of date.
        self.disturbed: set[str] = set()

    def run(self, arrivals: Sequence[Record], updates: Sequence[tuple[Record, Record | None]] = ()) -> None:
        """`arrivals` have no copy in the mind. `updates` have one, and come with the base that it grew from."""
        supply, kind = self._supply, self._kind
        if not arrivals and not updates:
            return
        others = [record for record in self._table.records() if not comes_from(record, supply.name)]
        # What never reaches the team's files can neither stand in for a pack's record nor keep one out.
        approved = [record for record in others if not (record.draft or record.private)]
        incoming = [*arrivals, *(record for record, _ in updates)]
        matches = self._workspace.shared(Checkout).match(kind, incoming, approved, list(supply.published.values()))
        for (record, base), match in zip(updates, matches[len(arrivals) :], strict=True):
            self._update(record, base, match)
        fresh, linked = [], []
        special = set(supply.places)
        taken = {record.id.partition(":")[2] for record in others if record.id.startswith(f"{supply.name}:")}
        for record, match in zip(arrivals, matches, strict=False):
            if record.id in taken:
                match = Resemblance(rivals=(supply.local_id(record.id),), why=WHY["title"])
            if match is NO_MATCH and record.id not in special:
                fresh.append(record)
            elif self._admit(record, match):
                linked.append((supply.local_id(record.id), match.rivals))
                if not self._unshelve(record):
                    fresh.append(record)
        self._outcome.added += map(supply.item, fresh, self._workspace.inherit(kind, supply.release, fresh))
        for record_id, rivals in linked:
            link(self._workspace, kind, record_id, rivals)

    def _admit(self, record: Record, match: Resemblance) -> bool:
        """Whether a record with no copy goes in. If not, its other fate is recorded."""
        supply, placement = self._supply, self._supply.placement(record.id)
        local_id, host = supply.local_id(record.id), self._table.get(placement.host)
        if host is None and match.same and match.same in self._table:
            supply.place(record.id, Placement("same", (match.same,)))
            self._outcome.known.append(supply.item(record, local_id, (match.same,)))
            return False
        if placement.flag:
            self._hold(record, Placement("held", reason="screening", detail=placement.flag))
            return False
        rivals = self._present(match.rivals)
        # A merge that was chosen once is made again with each new version.
        host = host or (rivals[0] if self._strategy.on_rival == "merge" and len(rivals) == 1 else None)
        if host is not None and merge_into(supply, record, host):
            self._outcome.merged.append(supply.item(record, local_id, (host.id,)))
            return False
        if (rivals or match.line) and not self._overcome(record, rivals):
            self._hold(record, self._conflict(rivals, match))
            return False
        unmerge(supply, record.id)
        supply.place(record.id, LIVE)
        if match.similar:
            self._outcome.similar.append(supply.item(record, local_id, match.similar))
        return True

    def _unshelve(self, record: Record) -> bool:
        """Brings back the copy that another pack had replaced, with its edits and confidence, and updates it."""
        supply = self._supply
        data, base = supply.unshelve(record.id)
        if data is None:
            return False
        local_id = supply.local_id(record.id)
        self._workspace.put(self._kind, data)
        self._update(record, base, NO_MATCH)
        supply.restamp(record)
        self._outcome.added.append(supply.item(record, local_id))
        return True

    def _update(self, record: Record, base: Record | None, match: Resemblance) -> None:
        supply, kind = self._supply, self._kind
        mine = self._table.record(supply.local_id(record.id))
        self._workspace.lay_out(kind, mine.id, record)
        whole = {name: plain(getattr(base, name, None)) for name in kind.differing(base or mine, record)}
        if (flag := supply.placement(record.id).flag) and kind.differing(mine, record):
            self._hold(record, Placement("held", (mine.id,), "screening", flag, deferred=whole))
            return
        merge = three_way(kind, base, mine, record)
        values, disputed = merge.values, merge.disputed
        # A record that was already here is set against others only if its title or its advice is new.
        news = kind.headline_field in values or advice_differs(kind, mine, replace(mine, **values))
        rivals = self._present(match.rivals) if news else []
        if (rivals or (news and match.line)) and not self._overcome(record, rivals):
            self._hold(record, replace(self._conflict(rivals, match), deferred=whole))
            return
        if disputed and self._strategy.on_dispute == "merge":
            merge = combine(disputed, mine, record, base)
            values, disputed = values | merge.values, merge.disputed
        elif disputed and self._strategy.on_dispute != "hold" and not mine.is_foundational:
            self._set_aside(mine, record)
            values, disputed = values | {name: getattr(record, name) for name in disputed}, []
        self._rewrite(mine, record, values)
        link(self._workspace, kind, mine.id, [rival.id for rival in rivals])
        if disputed:
            deferred = {name: whole.get(name) for name in disputed}
            self._hold(record, Placement("held", (mine.id,), "update", both_changed(disputed), deferred=deferred))
        else:
            supply.place(record.id, LIVE)
            if not values:
                self._outcome.known.append(supply.item(record, mine.id))

    def _rewrite(self, mine: Record, record: Record, values: Data) -> None:
        supply = self._supply
        if values:
            self._outcome.updated.append(supply.item(record, mine.id, reason=", ".join(values)))
            self.disturbed.add(mine.id)
            if advice_differs(self._kind, mine, replace(mine, **values)):
                values = values | {"confidence": min(mine.effective_confidence, UNPROVEN)}
        if mine.origin and mine.origin.detached:
            values = values | {"origin": supply.origin(mine, record.id)}
        self._workspace.update(self._kind, mine.id, values)

    def _set_aside(self, mine: Record, record: Record) -> None:
        """Saves my edited version before the pack's overwrites it: in the archive, or as a record of its own."""
        supply, kind = self._supply, self._kind
        if self._strategy.on_dispute == "replace":
            self._workspace.archive(kind, mine.id, "superseded", f"local edit replaced by {supply.name}", keep=True)
            self._outcome.archived.append(supply.item(mine, mine.id, reason="a copy with your edit"))
            return
        copy_id = supply.id_for_a_copy(mine.id)
        marks = {kind.id_field: copy_id, "origin": plain(supply.origin(mine, record.id, "edited"))}
        self._workspace.put(kind, self._table.data(mine.id) | marks)
        link(self._workspace, kind, mine.id, [copy_id])
        self._outcome.kept.append(supply.item(mine, copy_id, (mine.id,), "your version"))

    def _present(self, record_ids: Iterable[str]) -> list[Record]:
        return [self._table.record(record_id) for record_id in record_ids if record_id in self._table]

    def _overcome(self, record: Record, rivals: list[Record]) -> bool:
        """Whether the strategy lets the record in despite its rivals. Take-pack archives them here."""
        supply, kind = self._supply, self._kind
        local_id = supply.local_id(record.id)
        if self._strategy.on_rival == "admit":
            return all(rival.id != local_id for rival in rivals)
        if self._strategy.on_rival != "replace" or any(rival.protected for rival in rivals):
            return False
        for rival in rivals:
            if rival.merged_from:
                rebuild(self._workspace, kind, rival, [])
            source = supplier(self._workspace, kind, rival)
            base = source[0].base(source[1]) if source else None
            data = self._workspace.archive(kind, rival.id, "replaced", f"replaced by {local_id}")
            if source:
                source[0].place(source[1], Placement("declined", (local_id,), "replaced"))
                source[0].note(source[1], shelved=data, shelved_base=plain(kind.export(base)) if base else None)
            else:
                supply.note(record.id, displaced=(*supply.placement(record.id).displaced, data))
            self._outcome.archived.append(supply.item(rival, rival.id, (local_id,), "replaced"))
            self.disturbed.add(rival.id)
        return True

    def _conflict(self, rivals: list[Record], match: Resemblance) -> Placement:
        if match.line:
            place, text = match.line
            return Placement("held", reason="conflict", detail=f'{match.why}; {place} says "{brief(redact(text))}"')
        foundational = "; the local record is foundational" if any(rival.protected for rival in rivals) else ""
        return Placement("held", tuple(rival.id for rival in rivals), "conflict", match.why + foundational)

    def _hold(self, record: Record, held: Placement) -> None:
        supply = self._supply
        supply.place(record.id, held)
        self._outcome.held.append(supply.item(record, supply.local_id(record.id), held.others, held.detail))
