"""Making a mind, and reading and changing its records one at a time."""

from msgspec import Struct

from mindpack.context import Context
from mindpack.editing.foundation import foundation
from mindpack.errors import InputError, NotFoundError, UsageError
from mindpack.merge.checkout import Checkout
from mindpack.merge.installed import waiting
from mindpack.merge.outcome import Item, item_for
from mindpack.merge.plans import find_held
from mindpack.merge.withdrawing import forget_record
from mindpack.names import inherited_id
from mindpack.records.confidence import STATED_CONFIDENCE
from mindpack.records.graph import check_procedure
from mindpack.records.kinds import KINDS, Data, Kind, kind_named, kind_of, kinds_named
from mindpack.records.model import Record
from mindpack.records.reading import read_record
from mindpack.records.skills import check_skill
from mindpack.several import Several
from mindpack.source.markdown import retitled
from mindpack.state.ledger import Placement
from mindpack.state.workspace import Workspace, plain
from mindpack.store.transaction import Transaction
from mindpack.text.display import brief, some


class Created(Struct, frozen=True):
    path: str
    created: bool
    foundational: int


class Forgotten(Struct, frozen=True):
    kind: str
    id: str
    title: str
    notes: list[str]


class Shown(Struct, frozen=True):
    kind: str
    record: Record
    #: The whole record as it is stored, with counters and unknown fields.
    data: Data
    #: Records of packs that are the same as this one, or were merged into it.
    also_from: tuple[str, ...]


def init(context: Context, foundation: bool) -> Created:
    created = not context.folder.exists()

    def plan(transaction: Transaction) -> int:
        for path in map(context.folder.records, KINDS):
            if created and not path.exists():
                transaction.write(path, b"[]\n")
        transaction.log("init", "added the foundation", undo="named")
        return _lay_foundation(transaction.workspace) if foundation else 0

    if created:
        context.folder.create()
    return Created(str(context.folder.path), created, context.change(plan)[0])


def records(context: Context, kinds: Several[str] | None, pack: str | None, tag: str | None) -> list[Record]:
    knowledge = context.read(lambda transaction: transaction.workspace.knowledge(kinds_named(kinds)))
    return [
        record
        for records in knowledge.values()
        for record in records
        if (pack is None or (record.origin and record.origin.pack == pack))
        and (tag is None or tag.casefold() in map(str.casefold, record.domain_tags))
    ]


def show(context: Context, record_id: str, kind: str | None) -> Shown:
    def plan(transaction: Transaction) -> Shown:
        workspace = transaction.workspace
        found, known = workspace.find(record_id, kinds_named(kind))
        sources = tuple(
            inherited_id(name, original_id)
            for name, installed in sorted(workspace.ledger.packs.items())
            for original_id, placement in installed.places(found).items()
            if placement.has_twin and known in placement.others
        )
        table = workspace.table(found)
        return Shown(found.name, table.record(known), table.data(known), sources)

    return context.read(plan)


def add(context: Context, kind: str, id: str | None, confidence: float, private: bool, fields: Data) -> Record:
    chosen = kind_named(kind)
    _check_confidence(confidence)

    def plan(transaction: Transaction) -> tuple[Record, str]:
        workspace = transaction.workspace
        record_id = str(id or fields.get(chosen.id_field) or "").strip() or workspace.next_id(chosen)
        data = plain(fields) | {chosen.id_field: record_id}
        record = read_record(chosen, data, f"The new {chosen.name}", portable_only=True)
        check_procedure(record)
        check_skill(record)
        if record.id in workspace.table(chosen):
            raise InputError(f"The mind already has a {chosen.name} {record.id}.", "Choose another id, or none.")
        warning = _disagreement(workspace, chosen, record)
        workspace.put(chosen, chosen.fresh(record, confidence, workspace.now) | ({"private": True} if private else {}))
        transaction.log("add", f"added {chosen.name} {record.id}", undo="named")
        return workspace.table(chosen).record(record.id), warning

    (added, warning), _ = context.change(plan, create=context.folder.is_global)
    if warning:
        context.note(warning)
    return added


def _disagreement(workspace: Workspace, kind: Kind, record: Record) -> str:
    """What to tell a person whose new record contradicts another, or a line of the project's rule files."""
    table = workspace.table(kind)
    (match,) = Checkout(workspace).match(kind, [record], [other for other in table.records() if not other.draft])
    if match.rivals:
        place, text = some(match.rivals), table.record(match.rivals[0]).claim
    elif match.line:
        place, text = match.line
    else:
        return ""
    return f'{record.id} conflicts with {place} ("{brief(text)}"): {match.why}. Both stay until you change one.'


def edit(context: Context, record_id: str, kind: str | None, fields: Data) -> Record:
    home = {name: fields.pop(name) for name in ("confidence", "resolved", "private") if name in fields}
    _check_confidence(home.get("confidence", STATED_CONFIDENCE))

    def plan(transaction: Transaction) -> Record:
        workspace = transaction.workspace
        found, known = workspace.find(record_id, kinds_named(kind))
        if home.get("private") and workspace.table(found).record(known).inherited:
            raise UsageError(f"{known} is inherited, and cannot be made private.", "Forget it, and add your own.")
        if fields.get(found.id_field, known) != known:
            raise UsageError("A record's id cannot be edited.", "Add a new record, and forget this one.")
        old = workspace.table(found).record(known)
        new = read_record(found, plain(found.export(old) | fields), f"The {found.name}", portable_only=True)
        check_procedure(new)
        check_skill(new)
        exported = found.export(new)
        values = {name: exported.get(name, getattr(new, name)) for name in found.differing(old, new)}
        workspace.update(found, known, retitled(old, values) | home)
        transaction.log("edit", f"edited {found.name} {known}: {', '.join(values | home)}")
        return workspace.table(found).record(known)

    return context.change(plan)[0]


def forget(context: Context, record_id: str, kind: str | None) -> Forgotten:
    def plan(transaction: Transaction) -> Item:
        item = _forget(transaction.workspace, record_id, kinds_named(kind))
        transaction.log("forget", f"forgot {item.kind} {item.id}")
        return item

    item, notes = context.change(plan)
    return Forgotten(item.kind, item.id, item.title, notes)


def _check_confidence(confidence: float) -> None:
    if not isinstance(confidence, int | float) or not 0.1 <= confidence <= 1:
        raise UsageError(f"{confidence!r} is not a confidence.", "Give a number from 0.1 to 1.0.")


def _lay_foundation(workspace: Workspace) -> int:
    have = {record.headline for records in workspace.knowledge().values() for record in records}
    missing = [record for record in foundation() if record.headline not in have]
    for record in missing:
        kind = kind_of(record)
        marks = {kind.id_field: workspace.next_id(kind), "is_foundational": True}
        workspace.put(kind, kind.fresh(record, 1.0, workspace.now) | marks)
    return len(missing)


def _forget(workspace: Workspace, record_id: str, kinds: tuple[Kind, ...]) -> Item:
    try:
        kind, known = workspace.find(record_id, kinds)
    except NotFoundError:
        if not any(waiting(workspace)):
            raise
        supply, original_id, _ = find_held(workspace, record_id)[0]
        supply.place(original_id, Placement("forgotten"))
        return supply.item(supply.published[original_id], supply.local_id(original_id))
    record = workspace.table(kind).record(known)
    forget_record(workspace, kind, record, "forgotten")
    return item_for(kind, record)
