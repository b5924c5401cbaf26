"""The files that hosts read in a project or a user's home folder, each under one name whichever links lead to it."""

import os
import re
from functools import cache
from pathlib import Path, PurePosixPath

from mindpack import git, host_homes
from mindpack.errors import InputError, MindpackError
from mindpack.files import decode_text, real
from mindpack.store.folder import TEAM_FOLDER
from mindpack.store.transaction import Transaction
from mindpack.sync.hosts import HOSTS, USER_HOSTS
from mindpack.text.line_ends import plain_text
from mindpack.text.regions import without_our_text

_NOT_PROSE = re.compile(r"(?s)```.*?```|`[^`\n]*`|<!--.*?-->")
_INCLUDE = re.compile(r"(?<!\S)@([\w./-]*\w)")
#: How far links and includes are followed.
_DEPTH = 5


class Checkout:
    def __init__(self, transaction: Transaction) -> None:
        self.transaction, self.is_global = transaction, transaction.folder.is_global
        self.root = real(Path.home() if self.is_global else transaction.folder.project)
        self.hosts = USER_HOSTS if self.is_global else HOSTS
        self._names: dict[str, str] = {"": ""}
        if self.is_global:
            self._names |= {name: self._from_root(folder) for name, folder in host_homes.moved().items()}
        self._hard_linked: dict[tuple[int, int], str] = {}
        transaction.looked_at.add(str(self.root))
        self._files: dict[str, Path] = {}
        self._folders: set[str] = set()
        mind = self._from_root(transaction.folder.path)
        self._closed = f"{mind}/", f"{TEAM_FOLDER}/"
        self.is_committed = cache(self._is_committed)
        self._tracked = cache(lambda top: git.tracked(self.root, f":(literal){top}"))

    def _from_root(self, path: Path) -> str:
        return Path(os.path.relpath(real(path), self.root)).as_posix()

    def name(self, path: str, depth: int = 0) -> str:
        """The path with its links followed, those that git checked out as text included."""
        if path not in self._names:
            folder, _, last = path.rpartition("/")
            self._names[path] = self._followed(
                os.path.normpath(os.path.join(self.name(folder), last)).replace(os.sep, "/"), depth
            )
        return self._names[path]

    def _followed(self, name: str, depth: int) -> str:
        self.transaction.looked_at.add(os.path.join(self.root, name))
        if not os.path.lexists(os.path.join(self.root, name)):
            return name
        file = self.root / name
        if os.path.islink(file):
            return self._from_root(file)
        if not os.path.isfile(file):
            return name
        status = file.stat()
        target = self.transaction.read(file) if status.st_size < 256 and depth < _DEPTH else b""
        if target and b"\n" not in target and self._tracked(name.partition("/")[0]).get(name) == "120000":
            return self.name(
                os.path.relpath(file.parent / os.fsdecode(target), self.root).replace(os.sep, "/"), depth + 1
            )
        is_shared = status.st_nlink > 1 and any(name in (host.shared, *host.loads) for host in self.hosts)
        return self._hard_linked.setdefault((status.st_dev, status.st_ino), name) if is_shared else name

    def file(self, name: str) -> Path:
        """Refuses what sync may not write. A user's own links may lead anywhere."""
        if name not in self._files:
            parts, file = name.casefold().split("/"), self.root / name
            outside = ".." in parts or ".git" in parts or os.path.isabs(name) or f"{name}/".startswith(self._closed)
            if outside and not self.is_global:
                raise InputError(
                    f"A link leads to {name}, outside the project's own files.",
                    "Replace the link with a file or folder, or drop that target with `mindpack sync --drop TARGET`.",
                )
            if not os.path.isfile(file) and os.path.lexists(file):
                raise InputError(f"{name} is not a regular file.", "Move it away.")
            self._check_folder(name.rpartition("/")[0])
            self._files[name] = file
        return self._files[name]

    def _check_folder(self, name: str) -> None:
        if name and name not in self._folders:
            if os.path.isfile(os.path.join(self.root, name)):
                raise InputError(f"{name} is a file, where a folder is needed.", "Move it away.")
            self._check_folder(name.rpartition("/")[0])
            self._folders.add(name)

    def text(self, name: str) -> str:
        """With its BOM and its line ends."""
        data = self.transaction.read(self.file(name))
        if b"\0" in data:
            raise InputError(f"{name} is not UTF-8 text.", "Save the file as UTF-8.")
        decode_text(data, name)
        return data.decode()

    def readable(self, name: str) -> str:
        """With LF for line ends, and empty for a file that can't be used. Writing to it is what fails."""
        try:
            return plain_text(self.text(name))
        except MindpackError:
            return ""

    def own_text(self, name: str) -> str:
        return without_our_text(self.readable(name))

    def _is_committed(self, path: str) -> bool:
        """Whether people have a file there that git would commit. One that only holds our blocks does not count."""
        if not path or path.startswith(("/", "..")) or not path.isprintable():
            return False
        text = self.readable(name := self.name(path))
        is_theirs = os.path.lexists(self.root / path) and (
            name != path or not text or bool(without_our_text(text).strip())
        )
        return is_theirs and not git.ignored(self.root, [path])

    def loaded_with(self, path: str, depth: int = 0) -> set[str]:
        """The names of a file and of all that it includes."""
        names = {self.name(path)}
        includes = _INCLUDE.findall(_NOT_PROSE.sub("", self.own_text(self.name(path)))) if depth < _DEPTH else []
        for include in {
            os.path.normpath(PurePosixPath(path).parent / one).replace(os.sep, "/") for one in includes[:50]
        }:
            if include.endswith(".md") and not include.startswith(("..", "/")):
                names |= self.loaded_with(include, depth + 1)
        return names

    def shown(self, path: str) -> str:
        """The path as an agent or a person would type it."""
        if not self.is_global:
            return path
        return os.path.normpath(self.root / path) if path.startswith("../") else f"~/{path}"
