"""A local fix, back to its owner and home again."""

import pytest

from tests.install.conftest import agents, clone, committed, id_of, statements
from tests.support import git

RULES = "# Calls\n\n- Retry a call at most 3 times.\n- Log every request's body.\n- Set a timeout.\n"
TOML = """name = "acme/backend"

[[warnings]]
warning_id = "locks"
title      = 'Index builds lock the table'
how_to_avoid = "Build it at night."
"""


@pytest.fixture
def backend(dev, owner):
    source = owner("acme/backend").release("1.0", {"calls.md": RULES, "pack.toml": TOML})
    dev("install", source.url, "--target", "agents-md")
    return source


@pytest.mark.parametrize("more", [(), ("--title", "Retries")])
def test_the_whole_loop(dev, person, backend, more):
    wording = "Give up after the second attempt, and say so."
    dev("edit", id_of(dev, "Retry"), "--statement", wording, *more)
    dev("forget", id_of(dev, "body"))
    dev("edit", "acme/backend:locks", "--avoid", "Build it concurrently.")
    dev("add", "rule", "Keep money in cents.")
    dev("add", "rule", "Speak up.")
    dev("edit", id_of(dev, "cents"), "--confidence", "0.87")
    other = clone(person("other", dev.home), dev)
    other("install")
    dev("propose", "acme/backend", id_of(dev, "cents"), "--into", backend.root, "--dry-run")
    assert not git(backend.root, "status", "--porcelain")
    dev("propose", "acme/backend", id_of(dev, "cents"), "--into", backend.root)
    assert (backend.root / "calls.md").read_text() == f"# Calls\n\n- {wording}\n- Set a timeout.\n"
    assert (backend.root / "pack.toml").read_text() == TOML.replace("at night", "concurrently")
    [lesson] = (path.read_text() for path in (backend.root / "rules").iterdir())
    assert "cents" in lesson and "0.87" not in lesson and "confidence" not in lesson
    backend.release("1.1")
    dev("update")
    for name in committed(other).keys() - committed(dev).keys():
        (other.project / name).unlink()
    clone(other, dev)("sync", "--check")
    for one in (dev, other):
        status = one("status", "--json").json
        assert not status["held"] and not status["edited"]
        assert statements(one) == [wording, "Keep money in cents.", "Set a timeout.", "Speak up."]
        assert id_of(one, "cents").startswith("acme/backend:")
    assert agents(dev).count(wording) == agents(dev).count("cents") == 1 and "concurrently" in agents(dev)
    [kept] = [name for name in committed(dev) if name.startswith(".agents/mindpack/") and name.endswith(".toml")]
    assert "speak-up" in kept


def test_private_records_secrets_and_the_wrong_source_are_refused(dev, owner, backend):
    dev("add", "rule", "Answer in French.", "--private")
    assert "private" in dev("propose", "acme/backend", id_of(dev, "French"), "--into", backend.root, code=2).stderr
    dev("propose", "acme/backend", "--into", owner("acme/other").commit().root, code=1)
    dev("edit", id_of(dev, "timeout"), "--statement", "Use ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8")
    dev("propose", "acme/backend", "--into", backend.root, code=5)
    assert not git(backend.root, "status", "--porcelain")


def test_what_the_owner_has_changed_meanwhile_is_left_alone(dev, backend):
    dev("edit", id_of(dev, "Retry"), "--statement", "Retry a call at most 5 times.")
    backend.commit({"calls.md": RULES.replace("3", "4")})
    assert "has changed its statement too" in dev("propose", "acme/backend", "--into", backend.root).stdout
    assert not git(backend.root, "status", "--porcelain")
