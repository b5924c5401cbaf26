"""Where tokens go, and how requests fail."""

import ipaddress
import ssl
import sys
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import formatdate

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from mindpack.errors import MindpackError, TrustError, UsageError
from mindpack.remote import connection as client
from mindpack.remote import protocol
from mindpack.remote.connection import Connection
from mindpack.remote.http import proxy_for
from mindpack.remote.protocol import UnreachableError
from mindpack.remote.urls import base_url
from tests.registry.harness import sealed
from tests.remote.fake import faking
from tests.support import derived_key

TOKEN = {"MINDPACK_TOKEN": "the-token"}


@pytest.fixture
def other():
    with faking("other") as registry:
        yield registry


@pytest.fixture
def private(fake):
    fake.token = "the-token"
    fake.add(sealed())
    return fake


def get(fake, answer, pauses=None):
    fake.files["/file"] = answer
    with closing(Connection(fake.url, "the-token", sleep=(pauses if pauses is not None else []).append)) as connection:
        return connection.get("/file", 100)


@pytest.mark.parametrize(
    ("typed", "normal"),
    [
        (" HTTPS://Packs.Example.com:443/team/ ", "https://packs.example.com/team"),
        ("http://localhost:8750/", "http://localhost:8750"),
        ("http://[::1]:80", "http://[::1]"),
    ],
)
def test_a_url_has_one_spelling(typed, normal):
    assert base_url(typed) == normal


@pytest.mark.parametrize(
    "url",
    [
        *("http://packs.example.com", "http://127.0.0.1.example.com", "http://localhost@example.com", "file:///packs"),
        *("https://me:word@example.com", "https://example.com/?a=b", "https://example.com:x", "example.com", ""),
        "https://example.com/$(command)",
    ],
)
def test_an_unsafe_or_malformed_url_is_refused_unasked(url):
    with pytest.raises(UsageError):
        base_url(url)


def test_a_token_is_not_sent_where_only_a_project_points(person, private):
    first = person("first")
    first.add(private, env=TOKEN)
    first("install", "acme/rules", env=TOKEN)
    private.requests.clear()
    clone = person("clone").clone(first)
    for command in (["install", "--frozen"], ["search", "x", "--registry", "team"], ["yank", "acme/rules", "1.0"]):
        assert "MINDPACK_REGISTRY_URL" in clone.refused(*command, env=TOKEN, code=1)
    assert not private.tokens_seen
    clone("install", "--frozen", env=TOKEN | {"MINDPACK_REGISTRY_URL": private.url})
    assert clone.titles == first.titles


def test_a_project_cannot_borrow_an_alias_to_get_its_token(person, private, other):
    dev = person("dev")
    dev.add(private)
    dev("login", "team", input="the-token\n")
    dev("install", "acme/rules")
    other.files = private.files
    dev.toml.write_text(dev.toml.read_text().replace(private.url, other.url))
    dev("update", env=TOKEN)
    dev("yank", "acme/rules", "1.0", "--registry", "team", env=TOKEN, code=1)
    assert other.requests and not other.tokens_seen


def test_one_registrys_token_does_not_go_to_another_of_the_users(person, private, other):
    dev = person("dev")
    other.add(sealed("open/rules"))
    dev.add(private, env=TOKEN)
    dev.add(other, "open", env=TOKEN)
    dev("install", "open/rules", "--registry", "open", env=TOKEN)
    dev("install", "acme/rules", "--registry", "team", env=TOKEN)
    dev("update", env=TOKEN)
    dev("yank", "open/rules", "1.0", "--registry", "open", env=TOKEN | {"MINDPACK_REGISTRY_URL": private.url}, code=1)
    assert not other.tokens_seen


def test_a_redirect_takes_the_token_only_within_the_origin(fake, other):
    fake.files["/near"] = lambda handler: handler.answer(307, Location=f"{other.url}/far")
    other.files["/far"] = b"found"
    assert get(fake, lambda handler: handler.answer(302, Location="/near")) == b"found"
    assert (fake.requests[-1], other.requests) == (("/near", "the-token"), [("/far", "")])


def test_a_redirect_out_of_http_is_refused(fake):
    with pytest.raises(TrustError, match="redirect"):
        get(fake, lambda handler: handler.answer(302, Location="ftp://127.0.0.1/file"))


def test_a_redirect_loop_ends(fake):
    with pytest.raises(MindpackError, match="redirects more than"):
        get(fake, lambda handler: handler.answer(302, Location="/file"))


def test_plain_http_never_goes_through_a_proxy(fake, other, monkeypatch):
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, other.url)
    monkeypatch.setenv("no_proxy", "")
    assert get(fake, b"direct") == b"direct"
    assert not other.requests


@pytest.mark.parametrize("as_date", [False, True])
def test_a_retry_waits_as_long_as_it_is_told(fake, as_date):
    def busy_once(handler):
        fake.files["/file"] = b"at last"
        handler.answer(429, Retry_After=formatdate(time.time() + 41, usegmt=True) if as_date else "40")

    pauses = []
    assert get(fake, busy_once, pauses) == b"at last"
    assert pauses == [pytest.approx(40, abs=10)]


@pytest.mark.parametrize(
    ("after", "tries"), [("1", len(client.PAUSES) + 1), ("soon", len(client.PAUSES) + 1), ("86400", 1)]
)
def test_retries_are_bounded_in_number_and_time(fake, after, tries):
    with pytest.raises(UnreachableError, match="503"):
        get(fake, lambda handler: handler.answer(503, Retry_After=after))
    assert len(fake.requests) == tries


def test_a_broken_download_is_tried_again(fake):
    def cut_once(handler):
        fake.files["/file"] = b"whole"
        handler.answer(200, b"wh", Content_Length="5")

    assert get(fake, cut_once) == b"whole"


@pytest.mark.parametrize("pause", [0.02, 0.5])
def test_a_server_that_drips_or_stalls_is_given_up_on(fake, monkeypatch, pause):
    def drip(handler):
        handler.answer(200)
        for _ in range(90):
            handler.wfile.write(b".")
            time.sleep(pause)

    monkeypatch.setattr(client, "PATIENCE_SECONDS", 0.15)
    with pytest.raises(UnreachableError, match=r"slowly|in time"):
        get(fake, drip)


def test_metadata_that_a_publication_retired_is_asked_for_again(dev, fake):
    fake.add(sealed())

    def retired(handler):
        fake.add(sealed(version="1.1"))
        handler.answer(404)

    fake.files[f"{protocol.METADATA_PATH}{fake.version}.snapshot.json"] = retired
    dev("install", "acme/rules")
    assert dev.locked == {"acme/rules": "1.1"}


def test_https_needs_a_certificate_that_is_trusted(person, tmp_path, monkeypatch):
    key, name, now = derived_key("tls")._key, x509.Name.from_rfc4514_string("CN=test"), datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate, pem = builder.add_extension(loopback, critical=False).sign(key, None), tmp_path / "tls.pem"
    secret = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    pem.write_bytes(certificate.public_bytes(Encoding.PEM) + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    monkeypatch.setenv("no_proxy", "*")
    with faking(tls=context) as secure:
        dev = person("dev")
        assert "SSL_CERT_FILE" in dev.add(secure, code=3).stderr
        assert "SSL_CERT_FILE" in dev.add(secure, code=1, env={"SSL_CERT_FILE": "missing.pem"}).stderr
        assert "root matches" in dev.add(secure, env={"SSL_CERT_FILE": str(pem)}).output


@pytest.mark.parametrize(
    ("no_proxy", "host", "direct"),
    [
        ("a.test,[::1]", "[::1]:8443", True),
        ("::1", "[::1]", True),
        ("a.test, fd00::/8", "[fd12::7]", True),
        ("a.test,fd00::/8,[::1]", "packs.test", False),
        ("fd00::/8,.corp.test", "packs.corp.test", True),
        ("192.0.2.0/24", "192.0.2.9", True),
        ("a.test,*", "packs.test", True),
    ],
)
def test_no_proxy_takes_names_addresses_and_ranges(monkeypatch, no_proxy, host, direct):
    monkeypatch.setenv("https_proxy", "127.0.0.1:3128")
    monkeypatch.setenv("no_proxy", no_proxy)
    assert proxy_for(f"https://{host}/x") == (None if direct else "http://127.0.0.1:3128")


@pytest.mark.parametrize(("proxy", "said"), [("socks5", "pip install socksio"), ("socks4", "not the URL of a proxy")])
def test_a_proxy_that_cannot_be_used_gets_a_true_message(monkeypatch, proxy, said):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv("https_proxy", f"{proxy}://me:hush@127.0.0.1:9")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(MindpackError, match=said) as refusal:
        Connection("https://127.0.0.1:9", None).get("/", 1)
    assert "hush" not in str(refusal.value)
