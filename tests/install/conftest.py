"""Owners who publish from real git repositories, and people who install from them."""

import http.server
import os
import subprocess
import threading

import pytest

from tests.remote.conftest import fake, person  # noqa: F401
from tests.support import derived_key, git, repository, write_files


class Owner:
    """A repository that holds one pack's source, and the key that signs its tags."""

    def __init__(self, root, name, key):
        self.root, self.name, self.key = repository(root), name, derived_key(key)
        self.url, self._key_file = f"git+{root.as_uri()}", root.with_suffix(".key")
        self._key_file.write_bytes(self.key.to_openssh())
        self._key_file.chmod(0o600)

    def commit(self, files=(), requires=None):
        if requires is not None or not (self.root / "pack.toml").exists():
            lines = [
                f'"{one.name}" = {{ source = "{one.url}", version = "{v}" }}' for one, v in (requires or {}).items()
            ]
            write_files(self.root, {"pack.toml": "\n".join([f'name = "{self.name}"', "[requires]", *lines, ""])})
        write_files(self.root, dict(files))
        git(self.root, "add", "-A")
        git(self.root, "commit", "--allow-empty", "-qm", "Work")
        return self

    def tag(self, tag, message="Release"):
        signing = ("-c", "gpg.format=ssh", "-c", f"user.signingkey={self._key_file}")
        git(self.root, *signing, "tag", "--force", "-s", tag, "-m", message)
        return self

    def release(self, version, files=(), requires=None):
        return self.commit(files, requires).tag(f"v{version}")


@pytest.fixture
def owner(tmp_path):
    return lambda name, key="acme": Owner(tmp_path / "repos" / name.replace("/", "-"), name, key)


@pytest.fixture
def dev(person):  # noqa: F811
    """Trusts the usual key for "acme"."""
    someone = person("dev")
    someone("trust", "add", "acme", derived_key("acme").public.line)
    return someone


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        self.server.requests.append(path)
        variables = {
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query if self.server.smart else "",
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        given = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        done = subprocess.run(["git", "http-backend"], input=given, env=os.environ | variables, capture_output=True)
        status = b"404 Not Found" if b"Status: 404" in done.stdout[:100] else b"200 OK"
        self.wfile.write(b"HTTP/1.0 " + status + b"\r\n" + done.stdout)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def web(tmp_path):
    """Serves the owners' repositories on loopback, with git's own server."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.root, server.requests, server.smart = tmp_path / "repos", [], True
        server.url_of = lambda one: f"git+http://127.0.0.1:{server.server_address[1]}/{one.root.name}/.git"
        thread = threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True)
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def committed(someone):
    files = (path for path in someone.project.rglob("*") if path.is_file())
    named = {path.relative_to(someone.project).as_posix(): path for path in files}
    return {name: path.read_bytes() for name, path in named.items() if not name.startswith((".mind/", ".git/"))}


def clone(someone, other, *, hosts=True):
    ours = (".agents/mindpack/", "mindpack.")
    write_files(someone.project, {k: v for k, v in committed(other).items() if hosts or k.startswith(ours)})
    return someone


def with_a_mind(someone):
    """Any command gives a team's clone a mind, so a refusal is compared with what is there after one."""
    someone("list")
    return someone


def agents(someone):
    return (someone.project / "AGENTS.md").read_text()


def statements(someone):
    return sorted(rule["statement"] or rule["title"] for rule in someone.rules.values())


def id_of(someone, word):
    [found] = [key for key, rule in someone.rules.items() if word in (rule["statement"] or rule["title"])]
    return found


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
