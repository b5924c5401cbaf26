"""Where a mind's files are."""

import os
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from mindpack import git
from mindpack.errors import InputError, NotFoundError
from mindpack.files import PathLike, give_to_folders_owner, make_folder, real, touching
from mindpack.records.kinds import KINDS, Kind

DEFAULT_NAME = ".mind"
PROJECT_FILE = "mindpack.toml"
LOCK_FILE = "mindpack.lock"
TEAM_FOLDER = ".agents/mindpack"
EPISODES_FILE = "episodes.jsonl"
FACTS_FILE = "semantic.json"
TEACHING_FILE = "teaching_log.jsonl"
MUTATIONS_FILE = "mutations.jsonl"


class MindFolder:
    """`memory/` is shared with other programs. `.mindpack/` beside it is ours."""

    def __init__(
        self, path: PathLike, *, named: bool = True, project: Path | None = None, is_global: bool = False
    ) -> None:
        #: Whether it is the user's own, whose hosts' files are those for every project.
        self.is_global = is_global
        #: Whether the user named it. One that was only found may have come with a clone.
        self.named = named
        self.path = Path(os.path.abspath(Path(path).expanduser()))
        #: The checkout that it is used from. A linked worktree shares the main checkout's mind.
        self.project = project or self.path.parent
        self.team = self.project / TEAM_FOLDER
        self.settings = self.project / PROJECT_FILE
        self.lockfile = self.project / LOCK_FILE
        self.memory = self.path / "memory"
        self.archive = self.memory / "archive.jsonl"
        self.own = self.path / ".mindpack"
        self.ledger = self.own / "ledger.json"
        self.history = self.own / "history.jsonl"
        self.mirror = self.own / "mirror.json"
        self.journal = self.own / "journal.json"
        self.lock = self.own / "lock"
        #: Anything in here can be deleted, and is then rebuilt.
        self.cache = self.own / "cache"

    def __fspath__(self) -> str:
        return str(self.path)

    @classmethod
    def find(cls, path: PathLike | None = None, *, upward: bool = True) -> "MindFolder":
        """`path`, else MINDPACK_MIND, else the nearest .mind/ up to the repository's root. It need not exist yet."""
        if isinstance(path, cls):
            return path
        if chosen := path or os.environ.get("MINDPACK_MIND"):
            folder = cls(chosen)
            if not folder.exists() and (folder.path / DEFAULT_NAME / "memory").is_dir():
                return cls(folder.path / DEFAULT_NAME)
            if not folder.exists() and folder.path.name == "memory" and folder.path.is_dir():
                return cls(folder.path.parent)
            return folder
        here = real(Path.cwd())
        root = git.repository_root(here)
        main = git.main_checkout(root) if root else None
        for project in (here, *here.parents) if upward else (here,):
            own = project / DEFAULT_NAME
            path = main / own.relative_to(root) if root and main and not own.is_dir() else own
            # A fresh clone has the project's file, but no mind yet.
            if path.is_dir() or (project / PROJECT_FILE).is_file():
                return cls(path, named=False, project=project)
            if project == root:
                break
        return cls((main / here.relative_to(root) if root and main else here) / DEFAULT_NAME, named=False, project=here)

    @classmethod
    def of_user(cls, home: Path) -> "MindFolder":
        """The mind and the project for what a person wants everywhere."""
        return cls(home / "global" / DEFAULT_NAME, is_global=True)

    def records(self, kind: Kind) -> Path:
        return self.memory / kind.file

    def pack(self, sha256: str) -> Path:
        return self.own / "packs" / f"{sha256}.mindpack"

    def details(self, number: int) -> Path:
        return self.own / "changes" / f"{number}.json"

    def exists(self) -> bool:
        return self.memory.is_dir()

    def require(self) -> None:
        if not self.exists():
            raise NotFoundError(
                f"There is no mind at {self.path}: it has no memory/ folder.",
                "Make one with `mindpack init`, or name one with --mind or MINDPACK_MIND.",
            )

    def create(self) -> None:
        """Makes the folders. A mind holds episodes, so a folder that is the mind's alone ignores itself in git."""
        self.check_links()
        with touching(self.path, "create"):
            alone = self.path.name == DEFAULT_NAME or not self.path.exists() or not any(self.path.iterdir())
            make_folder(self.memory)
            make_folder(self.own)
            for folder in [self.path] if alone else [self.memory, self.own]:
                if not os.path.lexists(ignore := folder / ".gitignore"):
                    ignore.write_bytes(b"*\n")
                    give_to_folders_owner(ignore)

    def check_links(self) -> None:
        """Refuses a link that would lead a command out of the project. Call it before touching the mind's files."""
        for path in (self.path, self.settings, self.lockfile, self.team.parent, self.team, self.memory, self.own):
            if os.path.islink(path):
                self._check_link(path)
        for path in (self.settings, self.lockfile):
            if os.path.islink(path) and real(path).name != path.name:
                raise InputError(f"{path} is a symlink to a file of another name.", "Put the file itself in its place.")
        pending, followed = [str(self.memory), str(self.own), str(self.team)], set()
        while pending:
            try:
                entries = list(os.scandir(pending.pop()))
            except OSError:
                # Whatever reads there will say what is wrong.
                continue
            for entry in entries:
                if entry.is_symlink():
                    self._check_link(Path(entry.path))
                    if (target := real(entry.path)) not in followed:
                        followed.add(target)
                        pending.append(entry.path)
                elif entry.is_dir():
                    pending.append(entry.path)

    def _check_link(self, link: Path) -> None:
        if self.named:
            git.refuse_cloned_link(link)
        elif not git.is_in_tree(link, self.project if link.is_relative_to(self.project) else self.path.parent):
            raise InputError(
                f"{link} is a link that leads out of the project's files.",
                "Delete the link. If you made it yourself, name the mind with --mind or MINDPACK_MIND.",
            )

    def is_inside(self, path: Path) -> bool:
        return path.is_relative_to(self.memory) or path.is_relative_to(self.own)

    def holds(self, path: Path) -> bool:
        """Whether a commit may write there: in the mind, once its links are checked, or among a checkout's files."""
        if self.is_global or self.is_inside(path) or git.is_in_tree(path, self.project):
            return True
        root, ours = (
            git.repository_root(real(path).parent),
            git.repository_root(self.path.parent) or real(self.path.parent),
        )
        return root is not None and ours in (root, git.main_checkout(root)) and git.is_in_tree(path, root)

    def _checkout(self) -> bytes:
        """Changes whenever what the project commits does."""
        if not os.path.exists(self.settings):
            return b""
        paths = [str(self.settings), str(self.lockfile)]
        paths += [os.path.join(parent, name) for parent, _, names in os.walk(self.team) for name in names]
        stamps = []
        for path in sorted(paths):
            with suppress(OSError):
                status = os.stat(path)
                stamps.append((path, status.st_size, status.st_ctime_ns, status.st_mtime_ns))
        return f"{crc32(repr(stamps).encode(errors='replace'))}:{len(stamps)} ".encode() + bytes(self.project)

    def _last_checkout(self) -> bytes:
        try:
            return (self.cache / "checkout").read_bytes()
        except OSError:
            return b""

    def was_used_elsewhere(self) -> bool:
        """Whether another worktree was the last to use the mind."""
        last = self._last_checkout().partition(b" ")[2] or bytes(self.path.parent)
        return last != bytes(self.project) and os.path.isdir(last)

    def is_behind_checkout(self) -> bool:
        """Whether the project's files may have changed since the mind last mirrored them."""
        return self._checkout() not in (b"", self._last_checkout())

    def note_checkout(self) -> None:
        with suppress(OSError):
            make_folder(self.cache)
            (self.cache / "checkout").write_bytes(self._checkout())
            give_to_folders_owner(self.cache / "checkout")

    def forget_checkout(self) -> None:
        """Has the next command compare the mind with the project's files."""
        with suppress(OSError):
            (self.cache / "checkout").unlink()

    def file_mode(self) -> int:
        """The most that a file with the mind's text may allow: only what every file of records and episodes does."""
        mode = 0o666
        for name in (*(kind.file for kind in KINDS), FACTS_FILE, EPISODES_FILE, TEACHING_FILE):
            if (path := self.memory / name).exists():
                mode &= path.stat().st_mode | 0o600
        closed = ~self.memory.stat().st_mode & 0o011
        return mode & ~(closed * 0o6)

    def restrict(self, mode: int) -> None:
        """Closes what mindpack derived from the mind, whenever it was written, to those whom `mode` shuts out."""
        unread = ~mode & 0o044
        closed = unread | unread >> 1 | unread >> 2
        for path in (self.own, self.archive, self.memory / MUTATIONS_FILE):
            if path.exists() and (now := path.stat().st_mode) & closed:
                path.chmod(now & 0o7777 & ~closed)
