"""Taking hand edits of the hosts' files into the mind, from where they reach the project's files like any edit."""

import re
from collections.abc import Iterator
from typing import cast

from mindpack.errors import ConflictError
from mindpack.merge.following import follow
from mindpack.merge.withdrawing import forget_record
from mindpack.project.written import exact_digest, line_digests
from mindpack.records.confidence import STATED_CONFIDENCE
from mindpack.records.kinds import PROCEDURE, RULE, Data, kind_of
from mindpack.records.model import SKILL_FILE, File, Procedure, Record, Rule
from mindpack.source.markdown import read_rules, retitled
from mindpack.source.reader import is_litter, walk
from mindpack.source.skills import read_files, skill_of
from mindpack.state.workspace import Workspace, plain
from mindpack.sync.checkout import Checkout
from mindpack.sync.documents import has_markdown, text_of
from mindpack.sync.escaping import unescaped
from mindpack.sync.files import Edit
from mindpack.sync.layout import Page
from mindpack.text.display import as_title
from mindpack.text.letters import letters
from mindpack.text.regions import CONFLICT

_TEXTS = (
    "statement",
    "rationale",
    "description",
    "root_cause",
    "how_to_avoid",
    "remediation",
    "title",
    "name",
    "topic",
)


def adopt(checkout: Checkout, edits: list[Edit]) -> set[str]:
    """Returns the files whose edits were taken, and that may now be written again."""
    workspace, taken, added = checkout.transaction.workspace, set(), set[str]()
    skills: dict[str, Data] = {}
    for edit in edits:
        page = edit.page
        if page and page.folder:
            values = _skill_values(
                checkout, page, edit, [other for other in edits if other.page and other.page.folder == page.folder]
            )
            if skills.setdefault(page.records[0].id, values) != values:
                raise ConflictError(
                    f"The copies of the skill {page.records[0].headline} were edited in different ways.",
                    "Make them alike, or delete one.",
                )
            workspace.update(PROCEDURE, page.records[0].id, values)
        elif (page is None and not any(piece.lines for piece in edit.known) and edit.known) or (
            page and page.path.endswith(SKILL_FILE) and not page.records
        ):
            continue
        else:
            _adopt_text(workspace, edit, added)
        taken.add(edit.path)
    return taken


def _skill_values(checkout: Checkout, page: Page, edit: Edit, edits: list[Edit]) -> Data:
    if all(piece.exact != exact_digest(page.content) for piece in edit.known):
        raise ConflictError(
            f"You and {page.owner} both changed the same lines of {page.path}.",
            "`mindpack sync --force` saves your copy and writes theirs. Make your edit again, and adopt that.",
        )
    folder, skill = checkout.root / page.folder, cast(Procedure, page.records[0])
    files = {file.path: file for file in skill.files}
    files = {
        file.path: file
        for file in read_files(folder, [path for path in walk(folder) if not is_litter(path) and path not in files])
    } | files
    for one in edits:
        path = one.path.removeprefix(f"{page.folder}/")
        files[path] = File(
            path,
            one.content
            if b"\r\n" in files[path].content or files[path].text is None
            else one.content.replace(b"\r\n", b"\n"),
            files[path].executable,
        )
    new = skill_of(skill.name, tuple(file for _, file in sorted(files.items())), "", str(folder))
    return {name: plain(getattr(new, name)) for name in ("files", "description", "activation", "when")}


def _blocks(content: bytes) -> Iterator[str]:
    lines = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").split("\n")
    text = "\n".join(line for line in lines if not CONFLICT.fullmatch(line))
    return (rule.statement for _, rule in read_rules(text, "edited.md"))


def _adopt_text(workspace: Workspace, edit: Edit, added: set[str]) -> None:
    """A reworded block is an edit, a missing one is forgotten, and a new one becomes a rule of the team's."""
    page, ours = edit.page, set().union(*(piece.line_set for piece in edit.known))
    wanted = set(map(letters, _blocks(page.content))) if page else set()
    blocks = list(_blocks(edit.content))
    whole = letters(edit.content.decode(errors="replace"))
    present = set(map(letters, blocks))
    records = {f"r{at}": record for at, record in enumerate(page.records if page else ())}
    gone = {
        key: Rule(key, "", said)
        for key, record in records.items()
        if (flat := letters(said := text_of(record))) not in present and (flat in wanted or flat not in whole)
    }
    new = {
        f"b{at}": Rule(f"b{at}", "", unescaped(text)) for at, text in enumerate(blocks) if letters(text) not in wanted
    }
    pairs = follow(gone, new).ids

    def was_written(rule: Rule) -> bool:
        return ours.issuperset(line_digests(rule.statement.split("\n")))

    for key, old in gone.items():
        record, kind = records[key], kind_of(records[key])
        text = new[pairs[key]] if key in pairs else None
        if record.id not in workspace.table(kind) or (not was_written(old) and (text is None or was_written(text))):
            # Its pack or a teammate has changed it since the file was written.
            continue
        if text and (values := _reworded(record, old.statement, text.statement)):
            workspace.update(kind, record.id, values)
            del new[text.id]
            continue
        forget_record(workspace, kind, workspace.table(kind).record(record.id), "deleted from a host's file")
    for rule in new.values():
        if not was_written(rule) and letters(rule.statement) not in added:
            added.add(letters(rule.statement))
            paths = page.records[0].paths if page and page.records and not page.block else ()
            record = Rule(workspace.next_id(RULE), as_title(rule.statement), rule.statement, paths=paths)
            workspace.put(RULE, RULE.fresh(record, STATED_CONFIDENCE, workspace.now))


def _reworded(record: Record, old: str, new: str) -> Data | None:
    """The fields that make the record read as `new`, if the words between them were left as they were."""
    if has_markdown(record):
        return retitled(record, {"statement": new, "rationale": ""})
    values = {name: value.strip() for name in _TEXTS if (value := getattr(record, name, "")) and value.strip() in old}
    pattern = re.escape(old)
    for name, value in sorted(values.items(), key=lambda pair: -len(pair[1])):
        before, found, after = pattern.rpartition(re.escape(value))
        pattern = f"{before}\0{list(values).index(name)}\0{after}" if found else pattern
    names = list(values)
    match = re.fullmatch(re.sub("\0(\\d)\0", lambda at: f"(?P<{names[int(at[1])]}>.+?)", pattern), new, re.S)
    return {name: text for name, text in match.groupdict().items() if text != values[name]} if match else None
