"""Real registries on loopback, for anyone's tests.

with running(tmp_path / "data") as server:          # in a thread: quick, and its clock can be moved
    token = server.token("acme")
    server.publish(sealed("acme/rules", "1.0"))
    server.url, server.fingerprint, server.root_key, server.clock.advance(days=30)

with process(tmp_path / "data") as server: ...      # `mindpack-registry serve` itself, on granian
with static_files(folder) as url: ...               # a plain file server, for mirrors
"""

import functools
import http.client
import http.server
import io
import ipaddress
import json
import os
import ssl
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import msgspec
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from tuf.api.metadata import Metadata
from tuf.ngclient import Updater
from werkzeug.serving import WSGIRequestHandler, make_server

from mindpack.keyring.releases import grant_purpose
from mindpack.pack import codec
from mindpack.pack.manifest import About
from mindpack.pack.sealing import seal
from mindpack.records.kinds import KINDS, RULE
from mindpack.records.model import Rule
from mindpack.records.reading import read_record
from mindpack.remote import protocol
from mindpack.signing import envelope
from mindpack.signing.keys import SigningKey
from mindpack.source.reader import read_folder, walk
from mindpack_registry import publishing, tokens, upkeep, vault
from mindpack_registry.registry import OPERATOR, Registry
from mindpack_registry.settings import Policy
from mindpack_registry.web.app import create_app
from tests.support import derived_key, rule

PUBLISHER = derived_key("publisher")
# Loading the usual authorities would take longer than most tests do.
_NO_AUTHORITIES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def sealed(name="acme/rules", version="1.0", key=PUBLISHER, about=None, **records):
    """A pack's bytes, unscreened. It has one rule unless given rules=[...], warnings=[...] and so on."""
    records = records or {"rules": [rule("G001", f"Keep {name} {version} small")]}
    knowledge = {kind: [read_record(kind, data, "test") for data in records.get(kind.plural, [])] for kind in KINDS}
    time = datetime(2027, 1, 1, tzinfo=UTC)
    return seal(About(name, version, **(about or {})), codec.to_columns(knowledge), key, time)[1]


def from_files(name, version, folder, key=PUBLISHER, **about):
    """The bytes of the pack that a source folder makes, unscreened."""
    knowledge = read_folder(folder, list(walk(folder))).knowledge
    return seal(About(name, version, **about), codec.to_columns(knowledge), key, datetime.now(UTC))[1]


def needed(found, what):
    """Skips the test if something is missing, except in CI, where everything must run."""
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


class Reader:
    """The reference TUF client as it ships, with a folder that remembers what it has seen."""

    def __init__(self, url, fingerprint, folder):
        self.url, self.folder = url, folder
        self.first_root = httpx.get(url + protocol.FIRST_ROOT_PATH, trust_env=False, verify=_NO_AUTHORITIES).content
        assert protocol.root_fingerprint(self.first_root) == fingerprint
        folder.mkdir()

    def index(self, name="acme/rules"):
        folder = str(self.folder)
        metadata, targets = self.url + protocol.METADATA_PATH, self.url + protocol.TARGETS_PATH
        updater = Updater(folder, metadata, folder, targets, bootstrap=self.first_root)
        target = updater.get_targetinfo(protocol.index_target(name))
        return target and protocol.decode_index(Path(updater.download_target(target)).read_bytes(), name)

    def versions(self, name="acme/rules"):
        return [release.version for release in self.index(name).releases]

    def statements(self, name="acme/rules"):
        index = self.index(name)
        root = Metadata.from_file(str(self.folder / "root.json")).signed
        return protocol.Statements(index, protocol.root_keys(root))


class MovableClock:
    def __init__(self, **offset):
        self.offset = timedelta(**offset)

    def __call__(self):
        return datetime.now(UTC) + self.offset

    def advance(self, **by):
        self.offset += timedelta(**by)


class Server:
    """A registry and its URL. `registry` is a handle on its database, for what an operator would do."""

    def __init__(self, registry, url, verify=_NO_AUTHORITIES):
        self.registry, self.url = registry, url
        self.data, self.clock, self.fingerprint = registry.layout.folder, registry.clock, registry.fingerprint
        self.root_key_file = registry.layout.root_key
        self.http = httpx.Client(base_url=url, timeout=60, trust_env=False, verify=verify)

    @functools.cached_property
    def root_key(self):
        return SigningKey.parse(self.root_key_file.read_bytes(), "root key")

    def token(self, namespace=None, **options):
        with self.registry.change(OPERATOR) as change:
            return tokens.issue(change, namespace, **options).token

    def request(self, method, path, token=None, **options):
        headers = options.pop("headers", {}) | ({"Authorization": f"Bearer {token}"} if token else {})
        return self.http.request(method, path, headers=headers, **options)

    def upload(self, data, token, allow=()):
        """Publishes over HTTP, and returns the response."""
        form = {protocol.ALLOW_FIELD: ",".join(allow)}
        return self.request("POST", protocol.PUBLISH_PATH, token, files={protocol.PACK_FIELD: data}, data=form)

    def send(self, claim, key, token):
        """Signs a revocation or a succession, posts it, and returns the response."""
        path = protocol.revocations_path if isinstance(claim, protocol.Revocation) else protocol.successions_path
        body = msgspec.json.encode(protocol.sign_statement(claim, key))
        return self.request("POST", path(claim.namespace), token, content=body)

    def publish(self, pack):
        """Publishes a file or its bytes without HTTP or a token."""
        data = pack if isinstance(pack, bytes) else Path(pack).read_bytes()
        return publishing.publish(self.registry, OPERATOR, io.BytesIO(data))

    def publish_licensed(self, name, version, **about):
        key, tables = os.urandom(32), codec.to_columns({RULE: [Rule("G001", "Paid advice")]})
        manifest, data = seal(About(name, version, **about), tables, PUBLISHER, self.clock(), key)
        with self.registry.change(OPERATOR) as change:
            wrapped = envelope.wrap(key, vault.receiver_of(change), grant_purpose(manifest.payload.sha256))
        return publishing.publish(self.registry, OPERATOR, io.BytesIO(data), wrapped_key=wrapped)


class _Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


class _QuietFiles(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def _in_thread(httpd):
    thread = threading.Thread(target=httpd.serve_forever, args=(0.005,), daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{httpd.server_address[1]}"
    finally:
        httpd.shutdown()
        thread.join()
        httpd.server_close()


@contextmanager
def running(data, *, clock=None, wrap=None, port=0, **policy):
    """Sets `data` up if it is new. `wrap` takes the WSGI application and returns another, to spoil its answers."""
    registry = Registry(Path(data), clock or MovableClock())
    upkeep.set_up(registry)
    app = create_app(registry, Policy(**policy))
    httpd = make_server("127.0.0.1", port, wrap(app) if wrap else app, threaded=True, request_handler=_Quiet)
    with _in_thread(httpd) as url:
        server = Server(registry, url)
        try:
            yield server
        finally:
            server.http.close()
            registry.close()


@contextmanager
def process(data, *flags, verify=_NO_AUTHORITIES):
    """The server has `.process`, and `.started`: what `serve --json` printed."""
    command = [sys.executable, "-m", "mindpack_registry", "serve", "--json", "--data", data, "--port", "0", *flags]
    child = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True)
    server = None
    try:
        printed = ""
        while not printed.endswith("\n}\n"):
            line = child.stdout.readline()
            assert line, f"the server ended: {printed}"
            printed += line
        started = json.loads(printed)
        assert "url" in started, printed
        server = Server(Registry.open(Path(data)), started["url"], verify)
        server.process, server.started = child, started
        _wait_for(server)
        yield server
    finally:
        if server:
            server.http.close()
            server.registry.close()
        child.terminate()
        child.communicate(timeout=30)


def _wait_for(server):
    deadline = time.monotonic() + 60
    while True:
        try:
            return server.http.get(protocol.HEALTH_PATH)
        except httpx.TransportError:
            assert server.process.poll() is None and time.monotonic() < deadline, "the server did not come up"
            time.sleep(0.05)


def self_signed(folder):
    """The files of a certificate for 127.0.0.1, and of its key."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    pem = serialization.Encoding.PEM
    (folder / "cert.pem").write_bytes(builder.add_extension(names, False).sign(key, hashes.SHA256()).public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
    )
    return folder / "cert.pem", folder / "key.pem"


class _Proxy(http.server.BaseHTTPRequestHandler):
    def forward(self):
        prefix, upstream = self.server.prefix, self.server.upstream
        if not self.path.startswith(f"{prefix}/"):
            self.send_error(410, "outside the prefix")
            return
        told = {"X-Forwarded-Prefix": prefix, "X-Forwarded-Host": self.headers["Host"], "X-Forwarded-Proto": "https"}
        headers = {name: value for name, value in self.headers.items() if name.lower() != "host"} | told
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with closing(http.client.HTTPConnection(upstream.removeprefix("http://"))) as connection:
            connection.request(self.command, self.path.removeprefix(prefix), body, headers)
            answer = connection.getresponse()
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.read())

    do_GET = do_POST = forward

    def log_message(self, *_):
        pass


@contextmanager
def proxy(upstream, prefix, certificate, key):
    """Ends TLS, and serves `upstream` below the prefix and nowhere else."""
    httpd = http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Proxy)
    httpd.prefix, httpd.upstream = prefix, upstream
    # A browser opens connections that it never uses, and drops them.
    httpd.handle_error = lambda *_: None
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    httpd.socket = tls.wrap_socket(httpd.socket, server_side=True, do_handshake_on_connect=False)
    with _in_thread(httpd) as url:
        yield url.replace("http:", "https:") + prefix


def static_files(folder):
    handler = functools.partial(_QuietFiles, directory=str(folder))
    return _in_thread(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
