"""Fetching the current CWE, OSV and NVD data from their publishers, at the pace that they ask for."""

import gzip
import os
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import httpx
import msgspec
from msgspec import Raw, Struct

from mindpack.errors import LimitError, MindpackError
from mindpack.files import touching
from mindpack.library.build.sources import Progress
from mindpack.library.stacks import language_of_ecosystem
from mindpack.limits import MIB
from mindpack.remote.http import PASSING, Client, TryAgainError
from mindpack.remote.protocol import UnreachableError

DOWNLOAD_BYTES = 2048 * MIB
PAGE_BYTES = 256 * MIB
NVD_PAGES = 2000
#: NVD allows 5 requests in 30 seconds without a key, and 50 with one. It asks for some seconds either way.
NVD_PAUSE = 6.0
NVD_PAUSE_WITH_KEY = 2.0
#: The waits before each further attempt. The third outlasts NVD's window.
BACKOFF = (6.0, 15.0, 35.0, 60.0)
_MOST_WAITING = 1200.0


class DownloadError(MindpackError):
    code = "download"


class Publishers(Struct, frozen=True):
    """Where the data is."""

    cwe: str = "https://cwe.mitre.org/data/xml/cwec_latest.xml.zip"
    osv: str = "https://osv-vulnerabilities.storage.googleapis.com"
    nvd: str = "https://services.nvd.nist.gov/rest/json/cves/2.0"
    nvd_key: str = ""

    @classmethod
    def from_environment(cls) -> "Publishers":
        """The publishers themselves, or the mirrors that MINDPACK_CWE_URL and the like name."""
        names = {kind: f"MINDPACK_{kind.upper()}_URL" for kind in ("cwe", "osv", "nvd")}
        given = {
            field: os.environ.get(name, "").strip() for field, name in (names | {"nvd_key": "NVD_API_KEY"}).items()
        }
        return cls(**{field: value for field, value in given.items() if value})


class _Page(Struct, rename="camel"):
    total_results: int
    vulnerabilities: list[Raw]


class Downloader:
    """Downloads into `folder`. It waits by calling `sleep`."""

    def __init__(
        self, publishers: Publishers, folder: Path, progress: Progress, sleep: Callable[[float], None] = time.sleep
    ) -> None:
        self._publishers = publishers
        self._folder = folder
        self._progress = progress
        self._sleep = sleep
        self._client = Client(BACKOFF, _MOST_WAITING, sleep)

    def fetch(self, kind: str) -> Path:
        """Downloads "cwe", "osv" or "nvd" into a folder of that name."""
        folder = self._folder / kind
        with touching(folder, "write"), closing(self._client):
            folder.mkdir()
            {"cwe": self._cwe, "osv": self._osv, "nvd": self._nvd}[kind](folder)
        return folder

    def _cwe(self, folder: Path) -> None:
        self._get(self._publishers.cwe, folder / "catalogue.zip", PAGE_BYTES, title="Downloading CWE")

    def _osv(self, folder: Path) -> None:
        """The ecosystems of programming languages. Those of operating systems repeat CVEs without a class."""
        base, listing = self._publishers.osv.rstrip("/"), folder / "ecosystems.txt"
        self._get(f"{base}/ecosystems.txt", listing, MIB)
        names = {name.strip() for name in listing.read_text("utf-8-sig", "replace").splitlines() if ":" not in name}
        if not (ecosystems := sorted(filter(language_of_ecosystem, names))):
            raise DownloadError(f"{base}/ecosystems.txt lists no language's ecosystem.", "Give OSV's files with --osv.")
        for name in ecosystems:
            safe = quote(name, safe="")
            title = f"Downloading OSV, {name}"
            self._get(f"{base}/{safe}/all.zip", folder / f"{safe}.zip", DOWNLOAD_BYTES, title=title)

    def _nvd(self, folder: Path) -> None:
        url, key, start = self._publishers.nvd, self._publishers.nvd_key, 0
        if not (key.isascii() and key.isprintable()):
            raise DownloadError("NVD_API_KEY has characters that no key has.", "Copy the key again.")
        staged = folder / "page.part"
        for number in range(NVD_PAGES):
            # The page size is left to NVD: its default is the largest that it allows, and it refuses a larger one.
            query = f"{'&' if '?' in url else '?'}startIndex={start}"
            page = self._get(url + query, staged, PAGE_BYTES, key=key, check=_read_page)
            assert page is not None
            (folder / f"{number:04}.json.gz").write_bytes(gzip.compress(staged.read_bytes(), 1))
            start += len(page.vulnerabilities)
            self._progress("Downloading NVD", start, page.total_results)
            if start >= page.total_results:
                return
            self._sleep(NVD_PAUSE_WITH_KEY if key else NVD_PAUSE)
        raise DownloadError(f"{url} has more than the limit of {NVD_PAGES:,} pages.", "Give its files with --nvd.")

    def _get(
        self,
        url: str,
        path: Path,
        most: int,
        *,
        title: str = "",
        key: str = "",
        check: Callable[[Path], _Page] | None = None,
    ) -> _Page | None:
        """Saves the body, trying again while the failure is one that can pass."""

        def read(response: httpx.Response) -> _Page | None:
            if (status := response.status_code) != 200:
                problem = f"HTTP {status} {response.headers.get('message', '')[:200]}".rstrip()
                # NVD answers 403 when it is asked too often.
                if status in (403, *PASSING) or status >= 500:
                    raise TryAgainError(problem, response)
                raise UnreachableError(f"It answers {problem}.")
            self._save(response, path, most, title)
            try:
                return check(path) if check else None
            except (msgspec.DecodeError, RecursionError) as error:
                raise TryAgainError(str(error)) from None

        try:
            return self._client.request(
                "GET", url, read, patience=120, headers={}, secrets={"apiKey": key} if key else {}
            )
        except UnreachableError as error:
            raise DownloadError(
                f"Cannot download {url}. {error.message}",
                f"Check the network{' and NVD_API_KEY' if key else ''}, or give files with --cwe, --osv and --nvd.",
            ) from None

    def _save(self, response: httpx.Response, path: Path, most: int, title: str) -> None:
        declared = response.headers.get("Content-Length", "")
        total = int(declared) if declared.isdecimal() else None
        with path.open("wb") as file:
            for chunk in response.iter_bytes():
                if max(total or 0, file.tell() + len(chunk)) > most:
                    raise LimitError(
                        f"{response.url} is over the limit of {most // MIB:,} MiB.", "Download it yourself and name it."
                    )
                file.write(chunk)
                if title:
                    self._progress(title, response.num_bytes_downloaded, total)


def _read_page(path: Path) -> _Page:
    """An empty page counts as a broken one. Taken for the end, it would leave the library short without a word."""
    page = msgspec.json.decode(path.read_bytes(), type=_Page)
    if not page.vulnerabilities:
        raise msgspec.DecodeError("it sent a page with no records")
    return page
