"""Putting the curated core that ships with mindpack into a mind."""

from pathlib import Path

from msgspec.structs import replace

from mindpack.context import Context
from mindpack.library.triggers import read_triggers
from mindpack.merge.imports import Imported, Incoming
from mindpack.names import parse_version
from mindpack.pack.local import seal_locally
from mindpack.pack.manifest import About
from mindpack.pack.opening import Pack
from mindpack.records.kinds import WARNING, Knowledge
from mindpack.source.reader import read_folder, walk
from mindpack.source.toml import read_about
from mindpack.store.transaction import Transaction

LIBRARY_NAME = "mindpack/failure-modes"
CORE_FOLDER = Path(__file__).with_name("core")
CORE_LABEL = "shipped with mindpack"


def install_library(context: Context, strategy: str, dry_run: bool) -> "Imported":
    incoming = Incoming(_core_pack(), strategy=strategy)
    version = incoming.pack.manifest.version

    def plan(transaction: "Transaction") -> Imported:
        installed = transaction.workspace.ledger.packs.get(LIBRARY_NAME)
        if installed and parse_version(installed.release.version) > parse_version(version):
            have = installed.release
            return Imported(
                name=have.name,
                version=have.version,
                previous=have.version,
                origin=have.label,
                signer=have.signer,
                strategy=strategy,
                findings=[],
                notes=[f"The mind has a later version than the {version} that ships with mindpack, and keeps it."],
            )
        report = incoming.merge(transaction)
        transaction.log("import", f"installed {report.name} {report.version}")
        return report

    report, notes = context.change(plan, dry_run=dry_run, create=True)
    return replace(report, dry_run=dry_run, notes=report.notes + notes)


def read_core() -> tuple[About, Knowledge]:
    """An installed program's files are in no repository of their own, so git is not asked."""
    contents = read_folder(CORE_FOLDER, list(walk(CORE_FOLDER)))
    warnings = {warning.id: warning for warning in contents.knowledge[WARNING]}
    for warning_id, triggers in read_triggers().items():
        warnings[warning_id] = replace(warnings[warning_id], triggers=triggers)
    return read_about(contents.about, "The core"), {**contents.knowledge, WARNING: list(warnings.values())}


def _core_pack() -> Pack:
    """The shipped source as a pack, the same bytes every time. It is accepted as one of the program's own files."""
    about, knowledge = read_core()
    return seal_locally(replace(about, label=CORE_LABEL), knowledge, CORE_LABEL)
