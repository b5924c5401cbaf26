"""Own records that were proposed to a pack, and that a release of it has taken."""

import hashlib

from mindpack.merge.outcome import Outcome, item_for
from mindpack.merge.withdrawing import archive_record
from mindpack.records.kinds import KINDS
from mindpack.records.model import Record
from mindpack.state.ledger import Release
from mindpack.state.workspace import Workspace


def spare_id(record: Record) -> str:
    """A proposed record keeps its id, unless the pack uses that one already."""
    return f"{record.id}-{hashlib.sha256(record.claim.encode()).hexdigest()[:6]}"


def retire_proposed(workspace: Workspace, earlier: Release, release: Release, outcome: Outcome) -> None:
    """Archives each own record that the release brings for the first time, with its id and all of its content."""
    for kind in KINDS:
        table, before = workspace.table(kind), workspace.base(earlier, kind)
        for record_id, record in workspace.base(release, kind).items():
            own = None if record_id in before else table.get(record_id) or table.get(record_id.rpartition("-")[0])
            if own is None or own.inherited or own.stays_home or own.protected:
                continue
            if record_id in (own.id, spare_id(own)) and kind.content(own) == kind.content(record):
                archive_record(workspace, kind, own, "superseded", reason := f"now supplied by {release.name}")
                outcome.archived.append(item_for(kind, own, reason=reason))
