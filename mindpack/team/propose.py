"""Writing what a project has changed or learned into a checkout of the pack's source. Nothing is sent."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from mindpack import git
from mindpack.context import Context
from mindpack.errors import InputError, LicenseError, NotFoundError, UsageError
from mindpack.files import PathLike, read_bytes, touching, write_atomically
from mindpack.keyring.waivers import load_waivers
from mindpack.merge.outcome import Item, item_for
from mindpack.merge.overrides import MARKS, matched, overridden
from mindpack.merge.proposed import spare_id
from mindpack.names import check_name
from mindpack.pack.requires import Override
from mindpack.project.settings import load_settings
from mindpack.records.kinds import KINDS, LAYOUT, Kind, by_kind, kind_named, kind_of
from mindpack.records.model import Procedure, Record, is_skill
from mindpack.screen.findings import check_outgoing, screen_knowledge
from mindpack.source.markdown import retitled
from mindpack.source.reader import DOCUMENT, files_of
from mindpack.source.toml import MANIFEST_FILE
from mindpack.store.transaction import Transaction
from mindpack.team.decided import Decided
from mindpack.team.folder import Own, SourceFolder, key_of


class Proposed(Struct, kw_only=True):
    name: str
    path: str
    #: Each has "changed", "removed" or "added" for its reason.
    records: list[Item] = field(default_factory=list)
    #: What could not be proposed, and why.
    skipped: list[Item] = field(default_factory=list)
    #: The files that change, from `path`.
    files: list[str] = field(default_factory=list)
    dry_run: bool = False


class _Changes:
    """Held back until all of the proposal is known to be good."""

    def __init__(self) -> None:
        self.contents: dict[Path, bytes | None] = {}
        self.executable: dict[Path, bool] = {}

    def read(self, path: Path) -> bytes:
        return read_bytes(path) if path.is_file() else b""

    def write(self, path: Path, data: bytes, *, executable: bool | None = None) -> None:
        self.contents[path] = data
        if path.is_file() and data == self.read(path) and executable in (None, bool(path.stat().st_mode & 0o100)):
            del self.contents[path]
        elif executable is not None:
            self.executable[path] = executable

    def delete(self, path: Path) -> None:
        self.contents[path] = None

    def commit(self) -> None:
        for path, data in self.contents.items():
            with touching(path, "write"):
                if data is None:
                    path.unlink(missing_ok=True)
                    continue
                write_atomically(path, data)
                if path in self.executable:
                    path.chmod(0o755 if self.executable[path] else 0o644)


def propose(context: Context, name: str, ids: Sequence[str], into: PathLike, dry_run: bool) -> Proposed:
    overrides, lessons = context.read(lambda transaction: _gather(transaction, check_name(name), ids))
    root, changes = Path(into), _Changes()
    if not root.is_dir():
        raise NotFoundError(f"{root} is not a folder.", f"Clone the source of {name}, and name that folder.")
    paths = files_of(root)
    source = SourceFolder(changes, root, paths, lenient=MANIFEST_FILE not in paths)
    if (own := source.about.get("name", name)) != name:
        raise InputError(f"{root} is the source of {own}, not of {name}.", "Name the folder that has its pack.toml.")
    report, before = Proposed(name=name, path=str(root), dry_run=dry_run), dict(source.own)
    for kind in KINDS:
        _apply(source, kind, [one for one in overrides if one.kind == kind.name], report)
    for lesson in lessons:
        _add(source, lesson, report)
    new = [one.record for key, one in source.own.items() if one != before.get(key)]
    there = screen_knowledge(by_kind(before[key].record for key in map(key_of, new) if key in before))
    waived = {*load_waivers(context.home), *load_settings(context.folder).sync.allow, *(one.id for one in there)}
    check_outgoing(screen_knowledge(by_kind(new)), waived, "Edit it, and propose again.", waivable=False)
    source.save()
    for path in changes.contents:
        if not git.is_in_tree(path, root):
            raise InputError(f"{path} is behind a link that leads out of {root}.", "Put the folder itself there.")
    if not dry_run:
        changes.commit()
    report.files = sorted(path.relative_to(root).as_posix() for path in changes.contents)
    return report


def _gather(transaction: Transaction, name: str, ids: Sequence[str]) -> tuple[list[Override], list[Record]]:
    """Portable fields alone, so no confidence, counter or episode can be among them."""
    workspace, decided = transaction.workspace, Decided(transaction.workspace)
    if workspace.installed(name).release.licensed:
        raise LicenseError(f"{name} is licensed, so its text stays in this mind.", "See `mindpack contribute`.")
    lessons = []
    for kind, record_id in map(workspace.find, ids):
        record, own = workspace.table(kind).record(record_id), decided.own(kind, record_id)
        if own is None or record.inherited:
            raise UsageError(
                f"{record_id} is {record.stays_home or 'inherited'}. Name only your own, shared records.",
                f"Every override of {name} goes without being named.",
            )
        lessons.append(own.record)
    overrides = []
    for one in decided.of(name).values():
        copy = decided.supply(name, kind_named(one.kind)).own(one.id)
        is_edit = one.state in ("live", "held") and one.now.keys() - {*MARKS} and not (copy and copy.stays_home)
        if is_edit or one.state == "forgotten":
            overrides.append(replace(one, now={key: value for key, value in one.now.items() if key not in MARKS}))
    return overrides, lessons


def _apply(source: SourceFolder, kind: Kind, overrides: list[Override], report: Proposed) -> None:
    records = {key[1]: one.record for key, one in source.own.items() if key[0] == kind.name}
    found = matched(overrides, records) if overrides else {}
    for lost in (one for one in overrides if one not in found.values()):
        report.skipped.append(Item(kind.name, lost.id, lost.title, reason="the source no longer has it as it was"))
    for record_id, override in found.items():
        key, record = (kind.name, record_id), records[record_id]
        if not override.has_copy:
            del source.own[key]
            report.records.append(item_for(kind, record, reason="removed"))
            continue
        changed, disputed = overridden(kind, record, override)
        if DOCUMENT.search(source.file_of(key)) and "statement" in override.now:
            # In Markdown, a title follows from the text.
            disputed = [name for name in disputed if name != "title"]
            changed = replace(
                changed, title=retitled(record, {"statement": changed.claim}).get("title", record.headline)
            )
        if disputed:
            report.skipped.append(
                item_for(kind, record, reason=f"the source has changed its {', '.join(disputed)} too")
            )
        elif kind.differing(record, changed):
            source.own[key] = replace(source.own[key], record=changed)
            report.records.append(item_for(kind, changed, reason="changed"))


def _add(source: SourceFolder, lesson: Record, report: Proposed) -> None:
    kind = kind_of(lesson)
    if any(key[0] == kind.name and kind.content(one.record) == kind.content(lesson) for key, one in source.own.items()):
        report.skipped.append(item_for(kind, lesson, reason="the source has it already"))
        return
    # Where it stood in the project's files is nothing to the pack.
    record = replace(lesson, **{name: getattr(kind.blank, name) for name in LAYOUT})
    if is_skill(record):
        if any(isinstance(one.record, Procedure) and one.record.name == record.name for one in source.own.values()):
            report.skipped.append(item_for(kind, lesson, reason="the source has another skill of that name"))
            return
        record = replace(record, document=f"skills/{record.name}")
    if key_of(record) in source.own:
        record = kind.with_id(record, spare_id(record))
    source.own[key_of(record)] = Own(record, {})
    report.records.append(item_for(kind, record, reason="added"))
