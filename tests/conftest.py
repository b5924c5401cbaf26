"""Fixtures for all tests. Each test has its own folder and MINDPACK_HOME."""

import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

import mindpack
from mindpack import host_homes
from mindpack.cli.main import main
from tests.support import write_mind

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        is_ours = name.startswith("MINDPACK_") and not name.startswith("MINDPACK_TEST_")
        if is_ours or name in ("SOURCE_DATE_EPOCH", *host_homes.VARIABLES):
            monkeypatch.delenv(name)
    monkeypatch.setenv("MINDPACK_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def cli():
    """Runs a command in this process and checks its exit code. With --json, the result has `.json`."""

    def run(*args, code=0, input=None, env=None):
        result = CliRunner().invoke(main, list(map(str, args)), input=input, env=env, catch_exceptions=False)
        assert result.exit_code == code, result.output
        if "--json" in args and result.stdout:
            result.json = json.loads(result.stdout)
        return result

    return run


@pytest.fixture
def make_mind(tmp_path):
    """A mind in its own project folder, from lists of records: make_mind("b", rules=[...])."""
    return lambda name="mind", **records: mindpack.Mind(write_mind(tmp_path / name / ".mind", **records))


@pytest.fixture
def make_pack(tmp_path):
    """A pack signed by the test's own key: make_pack("acme/rules", "1.0", rules=[...])."""
    made = []

    def make(name="acme/rules", version="1.0", **records):
        made.append(tmp_path / f"pack-{len(made)}.mindpack")
        mindpack.Mind(write_mind(made[-1].with_suffix(""), **records)).export(name, version, made[-1])
        return made[-1]

    return make


@pytest.fixture
def example_pack(cli, tmp_path):
    """Builds one of the example packs, and returns its file."""

    def build(name):
        cli("build", Path(__file__).parents[1] / "examples/packs" / name, "-o", tmp_path / f"{name}.mindpack")
        return tmp_path / f"{name}.mindpack"

    return build
