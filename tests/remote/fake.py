"""A registry whose every byte a test controls, as a thief with its online key would."""

import hashlib
import http.server
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import msgspec
from securesystemslib.signer import CryptoSigner
from tuf.api.metadata import Metadata, MetaFile, Root, Snapshot, TargetFile, Targets, Timestamp

from mindpack.pack.opening import Signed
from mindpack.remote import protocol
from tests.support import derived_key


def _signer(key):
    return CryptoSigner(key._key)


class Fake(http.server.ThreadingHTTPServer):
    def __init__(self, label):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.root_key, self.online_key = derived_key(f"{label} root"), derived_key(f"{label} online")
        #: By path: bytes, or a function that takes the request's handler and answers.
        self.files, self.indexes, self.requests = {}, {}, []
        self.token, self.version, self.root_version = None, 0, 0
        self.fingerprint = protocol.root_fingerprint(self.sign_root())
        self.sign()

    def sign_root(self):
        self.root_version += 1
        root = Root(self.root_version, expires=datetime.now(UTC) + timedelta(days=300), consistent_snapshot=True)
        for role in root.roles:
            root.add_key(_signer(self.root_key if role == "root" else self.online_key).public_key, role)
        return self._put(f"{self.root_version}.root.json", root, self.root_key)

    def sign(self, days=1):
        """Signs the indexes as they now are, under the next version number."""
        self.version += 1
        version, expires = self.version, datetime.now(UTC) + timedelta(days=days)
        targets = Targets(version, expires=expires)
        for name, index in self.indexes.items():
            data, path = msgspec.json.encode(index), protocol.index_target(name)
            target = targets.targets[path] = TargetFile.from_data(path, data, ["sha256"])
            folder, _, file = path.rpartition("/")
            self.files[f"{protocol.TARGETS_PATH}{folder}/{target.hashes['sha256']}.{file}"] = data
        self._put(f"{version}.targets.json", targets)
        self._put(f"{version}.snapshot.json", Snapshot(version, None, expires, {"targets.json": MetaFile(version)}))
        self._put("timestamp.json", Timestamp(version, None, expires, MetaFile(version)))

    def _put(self, file, signed, key=None):
        metadata = Metadata(signed)
        metadata.sign(_signer(key or self.online_key))
        data = self.files[protocol.METADATA_PATH + file] = metadata.to_bytes()
        return data

    def add(self, data, name=None, version=None, signer=None):
        """Lists a file, as itself unless told otherwise, over any release of that version. Returns its path."""
        signed, digest = Signed(data), hashlib.sha256(data).hexdigest()
        name, version = name or signed.manifest.name, version or signed.manifest.version
        key = signer.public.line if signer else signed.signer.line
        release = protocol.ListedRelease(version=version, sha256=digest, size=len(data), signer=key, published="2027")
        index = self.indexes.setdefault(name, protocol.PackIndex(name=name, key=key, releases=()))
        self.files[protocol.file_path(digest)] = data
        self.edit(name, key=key, releases=(*(old for old in index.releases if old.version != version), release))
        return protocol.file_path(digest)

    def edit(self, name="acme/rules", /, **fields):
        self.indexes[name] = msgspec.structs.replace(self.indexes[name], **fields)
        self.sign()

    def revoke(self, version, key, name="acme/rules"):
        claim = protocol.Revocation(
            namespace=name.partition("/")[0], name=name, version=version, reason="it is wrong", time="2027"
        )
        self.edit(name, revocations=(protocol.sign_statement(claim, key),))

    def hand_on(self, old, new, name="acme/rules"):
        statement = protocol.sign_statement(
            protocol.Succession(namespace="acme", successor=new.public.line, time=""), old
        )
        self.edit(name, successions=(*self.indexes[name].successions, statement))

    @property
    def tokens_seen(self):
        return {token for _, token in self.requests if token}

    def handle_error(self, *_):
        """A client that hangs up on an endless body is what is hoped for."""


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        fake, token = self.server, self.headers.get("Authorization", "").removeprefix("Bearer ")
        fake.requests.append((self.path, token))
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = fake.files.get(self.path.partition("?")[0])
        if fake.token and token != fake.token:
            self.answer(401)
        elif callable(answer):
            answer(self)
        else:
            self.answer(404 if answer is None else 200, answer or b"")

    do_POST = do_GET

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def faking(label="fake", tls=None):
    with Fake(label) as fake:
        if tls:
            fake.socket, fake.url = tls.wrap_socket(fake.socket, server_side=True), fake.url.replace("http", "https")
        thread = threading.Thread(target=fake.serve_forever, args=(0.005,), daemon=True)
        thread.start()
        try:
            yield fake
        finally:
            fake.shutdown()
            thread.join()
