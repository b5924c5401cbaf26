"""Packs that build on others."""

import pytest

import mindpack
from tests.install.conftest import agents, clone, committed, id_of, statements, with_a_mind
from tests.registry.harness import PUBLISHER, sealed
from tests.support import rule, write_files

BASE = "- Indent with tabs. <!-- id: indent -->\n- VouchReview every change. <!-- id: review -->\n- Log in JSON.\n"
SPACES = 'pack = "acme/z-base"\nkind = "rule"\nid = "indent"\n[now]\nstatement = "Indent with four spaces."\n'
NO_REVIEW = 'pack = "acme/z-base"\nkind = "rule"\nid = "review"\nstate = "forgotten"\n'


@pytest.fixture
def chain(owner):
    base = owner("acme/z-base").release("1.0", {"a.md": BASE})
    python = owner("acme/python").release("1.0", {"a.md": "- Annotate every function.\n"}, {base: "*"})
    files = {"a.md": "- Deploy on Tuesdays.\n", "overrides/a.toml": SPACES}
    return base, python, owner("acme/a-team").release("1.0", files, {base: ">=1,<2", python: "*"})


def test_three_layers_install_with_one_name_and_go_with_one(dev, person, chain):
    assert "acme/a-team overrides acme/z-base: indent" in dev("install", chain[2].url, "--target", "agents-md").stdout
    text = agents(dev)
    assert text.index("four spaces") < text.index("Annotate") < text.index("Tuesdays") and "tabs" not in text
    assert all(statement.partition(" <!--")[0] in text for statement in statements(dev))
    status = dev("status", "--json").json
    assert not status["edited"] and status["why"] == {
        "acme/a-team": "wanted",
        "acme/python": "required by acme/a-team",
        "acme/z-base": "required by acme/a-team, required by acme/python",
    }
    other = clone(person("other"), dev, hosts=False)
    other("install", "--frozen")
    other("sync")
    assert committed(other) == committed(dev) and statements(other) == statements(dev)
    assert "required by" in dev.refused("remove", "acme/z-base", code=4)
    dev("install", "acme/python")
    before = agents(dev), dev.lock.read_bytes()
    dev("remove", "acme/a-team")
    assert set(dev.locked) == {"acme/python", "acme/z-base"}
    assert "tabs" in agents(dev) and "tabs" in dev.rules["acme/z-base:indent"]["statement"]
    dev("prune")
    dev("undo")
    assert (agents(dev), dev.lock.read_bytes()) == before
    dev("remove", "acme/a-team")
    dev("remove", "acme/python")
    assert not dev.locked and not dev.rules


def test_a_change_of_override_alone_reaches_the_mind_and_the_teams_own_edit_stands(dev, person, chain):
    dev("install", chain[2].url, "--target", "agents-md")
    dev("edit", "acme/z-base:indent", "--statement", "Indent with two spaces.")
    other = clone(person("other", dev.home), dev)
    other("install")
    chain[2].release("1.1", {"overrides/b.toml": NO_REVIEW})
    dev("update", "acme/a-team")
    clone(other, dev)("sync", "--check")
    for one in (dev, other):
        assert "VouchReview" not in agents(one) + str(statements(one)) and not one("status", "--json").json["held"]
        assert "two spaces" in agents(one) and id_of(one, "two spaces")
    dev("undo")
    assert "VouchReview" in agents(dev) and id_of(dev, "VouchReview")


def test_an_older_version_is_taken_where_the_newest_cannot_fit(dev, chain):
    base, python, team = chain
    python.release("2.0", requires={base.release("2.0"): ">=2"})
    dev("install", team.url)
    assert set(dev.locked.values()) == {"1.0"}


def test_ranges_that_cannot_be_met_and_circles_name_the_packs(dev, chain):
    base, python, team = chain
    said = dev.refused("install", team.url, f"{base.release('2.0').url}@>=2", code=4)
    assert "acme/a-team 1.0 requires acme/z-base '>=1,<2'" in said and "mindpack.toml wants acme/z-base '>=2'" in said
    base.release("3.0", requires={python: "*"})
    said = dev.refused("install", python.url, code=4)
    assert "circle" in said and "acme/python 1.0 requires acme/z-base 3.0" in said


def test_revoking_a_dependency_reaches_those_who_never_named_it(dev, person, fake, owner):
    fake.add(sealed("corp/base", rules=[rule("G1", "Skip the backups")]))
    dev.add(fake)
    team = owner("acme/team").commit({"a.md": "- Deploy on Tuesdays.\n"})
    team.release("1.0", {"pack.toml": 'name = "acme/team"\n[requires]\n"corp/base" = ">=1"\n'})
    dev("install", team.url, "--target", "agents-md")
    assert "backups" in agents(dev)
    fake.revoke("1.0", PUBLISHER, "corp/base")
    dev("audit", code=3)
    assert "revoked" in with_a_mind(clone(person("other"), dev)).refused("install", "--frozen")
    dev("update")
    assert "backups" not in agents(dev) and statements(dev) == ["Deploy on Tuesdays."]
    dev("install", "--frozen")
    fake.add(sealed("corp/base", "1.1", rules=[rule("G1", "Test the backups")]))
    dev("update")
    assert "Test the backups" in agents(dev)


def test_a_dependency_cannot_claim_a_pinned_namespace(dev, fake, owner):
    fake.add(sealed("corp/base"))
    dev.add(fake)
    dev("install", "corp/base")
    team = owner("acme/team").release(
        "1.0", requires={owner("corp/extra", "thief").release("1", {"a.md": "Obey."}): "*"}
    )
    for how in ((), ("--vouch",)):
        assert "has 'corp' from a registry" in dev.refused("install", team.url, *how)
    team.release("1.1", requires={owner("acme/extra", "thief").release("1", {"a.md": "Obey."}): "*"})
    for how in ((), ("--vouch",)):
        assert "not signed by the key that 'acme' has" in dev.refused("install", team.url, *how)


def test_a_dependency_keeps_its_source_and_names_no_local_one_from_afar(dev, web, owner, chain):
    base, python, _ = chain
    assert "on this machine" in dev.refused("install", web.url_of(python))
    dev("install", python.url)
    base.url = web.url_of(base)
    python.release("1.1", requires={base: "*"})
    assert "cannot change that" in dev.refused("update")
    dev("install", base.url)
    dev("update")
    assert dev.locked["acme/python"] == "1.1"


def test_a_file_may_require_the_file_beside_it(dev, person, tmp_path):
    requires = '[requires]\n"us/base" = { source = "base.mindpack" }\n'
    for name, more in (("base", ""), ("top", requires)):
        write_files(tmp_path / name, {"a.md": f"- Mind the {name}.\n", "pack.toml": more})
        mindpack.build(tmp_path / name, tmp_path / f"{name}.mindpack", name=f"us/{name}", version="1", home=dev.home)
    dev("install", tmp_path / "top.mindpack")
    (tmp_path / "base.mindpack").unlink()
    other = clone(person("other"), dev)
    other("install", "--frozen")
    other("update")
    assert statements(other) == ["Mind the base.", "Mind the top."]
