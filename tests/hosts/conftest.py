"""Real agent hosts, run by `make hosts` in a network namespace that has only loopback."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.hosts.model import serving
from tests.support import write_files

INSTALLED = os.environ.get("MINDPACK_TEST_HOSTS")
collect_ignore_glob = [] if INSTALLED else ["test_*.py"]

COMMANDS = {
    "claude": ["@anthropic-ai/claude-code-linux-x64/claude", "-p"],
    "codex": [".bin/codex", "exec"],
    "gemini": [".bin/gemini", "-m", "gemini-2.5-pro", "-p"],
}


def _settings(url):
    provider = {"name": "stand-in", "base_url": f"{url}/v1", "wire_api": "responses", "env_key": "DUMMY_KEY"}
    codex = ['model_provider = "stand-in"', "check_for_update_on_startup = false", "analytics.enabled = false"]
    codex += [f'model_providers.stand-in.{key} = "{value}"' for key, value in provider.items()]
    gemini = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": False}}
    return {".codex/config.toml": "\n".join(codex) + "\n", ".gemini/settings.json": json.dumps(gemini)}


@pytest.fixture
def host(tmp_path):
    """Runs a host in a folder, with an empty environment and a dummy key. Returns the model's requests as JSON."""
    assert [name for _, name in socket.if_nameindex() if not name.startswith(("tunl", "sit"))] == ["lo"], (
        "Use `make hosts`."
    )

    def run(name, folder, prompt="hello"):
        with serving() as (url, requests):
            environment = {
                "HOME": str(write_files(tmp_path / "user", _settings(url))),
                "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
                "LANG": "C.UTF-8",
                **dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), url),
                **dict.fromkeys(("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "DUMMY_KEY"), "dummy"),
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
                "GEMINI_CLI_TRUST_WORKSPACE": "true",
            }
            program, *arguments = COMMANDS[name]
            command = [Path(INSTALLED, "node_modules", program), *arguments, prompt]
            done = subprocess.run(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=120,
            )
        assert requests, done.stdout + done.stderr
        return [json.dumps(request) for request in requests]

    return run
