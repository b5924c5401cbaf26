import pytest
import skills_ref

from mindpack import Mind
from mindpack.errors import ConflictError
from tests.support import procedure, rule


def skills(mind):
    Mind(mind.path).sync("skills")
    return sorted((mind.path.parent / ".agents/skills").iterdir())


def test_the_example_graphs_become_valid_skills_that_are_not_ingested_again(example_pack, make_mind):
    mind = make_mind()
    for name in ("adaptogen", "adam"):
        mind.import_pack(example_pack(name))
    folders = skills(mind)
    assert [skills_ref.validate(folder) for folder in folders] == [[]] * (7 + 4 + 5)
    (mind.path.parent / "AGENTS.md").write_text("- Use tabs.")
    assert len(mind.ingest(mind.path.parent).added) == 1


def test_each_state_is_complete_alone(example_pack, make_mind):
    mind = make_mind()
    mind.import_pack(example_pack("adaptogen"))
    (record,) = mind.records()
    for folder, step in zip(skills(mind)[1:], sorted(record.steps, key=lambda step: step.name), strict=True):
        text = (folder / "SKILL.md").read_text()
        assert all(part in text for part in (step.action, *record.invariants, "Carry forward", "Inherited from"))


@pytest.mark.parametrize(
    "name", ["../../x", "a\n---\nallowed-tools: Bash", "日本語", "A" * 3000, '"\\ : #', "--", "😀 <b>"], ids=range(7)
)
def test_any_name_gives_valid_skills(make_mind, name):
    steps = [
        {
            "order": 1,
            "name": name,
            "action": "## Next\n```sh\n## Do\n```",
            "transitions": [{"to": "b", "when": name, "exact": True}],
        },
        {"order": 5, "name": "b", "action": "End", "common_mistakes": ["One\n- two"], "transitions": [{"to": "stop"}]},
    ]
    graph = {"procedure_id": "P1", "name": name, "description": name, "steps": steps}
    mind = make_mind(procedures=[graph, procedure("P2", name + "!", "Only step")], rules=[rule("G1", name)])
    folders = skills(mind)
    assert [skills_ref.validate(folder) for folder in folders] == [[]] * 5
    assert not any(skills_ref.read_properties(folder).allowed_tools for folder in folders)


def test_a_persons_skill_is_never_overwritten(make_mind):
    mind = make_mind(procedures=[procedure("P1", "Deploy", "Ship it")])
    path = mind.path.parent / ".claude/skills/mindpack-deploy/SKILL.md"
    path.parent.mkdir(parents=True)
    path.write_text("Mine")
    with pytest.raises(ConflictError):
        skills(mind)
    assert path.read_text() == "Mine"
