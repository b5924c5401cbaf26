"""The published vectors, against mindpack and against the independent reader."""

import json
import runpy
from pathlib import Path

import msgspec
import pytest

import mindpack

ROOT = Path(__file__).parents[2]
VECTORS = sorted((ROOT / "tests/vectors").glob("*.mindpack"))
KEY = (ROOT / "tests/vectors/acme.pub").read_text()
READER = runpy.run_path(str(ROOT / "examples/read_pack.py"))
STEPS = {"zstd": "decompression", "payload": "decoding", "manifest": "manifest|format"}


def vectors(good):
    chosen = [path for path in VECTORS if path.name.startswith("good") == good]
    assert chosen
    return pytest.mark.parametrize("path", chosen, ids=lambda path: path.stem)


def without_blanks(value):
    if isinstance(value, dict):
        return {key: without_blanks(item) for key, item in value.items() if item}
    return list(map(without_blanks, value)) if isinstance(value, list) else value


@vectors(good=True)
def test_a_good_vector_has_its_records(path):
    mindpack.trust("acme", KEY)
    mindpack.verify(path)
    expected = json.loads(path.with_suffix(".json").read_bytes())
    assert json.loads(msgspec.json.encode(mindpack.inspect(path).records)) == expected
    assert without_blanks(
        msgspec.to_builtins(READER["read_pack"](path.read_bytes(), "acme", KEY)[1])
    ) == without_blanks(expected)


@vectors(good=False)
def test_a_bad_vector_is_refused_at_its_step(path, cli):
    mindpack.trust("acme", KEY)
    cli("verify", path, code=3)
    step = path.name.partition("-")[0]
    with pytest.raises(READER["RefusedError"], match=STEPS.get(step, step)):
        READER["read_pack"](path.read_bytes(), "acme", KEY)
