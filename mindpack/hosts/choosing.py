"""Which records may be written for a host at all: those that may leave the mind, once each, and screened."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from mindpack.hosts.entries import ranked
from mindpack.records.kinds import KINDS, kind_of
from mindpack.records.model import Procedure, Record
from mindpack.screen import scan
from mindpack.screen.findings import Finding, blocks_sending, check_outgoing, screen_knowledge, waived_by
from mindpack.state.workspace import Workspace

#: Only the best records are screened and laid out, so that a sync takes little longer than reading the mind.
_POOL = 3000
_POOL_OF_PROCEDURES = 200


class Skipped(Struct, frozen=True):
    kind: str
    id: str
    reason: str


def candidates(workspace: Workspace) -> tuple[list[Record], list[str]]:
    """The mind's records that may be synced, and a reason for each one that may not."""
    records, reasons = [], list[str]()
    for kind in KINDS:
        for record in workspace.table(kind).records():
            if reason := record.stays_home:
                reasons.append(reason)
            else:
                records.append(record.in_effect())
    return records, reasons


def published(workspace: Workspace, only: Mapping[str, Sequence[str]] | None = None) -> tuple[list[Record], list[str]]:
    """The installed packs' records as they were published. Nothing of this mind shows in them or their order.

    `only` names the packs to take, each with its kinds. No kinds means all.
    """
    records, reasons = [], []
    for name, installed in sorted(workspace.ledger.packs.items()):
        if only is not None and name not in only:
            continue
        release, scope = installed.release, only[name] if only else ()
        for kind in KINDS:
            base = workspace.base(release, kind) if not scope or kind.plural in scope else {}
            if release.licensed:
                reasons += ["licensed"] * len(base)
                continue
            records += [release.inherited(kind, base[original_id]) for original_id in sorted(base)]
    return records, reasons


class Choice:
    """`records` are the best of `total`, ranked. `screen` must be called before they are written anywhere."""

    def __init__(self, everything: Sequence[Record], left_out: Counter[str], *, packs_only: bool, most: int) -> None:
        self.everything, self.left_out = everything, left_out
        self.skipped: list[Skipped] = []
        #: The ids of the findings that `screen` redacted.
        self.redacted: set[str] = set()
        self._packs_only = packs_only
        self._findings: list[Finding] = []
        self._waived: Collection[str] = ()
        order = ranked(everything)
        cut = max(most, _POOL)
        pool = order[:cut] + [record for record in order[cut:] if type(record) is Procedure][:_POOL_OF_PROCEDURES]
        distinct: dict[Any, Record] = {}
        for record in pool:
            distinct.setdefault((type(record), kind_of(record).content(record)), record)
        self.records = list(distinct.values())
        self.total = len(order) - len(pool) + len(distinct)

    def screen(
        self,
        waivers: Collection[str],
        *,
        allow: Iterable[str] = (),
        redact: bool = False,
        redacted: Collection[str] = (),
        strict: bool = False,
    ) -> set[str]:
        """Redacts or skips flagged records or, if `strict`, leaves them for `check`. Returns the new waivers.

        Without `redact`, a record is still redacted if all its findings are among those `redacted` before.
        Packs alone must come out the same for everyone, so there no waiver counts and any finding skips a record.
        """
        findings = screen_knowledge({k: [r for r in self.records if type(r) is k.type] for k in KINDS})
        allowed = set() if self._packs_only else waived_by(findings, allow)
        self._waived = () if self._packs_only else {*waivers, *allowed}
        blocking = [finding for finding in findings if self._packs_only or blocks_sending(finding, self._waived)]
        flagged = _Flagged([f for f in blocking if self._packs_only or not (redact or f.id in redacted)])
        cleaned = [finding for finding in blocking if (finding.kind, finding.record) not in flagged.first]
        self.redacted = {finding.id for finding in cleaned}
        outcomes = dict.fromkeys(self._waived, "allowed") | dict.fromkeys(self.redacted, "redacted")
        if cleaned:
            dirty = _Flagged(cleaned)
            self.records = [scan.redacted(record) if dirty.of(record) else record for record in self.records]
        if self._packs_only or not strict:
            self.skipped = [Skipped(f.kind, f.record, f"{f.rule} in '{f.field}'") for f in flagged.first.values()]
            self.records = [record for record in self.records if not flagged.of(record)]
            self.total -= len(self.skipped)
        self._findings = [replace(finding, outcome=outcomes.get(finding.id, "reported")) for finding in findings]
        return allowed

    def findings_in(self, records: Iterable[Record]) -> list[Finding]:
        flagged = _Flagged(self._findings)
        owners = {(found.kind, found.record) for found in map(flagged.of, records) if found}
        return [finding for finding in self._findings if (finding.kind, finding.record) in owners]

    def check(self, written: Iterable[Record]) -> None:
        check_outgoing(
            [finding for finding in self.findings_in(written) if finding.outcome != "redacted"], self._waived
        )


class _Flagged:
    """The first finding in each record."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        self.first: dict[tuple[str, str], Finding] = {}
        for finding in findings:
            self.first.setdefault((finding.kind, finding.record), finding)
        # A finding gives a record's id redacted, if the secret is in the id.
        self._hidden_ids = any(finding.field.endswith("_id") for finding in findings)

    def of(self, record: Record) -> Finding | None:
        kind = kind_of(record).name
        found = self.first.get((kind, record.id))
        return found or (self.first.get((kind, scan.redact(record.id))) if self._hidden_ids else None)
