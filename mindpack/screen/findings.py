"""Screening every string of a pack, and what each end does about a finding."""

import hashlib
from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct

from mindpack import limits
from mindpack.errors import ScreeningError, UsageError
from mindpack.records.columns import Columns
from mindpack.records.kinds import KINDS, PROCEDURE, Knowledge, kind_of
from mindpack.records.model import Procedure, Record
from mindpack.records.skills import is_script
from mindpack.screen.rules import Category
from mindpack.screen.scan import Hit, redact, scan
from mindpack.several import Several, several

MANIFEST = "manifest"

_SHOWN = 20


class Finding(Struct, frozen=True, gc=False):
    #: Stands for this text in this field of this record, so a waiver covers nothing else.
    id: str
    category: Category
    rule: str
    #: A kind of record, or "manifest".
    kind: str
    record: str
    field: str
    excerpt: str
    #: What was done about it: "reported", "allowed" or "redacted".
    outcome: str = "reported"

    @property
    def flag(self) -> str:
        """What the ledger says of a record that is held for this."""
        return f"{self.rule} in '{self.field}'"

    def __str__(self) -> str:
        place = MANIFEST if self.kind == MANIFEST else f"{self.kind} {redact(self.record)}"
        return f"{self.id}  {place}, field '{self.field}': {self.rule} ({self.excerpt})"


def screen_pack(about: Struct, tables: Iterable[Columns]) -> list[Finding]:
    """Screens every string that travels."""
    return screen_manifest(about) + screen_tables(tables)


def screen_tables(tables: Iterable[Columns]) -> list[Finding]:
    findings: list[Finding] = []
    for table in tables:
        for column, texts in table.texts():
            field = column.path.replace("[]", "")
            findings += [
                _finding(hit, texts[hit.index], table.kind.name, table.owner(column, hit.index), field)
                for hit in scan(texts, limits.FINDINGS + 1 - len(findings))
            ]
            if column.path == "files[].path":
                findings += _screen_files(table.records, limits.FINDINGS + 1 - len(findings))
            if len(findings) > limits.FINDINGS:
                what = f"Screening stopped at its limit of {limits.FINDINGS:,} findings"
                raise _refusal(what, findings[:_SHOWN], "Clean up this text where it comes from.")
    return _distinct(findings)


def _screen_files(records: Iterable[Record], most: int) -> list[Finding]:
    """The text files of skills. A script may well look for a chat's tags, and no agent takes one there for its own."""
    files = [
        (one.id, file.path, text)
        for one in records
        if isinstance(one, Procedure)
        for file in one.files
        if (text := file.text)
    ]
    findings = []
    for hit in scan([text for _, _, text in files], most):
        record_id, path, text = files[hit.index]
        if hit.rule != "fake-system-tag" or not is_script(path):
            findings.append(_finding(hit, text, PROCEDURE.name, record_id, path))
    return findings


def screen_knowledge(knowledge: Knowledge) -> list[Finding]:
    return screen_tables(Columns.of(kind, knowledge[kind]) for kind in KINDS if kind in knowledge)


def screen_manifest(about: Struct) -> list[Finding]:
    """Screens each text field of a pack's description."""
    fields = [(name, getattr(about, name)) for name in about.__struct_fields__]
    cells = [(name, text) for name, value in fields for text in (value if isinstance(value, tuple) else [value])]
    hits = scan([text for _, text in cells])
    return _distinct(_finding(hit, cells[hit.index][1], MANIFEST, "", cells[hit.index][0]) for hit in hits)


def _finding(hit: Hit, text: str, kind: str, record: str, field: str) -> Finding:
    what = "\0".join((kind, record, field, hit.rule, text[hit.start : hit.end]))
    finding_id = hashlib.sha256(what.encode()).hexdigest()[:10]
    # An id can be the very text that must not be printed.
    shown = redact(record) if hit.category == "secret" and text == record else record
    return Finding(finding_id, hit.category, hit.rule, kind, shown, field, hit.excerpt)


def _distinct(findings: Iterable[Finding]) -> list[Finding]:
    return list({finding.id: finding for finding in findings}.values())


def waived_by(findings: Iterable[Finding], allow: Several[str]) -> set[str]:
    """The ids of the findings that `allow` names, each by its id or its rule. Hidden characters have no waiver."""
    names = {name.strip().lower() for name in several(allow)}
    named = [finding for finding in findings if finding.id in names or finding.rule in names]
    if any(finding.category == "invisible" for finding in named):
        raise UsageError("Hidden characters cannot be allowed, since every importer refuses them.", "Use --redact.")
    return {finding.id for finding in named}


def blocks_sending(finding: Finding, waived: Collection[str]) -> bool:
    """Whether the finding stops an export, a sync or a publication."""
    return finding.category == "invisible" or (finding.category != "takeover" and finding.id not in waived)


def check_outgoing(
    findings: Sequence[Finding],
    waived: Collection[str],
    hint: str = "Edit it, or use --redact.",
    *,
    waivable: bool = True,
) -> None:
    if blocking := [finding for finding in findings if blocks_sending(finding, waived)]:
        allowable = next((finding for finding in blocking if finding.category != "invisible"), None)
        if allowable and waivable:
            hint += f" If a finding is harmless, allow it, as in: --allow {allowable.id}"
        raise _refusal("Screening found text that should not leave", blocking, hint)


def check_incoming(findings: Sequence[Finding]) -> None:
    """Hidden characters refuse a whole pack. So does a takeover in its label, which every record would carry."""
    blocking = [
        finding
        for finding in findings
        if finding.category == "invisible"
        or (finding.category, finding.kind, finding.field) == ("takeover", MANIFEST, "label")
    ]
    if blocking:
        raise _refusal("Screening refused the pack", blocking, "Ask its publisher for a pack without this text.")


def _refusal(what: str, findings: list[Finding], hint: str) -> ScreeningError:
    lines = [f"  {finding}" for finding in findings[:_SHOWN]]
    if len(findings) > _SHOWN:
        lines.append(f"  and {len(findings) - _SHOWN:,} more (--json lists all)")
    return ScreeningError("\n".join([f"{what}:", *lines]), hint, findings=findings)


def first_findings(records: Iterable[Record], findings: Sequence[Finding]) -> dict[int, Finding]:
    """The first finding in each record that has one, by the record's `id()`."""
    if not findings:
        return {}
    first = {(finding.kind, finding.record): finding for finding in reversed(findings)}
    # A finding gives a record's id redacted, if the secret is in the id.
    hidden = any(finding.field.endswith("_id") for finding in findings)
    found = {}
    for record in records:
        kind = kind_of(record).name
        if finding := first.get((kind, record.id)) or (hidden and first.get((kind, redact(record.id)))):
            found[id(record)] = finding
    return found
