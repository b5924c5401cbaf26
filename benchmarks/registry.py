"""Measures the registry: how its costs grow with its size, its pages, and its request rates beside Verdaccio's.

    python -m benchmarks.registry

It needs wrk, node and npm. Each server is one process on loopback, with its request log off. The two sides of every
comparison take turns, so that other work on the machine slows both alike. It exits with 1 if a target is missed.
"""

import argparse
import base64
import hashlib
import io
import itertools
import json
import random
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import httpx

from benchmarks import corpus
from benchmarks.process import Command, Failed, expect
from mindpack.clock import system_clock
from mindpack.pack import codec
from mindpack.pack.manifest import About
from mindpack.pack.sealing import seal
from mindpack.records.kinds import PROCEDURE, RULE, WARNING, Knowledge
from mindpack.records.model import File, Procedure, Rule, Warning
from mindpack.remote import protocol
from mindpack.signing.keys import SigningKey
from mindpack.source.reader import parse_document
from mindpack.source.skills import skill_of
from mindpack_registry import publishing, tokens, upkeep
from mindpack_registry.registry import OPERATOR, Registry

VERDACCIO = "verdaccio@6.8.0"
MOST_GROWTH, LEAST_METADATA, LEAST_DOWNLOADS = 2.0, 2.5, 2.0

_PEER = Path(__file__).resolve().parent.parent / ".peers" / "verdaccio"
_DOWNLOAD_BYTES = 100_000
_LISTED_VERSIONS = 10
_SAMPLES = 100


class Packs:
    """Signed packs of English sentences, each about 5 kB unless told otherwise."""

    def __init__(self, sentences: Sequence[str]) -> None:
        self._sentences, self._rng, self._key = sentences, random.Random(0), SigningKey.generate()

    def make(self, name: str, version: str, rules: int = 20) -> bytes:
        def text(sentences: int) -> str:
            return " ".join(self._rng.choices(self._sentences, k=sentences))

        records = [Rule(f"G{number:04}", text(1)[:80], text(5)) for number in range(rules)]
        about = About(name, version, text(1))
        return seal(about, codec.to_columns({RULE: records}), self._key, system_clock())[1]

    def large(self, version: str, reworded: int) -> bytes:
        """1,000 skills, 8,000 rules in 80 documents and 1,000 warnings. Every `reworded`-th text names the version."""
        rng, turn = random.Random(1), itertools.count()

        def text(sentences: int) -> str:
            ending = f" See {version}." if next(turn) % reworded == 0 else ""
            return " ".join(rng.choices(self._sentences, k=sentences)) + ending

        def skill(name: str) -> Procedure:
            body = "\n\n".join(text(4) for _ in range(10))
            front = f"---\nname: {name}\ndescription: {json.dumps(text(1))}\n---\n"
            files = File("SKILL.md", (front + body).encode()), File("run.sh", f"# {text(5)}\n".encode(), True)
            return skill_of(name, files, f"skills/{name}")

        documents = {
            f"rules/{at}.md": "# Rules\n\n" + "".join(f"- {text(2)}\n" for _ in range(100)) for at in range(80)
        }
        knowledge: Knowledge = {
            RULE: [one.record for path, source in documents.items() for one in parse_document(source, path)],
            WARNING: [Warning(f"W{at:04}", text(1)[:80], text(3), text(2), text(2)) for at in range(1000)],
            PROCEDURE: [skill(f"skill-{at}") for at in range(1000)],
        }
        about = About("acme/large", version, readme="\n\n".join(text(4) for _ in range(30)))
        return seal(about, codec.to_columns(knowledge), self._key, system_clock())[1]

    def of_size(self, name: str, size: int) -> bytes:
        rules = 400
        while not size <= len(data := self.make(name, "1.0", rules)) <= 1.03 * size:
            rules = round(rules * 1.01 * size / len(data))
        return data

    def query(self, words: int) -> str:
        return " ".join(
            self._rng.sample(re.findall("[a-z]{4,}", " ".join(self._rng.sample(self._sentences, 3))), words)
        )


def fill(folder: Path, releases: Iterator[bytes]) -> str:
    """A new registry with these releases, each published as any other is. Returns a token for the namespace acme."""
    with closing(Registry(folder)) as registry:
        upkeep.set_up(registry)
        for data in releases:
            publishing.publish(registry, OPERATOR, io.BytesIO(data))
        with registry.change(OPERATOR) as change:
            return tokens.issue(change, "acme").token


@contextmanager
def started(command: Callable[[int], Command], token: str = "") -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    child = subprocess.Popen(command(port), stdout=subprocess.DEVNULL)
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False, timeout=60) as client:
            for _ in range(600):
                expect(child.poll() is None, f"{command(port)[:3]} did not start")
                with suppress(httpx.TransportError):
                    client.get("/healthz")
                    break
                time.sleep(0.1)
            yield client
    finally:
        child.terminate()
        child.wait()


def ours(folder: Path, *flags: str) -> Callable[[int], Command]:
    serve = [sys.executable, "-m", "mindpack_registry", "serve", "--data", str(folder), *flags]
    return lambda port: [*serve, "--port", str(port), "--read-limit", "100000", "--write-limit", "100000"]


def growth(packs: Packs, folder: Path, sizes: Sequence[int], versions: int) -> bool:
    """Median times over HTTP, on a private registry. Searches come first, since publishing adds to the size."""
    with ExitStack() as stack:
        clients = []
        for size in sizes:
            print(f"Publishing {size:,} releases, {versions} to a pack", flush=True)
            made = (packs.make(f"acme/pack-{at // versions}", f"1.{at % versions}") for at in range(size))
            token = fill(folder / str(size), made)
            clients.append(stack.enter_context(started(ours(folder / str(size)), token)))

        def searches(queries: list[str]) -> list[dict[str, object]]:
            return [{"method": "GET", "url": protocol.SEARCH_PATH, "params": {"q": query}} for query in queries]

        uploads = (packs.make(f"acme/new-{at // versions}", f"1.{at % versions}") for at in range(_SAMPLES // 4))
        rows: dict[str, list[dict[str, object]]] = {
            "search, one word": searches([packs.query(1) for _ in range(_SAMPLES)]),
            "search, two words": searches([packs.query(2) for _ in range(_SAMPLES)]),
            "search, a word in every pack": searches(["acme"] * _SAMPLES),
            "publish": [{"method": "POST", "url": protocol.PUBLISH_PATH, "files": {"pack": one}} for one in uploads],
        }
        print(f"\n{'private registry, releases:':30}{sizes[0]:>10,}{sizes[1]:>10,}   ratio  at most")
        met = True
        for label, requests in rows.items():
            times = [[_timed(client, request) for client in clients] for request in requests]
            small, large = (1000 * statistics.median(column) for column in zip(*times, strict=True))
            met &= (within := large / small <= MOST_GROWTH)
            print(f"{label:30}{small:7.2f} ms{large:7.2f} ms{large / small:8.2f}{MOST_GROWTH:9.1f}  {_verdict(within)}")
        expect(
            all(client.get(protocol.SEARCH_PATH, params={"q": "acme"}).json()["results"] for client in clients),
            "no hits",
        )
    return met


def pages(packs: Packs, folder: Path) -> None:
    """Each page over HTTP: as the first page that a new server is asked for, and then the median of 20 more times."""
    token, at = fill(folder / "pages", (packs.large(version, 20) for version in "12")), "/packs/acme/large"
    paths = {
        "search": f"/?q={packs.query(2)}",
        "readme": at,
        "records": f"{at}/2/records?page=200",
        "filter": f"{at}/2/records?filter={packs.query(2)}",
        "tag": f"{at}/2/records?tag=go",
        "files": f"{at}/2/files?page=10",
        "a document": f"{at}/2/document?path=rules/7.md",
        "a skill": f"{at}/2/record?kind=procedure&id=skill-7",
        "a skill's file": f"{at}/2/file?id=skill-7&path=run.sh",
        "versions": f"{at}/versions",
        "changes": f"{at}/diff",
    }
    print(f"\n{'a pack of 10,000 records:':30}{'first':>10}{'again':>10}")
    for label, path in paths.items():
        with started(ours(folder / "pages"), token) as client:
            first, *again = (1000 * _timed(client, {"method": "GET", "url": path}) for _ in range(21))
        print(f"{label:30}{first:7.0f} ms{statistics.median(again):7.1f} ms", flush=True)


def _timed(client: httpx.Client, request: dict[str, object]) -> float:
    built = client.build_request(**request)  # type: ignore[arg-type]
    start = time.perf_counter()
    response = client.send(built)
    seconds = time.perf_counter() - start
    expect(response.is_success, f"{built.url.path}: {response.text[:300]}")
    return seconds


def verdaccio(folder: Path, public: bool) -> Callable[[int], Command]:
    """With no uplinks, and with JWT tokens: its older ones cost a password hash on every request."""
    manifest = _PEER / "node_modules/verdaccio/package.json"
    if not manifest.exists() or f"verdaccio@{json.loads(manifest.read_bytes())['version']}" != VERDACCIO:
        print(f"Installing {VERDACCIO}", flush=True)
        expect(
            not subprocess.run(["npm", "install", "--silent", "--prefix", _PEER, VERDACCIO]).returncode, "npm failed"
        )
    folder.mkdir()
    config = {
        "storage": "storage",
        "auth": {"htpasswd": {"file": "htpasswd"}},
        "security": {"api": {"jwt": {"sign": {"expiresIn": "1d"}}}},
        "packages": {"**": {"access": "$all" if public else "$authenticated", "publish": "$authenticated"}},
        "web": {"enable": False},
        "log": {"type": "stdout", "level": "fatal"},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    program = _PEER / "node_modules/.bin/verdaccio"
    return lambda port: [program, "--config", folder / "config.yaml", "--listen", f"127.0.0.1:{port}"]


def fill_verdaccio(client: httpx.Client, download: bytes) -> str:
    """One package with as many versions as our pack has, each a tarball of our download. Returns a token."""
    user = {"name": "bench", "password": random.randbytes(8).hex()}
    token: str = client.put("/-/user/org.couchdb.user:bench", json=user).raise_for_status().json()["token"]
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        member = tarfile.TarInfo("package/data")
        member.size = len(download)
        archive.addfile(member, io.BytesIO(download))
    tarball = buffer.getvalue()
    for minor in range(_LISTED_VERSIONS):
        version, file = f"1.{minor}.0", f"rules-1.{minor}.0.tgz"
        dist = {"shasum": hashlib.sha1(tarball).hexdigest(), "tarball": f"{client.base_url}/rules/-/{file}"}
        package = {
            "name": "rules",
            "dist-tags": {"latest": version},
            "versions": {version: {"name": "rules", "version": version, "dist": dist}},
            "_attachments": {file: {"data": base64.b64encode(tarball).decode(), "length": len(tarball)}},
        }
        client.put("/rules", json=package, headers={"Authorization": f"Bearer {token}"}).raise_for_status()
    return token


def rates(packs: Packs, folder: Path, public: bool, seconds: int, rounds: int) -> bool:
    """Requests a second from wrk, one thread and 16 connections: the median of the rounds, after one to warm up."""
    mode = "public" if public else "private"
    download = packs.of_size("acme/large", _DOWNLOAD_BYTES)
    listed = [packs.make("acme/rules", f"1.{minor}") for minor in range(_LISTED_VERSIONS)]
    token = fill(folder / mode, iter([download, *listed]))
    with (
        started(ours(folder / mode, *["--public"] * public), "" if public else token) as mine,
        started(verdaccio(folder / f"verdaccio-{mode}", public)) as peer,
    ):
        peer_token = fill_verdaccio(peer, download)
        expect(peer.get("/rules").is_success == public, f"Verdaccio is not {mode}")
        if not public:
            peer.headers["Authorization"] = f"Bearer {peer_token}"
        index = hashlib.sha256(mine.get(protocol.pack_path("acme/rules")).content).hexdigest()
        sides = {
            "Verdaccio metadata": (peer, "/rules"),
            "signed index": (mine, f"{protocol.TARGETS_PATH}index/acme/{index}.rules.json"),
            "TUF timestamp": (mine, f"{protocol.METADATA_PATH}timestamp.json"),
            "Verdaccio download": (peer, "/rules/-/rules-1.0.0.tgz"),
            "100 kB download": (mine, protocol.file_path(hashlib.sha256(download).hexdigest())),
        }
        sizes = {label: len(client.get(path).raise_for_status().content) for label, (client, path) in sides.items()}
        runs = [{label: _wrk(*side, seconds) for label, side in sides.items()} for _ in range(rounds + 1)][1:]
    rate = {label: statistics.median(run[label] for run in runs) for label in sides}
    print(f"\n{mode + ', requests a second':30}{'ours':>10}{'Verdaccio':>10}   ratio at least")
    met = True
    for label, against, target in (
        ("signed index", "Verdaccio metadata", LEAST_METADATA),
        ("TUF timestamp", "Verdaccio metadata", LEAST_METADATA),
        ("100 kB download", "Verdaccio download", LEAST_DOWNLOADS),
    ):
        met &= (within := (ratio := rate[label] / rate[against]) >= target)
        figures = f"{rate[label]:10,.0f}{rate[against]:10,.0f}{ratio:8.2f}{target:9.1f}"
        print(f"{label:30}{figures}  {_verdict(within)}  ({sizes[label]:,} and {sizes[against]:,} bytes)")
    return met


def _wrk(client: httpx.Client, path: str, seconds: int) -> float:
    token = client.headers.get("Authorization")
    command = ["wrk", "-t1", "-c16", f"-d{seconds}s", *(["-H", f"Authorization: {token}"] if token else [])]
    said = subprocess.run([*command, str(client.base_url.join(path))], capture_output=True, text=True).stdout
    rate = re.search(r"Requests/sec:\s*([\d.]+)", said)
    if rate is None or "Non-2xx" in said or "Socket errors" in said:
        raise Failed(f"wrk on {path}: {said}")
    return float(rate[1])


def _verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--text", type=Path, metavar="DIR", help="English text, as for the other benchmarks")
    parser.add_argument("--only", choices=["growth", "pages", "rates"])
    parser.add_argument("--releases", type=int, nargs=2, default=[100, 10_000], help="default: 100 10000")
    parser.add_argument("--versions", type=int, default=4, help="releases of each pack (default: 4)")
    parser.add_argument("--seconds", type=int, default=2, help="of each wrk run (default: 2)")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    packs, met = Packs(corpus.read_sentences(options.text)[0]), []
    try:
        with tempfile.TemporaryDirectory() as scratch:
            if options.only in (None, "rates"):
                expect(all(map(shutil.which, ("wrk", "node", "npm"))), "this needs wrk, node and npm on PATH")
                met += [
                    rates(packs, Path(scratch), public, options.seconds, options.rounds) for public in (False, True)
                ]
            if options.only in (None, "pages"):
                pages(packs, Path(scratch))
            if options.only in (None, "growth"):
                met.append(growth(packs, Path(scratch), options.releases, options.versions))
    except Failed as failure:
        sys.exit(f"error: {failure}")
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
