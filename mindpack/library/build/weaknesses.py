"""Weakness classes, from MITRE's CWE catalogue."""

import re
from collections.abc import Iterable, Mapping
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from msgspec import Struct
from msgspec.structs import replace

from mindpack.errors import InputError, LimitError
from mindpack.library.build.wording import cleaned, clip, opening

#: About ten times what the catalogue has.
MOST_ELEMENTS = 1_500_000
_HINT = "Give MITRE's catalogue, cwec_latest.xml.zip, or use --download."
_CITATION = re.compile(r"\s*\[REF-[0-9]+\]")
_COMMON_NAME = re.compile(r"\('([^']+)'\)$")
_CODING_PHASES = {"Implementation", "Architecture and Design"}
_EFFECT = {"High": 0, "Moderate": 1, "": 1, "Defense in Depth": 2}


class Weakness(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    title: str = ""
    description: str = ""
    root_cause: str = ""
    how_to_avoid: str = ""
    #: What else it is called.
    names: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    #: The one language that it can occur in, if there is only one.
    language: str = ""
    #: Further advice, by language or framework.
    advice: dict[str, str] = {}
    #: The catalogue's own examples, each a CVE id and a few words.
    examples: tuple[str, ...] = ()
    parent: int = 0
    #: Whether the catalogue rates it as highly likely to be exploited.
    likely: bool = False


class Catalogue(Struct, frozen=True):
    version: str
    classes: dict[int, Weakness]
    #: The entries that could not be read, each named.
    malformed: list[str]


class _Guarded(TreeBuilder):
    """Entities can be declared only in a DOCTYPE, and the catalogue has none."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name
        self._elements = 0

    def doctype(self, *_: object) -> None:
        raise InputError(f"{self._name} has a DOCTYPE, which could declare entities, so it was not read.", _HINT)

    def start(self, tag: str, attrs: dict[str, str], /) -> Element:
        self._elements += 1
        if self._elements > MOST_ELEMENTS:
            raise LimitError(f"{self._name} has more than the limit of {MOST_ELEMENTS:,} elements.", _HINT)
        return super().start(tag.rpartition("}")[2], attrs)


def read_catalogue(chunks: Iterable[bytes], name: str) -> Catalogue:
    """Reads XML that nobody has vouched for."""
    parser = XMLParser(target=_Guarded(name))
    try:
        for chunk in chunks:
            parser.feed(chunk)
        root = parser.close()
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"{name} is not valid XML: {error}.", _HINT) from None
    classes, malformed = {}, []
    for place, entry in enumerate(root.iterfind("Weaknesses/Weakness"), 1):
        number, weakness = _number(entry.get("ID")), _weakness(entry)
        if not (number and weakness.title and weakness.root_cause):
            malformed.append(f"{name}, weakness {place}: it needs an ID, a Name and a Description")
        elif entry.get("Status") != "Deprecated":
            classes[number] = weakness
    if not classes:
        raise InputError(f"{name} describes no weakness.", _HINT)
    return Catalogue(cleaned(clip(root.get("Version", ""), 20)), classes, malformed)


def _number(text: str | None) -> int:
    return int(text) if text and re.fullmatch(r"\s*[0-9]{1,6}\s*", text) else 0


def _text(element: Element | None, most: int) -> str:
    whole = "" if element is None else " ".join(" ".join(element.itertext()).split())
    return cleaned(opening(_CITATION.sub("", whole), most))


def _weakness(entry: Element) -> Weakness:
    name = cleaned(clip(entry.get("Name", ""), 200))
    common = _COMMON_NAME.search(name)
    parents = entry.findall("Related_Weaknesses/Related_Weakness[@Nature='ChildOf']")
    examples = [
        f"{_text(example.find('Reference'), 30)} {_text(example.find('Description'), 160)}"
        for example in entry.findall("Observed_Examples/Observed_Example")[:3]
    ]
    return Weakness(
        title=common[1] if common else name,
        description=_description(entry),
        root_cause=_text(entry.find("Description"), 500),
        how_to_avoid=_mitigations(entry),
        names=(name, *(_text(term, 80) for term in entry.findall("Alternate_Terms/Alternate_Term/Term")[:10])),
        examples=tuple(example for example in examples if example.startswith("CVE-")),
        parent=_number(parents[0].get("CWE_ID")) if parents else 0,
        likely=entry.findtext("Likelihood_Of_Exploit") == "High",
    )


def _description(entry: Element) -> str:
    impacts = dict.fromkeys(_text(impact, 80) for impact in entry.findall("Common_Consequences/*/Impact")[:12])
    named = [impact.lower().replace("dos: ", "") for impact in impacts if impact not in ("Other", "Varies by Context")]
    story = _text(entry.find("Extended_Description"), 320) or _text(entry.find("Common_Consequences/*/Note"), 320)
    return f"{story} Impact: {'; '.join(named[:4])}.".strip() if named else story


def _mitigations(entry: Element) -> str:
    """The start of the three that help a programmer most."""

    def rank(mitigation: Element) -> tuple[bool, int]:
        phases = {phase.text for phase in mitigation.iterfind("Phase")}
        return phases.isdisjoint(_CODING_PHASES), _EFFECT.get(mitigation.findtext("Effectiveness", ""), 3)

    best = sorted(entry.iterfind("Potential_Mitigations/Mitigation"), key=rank)[:3]
    texts = filter(None, (_text(mitigation.find("Description"), 260) for mitigation in best))
    return " ".join(dict.fromkeys(text if text.endswith(".") else f"{text.rstrip(':')}." for text in texts))


def described(catalogue: Mapping[int, Weakness], own: Mapping[int, Weakness]) -> dict[int, Weakness]:
    """The classes that have a fix, their own or an ancestor's. `own` wording goes before the catalogue's."""
    classes = dict(catalogue)
    for number, ours in own.items():
        theirs = catalogue.get(number, Weakness())
        classes[number] = replace(
            ours, names=ours.names + theirs.names, examples=theirs.examples, parent=theirs.parent, likely=theirs.likely
        )
    complete = {}
    for number, weakness in classes.items():
        line = _lineage(number, classes)
        if fix := next((ancestor.how_to_avoid for ancestor in line if ancestor.how_to_avoid), ""):
            complete[number] = replace(
                weakness,
                description=weakness.description or weakness.root_cause,
                how_to_avoid=fix,
                tags=next((ancestor.tags for ancestor in line if ancestor.tags), ()),
            )
    return complete


def _lineage(number: int, classes: Mapping[int, Weakness]) -> list[Weakness]:
    """The class and its nearest ancestors. Advice from further up is too general to help."""
    line: list[Weakness] = []
    while number in classes and len(line) < 3:
        line.append(classes[number])
        number = classes[number].parent
    return line
