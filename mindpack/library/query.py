"""The failure-mode library in a mind: installing the core that ships with mindpack, and asking it."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from mindpack.errors import UsageError
from mindpack.recall.indexed import Indexed
from mindpack.records.model import Warning

if TYPE_CHECKING:
    from mindpack.merge.imports import Imported
    from mindpack.pack.opening import Pack
    from mindpack.store.transaction import Transaction

LIBRARY_NAME = "mindpack/failure-modes"
CORE_FOLDER = Path(__file__).with_name("core")
CORE_LABEL = "shipped with mindpack"
MOST_RESULTS = 100


class Library(Indexed):
    def failure_modes(
        self,
        text: str,
        limit: int = 5,
        *,
        task_type: str | None = None,
        language: str | None = None,
        framework: str | None = None,
        domain: str | None = None,
        pattern: str | None = None,
    ) -> list[Warning]:
        """The warnings that matter most for a task or a flaw, best first, or none if nothing fits.

        They come from the library and from the mind's other warnings, without their search terms. `pattern` names a
        technique, such as "retry", and counts as part of the text.
        """
        from mindpack.library.question import ask
        from mindpack.library.ranking import rank

        if not 1 <= limit <= MOST_RESULTS:
            raise UsageError(f"The limit is {limit}.", f"Ask for 1 to {MOST_RESULTS} failure modes.")
        question = ask(
            text, task_type=task_type, language=language, framework=framework, domain=domain, pattern=pattern
        )
        return rank(self._index.warning_search(), question, limit)

    def has_library(self) -> bool:
        """Whether the mind has inherited patterns with weakness classes, under whatever pack name."""
        hits = self._index.warning_search().warnings("CWE", weights={"tags": 1}, limit=MOST_RESULTS)
        return any(hit.record.inherited and hit.record.cwe for hit in hits)

    def install_library(self, *, strategy: str = "keep-local", dry_run: bool = False) -> "Imported":
        """Imports the curated core, with no network, key or trust. A later version in the mind stays as it is."""
        from mindpack.merge.imports import Imported, Incoming
        from mindpack.names import parse_version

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

        report = self._change(plan, dry_run=dry_run, create=True)
        report.dry_run = dry_run
        report.notes += [] if dry_run else self._after_change()
        return report


def _core_pack() -> "Pack":
    """The shipped source as a pack, the same bytes every time.

    Anyone can derive its key, so the signature proves nothing and the key is never stored or trusted. The pack is
    accepted because it was made here, in memory, from the program's own files.
    """
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    from mindpack.pack import codec
    from mindpack.pack.opening import Pack
    from mindpack.pack.sealing import seal
    from mindpack.signing.keys import SigningKey
    from mindpack.source.build import read_source

    about, knowledge = read_source(CORE_FOLDER)
    key = SigningKey(Ed25519PrivateKey.from_private_bytes(hashlib.sha256(CORE_LABEL.encode()).digest()))
    made = datetime(2027, 1, 1, tzinfo=UTC)
    _, data = seal(replace(about, label=CORE_LABEL), codec.to_columns(knowledge), key, made)
    return Pack(data, lambda manifest, signer: None)
