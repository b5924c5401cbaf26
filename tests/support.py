"""Builders for records and minds."""

import hashlib
import json
import subprocess

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from mindpack.records.kinds import kind_named
from mindpack.signing.keys import SigningKey


def rule(rule_id, title, statement=None, **more):
    return {"rule_id": rule_id, "title": title, "statement": statement or title, **more}


def warning(warning_id, title, **more):
    return {"warning_id": warning_id, "title": title, "severity": 3, **more}


def procedure(procedure_id, name, *actions, **more):
    steps = [{"order": order, "action": action} for order, action in enumerate(actions, 1)]
    return {"procedure_id": procedure_id, "name": name, "steps": steps, **more}


def doubt(cluster_id, topic, *questions, **more):
    return {"cluster_id": cluster_id, "topic": topic, "questions": list(questions), **more}


def write_mind(path, **records):
    (path / "memory").mkdir(parents=True, exist_ok=True)
    for plural, items in records.items():
        (path / "memory" / kind_named(plural).file).write_text(json.dumps(items, indent=2), encoding="utf-8")
    return path


def stored(mind, kind="rule"):
    """A kind's records as they are in the file, by id."""
    kind = kind_named(kind)
    path = mind.path / "memory" / kind.file
    return {data[kind.id_field]: data for data in json.loads(path.read_bytes())} if path.exists() else {}


def snapshot(folder):
    """Every file's bytes, but for locks and caches."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(p.relative_to(folder)): p.read_bytes() for p in files if p.name != "lock" and "cache" not in p.parts}


def derived_key(label):
    """The same key for the same label, so that none has to be stored."""
    return SigningKey(Ed25519PrivateKey.from_private_bytes(hashlib.sha256(label.encode()).digest()))


def git(folder, *arguments):
    """Runs real git, whatever the user's own settings are."""
    settings = ("-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "init.defaultBranch=main")
    done = subprocess.run(["git", *settings, *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def repository(folder, files=()):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--quiet")
    return write_files(folder, dict(files))
