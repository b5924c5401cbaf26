"""Real `mindpack-registry serve` processes, on granian."""

import hashlib
import itertools
import random
import shutil
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

from mindpack.remote import protocol
from mindpack_registry import copies, limits
from tests.registry.harness import Reader, process, sealed, self_signed
from tests.support import rule


def test_twenty_publishes_through_two_servers_all_land_while_installs_go_on(data, tmp_path):
    with process(data, "--public") as one:
        # On PostgreSQL the second server has a folder of its own, with no more than it needs.
        second = data
        if (data / "registry.toml").exists():
            second = shutil.copytree(data, tmp_path / "second", ignore=shutil.ignore_patterns("root.key"))
        with process(second, "--public") as two, ThreadPoolExecutor(22) as pool:
            token, done = one.token("acme"), threading.Event()
            one.publish(sealed(version="0.1"))

            def install(server, folder):
                reader = Reader(server.url, one.fingerprint, tmp_path / folder)
                while True:
                    last = done.is_set()
                    release = reader.index().releases[-1]
                    file = server.http.get(protocol.file_path(release.sha256)).content
                    assert hashlib.sha256(file).hexdigest() == release.sha256
                    if last:
                        return reader.versions()

            def upload(packs):
                servers = itertools.cycle((one, two))
                return sorted(pool.map(lambda pack, server: server.upload(pack, token).status_code, packs, servers))

            installs = [pool.submit(install, one, "a"), pool.submit(install, two, "b")]
            try:
                assert upload([sealed(version=f"1.{number}") for number in range(20)]) == [201] * 20
                rivals = [sealed(version="2" + ".0" * number) for number in range(6)]
                assert upload(rivals) == [201, *[409] * 5]
            finally:
                done.set()
            assert [len(future.result()) for future in installs] == [22, 22]


def test_killing_a_server_during_publishes_leaves_a_consistent_registry(data, tmp_path):
    acknowledged, enough = [], threading.Event()
    with process(data) as server, ThreadPoolExecutor(4) as pool:
        token = server.token("acme")

        def publish_until_it_dies(major):
            for minor in range(25):
                try:
                    acknowledged.append(server.upload(sealed(version=f"{major}.{minor}"), token).json()["version"])
                except httpx.TransportError:
                    return True
                if len(acknowledged) >= 6:
                    enough.set()
            return False

        publishers = [pool.submit(publish_until_it_dies, major) for major in range(1, 5)]
        assert enough.wait(30)
        server.process.kill()
        assert all(future.result() for future in publishers)
    with process(data, "--public") as server:
        signed = Reader(server.url, server.fingerprint, tmp_path / "reader").versions()
        assert set(acknowledged) <= set(signed)
        assert copies.check(server.registry) == len(signed)
        assert server.upload(sealed(version="9"), token).status_code == 201


def test_a_first_start_serves_tls_and_large_packs_with_two_workers(tmp_path):
    certificate, key = self_signed(tmp_path)
    flags = ["--tls-cert", certificate, "--tls-key", key, "--workers", 2, "--max-upload", 2]
    rng = random.Random(0)
    words = [" ".join("".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(7000)) for _ in range(40)]
    large = sealed(rules=[rule(f"G{number}", "Noise", text) for number, text in enumerate(words)])
    assert len(large) > limits.CACHED_FILE_BYTES
    with process(tmp_path / "data", *flags, verify=ssl.create_default_context(cafile=certificate)) as server:
        assert server.url.startswith("https://127.0.0.1:")
        reading, token = server.started["token"], server.token("acme")
        path = protocol.file_path(server.upload(large, token).json()["sha256"])
        assert server.request("GET", path).status_code == 401
        assert server.request("GET", path, reading).content == large
        assert server.request("HEAD", path, reading).headers["Content-Length"] == str(len(large))
        assert server.upload(bytes(2 * 2**20 + 1), token).status_code == 413
        assert "Secure" in server.http.post("/signin", data={"token": reading}).headers["Set-Cookie"]
        assert 'route="api.publish",status="201"} 1.0' in server.http.get("/metrics").text
        server.process.kill()
        _wait_until_closed(httpx.URL(server.url).port)


def _wait_until_closed(port):
    for _ in range(300):
        try:
            socket.create_connection(("127.0.0.1", port)).close()
        except ConnectionError:
            return
        time.sleep(0.1)
    raise AssertionError("a worker outlived its server")
