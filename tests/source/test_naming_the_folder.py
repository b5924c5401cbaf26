import os

import pytest

import mindpack
from tests.support import repository, write_files


@pytest.mark.parametrize(
    "name", ["../source", pytest.param("link", marks=pytest.mark.skipif(os.name != "posix", reason="needs links"))]
)
def test_a_folder_outside_the_repository_is_built_from_inside_it(tmp_path, monkeypatch, name):
    source = write_files(tmp_path / "source", {"rules.md": "- Use tabs."})
    monkeypatch.chdir(repository(tmp_path / "project"))
    if name == "link":
        os.symlink(source, name)
    assert mindpack.build(name, tmp_path / "a.mindpack", name="a/b", version="1").files == ["rules.md"]


def test_what_the_repository_ignores_stays_out_when_its_subfolder_is_built_from_within(tmp_path, monkeypatch):
    files = {".gitignore": "*.local.md", "pack/rules.md": "- Use tabs.", "pack/mine.local.md": "- Call me Sam."}
    monkeypatch.chdir(repository(tmp_path / "project", files) / "pack")
    assert mindpack.build(".", tmp_path / "a.mindpack", name="a/b", version="1").files == ["rules.md"]
