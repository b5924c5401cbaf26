"""All that the mind has and the project lacks goes there, and the hosts' files follow."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from mindpack.context import Context
from mindpack.errors import ConflictError, UsageError
from mindpack.keyring.waivers import load_waivers
from mindpack.project.files import settle_project
from mindpack.project.settings import load_settings
from mindpack.records.kinds import KINDS, by_kind, kind_of
from mindpack.screen.findings import blocks_sending, check_outgoing, first_findings, screen_knowledge, waived_by
from mindpack.screen.scan import redacted
from mindpack.several import several
from mindpack.state.workspace import Workspace, plain
from mindpack.store import unchanged
from mindpack.store.transaction import Transaction
from mindpack.sync.files import HostFiles
from mindpack.sync.hosts import targets_named
from mindpack.sync.results import FileChange, Synced, way_out
from mindpack.sync.run import Run

if TYPE_CHECKING:
    from mindpack.sync.sync import Request

_FIRST_TARGETS = ("agents-md", "claude")


def share_and_write(context: Context, request: "Request", *, remember: bool) -> Synced:
    added, dropped = targets_named(several(request.targets)), targets_named(several(request.drop))
    if request.adopt and request.force:
        raise UsageError("--adopt keeps hand edits, and --force drops them.", "Choose one.")
    settled = [] if request.check else settle_project(context)
    if not (added or dropped or load_settings(context.folder).sync.targets):
        added = _FIRST_TARGETS

    def plan(transaction: Transaction) -> Synced:
        run = Run(transaction, added, dropped)
        if run.targets:
            run.mirror.pull()
            if request.redact:
                _redact(transaction.workspace, run.project.settings.sync.allow)
            run.share(everything=True)
        files = run.lay_out(force=request.force)
        findings = [*run.mirror.kept_back, *run.supplies.skipped]
        if findings and (
            new := waived_by(findings, request.allow) | (load_waivers(context.home) & {one.id for one in findings})
        ):
            run.set(allow=tuple(sorted({*run.project.settings.sync.allow, *new})))
            files = _again(run, request)
        if request.adopt and files.edits:
            from mindpack.sync.adopt import adopt

            run.settled |= adopt(run.checkout, files.edits)
            files = _again(run, request)
        report = run.report(files)
        records = (record for kind in KINDS for record in transaction.workspace.table(kind).records())
        report.left_out = dict(Counter(filter(None, (record.stays_home for record in records))))
        if remember and report.is_idle:
            unchanged.remember(transaction, "check", (report.targets, report.files, report.left_out, report.notes))
        if not request.check:
            check_outgoing(run.mirror.kept_back, (), "Edit it, make it private, or use --redact.")
            _refuse_problems(report.files)
            report.notes += run.commit(files)
            report.drift = bool(report.missing)
            if request.adopt or request.redact:
                transaction.log("sync", "adopted hand edits" if request.adopt else "redacted records")
        return report

    context.catch_up()
    report, _ = context.alone().change(plan, dry_run=request.check, create=bool(request.targets))
    report.notes[:0] = settled
    return report


def _again(run: Run, request: "Request") -> HostFiles:
    run.mirror.kept_back.clear()
    run.share(everything=True)
    return run.lay_out(force=request.force)


def _redact(workspace: Workspace, waived: Iterable[str]) -> None:
    """Edits the mind's own records. The archive keeps each as it was."""
    own = [one for kind in KINDS for one in workspace.table(kind).records() if not (one.inherited or one.stays_home)]
    flagged = first_findings(own, [one for one in screen_knowledge(by_kind(own)) if blocks_sending(one, set(waived))])
    for record in (record for record in own if id(record) in flagged):
        kind, clean = kind_of(record), redacted(record)
        workspace.archive(kind, record.id, "superseded", "redacted", keep=True)
        workspace.update(kind, record.id, {name: plain(getattr(clean, name)) for name in kind.differing(record, clean)})


def _refuse_problems(changes: Iterable[FileChange]) -> None:
    if problems := [FileChange(one.path, "unchanged", one.problem) for one in changes if one.problem]:
        lines = [f"  {change.path} {change.problem}" for change in problems]
        raise ConflictError(
            "\n".join(["Nothing was synced:", *lines]), way_out({one.problem for one in problems}), files=problems
        )
