"""A summary of a mind."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from mindpack.agents.health import Hooks, hooks_status
from mindpack.context import Context
from mindpack.errors import LicenseError, MindpackError
from mindpack.files import touching, write_atomically
from mindpack.merge.installed import all_installed, supplier, waiting
from mindpack.merge.outcome import Item, item_for
from mindpack.records.kinds import KINDS, Kind
from mindpack.state.ledger import Release
from mindpack.state.workspace import Workspace
from mindpack.store.journal import Stamp, stamp
from mindpack.store.transaction import Transaction


class Status(Struct, frozen=True):
    path: str
    #: Records by kind, and how many of them are inherited.
    counts: dict[str, int]
    inherited: dict[str, int]
    drafts: int
    episodes: int
    packs: list[Release]
    #: Why each pack is there: "wanted", "required by NAME", both, or "imported".
    why: dict[str, str]
    held: list[Item]
    #: Inherited records that differ from what their pack supplies. `reason` names the fields.
    edited: list[Item]
    #: Records whose confidence is under 0.40. They stay in use until a person edits or forgets them.
    up_for_review: list[Item]
    #: What keeps a host on this machine from reading the project's files.
    hidden: list[str]
    hooks: Hooks


class _Tally(Struct):
    """One kind's share of the status. It is cached, since it needs every record and every pack to be read."""

    stamps: tuple[Stamp, Stamp]
    count: int
    inherited: int
    drafts: int
    edited: list[Item]
    up_for_review: list[Item]


def status(context: Context) -> Status:
    def plan(transaction: Transaction) -> Status:
        workspace = transaction.workspace
        tallies = {kind.plural: _tally(context, transaction, kind) for kind in KINDS}
        return Status(
            path=str(context.folder.path),
            counts={name: tally.count for name, tally in tallies.items()},
            inherited={name: tally.inherited for name, tally in tallies.items()},
            drafts=sum(tally.drafts for tally in tallies.values()),
            episodes=_count_lines(context.folder.memory / "episodes.jsonl"),
            packs=[installed.release for _, installed in sorted(workspace.ledger.packs.items())],
            why=_why(transaction),
            held=[
                Item(supply.kind.name, supply.local_id(original_id), "", held.others, held.detail)
                for supply, original_id, held in waiting(workspace)
            ],
            edited=[item for tally in tallies.values() for item in tally.edited],
            up_for_review=[item for tally in tallies.values() for item in tally.up_for_review],
            hidden=_hidden(transaction),
            hooks=hooks_status(context.folder),
        )

    return context.read(plan)


def _why(transaction: Transaction) -> dict[str, str]:
    why = dict.fromkeys(sorted(transaction.workspace.ledger.packs), "imported")
    if why and transaction.folder.settings.exists():
        from mindpack.project.files import ProjectFiles
        from mindpack.project.graph import required_by

        # A status is most needed when the project's files are in a bad way.
        with suppress(MindpackError):
            project = ProjectFiles(transaction)
            for name in why:
                reasons = ["wanted"] if name in project.settings.packs else []
                reasons += [f"required by {other}" for other in required_by(name, project.lock.packs)]
                why[name] = ", ".join(reasons) or why[name]
    return why


def _hidden(transaction: Transaction) -> list[str]:
    if not transaction.folder.settings.exists():
        return []
    from mindpack.sync.hiding import hidden_in

    return hidden_in(transaction)


def _tally(context: Context, transaction: Transaction, kind: Kind) -> _Tally:
    path = context.folder.cache / f"status-{kind.plural}.json"
    stamps = stamp(context.folder.records(kind)), stamp(context.folder.ledger)
    with suppress(OSError, msgspec.DecodeError):
        if (cached := msgspec.json.decode(path.read_bytes(), type=_Tally)).stamps == stamps:
            return cached
    workspace = transaction.workspace
    records = workspace.table(kind).records()
    inherited = [record for record in records if record.inherited]
    edited, locked = [], _locked_packs(workspace, kind) if inherited else set()
    for record in inherited:
        if record.origin and record.origin.pack in locked:
            continue
        source = supplier(workspace, kind, record)
        detached = record.origin.detached if record.origin else ""
        if why := ", ".join(source[0].edits(source[1], record)) if source else _DETACHED.get(detached):
            edited.append(Item(kind.name, record.id, record.headline, (), why))
    sunk = [
        item_for(kind, record, reason=f"confidence {record.confidence:.2f}")
        for record in records
        if record.up_for_review and not record.resolved
    ]
    tally = _Tally(stamps, len(records), len(inherited), sum(record.draft for record in records), edited, sunk)
    if len(records) >= _WORTH_CACHING:
        with suppress(MindpackError):
            write_atomically(path, msgspec.json.encode(tally), private=True)
    return tally


_WORTH_CACHING = 1000
_DETACHED = {
    "dropped": "kept after its pack dropped it",
    "removed": "kept after its pack was removed",
    "edited": "your version, kept beside the pack's",
}


def _locked_packs(workspace: Workspace, kind: Kind) -> set[str]:
    """The licensed packs that were imported on another installation. Edits to their records can't be seen here."""
    locked = set()
    for supply in all_installed(workspace, [kind]):
        try:
            workspace.base(supply.release, kind)
        except LicenseError:
            locked.add(supply.name)
    return locked


def _count_lines(path: Path) -> int:
    if not path.exists():
        return 0
    with touching(path, "read"), path.open("rb") as file:
        return sum(not line.isspace() for line in file)


class Coverage(Struct, frozen=True):
    #: How many records have each tag, most first.
    domains: dict[str, int]
    #: How many warnings are unresolved.
    active_warnings: int


def coverage(context: Context) -> Coverage:
    knowledge = context.read(lambda transaction: transaction.workspace.knowledge())
    live = {kind.name: [record for record in knowledge[kind] if not record.resolved] for kind in KINDS}
    tags = Counter(tag.lower() for records in live.values() for record in records for tag in record.domain_tags)
    return Coverage(dict(tags.most_common()), len(live["warning"]))
