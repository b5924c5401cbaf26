"""Correctly signed packs with whatever content a test wants."""

import hashlib
import json

import msgpack
import zstandard

from mindpack.pack.sealing import frame
from tests.support import derived_key

KEY = derived_key("publisher")
RULES = {"rules": {"rule_id": ["G1"], "title": ["Bound retries"], "statement": ["Retry at most 3 times."]}}


def manifest_for(body, unpacked_size, **changes):
    counts = {"rules": 1, "warnings": 0, "procedures": 0, "doubts": 0} | changes.pop("counts", {})
    return {
        "format": 1,
        "name": "acme/rules",
        "version": "1.0",
        "description": "",
        "label": "acme",
        "time": "2027-01-01T00:00:00Z",
        "counts": counts,
        "license": "",
        "credits": [],
        "payload": {"sha256": hashlib.sha256(body).hexdigest(), "size": len(body), "unpacked_size": unpacked_size},
    } | changes


def forge(payload=RULES, *, body=None, unpacked_size=None, key=KEY, **changes):
    payload = payload if isinstance(payload, bytes) else msgpack.packb(payload)
    body = zstandard.compress(payload, 1) if body is None else body
    manifest = manifest_for(body, len(payload) if unpacked_size is None else unpacked_size, **changes)
    return frame(json.dumps(manifest).encode(), body, key)


def runs(texts):
    return ["\0".join(texts[at : at + 256]) for at in range(0, len(texts), 256)]


def rules_with(**columns):
    return {"rules": RULES["rules"] | columns}


def skill(*paths, name="audit"):
    columns = {"procedure_id": ["audit"], "name": [name], "files": [len(paths)], "files[].path": runs(paths)}
    columns["files[].content"] = [b"Audit it."] * len(paths)
    return forge({"procedures": columns}, counts={"rules": 0, "procedures": 1}, format=2)


def malformed():
    """Small packs with a good signature, each wrong in one way."""
    good = msgpack.packb(RULES)
    body = zstandard.compress(good)
    prefix = b"\x81\xa5rules\x82\xa7rule_id\x91\xa2G1\xa5title\x91"
    twice = json.dumps(manifest_for(body, len(good)))[:-1] + ', "name": "acme/other"}'
    steps = {
        "procedure_id": runs([f"P{n:04}" for n in range(2000)]),
        "name": runs(["x"] * 2000),
        "steps": [10_000] * 2000,
    }
    return {
        "manifest-newer-format": forge(format=99, novelty=True),
        "manifest-readme-in-format-1": forge(readme="About it"),
        "payload-activation-in-format-1": forge(rules_with(activation=["manual"])),
        "payload-bad-activation": forge(rules_with(activation=["sometimes"]), format=2),
        "payload-document-escapes": forge(rules_with(document=["../rules.md"]), format=2),
        "payload-skill-path-escapes": skill("SKILL.md", "../run.sh"),
        "payload-skill-in-git": skill(".git/config", "SKILL.md"),
        "payload-skill-one-name-twice": skill("A.md", "SKILL.md", "a.md"),
        "payload-skill-file-and-folder": skill("SKILL.md", "a", "a/b"),
        "payload-skill-windows-name": skill("SKILL.md", "nul.txt"),
        "payload-skill-no-instructions": skill("run.sh"),
        "payload-skill-name-escapes": skill("SKILL.md", name="../audit"),
        "manifest-unknown-key": forge(extra=1),
        "manifest-key-twice": frame(twice.encode(), body, KEY),
        "manifest-not-json": frame(b"\xff{", body, KEY),
        "manifest-deep": frame(b'{"x":' + b"[" * 5000 + b"]" * 5000 + b"}", body, KEY),
        "manifest-bad-name": forge(name="acme/../x"),
        "manifest-bad-version": forge(version="one"),
        "manifest-bad-time": forge(time="2027-13-45T00:00:00Z"),
        "manifest-too-many-records": forge(counts={"rules": 250_001}),
        "manifest-too-large": forge(unpacked_size=256 * 2**20 + 1),
        "zstd-size-lie": forge(bytes(2**22), unpacked_size=len(good)),
        "zstd-undeclared-size": forge(body=zstandard.ZstdCompressor(write_content_size=False).compress(good)),
        "zstd-cut": forge(body=body[:-3]),
        "zstd-trailing-data": forge(body=body + b"x"),
        "zstd-two-frames": forge(body=body + body),
        "payload-trailing-data": forge(good + b"\x00"),
        "payload-cut": forge(good[:-4]),
        "payload-deep": forge(prefix + b"\x91" * 100_000 + b"\xc0"),
        "payload-empty-maps": forge(prefix[:-1] + b"\xdd\x00\x10\x00\x00" + b"\x80" * 2**20),
        "payload-not-utf8": forge(prefix + b"\xa1\xff"),
        "payload-extension": forge(prefix + b"\xd6\xff\x00\x00\x00\x00"),
        "payload-count-lie": forge(counts={"rules": 2}),
        "payload-unknown-column": forge(rules_with(confidence=[1])),
        "payload-column-twice": forge(b"\x81\xa5rules\x83" + prefix[8:] + b"\xa1a\xa5title\x91\xa1b"),
        "payload-wrong-type": forge(rules_with(rationale=[7])),
        "payload-extra-text": forge(rules_with(rationale=["a\0b"])),
        "payload-long-text": forge(rules_with(rationale=["x" * 65_537])),
        "payload-negative-length": forge(rules_with(domain_tags=[-1])),
        "payload-list-lie": forge(rules_with(**{"domain_tags": [2], "domain_tags[]": ["a"]})),
        "payload-implied-lists": forge({"procedures": steps}, counts={"rules": 0, "procedures": 2000}),
        "payload-id-twice": forge({"rules": {"rule_id": ["a\0a"], "title": ["x\0y"]}}, counts={"rules": 2}),
        "payload-no-ids": forge({"rules": {"title": ["x"]}}),
        "payload-no-text": forge({"rules": {"rule_id": ["a"]}}),
        "payload-bad-severity": forge(
            {"warnings": {"warning_id": ["W"], "title": ["x"], "severity": [9]}}, counts={"rules": 0, "warnings": 1}
        ),
    }
