"""Real agent hosts, run by `make hosts` in a network namespace that has only loopback."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT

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


class Hosts:
    """Runs hosts with a home folder of their own, an empty environment and a dummy key."""

    def __init__(self, user, url, server):
        self._server = server
        self.environment = {
            "HOME": str(write_files(user, _settings(url))),
            "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            # So that the hook and the server are this checkout's, however mindpack was installed.
            "PYTHONPATH": str(Path(__file__).parents[2]),
            **dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), url),
            **dict.fromkeys(("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "DUMMY_KEY"), "dummy"),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        self._codex_settings = user / ".codex/config.toml"

    def __call__(self, name, folder, prompt="hello", script=(), options=()):
        """Returns the model's requests as JSON."""
        self._server.requests, self._server.script = [], list(script)
        said = self.command(name, folder, *COMMANDS[name][1:], prompt, *options)
        assert self._server.requests, said
        return [json.dumps(request) for request in self._server.requests]

    def _start(self, name, folder, arguments, **streams):
        command = [Path(INSTALLED, "node_modules", COMMANDS[name][0]), *map(str, arguments)]
        return subprocess.Popen(command, cwd=folder, env=self.environment, stdout=PIPE, text=True, **streams)

    def command(self, name, folder, *arguments):
        with self._start(name, folder, arguments, stdin=DEVNULL, stderr=STDOUT) as process:
            try:
                said = process.communicate(timeout=120)[0]
            finally:
                process.kill()
        assert process.returncode == 0, said
        return said

    def approve_in_codex(self, folder):
        """Does in the test's own settings what a person does when Codex asks: trusts the project and our hooks."""
        with self._codex_settings.open("a") as settings:
            settings.write(f'\n[projects."{folder}"]\ntrust_level = "trusted"\n')
        with self._start("codex", folder, ["app-server"], stdin=PIPE, stderr=DEVNULL) as server:

            def ask(method, **params):
                server.stdin.write(json.dumps({"id": method, "method": method, "params": params}) + "\n")
                server.stdin.flush()
                while (answer := json.loads(server.stdout.readline())).get("id") != method:
                    continue
                return answer["result"]

            ask("initialize", clientInfo={"name": "tests", "version": "1"})
            for hook in ask("hooks/list", cwds=[str(folder)])["data"][0]["hooks"]:
                approval = {hook["key"]: {"trusted_hash": hook["currentHash"]}}
                ask("config/value/write", keyPath="hooks.state", value=approval, mergeStrategy="upsert")


@pytest.fixture
def host(tmp_path):
    assert [name for _, name in socket.if_nameindex() if not name.startswith(("tunl", "sit"))] == ["lo"], (
        "Use `make hosts`."
    )
    with serving() as server:
        yield Hosts(tmp_path / "user", f"http://127.0.0.1:{server.server_port}", server)
