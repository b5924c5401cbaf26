"""An independent reader of .mindpack files, written from docs/format.md. It shares no code with mindpack.

    python read_pack.py URL NAMESPACE 'ssh-ed25519 AAAA...'

It downloads a pack, checks that this key signed it for this namespace, and prints its manifest and records as JSON.
It needs requests, cryptography, zstandard, msgpack and packaging. For a private registry, set MINDPACK_TOKEN.
"""

import base64
import hashlib
import json
import os
import re
import sys
import unicodedata
from datetime import datetime
from itertools import islice, pairwise

import msgpack
import requests
import zstandard
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from packaging.version import Version

KIB, MIB = 1024, 1024 * 1024
PART = r"[a-z0-9]([a-z0-9-]{0,62}[a-z0-9])?"


def fields(names, **lists):
    """Maps a field to None if it has one value, to {} if it is a list of texts, or to the fields of its items."""
    return {name.rstrip("*"): lists.get(name[:-1], {}) if name.endswith("*") else None for name in names.split()}


COMMON = " domain_tags* paths* languages* frameworks* references*"
TRANSITION = fields("to when exact")
STEP = fields("order action rationale common_mistakes* name transitions*", transitions=TRANSITION)
KINDS = {
    "rules": fields("rule_id title statement rationale" + COMMON),
    "warnings": fields(
        "warning_id title description root_cause how_to_avoid severity task_types* cwe* frequency search_terms*"
        + COMMON
    ),
    "procedures": fields(
        "procedure_id name task_type description steps* invariants* transitions*" + COMMON,
        steps=STEP,
        transitions=TRANSITION,
    ),
    "doubts": fields("cluster_id topic questions* remediation" + COMMON),
}
ADDED = fields("activation when* document headings* place lead frame*")
TRIGGER = fields("on paths* match unless fires* quiet*")
FORMATS = {
    1: KINDS,
    2: {
        "rules": KINDS["rules"] | ADDED,
        "warnings": KINDS["warnings"] | ADDED | fields("write_up triggers*", triggers=TRIGGER),
        "procedures": KINDS["procedures"] | ADDED | fields("files*", files=fields("path content executable")),
        "doubts": KINDS["doubts"] | ADDED,
    },
}
#: The default of each field that is not text, and whether a value is valid.
NUMBER, FLAG = (0, lambda value: 0 <= value < 2**31), (False, lambda value: True)
SCALARS = {"order": NUMBER, "place": NUMBER, "exact": FLAG, "executable": FLAG}
SCALARS |= {"severity": (3, lambda value: 1 <= value <= 5), "content": (b"", lambda value: len(value) <= 8 * MIB)}
BAD_PART = re.compile(
    r"""(?i)^$|[<>:"|?*\\]|[. ]$|^\.git$|^git~\d|\.mindpack-(new|old)$"""
    r"|^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)"
)
LENGTH = (0, lambda value: 0 <= value <= 10_000)


class RefusedError(Exception):
    """Names the step of the format's "Opening" that failed."""


def require(holds, step):
    if not holds:
        raise RefusedError(step)


def download(url, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    with requests.get(url, headers=headers, stream=True, timeout=30) as response:
        response.raise_for_status()
        data = bytearray()
        for chunk in response.iter_content(64 * KIB):
            data += chunk
            require(len(data) <= 64 * MIB, "size")
    return bytes(data)


def read_pack(data, namespace, trusted_key):
    """The manifest, and the records by kind."""
    require(len(data) <= 64 * MIB, "size")
    manifest_bytes, rest = take_frame(data, 0x184D2A50)
    signature, body = take_frame(rest, 0x184D2A51)
    require(len(manifest_bytes) <= 256 * KIB, "framing")
    key_blob = signer_of(manifest_bytes, signature)
    manifest = parse_manifest(manifest_bytes)
    key = ["ssh-ed25519", base64.b64encode(key_blob).decode()]
    require(manifest["name"].split("/")[0] == namespace and trusted_key.split()[:2] == key, "trust")
    payload = manifest["payload"]
    require((len(body), hashlib.sha256(body).hexdigest()) == (payload["size"], payload["sha256"]), "hash")
    return manifest, decode(decompress(body, payload["unpacked_size"]), manifest["counts"], FORMATS[manifest["format"]])


def take_frame(data, magic):
    end = 8 + int.from_bytes(data[4:8], "little")
    require(data[:4] == magic.to_bytes(4, "little") and end <= len(data), "framing")
    return data[8:end], data[end:]


def strings(*parts):
    return b"".join(len(part).to_bytes(4, "big") + part for part in parts)


def signer_of(message, armoured):
    """The key blob. There is one valid encoding, so this picks out the key and signature, and builds the rest anew."""
    try:
        blob = base64.b64decode(b"".join(armoured.split(b"\n")[1:-2]))
        key, signature = blob[33:65], blob[-64:]
        signed = b"SSHSIG" + strings(b"mindpack", b"", b"sha512", hashlib.sha512(message).digest())
        Ed25519PublicKey.from_public_bytes(key).verify(signature, signed)
    except (ValueError, InvalidSignature):
        raise RefusedError("signature") from None
    key_blob = strings(b"ssh-ed25519", key)
    parts = strings(key_blob, b"mindpack", b"", b"sha512", strings(b"ssh-ed25519", signature))
    lines = re.findall(b".{1,70}", base64.b64encode(b"SSHSIG\0\0\0\1" + parts))
    expected = [b"-----BEGIN SSH SIGNATURE-----", *lines, b"-----END SSH SIGNATURE-----", b""]
    require(armoured == b"\n".join(expected), "signature")
    return key_blob


def parse_manifest(data):
    def unique(pairs):
        require(len(dict(pairs)) == len(pairs), "manifest")
        return dict(pairs)

    try:
        found = json.loads(data.decode(), object_pairs_hook=unique)
        require(found["format"] <= max(FORMATS), "format: upgrade this reader")
        texts = ["name", "version", "description", "license", "label", "time"]
        texts += [key for key in ("source", "readme") if key in found and found["format"] > 1]
        lists = ["credits", *(key for key in ("requires", "overrides") if key in found and found["format"] > 1)]
        counts, payload, label = found["counts"], found["payload"], found["label"]
        numbers = [found["format"], *counts.values(), payload["size"], payload["unpacked_size"]]
        checks = [
            found.keys() == {"format", "counts", "payload", *texts, *lists} and found["format"] in FORMATS,
            counts.keys() == KINDS.keys() and payload.keys() == {"sha256", "size", "unpacked_size"},
            all(type(number) is int and number >= 0 for number in numbers),
            all(map(is_text, map(found.get, texts))),
            all(type(found[key]) is list and all(map(is_text, found[key])) for key in lists),
            re.fullmatch(f"{PART}/{PART}", found["name"]),
            str(Version(found["version"])) == found["version"] and len(found["version"]) <= 64,
            0 < len(label) <= 200 and label == " ".join(label.split()),
            datetime.strptime(found["time"], "%Y-%m-%dT%H:%M:%SZ").isoformat() + "Z" == found["time"],
            sum(counts.values()) <= 250_000 and payload["unpacked_size"] <= 256 * MIB,
        ]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise RefusedError("manifest") from None
    require(all(checks), "manifest")
    return found


def is_text(value):
    return type(value) is str and len(value.encode()) <= 64 * KIB


def decompress(body, size):
    try:
        frame = zstandard.get_frame_parameters(body)
        require(body[:4] == (0xFD2FB528).to_bytes(4, "little") and not frame.dict_id, "decompression")
        require(0 < frame.content_size == size and frame.window_size <= 8 * MIB, "decompression")
        return zstandard.ZstdDecompressor().decompress(body, allow_extra_data=False)
    except zstandard.ZstdError:
        raise RefusedError("decompression") from None


def decode(payload, counts, kinds):
    """Reads value by value, each against a length that is already known, so a small file can't claim much memory."""
    stream = msgpack.Unpacker(max_buffer_size=len(payload), max_array_len=0, max_map_len=0, max_ext_len=0)
    stream.feed(payload)
    records, budget = {plural: [] for plural in KINDS}, [3_000_000]
    try:
        present = [plural for plural in KINDS if counts[plural]]
        require(stream.read_map_header() == len(present), "decoding")
        for plural in present:
            require(stream.unpack() == plural, "decoding")
            columns = Columns(stream, budget)
            records[plural] = columns.rows("", kinds[plural], counts[plural])
            require(columns.next_name is None, "decoding")
            ids = [next(iter(record.values())) for record in records[plural]]
            require(all(0 < len(one) <= 512 and "\n" not in one for one in ids), "decoding")
            require(all(one < other for one, other in pairwise(ids)), "decoding")
            require(all(map(says_something, records[plural])) and all(map(is_sound, records[plural])), "decoding")
        require(can_stand_together([one["name"] for one in records["procedures"] if one.get("files")]), "decoding")
    except (ValueError, msgpack.UnpackException):
        raise RefusedError("decoding") from None
    require(stream.tell() == len(payload), "decoding")
    return records


def says_something(record):
    advice = "title name topic statement description how_to_avoid remediation".split()
    actions = [step["action"] for step in record.get("steps", ())]
    return any([*map(record.get, advice), "; ".join(record.get("questions", ())), "; ".join(actions)])


def can_stand_together(paths):
    """Whether every file system can hold these files, each under its own name."""
    folders = {path[:at] for path in paths for at, character in enumerate(path) if character == "/"}
    names = [unicodedata.normalize("NFC", name).casefold() for name in (*paths, *folders)]
    valid = (
        len(path) <= 200 and path.isprintable() and not any(map(BAD_PART.search, path.split("/"))) for path in paths
    )
    return all(valid) and len(set(names)) == len(names)


def is_sound(record):
    """The rules for the fields that format 2 adds."""
    files = record.get("files", ())
    paths = [file["path"] for file in files]
    triggers = record.get("triggers", ())
    checks = [
        len(triggers) <= 64 and all(one["on"] in ("command", "edit", "error") for one in triggers),
        all(len(text) <= 4000 for one in triggers for text in (one["match"], one["unless"], *one["paths"])),
        record.get("activation", "") in ("", "always", "paths", "on-request", "manual"),
        not record.get("document") or can_stand_together([record["document"]]),
        not files or ("SKILL.md" in paths and "/" not in record["name"] and can_stand_together(paths)),
        len(files) <= 1000 and sum(len(file["content"]) for file in files) <= 32 * MIB,
    ]
    return all(checks)


class Columns:
    """One kind's columns, taken in the order of its fields."""

    def __init__(self, stream, budget):
        self.stream, self.budget, self.left = stream, budget, stream.read_map_header()
        self.advance()

    def advance(self):
        self.next_name = self.stream.unpack() if self.left else None
        require(type(self.next_name) is str or not self.left, "decoding")
        self.left -= 1

    def take(self, name, count, default="", valid=None):
        if "[]" in name:
            self.budget[0] -= count
            require(self.budget[0] >= 0, "decoding")
        if self.next_name != name:
            return [default] * count
        sizes = [1] * count if valid else [min(256, count - start) for start in range(0, count, 256)]
        require(self.stream.read_array_header() == len(sizes), "decoding")
        values = []
        for size in sizes:
            value = self.stream.unpack()
            run = value.split("\0", size) if type(value) is str else [value]
            require(len(run) == size, "decoding")
            values += run
        require(all(type(v) is type(default) and (valid or is_text)(v) for v in values), "decoding")
        self.advance()
        return values

    def rows(self, prefix, shape, count):
        columns = {}
        for field, parts in shape.items():
            name = prefix + field
            if parts is None:
                columns[field] = self.take(name, count, *SCALARS.get(field, ()))
                continue
            lengths = self.take(name, count, *LENGTH)
            total = sum(lengths)
            items = iter(self.rows(f"{name}[].", parts, total) if parts else self.take(f"{name}[]", total))
            columns[field] = [list(islice(items, length)) for length in lengths]
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def main(arguments):
    if len(arguments) != 3:
        sys.exit(__doc__)
    url, namespace, key = arguments
    try:
        manifest, records = read_pack(download(url, os.environ.get("MINDPACK_TOKEN")), namespace, key)
    except RefusedError as error:
        sys.exit(f"Refused at this step: {error}")
    except requests.RequestException as error:
        sys.exit(f"Cannot download it: {error}")
    print(json.dumps({"manifest": manifest, **records}, indent=2, default=lambda data: base64.b64encode(data).decode()))


if __name__ == "__main__":
    main(sys.argv[1:])
