"""Packs as folders of TOML that people can review."""

from pathlib import Path
from typing import Unpack

from msgspec import Struct

from mindpack import git
from mindpack.clock import Clock, system_clock
from mindpack.errors import InputError, MindpackError, NotFoundError
from mindpack.files import PathLike, read_text, touching, write_atomically
from mindpack.keyring.home import find_home
from mindpack.pack.manifest import About
from mindpack.pack.opening import Signed
from mindpack.packing.verify import naming, read_pack_file
from mindpack.packing.write import Sealing, Written, write_pack
from mindpack.records.columns import knowledge_of
from mindpack.records.graph import check_procedure
from mindpack.records.kinds import Knowledge
from mindpack.screen.findings import check_incoming, screen_pack
from mindpack.source.toml import MANIFEST_FILE, parse_source, render_source


class Unpacked(Struct, frozen=True):
    path: str
    name: str
    version: str
    files: list[str]


def read_source(folder: PathLike) -> tuple[About, Knowledge]:
    """Reads every TOML file below the folder, hidden ones aside."""
    root = Path(folder)
    if not root.is_dir():
        raise NotFoundError(f"{root} is not a folder.", "Name the folder that holds pack.toml.")
    with touching(root, "read"):
        paths = [path.relative_to(root) for path in root.rglob("*") if path.suffix.lower() == ".toml"]
    visible = [path for path in paths if not any(part.startswith(".") for part in path.parts)]
    for path in visible:
        git.refuse_cloned_link(root / path)
    return parse_source({path.as_posix(): read_text(root / path) for path in visible}, str(root), check_procedure)


def build(
    folder: PathLike,
    output: PathLike | None = None,
    *,
    home: PathLike | None = None,
    clock: Clock = system_clock,
    **sealing: Unpack[Sealing],
) -> Written:
    """Makes a signed pack from a source folder."""
    about, knowledge = read_source(folder)
    if not any(knowledge.values()):
        raise InputError(f"{folder} has no records.", "Add a TOML file with [[rules]] or [[warnings]] tables.")
    return write_pack(about, knowledge, output, sealing, find_home(home), clock)


def unpack(path: PathLike, folder: PathLike) -> Unpacked:
    """Writes a validly signed pack's source into a folder that has no TOML files yet."""
    root = Path(folder)
    git.refuse_cloned_link(root)
    with naming(path):
        signed = Signed(read_pack_file(path))
        tables = signed.read_tables()
    # Source is for review, and hidden characters would defeat that.
    check_incoming(screen_pack(signed.manifest.about, tables))
    if existing := next(root.rglob("*.toml"), None):
        raise InputError(f"{root} already holds {existing.name}.", "Unpack into a new or empty folder.")
    files = render_source(signed.manifest.about, knowledge_of(tables))
    try:
        # pack.toml goes last, so that a folder which was cut short can't be built.
        for name in sorted(files, key=lambda name: name == MANIFEST_FILE):
            write_atomically(root / name, files[name].encode())
    except MindpackError:
        if root.is_dir():
            for name in files:
                (root / name).unlink(missing_ok=True)
        raise
    return Unpacked(str(root), signed.manifest.name, signed.manifest.version, sorted(files))
