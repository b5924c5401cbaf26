import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import urlsplit

import anyio
import click
import pytest
from mcp import Client

import mindpack
from mindpack import Mind
from mindpack.cli.main import main
from mindpack.mcp.bounds import Bounds
from mindpack.mcp.server import build_server
from mindpack.mcp.session import Session
from mindpack.project.lockfile import read_lock
from mindpack_registry import limits
from tests.registry.harness import running, sealed
from tests.support import derived_key, rule


@pytest.mark.parametrize(
    ("old", "new"),
    [('"name": "acme/rules"', '"name": "acme/x"'), ('"G1": {', '"G9": {'), ('"sha256": "', '"sha256": "../')],
)
def test_a_ledger_that_was_edited_by_hand_gives_a_message(old, new, make_mind, make_pack, cli):
    mind = make_mind(rules=[rule("L", "Never squash commits")])
    mind.import_pack(make_pack(rules=[rule("G1", "Always squash commits")]))
    mind.folder.ledger.write_text(mind.folder.ledger.read_text().replace(old, new))
    assert "ledger" in cli("conflicts", "--mind", mind.path, code=1).stderr


def test_a_locks_revoked_version_must_be_a_version():
    pin = f'registry = "sha256:{"0" * 64}"\nkey = {json.dumps(derived_key("k").public.line)}'
    with pytest.raises(mindpack.InputError, match=r"a/c.*not a version"):
        read_lock(f'format = 1\n[namespaces.a]\n{pin}\n[revoked]\n"a/c" = "\\u007f1.0"'.encode())


def test_half_a_character_is_refused(make_mind):
    with pytest.raises(mindpack.InputError, match="surrogate"):
        make_mind().add("rule", title="a\ud83d")


def test_running_out_of_memory_gives_a_message(cli, monkeypatch):
    monkeypatch.setattr(Mind, "status", lambda self: bytes(2**62))
    assert "more memory" in cli("status", code=1).stderr


def test_a_tool_refuses_an_argument_that_it_does_not_have(make_mind, make_pack, tmp_path, home):
    mind, pack = make_mind(), make_pack(rules=[rule("G1", "A")])

    async def call(**arguments):
        async with Client(build_server(Session(mind.path, Bounds(project=tmp_path, home=home)))) as client:
            return await client.call_tool("mind_import", {"pack_path": str(pack), **arguments})

    assert anyio.run(lambda: call(dryRun=True)).is_error
    assert mind.records() == []
    assert not anyio.run(call).is_error


def test_stalled_senders_leave_room_for_readers_and_publishers(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "OPEN_SENDERS", 2)
    with running(tmp_path / "data") as server:

        def sign_in_until(holds):
            for _ in range(500):
                if holds(server.http.post("/signin", data={"token": "x"}).status_code):
                    return
                time.sleep(0.01)
            pytest.fail("the sign-in form never changed its answer")

        head = "POST /signin HTTP/1.1\r\nHost: x\r\nContent-Type: application/x-www-form-urlencoded\r\n"
        with ExitStack() as stack:
            for _ in range(6):
                stalled = stack.enter_context(socket.create_connection(("127.0.0.1", urlsplit(server.url).port)))
                stalled.sendall(f"{head}Content-Length: 99\r\n\r\n".encode())
            sign_in_until(lambda status: status == 503)
            assert server.http.get("/healthz").status_code == 200
            assert server.upload(sealed(), server.token("acme")).is_success
        sign_in_until(lambda status: status != 503)


@pytest.mark.skipif(sys.platform != "linux", reason="needs limits on memory")
@pytest.mark.parametrize("megabytes", [40, 90, 130, 200, 400])
def test_under_a_memory_limit_a_command_works_or_says_what_it_needs(make_mind, make_pack, megabytes):
    rules = [rule(f"G{n}", f"word{n}", f"Use thing{n}.") for n in range(5000)]
    mind, pack = make_mind(rules=rules), make_pack(rules=rules)
    for command in (["recall", "word5", "--mind", mind.path], ["import", pack, "--mind", "new"]):
        capped = ["sh", "-c", f'ulimit -v {megabytes}000 && exec "$@"', "sh", sys.executable, "-m", "mindpack"]
        done = subprocess.run([*capped, *command], capture_output=True, text=True, timeout=60)
        assert done.returncode == 0 or (megabytes < 200 and re.search(r"needs .*\d MiB", done.stderr)), done.stderr


def test_arguments_are_not_expanded_on_windows(make_mind, monkeypatch, capsys):
    mind = make_mind()
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(
        sys, "argv", ["mindpack", "add", "rule", "Quote $PATH", "--path", "*", "--mind", str(mind.path)]
    )
    main(standalone_mode=False)
    assert [(record.title, record.paths) for record in mind.records()] == [("Quote $PATH", ("*",))]
