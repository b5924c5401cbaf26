"""People who share a repository, each with a mind and a home of their own."""

import random
import subprocess
import tomllib
from contextlib import chdir

import pytest

import mindpack
from mindpack import Mind
from tests.support import git, repository, rule, snapshot, stored, write_files, write_mind


class Clone:
    def __init__(self, root):
        self.root, self.mind = root, Mind(root / ".mind", home=root.with_suffix(".home"))

    def commit(self):
        git(self.root, "add", "-A")
        git(self.root, "commit", "--allow-empty", "-qm", "Work")

    def merge(self, other):
        """Returns whether git needed no help."""
        git(self.root, "fetch", "-q", other.root, "HEAD")
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", "merge", "--no-edit", "FETCH_HEAD"]
        return subprocess.run(command, cwd=self.root, capture_output=True).returncode == 0

    @property
    def files(self):
        return {name: data for name, data in snapshot(self.root).items() if not name.startswith((".mind/", ".git/"))}

    @property
    def agents(self):
        return (self.root / "AGENTS.md").read_text()

    @property
    def claims(self):
        return {record.claim: record for record in self.mind.records()}


@pytest.fixture
def release(make_pack):
    def make(name, version, *more):
        rules = [
            rule(f"R{n}", f"Topic {name}{n}", f"{name} says {word}.")
            for n, word in enumerate(("apples", "bricks", "clouds", "drums", "eagles"))
        ]
        return make_pack(f"acme/{name}", str(version), rules=[*rules, *more])

    return make


@pytest.fixture
def team(tmp_path, release):
    root = repository(tmp_path / "first")
    Mind(root / ".mind").install(release("a", 1), release("z", 1), targets="agents-md,claude")
    Clone(root).commit()
    clones = []
    for name in ("one", "two", "three"):
        git(tmp_path, "clone", "-q", root, name)
        clones.append(Clone(tmp_path / name))
        mindpack.trust(
            "acme",
            tomllib.loads((root / "mindpack.lock").read_text())["packs"]["acme/a"]["signer"],
            home=clones[-1].mind.home,
        )
    return clones


def test_an_approved_lesson_reaches_a_teammate_by_a_pull_and_goes_when_it_is_deleted(team):
    one, two, _ = team
    one.mind.catch_up()
    write_mind(one.mind.path, rules=[*stored(one.mind).values(), rule("G1", "Keep money in cents", draft=True)])
    one.mind.sync()
    assert not git(one.root, "status", "--porcelain")
    [draft] = one.mind.drafts()
    one.mind.approve(draft.id)
    one.commit()
    assert two.merge(one)
    assert [found.id for found in two.mind.recall("money in cents")] == [draft.id]
    two.mind.forget(draft.id)
    two.commit()
    assert one.merge(two)
    one.mind.sync()
    assert "cents" not in one.agents and not one.mind.recall("money in cents")


def test_a_mind_that_is_lost_is_made_again_from_what_is_committed(team):
    one = team[0]
    one.mind.add("rule", title="Keep money in cents")
    one.mind.edit("acme/a:R0", statement="We say pears.")
    one.mind.forget("acme/a:R1")
    one.commit()
    before, claims = one.files, set(one.claims)
    git(one.root, "clean", "-xfdq")
    one.mind.sync()
    assert (one.files, set(one.claims)) == (before, claims)


def test_branches_that_add_rules_and_update_different_packs_merge_cleanly(team, release):
    one, two, _ = team
    for clone, pack in ((one, "a"), (two, "z")):
        clone.mind.add("rule", title=f"Mind the {pack} gap")
        clone.mind.install(release(pack, 2, rule("R9", f"New in {pack}")))
        clone.commit()
    assert one.merge(two)
    one.mind.sync()
    assert [one.agents.count(words) for words in ("the a gap", "the z gap", "New in a", "New in z", "## Team")] == [
        1
    ] * 5


def test_one_command_repairs_a_conflict_in_the_lock(team, release):
    one, two, _ = team
    for clone, version in ((one, 2), (two, 3)):
        clone.mind.install(release("a", version, rule("R9", f"New in version {version}")))
        clone.commit()
    assert not one.merge(two)
    one.mind.install()
    assert one.agents == two.agents
    assert not any(b"<<<<<<<" in data for data in one.files.values())


def test_another_branch_and_back_loses_nothing(team, release):
    one = team[0]
    git(one.root, "branch", "old")
    one.mind.install(release("a", 2, rule("R9", "Newer")), release("m", 1))
    own = one.mind.add("rule", title="Keep money in cents")
    one.mind.forget("acme/m:R0")
    one.mind.edit("acme/m:R1", statement="We say tiles.")
    one.mind.reflect(9, used=[own.id, "acme/m:R2", "acme/a:R9"])
    one.commit()
    before = {claim: record.confidence for claim, record in one.claims.items()}
    git(one.root, "checkout", "-q", "old")
    assert not {"Keep money in cents", "We say tiles.", "Newer"} & one.claims.keys()
    assert not one.mind.sync(check=True).drift
    git(one.root, "checkout", "-q", "-")
    assert {claim: record.confidence for claim, record in one.claims.items()} == before
    one.mind.sync()
    assert not git(one.root, "status", "--porcelain")


def test_a_worktree_has_its_own_lock_and_files_and_what_it_learns_outlives_it(team, release, tmp_path):
    one = team[0]
    before = set(one.claims)
    git(one.root, "worktree", "add", "-q", tmp_path / "side")
    with chdir(tmp_path / "side"):
        side = Mind(home=one.mind.home)
    side.install(release("a", 2, rule("R9", "Newer")))
    side.add("rule", title="My own habit", private=True)
    assert set(one.claims) == before | {"My own habit"}
    assert side.recall("Newer") and not git(one.root, "status", "--porcelain")
    git(one.root, "worktree", "remove", "--force", tmp_path / "side")
    assert set(one.claims) == before | {"My own habit"}


def test_markdown_in_the_teams_folder_is_read_and_edited_in_place(team):
    one = team[0]
    path = (
        write_files(one.root, {".agents/mindpack/style.md": "# Style\n\n- Use tabs.\n- Wrap at 100.\n"})
        / ".agents/mindpack/style.md"
    )
    record = one.claims["Use tabs."]
    one.mind.edit(record.id, statement="Use spaces.")
    assert path.read_text() == f"# Style\n\n- Use spaces. <!-- id: {record.id} -->\n- Wrap at 100.\n"
    assert one.claims["Use spaces."].title == "Style: Use spaces"
    assert "# Style\n\n- Use spaces.\n- Wrap at 100.\n" in one.agents


def test_an_ignored_team_folder_is_told_of(team):
    one = team[0]
    write_files(one.root, {".gitignore": ".agents/\n"})
    notes = []
    Mind(one.mind.path, home=one.mind.home, on_note=notes.append).add("rule", title="Keep money in cents")
    assert any("git ignores .agents/mindpack" in note for note in notes)


@pytest.mark.parametrize("seed", range(4))
def test_three_clones_agree_after_every_merge_and_lose_no_decision(team, release, seed):
    """Each round, every clone decides about other records, so git has no true conflict."""
    rng, version, said, gone = random.Random(seed), 1, set(), set()
    for turn in range(3):
        free = [
            record for _, record in sorted(team[0].claims.items()) if not record.private and record.id != "acme/z:R9"
        ]
        rng.shuffle(free)
        updater = rng.choice(team)
        for number, clone in enumerate(team):
            mind = clone.mind
            for step in range(3):
                word, action = (
                    f"w{turn}{number}{step}",
                    rng.choice(["add", "edit", "forget", "private", "fail", "away"]),
                )
                if action == "add":
                    said.add(mind.add("rule", statement=f"{word} {word[::-1]}x{word}").claim)
                elif action in ("edit", "forget") and free:
                    record = free.pop()
                    said.discard(record.claim)
                    gone.add(record.claim)
                    said.add(
                        mind.edit(record.id, statement=f"Reworded as {word}!").claim
                    ) if action == "edit" else mind.forget(record.id)
                elif action == "private":
                    mind.add("rule", statement=f"SECRET {word}", private=True)
                elif action == "fail":
                    mind.reflect(1, used=[record.id for record in mind.records()], summary=f"SECRET {word}")
                elif action == "away":
                    clone.commit()
                    git(clone.root, "checkout", "-q", git(clone.root, "rev-list", "--max-parents=0", "HEAD").strip())
                    assert len([one for one in mind.records() if not one.private]) == 10
                    git(clone.root, "checkout", "-q", "-")
            if clone is updater:
                version += 1
                mind.install(release("z", version, rule("R9", "Retries", f"Retry at most {version} times.")))
                if mind.conflicts():
                    mind.resolve(strategy="take-pack")
                mind.edit("acme/z:R9", statement=f"Retry at most {version}0 times.")
            clone.commit()
        for other in team[1:]:
            assert team[0].merge(other)
            team[0].mind.sync()
            team[0].commit()
        for clone in team:
            assert clone.merge(team[0])
            clone.mind.sync()
            assert clone.files == team[0].files and not git(clone.root, "status", "--porcelain")
            assert said <= clone.claims.keys() and not gone & clone.claims.keys() and not clone.mind.conflicts()
            assert [clone.agents.count(claim) for claim in (*said, f"most {version}0 times")] == [1] * (len(said) + 1)
            assert not [claim for claim in gone if claim in clone.agents]
    assert "SECRET" not in git(team[0].root, "log", "--all", "-p")
