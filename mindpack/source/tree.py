"""A pack's source as files in memory: their digest, and the pack that they make."""

import hashlib
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct
from msgspec.structs import replace

from mindpack import limits
from mindpack.errors import InputError, LimitError, MindpackError
from mindpack.files import touching
from mindpack.pack.local import seal_locally
from mindpack.pack.opening import Pack
from mindpack.records.model import SKILL_FILE, File
from mindpack.records.skills import check_paths
from mindpack.source.reader import NotTaken, distinct, read_folder
from mindpack.source.toml import MANIFEST_FILE, read_about
from mindpack.text.display import slug
from mindpack.text.toml import parse_toml

MOST_FILES = 50_000

_NARROW_HINT = "Name the pack's own folder: in a repository, with #subdirectory=PATH."
#: Locks hold digests of the files that this picks, so it never changes, whatever the reader comes to read.
_COUNTED = re.compile(r"\.(?:md|mdc|mdx|markdown|toml|cursorrules|windsurfrules|clinerules)$", re.IGNORECASE)


def counted(paths: Collection[str], where: str) -> list[str]:
    """Of these paths, the Markdown, the TOML and all that is in a skill's folder."""
    skills = tuple(path.removesuffix(SKILL_FILE) for path in paths if path.rpartition("/")[2] == SKILL_FILE)
    found = sorted(path for path in paths if _COUNTED.search(path) or path.startswith(skills))
    if len(found) > MOST_FILES:
        raise LimitError(f"{where} has over {MOST_FILES:,} files of knowledge.", _NARROW_HINT)
    return found


def check_size(sizes: Iterable[int], where: str) -> None:
    if sum(sizes) > limits.UNPACKED_BYTES:
        raise LimitError(f"{where} has over {limits.UNPACKED_BYTES // limits.MIB} MiB of knowledge.", _NARROW_HINT)


class Tree(Struct, frozen=True):
    files: Sequence[File]
    #: Links and submodules, which are never followed.
    passed_over: Sequence[str] = ()

    @property
    def sha256(self) -> str:
        """Of one line for each file, by path: its own digest, 755 or 644, and its path."""
        lines = (
            f"{hashlib.sha256(file.content).hexdigest()} {755 if file.executable else 644} {file.path}\n"
            for file in sorted(self.files, key=lambda file: file.path)
        )
        return hashlib.sha256("".join(lines).encode(errors="surrogateescape")).hexdigest()

    def says(self, key: str, where: str) -> str:
        """A key of its pack.toml."""
        data = next((file.content for file in self.files if file.path == MANIFEST_FILE), b"")
        return str(parse_toml(data, f"{where}/{MANIFEST_FILE}").get(key, ""))


def name_from(parts: Iterable[str]) -> str:
    """A name for a pack that gives itself none."""
    return "/".join(slug(part, limits.NAME_PART_CHARS) or "pack" for part in parts)


def build_tree(tree: Tree, name: str, version: str, where: str, path: str) -> tuple[Pack, list[NotTaken]]:
    """`path` ends with the folder's own name, which a skill at the top goes by. `where` is for messages."""
    paths = [file.path for file in tree.files]
    check_paths(paths, where)
    folder = "/".join(re.sub(r"[^\w .-]|[. ]$", "-", part) or "pack" for part in path.split("/")[-2:])
    with TemporaryDirectory() as temporary:
        root = Path(temporary, folder)
        for file in tree.files:
            with touching(root / file.path, "write"):
                (root / file.path).parent.mkdir(parents=True, exist_ok=True)
                (root / file.path).write_bytes(file.content)
                if file.executable:
                    (root / file.path).chmod(0o700)
        try:
            # Without a pack.toml, nobody meant every file there to be part of a pack.
            contents = read_folder(root, paths, lenient=MANIFEST_FILE not in paths)
            distinct(contents, where)
        except MindpackError as error:
            raise type(error)(error.message.replace(str(root), where), error.hint, **error.details) from None
    about = read_about(contents.about | {"name": name, "version": version, "readme": ""}, f"{where}/{MANIFEST_FILE}")
    left = [replace(one, reason=one.reason.replace(f"{root}/", "")) for one in contents.not_taken if one.faulty]
    if not (contents.records or about.requires):
        why = "".join(f"\n  {one.file} {one.reason}" for one in left[:10])
        raise InputError(f"{where} has no records.{why}", "Name a folder of rule files, skills or TOML records.")
    left += [NotTaken(link, "is a link or a submodule") for link in tree.passed_over]
    return seal_locally(about, contents.knowledge), left
