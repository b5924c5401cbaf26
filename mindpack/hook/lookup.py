"""What the hook needs of the mind itself."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zlib import crc32

import msgspec

from mindpack import git
from mindpack.clock import system_clock
from mindpack.context import Context, Team
from mindpack.errors import MindpackError
from mindpack.files import locked, write_atomically
from mindpack.keyring.home import find_home
from mindpack.records.kinds import WARNING
from mindpack.records.model import Record, Warning
from mindpack.store.folder import MindFolder

if TYPE_CHECKING:
    from mindpack.store.transaction import Transaction

#: Recall is asked for more than are shown, since the agent may have had some.
_CANDIDATES = 6
_PROMPT_CHARS = 8000


def find_folder() -> tuple[MindFolder, Path]:
    """The project's mind or else the user's, and the folder that the project's paths start from."""
    folder = MindFolder.find()
    if folder.exists() or folder.settings.exists():
        folder.check_links()
        return folder, folder.project
    return MindFolder.of_user(find_home()), git.repository_root(folder.project) or folder.project


def _team() -> Team:
    from mindpack.sync import follow

    return follow


def _context(folder: MindFolder) -> Context:
    """A command may wait minutes for the mind's lock. The hook does not."""
    if folder.lock.exists() and (folder.is_behind_checkout() or folder.journal.exists()):
        with locked(folder.lock, timeout=1):
            pass
    return Context(folder, None, system_clock, _team, None, "hook", "")


def gather(file: str, key: object, stamp: Callable[[str], list[int]], order: tuple[str, ...]) -> bytes:
    """Reads the triggers of the project's mind and the user's, and saves them in `file` with a checksum."""
    own = find_folder()[0]
    files: dict[str, list[int]] = {}
    warnings: dict[str, Warning] = {}
    revoked: set[str] = set()
    for folder in {one.path: one for one in (MindFolder.of_user(find_home()), own)}.values():
        # Each file is stamped before it is read, so that a change in between is seen next time.
        team = [os.path.join(parent, name) for parent, _, names in os.walk(folder.team) for name in ("", *names)]
        files |= {path: stamp(path) for path in map(str, (folder.settings, folder.lockfile, folder.team, *team))}
        context = _context(folder)
        context.catch_up()
        if folder is own and not (folder.exists() and folder.own.exists()):
            folder.create()
        sources = folder.path, folder.records(WARNING), folder.own / "revoked.json"
        files |= {path: stamp(path) for path in map(str, sources)}
        found, gone = context.alone().read(_triggered, required=False)
        prefix = "" if folder is own else "global "
        warnings |= {prefix + one.id: one for one in found if not _is_revoked(one, gone)}
        revoked |= gone
    parts = {"sources": {"key": key, "files": files, "revoked": sorted(revoked)}, **_tables(warnings)}
    data = b"\n".join(msgspec.json.encode(parts[name]) for name in order)
    with suppress(MindpackError):
        write_atomically(Path(file), b"%b\n%d" % (data, crc32(data)), private=True)
    return data


def _triggered(transaction: "Transaction") -> tuple[list[Warning], set[str]]:
    from mindpack.project.lockfile import read_lock
    from mindpack.project.revocations import known_revocations

    revoked = {f"{one.name} {one.version}" for one in known_revocations(transaction)}
    lock = read_lock(transaction.read(transaction.folder.lockfile))
    revoked |= {f"{name} {version}" for name, version in lock.revoked.items()}
    table = transaction.workspace.table(WARNING)
    records = (table.record(key) for key, data in table.entries.items() if b'"triggers"' in msgspec.json.encode(data))
    return [one.in_effect() for one in records if isinstance(one, Warning) and not one.resolved], revoked


def _is_revoked(record: Record, revoked: Collection[str]) -> bool:
    return record.origin is not None and f"{record.origin.pack} {record.origin.version}" in revoked


def _tables(warnings: dict[str, Warning]) -> dict[str, Any]:
    from mindpack.hook.literals import needs_of
    from mindpack.hook.showing import shown
    from mindpack.records.triggers import glob_pattern, included, problem_with, sees_comments, stops

    texts: dict[str, str] = {}
    rows: dict[tuple[str, tuple[str, ...]], list[Any]] = {}
    # The project's copy of a pack's warning counts, with its overrides, and the user's does not.
    kept = {key: one for key, one in warnings.items() if not (one.inherited and key != one.id and one.id in warnings)}
    for key, warning in sorted(kept.items(), key=lambda pair: (-pair[1].severity, pair[1].inherited)):
        texts[key] = shown(warning)
        for one in (trigger for trigger in warning.triggers if not problem_with(trigger, (), ())):
            row = len(texts), key, stops(warning, one), sees_comments(one), needs_of(one.match), one.match, one.unless
            rows.setdefault((one.on, one.paths), []).append(row)
    tables: dict[str, list[Any]] = {"command": [], "edit": [], "error": []}
    for (on, globs), group in rows.items():
        # Of a path with a slash at its end.
        path_needs = needs_of("|".join(f"{glob_pattern(glob)}/" for glob in included(globs)))
        tables[on].append((globs, path_needs, group))
    return {"warnings": texts, **tables}


def bearing(prompt: str, host: str, revoked: Collection[str]) -> list[tuple[str, str]]:
    """The key and the text of each record that bears on a prompt, less those in the host's own files."""
    from mindpack.recall.recall import bearing_on

    folder, project = find_folder()
    text = prompt[:_PROMPT_CHARS].encode(errors="replace").decode()
    if not (found := bearing_on(_context(folder), text, _CANDIDATES)):
        return []
    from mindpack.agents.loaded import Loaded
    from mindpack.hook.showing import shown

    loaded = Loaded(project, host)
    return [
        (f"{item.kind} {'global ' if item.is_global else ''}{item.id}", shown(record))
        for item in found
        if isinstance(record := item.record, Record) and not _is_revoked(record, revoked) and not loaded.has(record)
    ]


def prepare() -> list[str]:
    """Builds the index, so that the first prompt has it. Returns the locked packs that the mind lacks."""
    from mindpack.project.graph import identities
    from mindpack.project.lockfile import read_lock
    from mindpack.recall.recall import recall

    def missing(transaction: "Transaction") -> list[str]:
        have = {name: one.release.identity for name, one in transaction.workspace.ledger.packs.items()}
        wanted = identities(read_lock(transaction.read(transaction.folder.lockfile)).packs)
        return sorted(name for name, identity in wanted.items() if have.get(name) != identity)

    context = _context(find_folder()[0])
    recall(context, "index", None, (), 1, 1, None, mistakes=False, every_constraint=False)
    return context.read(missing)
