"""Hosts' files of format 1, which had one block for everything and a mark on each entry, and no files behind them."""

import hashlib
import re
from collections.abc import Callable, Collection, Iterator

from mindpack.names import inherited_id
from mindpack.records.confidence import STATED_CONFIDENCE
from mindpack.records.kinds import KINDS, kind_of
from mindpack.records.model import Doubt, Procedure, Record, Rule, Warning
from mindpack.source.markdown import heading_text, read_rules
from mindpack.store.archive import archived
from mindpack.sync.checkout import Checkout
from mindpack.text.display import as_title
from mindpack.text.letters import letters
from mindpack.text.regions import CONFLICT, find_region

_SHARED = ("AGENTS.md", ".github/copilot-instructions.md")
_OWNED = (
    ".claude/rules/mindpack*.md",
    ".cursor/rules/mindpack*.mdc",
    ".github/instructions/mindpack*.instructions.md",
    ".agents/skills/mindpack*/SKILL.md",
    ".claude/skills/mindpack*/SKILL.md",
)
_BEGIN = re.compile(r"<!-- mindpack:begin(?: joined=1)?(?: record=(\w+))? sum=")
_LABEL = re.compile(
    r" ?\((?:inherited from (?P<pack>[a-z0-9/-]+), |inherited, )?(?P<id>[^,()]+)[^()]*\) <!-- mp:[0-9a-f:]+ -->"
)
_LEAD = re.compile(r"(?:\*\*(?P<title>.+?)\*\*)? ?(?:\(severity (?P<severity>[1-5])\))?(?::[ \n]|\Z)")
_SCOPE = re.compile(r" Applies to: ([^\n]*)\.(?=\n|\Z)")
_OUR_WORDS = re.compile(r"Written by `mindpack sync`|[\d,]+ more did not fit|<!-- mindpack:|#")


def old_files(checkout: Checkout) -> dict[str, str]:
    """Each file of format 1, with the part of its text that is mindpack's."""
    owned = (path.relative_to(checkout.root).as_posix() for pattern in _OWNED for path in checkout.root.glob(pattern))
    texts = {
        name: checkout.readable(name) for name in map(checkout.name, () if checkout.is_global else (*_SHARED, *owned))
    }
    shared = set(map(checkout.name, _SHARED))
    return {
        name: "\n".join(line for title, lines in find_region(text).blocks if "sum=" in title for line in lines)
        if name in shared
        else text
        for name, text in texts.items()
        if _BEGIN.search(text)
    }


def packs_in(text: str) -> set[str]:
    return set(re.findall(r"\(inherited from ([a-z0-9/-]+),", text))


def take_entries(
    checkout: Checkout, files: dict[str, str], settled: Callable[[str], bool], locked: Collection[str]
) -> set[str]:
    """Puts each entry that the mind does not know into it. Returns the files that can now be written anew.

    `settled` says of a pack that its entries need no keeping: it was revoked, or the project has it as published.
    """
    transaction, workspace = checkout.transaction, checkout.transaction.workspace
    known = [record for records in workspace.knowledge().values() for record in records]
    known += [record for _, record in archived(transaction, b"{")]
    by_id: dict[str, list[Record]] = {}
    for record in known:
        by_id.setdefault(record.id, []).append(record)
    changed, done = {change.id for change in workspace.record_changes()}, set()
    keys = {hashlib.sha256(f"procedure:{one.id}".encode()).hexdigest()[:8] for one in known}
    seen: set[str] = set()
    for name, text in files.items():
        if (skill := _BEGIN.search(text)) and skill[1]:
            # The skill of a procedure that only another mind has stays, as a file of the team's.
            done |= {name} if skill[1] in keys or any(map(settled, packs_in(text))) else set()
            continue
        done.add(name)
        for pack, record, flat in _entries(text):
            kind, local_id = kind_of(record), inherited_id(pack, record.id) if pack else record.id
            twins = by_id.get(local_id, ()) if record.id else known
            if (
                flat in seen
                or local_id in changed
                or (pack and settled(pack))
                or any(_says(flat, one) for one in twins)
            ):
                continue
            seen.add(flat)
            if pack in locked and local_id in workspace.table(kind):
                texts = {
                    field: value
                    for field in kind.content_fields
                    if isinstance(value := getattr(record, field), str) and value
                }
                workspace.update(kind, local_id, {field: value for field, value in texts.items() if field != "title"})
                continue
            is_free = record.id and not pack and not any(record.id in workspace.table(one) for one in KINDS)
            record = kind.with_id(record, record.id if is_free else workspace.next_id(kind))
            workspace.put(kind, kind.fresh(record, STATED_CONFIDENCE, workspace.now))
    return done


def _says(flat: str, record: Record) -> bool:
    parts = [step.action for step in record.steps] if isinstance(record, Procedure) else [record.claim]
    return all(_words(part) in flat for part in parts)


def _words(text: str) -> str:
    return re.sub(r"\W", "", letters(text))


def _entries(text: str) -> Iterator[tuple[str, Record, str]]:
    """Each entry's pack, its record, and its words. A line that a person added has no id."""
    text = "\n".join(line for line in text.split("\n") if not CONFLICT.fullmatch(line))
    for _, rule in read_rules(text, "old.md"):
        if _OUR_WORDS.match(rule.statement):
            continue
        label = _LABEL.search(rule.statement)
        body = re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", _LABEL.sub("", rule.statement))
        section = heading_text(rule.headings[-1]) if rule.headings else ""
        yield (label and label["pack"]) or "", _record(label["id"] if label else "", body, section), _words(body)


def _record(record_id: str, text: str, section: str) -> Record:
    scope = _SCOPE.search(text)
    paths = tuple(re.findall("`([^`]+)`", scope[1])) if scope else ()
    text = _SCOPE.sub("", text) if paths else text
    lead = _LEAD.match(text)
    body = text[lead.end() :] if lead else text
    title = (lead and lead["title"]) or as_title(body)
    if lead and lead["severity"]:
        rest, _, avoid = (part.strip() for part in body.partition("What to do:"))
        description, _, cause = (part.strip() for part in rest.partition("Cause:"))
        return Warning(record_id, title, description, cause, avoid, int(lead["severity"]), paths=paths)
    if section == "Procedures":
        return Procedure(record_id, title, description=body, paths=paths)
    if section == "Known doubts":
        question, _, helps = (part.strip() for part in body.partition("What helps:"))
        return Doubt(record_id, title, (question,) if question else (), helps, paths=paths)
    statement, _, why = (part.strip() for part in body.partition(" Why:"))
    return Rule(record_id, title, statement, why, paths=paths)
