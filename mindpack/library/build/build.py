"""Building the full failure-mode library: the curated core, and patterns derived from public data."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Unpack

import msgspec
from msgspec.structs import asdict, replace

from mindpack.clock import Clock, system_clock
from mindpack.errors import InputError
from mindpack.files import PathLike
from mindpack.keyring.home import find_home
from mindpack.keyring.keys import Keys
from mindpack.library.build.credits import credits_for
from mindpack.library.build.download import Downloader, Publishers
from mindpack.library.build.patterns import derive
from mindpack.library.build.sources import DataSource, Progress, Reading
from mindpack.library.build.weaknesses import Catalogue, Weakness, described
from mindpack.library.build.wording import unflagged
from mindpack.library.install import LIBRARY_NAME, read_core
from mindpack.packing.write import Sealing, Written, write_pack
from mindpack.records.kinds import WARNING
from mindpack.several import Several, several
from mindpack.text.toml import parse_toml

Paths = Several[PathLike]


class LibraryBuilt(Written, frozen=True, kw_only=True):
    #: How many patterns are curated, and how many derived.
    curated: int
    derived: int
    #: How many advisories the derived patterns rest on.
    advisories: int
    sources: "list[DataSource]"
    #: How many source records each reason left out.
    skipped: dict[str, int]
    malformed_count: int
    #: Where the first thousand malformed records are, and what is wrong with each.
    malformed: list[str]


def build_library(
    version: str,
    output: PathLike | None = None,
    *,
    name: str = LIBRARY_NAME,
    cwe: PathLike | None = None,
    osv: Paths = (),
    nvd: Paths = (),
    download: "bool | Publishers" = False,
    progress: "Progress | None" = None,
    home: PathLike | None = None,
    clock: Clock = system_clock,
    sleep: Callable[[float], None] = time.sleep,
    **sealing: Unpack[Sealing],
) -> LibraryBuilt:
    """Makes a signed pack. `download` fetches each kind of source for which no path is given."""
    from tempfile import TemporaryDirectory

    about, core = read_core()
    about = replace(about, name=name, version=version, label="").checked()
    # A download takes many minutes, so whatever else can fail is tried first.
    keys = Keys(find_home(home))
    if chosen := sealing.get("key") or keys.default_name():
        keys.load(chosen, sealing.get("passphrase"))
    tell = progress or (lambda *_: None)
    reading, catalogue = Reading(tell), Catalogue("", {}, [])
    given = {"cwe": _paths(cwe or ()), "osv": _paths(osv), "nvd": _paths(nvd)}

    def read(kind: str, path: Path, title: str) -> None:
        nonlocal catalogue
        if kind == "cwe":
            catalogue = reading.catalogue(path, title)
        else:
            reading.advisories(kind, path, title)

    for kind, paths in given.items():
        for path in paths:
            read(kind, path, str(path))
    if download:
        publishers = Publishers.from_environment() if download is True else download
        with TemporaryDirectory(prefix="mindpack-library-") as folder:
            for kind in (kind for kind, paths in given.items() if not paths):
                read(kind, Downloader(publishers, Path(folder), tell, sleep).fetch(kind), getattr(publishers, kind))

    tell("Deriving patterns", 0, 1)
    classes = described(catalogue.classes, _own_classes())
    advisories, skipped = reading.collection.settle(classes)
    if not advisories and any(source.kind != "cwe" for source in reading.sources):
        raise InputError(
            f"No advisory is left to learn from ({', '.join(f'{why}: {n:,}' for why, n in skipped.items())}).",
            "Give the current catalogue with --cwe.",
        )
    derived = derive(advisories, classes)
    databases = unflagged(list({advisory.id.partition("-")[0].upper()[:12] for advisory in advisories}))
    credits = credits_for({source.kind for source in reading.sources}, catalogue.version, databases)
    knowledge = {**core, WARNING: [*core[WARNING], *derived]}
    counted = f" Advisories counted: {len(advisories):,}." if advisories else ""
    about = replace(about, description=about.description + counted, credits=(*about.credits, *credits))
    written = write_pack(about, knowledge, output, sealing, find_home(home), clock)
    tell("Deriving patterns", 1, 1)
    return LibraryBuilt(
        **asdict(written),
        curated=len(core[WARNING]),
        derived=len(derived),
        advisories=len(advisories),
        sources=reading.sources,
        skipped=skipped,
        malformed_count=reading.malformed_count,
        malformed=reading.malformed,
    )


def _paths(given: Paths) -> list[Path]:
    return [Path(path).expanduser() for path in (several(given))]


def _own_classes() -> "dict[int, Weakness]":
    tables = parse_toml(Path(__file__).with_name("classes.toml").read_bytes(), "classes.toml")
    return msgspec.convert(tables, dict[int, Weakness], str_keys=True)
