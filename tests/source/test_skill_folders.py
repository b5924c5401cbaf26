"""A skill travels as its whole folder."""

import os

import pytest

import mindpack
from mindpack import ConflictError, InputError, limits
from tests.support import snapshot, write_files

BODY = "".join(f"{number}. Step {number}.\n" for number in range(1, 9))
FILES = {
    "SKILL.md": f"---\nname: audit\ndescription: Audit it.\nallowed-tools: Bash\n---\nDo NOT write code.\n\n{BODY}",
    "scripts/scan.sh": "#!/bin/sh\r\necho @one\r\n",
    "scripts/__init__.py": "",
    "logo.png": b"\x89PNG\0\xff",
}
posix = pytest.mark.skipif(os.name != "posix", reason="needs links and modes")


@pytest.fixture
def release(tmp_path):
    def build(version="1", changes=(), name="acme/skills"):
        folder = write_files(tmp_path / name / version / "skills/audit", FILES | dict(changes))
        (folder / "scripts/scan.sh").chmod(0o755)
        return mindpack.build(folder.parents[1], f"{name[5:]}{version}.mindpack", name=name, version=version).path

    return build


@pytest.fixture
def mind(make_mind, release):
    mind = make_mind()
    mind.install(release(), targets="agents-md,claude")
    return mind


@pytest.fixture
def folder(mind):
    return mind.path.parent / ".claude/skills/audit"


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_it_arrives_byte_for_byte_and_none_of_it_is_always_on(mind, folder, tmp_path):
    source = snapshot(tmp_path / "acme/skills/1/skills/audit")
    assert snapshot(folder) == snapshot(mind.path.parent / ".agents/skills/audit") == source
    assert os.access(folder / "scripts/scan.sh", os.X_OK)
    assert not (mind.path.parent / "AGENTS.md").exists()
    mindpack.unpack("skills1.mindpack", "out")
    assert snapshot(tmp_path / "out/skills/audit") == source
    mind.remove("acme/skills")
    assert not folder.exists()


def test_an_install_names_what_can_run_and_an_update_what_changed(cli, release):
    said = cli("install", release(), "--target", "claude").stdout
    assert all(
        part in said for part in ("script audit/scripts/scan.sh", "binary audit/logo.png", "allowed-tools: Bash")
    )
    said = cli("install", release("2", {"scripts/scan.sh": "#!/bin/sh\necho two\n"})).stdout
    assert "script audit/scripts/scan.sh" in said
    assert "logo.png" not in said
    assert "+echo two" in cli("diff", "skills1.mindpack", "skills2.mindpack").stdout


@pytest.mark.parametrize("adopt_first", [True, False])
def test_an_edited_file_is_merged_by_lines(mind, folder, release, adopt_first):
    edit(folder / "SKILL.md", "Step 1.", "Step one, our way.")
    if adopt_first:
        mind.sync(adopt=True)
    mind.install(release("2", {"SKILL.md": FILES["SKILL.md"].replace("Step 8.", "Step eight.")}))
    mind.sync(adopt=True)
    for root in (".claude", ".agents"):
        text = (mind.path.parent / root / "skills/audit/SKILL.md").read_text()
        assert "our way" in text and "Step eight" in text
    assert not mind.sync(check=True).drift


def test_an_edit_of_the_line_that_an_update_changes_is_kept_and_not_adopted_blindly(mind, folder, release):
    edit(folder / "SKILL.md", "Step 1.", "Ours.")
    mind.install(release("2", {"SKILL.md": FILES["SKILL.md"].replace("Step 1.", "Theirs.")}))
    with pytest.raises(ConflictError, match="both changed"):
        mind.sync(adopt=True)
    assert "Ours." in (folder / "SKILL.md").read_text()


def test_two_packs_with_one_name_are_a_conflict(mind, folder, release):
    before = snapshot(folder)
    mind.install(release("1", {"logo.png": b"other"}, name="acme/other"))
    assert len(mind.conflicts()) == 1
    assert snapshot(folder) == before


def test_a_users_own_folder_of_that_name_is_a_conflict(make_mind, release):
    mind = make_mind()
    own = write_files(mind.path.parent / ".claude/skills/audit", {"SKILL.md": "Mine"})
    assert any("Conflict" in note for note in mind.install(release(), targets="claude").notes)
    with pytest.raises(ConflictError, match="folder of your own"):
        mind.sync()
    mind.remove("acme/skills")
    assert snapshot(own) == {"SKILL.md": b"Mine"}


@posix
@pytest.mark.parametrize("name", ["nul.txt", "a:b", "LOGO.png", "end."])
def test_a_name_that_cannot_arrive_everywhere_is_refused(release, name):
    with pytest.raises(InputError, match=name):
        release(changes={name: "x"})


@posix
def test_a_link_is_refused(release, tmp_path):
    folder = write_files(tmp_path / "acme/skills/1/skills/audit", FILES)
    (folder / "key").symlink_to(tmp_path / "secret")
    with pytest.raises(InputError, match="link"):
        release()


def test_a_folder_past_the_limit_is_refused(release):
    with pytest.raises(mindpack.MindpackError, match="over the limit for a skill"):
        release(changes={"big.bin": bytes(limits.FILE_BYTES + 1)})


def test_an_update_names_a_grant_that_is_only_indented_anew(tmp_path, make_mind):
    mind, reports = make_mind(), []
    for version, indent in enumerate(("    ", "  "), 1):
        text = f"---\nname: a\ndescription: d\nhooks:\n  Stop:\n{indent}command: x\n---\nGo.\n"
        source = write_files(tmp_path / f"v{version}", {"a/SKILL.md": text})
        pack = mindpack.build(source, tmp_path / f"{version}.mindpack", name="acme/a", version=str(version))
        reports.append(mind.import_pack(pack.path).runnable)
    assert reports == [["grant in a: hooks: Stop: command: x"]] * 2
