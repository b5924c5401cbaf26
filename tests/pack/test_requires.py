"""What a manifest says of other packs."""

import pytest

import mindpack
from mindpack.errors import InputError
from mindpack.pack.requires import Requirement
from tests.support import write_files

HEAD = 'name = "acme/team"\nversion = "1"\n'
OVERRIDE = 'pack = "acme/base"\nkind = "rule"\nid = "tabs"\nstate = "forgotten"\n'
REQUIRES = (
    '[requires]\n"acme/py" = { source = "git+https://example.com/py", version = "~=2.1" }\n"acme/base" = ">=1, <2"\n'
)


def test_requirements_and_overrides_travel_and_unpack(tmp_path):
    write_files(tmp_path / "src", {"pack.toml": HEAD + REQUIRES, "overrides/tabs.toml": OVERRIDE})
    built = mindpack.build(tmp_path / "src", tmp_path / "one.mindpack")
    manifest = mindpack.inspect(built.path).manifest
    assert manifest.format == 2
    assert manifest.about.requirements == [
        Requirement("acme/base", ">=1,<2"),
        Requirement("acme/py", "~=2.1", "git+https://example.com/py"),
    ]
    assert [(one.pack, one.id, one.state) for one in manifest.about.overriding] == [("acme/base", "tabs", "forgotten")]
    mindpack.unpack(built.path, tmp_path / "again")
    again = mindpack.build(tmp_path / "again", tmp_path / "two.mindpack")
    assert mindpack.inspect(again.path).manifest.about == manifest.about


@pytest.mark.parametrize(
    ("requires", "message"),
    [
        ('"acme/other" = "*"', "overrides a record of 'acme/base', which it does not require"),
        ('"acme/base" = "*"\n"acme/team" = "*"', "requires itself"),
        ('"acme/base" = "newest"', "not a version range"),
        ('"acme/base" = 1', r"\[requires\]"),
        ('"acme/base x" = "*"', "not a pack name"),
        ('"acme/base" = { source = "git+https://hunter2@example.com/base" }', "holds a credential"),
    ],
)
def test_a_faulty_requirement_is_named(tmp_path, requires, message):
    write_files(tmp_path / "src", {"pack.toml": f"{HEAD}[requires]\n{requires}\n", "overrides/tabs.toml": OVERRIDE})
    with pytest.raises(InputError, match=message) as caught:
        mindpack.build(tmp_path / "src", tmp_path / "one.mindpack")
    assert "hunter2" not in str(caught.value)
