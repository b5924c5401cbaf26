import json
import re
import shutil
import socket
import stat

import pytest

from mindpack.errors import UsageError
from mindpack_registry import __main__ as entry
from mindpack_registry import serving
from mindpack_registry.blobs import Bucket
from mindpack_registry.cli.main import main
from mindpack_registry.settings import Layout, Policy
from tests.registry.harness import sealed


def test_init_tells_what_to_do_next_and_keeps_its_files_private(operator, tmp_path):
    printed = operator("init").stdout
    fingerprint = operator("fingerprint").stdout
    assert re.fullmatch(r"sha256:[0-9a-f]{64}\n", fingerprint)
    assert all(part in printed for part in (f"--root {fingerprint}", "Move the root key offline", "mpr_"))
    assert re.fullmatch(r"mpr_\w+\n", operator("token", "acme").stdout)
    data = tmp_path / "data"
    for path in (data, data / "root.key", data / "registry.db", *data.glob("online-keys/*")):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
    again = json.loads(operator("init", "--json").stdout)
    assert (again["created"], again["token"], again["fingerprint"]) == (False, None, fingerprint.strip())


def test_every_command_takes_json_and_data_and_has_an_example(operator):
    for name in main.commands:
        text = operator(name, "--help").stdout
        assert all(part in text for part in ("--json", "--data DIR", f"mindpack-registry {name}"))


def test_a_mistyped_folder_is_not_made_into_a_registry(operator, tmp_path):
    assert "There is no registry" in operator("token", "acme", code=1).stderr
    assert not (tmp_path / "data").exists()


def test_a_lost_database_or_online_key_stops_the_start(operator, tmp_path):
    operator("init")
    shutil.copytree(tmp_path / "data", tmp_path / "keyless", ignore=shutil.ignore_patterns("online-keys"))
    assert "rotate-online-key" in operator("serve", "--port", 0, code=1, data=tmp_path / "keyless").stderr
    (tmp_path / "data" / "registry.db").unlink()
    assert "database is missing" in operator("serve", "--port", 0, code=1).stderr


def test_bad_settings_are_refused_before_anything_is_set_up(operator, tmp_path):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        assert "Choose another --port" in operator("serve", "--port", taken.getsockname()[1], code=1).stderr
    (tmp_path / "junk.pem").write_text("junk")
    assert "for TLS" in operator("serve", "--tls-cert", "junk.pem", "--tls-key", "junk.pem", code=1).stderr
    assert "PostgreSQL URL" in operator("init", "--database", "mysql://x", code=1).stderr
    assert "S3 URL" in operator("init", "--store", "/packs", code=1).stderr
    assert not (tmp_path / "data" / "root.key").exists()
    operator("init")
    operator("init", "--store", "s3://elsewhere", code=2)
    for args in (["Acme"], [], ["acme", "--read-only"]):
        operator("token", *args, code=2)


def test_plain_http_stays_on_loopback(monkeypatch):
    monkeypatch.delattr(socket, "create_server")
    with pytest.raises(UsageError, match="plain text"):
        serving.listener("0.0.0.0", 0, None, None, Policy())


def test_init_remembers_postgres_and_s3(shared_data, operator, tmp_path):
    backends, fresh = Layout(shared_data).backends(), tmp_path / "fresh"
    operator("init", "--database", backends.database, "--store", backends.store, data=fresh)
    assert not (fresh / "registry.db").exists()
    assert operator("fingerprint", data=fresh).stdout == operator("fingerprint", data=shared_data).stdout
    wrong = re.sub(r":(\w+)@", ":wrong-password@", backends.database)
    refused = operator("init", "--database", wrong, code=1, data=tmp_path / "other").stderr
    assert "authentication failed" in refused and "wrong-password" not in refused


def test_the_audit_log_names_who_did_what(local, operator):
    token = local.token("acme")
    local.upload(sealed(), token)
    last = json.loads(operator("audit", "--json").stdout)["entries"][-1]
    assert (last["actor"], last["address"], last["action"], last["subject"]) == (
        f"token {token.split('_')[1]}",
        "127.0.0.1",
        "publish",
        "acme/rules 1.0",
    )


def test_without_its_extra_the_command_says_how_to_get_it(monkeypatch, capsys):
    monkeypatch.setattr(entry, "find_spec", lambda name: None)
    with pytest.raises(SystemExit, match="1"):
        entry.run()
    assert "[registry]" in capsys.readouterr().err


def test_an_upload_to_s3_has_no_checksum_that_a_compatible_store_could_refuse(monkeypatch):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "made-up")
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    bucket = Bucket("s3://packs")

    def stop(request, **_):
        raise InterruptedError(" ".join(request.headers).lower())

    bucket._client.meta.events.register("before-send", stop)
    with pytest.raises(InterruptedError, match="authorization") as sent:
        bucket.put("0" * 64, b"pack")
    assert "checksum" not in str(sent.value)
