"""Packing what a mind has learned."""

from collections import Counter

from msgspec.structs import replace

from mindpack.context import Context
from mindpack.errors import InputError
from mindpack.files import PathLike
from mindpack.pack.manifest import About
from mindpack.packing.selection import REASONS, select
from mindpack.packing.write import Sealing, Written, write_pack
from mindpack.records.kinds import kinds_named
from mindpack.several import Several, several


def export(
    context: Context,
    name: str,
    version: str,
    output: PathLike | None,
    only: Several[str] | None,
    tags: Several[str],
    include_inherited: bool,
    min_confidence: float,
    description: str,
    label: str,
    license: str,
    credits: Several[str],
    sealing: Sealing,
) -> Written:
    about = About(name, version, description, label, license, several(credits)).checked()
    knowledge, left_out = select(
        context.read(lambda transaction: transaction.workspace.knowledge(kinds_named(only))),
        tags=several(tags),
        include_inherited=include_inherited,
        min_confidence=min_confidence,
    )
    if not any(knowledge.values()):
        reasons = Counter(record.reason for record in left_out)
        why = "; ".join(f"{count:,} {REASONS[reason]}" for reason, count in reasons.items())
        raise InputError(
            f"There is nothing to export from {context.folder.path}.",
            f"Left out: {why}." if why else "Teach it with `mindpack add` or `mindpack ingest`.",
            left_out=left_out,
        )
    return replace(write_pack(about, knowledge, output, sealing, context.home, context.clock), left_out=left_out)
