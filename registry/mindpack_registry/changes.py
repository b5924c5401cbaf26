"""What changed between two releases: in the pack's own details, in its documents' outlines, and in each record."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import msgspec
from msgspec import Struct

from mindpack.merge.following import follow
from mindpack.pack.manifest import Manifest
from mindpack.records.kinds import KINDS, RULE, Kind, kind_of
from mindpack.records.model import File, Procedure, Record, Rule
from mindpack.records.skills import runnable
from mindpack.records.text import field_text
from mindpack.signing.keys import PublicKey
from mindpack.text.display import as_title
from mindpack_registry.catalog import Stored
from mindpack_registry.contents import Opened, source_of

#: A label, the text before and the text after. A side that has none is empty.
Field = tuple[str, str, str]

#: A longer title is cut where it stands as a heading.
TITLE_CHARS = 300

_LIST_MARKER = re.compile(r"(?:^|\s)(?:[-+*]|\d{1,9}[.)])\s*\Z")


class Change(Struct, frozen=True):
    """It names what changed and holds none of it, so it can be kept when the packs are not."""

    change: Literal["added", "removed", "changed"]
    #: None for a document, whose path is then its id.
    kind: Kind | None
    old_id: str
    new_id: str


def label_of(field: str) -> str:
    return {"cwe": "CWE", "references": "Sources", "write_up": "Write-up"}.get(
        field, field.replace("_", " ").capitalize()
    )


def changes_between(old: Opened, new: Opened) -> list[Change]:
    found: list[Change] = []
    for kind in KINDS:
        before, after = old.by_id[kind], new.by_id[kind]
        earlier = _earlier_ids(before, after)
        if kind is RULE:
            found += _rearranged(old, new, earlier)
        for new_id, record in after.items():
            if new_id not in earlier:
                found.append(Change("added", kind, "", new_id))
            elif kind.content(before[earlier[new_id]]) != kind.content(record):
                found.append(Change("changed", kind, earlier[new_id], new_id))
        continued = set(earlier.values())
        found += [Change("removed", kind, old_id, "") for old_id in before if old_id not in continued]
    return found


def _earlier_ids(before: Mapping[str, Record], after: Mapping[str, Record]) -> dict[str, str]:
    """By its new id, the old id of each record that goes on. One that is left with the same id was rewritten."""
    ids = follow(before, after).ids
    earlier = {new_id: old_id for old_id, new_id in ids.items()}
    return earlier | {key: key for key in after if key in before and key not in ids and key not in earlier}


def _rearranged(old: Opened, new: Opened, earlier: Mapping[str, str]) -> Iterator[Change]:
    """The documents that changed between their rules: in a heading, a comment, the front matter or the order."""
    kept = {old_id: old_id for old_id in earlier.values()}
    for path in sorted(old.documents.keys() | new.documents.keys()):
        before, after = old.documents.get(path, []), new.documents.get(path, [])
        reframed = before and after and _frame(before) != _frame(after)
        if reframed or _outline(before, kept) != _outline(after, earlier):
            yield Change("changed" if before and after else "added" if after else "removed", None, path, path)


def _frame(rules: Sequence[Rule]) -> list[str]:
    return [text.strip() for rule in rules for text in rule.frame if text.strip()]


def _outline(rules: Sequence[Rule], ids: Mapping[str, str]) -> list[tuple[str, list[str]]]:
    return [(ids[rule.id], _above(rule)) for rule in rules if rule.id in ids]


def _above(record: Record) -> list[str]:
    """What an agent reads above the record's own text, but for a list's marker."""
    return [text.strip() for text in (*record.headings, _LIST_MARKER.sub("", record.lead)) if text.strip()]


def document_fields(old: Opened, new: Opened, path: str) -> Iterator[Field]:
    yield "Text", source_of(old.documents.get(path, [])), source_of(new.documents.get(path, []))


def record_fields(before: Record | None, after: Record | None) -> Iterator[Field]:
    """Either side may be missing. Fields that are the same on both sides are among them."""
    record = after or before
    assert record is not None
    kind, paired = kind_of(record), before is not None and after is not None
    for name in kind.content_fields:
        if name == "files":
            yield from _file_fields(before, after)
        elif name != kind.headline_field or _titles_say_more(before, after):
            yield label_of(name), _text(before, name), _text(after, name)
    if not paired and isinstance(record, Rule):
        for label, texts in (("Under", _above(record)), ("Front matter and end", _frame([record]))):
            yield (label, "", "\n".join(texts)) if after else (label, "\n".join(texts), "")


def _titles_say_more(before: Record | None, after: Record | None) -> bool:
    """Whether they hold anything that a change's heading and its text do not. A Markdown rule's ends as it begins."""
    if before and after:
        return len({side.headline.removesuffix(as_title(side.claim)) for side in (before, after)}) > 1
    return any(len(side.headline) > TITLE_CHARS for side in (before, after) if side)


def _text(record: Record | None, name: str) -> str:
    return field_text(name, getattr(record, name)) if record else ""


def _file_fields(*sides: Record | None) -> Iterator[Field]:
    old, new = (side if isinstance(side, Procedure) else Procedure(procedure_id="") for side in sides)
    yield "Can run, new or changed", "", "\n".join(runnable([new], [msgspec.structs.replace(old, name=new.name)]))
    before, after = ({file.path: file for file in skill.files} for skill in (old, new))
    for path in sorted(before.keys() | after.keys()):
        one, other = before.get(path), after.get(path)
        if one != other:
            yield path, _file_facts(one), _file_facts(other)
            yield "", (one and one.text) or "", (other and other.text) or ""


def _file_facts(file: File | None) -> str:
    if file is None:
        return ""
    facts = f"{len(file.content):,} bytes{', executable' if file.executable else ''}"
    return facts if file.text is not None else f"{facts}, binary, SHA-256 {hashlib.sha256(file.content).hexdigest()}"


def details(release: Stored, manifest: Manifest) -> dict[str, str]:
    """What a release says of itself, by label. All of it is open, in a licensed release too."""
    return {
        "Signed by": PublicKey.parse(release.signer).fingerprint,
        "Licence": manifest.license,
        "Access": "needs a licence" if manifest.licensed else "open",
        "Requires": "\n".join(manifest.requires),
        "Overrides": "\n".join(manifest.overrides),
        "From": manifest.label,
        "Source": manifest.source,
        "Description": manifest.description,
        "Credits": "\n".join(manifest.credits),
        "Readme": manifest.readme,
    }
