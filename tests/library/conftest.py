import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

import mindpack
from mindpack.library.build.build import build_library
from tests.library.data import CATALOGUE, cve, lines, osv, page, save, zipped


@pytest.fixture(autouse=True)
def no_key(monkeypatch):
    monkeypatch.delenv("NVD_API_KEY", raising=False)


@pytest.fixture
def build(tmp_path):
    """Builds from OSV records, or from other sources by keyword. Returns the report and the derived patterns by id."""

    def run(records=None, version="2027.1", **given):
        if records is not None:
            given["osv"] = save(tmp_path / "records.jsonl", lines(records))
        built = build_library(version, tmp_path / f"{version}.mindpack", **given)
        warnings = mindpack.inspect(built.path).records["warnings"]
        return built, {data["warning_id"]: data for data in warnings if data["warning_id"].startswith("cwe-")}

    return run


class _Publishers(BaseHTTPRequestHandler):
    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        server.requests.append((self.path, self.headers.get("apiKey")))
        if queued := server.mishaps.get(url.path):
            status, headers, body = queued.pop(0)
        elif url.path == "/nvd":
            start = int(parse_qs(url.query)["startIndex"][0])
            status, headers, body = 200, {}, page(server.cves[start : start + 2], len(server.cves))
        else:
            status, headers, body = 200 if url.path in server.files else 404, {}, server.files.get(url.path, b"")
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def publishers(monkeypatch):
    """All three publishers on one local server. `mishaps` holds, by path, the replies that come before the real one."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Publishers)
    server.requests, server.mishaps, server.cves = [], {}, [cve(number) for number in range(100, 105)]
    server.files = {
        "/cwe": zipped({"cwec_v9.9.xml": CATALOGUE}),
        "/osv/ecosystems.txt": b"Debian\nGo\nnpm\n",
        "/osv/npm/all.zip": zipped({"a.json": lines([osv(1)])}),
        "/osv/Go/all.zip": zipped({"b.json": lines([osv(2, "Sprocket slips", 9001, ecosystem="Go")])}),
    }
    for kind in ("cwe", "osv", "nvd"):
        monkeypatch.setenv(f"MINDPACK_{kind.upper()}_URL", f"http://127.0.0.1:{server.server_port}/{kind}")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
