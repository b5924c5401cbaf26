"""What git says of a folder's files. git is the user's own program, and is never left to run anything of a clone's."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from mindpack.errors import InputError, MindpackError
from mindpack.files import PathLike, real

#: A clone can hold a bare repository, whose settings would name programs to run.
_SETTINGS = ("-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit")
#: A hook of git's has these set for its own repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


class GitError(MindpackError):
    code = "git"


def is_root(folder: Path) -> bool:
    """Whether a repository, a worktree or a submodule starts here."""
    return os.path.isfile(folder / ".git") or os.path.lexists(folder / ".git/HEAD")


def repository_root(folder: Path) -> Path | None:
    """As git finds it: upward from where the folder really is, however it was named."""
    here = real(folder)
    return next(filter(is_root, (here, *here.parents)), None)


def is_in_tree(path: Path, root: Path) -> bool:
    """Whether the path, with its links followed, is below `root` and not among git's own files."""
    found, top = real(path), real(root)
    return found.is_relative_to(top) and ".git" not in map(str.casefold, found.relative_to(top).parts)


def run(
    folder: Path,
    *arguments: str,
    given: bytes = b"",
    fine: Collection[int] = (0,),
    unattended: bool = False,
    variables: Mapping[str, str] | None = None,
) -> bytes:
    """What the command prints. `fine` are the exit codes that are no failure. If `unattended`, it cannot prompt."""
    import subprocess

    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    environment |= variables or {}
    if unattended:
        environment |= {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
    try:
        done = subprocess.run(
            ["git", *_SETTINGS, *arguments],
            input=given,
            cwd=folder,
            env=environment,
            capture_output=True,
            check=False,
            start_new_session=unattended,
        )
    except OSError as error:
        raise GitError(f"Cannot run git in {folder}: {error.strerror}.", "Install git, and put it on PATH.") from None
    if done.returncode not in fine:
        raise GitError(
            f"git failed in {folder}: {os.fsdecode(done.stderr).strip()[:1000]}", "Mend that, and try again."
        )
    return done.stdout


def _names(output: bytes) -> set[str]:
    return set(os.fsdecode(output).split("\0")) - {""}


@contextmanager
def _as_repository(folder: Path) -> Iterator[tuple[str, ...]]:
    """The options under which a folder's .gitignore files count, even before it is a repository."""
    if repository_root(folder):
        yield ()
        return
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as empty:
        run(Path(empty), "init", "--quiet", "--template=")
        yield f"--git-dir={os.path.join(empty, '.git')}", "--work-tree=."


def trackable(folder: Path) -> set[str]:
    """The files below a folder that git tracks or would track, as paths from there. A nested repository has none."""
    with _as_repository(folder) as options:
        return _names(run(folder, *options, "ls-files", "-z", "--cached", "--others", "--exclude-standard"))


def ignored(folder: Path, paths: Collection[str]) -> set[str]:
    """Those of the paths that git would not commit. They need not exist."""
    if not repository_root(folder):
        return set()
    listed = b"\0".join(map(os.fsencode, paths))
    return _names(run(folder, "check-ignore", "--stdin", "-z", given=listed, fine=(0, 1)))


def refuse_cloned_link(path: PathLike) -> None:
    """Refuses a path that leaves its repository through a committed link. The user's own links are theirs to make."""
    named = Path(os.path.abspath(path))
    for link in filter(os.path.islink, (named, *named.parents)):
        folder = real(link.parent)
        root = repository_root(folder)
        if root and not is_in_tree(named, root) and run(folder, "--literal-pathspecs", "ls-files", "--", link.name):
            raise InputError(
                f"{link} is a committed link that leads out of its repository's files.",
                "Delete the link, or name the place that it leads to.",
            )


def merge_lines(base: bytes, mine: bytes, theirs: bytes) -> bytes | None:
    """None if both sides changed the same lines, or the files are binary."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        for name, content in (("mine", mine), ("base", base), ("theirs", theirs)):
            Path(folder, name).write_bytes(content)
        try:
            return run(Path(folder), "merge-file", "--stdout", "mine", "base", "theirs")
        except GitError:
            return None


def tracked(folder: Path, *pathspecs: str) -> dict[str, str]:
    """The committed or staged files that match, each with its mode, such as 120000 for a link."""
    if not repository_root(folder):
        return {}
    rows = _names(run(folder, "ls-files", "-z", "--stage", "--", *pathspecs))
    return {row.partition("\t")[2]: row[:6] for row in rows}


def main_checkout(root: Path) -> Path | None:
    """Where the repository of a linked worktree keeps what its checkouts share. The two must name each other."""
    try:
        own = real(root / (root / ".git").read_text("utf-8").removeprefix("gitdir:").strip())
        if own.parent.name != "worktrees" or real(own / (own / "gitdir").read_text("utf-8").strip()) != real(
            root / ".git"
        ):
            return None
    except (OSError, ValueError):
        return None
    common = own.parent.parent
    return common.parent if common.name == ".git" else common


def conflicting(folder: Path, path: str) -> list[bytes]:
    """Our and their version of a file that a merge left in conflict."""
    sides = (run(folder, "cat-file", "blob", f":{stage}:./{path}", fine=(0, 128)) for stage in (2, 3))
    return [side for side in sides if side]
