"""How a source is written, as the user types it or a pack requires it. No network."""

import posixpath
import re
from enum import IntEnum
from urllib.parse import unquote

from msgspec import Struct

from mindpack.errors import UsageError
from mindpack.pack.ranges import check_range
from mindpack.pack.requires import holds_credentials
from mindpack.remote.urls import is_loopback, origin_of

GIT = "git+"

_GIT = re.compile(r"git\+(https?|ssh|file)://([^/]*)(/[^@#?]*)(?:@([^#]+))?(?:#subdirectory=(.+))?")
_HOST = re.compile(r"(?:\w[\w.-]*@)?(?:\w[\w.-]*|\[[0-9a-fA-F:]+\])(?::\d+)?")
_REF = re.compile(r"\w[\w./+-]*")
_RANGE = re.compile(r"[<>=!~*].*|v?\d+(?:\.(?:\d+|\*))*(?:[-.]?(?:a|b|rc|alpha|beta|post|dev)\.?\d*)?")
_GIT_HINT = "Write git+URL[@TAG or @RANGE][#subdirectory=PATH], where the URL is https://, ssh:// or file://."


class Reach(IntEnum):
    """How far away a source is. A pack may require nothing from nearer than it came from itself."""

    DISK = 0
    LOOPBACK = 1
    NETWORK = 2


class GitAddress(Struct, frozen=True):
    url: str
    #: A branch, a commit, or a tag that is no version.
    ref: str = ""
    subdirectory: str = ""

    def __str__(self) -> str:
        ref = f"@{self.ref}" if self.ref else ""
        return f"{GIT}{self.url}{ref}" + (f"#subdirectory={self.subdirectory}" if self.subdirectory else "")

    @property
    def path(self) -> str:
        """The repository's path on its host, and the folder within it."""
        repository = unquote(self.url.split("/", 3)[3]).removesuffix("/").removesuffix(".git").removesuffix("/")
        return posixpath.normpath(f"/{repository}/{self.subdirectory}").strip("/")


def is_url(text: str) -> bool:
    return text.startswith(GIT) or "://" in text


def check_no_credentials(text: str) -> None:
    """The text is not repeated. A query counts, since that is where signed links keep theirs."""
    if is_url(text) and (holds_credentials(text.strip()) or "?" in text):
        raise UsageError(
            "A source's URL must hold no user name, password, token or query, since it would be committed.",
            "Let git's credential helper or your SSH key supply them. Download a pack's file yourself.",
        )


def parse_git(text: str) -> tuple[GitAddress, str | None]:
    """The address, and the range that it names, if any."""
    check_no_credentials(text)
    match = _GIT.fullmatch(text)
    if not match or not text.isprintable() or not (_HOST.fullmatch(match[2]) or (match[1], match[2]) == ("file", "")):
        # What cannot be taken apart may hold a password anywhere.
        raise UsageError("That is not the address of a git repository.", _GIT_HINT)
    url, ref, folder = f"{match[1]}://{match[2]}{match[3]}", match[4] or "", (match[5] or "").strip("/")
    if match[1] == "http":
        origin_of(url)
    if {"", ".", ".."} & set(folder.split("/")) and folder:
        raise UsageError(f"{folder[:200]!r} is not a folder within the repository.", _GIT_HINT)
    if _RANGE.fullmatch(ref) and not re.fullmatch("[0-9]{40,}", ref):
        return GitAddress(url, "", folder), check_range(ref.removeprefix("v"))
    if ref and not _REF.fullmatch(ref):
        raise UsageError(f"{ref[:200]!r} is no tag, branch, commit or range.", _GIT_HINT)
    return GitAddress(url, ref, folder), None


def reach_of(address: str) -> Reach:
    url = address.removeprefix(GIT)
    if not is_url(address) or url.startswith("file:"):
        return Reach.DISK
    return Reach.LOOPBACK if is_loopback(url) else Reach.NETWORK
