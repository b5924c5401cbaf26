"""What a skill's folder may hold, and what in it can run."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from mindpack import limits
from mindpack.errors import InputError, LimitError
from mindpack.records.model import SKILL_FILE, File, Procedure, Record, is_skill
from mindpack.text.frontmatter import FrontMatter

#: What some file system refuses or takes for another name, and git's own folder under any of its names.
_BAD_PART = re.compile(
    r"""^$|[<>:"|?*\\\x00-\x1f\x7f]|[. ]$|^(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³]) *(?:\.|$)"""
    r"|^\.git$|^git~\d|\.mindpack-(?:new|old)$",
    re.IGNORECASE,
)
_SCRIPT = re.compile(r"\.(?:sh|bash|zsh|fish|ps1|bat|cmd|py|rb|pl|php|lua|[cm]?[jt]s)$", re.IGNORECASE)
_GRANTS = ("allowed-tools", "hooks")


def check_path(path: str, where: str) -> None:
    """Refuses a path that could leave its folder, or that cannot be written on every platform."""
    parts = path.split("/")
    if len(path) > limits.PATH_CHARS or not path.isprintable() or any(map(_BAD_PART.search, parts)):
        raise InputError(
            f"{where}: the path {path[:250]!r} cannot be written on every platform.",
            f'Use a relative path of at most {limits.PATH_CHARS} characters, with no "..", ".git", <>:"|?*\\ or name '
            "that Windows keeps for itself.",
        )


def check_paths(paths: Iterable[str], where: str) -> None:
    """Also refuses two names that a file system would take for one."""
    seen: dict[str, str] = {}
    for path in paths:
        check_path(path, where)
        parts = path.split("/")
        for depth in range(1, len(parts) + 1):
            is_file = depth == len(parts)
            name = "/".join(parts[:depth]) + ("" if is_file else "/")
            key = unicodedata.normalize("NFC", name).casefold().rstrip("/")
            if key in seen and (is_file or seen[key] != name):
                raise InputError(f"{where}: {seen[key]!r} and {name!r} are one name on some systems.", "Rename one.")
            seen[key] = name


def check_size(sizes: Mapping[str, int], where: str) -> None:
    """`sizes` has those of a skill's files, by path."""
    largest = max(sizes, key=sizes.__getitem__, default="")
    if len(sizes) > limits.SKILL_FILES:
        what = f"it has {len(sizes):,} files, and {limits.SKILL_FILES:,} are allowed"
    elif sizes.get(largest, 0) > limits.FILE_BYTES:
        what = f"{largest[: limits.PATH_CHARS]!r} is larger than {limits.FILE_BYTES // limits.MIB} MiB"
    elif sum(sizes.values()) > limits.SKILL_BYTES:
        what = f"its files come to more than {limits.SKILL_BYTES // limits.MIB} MiB"
    else:
        return
    raise LimitError(f"{where} is over the limit for a skill: {what}.", "Take out what the skill does not need.")


def check_skill(record: Record, where: str = "") -> None:
    """Refuses a folder that could not arrive as it is. Any other record passes."""
    if not is_skill(record):
        return
    where = where or f"The skill {record.name[:80]}"
    check_size({file.path: len(file.content) for file in record.files}, where)
    check_paths((file.path for file in record.files), where)
    check_path(record.name, where)
    if "/" in record.name or all(file.path != SKILL_FILE for file in record.files):
        raise InputError(
            f"{where} is not one folder with a {SKILL_FILE}.", "Give it that file, and a name with no slash."
        )


def check_skill_names(records: Iterable[Record]) -> None:
    check_paths((record.name for record in records if is_skill(record)), "The skills")


def is_script(path: str) -> bool:
    return bool(_SCRIPT.search(path))


def role_of(file: File) -> str:
    if file.text is None:
        return "binary"
    return "script" if file.executable or file.content.startswith(b"#!") or is_script(file.path) else ""


def grants(skill: Procedure, earlier: Procedure | None = None) -> list[str]:
    """What its front matter allows, such as tools and hooks, unless `earlier` had it to the letter. Indents matter."""
    front, before = FrontMatter(skill.instructions), FrontMatter(earlier.instructions if earlier else "")
    keys = (key for key in _GRANTS if front.raw(key) and front.raw(key) != before.raw(key))
    return [f"{key}: {' '.join(front.raw(key).split())}" for key in keys]


def runnable(records: Iterable[Record], earlier: Iterable[Record] = ()) -> list[str]:
    """Each script, binary file and grant in the skills among the records, but for those that the `earlier` had too."""
    before, found = {one.name: one for one in earlier if isinstance(one, Procedure)}, []
    for skill in (one for one in records if is_skill(one)):
        old = before.get(skill.name)
        files = set(old.files) if old else set()
        found += [
            f"{role} {skill.name}/{one.path}" for one in skill.files if one not in files and (role := role_of(one))
        ]
        found += [f"grant in {skill.name}: {grant}" for grant in grants(skill, old)]
    return found
