"""Projects whose hosts' files were written in format 1."""

import pytest

from tests.support import rule, snapshot, write_files

BLOCK = """Ours.

<!-- mindpack:begin sum=b3d7aad7c2c7 -->

## Team knowledge

Written by `mindpack sync`. Change it with `mindpack edit`, not here.

### Hard constraints

- **Long transactions** (severity 5): What to do: Commit in batches. (W001) <!-- mp:0f1e2d3c:aaaa -->

### Rules

- **Money**: Keep money in cents. Why: Floats round. Applies to: `pay/**`. (G001) <!-- mp:1f1e2d3c:aaaa -->
- Use \\<T> sparingly. (G002) <!-- mp:2f1e2d3c:aaaa -->
- Pin images. (inherited from gone/pack, G7) <!-- mp:3f1e2d3c:aaaa -->
- A line that somebody added.

<!-- mindpack:end -->
"""


def shared(mind):
    return b"".join(data for name, data in snapshot(mind.path.parent).items() if not name.startswith(".mind/")).decode()


@pytest.mark.parametrize("by", ["sync", "add"])
@pytest.mark.parametrize(
    "has", [[], [rule("G001", "Money", "Keep money in cents.", paths=["pay/**"])]], ids=["clone", "author"]
)
def test_every_entry_of_a_committed_block_is_kept_once(make_mind, has, by):
    mind = make_mind(rules=has)
    root = write_files(mind.path.parent, {"AGENTS.md": BLOCK, "mindpack.toml": '[sync]\ntargets = ["agents-md"]\n'})
    mind.sync() if by == "sync" else mind.add("doubt", topic="Caching")
    assert {
        record.claim: (record.paths, getattr(record, "severity", 0)) for record in mind.records(["rules", "warnings"])
    } == {
        "Commit in batches.": ((), 5),
        "Keep money in cents.": (("pay/**",), 0),
        "Use <T> sparingly.": ((), 0),
        "Pin images.": ((), 0),
        "A line that somebody added.": ((), 0),
    }
    text = (root / "AGENTS.md").read_text()
    assert text.startswith("Ours.\n") and "mp:" not in text and text.count("somebody added") == 1
    assert not mind.sync(check=True).drift


def test_a_packs_only_project_gets_nothing_of_what_the_mind_had(make_mind, make_pack):
    mind = make_mind(rules=[rule("G1", "Hush, my own habit")])
    mind.import_pack(make_pack("me/notes", rules=[rule("G1", "Hush, my own pack")]))
    write_files(mind.path.parent, {"mindpack.toml": '[sync]\ntargets = ["agents-md"]\npacks-only = true\n'})
    mind.sync()
    mind.add("rule", title="For the team")
    assert "For the team" in shared(mind) and "Hush" not in shared(mind) and "me/notes" not in shared(mind)
    assert len(mind.recall("hush")) == 2


def test_a_frozen_install_leaves_such_a_project_as_it_is(make_mind):
    mind = make_mind(rules=[rule("G9", "Mine")])
    write_files(mind.path.parent, {"AGENTS.md": BLOCK, "mindpack.toml": '[sync]\ntargets = ["agents-md", "claude"]\n'})
    write_files(mind.path.parent, {".agents/mindpack/a.md": "- Use tabs."})
    before = shared(mind)
    assert "Drift: AGENTS.md is out of date." in mind.install(frozen=True).notes
    assert shared(mind) == before
