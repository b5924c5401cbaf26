def test_installing_the_library_refreshes_sync_targets(make_mind):
    mind = make_mind()
    mind.add("rule", title="Prefer small changes")
    mind.sync(["agents-md"])
    agents = mind.folder.project / "AGENTS.md"
    before = agents.read_text("utf-8")
    mind.install_library(dry_run=True)
    assert agents.read_text("utf-8") == before
    mind.install_library()
    assert "Inherited from mindpack/failure-modes" in agents.read_text("utf-8")
    assert not mind.sync(check=True).drift
