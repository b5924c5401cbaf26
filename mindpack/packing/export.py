"""Packing what a mind has learned."""

from collections import Counter
from collections.abc import Iterable
from typing import Unpack

from msgspec.structs import replace

from mindpack.context import MindBase
from mindpack.errors import InputError
from mindpack.files import PathLike
from mindpack.pack.manifest import About
from mindpack.packing.selection import MIN_PROCEDURE_CONFIDENCE, REASONS, select
from mindpack.packing.write import Sealing, Written, write_pack
from mindpack.records.kinds import kinds_named


class Exporting(MindBase):
    def export(
        self,
        name: str,
        version: str,
        output: PathLike | None = None,
        *,
        only: str | Iterable[str] | None = None,
        tags: str | Iterable[str] = (),
        include_inherited: bool = False,
        min_confidence: float = MIN_PROCEDURE_CONFIDENCE,
        description: str = "",
        label: str = "",
        license: str = "",
        credits: Iterable[str] = (),
        **sealing: Unpack[Sealing],
    ) -> Written:
        """Writes the mind's portable knowledge as a signed pack. The result says what was left out, and why."""
        about = About(name, version, description, label, license, tuple(credits)).checked()
        knowledge, left_out = select(
            self._read(lambda transaction: transaction.workspace.knowledge(kinds_named(only))),
            tags=[tags] if isinstance(tags, str) else tags,
            include_inherited=include_inherited,
            min_confidence=min_confidence,
        )
        if not any(knowledge.values()):
            reasons = Counter(record.reason for record in left_out)
            why = "; ".join(f"{count:,} {REASONS[reason]}" for reason, count in reasons.items())
            raise InputError(
                f"There is nothing to export from {self.path}.",
                f"Left out: {why}." if why else "Teach it with `mindpack add` or `mindpack ingest`.",
                left_out=left_out,
            )
        return replace(write_pack(about, knowledge, output, sealing, self.home, self.clock), left_out=left_out)
