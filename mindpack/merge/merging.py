"""The merge strategy. A host is always its own content with each pack's merged in, so any one can be taken out."""

from msgspec.structs import replace

from mindpack.merge.fields import combine
from mindpack.merge.installed import InstalledRecords
from mindpack.records.kinds import Kind
from mindpack.records.merged import without_merges
from mindpack.records.model import Record
from mindpack.state.ledger import Placement
from mindpack.state.workspace import Workspace, plain


def merge_into(supply: InstalledRecords, record: Record, host: Record) -> bool:
    """Merges a pack's record into one of the mind's, unless their texts disagree or the host may not change."""
    kind, local_id = supply.kind, supply.local_id(record.id)
    others = [source for source in host.merged_from if source != local_id]
    so_far = _folded(supply.workspace, kind, without_merges(host), others)
    merge = combine(kind.differing(so_far, record), so_far, record)
    # A pack never changes another's record, and licensed text must stay in records that are marked as licensed.
    if merge.disputed or (merge.values and (host.protected or host.inherited or supply.release.licensed)):
        return False
    supply.place(record.id, Placement("merged", (host.id,)))
    if not (host.protected or host.inherited or supply.release.licensed):
        supply.note(record.id, host=host.id)
        rebuild(supply.workspace, kind, host, [*others, local_id])
    return True


def unmerge(supply: InstalledRecords, original_id: str, *, revoked: bool = False) -> Record | None:
    """Takes a pack's record out of its host, if it has one, and returns the host."""
    workspace, kind, local_id = supply.workspace, supply.kind, supply.local_id(original_id)
    host = workspace.table(kind).get(supply.placement(original_id).host)
    supply.note(original_id, host="")
    if host is None or local_id not in host.merged_from:
        return None
    if revoked:
        workspace.archive(kind, host.id, "revoked", f"revoked: merged from {local_id}", keep=True)
    rebuild(workspace, kind, host, [source for source in host.merged_from if source != local_id], revoked)
    return host


def rebuild(workspace: Workspace, kind: Kind, host: Record, sources: list[str], even_if_edited: bool = False) -> None:
    """Makes the host its own content plus that of `sources`, which are inherited ids."""
    own = without_merges(host, even_if_edited=even_if_edited)
    merged = _folded(workspace, kind, own, sources)
    values = {name: getattr(merged, name) for name in kind.differing(host, merged)}
    changes = {name: plain([getattr(own, name), getattr(merged, name)]) for name in kind.differing(own, merged)}
    marks = {"merged_from": sorted(sources), "merged_fields": changes}
    empty = [name for name, value in (values | marks).items() if not value and name not in kind.core]
    workspace.update(kind, host.id, values | marks, without=empty)


def _folded(workspace: Workspace, kind: Kind, record: Record, sources: list[str]) -> Record:
    for source in sorted(sources):
        name, _, original_id = source.partition(":")
        installed = workspace.ledger.packs.get(name)
        if installed and (place := installed.places(kind).get(original_id)) and place.state == "merged":
            theirs = workspace.base(installed.release, kind).get(original_id)
            if theirs is not None and not place.flag and not installed.release.licensed:
                record = replace(record, **combine(kind.differing(record, theirs), record, theirs).values)
    return record
