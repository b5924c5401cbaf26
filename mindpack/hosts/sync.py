"""Writing a mind into the files that agent hosts read, and into a capsule."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from msgspec import Struct, field

from mindpack import git
from mindpack.context import Context, Refresh
from mindpack.errors import ConflictError, LimitError, MindpackError
from mindpack.hosts import fitting
from mindpack.hosts.choosing import Choice, Skipped, candidates, published
from mindpack.hosts.entries import key_of
from mindpack.hosts.files import FileChange, HostFiles
from mindpack.hosts.mending import Mender
from mindpack.hosts.ownership import SyncContext
from mindpack.hosts.reconcile import sources
from mindpack.hosts.targets import (
    AGENTS,
    CODEX_BYTES,
    FILE_BYTES,
    Fitted,
    Plan,
    claude_reads,
    codex_room,
    targets_named,
)
from mindpack.hosts.updating import OTHERS
from mindpack.keyring.waivers import load_waivers, remember_waivers
from mindpack.project.settings import Sync, edit_settings, read_settings
from mindpack.records.model import Record
from mindpack.screen.findings import Finding
from mindpack.several import Several, several
from mindpack.store.folder import PROJECT_FILE
from mindpack.store.transaction import Transaction
from mindpack.text.display import some


class Synced(Struct):
    targets: list[Fitted]
    packs_only: bool
    #: With `check`, what would be done.
    files: list[FileChange]
    #: Records that screening kept out.
    skipped: list[Skipped]
    #: How many records never leave the mind, by reason.
    left_out: dict[str, int]
    findings: list[Finding]
    #: Whether any file is other than a sync would leave it.
    drift: bool = False
    #: With packs only: the mind's releases that were left out, since the project's lock does not name them.
    not_locked: list[str] = field(default_factory=list)


class Capsule(Struct, frozen=True):
    text: str
    size: int
    included: list[str]
    left_to_recall: int
    skipped: list[Skipped]


def sync(
    context: Context,
    targets: Several[str],
    drop: Several[str],
    packs_only: bool | None,
    check: bool,
    force: bool,
    allow_overflow: bool,
    redact: bool,
    allow: Iterable[str],
) -> Synced:
    added, dropped = targets_named(several(targets)), targets_named(several(drop))
    allow = several(allow)

    def plan(transaction: Transaction) -> tuple[Synced, HostFiles, set[str]]:
        files = HostFiles(transaction)
        path = context.folder.settings
        data = transaction.read(path)
        saved = read_settings(data, path).sync
        chosen = {*targets_named(saved.targets), *added} - set(dropped)
        if not chosen and not dropped:
            chosen = {"agents-md"} if claude_reads(files, AGENTS) else {"agents-md", "claude"}
        settings = Sync(tuple(sorted(chosen)), saved.packs_only if packs_only is None else packs_only)
        run = _Run(transaction, files, settings)
        allowed = run.lay_out(load_waivers(context.home), allow=allow, redact=redact, strict=True)
        run.choice.check(run.layout.placed.values())
        if not allow_overflow:
            _check_room(run.layout, files)
        report = run.apply(force=force)
        if not check:
            _check_drift(report)
            files.require_inside(PROJECT_FILE)
            if (set(targets_named(saved.targets)), saved.packs_only) != (chosen, settings.packs_only):
                transaction.write(path, edit_settings(data, path, sync=settings))
        return report, files, allowed

    try:
        (report, files, allowed), _ = context.change(plan, dry_run=check)
    except MindpackError:
        if not check:
            _purge(context)
        raise
    if not check:
        files.delete_emptied()
        remember_waivers(context.home, allowed)
        report.drift = False
    return report


def capsule(context: Context, budget: int, packs_only: bool, redact: bool) -> Capsule:
    choice = context.read(lambda transaction: _choose(transaction, packs_only, most=max(budget // 40, 0)))
    choice.screen(load_waivers(context.home), redact=redact)
    text, chosen = fitting.capsule(choice.records, choice.total, budget)
    ids = [record.id for record in chosen]
    return Capsule(text, len(text.encode()), ids, choice.total - len(chosen), choice.skipped)


def refresh(context: Context, how: Refresh) -> list[str]:
    """Brings the configured targets up to date as far as it can, and says what it did and what it could not do."""
    path = context.folder.settings

    def plan(transaction: Transaction) -> tuple[Synced, HostFiles, list[Record]] | None:
        saved = read_settings(transaction.read(path), path).sync
        settings = Sync(targets_named(saved.targets), saved.packs_only)
        if not settings.targets:
            return None
        files = HostFiles(transaction, lenient=True)
        run = _Run(transaction, files, settings, how.dropped)
        run.lay_out(load_waivers(context.home))
        return run.apply(frozen=run.committed() if how.frozen else ()), files, list(run.layout.placed.values())

    notes: list[str] = []
    written: list[Record] = []
    try:
        if done := context.change(plan)[0]:
            report, files, written = done
            files.delete_emptied()
            notes = _notes(report)
    except MindpackError as error:
        notes = [f"The agents' files were not refreshed. {error.message} {error.hint} Then run `mindpack sync`."]
    return notes + _purge(context, written, flag=how.frozen)


def holding_revoked(transaction: Transaction) -> list[str]:
    """The files that are certain to hold revoked text. Call it in a transaction that is not committed."""
    files = HostFiles(transaction, lenient=True)
    return [change.path for change in _take_revoked_out(transaction, files, certain=True)]


class _Run:
    """One sync or refresh within a transaction: `lay_out`, then `apply`."""

    def __init__(
        self, transaction: Transaction, files: HostFiles, settings: Sync, dropped: Collection[str] = ()
    ) -> None:
        self._transaction, self._files, self._settings = transaction, files, settings
        self._context = context = SyncContext(transaction, packs_only=settings.packs_only, dropped=dropped)
        self._only = context.in_step if settings.packs_only and context.lock else None
        self.choice = _choose(transaction, settings.packs_only, only=self._only)

    def lay_out(
        self, waivers: Collection[str], *, allow: Iterable[str] = (), redact: bool = False, strict: bool = False
    ) -> set[str]:
        """Returns the new waivers."""
        choice, remembered = self.choice, self._context.remembered
        allowed = choice.screen(waivers, allow=allow, redact=redact, redacted=remembered.redacted, strict=strict)
        own = () if self._settings.packs_only else choice.records
        ingested = {key_of(record): file for record, file in sources(self._transaction.workspace, own)}
        self.layout = Plan(self._files, self._settings.targets, choice.records, choice.total, ingested)
        remembered.marks.update(mark.token for page in self.layout.pages for mark in page.marks())
        remembered.redacted |= choice.redacted
        self._context.save()
        return allowed

    def committed(self) -> set[str]:
        """The files that git does not ignore, unless none has a block: such a project leaves them to each clone."""
        present = self._files.with_blocks()
        paths = present.union(page.path for page in self.layout.pages)
        paths -= git.ignored(self._transaction.folder.project, paths) if present else set()
        return paths if paths & present else set()

    def apply(self, *, force: bool = False, frozen: Collection[str] = ()) -> Synced:
        choice, layout, context = self.choice, self.layout, self._context
        mender = Mender(choice.everything, context.revoked_records, context.revoked_packs, context.owns, layout.placed)
        changes = self._files.apply(layout.pages, mender, force=force, frozen=frozen)
        packs = sorted(self._transaction.workspace.ledger.packs.items())
        return Synced(
            layout.fitted,
            self._settings.packs_only,
            changes,
            choice.skipped,
            dict(choice.left_out),
            choice.findings_in(layout.placed.values()),
            drift=any(change.action != "unchanged" or change.problem for change in changes),
            not_locked=[
                f"{name} {pack.release.version}"
                for name, pack in packs
                if self._only is not None and name not in self._only
            ],
        )


def _choose(
    transaction: Transaction, packs_only: bool, most: int = 0, only: dict[str, tuple[str, ...]] | None = None
) -> Choice:
    workspace = transaction.workspace
    records, left_out = published(workspace, only) if packs_only else candidates(workspace)
    return Choice(records, Counter(left_out), packs_only=packs_only, most=most)


def _take_revoked_out(
    transaction: Transaction,
    files: HostFiles,
    written: Sequence[Record] = (),
    *,
    flag: bool = False,
    certain: bool = False,
) -> list[FileChange]:
    """With `certain`, a label counts only if the lock has nothing but a revoked version for its pack."""
    context, packs_only = SyncContext(transaction, packs_only=False), False
    if not (files.ours() and (context.revoked_packs or context.revoked_records)):
        return []
    with suppress(MindpackError):
        packs_only = read_settings(transaction.read(transaction.folder.settings)).sync.packs_only
    live = [*(published if packs_only else candidates)(transaction.workspace)[0], *written]
    packs = context.revoked_packs - context.in_step.keys() if certain else context.revoked_packs
    return files.mend(Mender(live, context.revoked_records, packs, context.owns), flag=flag)


def _purge(context: Context, written: Sequence[Record] = (), *, flag: bool = False) -> list[str]:
    """Takes revoked text out of every file of ours, changes nothing else, and returns notes."""

    def plan(transaction: Transaction) -> tuple[list[FileChange], HostFiles]:
        files = HostFiles(transaction, lenient=True)
        return _take_revoked_out(transaction, files, written, flag=flag), files

    try:
        changes, files = context.change(plan)[0]
        files.delete_emptied()
    except MindpackError as error:
        return [f"The agents' files were not checked for revoked text. {error.message} {error.hint}"]
    return [f"Took revoked text out of {change.path}." for change in changes] + _copies(changes)


def _check_room(layout: Plan, files: HostFiles) -> None:
    """Refuses to leave a severity-5 warning out of AGENTS.md, or to write nothing for want of room."""
    fitted = next((fitted for fitted in layout.fitted if fitted.target == "agents-md"), None)
    if fitted is None or not (fitted.critical_left or (fitted.left_to_recall and not fitted.written)):
        return
    room = max(0, codex_room(files.text(AGENTS)))
    if room >= FILE_BYTES and not fitted.critical_left:
        return
    lost = f"these severity-5 warnings: {some(fitted.critical_left)}" if fitted.critical_left else "any record"
    lines = " (and 200 lines, for Claude Code)" * ("claude" in (fitted.target for fitted in layout.fitted))
    raise LimitError(
        f"Codex reads only the first {CODEX_BYTES:,} bytes of {AGENTS}. That leaves {min(room, FILE_BYTES):,}{lines} "
        f"for mindpack, which is too little for {lost}.",
        f"Shorten {f'{AGENTS} or ' * (room < FILE_BYTES)}the records, or pass --allow-overflow to write what fits.",
        left=fitted.critical_left,
    )


def _check_drift(report: Synced) -> None:
    if drifted := [change for change in report.files if change.problem]:
        raise ConflictError(
            "\n".join(["Nothing was synced:", *(f"  {change.path} {change.problem}" for change in drifted)]),
            "Move your text outside the mindpack markers, or into the mind with `mindpack add` or `mindpack edit`. "
            "Then `mindpack sync --force` replaces what is between them.",
            files=[FileChange(change.path, "unchanged", change.problem) for change in drifted],
        )


def _copies(changes: Iterable[FileChange]) -> list[str]:
    return [f"A copy of the edited {change.path} is at {change.copy}." for change in changes if change.copy]


def _notes(report: Synced) -> list[str]:
    done = [change.path for change in report.files if change.action != "unchanged" and not change.problem]
    notes = [f"Synced {some(done)}."] * bool(done)
    for change in report.files:
        if change.problem:
            fate = "it was not rewritten" if change.action == "unchanged" else "only its outdated entries were changed"
            notes.append(f"Drift: {change.path} {change.problem}, so {fate}.")
    if problems := {change.problem for change in report.files} - {""}:
        first = "Run `mindpack install` if a locked pack is missing. " * (OTHERS in problems)
        notes.append(f"{first}`mindpack sync --dry-run` shows what a sync would change.")
    notes += _copies(report.files)
    if report.not_locked:
        notes.append(f"Not synced, since mindpack.lock does not name them: {some(report.not_locked)}.")
    if report.skipped:
        names = some([f"{skipped.id} ({skipped.reason})" for skipped in report.skipped])
        notes.append(f"Not synced, since screening flags them: {names}.")
    for fitted in report.targets:
        if fitted.critical_left:
            notes.append(f"No room in {fitted.target} for these severity-5 warnings: {some(fitted.critical_left)}.")
        elif fitted.left_to_recall and done:
            notes.append(f"{fitted.target} is full: {fitted.left_to_recall:,} left to `mindpack recall`.")
    return notes
