"""The differences between packs, source folders and minds."""

from pathlib import Path

from msgspec import Struct

from mindpack.files import PathLike
from mindpack.keyring.home import find_home
from mindpack.keyring.releases import ReleaseKeys
from mindpack.merge.installed import comes_from
from mindpack.pack.diff import Difference, diff_knowledge
from mindpack.pack.manifest import About
from mindpack.pack.opening import Signed
from mindpack.packing.selection import select
from mindpack.packing.verify import naming, read_pack_file
from mindpack.records.columns import knowledge_of
from mindpack.records.kinds import Knowledge
from mindpack.source.build import read_source
from mindpack.source.toml import MANIFEST_FILE
from mindpack.store.folder import MindFolder
from mindpack.store.transaction import Transaction, transact


class Diff(Struct, frozen=True):
    old: str
    new: str
    changes: list[Difference]


def _read_pack(path: Path, home: PathLike | None) -> tuple[About, Knowledge]:
    if path.is_dir():
        about, contents = read_source(path)
        return about, contents.knowledge
    with naming(path):
        signed = Signed(read_pack_file(path))
        tables = signed.read_tables(ReleaseKeys(find_home(home)).unlock)
    return signed.manifest.about, knowledge_of(tables)


def diff(old: PathLike, new: PathLike, *, home: PathLike | None = None) -> Diff:
    """Compares two of: a pack, a source folder, a mind.

    Against a pack that it has imported, a mind stands for its copies of that pack's records. Against any other, it
    stands for what it would export.
    """
    packs = [None if _is_mind(Path(side)) else _read_pack(Path(side), home) for side in (old, new)]
    name = next((pack[0].name for pack in packs if pack), "")
    (old_title, before), (new_title, after) = (
        (f"{pack[0].name} {pack[0].version}", pack[1]) if pack else ("the mind", _read_mind(side, name, home))
        for side, pack in zip((old, new), packs, strict=True)
    )
    return Diff(old_title, new_title, diff_knowledge(before, after))


def _is_mind(path: Path) -> bool:
    return path.is_dir() and not (path / MANIFEST_FILE).exists()


def _read_mind(path: PathLike, pack: str, home: PathLike | None) -> Knowledge:
    def plan(transaction: Transaction) -> Knowledge:
        knowledge = transaction.workspace.knowledge()
        if pack not in transaction.workspace.ledger.packs:
            return select(knowledge)[0]
        return {
            kind: [
                kind.with_id(record, record.id.removeprefix(f"{pack}:"))
                for record in records
                if comes_from(record, pack)
            ]
            for kind, records in knowledge.items()
        }

    folder = MindFolder.find(path)
    folder.require()
    return transact(folder, lambda: Transaction(folder, "", home), plan, write=False)
