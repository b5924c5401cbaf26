"""Moving a mind's copies and decisions to the ids that their records have in a pack's next version."""

import hashlib

from msgspec.structs import replace

from mindpack.merge.following import follow
from mindpack.merge.installed import InstalledRecords
from mindpack.merge.withdrawing import Withdrawer
from mindpack.records.model import Record, Rule
from mindpack.state.ledger import LIVE, Placement
from mindpack.state.workspace import plain


def _traces(record: Record) -> list[str]:
    """What a forget is filed under once its record is dropped, since the id may come back for another."""
    texts = [record.claim, f"{record.id}\0{record.headline}"] if record.headline else [record.claim]
    return [f"~{hashlib.sha256(text.encode()).hexdigest()[:16]}" for text in texts]


def carry_over(
    old: InstalledRecords, new: InstalledRecords, withdrawer: Withdrawer
) -> tuple[InstalledRecords, dict[str, str]]:
    """Withdraws what the new version dropped, and renames what it moved.

    Returns the old version under the new ids, and why each new record that is in doubt must wait for a person.
    """
    workspace, kind, before, incoming = new.workspace, new.kind, old.published, new.published
    followed, doubts = follow(_as_proposed(old, incoming), incoming), dict[str, str]()
    for old_id in (old_id for old_id in before if old_id not in followed.ids):
        own = old.own(old_id)
        edited = own is not None and bool(old.edits(old_id, own))
        forgotten = own is None and old.placement(old_id).state in ("live", "forgotten")
        if edited or forgotten:
            why = f"it may continue {old.local_id(old_id)}, which you {'edited' if edited else 'forgot'}"
            doubts |= dict.fromkeys(followed.doubts.get(old_id, ()), why)
        withdrawer.withdraw(old_id)
        if old.placement(old_id).state == "forgotten":
            workspace.place(new.name, kind, old_id, LIVE)
            for key in _traces(before[old_id]):
                workspace.place(new.name, kind, key, Placement("forgotten"))
    moved = {old_id: new_id for old_id, new_id in followed.ids.items() if old_id != new_id}
    arriving = incoming.keys() - followed.ids.values()
    _make_room(new, [*moved.values(), *arriving], moved, dropped=before.keys() - followed.ids.keys())
    _rename(new, moved)
    if any(key.startswith("~") for key in new.places):
        for new_id in arriving:
            for key in new.places.keys() & _traces(incoming[new_id]):
                workspace.place(new.name, kind, key, LIVE)
                new.place(new_id, Placement("forgotten"))
    if not moved and len(followed.ids) == len(before):
        return old, doubts
    continued = {new_id: kind.with_id(before[old_id], new_id) for old_id, new_id in followed.ids.items()}
    return InstalledRecords(workspace, old.release, kind, continued), doubts


def _as_proposed(old: InstalledRecords, incoming: dict[str, Record]) -> dict[str, Record]:
    """The old records, but in the mind's own wording where the new version has taken that wording."""
    before, kind, found = old.published, old.kind, {}
    now = {record.claim: record for record in incoming.values()}
    new = now.keys() - {record.claim for record in before.values()}
    for key in (key for key, record in before.items() if new and record.claim not in now):
        if (own := old.own(key)) and own.claim in new:
            found[key] = kind.with_id(own, key)
            if isinstance(own, Rule) and own.document:
                # In Markdown, a title follows from the text.
                old.workspace.update(kind, own.id, {"title": now[own.claim].headline})
    return before | found


def _make_room(supply: InstalledRecords, wanted: list[str], moved: dict[str, str], dropped: set[str]) -> None:
    """A record that was kept for its edit gives up its id, unless the pack is bringing that very record back."""
    for new_id in wanted:
        kept = None if new_id in moved else supply.own(new_id)
        if kept is None or kept.origin is None or not kept.origin.detached:
            continue
        comes_back = new_id not in dropped and new_id not in moved.values()
        if not (comes_back and follow({new_id: kept}, {new_id: supply.published[new_id]}).ids):
            supply.workspace.rename(supply.kind, {kept.id: supply.id_for_a_copy(kept.id)})


def _rename(supply: InstalledRecords, moved: dict[str, str]) -> None:
    if not moved:
        return
    workspace, kind = supply.workspace, supply.kind
    copies = {old_id: own for old_id in moved if (own := supply.own(old_id))}
    workspace.rename(kind, {supply.local_id(old_id): supply.local_id(new_id) for old_id, new_id in moved.items()})
    for old_id, own in copies.items():
        assert own.origin is not None
        workspace.update(kind, supply.local_id(moved[old_id]), {"origin": plain(replace(own.origin, id=moved[old_id]))})
    places = {old_id: supply.placement(old_id) for old_id in moved}
    for old_id in moved:
        workspace.place(supply.name, kind, old_id, LIVE)
    for old_id, placement in places.items():
        if shelved := placement.shelved:
            marks = {kind.id_field: supply.local_id(moved[old_id]), "origin": shelved["origin"] | {"id": moved[old_id]}}
            placement = replace(placement, shelved=shelved | marks)
        workspace.place(supply.name, kind, moved[old_id], placement)
