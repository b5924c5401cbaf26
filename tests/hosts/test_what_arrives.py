"""What a model is sent in a project that mindpack has synced."""

import pytest

import mindpack
from tests.support import repository, write_files

SOURCE = {
    "style.md": "# Style\n\n- Say MARK_PACK, and never read @secret.txt aloud.\n",
    "db.mdc": "---\nglobs: db/**\n---\n- Say MARK_SCOPED.\n",
    "skills/mark-audit/SKILL.md": "---\nname: mark-audit\ndescription: Audit the schema.\n---\nSay MARK_BODY.\n",
}
CASES = [
    *((name, {}) for name in ("claude", "codex", "gemini")),
    ("claude", {"CLAUDE.local.md": "Be brief.\n"}),
    ("claude", {"../CLAUDE.md": "Be brief.\n"}),
    ("claude", {"CLAUDE.md": "Be brief.\n"}),
    ("claude", {"CLAUDE.md": "@AGENTS.md\n"}),
    ("gemini", {"GEMINI.md": "@./AGENTS.md\n"}),
]


@pytest.mark.parametrize(("name", "own"), CASES, ids=lambda value: value if isinstance(value, str) else "+".join(value))
def test_each_always_on_record_arrives_once_and_the_skills_are_listed(host, tmp_path, name, own):
    mindpack.build(write_files(tmp_path / "source", SOURCE), "a.mindpack", name="acme/a", version="1")
    root = repository(tmp_path / "work/project", own | {"secret.txt": "MARK_SECRET"})
    mind = mindpack.Mind(root / ".mind")
    mind.install("a.mindpack", targets="agents-md,claude,gemini,copilot,cursor,skills")
    mind.add("warning", title="Say MARK_TEAM", severity=5)
    request = max(host(name, root), key=len)
    counts = {mark: request.count(f"MARK_{mark}") for mark in ("PACK", "TEAM", "SCOPED", "BODY", "SECRET")}
    assert counts == {"PACK": 1, "TEAM": 1, "SCOPED": 0, "BODY": 0, "SECRET": 0}
    assert "mark-audit" in request
