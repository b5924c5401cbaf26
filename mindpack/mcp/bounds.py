"""What the person who started the server lets an agent do."""

import os
from pathlib import Path

from msgspec import Struct

from mindpack.errors import MindpackError
from mindpack.files import real
from mindpack.merge.strategies import STRATEGIES, strategy_named
from mindpack.pack.container import MANIFEST_MAGIC
from mindpack.store.folder import DEFAULT_NAME, MindFolder

SAFE_STRATEGIES = tuple(name for name, strategy in STRATEGIES.items() if strategy.spares_local)


class NotAllowedError(MindpackError):
    code = "not-allowed"


class Bounds(Struct, frozen=True):
    #: The folder that an agent's paths must stay in.
    project: Path
    #: The user's keys and trust, which are out of bounds even if they lie in the project.
    home: Path
    allow_export: bool = False
    #: The key that signs, if not the default one.
    key: str | None = None
    strategies: tuple[str, ...] = ()

    def strategy(self, name: str) -> str:
        chosen, allowed = strategy_named(name).name, (*SAFE_STRATEGIES, *self.strategies)
        if chosen not in allowed:
            raise NotAllowedError(
                f"This server does not let an agent import with {chosen}.",
                f"Use {' or '.join(allowed)}. A person can start the server with --allow-strategy {chosen}.",
            )
        return chosen

    def inside(self, path: str | Path) -> Path:
        """The real path, with links and `..` followed. A relative one starts from the project."""
        project = real(self.project)
        try:
            found = real(project / os.path.expanduser(path))
        except (ValueError, OSError):
            raise NotAllowedError(f"{str(path)[:200]!r} is not a usable path.", "Name one in the project.") from None
        in_home = found.is_relative_to(home := real(self.home)) and not project.is_relative_to(home)
        if not found.is_relative_to(project) or in_home:
            where = "among the user's keys and trust" if in_home else f"outside the project, {project}"
            raise NotAllowedError(f"{path} is {where}.", "Name a path in the project.")
        return found

    def pack_to_read(self, path: str) -> Path:
        found = self.inside(path)
        # Opening a named pipe would never return.
        if os.path.exists(found) and not os.path.isfile(found):
            raise NotAllowedError(f"{path} is not a regular file.", "Name a .mindpack file.")
        return found

    def pack_to_write(self, path: str, mind: MindFolder) -> Path:
        found = self._writable(path, mind)
        # Other programs act on files by their names, so an agent may not choose just any.
        if found.suffix != ".mindpack" or not found.stem:
            raise NotAllowedError(f"{path} is not a name for a pack.", "End it with .mindpack.")
        if os.path.exists(found) and not _is_pack(found):
            raise NotAllowedError(f"{path} exists and is not a pack.", "Choose another name.")
        return found

    def mind_at(self, path: str, current: MindFolder) -> MindFolder:
        """The mind that `path` names, by its folder or by its memory/ folder."""
        named = Path(os.path.expanduser(path))
        if Path(os.path.normpath(self.project / named)) in (current.path, current.memory):
            return current
        found = self.inside(named)
        folder = MindFolder.find(found.parent if found.name == "memory" else found)
        if real(folder.path) == real(self.project) and not folder.exists():
            folder = MindFolder(folder.path / DEFAULT_NAME)
        if real(folder.path) == real(current.path):
            return current
        # A mind's project is the folder above it, where it keeps mindpack.toml and syncs to.
        if real(folder.path) == real(self.project):
            raise NotAllowedError(
                f"{path} would make the whole project a mind.", "Leave memory_path out, or name a folder of its own."
            )
        for part in (folder.path, folder.memory, folder.own):
            self._writable(part, current)
        return MindFolder(folder.path, named=False)

    def _writable(self, path: str | Path, mind: MindFolder) -> Path:
        found = self.inside(path)
        parts = found.relative_to(real(self.project)).parts
        ours = [mind.memory, mind.own, *([] if real(mind.path) == real(self.project) else [mind.path])]
        # Letter case is folded, since some file systems fold it.
        folded = Path(str(found).casefold())
        in_mind = any(folded.is_relative_to(str(real(part)).casefold()) for part in ours)
        if in_mind or {".git", ".mind", ".mindpack"} & {part.casefold() for part in parts[:-1]}:
            raise NotAllowedError(f"{path} is among the files of a mind or of git.", "Name another place.")
        return found


def _is_pack(path: Path) -> bool:
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return int.from_bytes(file.read(4), "little") == MANIFEST_MAGIC
