"""OSV and NVD records, reduced to the little that a pattern needs."""

import re
from collections.abc import Iterable
from typing import Annotated

import msgspec
from msgspec import Meta, Raw, Struct

from mindpack.library import stacks
from mindpack.library.build.wording import clip, search_line

WITHDRAWN = "withdrawn"
DUPLICATE = "duplicate"
MALWARE = "malware notice"
UNCLASSIFIED = "no weakness class"

_RATINGS = {"low": 1, "moderate": 2, "medium": 2, "high": 3, "critical": 4}
_CWE = re.compile(r"\s*CWE-0*([0-9]{1,6})\s*", re.IGNORECASE)
_CVE = re.compile(r"CVE-[0-9]{4}-[0-9]{4,12}")
_WITHDRAWN = re.compile(r"\W*(withdrawn\b|rejected reason|reject \*\*)", re.IGNORECASE)
_DUPLICATE = re.compile(r"\W*duplicate advisory", re.IGNORECASE)
_MALWARE = re.compile(r"^(malicious (package|code)|(embedded )?malware) in\b|\bis malware\b", re.IGNORECASE)
_MOST_CLASSES = 6
_SUMMARY_CHARS = 160

_Id = Annotated[str, Meta(pattern=r"\A\s*[A-Za-z0-9][A-Za-z0-9:._-]{0,99}\s*\Z")]


class Advisory(Struct, frozen=True, gc=False):
    id: str
    #: Its CVE id, if it has one. Records that share it describe one flaw.
    cve: str
    summary: str
    #: The words that search finds it by.
    terms: str
    classes: tuple[int, ...]
    package: str
    language: str
    framework: str
    #: From 1, low, to 4, critical. 0 is unrated.
    rating: int
    published: str
    modified: str
    #: Why it teaches nothing, if so.
    unfit: str


class _Package(Struct):
    ecosystem: str = ""
    name: str = ""


class _Affected(Struct):
    package: _Package | None = None


class _Specific(Struct):
    cwe_ids: list[str] | None = None
    severity: object = None


class _Osv(Struct):
    id: _Id
    summary: str | None = None
    details: str | None = None
    aliases: list[str] | None = None
    published: str | None = None
    modified: str | None = None
    withdrawn: str | None = None
    affected: list[_Affected] | None = None
    database_specific: _Specific | None = None


class _Text(Struct):
    value: str
    lang: str = "en"


class _Weakness(Struct):
    description: list[_Text] = []


class _Rated(Struct, rename="camel"):
    base_severity: str = ""


class _Metric(_Rated, rename="camel"):
    cvss_data: _Rated | None = None


class _Match(Struct):
    criteria: str = ""
    vulnerable: bool = True


class _Node(Struct, rename="camel"):
    cpe_match: list[_Match] = []


class _Configuration(Struct):
    nodes: list[_Node] = []


class _Cve(Struct, rename="camel"):
    id: _Id
    descriptions: list[_Text] = []
    published: str = ""
    last_modified: str = ""
    vuln_status: str = ""
    weaknesses: list[_Weakness] = []
    metrics: dict[str, list[_Metric]] = {}
    configurations: list[_Configuration] = []


class _Nvd(Struct):
    cve: _Cve


class _Response(Struct):
    """NVD's API wraps its records in one list, and OSV's in the other."""

    vulnerabilities: list[Raw] | None = None
    vulns: list[Raw] | None = None


_DOCUMENT = msgspec.json.Decoder(list[Raw] | _Response)
_OSV = msgspec.json.Decoder(_Osv)
_NVD = msgspec.json.Decoder(_Nvd)


def records_in(document: bytes) -> list[Raw] | None:
    """The records of a list or of an API's response. None means that the document is itself one record."""
    found = _DOCUMENT.decode(document)
    if isinstance(found, list):
        return found
    return found.vulns if found.vulnerabilities is None else found.vulnerabilities


def from_osv(data: bytes | Raw) -> Advisory:
    record = _OSV.decode(data)
    specific = record.database_specific or _Specific()
    packages = [affected.package for affected in (record.affected or ())[:50] if affected.package]
    names = list(dict.fromkeys(package.name for package in packages))
    language = stacks.language_of_ecosystem(packages[0].ecosystem) if packages else ""
    summary, details = record.summary or "", record.details or ""
    classes = _classes(specific.cwe_ids or ())
    ids = [name.strip().upper() for name in (record.id, *sorted(record.aliases or ()))]
    return Advisory(
        id=record.id.strip(),
        cve=next(filter(_CVE.fullmatch, ids), ""),
        summary=clip(summary or details, _SUMMARY_CHARS),
        terms=search_line(summary, details),
        classes=classes,
        package=clip(names[0], 80) if names else "",
        language=language,
        framework=stacks.framework_of_packages(names[:1], language),
        rating=_RATINGS.get(str(specific.severity).strip().lower(), 0),
        published=(record.published or "")[:10],
        modified=(record.modified or "")[:40],
        unfit=_unfit(ids[0], summary, classes, withdrawn=bool(record.withdrawn)),
    )


def from_nvd(data: bytes | Raw) -> Advisory:
    record = _NVD.decode(data).cve
    text = next((text.value for text in record.descriptions if text.lang.lower().startswith("en")), "")
    classes = _classes(text.value for weakness in record.weaknesses for text in weakness.description)
    matches = (match for group in record.configurations for node in group.nodes for match in node.cpe_match)
    # A CPE name reads cpe:2.3:part:vendor:product:version:update:edition:language:sw_edition:target_sw:...
    cpe = next((match.criteria for match in matches if match.vulnerable), "")[:500].split(":") + [""] * 11
    product, platform = cpe[4], stacks.stack_name(cpe[10])
    framework = platform if platform in stacks.FRAMEWORKS else stacks.framework_of_packages([product], "")
    language = platform if platform in stacks.LANGUAGES else ""
    # The newest version of CVSS sorts last.
    metrics = [metric for _, listed in sorted(record.metrics.items(), reverse=True) for metric in listed]
    labels = (metric.base_severity or (metric.cvss_data or metric).base_severity for metric in metrics)
    name = record.id.strip().upper()
    return Advisory(
        id=name,
        cve=name if _CVE.fullmatch(name) else "",
        summary=clip(text, _SUMMARY_CHARS),
        terms=search_line("", text),
        classes=classes,
        package=clip(product.replace("\\", "").replace("_", " "), 80),
        language=language or (stacks.FRAMEWORKS[framework].language if framework else ""),
        framework=framework,
        rating=_RATINGS.get(next(filter(None, labels), "").lower(), 0),
        published=record.published[:10],
        modified=record.last_modified[:40],
        unfit=_unfit(name, text, classes, withdrawn=record.vuln_status.lower() == "rejected"),
    )


def _classes(labels: Iterable[str]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(int(match[1]) for match in map(_CWE.fullmatch, labels) if match))[:_MOST_CLASSES]


def _unfit(name: str, summary: str, classes: tuple[int, ...], *, withdrawn: bool) -> str:
    summary = summary[:500]
    if withdrawn or _WITHDRAWN.match(summary):
        return WITHDRAWN
    if _DUPLICATE.match(summary):
        return DUPLICATE
    if name.startswith("MAL-") or 506 in classes or _MALWARE.search(summary):
        return MALWARE
    return "" if classes else UNCLASSIFIED
