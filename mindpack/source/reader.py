"""The one reader of a folder of knowledge: TOML records, rule files, write-ups and skills. Nothing in it is run."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path, PurePosixPath

from msgspec import Struct, field

from mindpack import git
from mindpack.errors import InputError, LimitError, MindpackError
from mindpack.files import read_text, real, touching
from mindpack.pack.requires import OVERRIDES, read_override
from mindpack.records.graph import check_procedure
from mindpack.records.kinds import Data, Kind, by_kind, kind_of
from mindpack.records.model import SKILL_FILE, File, Record
from mindpack.records.skills import check_path, check_skill
from mindpack.source.markdown import read_rules
from mindpack.source.skills import read_files, skill_of
from mindpack.source.toml import MANIFEST_FILE, read_toml
from mindpack.source.writeups import is_write_up, read_write_up
from mindpack.text.line_ends import with_lf
from mindpack.text.regions import without_our_text

#: The largest Markdown file that is read.
DOCUMENT_BYTES = 2 * 1024 * 1024
README = "README.md"
DOCUMENT = re.compile(r"\.(?:md|mdc|mdx|markdown)$|\.(?:cursor|windsurf|cline)rules$", re.IGNORECASE)
#: A repository's papers, which are for people.
_PAPERS = re.compile(
    r"(?:readme|licen[cs]e|notice|changelog|contributing|code_of_conduct|pull_request_template)\b", re.I
)
#: Other people's code and tools' folders, which are not a source's own even where they are committed.
NOT_ENTERED = frozenset(
    ".git .hg .mind .venv venv site-packages node_modules bower_components apm_modules vendor worktrees".split()
)
_LITTER = re.compile(r"(?:^|/)(?:__pycache__/|\.DS_Store$)")


class NotTaken(Struct, frozen=True):
    file: str
    reason: str
    #: Whether it was meant to be read, and could not be.
    faulty: bool = False


class Read(Struct, frozen=True):
    """A record, and where it was."""

    record: Record
    file: str
    line: int = 0
    #: What a project's TOML says of it beside its portable fields.
    extras: Data = field(default_factory=dict)
    #: For a skill: its folder.
    folder: str = ""


class Contents(Struct):
    records: list[Read] = field(default_factory=list)
    #: Every file that was read, and every other.
    files: list[str] = field(default_factory=list)
    not_taken: list[NotTaken] = field(default_factory=list)
    #: The pack's own keys, from pack.toml and README.md.
    about: Data = field(default_factory=dict)

    @property
    def knowledge(self) -> dict[Kind, list[Record]]:
        return by_kind(one.record for one in self.records)


def is_litter(path: str) -> bool:
    return bool(_LITTER.search(path))


def is_override(path: str) -> bool:
    return path.startswith(f"{OVERRIDES}/") and path.endswith(".toml")


def walk(top: Path) -> Iterator[str]:
    """Every file and link below a folder, but for those of nested repositories, as paths from there."""
    for parent, folders, names in os.walk(top):
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        entered = set(folders) - {".git", "node_modules", ".venv", *links}
        folders[:] = sorted(name for name in entered if not git.is_root(Path(parent, name)))
        start = Path(parent).relative_to(top)
        yield from ((start / name).as_posix() for name in sorted((*names, *links)) if name != ".git")


def files_of(top: Path) -> list[str]:
    """What git tracks or would track there. If that is nothing, the folder was named for what git does not have."""
    return sorted(name for name in git.trackable(top) if os.path.lexists(top / name) and name[-1] != "/") or list(
        walk(top)
    )


def read_document(path: Path, document: str, scope_path: str | None = None) -> list[Read]:
    """A rule file or a write-up. `scope_path` is the path that decides its activation, if not its name."""
    with touching(path, "read"):
        size = path.stat().st_size
    if not path.is_file():
        raise InputError(f"{path} is not a regular file.", "Name a file or a folder.")
    if size > DOCUMENT_BYTES:
        raise LimitError(
            f"{path} has {size:,} bytes, and the limit is {DOCUMENT_BYTES:,}.", "Split it into several files."
        )
    text = read_text(path)
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text.", "Save the file as UTF-8.")
    check_path(document, str(path))
    return parse_document(without_our_text(with_lf(text)), document, scope_path)


def parse_document(text: str, document: str, scope_path: str | None = None) -> list[Read]:
    if text.strip() and is_write_up(text, scope_path or document):
        return [Read(read_write_up(text, document), document, 1)]
    return [Read(rule, document, line) for line, rule in read_rules(text, document, scope_path=scope_path)]


def read_folder(
    root: Path,
    paths: Collection[str],
    *,
    top: str = "",
    toml: bool = True,
    passed_over: Callable[[str], str] = lambda path: "",
    lenient: bool = False,
) -> Contents:
    """Reads these files, given as paths from `root`. Each one is either read or listed.

    `top` is the folder that was named, if not `root`. `passed_over` gives a reason not to read a document or a skill.
    If `lenient`, a file that cannot be read is listed, and is no error.
    """
    contents, paths = Contents(), [path for path in paths if not is_litter(path)]
    skills, loose = _skill_folders(paths)
    by_toml: set[str] = set()

    def files_in(folder: str) -> tuple[File, ...]:
        by_toml.add(folder)
        return read_files(root / folder, skills.get(folder, ()))

    def read_one(path: str) -> list[Read]:
        if path in skills:
            name = real(root / path).name
            return [
                Read(
                    skill_of(name, read_files(root / path, skills[path]), path or name, str(root / path)),
                    path,
                    1,
                    folder=path,
                )
            ]
        if not git.is_in_tree(root / path, root / top):
            raise InputError(f"{root / path} is a link that leads out of the folder.", "Put the file itself there.")
        if path == README:
            contents.about["readme"] = read_text(root / path).replace("\r\n", "\n")
            return []
        if is_override(path):
            read_override((text := read_text(root / path).replace("\r\n", "\n")).encode(), root / path)
            contents.about["overrides"] = [*contents.about.get("overrides", ()), text]
            return []
        if DOCUMENT.search(path):
            return read_document(root / path, path, None if git.is_root(root) else _seen_from_above(root, path))
        about, records = read_toml(read_text(root / path), str(root / path), path == MANIFEST_FILE, files_in)
        contents.about |= about
        for record, _, _ in records:
            check_procedure(record, str(root / path))
            check_skill(record, f"{root / path}, skill {record.id}")
        return [Read(record, path, 0, extras, folder) for record, extras, folder in records]

    # TOML goes first, since a record there may take a skill's folder for its own.
    for path in (*loose, *skills):
        if path in by_toml:
            continue
        members = [f"{path}/{name}".lstrip("/") for name in skills[path]] if path in skills else [path]
        if reason := _unread(root, path, top, path in skills, toml) or passed_over(path):
            contents.not_taken.append(NotTaken(path, reason))
            continue
        try:
            contents.records += read_one(path)
            contents.files += members
        except MindpackError as error:
            if not lenient:
                raise
            contents.not_taken.append(NotTaken(path, f"cannot be read. {error.message}", faulty=True))
    return contents


def _seen_from_above(root: Path, path: str) -> str:
    """A source that is itself a host's folder, or one of write-ups, keeps that meaning."""
    *_, above, name = ("", "", *real(root).parts)
    if above == ".claude":
        return f"{above}/{name}/{path}"
    return f"{name}/{path}" if name.lower() in (".claude", "solutions") else path


def is_read_as_document(path: str) -> bool:
    return bool(DOCUMENT.search(path)) and not path.endswith(SKILL_FILE) and not _unread(None, path, "", False, False)


def _unread(root: Path | None, path: str, top: str, is_skill: bool, toml: bool) -> str:
    *folders, name = PurePosixPath(path).relative_to(top).parts or ("",)
    if NOT_ENTERED.intersection(folders):
        return "among dependencies"
    if is_skill or (toml and path == README):
        return ""
    if name.lower().endswith(".toml") and toml:
        theirs = name in ("pyproject.toml", "Cargo.toml", "mindpack.toml") or path.startswith(".") or "/." in path
        return "another program's settings" if theirs else ""
    if not DOCUMENT.search(name):
        return "not Markdown, and in no skill"
    if _PAPERS.match(name) or "ISSUE_TEMPLATE" in folders:
        return "written for people"
    twin = root and os.path.islink(root / path) and git.is_in_tree(root / path, root / top)
    return "a link to another file here" if twin else ""


def _skill_folders(paths: Iterable[str]) -> tuple[dict[str, list[str]], list[str]]:
    """The files of each outermost folder that has a SKILL.md, as paths from there, and all other files."""
    paths = sorted(paths)
    tops = {path.rpartition("/")[0] for path in paths if path.rpartition("/")[2] == SKILL_FILE}
    skills, loose = defaultdict(list), []
    for path in paths:
        parts = path.split("/")
        depth = next((depth for depth in range(len(parts)) if "/".join(parts[:depth]) in tops), None)
        if depth is None:
            loose.append(path)
        elif depth or path != MANIFEST_FILE:
            skills["/".join(parts[:depth])].append("/".join(parts[depth:]))
        else:
            loose.append(path)
    return dict(skills), loose


def distinct(contents: Contents, where: str) -> None:
    """Refuses two records with one id. A skill that stands in two hosts' folders, the same in both, counts once."""
    first: dict[tuple[Kind, str], Read] = {}
    numbers = Counter[tuple[Kind, str]]()
    for one in contents.records:
        kind = kind_of(one.record)
        numbers[kind, one.file] += 1
        other = first.setdefault((kind, one.record.id), one)
        if other is one:
            continue
        if not one.folder or kind.content(one.record) != kind.content(other.record):
            raise InputError(
                f"{where}/{one.file}, {kind.name} {numbers[kind, one.file]}: the id {one.record.id} is also in "
                f"{where}/{other.file}.",
                "Give each record its own id.",
            )
        contents.not_taken.append(NotTaken(one.file, f"the same as {other.file}"))
    contents.records = list(first.values())
