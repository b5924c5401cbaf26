import pytest

from mindpack import MindpackError, UsageError
from mindpack.library.build import download as library_download
from tests.library.data import osv, page


def test_it_fetches_each_source_and_pauses_between_nvd_pages(build, publishers):
    waits = []
    built, patterns = build(download=True, sleep=waits.append)
    assert (built.advisories, waits) == (7, [6, 6])
    assert "cwe-9001" in patterns
    assert [path for path, _ in publishers.requests] == [
        *("/cwe", "/osv/ecosystems.txt", "/osv/Go/all.zip", "/osv/npm/all.zip"),
        *(f"/nvd?startIndex={start}" for start in (0, 2, 4)),
    ]


def test_a_source_with_a_path_is_not_downloaded(build, publishers):
    build([osv(1)], download=True, sleep=lambda _: None)
    assert not any(path.startswith("/osv") for path, _ in publishers.requests)


def test_the_key_goes_to_nvd_alone_and_not_where_it_redirects(build, publishers, monkeypatch):
    monkeypatch.setenv("NVD_API_KEY", "k")
    waits = []
    build(download=True, sleep=waits.append)
    assert waits == [2, 2]
    assert {(path[:4], key) for path, key in publishers.requests} == {("/cwe", None), ("/osv", None), ("/nvd", "k")}
    publishers.mishaps["/nvd"] = [(302, {"Location": f"http://localhost:{publishers.server_port}/other"}, b"")]
    with pytest.raises(MindpackError, match="HTTP 404"):
        build(download=True, sleep=waits.append)
    assert publishers.requests[-1] == ("/other", None)


def test_throttling_and_broken_replies_are_waited_out(build, publishers):
    cut = (200, {"Content-Length": 99}, b"{")
    publishers.mishaps["/nvd"] = [(403, {}, b""), (429, {"Retry-After": "40"}, b""), (200, {}, b"<html>"), cut]
    waits = []
    built, _ = build(download=True, sleep=waits.append)
    assert (built.advisories, waits) == (7, [6, 40, 35, 60, 6, 6])


def test_an_empty_page_half_way_is_asked_for_again(build, publishers):
    publishers.mishaps["/nvd"] = [(200, {}, page(publishers.cves[:2], total=5)), (200, {}, page([], total=0))]
    assert build(download=True, sleep=lambda _: None)[0].advisories == 7


@pytest.mark.parametrize(
    ("path", "replies", "said"),
    [
        ("/cwe", [(404, {}, b"")], "HTTP 404"),
        ("/osv/npm/all.zip", [(503, {}, b"")] * 5, "HTTP 503"),
        ("/nvd", [(200, {}, page([], total=9))] * 5, "no records"),
        ("/nvd", [(200, {}, page([], total=0))] * 5, "no records"),
        ("/osv/ecosystems.txt", [(200, {}, b"<html>Sign in</html>")], "lists no language"),
        ("/cwe", [(200, {"Content-Length": library_download.PAGE_BYTES + 1}, b"x")], "over the limit"),
    ],
)
def test_a_failed_download_makes_no_partial_pack(build, publishers, tmp_path, path, replies, said):
    publishers.mishaps[path] = list(replies)
    with pytest.raises(MindpackError, match=said):
        build(download=True, sleep=lambda _: None)
    assert not list(tmp_path.glob("*.mindpack"))


def test_a_bad_name_or_key_fails_before_any_download(build, publishers):
    with pytest.raises(UsageError):
        build(download=True, name="No Name")
    with pytest.raises(MindpackError, match="absent"):
        build(download=True, key="absent")
    assert publishers.requests == []


def test_downloads_go_through_the_client_that_installs_use(build, monkeypatch):
    monkeypatch.setenv("MINDPACK_CWE_URL", "https://127.0.0.1:9/cwe")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,fd00::/8")
    monkeypatch.setenv("SSL_CERT_FILE", "missing.pem")
    with pytest.raises(MindpackError, match=r"SSL_CERT_FILE names missing\.pem"):
        build(download=True)
