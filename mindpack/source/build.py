"""Packs as folders that people can review."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Unpack

from msgspec import Struct
from msgspec.structs import asdict

from mindpack import git
from mindpack.clock import Clock, system_clock
from mindpack.errors import InputError, MindpackError, NotFoundError
from mindpack.files import PathLike, write_atomically
from mindpack.keyring.home import find_home
from mindpack.pack.manifest import About
from mindpack.pack.opening import Signed
from mindpack.pack.requires import OVERRIDES
from mindpack.packing.verify import naming, read_pack_file
from mindpack.packing.write import Sealing, Written, write_pack
from mindpack.records.columns import knowledge_of
from mindpack.records.model import File
from mindpack.records.skills import check_paths
from mindpack.screen.findings import check_incoming, screen_pack
from mindpack.source.reader import README, Contents, NotTaken, distinct, files_of, read_folder
from mindpack.source.toml import MANIFEST_FILE, read_about, render_about
from mindpack.source.writer import source_files


class Built(Written, frozen=True, kw_only=True):
    #: The folder's files that were read, and why each other one was not.
    files: list[str]
    not_taken: list[NotTaken]


class Unpacked(Struct, frozen=True):
    path: str
    name: str
    version: str
    files: list[str]


def read_source(folder: PathLike, name: str | None = None, version: str | None = None) -> tuple[About, Contents]:
    """All that git tracks or would track below the folder. `name` and `version` go before those in pack.toml."""
    root = Path(folder)
    if not root.is_dir():
        raise NotFoundError(f"{root} is not a folder.", "Name the folder that holds the pack's files.")
    git.refuse_cloned_link(root)
    contents = read_folder(root, files_of(root))
    distinct(contents, str(root))
    about = contents.about | {key: value for key, value in (("name", name), ("version", version)) if value}
    if MANIFEST_FILE not in contents.files and not (name and version):
        raise InputError(
            f"{folder} has no {MANIFEST_FILE}.",
            'Give --name and --version, or add one with name = "acme/backend" and version = "1.0".',
        )
    return read_about(about, f"{folder}/{MANIFEST_FILE}"), contents


def build(
    folder: PathLike,
    output: PathLike | None = None,
    *,
    name: str | None = None,
    version: str | None = None,
    home: PathLike | None = None,
    clock: Clock = system_clock,
    **sealing: Unpack[Sealing],
) -> Built:
    """Makes a signed pack from a folder of rule files, skills, write-ups and TOML records. It needs no mind."""
    about, contents = read_source(folder, name, version)
    if not (contents.records or about.requires):
        raise InputError(f"{folder} has no records.", "Add a Markdown file of rules, a skill, or TOML with [[rules]].")
    written = write_pack(about, contents.knowledge, output, sealing, find_home(home), clock)
    return Built(**asdict(written), files=contents.files, not_taken=contents.not_taken)


def unpack(path: PathLike, folder: PathLike) -> Unpacked:
    """Writes a validly signed pack's source into a folder that has none of its files yet."""
    root = Path(folder)
    git.refuse_cloned_link(root)
    with naming(path):
        signed = Signed(read_pack_file(path))
        tables = signed.read_tables()
    # Source is for review, and hidden characters would defeat that.
    check_incoming(screen_pack(signed.manifest.about, tables))
    about = signed.manifest.about
    files = source_files(knowledge_of(tables))
    if about.readme:
        files.append(File(README, about.readme.encode()))
    files += [File(f"{OVERRIDES}/{at:03}.toml", text.encode()) for at, text in enumerate(about.overrides, 1)]
    # pack.toml goes last, so that a folder which was cut short can't be built.
    files.append(File(MANIFEST_FILE, render_about(about).encode()))
    check_paths((file.path for file in files), str(path))
    taken = (
        file.path for file in files if os.path.lexists(root / file.path) or not git.is_in_tree(root / file.path, root)
    )
    if existing := next(taken, None) or next(root.rglob("*.toml"), None):
        raise InputError(f"{root} already holds {existing}.", "Unpack into a new or empty folder.")
    try:
        for file in files:
            write_atomically(root / file.path, file.content, executable=file.executable)
    except MindpackError:
        for file in files:
            with suppress(OSError):
                (root / file.path).unlink()
        raise
    return Unpacked(str(root), about.name, about.version, sorted(file.path for file in files))
