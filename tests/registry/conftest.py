"""Tests that take `data` or `server` run twice: on SQLite with a folder, and on PostgreSQL with S3."""

import os
import secrets
import shutil
from contextlib import contextmanager

import pytest
from click.testing import CliRunner

from mindpack_registry.cli.main import main
from mindpack_registry.settings import Backends, Layout
from tests.registry.harness import needed, running


@contextmanager
def _database(admin_url):
    import psycopg

    name = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(admin_url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            yield f"{admin_url.rpartition('/')[0]}/{name}"
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def shared_data(tmp_path, monkeypatch):
    """A data folder that names a new PostgreSQL database and a new prefix in a bucket."""
    found = os.environ.get("MINDPACK_TEST_POSTGRES") and os.environ.get("MINDPACK_TEST_S3")
    needed(found, "PostgreSQL and S3 (source .ci/services)")
    import boto3

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_ENDPOINT_URL": os.environ["MINDPACK_TEST_S3"],
        "AWS_ACCESS_KEY_ID": os.environ["MINDPACK_TEST_S3_KEY"],
        "AWS_SECRET_ACCESS_KEY": os.environ["MINDPACK_TEST_S3_SECRET"],
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    s3 = boto3.client("s3")
    try:
        s3.create_bucket(Bucket="packs")
    except (s3.exceptions.BucketAlreadyExists, s3.exceptions.BucketAlreadyOwnedByYou):
        s3.head_bucket(Bucket="packs")
    with _database(os.environ["MINDPACK_TEST_POSTGRES"]) as url:
        Layout(tmp_path / "data").save(Backends(url, f"s3://packs/{secrets.token_hex(6)}"))
        yield tmp_path / "data"


@pytest.fixture(params=["sqlite", "postgres"])
def data(request, tmp_path):
    return tmp_path / "data" if request.param == "sqlite" else request.getfixturevalue("shared_data")


@pytest.fixture
def server(data):
    with running(data) as server:
        yield server


@pytest.fixture
def local(tmp_path):
    """A public registry on SQLite, for what does not depend on the backend."""
    with running(tmp_path / "data", public=True) as server:
        yield server


@pytest.fixture
def operator(tmp_path):
    """Runs a `mindpack-registry` command on the test's data folder, and checks its exit code."""

    def run(*args, code=0, data=tmp_path / "data"):
        result = CliRunner().invoke(main, [*map(str, args), "--data", str(data)], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_LOOPBACK = ("http://127.0.0.1:", "https://127.0.0.1:")


@pytest.fixture(scope="module")
def browser():
    needed(shutil.which("chromium"), "chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_OFFLINE)


@pytest.fixture
def page(browser):
    """Fails the test if a page fails, breaks its content security policy, asks another host, or leaves a prefix."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], ignore_https_errors=True)
    page, faults = context.new_page(), []
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(_LOOPBACK) or faults.append(request.url))
    page.on("response", lambda response: response.status in (410, 500) and faults.append(response.url))
    page.on("pageerror", lambda error: faults.append(error))
    yield page
    context.close()
    assert faults == []
