import hashlib
import json

import pytest
from msgspec.structs import replace

import mindpack
from mindpack import Mind
from mindpack.library.install import LIBRARY_NAME, _core_pack, read_core
from mindpack.records.kinds import WARNING
from tests.support import snapshot, stored


def test_the_core_has_enough_complete_patterns():
    about, knowledge = read_core()
    assert about.name == LIBRARY_NAME and len(knowledge[WARNING]) >= 150
    assert all(record.description and record.root_cause and record.how_to_avoid for record in knowledge[WARNING])


def test_a_changed_core_has_a_new_version():
    """Minds refuse other content under a version that they have. Raise it in pack.toml, then update this test."""
    about, knowledge = read_core()
    content = {record.id: WARNING.export(replace(record, triggers=())) for record in knowledge[WARNING]}
    digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]
    assert (about.version, digest) == ("2027.0.2", "335f663359ff")


def test_install_needs_no_mind_and_touches_no_keys_or_trust(cli, home, tmp_path):
    report = cli("library", "install", "--json").json
    assert report["origin"] == "shipped with mindpack" and report["held"] == report["findings"] == []
    records = stored(mindpack.Mind(tmp_path / ".mind"), "warning").values()
    assert len(records) == report["counts"]["warnings"] and all(data["inherited"] for data in records)
    assert not home.exists()


def test_the_shipped_key_earns_no_trust(make_mind, tmp_path):
    mind = make_mind()
    Mind(mind.path).install_library()
    (tmp_path / "core.mindpack").write_bytes(_core_pack().signed.data)
    with pytest.raises(mindpack.TrustError):
        mind.import_pack(tmp_path / "core.mindpack")


def test_install_is_idempotent_and_removable(make_mind):
    mind = make_mind()
    library = Mind(mind.path)
    library.install_library(dry_run=True)
    assert not library.has_library()
    library.install_library()
    before = snapshot(mind.path)
    library.install_library()
    assert library.has_library() and snapshot(mind.path) == before
    mind.remove(LIBRARY_NAME)
    assert not library.has_library() and library.failure_modes("a database migration") == []
    assert library.install_library().added
