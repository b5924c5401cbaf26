"""reflect, feedback, consolidate, approve and report."""

from collections.abc import Iterable
from typing import Any

import click

from mindpack.cli.views import MOST, say_fields, say_more
from mindpack.errors import UsageError
from mindpack.learning.consolidation import Consolidated
from mindpack.learning.drafts import Approved
from mindpack.learning.feedback import SIGNALS, Heard
from mindpack.learning.memory import Learned, Moved
from mindpack.learning.outcomes import Reflected
from mindpack.learning.report import RecordUse, Report
from mindpack.mind import Mind
from mindpack.records.kinds import kind_of
from mindpack.records.model import Record
from mindpack.terminal.command import command, mind_path
from mindpack.terminal.output import say, show, table, wants_json
from mindpack.text.display import brief, count

_OUTCOMES = {"draft": "New draft", "new": "New", "reinforced": "Reinforced", "known": "Already known as"}


@command(
    example="mindpack reflect --rating 9 --used W001 acme/backend:G002\n"
    'mindpack reflect --rating 3 --task-type migration --failed "The index locked the table"'
)
@click.option("--rating", type=float, required=True, metavar="N", help="The outcome, 1 to 10. Below 7 is a failure.")
@click.option("--used", multiple=True, metavar="ID", help="A record that the task relied on. Repeat it, or list ids.")
@click.argument("more_used", metavar="[ID...]", nargs=-1)
@click.option("--task", "task_id", metavar="ID", help="The task's id. Reflecting on one id twice counts once.")
@click.option("--task-type", help="Such as code_debugging.")
@click.option("--summary", default="", help="What the task was.")
@click.option("--worked", multiple=True, help="What worked. Repeatable.")
@click.option("--failed", multiple=True, help="What failed. Repeatable.")
@click.option("--root-cause", default="", help="Why it failed, if that is known.")
@click.option("--insight", "insights", multiple=True, help="Something learned, kept as a fact. Repeatable.")
@click.option("--correction", "corrections", multiple=True, help="Something that had to be corrected. Repeatable.")
@click.option("--tag", "tags", multiple=True, help="A domain that the task was in. Repeatable.")
def reflect(used: tuple[str, ...], more_used: tuple[str, ...], **given: Any) -> None:
    """Record how a task went, and move the confidence of what it used."""
    if more_used and not used:
        raise UsageError(f"{brief(more_used[0])!r} follows no option.", "Put ids after --used, and quote each text.")
    show(Mind(mind_path()).reflect(used=(*used, *more_used) or None, **given), _describe_reflection)


def _describe_reflection(result: Reflected) -> None:
    if not result.counted:
        say("Task ", (result.task_id, "id"), " was reflected on before. Nothing changed.")
        return
    say(
        "Recorded task ",
        (result.task_id, "id"),
        " as a ",
        ("success", "good") if result.succeeded else ("failure", "bad"),
    )
    _say_changes(result.changes)
    _say_learned(result.insights)
    if result.unknown_ids:
        say(("Not in this mind: ", "warn"), brief(", ".join(result.unknown_ids)))


def _say_changes(changes: Iterable[Moved]) -> None:
    rows = (
        (c.id, f"{c.before:.2f} -> {c.after:.2f}", c.event.replace("_", " "), _title(c.title, c.inherited))
        for c in changes
    )
    table(rows, indent="  ")


def _title(title: str, inherited: bool) -> str:
    return f"{brief(title, 70)} (inherited)" if inherited else brief(title, 70)


def _say_learned(lessons: Iterable[Learned]) -> None:
    for item in lessons:
        why = (f"  ({item.why})" if item.why else "", "dim")
        say(
            f"  {_OUTCOMES[item.outcome]} {item.kind} ", (item.id, "id"), f": {_title(item.title, item.inherited)}", why
        )


def _say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(("note: ", "warn"), note)


@command(
    example="mindpack feedback praise --task t-3f9c21d04b7e\n"
    'mindpack feedback correction "Retried a POST" --instead "Retry only idempotent calls" --used G003'
)
@click.argument("signal")
@click.argument("content", metavar="[TEXT]", default="")
@click.option("--task", "task_id", metavar="ID", help="The task that it is about, as `reflect` printed it.")
@click.option("--used", multiple=True, metavar="ID", help="A record that it is about. Default: what the task used.")
@click.option("--instead", "correction", default="", help="For a correction: what to do instead.")
@click.option("--task-type", help="For frustration or a correction with no task.")
def feedback(**given: Any) -> None:
    """Tell the mind what a person thought of its work."""
    show(Mind(mind_path()).feedback(**given), _describe_feedback)


feedback.help = f"{feedback.help}\n\nSIGNAL is one of: {', '.join(SIGNALS)}."


def _describe_feedback(heard: Heard) -> None:
    if not heard.counted:
        say(f"The task had this {heard.signal} before. Nothing changed.")
        return
    lists = {"Severity raised": heard.raised, "Disputed until checked": heard.disputed, "Cleared": heard.cleared}
    changed = heard.changes or heard.learned or any(lists.values())
    say(f"Noted: {heard.signal.replace('_', ' ')}." + ("" if changed else " No record changed."))
    _say_changes(heard.changes)
    _say_learned(heard.learned)
    for title, ids in lists.items():
        if ids:
            say(f"  {title}: {', '.join(ids[:MOST])}")
            say_more(len(ids))
    _say_notes(heard.notes)


@command(example="mindpack consolidate --dry-run\nmindpack consolidate --scope task_type:code_debugging")
@click.option("--scope", default="full", show_default=True, help="full, recent, task_type:TYPE or skill_update.")
@click.option("--episode-limit", type=int, metavar="N", help="Read only the last N episodes.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
def consolidate(**given: Any) -> None:
    """Turn what repeats in episodes and questions into drafts."""
    show(Mind(mind_path()).consolidate(**given), _describe_consolidation)


def _describe_consolidation(result: Consolidated) -> None:
    changed = result.drafts or result.reinforced
    ending = " A dry run, so none of this was saved:" if result.dry_run else ""
    if not changed:
        ending = " Nothing new to learn."
    say(f"Read {count(result.episodes, 'episode')} and {count(result.questions, 'question')}.{ending}")
    for lessons in (result.drafts, result.reinforced, result.known):
        _say_learned(lessons[:MOST])
        say_more(len(lessons))
    if result.drafts and not result.dry_run:
        say("Drafts stay in this mind until you approve them. Read them with `mindpack approve`.")
    _say_notes(result.notes)


@command(example="mindpack approve\nmindpack approve W001 G004")
@click.argument("ids", metavar="[ID...]", nargs=-1)
@click.option("--kind", help="Which kind, if two have an id.")
def approve(ids: tuple[str, ...], kind: str | None) -> None:
    """Let drafts be shared. With no id, show the drafts that wait.

    A draft may quote private work. Read it, and `mindpack edit` it if need be, before you approve it.
    """
    mind = Mind(mind_path())
    if ids:
        show(mind.approve(ids, kind=kind), _describe_approval)
    else:
        show(mind.drafts(), _describe_drafts, key="drafts")


def _say_record(verb: str, record: Record) -> None:
    kind = kind_of(record)
    say(f"{verb} {kind.name} ", (record.id, "id"))
    say_fields({name: value for name, value in kind.export(record).items() if name != kind.id_field})


def _describe_approval(result: Approved) -> None:
    for item in result.approved:
        if item.was_draft:
            _say_record("Approved", item.record)
        else:
            say(f"{item.kind.capitalize()} ", (item.id, "id"), " is not a draft. Nothing changed.")
    _say_notes(result.notes)


def _describe_drafts(drafts: list[Record]) -> None:
    for record in drafts:
        _say_record("Draft", record)
        say()
    say(f"Approve one as in: mindpack approve {brief(drafts[0].id)}" if drafts else "No draft is waiting.")


@command(example="mindpack report\nmindpack report --period 30d --json")
@click.option("--period", default="all", show_default=True, help="all, week, month, or days as in 30d.")
def report(period: str) -> None:
    """Show which warnings fired, and which packs and records helped, misled or sat idle."""
    show(Mind(mind_path()).report(period, limit=None if wants_json() else MOST), _describe_report)


def _describe_report(found: Report) -> None:
    period = "" if found.period == "all" else f" in the period {found.period}"
    say((f"{count(found.tasks, 'task')}{period}", "bold"), f": {found.succeeded:,} succeeded, {found.failed:,} failed")
    if found.packs:
        say()
        header = ("Source", "Records", "Idle", "Tasks helped", "Tasks misled", "Mean confidence")
        rows = [
            (
                p.name or "(this mind)",
                *(f"{n:,}" for n in (p.records, p.idle, p.helped, p.misled)),
                f"{p.mean_confidence:.2f}",
            )
            for p in found.packs
        ]
        table([header, *rows])
    if found.fired:
        say((f"\nWarnings that fired: {found.totals['fired']:,}", "bold"))
        fired = [
            (
                one.id,
                *(f"{n:,}" for n in (one.fired, one.changed_course, one.went_on)),
                _title(one.title, one.inherited),
            )
            for one in found.fired
        ]
        table([("Warning", "Fired", "Changed course", "Went on", ""), *fired], indent="  ")
        say_more(found.totals["fired"])
    titles = {"helped": "Helped", "misled": "Misled", "up_for_review": "Up for review", "idle": "Idle"}
    for name, title in (titles | {"drafts": "Drafts to approve"}).items():
        if total := found.totals[name]:
            say((f"\n{title}: {total:,}", "bold"))
            table(map(_use_row, getattr(found, name)), indent="  ")
            say_more(total)
    if found.confusing_topics:
        say(("\nAsked again and again", "bold"))
        table(((f"{topic.times} times", topic.question) for topic in found.confusing_topics), indent="  ")
    _say_notes(found.notes)


def _use_row(use: RecordUse) -> tuple[str, ...]:
    tally = f"helped {use.helped}, misled {use.misled}" if use.helped or use.misled else "unused"
    return use.id, f"{use.confidence:.2f}", tally, _title(use.title, use.inherited)
