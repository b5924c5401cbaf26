import os
import re
import shutil
from contextlib import closing

import pytest
from alembic import command, config

from mindpack.licensing import routes
from mindpack.remote import protocol
from mindpack_registry import limits, tokens
from mindpack_registry.registry import Registry
from mindpack_registry.settings import Policy
from mindpack_registry.web.app import create_app
from tests.registry.harness import running, sealed


@pytest.fixture
def private(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TOKEN_CACHE_SECONDS", 0)
    with running(tmp_path / "data") as server:
        yield server


def test_a_private_registry_opens_only_its_health_and_its_sign_in_form(private):
    digest = private.publish(sealed()).sha256
    values = {"namespace": "acme", "name": "rules", "version": "1.0", "path:filename": "style.css"}
    rules = create_app(private.registry, Policy()).url_map.iter_rules()
    asked = [(m, re.sub("<(.*?)>", lambda part: values[part[1]], rule.rule)) for rule in rules for m in rule.methods]
    files = [protocol.file_path(digest), protocol.FIRST_ROOT_PATH, "/tuf/metadata/timestamp.json"]
    token = private.token()
    for path in files:
        assert private.request("GET", path, token).headers["Cache-Control"] == "no-store"
    asked += [(method, path) for method in ("GET", "HEAD") for path in (*files, "/packs/acme/none", "/files/x", "/x")]
    answers = {(method, path): private.request(method, path) for method, path in asked}
    opened = {path for (_, path), response in answers.items() if response.status_code != 401}
    signed = {routes.STANDING_PATH, routes.KEYS_PATH, routes.QUERY_PATH, routes.CONTRIBUTIONS_PATH}
    assert opened - signed == {"/healthz", "/signin", "/signout", "/static/style.css"}
    assert {answers["POST", path].status_code for path in signed} == {400}, "these want a licensee's signature instead"
    assert not any("small" in response.text or private.fingerprint in response.text for response in answers.values())


def test_a_namespace_token_reads_everything(private):
    private.publish(sealed())
    token = private.token("other")
    for path in ("/packs/acme/rules", "/metrics", protocol.FIRST_ROOT_PATH, protocol.pack_path("acme/rules")):
        assert private.request("GET", path, token).status_code == 200
    assert private.request("GET", protocol.WHOAMI_PATH, token).json()["namespace"] == "other"


def test_tokens_are_stored_hashed_and_end_when_revoked_or_expired(private, operator):
    short, long = operator("token", "acme", "--days", 1).stdout.strip(), operator("token", "acme").stdout.strip()
    assert not any(long[-64:].encode() in path.read_bytes() for path in private.data.glob("registry.db*"))
    assert private.upload(sealed(), short).status_code == 201
    private.clock.advance(days=2)
    assert "expired" in private.request("GET", protocol.FIRST_ROOT_PATH, short).json()["error"]["message"]
    assert private.request("GET", protocol.FIRST_ROOT_PATH, long).status_code == 200
    operator("revoke-token", long)
    assert "revoked" in private.upload(sealed(version="2"), long).json()["error"]["message"]
    assert "revoked" in operator("tokens").stdout


def test_the_cookie_reads_but_is_no_token_and_ends_with_it(private, operator):
    token = private.token("acme")
    response = private.http.post("/signin", data={"token": f" {token}\n", "next": "/packs/acme/rules"})
    assert (response.status_code, response.headers["Location"]) == (303, "/packs/acme/rules")
    assert "HttpOnly" in response.headers["Set-Cookie"]
    (cookie,) = private.http.cookies.values()
    assert private.http.get("/").status_code == 200
    assert private.upload(sealed(), None).status_code == private.upload(sealed(), cookie).status_code == 401
    operator("revoke-token", token.split("_")[1])
    assert private.http.get("/").status_code == 401


def signed_in(server, token):
    """The headers of a new browser that has signed in."""
    cookie = server.http.post("/signin", data={"token": token}).headers["Set-Cookie"].partition(";")[0]
    server.http.cookies.clear()
    return {"Cookie": cookie}


def test_signing_out_ends_one_browser_on_every_server(server):
    token = server.token()
    paths = ("/", protocol.SEARCH_PATH, protocol.file_path(server.publish(sealed()).sha256))
    leaving, staying = signed_in(server, token), signed_in(server, token)
    with running(server.data) as other:
        assert {other.http.get(path, headers=leaving).status_code for path in paths} == {200}
        server.http.post("/signout", headers=leaving)
        assert {other.http.get(path, headers=leaving).status_code for path in paths} == {401}
        assert {other.http.get(path, headers=staying).status_code for path in paths} == {200}


def test_a_session_ends_with_age_or_when_its_token_has_too_many(server, monkeypatch):
    monkeypatch.setattr(limits, "SESSIONS_A_TOKEN", 2)
    token, browsers = server.token(), []
    for _ in range(3):
        browsers.append(signed_in(server, token))
        server.clock.advance(days=10)
    server.clock.advance(days=-1)
    assert [server.http.get("/", headers=one).status_code for one in browsers] == [401, 200, 200]
    server.clock.advance(days=12)
    assert [server.http.get("/", headers=one).status_code for one in browsers] == [401, 401, 200]


def test_neither_the_database_nor_a_backup_gives_a_session_away(private, operator, tmp_path):
    browser = signed_in(private, private.token())
    assert not any(browser["Cookie"][-64:].encode() in path.read_bytes() for path in private.data.glob("registry.db*"))
    operator("backup", tmp_path / "copy")
    with running(tmp_path / "copy") as restored:
        assert [one.http.get("/", headers=browser).status_code for one in (private, restored)] == [200, 401]


def test_a_token_from_before_sessions_still_signs_in(data):
    secret = f"mpr_{'a' * 10}_{'b' * 64}"
    data.mkdir(exist_ok=True)
    with closing(Registry(data)) as registry, registry.database.write() as connection:
        settings = config.Config()
        settings.set_main_option("script_location", "mindpack_registry:migrations")
        settings.attributes["connection"] = connection
        command.upgrade(settings, "0002")
        row = f"'{'a' * 10}', '{tokens.digest(secret)}', 'cookie', 'acme', 'CI', '2027', '2999', false"
        connection.exec_driver_sql(f"INSERT INTO tokens VALUES ({row})")
    with running(data) as server:
        assert server.upload(sealed(), secret).status_code == 201
        assert server.http.get("/packs/acme/rules", headers=signed_in(server, secret)).status_code == 200


def test_signing_in_never_leads_to_another_site(private):
    token = private.token()
    for target in ("//example.com", "https://example.com", "/\\example.com", "/\t/example.com", "/a\r\nX: y"):
        assert private.http.post("/signin", data={"token": token, "next": target}).headers["Location"] == "/"
    foreign = private.http.post("/signin", data={"token": token}, headers={"Sec-Fetch-Site": "cross-site"})
    assert foreign.status_code == 403


def test_too_many_requests_are_told_when_to_come_back(tmp_path):
    with running(tmp_path / "data", public=True, writes_a_minute=2, reads_a_minute=5) as server:
        token = server.token("acme")
        answers = [server.upload(sealed(version=version), token) for version in "123"]
        assert [answer.status_code for answer in answers] == [201, 201, 429]
        assert 0 < int(answers[-1].headers["Retry-After"]) <= 61
        assert server.upload(sealed(version="3"), server.token("acme")).status_code == 201
        assert [server.http.get("/").status_code for _ in range(2)] == [200, 429]
        assert server.http.get(protocol.FIRST_ROOT_PATH).status_code == server.http.get("/healthz").status_code == 200


@pytest.mark.parametrize("behind_proxy", [False, True])
def test_forwarded_headers_count_only_behind_a_proxy(tmp_path, behind_proxy):
    headers = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "packs.example.com", "X-Forwarded-Prefix": "/r"}
    with running(tmp_path / "data", public=True, behind_proxy=behind_proxy) as server:
        page = server.http.get("/", headers=headers).text
    assert ("<span>https://packs.example.com/r</span>" in page) == behind_proxy
    assert ('href="/r/static/style.css"' in page) == behind_proxy


def test_odd_paths_are_plain_refusals(server):
    token = server.token()
    server.publish(sealed())
    paths = [
        "/files/%2e%2e/root.key",
        "/tuf/metadata/%00",
        "/tuf/targets/%ff",
        "/packs/ACME/%00",
        "/packs/acme/rules/nonsense",
        "/packs/acme/rules?page=-1",
        "/packs/acme/rules?kind=x",
        "/packs/acme/rules/diff?from=9",
        "/packs/acme/rules/1.0/record?kind=rule&id=%00",
        "/packs/acme/rules/1.0/document?path=%00",
        "/packs/acme/rules/1.0/file?id=G001&path=../x",
        "/packs/acme/rules/diff?part=0",
        "/api/v1/packs/a%00/b",
        "/static/%2e%2e/app.py",
    ]
    assert {server.request("GET", path, token).status_code for path in paths} == {400, 404}


def test_metrics_count_requests_and_releases(local):
    local.upload(sealed(), local.token("acme"))
    local.http.get(protocol.FIRST_ROOT_PATH)
    lines = local.http.get("/metrics").text.splitlines()
    assert 'mindpack_requests_total{route="api.publish",status="201"} 1.0' in lines
    assert 'mindpack_requests_total{route="metadata",status="200"} 1.0' in lines
    assert "mindpack_releases 1.0" in lines


def test_lost_storage_is_a_503_whose_cause_only_the_log_has(local, caplog):
    digest = local.publish(sealed()).sha256
    shutil.rmtree(local.data / "files")
    for path in (protocol.file_path(digest), "/packs/acme/rules"):
        response = local.http.get(path)
        assert (response.status_code, response.headers["Retry-After"]) == (503, "2")
        assert str(local.data) not in response.text
    assert str(local.data) in caplog.text


def test_a_server_rides_out_a_database_that_goes_away(shared_data):
    import psycopg

    with (
        running(shared_data, public=True) as server,
        psycopg.connect(os.environ["MINDPACK_TEST_POSTGRES"], autocommit=True) as admin,
    ):
        name, token = server.registry.database.engine.url.database, server.token("acme")
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        admin.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name])
        answers = [server.http.get(path) for path in ("/healthz", "/", "/metrics", "/tuf/metadata/timestamp.json")]
        assert {answer.status_code for answer in (*answers, server.upload(sealed(), token))} == {503}
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        assert server.upload(sealed(), token).status_code == 201
