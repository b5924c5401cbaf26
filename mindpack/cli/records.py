"""init, list, show, add, edit and forget."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from mindpack.cli.views import flags, say_field, say_fields
from mindpack.editing.records import Created, Forgotten, Shown
from mindpack.errors import MindpackError, UsageError
from mindpack.mind import Mind
from mindpack.records.confidence import STATED_CONFIDENCE
from mindpack.records.kinds import KINDS, PROCEDURE, WARNING, Data, Kind, kind_named, kind_of
from mindpack.records.model import SKILL_FILE, Record, Trigger, Warning, is_skill
from mindpack.source.toml import parse_record, render_record
from mindpack.store.folder import MindFolder
from mindpack.terminal.command import Command, command, group, mind_path, options
from mindpack.terminal.output import interactive, print_json, say, show, table, wants_json
from mindpack.text.display import brief

if TYPE_CHECKING:
    from mindpack.learning.memory import Learned

#: Each field that can be typed: its flags, and its help. A list's flag is repeated.
_FIELDS = {
    "title": (["--title"], "A short name."),
    "statement": (["--statement"], "What to do."),
    "rationale": (["--rationale"], "Why."),
    "name": (["--name"], "A short name."),
    "topic": (["--topic"], "What the doubts are about."),
    "description": (["--description"], "What happens."),
    "root_cause": (["--root-cause"], "Why it happens."),
    "how_to_avoid": (["--how-to-avoid", "--avoid"], "What to do instead."),
    "severity": (["--severity"], "1 to 5. From 4, a trigger stops the call until the agent repeats it."),
    "task_types": (["--task-type"], "A task type, such as code_debugging."),
    "steps": (["--step"], "A step, in order."),
    "invariants": (["--invariant"], "What must hold at every step."),
    "questions": (["--question"], "A question that keeps coming up."),
    "remediation": (["--remediation"], "The answer that clears it up."),
    "domain_tags": (["--tag"], "A domain tag."),
    "paths": (["--path"], "A glob that it applies to."),
    "languages": (["--language"], "A language that it applies to."),
    "frameworks": (["--framework"], "A framework that it applies to."),
    "references": (["--reference"], "A source."),
    "activation": (["--activation"], "always, paths, on-request or manual."),
    "when": (["--when"], "When it applies, in words."),
    "cwe": (["--cwe"], "A weakness class, such as CWE-89."),
}
_EXAMPLES = {
    "rule": '"Bound retries" --statement "Retry at most 3 times, with jitter." --tag http',
    "warning": '"Index locks the table" --how-to-avoid "Build it CONCURRENTLY." --severity 4 '
    "--path '*.sql' --on-edit '(?i)create index' --unless '(?i)concurrently'",
    "procedure": '"Cut a release" --step "Run the tests" --step "Tag the commit"',
    "doubt": '"Time zones" --question "Is created_at in UTC?" --remediation "Every stored time is UTC."',
}

_kind_option = click.option("--kind", help="Which kind, if two have this id.")

_TRIGGER_OPTIONS: tuple[Callable[[Any], Any], ...] = (
    *(
        click.option(f"--on-{on}", multiple=True, metavar="PATTERN", help=f"Fire when {what} matches. RE2. Repeatable.")
        for on, what in (("command", "a command"), ("edit", "the text that an edit adds"), ("error", "an error"))
    ),
    click.option("--unless", metavar="PATTERN", help="What excuses a match on the same line."),
)


def _new_triggers(given: Data, paths: tuple[str, ...]) -> list[Trigger]:
    """Takes the triggers' options out of `given`. One on an edit is for the warning's own paths."""
    unless = given.pop("unless", None) or ""
    events: tuple[Any, ...] = ("command", "edit", "error")
    triggers = [
        Trigger(on, paths if on == "edit" else (), match, unless)
        for on in events
        for match in given.pop(f"on_{on}", ())
    ]
    if unless and not triggers:
        raise UsageError("--unless belongs to a trigger.", "Give --on-command, --on-edit or --on-error too.")
    return triggers


def _edited_triggers(record: Record, silence: tuple[str, ...], given: Data) -> Data:
    new = _new_triggers(given, given["paths"] or record.paths)
    if not (new or silence):
        return {}
    if not isinstance(record, Warning):
        raise UsageError(f"{record.id} is not a warning.", "Only a warning has triggers.")
    numbered = {str(number): trigger for number, trigger in enumerate(record.triggers, 1)}
    silenced = {word.strip().lower() for word in silence}
    if unknown := silenced - {"all", *numbered}:
        raise UsageError(f"{record.id} has no trigger {brief(min(unknown))}.", "`mindpack show` numbers them.")
    kept = [trigger for number, trigger in numbered.items() if silenced.isdisjoint(("all", number))]
    return {"triggers": list(dict.fromkeys(kept + new))}


def _field_options(kinds: tuple[Kind, ...]) -> Callable[[Any], Any]:
    made = []
    for name, (flags_, text) in _FIELDS.items():
        if owner := next((kind for kind in KINDS if name in kind.portable), None):
            many = isinstance(getattr(owner.blank, name), tuple)
            if any(_own_name(kind, name) in kind.portable for kind in kinds):
                metavar = "N" if name == "severity" else "TEXT"
                made.append(
                    click.option(
                        *flags_, name, multiple=many, metavar=metavar, help=f"{text} Repeatable." if many else text
                    )
                )
    return options(*made)


def _own_name(kind: Kind, name: str) -> str:
    """--title serves for every kind's headline, and --task-type for a procedure's single one."""
    if name == "title":
        return kind.headline_field
    return "task_type" if kind is PROCEDURE and name == "task_types" else name


def _typed(kind: Kind, given: Data) -> Data:
    fields = {_own_name(kind, name): value for name, value in given.items() if value not in (None, ())}
    if len(fields.get("task_type", ())) > 1:
        raise UsageError("A procedure has one task type.", "Give --task-type once.")
    return {
        name: value[0] if name == "task_type" else [item for item in value if item] if type(value) is tuple else value
        for name, value in fields.items()
    }


def _show_changed(verb: str, record: Record, notes: list[str]) -> None:
    show(_summary(record) | {"notes": notes}, lambda _: say(verb, (record.id, "id"), *(f"\n{note}" for note in notes)))


def _summary(record: Record) -> Data:
    kind = kind_of(record)
    marks = {name: getattr(record, name) for name in ("inherited", "confidence", "draft", "private", "origin")}
    return {"kind": kind.name, "id": record.id, "title": record.headline} | marks


@command(example="mindpack init --foundation")
@click.option("--foundation", is_flag=True, help="Start with 8 foundational rules and 7 anti-patterns.")
def init(foundation: bool) -> None:
    """Make a mind in .mind/, which git ignores."""

    def describe(made: Created) -> None:
        say(f"Made a mind at {made.path}" if made.created else f"There is already a mind at {made.path}")
        if made.foundational:
            say(f"Added {made.foundational} foundational records.")

    show(Mind(MindFolder.find(mind_path(), upward=False)).init(foundation=foundation), describe)


@command("list", example="mindpack list warnings --tag database")
@click.argument("kinds", nargs=-1)
@click.option("--kind", "more_kinds", multiple=True, hidden=True)
@click.option("--pack", metavar="NAME", help="Only those inherited from this pack.")
@click.option("--tag", help="Only those with this tag.")
def list_records(kinds: tuple[str, ...], more_kinds: tuple[str, ...], pack: str | None, tag: str | None) -> None:
    """List the mind's records."""
    records = Mind(mind_path()).records(kinds + more_kinds, pack=pack, tag=tag)
    if wants_json():
        print_json({"records": list(map(_summary, records))})
    elif not records:
        say("No records. Add one with `mindpack add`, `mindpack ingest` or `mindpack import`.")
    else:
        table(
            (
                record.id,
                kind_of(record).name,
                "-" if record.confidence is None else f"{record.confidence:.2f}",
                brief(record.headline or record.claim, 70) + (f"  [{marks}]" if (marks := flags(record)) else ""),
            )
            for record in records
        )


@command("show", example="mindpack show acme/backend:G001")
@click.argument("record_id", metavar="ID")
@_kind_option
def show_record(record_id: str, kind: str | None) -> None:
    """Show one record in full."""
    shown = Mind(mind_path()).show(record_id, kind=kind)
    if wants_json():
        print_json(shown.data | _summary(shown.record) | {"also_from": shown.also_from})
    else:
        _describe(shown)


def _describe(shown: Shown) -> None:
    record, kind = shown.record.in_effect(), kind_named(shown.kind)
    say((record.id, "id"), f"  {kind.name}", (f"  [{marks}]" if (marks := flags(record)) else "", "warn"))
    say_fields({name: getattr(record, name) for name in kind.content_fields if name != "search_terms"})
    say_fields({"confidence": record.confidence, "conflicts with": record.conflicts_with, "also from": shown.also_from})
    if is_skill(record):
        say_field(SKILL_FILE, record.instructions)
    if origin := record.origin:
        say_field("origin", f"{origin.label}, signed by {origin.signer}, imported {origin.time}")


@group(example=f"mindpack add rule {_EXAMPLES['rule']}")
def add() -> None:
    """Add a rule, warning, procedure or doubt."""


def _describe_draft(learned: "Learned") -> None:
    if learned.outcome == "draft":
        say(f"Drafted {learned.kind} ", (learned.id, "id"), ". A person shares it with `mindpack approve`.")
    else:
        say(f"Already known as {learned.kind} ", (learned.id, "id"), ". Nothing was added.")


def _adder(kind: Kind) -> None:
    @add.command(
        kind.name, cls=Command, help=f"Add a {kind.name}.", example=f"mindpack add {kind.name} {_EXAMPLES[kind.name]}"
    )
    @click.argument("headline", metavar=f"[{kind.headline_field.upper()}]", required=False)
    @_field_options((kind,))
    @options(*(_TRIGGER_OPTIONS if kind is WARNING else ()))
    @click.option("--id", "record_id", help=f"Default: the next free one, such as {kind.prefix}001.")
    @click.option("--confidence", type=float, default=STATED_CONFIDENCE, show_default=True)
    @click.option("--private", is_flag=True, help="Keep it in this mind: out of packs, and out of the project's files.")
    @click.option("--draft", is_flag=True, help="Only propose it, as an agent does. `mindpack approve` shares it.")
    def add_record(
        headline: str | None, record_id: str | None, confidence: float, private: bool, draft: bool, **given: Any
    ) -> None:
        triggers = _new_triggers(given, given["paths"])
        fields = ({kind.headline_field: headline} if headline else {}) | _typed(kind, given)
        fields |= {"triggers": triggers} if triggers else {}
        if draft:
            if record_id or private or confidence != STATED_CONFIDENCE:
                raise UsageError(
                    "--draft does not go with --id, --confidence or --private.", "Edit the draft afterwards."
                )
            show(Mind(mind_path()).propose(kind.name, **fields), _describe_draft)
            return
        notes: list[str] = []
        record = Mind(mind_path(), on_note=notes.append).add(
            kind.name, id=record_id, confidence=confidence, private=private, **fields
        )
        _show_changed(f"Added {kind.name} ", record, notes)


for _kind in KINDS:
    _adder(_kind)


@command(example='mindpack edit acme/backend:G001 --rationale "Our gateway already retries twice."')
@click.argument("record_id", metavar="ID")
@_field_options(KINDS)
@options(*_TRIGGER_OPTIONS)
@click.option(
    "--silence", multiple=True, metavar="N", help="Take out the trigger with this number, or `all`. Repeatable."
)
@click.option("--confidence", type=float, help="0.1 to 1.0.")
@click.option("--private/--no-private", default=None, help="Whether it stays in this mind.")
@click.option("--resolved/--unresolved", default=None, help="Whether a warning no longer applies.")
@_kind_option
def edit(record_id: str, kind: str | None, silence: tuple[str, ...], **given: Any) -> None:
    """Change a record. With no field given, open it in your editor.

    A list's flags replace the whole list, and an empty text clears a field. The flags for triggers add one.
    """
    notes: list[str] = []
    mind = Mind(mind_path(), on_note=notes.append)
    shown = mind.show(record_id, kind=kind)
    triggers = _edited_triggers(shown.record, silence, given)
    fields = _typed(kind_named(shown.kind), given) | triggers or _from_editor(shown)
    record = mind.edit(shown.record.id, kind=shown.kind, **fields)
    _show_changed("No change to " if record == shown.record else "Edited ", record, notes)


def _from_editor(shown: Shown) -> Data:
    if not interactive():
        raise UsageError("No field was given.", "Name one, as in --rationale TEXT. See: mindpack edit --help")
    kind, text = kind_named(shown.kind), render_record(shown.record)
    while True:
        text = click.edit(text, extension=".toml", require_save=False) or text
        try:
            edited = parse_record(shown.record, text, "Your edit")
            if edited.id != shown.record.id:
                raise UsageError("A record's id cannot be edited.", f"Set it back to {shown.record.id}.")
        except MindpackError as error:
            say(("error: ", "bad"), str(error), err=True)
            click.confirm("Edit it again?", default=True, abort=True)
        else:
            return {name: getattr(edited, name) for name in (kind.id_field, *kind.differing(shown.record, edited))}


@command(example="mindpack forget acme/backend:G004")
@click.argument("record_id", metavar="ID")
@_kind_option
def forget(record_id: str, kind: str | None) -> None:
    """Archive a record. Updates of its pack won't bring it back."""

    def describe(item: Forgotten) -> None:
        say(f"Forgot {item.kind} ", (item.id, "id"), ". `mindpack undo` brings it back.")
        for note in item.notes:
            say(note)

    show(Mind(mind_path()).forget(record_id, kind=kind), describe)
