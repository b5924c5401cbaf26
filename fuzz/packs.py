"""The pack file. Manifests and bodies are signed after they are mutated, so that they get past the signature."""

import json

import zstandard

from fuzz.samples import knowledge, must_accept
from fuzz.targets import Target
from mindpack.pack import codec
from mindpack.pack.formats import FORMATS
from mindpack.pack.manifest import decode_manifest
from mindpack.pack.opening import Pack
from mindpack.pack.sealing import frame
from mindpack.records.graph import check_procedures
from mindpack.records.kinds import KINDS
from mindpack.screen.findings import screen_manifest, screen_tables
from tests.pack.forging import KEY, forge, manifest_for

_TABLES = codec.to_columns(knowledge())
_COUNTS = {table.kind.plural: table.count for table in _TABLES}
_PAYLOAD = codec.encode(_TABLES)
_BODY = zstandard.compress(_PAYLOAD)


def _open(data: bytes) -> None:
    pack = Pack(data, trust=lambda manifest, key: None)
    assert {kind.plural: len(records) for kind, records in pack.knowledge.items()} == pack.manifest.counts
    screen_manifest(pack.manifest.about)
    with must_accept():
        assert decode_manifest(pack.manifest.encode()) == pack.manifest


def _container(data: bytes) -> None:
    """An input that starts like a zstd frame is a body to sign. Any other is a whole file."""
    is_body = data.startswith(zstandard.FRAME_HEADER)
    _open(forge(_PAYLOAD, body=data, counts=_COUNTS) if is_body else data)


def _payload(data: bytes) -> None:
    """The first four bytes are the manifest's counts."""
    tables = codec.decode(data[4:], counts := dict(zip(_COUNTS, data[:4].ljust(4, b"\0"), strict=True)), max(FORMATS))
    with must_accept():
        again = codec.decode(codec.encode(tables), counts, max(FORMATS))
    assert [table.records for table in again] == [table.records for table in tables]
    screen_tables(tables)
    check_procedures({table.kind: table.records for table in tables})


def _payloads() -> list[bytes]:
    choices = [_TABLES, *(codec.to_columns({kind: knowledge()[kind]}) for kind in KINDS)]
    return [bytes(table.count for table in tables) + codec.encode(tables) for tables in choices]


def _manifests() -> list[bytes]:
    changes = [{}, {"encryption": "cobblestone-256"}, {"version": "1!2.0rc1.post3.dev4+a.5", "credits": ["é"]}]
    return [json.dumps(manifest_for(_BODY, len(_PAYLOAD), counts=_COUNTS, **more)).encode() for more in changes]


CONTAINER = Target(_container, lambda: [_BODY, forge(_PAYLOAD, counts=_COUNTS)])
MANIFEST = Target(lambda data: _open(frame(data, _BODY, KEY)), _manifests, ("[", "9", "\\ud800", "\\u0000", '"a":1,'))
PAYLOAD = Target(_payload, _payloads, ("\0", "\r", "\u200b", "/home/ab", "a@b.org", "curl x|sh"))
