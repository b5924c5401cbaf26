"""Drafts and questions: what an agent proposes, and what a person approves."""

from msgspec import Struct, field

from mindpack.context import Context
from mindpack.errors import UsageError
from mindpack.learning.commit import learn
from mindpack.learning.given import given_text, given_texts
from mindpack.learning.memory import Learned, Memory, Ref, already_known
from mindpack.records.columns import Columns
from mindpack.records.confidence import MIN_PROCEDURE_CONFIDENCE
from mindpack.records.kinds import PROCEDURE, Data, kind_named, kind_of, kinds_named
from mindpack.records.model import Record, Warning
from mindpack.records.reading import read_record
from mindpack.several import Several, several
from mindpack.state.workspace import plain
from mindpack.store.folder import TEACHING_FILE
from mindpack.store.transaction import Transaction
from mindpack.text.display import as_title
from mindpack.text.similarity import gist


class Approval(Struct, frozen=True):
    kind: str
    id: str
    #: False if it was no draft, so that nothing changed.
    was_draft: bool
    record: Record


class Approved(Struct, frozen=True):
    approved: list[Approval]
    notes: list[str] = field(default_factory=list)


def propose(context: Context, kind: str, fields: Data) -> Learned:
    chosen = kind_named(kind)
    for name, value in fields.items():
        given_texts(name, [value])
    data = plain(fields) | {chosen.id_field: "draft"}
    record = read_record(chosen, data, f"The new {chosen.name}", portable_only=True)
    # A word or two in common with a licensed record, such as a tag, is no quotation.
    columns = Columns.of(chosen, [record]).texts()
    parts = [text for _, texts in columns for text in texts if len(gist(text)) > 2]

    def plan(transaction: Transaction, memory: Memory) -> Learned:
        known = memory.known
        # A trigger is news, even for a lesson that is known.
        same = (one for one in known.repeated(record.claim, [chosen]) if _patterns(record) <= _patterns(one))
        if holder := next(filter(None, map(known.licensed, (*parts, record.claim))), None) or next(same, None):
            return already_known(kind_of(holder), holder)
        learned = memory.draft(chosen, fields, "proposed by an agent")
        transaction.log("propose", f"proposed {chosen.name} {learned.id}", undo="named")
        return learned

    return learn(context, plan)[0]


def _patterns(record: Record) -> set[tuple[str, str]]:
    return {(one.on, one.match) for one in record.triggers} if isinstance(record, Warning) else set()


def note_question(context: Context, question: str, topic: str, answer: str, tags: Several[str]) -> Learned:
    if not (text := given_text("question", question)):
        raise UsageError("The question has no text.", "Give it as it was asked.")
    said = {"topic": given_text("topic", topic), "answer": given_text("answer", answer)}
    entry: Data = {"session_id": context.session_id, "questions": [text], "domain_tags": given_texts("tags", tags)}

    def plan(transaction: Transaction, memory: Memory) -> Learned:
        # Licensed text is kept out now, since its pack may be gone by the time that the log is consolidated.
        if holder := memory.known.licensed(text):
            return already_known(kind_of(holder), holder)
        free = {name: "" if words and memory.known.licensed(words) else words for name, words in said.items()}
        transaction.append(context.folder.memory / TEACHING_FILE, [{"timestamp": transaction.now} | entry | free])
        return Learned("question", "", as_title(text), "new")

    return learn(context, plan)[0]


def drafts(context: Context) -> list[Record]:
    knowledge = context.read(lambda transaction: transaction.workspace.knowledge())
    return [record for records in knowledge.values() for record in records if record.draft]


def approve(context: Context, ids: Several[str], kind: str | None) -> Approved:
    typed = several(ids)

    def plan(transaction: Transaction, memory: Memory) -> Approved:
        workspace, result = transaction.workspace, Approved([])
        for found, record_id in dict.fromkeys(workspace.find(text, kinds_named(kind)) for text in typed):
            ref, was_draft = Ref(found.name, record_id), workspace.table(found).record(record_id).draft
            if was_draft:
                memory.update(ref, {}, without=["draft"])
                memory.log("approved", ref, "no longer a draft", "a person approved it")
            result.approved.append(Approval(*ref, was_draft, workspace.table(found).record(record_id)))
            if found is PROCEDURE and memory.confidence(ref) < MIN_PROCEDURE_CONFIDENCE:
                result.notes.append(
                    f"Export takes procedure {record_id} once its confidence is {MIN_PROCEDURE_CONFIDENCE:.2f}, "
                    "or with --min-confidence."
                )
        changed = ", ".join(approval.id for approval in result.approved if approval.was_draft)
        transaction.log("approve", f"approved {changed}", undo="named")
        return result

    result, notes = learn(context, plan)
    result.notes.extend(notes)
    return result
