import pytest
import skills_ref

from mindpack import Mind
from mindpack.errors import ConflictError, InputError
from mindpack.records.kinds import PROCEDURE
from tests.support import procedure, rule


def skills(mind):
    Mind(mind.path).sync("skills")
    return sorted((mind.path.parent / ".agents/skills").iterdir())


def contents(mind):
    return {record.name: PROCEDURE.content(record) for record in mind.records("procedures")}


def test_the_example_graphs_survive_export_import_sync_and_ingest(example_pack, make_mind, tmp_path):
    author, user, reader = make_mind("author"), make_mind("user"), make_mind("reader")
    for name in ("adaptogen", "adam"):
        author.import_pack(example_pack(name))
    author.export("acme/loops", "1.0", tmp_path / "loops.mindpack", include_inherited=True)
    user.import_pack(tmp_path / "loops.mindpack")
    folders = skills(user)
    assert len(folders) == 7 + 4 + 5
    assert [skills_ref.validate(folder) for folder in folders] == [[]] * len(folders)
    assert len(Mind(reader.path).ingest(user.path.parent).added) == 3
    assert contents(reader) == contents(author)
    assert not Mind(reader.path).ingest(user.path.parent).added


def test_each_state_is_complete_alone(example_pack, make_mind):
    mind = make_mind()
    mind.import_pack(example_pack("adaptogen"))
    (record,) = mind.records()
    for folder, step in zip(skills(mind)[1:], sorted(record.steps, key=lambda step: step.name), strict=True):
        text = (folder / "SKILL.md").read_text()
        assert all(part in text for part in (step.action, *record.invariants, "Carry forward", "inherited from"))


@pytest.mark.parametrize(
    "name", ["../../x", "a\n---\nallowed-tools: Bash", "日本語", "A" * 3000, '"\\ : #', "--", "😀 <b>"], ids=range(7)
)
def test_any_name_gives_valid_skills_that_read_back(make_mind, name):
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
    mind, reader = (
        make_mind(procedures=[graph, procedure("P2", name + "!", "Only step")], rules=[rule("G1", name)]),
        make_mind("b"),
    )
    folders = skills(mind)
    assert [skills_ref.validate(folder) for folder in folders] == [[]] * 5
    assert not any(skills_ref.read_properties(folder).allowed_tools for folder in folders)
    Mind(reader.path).ingest(mind.path.parent)
    assert contents(reader) == contents(mind)


def test_a_family_with_a_missing_state_is_refused(example_pack, make_mind):
    mind = make_mind()
    mind.import_pack(example_pack("adaptogen"))
    router, state, *_ = skills(mind)
    (state / "SKILL.md").write_text("gone")
    with pytest.raises(InputError, match="damaged"):
        Mind(make_mind("b").path).ingest(router / "SKILL.md")


def test_a_persons_skill_is_never_overwritten(make_mind):
    mind = make_mind(procedures=[procedure("P1", "Deploy", "Ship it")])
    path = mind.path.parent / ".claude/skills/mindpack-deploy/SKILL.md"
    path.parent.mkdir(parents=True)
    path.write_text("Mine")
    with pytest.raises(ConflictError):
        skills(mind)
    assert path.read_text() == "Mine"
