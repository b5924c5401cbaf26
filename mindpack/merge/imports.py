"""Importing, updating and removing packs."""

from collections import Counter

from msgspec import field
from msgspec.structs import replace

from mindpack import headroom
from mindpack.context import Context, Refresh
from mindpack.files import PathLike
from mindpack.merge.outcome import Outcome
from mindpack.merge.plans import plan_import, plan_removal
from mindpack.merge.strategies import strategy_named
from mindpack.pack.opening import Pack
from mindpack.packing.verify import open_pack
from mindpack.project.files import follow_removal
from mindpack.project.revocations import refuse_revoked
from mindpack.records.kinds import KINDS, PROCEDURE, kinds_named
from mindpack.records.model import Procedure
from mindpack.records.skills import runnable
from mindpack.screen.findings import Finding, check_incoming, screen_pack
from mindpack.several import Several
from mindpack.state.ledger import Release
from mindpack.store.transaction import Transaction

#: The memory that a merge takes at most, for each record of the pack and for each byte of its text.
_BYTES_A_RECORD = 3000
_BYTES_A_BYTE = 5


class Imported(Outcome, kw_only=True):
    name: str
    version: str
    #: The version that the mind had before, if any.
    previous: str | None
    #: The publisher's label for where the knowledge came from.
    origin: str
    signer: str
    strategy: str
    scope: tuple[str, ...] = ()
    #: How many records of each kind were added.
    counts: dict[str, int] = field(default_factory=dict)
    findings: list[Finding]
    #: Each script, binary file and grant in its skills that is new to this mind, or changed.
    runnable: list[str] = field(default_factory=list)
    dry_run: bool = False
    #: What else this led to, outside the mind.
    notes: list[str] = field(default_factory=list)


class Removed(Outcome, kw_only=True):
    name: str
    version: str
    dry_run: bool = False
    notes: list[str] = field(default_factory=list)


def import_pack(
    context: Context,
    path: PathLike,
    strategy: str,
    scope: Several[str] | None,
    dry_run: bool,
    allow_downgrade: bool,
) -> Imported:
    pack = open_pack(path, home=context.home)
    incoming = Incoming(pack, strategy=strategy, scope=scope, allow_downgrade=allow_downgrade)

    def plan(transaction: Transaction) -> Imported:
        report = incoming.merge(transaction)
        was = f" (was {report.previous})" if report.previous not in (None, report.version) else ""
        transaction.log("import", f"imported {report.name} {report.version}{was}")
        return report

    report, notes = context.change(plan, dry_run=dry_run, create=True)
    return replace(report, dry_run=dry_run, notes=notes)


def remove(context: Context, name: str, dry_run: bool) -> Removed:
    def plan(transaction: Transaction) -> Removed:
        # A project can want a pack that this mind has not installed yet.
        if name not in transaction.workspace.ledger.packs and (notes := follow_removal(transaction, name)):
            return Removed(name=name, version="", notes=notes)
        report = withdraw(transaction, name)
        report.notes += follow_removal(transaction, name)
        transaction.log("remove", f"removed {name} {report.version}")
        return report

    report, notes = context.change(plan, dry_run=dry_run, refresh=Refresh())
    return replace(report, dry_run=dry_run, notes=report.notes + notes)


class Incoming:
    """A verified pack that has passed screening. Several can be merged in one transaction."""

    def __init__(
        self,
        pack: Pack,
        *,
        strategy: str = "keep-local",
        scope: Several[str] | None = None,
        allow_downgrade: bool = False,
    ) -> None:
        self.pack = pack
        self._strategy = strategy_named(strategy)
        self._scope = tuple(kind.plural for kind in kinds_named(scope)) if scope else None
        self._allow_downgrade = allow_downgrade
        self._findings = screen_pack(pack.manifest.about, pack.tables)
        check_incoming(self._findings)

    def merge(self, transaction: Transaction) -> Imported:
        pack, manifest, workspace = self.pack, self.pack.manifest, transaction.workspace
        records, text = sum(manifest.counts.values()), manifest.payload.unpacked_size
        headroom.require(_BYTES_A_RECORD * records + _BYTES_A_BYTE * text, f"Importing {manifest.name}")
        installed = workspace.ledger.packs.get(manifest.name)
        scope = self._scope or (installed.release.scope if installed else tuple(kind.plural for kind in KINDS))
        signer = pack.signer.fingerprint
        refuse_revoked(transaction, [(manifest.name, manifest.version, signer)])
        release = Release(
            manifest.name,
            manifest.version,
            pack.signed.sha256,
            signer,
            manifest.label,
            transaction.now,
            scope,
            manifest.licensed,
        )
        report = Imported(
            name=manifest.name,
            version=manifest.version,
            previous=installed.release.version if installed else None,
            origin=manifest.label,
            signer=signer,
            strategy=self._strategy.name,
            findings=self._findings,
        )
        flagged: dict[str, dict[str, str]] = {}
        for finding in self._findings:
            if finding.category == "takeover":
                flagged.setdefault(finding.kind, {})[finding.record] = f"{finding.rule} in '{finding.field}'"
        transaction.offer_pack(release.sha256, pack.signed.data, pack.knowledge)
        if skills := [
            one for one in workspace.base(release, PROCEDURE).values() if isinstance(one, Procedure) and one.files
        ]:
            had = workspace.base(installed.release, PROCEDURE).values() if installed else ()
            earlier = {one.name: one for one in had if isinstance(one, Procedure)}
            report.runnable = [line for skill in skills for line in runnable(skill, earlier.get(skill.name))]
        report.scope = plan_import(
            workspace, release, report, strategy=self._strategy, flagged=flagged, allow_downgrade=self._allow_downgrade
        ).scope
        added = Counter(item.kind for item in report.added)
        report.counts = {kind.plural: added[kind.name] for kind in KINDS}
        return report


def withdraw(transaction: Transaction, name: str, *, revoked: bool = False) -> Removed:
    """Takes a pack out within a transaction. A revocation takes edited records too."""
    report = Removed(name=name, version=transaction.workspace.installed(name).release.version)
    plan_removal(transaction.workspace, name, report, revoked=revoked)
    return report
