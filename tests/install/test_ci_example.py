"""The example job's script, against a real registry."""

import os
import subprocess
import sys
from pathlib import Path

from tests.registry.harness import PUBLISHER, running
from tests.support import repository

SCRIPT = Path(__file__).parents[2] / "examples/ci/release.sh"


def test_it_checks_a_pull_request_and_publishes_a_tag(tmp_path, person):
    source = repository(tmp_path / "src", {"pack.toml": 'name = "acme/backend"\n', "a.md": "- Keep money in cents.\n"})

    def job(*tag, **variables):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = os.environ | variables | {"PATH": path}
        return subprocess.run(["sh", SCRIPT, *tag], cwd=source, env=environment, capture_output=True, text=True)

    assert "Keep money in cents" in job().stdout
    with running(tmp_path / "registry") as server:
        secrets = {"PACK_KEY": PUBLISHER.to_openssh().decode(), "MINDPACK_TOKEN": server.token("acme")}
        done = job("v1.2", MINDPACK_REGISTRY_URL=server.url, REGISTRY_ROOT=server.fingerprint, **secrets)
        assert done.returncode == 0, done.stderr
        dev = person("dev")
        dev.add(server)
        dev("install", "acme/backend", env={"MINDPACK_TOKEN": server.token()})
        assert dev.locked == {"acme/backend": "1.2"}
    (source / "b.toml").write_text("[[rules]]\nnonsense = 1\n")
    assert job().returncode == 1
