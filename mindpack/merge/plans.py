"""Whole plans: importing a release, removing a pack and settling held records. Each works on a workspace alone."""

from collections.abc import Collection, Mapping

from msgspec.structs import replace

from mindpack.errors import ConflictError, NotFoundError, UsageError, VersionError
from mindpack.merge.carrying import carry_over
from mindpack.merge.installed import InstalledRecords, all_installed, comes_from, waiting
from mindpack.merge.matching import is_same
from mindpack.merge.outcome import Item, Outcome
from mindpack.merge.placing import Placer
from mindpack.merge.strategies import KEEP_LOCAL, WITHOUT_A_COPY, Strategy
from mindpack.merge.withdrawing import Withdrawer
from mindpack.names import ids_meant, parse_version
from mindpack.records.kinds import KINDS, PLURALS, Kind
from mindpack.records.model import Origin, Record
from mindpack.state.ledger import LIVE, LedgerEntry, Placement, Release
from mindpack.state.workspace import Workspace

#: Why screening wants records held: by kind's name, then by id.
Flagged = Mapping[str, Mapping[str, str]]


def plan_import(
    workspace: Workspace,
    release: Release,
    outcome: Outcome,
    *,
    strategy: Strategy = KEEP_LOCAL,
    flagged: Flagged | None = None,
    allow_downgrade: bool = False,
) -> Release:
    """Brings a release in, over whatever version the mind has. Returns the release as it is recorded."""
    if release.name not in workspace.ledger.packs and (away := workspace.ledger.away.pop(release.name, None)):
        _come_back(workspace, away, release.scope)
        allow_downgrade = True
    installed = workspace.ledger.packs.get(release.name)
    earlier = installed.release if installed else None
    _check_not_reused(workspace, release)
    if earlier is not None:
        release = _following(earlier, release, allow_downgrade)
    workspace.set_release(release.name, release)
    for kind in KINDS:
        if kind.plural in release.scope:
            old = InstalledRecords(workspace, earlier or replace(release, scope=()), kind)
            import_kind(
                old, InstalledRecords(workspace, release, kind), outcome, strategy, (flagged or {}).get(kind.name, {})
            )
    if strategy.refuses:
        _fail_on_conflicts(workspace, release.name)
    return release


def _come_back(workspace: Workspace, away: LedgerEntry, scope: tuple[str, ...]) -> None:
    """Has the mind stand as if it had that release with its decisions, and every other record were yet to be placed."""
    release = replace(away.release, scope=tuple(plural for plural in away.release.scope if plural in scope))
    if not workspace.has_base(release):
        return
    workspace.set_release(release.name, release)
    for kind in KINDS:
        supply = InstalledRecords(workspace, release, kind)
        for original_id in {*supply.published, *away.places(kind)}:
            was = away.places(kind).get(original_id, LIVE)
            if supply.own(original_id) is None:
                supply.place(original_id, was if was.state in ("forgotten", "declined") else Placement("held"))
                supply.note(original_id, flag=was.flag, released=was.released)


def _following(earlier: Release, release: Release, allow_downgrade: bool) -> Release:
    """Checks that a release may follow the earlier one, whose scope it keeps."""
    have, new = parse_version(earlier.version), parse_version(release.version)
    if new < have and not allow_downgrade:
        raise VersionError(
            f"{release.name} {release.version} is older than the installed {earlier.version}.",
            "To go back on purpose, add --allow-downgrade.",
        )
    scope = tuple(plural for plural in PLURALS if plural in (*earlier.scope, *release.scope))
    return replace(earlier if new == have and earlier.signer == release.signer else release, scope=scope)


def _check_not_reused(workspace: Workspace, release: Release) -> None:
    for known in workspace.releases_seen(release.name):
        if parse_version(known.version) == parse_version(release.version) and known.sha256 != release.sha256:
            one, other = replace(known, scope=PLURALS), replace(release, scope=PLURALS)
            if not workspace.has_base(one) or any(
                workspace.base(one, kind) != workspace.base(other, kind) for kind in KINDS
            ):
                raise VersionError(
                    f"{release.name} {release.version} was imported before with other content.",
                    "A version never changes. Ask the publisher for a new version number.",
                )


def import_kind(
    old: InstalledRecords, new: InstalledRecords, outcome: Outcome, strategy: Strategy, flags: Mapping[str, str]
) -> None:
    workspace, kind, incoming, before = new.workspace, new.kind, new.published, old.published
    if not incoming and not before:
        return
    has_copies = any(comes_from(record, new.name) for record in workspace.table(kind).records())
    withdrawer = Withdrawer(old, outcome, "dropped")
    doubts: dict[str, str] = {}
    if before or has_copies:
        old, doubts = carry_over(old, new, withdrawer)
        before = old.published
    # A record that a person released is screened again only when it changes.
    for original_id in (flags.keys() | new.places.keys()) & incoming.keys():
        if not _unchanged(kind, before.get(original_id), incoming[original_id]):
            new.note(original_id, flag=flags.get(original_id, ""), released=False)
    arrivals: list[Record] = []
    updates: list[tuple[Record, Record | None]] = []
    for record in incoming.values():
        if record.id in doubts and record.id not in new.places:
            new.place(record.id, Placement("held", reason="doubt", detail=doubts[record.id]))
            outcome.held.append(new.item(record, new.local_id(record.id), reason=doubts[record.id]))
        elif not (has_copies or before or record.id in new.places):
            arrivals.append(record)
        elif _stays_declined(record, before.get(record.id), new):
            others = new.placement(record.id).others
            outcome.skipped.append(new.item(record, new.local_id(record.id), others, "settled before"))
        elif (own := new.own(record.id)) is None:
            if _needs_placing(record, old.base(record.id), new, outcome):
                arrivals.append(record)
        elif own.origin and own.origin.detached:
            updates.append((record, old.base(record.id) or _base_when_detached(new, own.origin)))
        elif (base := old.base(record.id)) != record or new.placement(record.id).state != "live":
            updates.append((record, base))
        else:
            outcome.known.append(new.item(record, own.id))
    placer = Placer(new, outcome, strategy)
    placer.run(arrivals, updates)
    if has_copies:
        restamp(new)
    _reconsider(workspace, kind, withdrawer.disturbed | placer.disturbed, outcome, new.name)
    withdrawer.link_restored()


def _unchanged(kind: Kind, before: Record | None, record: Record) -> bool:
    return before is not None and kind.content(before) == kind.content(record)


def _base_when_detached(supply: InstalledRecords, origin: Origin) -> Record | None:
    """What a record that outlived its pack had grown from."""
    seen = (release for release in supply.workspace.releases_seen(origin.pack) if release.version == origin.version)
    kept = filter(supply.workspace.has_base, seen)
    bases = (supply.workspace.base(release, supply.kind).get(origin.id) for release in kept)
    return next(filter(None, bases), None)


def _stays_declined(record: Record, before: Record | None, supply: InstalledRecords) -> bool:
    placement = supply.placement(record.id)
    if placement.state != "declined" or not _unchanged(supply.kind, before, record):
        return False
    return placement.reason == "replaced" or placement.seen == supply.digest(placement.others)


def _needs_placing(record: Record, base: Record | None, new: InstalledRecords, outcome: Outcome) -> bool:
    """Whether a record with no copy in the mind is to be placed, or keeps the fate that it had."""
    placement, local_id = new.placement(record.id), new.local_id(record.id)
    if placement.state == "live" and base is None:
        return True
    if placement.reason == "doubt" and placement.state == "held":
        outcome.held.append(new.item(record, local_id, reason=placement.detail))
        return False
    fate = WITHOUT_A_COPY[placement.state][not _unchanged(new.kind, base, record)]
    # A held update had a copy, and a twin stood for one. Whoever took that out meant this record too.
    twin_is_gone = placement.has_twin and placement.others[0] not in new.workspace.table(new.kind)
    if fate == "forgotten" or twin_is_gone or (base is not None and placement.deferred):
        new.place(record.id, Placement("forgotten"))
        outcome.skipped.append(new.item(record, local_id, reason="you forgot it"))
        return False
    if fate == "known":
        outcome.known.append(new.item(record, local_id, placement.others))
    return fate == "place"


def restamp(supply: InstalledRecords) -> None:
    """Makes the origin of each of the pack's records name the release that the mind now has."""
    for record in supply.published.values():
        supply.restamp(record)


def _reconsider(workspace: Workspace, kind: Kind, disturbed: set[str], outcome: Outcome, cause: str) -> None:
    """Places again those records of other packs whose twin or rival was taken out or rewritten."""
    if not disturbed:
        return
    table = workspace.table(kind)
    for supply in all_installed(workspace, [kind]):
        stale = []
        for original_id, placement in sorted(supply.places.items()):
            if supply.name == cause or disturbed.isdisjoint(placement.others):
                continue
            other = table.get(placement.others[0])
            settled = placement.state in ("declined", "merged") or (
                placement.state == "same" and other and is_same(kind, supply.published[original_id], other)
            )
            if other is None or not settled:
                stale.append(original_id)
        side = Outcome()
        _place_again(Placer(supply, side, KEEP_LOCAL), supply, stale)
        outcome.restored += [replace(item, reason=f"from {supply.name}") for item in side.added]
        outcome.updated += side.updated
        outcome.held += side.held


def _place_again(placer: Placer, supply: InstalledRecords, original_ids: Collection[str]) -> None:
    records = [supply.published[original_id] for original_id in original_ids]
    placer.run(
        [record for record in records if supply.own(record.id) is None],
        [(record, supply.base(record.id)) for record in records if supply.own(record.id) is not None],
    )


def _fail_on_conflicts(workspace: Workspace, name: str) -> None:
    conflicts = [
        supply.item(supply.published[original_id], supply.local_id(original_id), held.others, held.detail)
        for supply, original_id, held in waiting(workspace)
        if supply.name == name and held.reason != "screening"
    ]
    if conflicts:
        lines = [f"  {item.id} against {', '.join(item.others) or 'a file'}: {item.reason}" for item in conflicts[:10]]
        raise ConflictError(
            "\n".join([f"{name} has {len(conflicts):,} in conflict with this mind, so nothing changed:", *lines]),
            "Import with --strategy keep-local to hold them, then see `mindpack conflicts`.",
            conflicts=conflicts,
        )


def plan_removal(workspace: Workspace, name: str, outcome: Outcome, *, revoked: bool = False) -> Release:
    """Takes a pack out. Edited records stay, marked, unless the pack was revoked."""
    release = workspace.installed(name).release
    withdrawers = {}
    for kind in KINDS:
        supply = InstalledRecords(workspace, release, kind)
        withdrawer = Withdrawer(supply, outcome, "revoked" if revoked else "removed")
        records = workspace.table(kind).records()
        for original_id in supply.published:
            withdrawer.withdraw(original_id)
        if revoked:
            for record in records:
                if comes_from(record, name) and record.id in workspace.table(kind):
                    withdrawer.take_out(record)
        withdrawers[kind] = withdrawer
    workspace.set_release(name, None)
    for kind, withdrawer in withdrawers.items():
        _reconsider(workspace, kind, withdrawer.disturbed, outcome, name)
        withdrawer.link_restored()
    return release


def plan_resolution(workspace: Workspace, record_id: str | None, strategy: Strategy, outcome: Outcome) -> None:
    """Settles one held record, or all. One that screening held is let in only by its id."""
    if strategy.refuses:
        raise UsageError("'fail' settles nothing.", "Use keep-local, take-pack, keep-both or merge.")
    groups: dict[tuple[InstalledRecords, bool], list[str]] = {}
    for supply, original_id, held in waiting(workspace) if record_id is None else find_held(workspace, record_id):
        screened = held.reason == "screening"
        if screened and record_id is None and not strategy.spares_local:
            why = f"{held.detail}; read it, then resolve it by its id"
            outcome.held.append(supply.item(supply.published[original_id], supply.local_id(original_id), (), why))
        else:
            groups.setdefault((supply, screened), []).append(original_id)
    for (supply, screened), original_ids in groups.items():
        original_ids = [known for known in original_ids if supply.placement(known).state == "held"]
        if strategy.spares_local:
            outcome.skipped += [_decline(supply, known) for known in original_ids]
            continue
        if screened:
            for original_id in original_ids:
                supply.note(original_id, flag="", released=True)
        # Releasing a screened record settles none of the conflicts that it may turn out to have.
        placer = Placer(supply, outcome, KEEP_LOCAL if screened else strategy)
        _place_again(placer, supply, original_ids)
        _reconsider(workspace, supply.kind, placer.disturbed, outcome, supply.name)


def _decline(supply: InstalledRecords, original_id: str) -> Item:
    """Where both sides changed a field, mine simply stands as an edit. Any other update stays out, and is no edit."""
    held = supply.placement(original_id)
    declined = replace(held, state="declined", seen=supply.digest(held.others))
    supply.place(original_id, LIVE if held.reason == "update" else declined)
    return supply.item(supply.published[original_id], supply.local_id(original_id), held.others, "declined")


def find_held(workspace: Workspace, record_id: str) -> list[tuple[InstalledRecords, str, Placement]]:
    """The held records with this id. The id without its pack will do if only one pack has it."""
    held = list(waiting(workspace))
    ids = ids_meant(record_id, sorted({supply.local_id(original_id) for supply, original_id, _ in held}))
    if not ids:
        raise NotFoundError(f"No held record has the id {record_id}.", "See them with: mindpack conflicts")
    if len(ids) > 1:
        raise UsageError(f"{record_id} could be any of: {', '.join(ids)}.", "Give the whole id.")
    return [entry for entry in held if entry[0].local_id(entry[1]) in ids]
