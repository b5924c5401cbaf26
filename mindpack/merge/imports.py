"""Merging one release into a mind, and taking one out."""

from collections import Counter
from collections.abc import Mapping

from msgspec.structs import replace

from mindpack import headroom
from mindpack.context import Context
from mindpack.files import PathLike
from mindpack.merge.amending import amended
from mindpack.merge.installed import InstalledRecords
from mindpack.merge.outcome import Imported as Imported
from mindpack.merge.outcome import Removed as Removed
from mindpack.merge.plans import import_kind, plan_import, plan_removal
from mindpack.merge.proposed import retire_proposed
from mindpack.merge.strategies import strategy_named
from mindpack.pack.manifest import About
from mindpack.pack.opening import Pack
from mindpack.packing.verify import open_pack
from mindpack.project.lockfile import Locked
from mindpack.project.revocations import refuse_revoked
from mindpack.records.kinds import KINDS, PLURALS, PROCEDURE, kinds_named
from mindpack.records.skills import runnable
from mindpack.screen.findings import check_incoming, screen_pack
from mindpack.several import Several
from mindpack.state.ledger import Release
from mindpack.store.transaction import Transaction

#: The memory that a merge takes at most, for each record of the pack and for each byte of its text.
_BYTES_A_RECORD = 3000
_BYTES_A_BYTE = 5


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
        if required := [one.name for one in pack.manifest.about.requirements]:
            report.notes.append(f"It requires {', '.join(required)}. `import` gets none of that, and `install` does.")
        transaction.log("import", f"imported {report.title}")
        return report

    report, notes = context.change(plan, dry_run=dry_run, create=True)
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

    def merge(
        self, transaction: Transaction, locked: Locked | None = None, overriders: Mapping[str, About] | None = None
    ) -> Imported:
        """An install gives the lock's entry, and the packs that override this one by their digests."""
        pack, manifest, workspace = self.pack, self.pack.manifest, transaction.workspace
        records, text = sum(manifest.counts.values()), manifest.payload.unpacked_size
        headroom.require(_BYTES_A_RECORD * records + _BYTES_A_BYTE * text, f"Importing {manifest.name}")
        installed = workspace.ledger.packs.get(manifest.name)
        scope = self._scope or (installed.release.scope if installed else PLURALS)
        signer = (locked or pack.signer).fingerprint
        refuse_revoked(transaction, [(manifest.name, manifest.version, signer)])
        taken, notes = amended(pack, overriders.values()) if overriders else (pack, [])
        findings = self._findings if taken is pack else screen_pack(manifest.about, taken.tables)
        check_incoming(findings)
        sha256 = locked.sha256 if locked else pack.signed.sha256
        release = Release(
            name=manifest.name,
            version=manifest.version,
            sha256=sha256,
            signer=signer,
            label=manifest.label,
            time=transaction.now,
            scope=scope,
            licensed=manifest.licensed,
            built="" if sha256 == pack.signed.sha256 else pack.signed.sha256,
            amended="" if taken is pack else taken.signed.sha256,
            overriders=tuple(overriders or ()),
        )
        for one in {pack, taken}:
            transaction.offer_pack(one.signed.sha256, one.signed.data, one.knowledge)
            if one.signed.sha256 != sha256:
                transaction.write(transaction.folder.pack(one.signed.sha256), one.signed.data)
        report = Imported(
            name=manifest.name,
            version=manifest.version,
            previous=installed.release.version if installed else None,
            origin=manifest.label,
            signer=signer,
            strategy=self._strategy.name,
            findings=findings,
            notes=notes,
        )
        if arriving := workspace.base(release, PROCEDURE).values():
            report.runnable = runnable(
                arriving, workspace.base(installed.release, PROCEDURE).values() if installed else ()
            )
        if locked and installed:
            retire_proposed(workspace, installed.release, release, report)
        self._plan(transaction, release, report, exactly=locked is not None)
        added = Counter(item.kind for item in report.added)
        report.counts = {kind.plural: added[kind.name] for kind in KINDS}
        return report

    def _plan(self, transaction: Transaction, release: Release, report: Imported, *, exactly: bool) -> None:
        workspace, strategy = transaction.workspace, self._strategy
        flagged: dict[str, dict[str, str]] = {}
        for finding in report.findings:
            if finding.category == "takeover":
                flagged.setdefault(finding.kind, {})[finding.record] = finding.flag
        have = plan_import(
            workspace, release, report, strategy=strategy, flagged=flagged, allow_downgrade=self._allow_downgrade
        )
        report.scope = have.scope
        if exactly and have.identity != release.identity:
            # The mind had that version already, but from another file or under other overrides.
            workspace.set_release(release.name, release := replace(release, scope=have.scope))
            report.known.clear()
            for kind in KINDS:
                old, new = (InstalledRecords(workspace, one, kind) for one in (have, release))
                import_kind(old, new, report, strategy, flagged.get(kind.name, {}))


def withdraw(transaction: Transaction, name: str, *, revoked: bool = False) -> Removed:
    """Takes a pack out within a transaction. A revocation takes edited records too."""
    report = Removed(name=name, version=transaction.workspace.installed(name).release.version)
    plan_removal(transaction.workspace, name, report, revoked=revoked)
    return report
