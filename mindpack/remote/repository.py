"""Someone else's git repository, read by the user's own git. Nothing is checked out, so nothing of it can run."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from mindpack import git
from mindpack.errors import MindpackError, SignatureError, TrustError
from mindpack.signing import sshsig
from mindpack.signing.keys import PublicKey

TAGS = "refs/tags/"

_SIGNATURE = b"\n-----BEGIN SSH SIGNATURE-----\n"
_QUIETLY = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
#: Each missing file is asked for by name, so git need never start a fetch of its own.
_VARIABLES = {"GIT_NO_LAZY_FETCH": "1"}
_USER = re.compile(r"(?<=://)[^/\s]*@")


class Tag(Struct, frozen=True):
    commit: str
    message: str
    #: None if it has no valid Ed25519 SSH signature.
    signer: PublicKey | None


def read_tag(data: bytes, name: str, where: str) -> Tag:
    """A ref's name is not signed, so the name inside a signed tag must be the one that it was found under."""
    body, mark, signature = data.rpartition(_SIGNATURE)
    head, _, message = (body if mark else data).decode(errors="replace").partition("\n\n")
    fields = dict(line.partition(" ")[::2] for line in reversed(head.split("\n")))
    try:
        signer = sshsig.verify(body + b"\n", mark[1:] + signature, "git")
    except SignatureError:
        signer = None
    if signer and (fields.get("tag"), fields.get("type")) != (name, "commit"):
        raise TrustError(
            f"The tag {name} of {where} was signed as {fields.get('tag', '')[:80]!r}, or is not of a commit.",
            "Someone has renamed it. Tell the repository's owner.",
        )
    return Tag(fields.get("object", ""), message.strip(), signer)


def _lines(ids: Iterable[str]) -> bytes:
    return "".join(f"{one}\n" for one in ids).encode()


class Repository:
    def __init__(self, url: str, *, unattended: bool, partial: bool) -> None:
        """If `partial`, a server that can is asked for no file until it is needed, which takes a second request."""
        self.url, self._unattended = url, unattended
        self._filter = ["--filter=blob:none"] if partial else []
        self._temporary = TemporaryDirectory(ignore_cleanup_errors=True)
        self._folder = Path(self._temporary.name)
        self._started = False
        protocols = dict.fromkeys(("https", "ssh", url.partition(":")[0]))
        settings = ["protocol.allow=never", *(f"protocol.{one}.allow=always" for one in protocols)]
        settings += [f"core.hooksPath={os.devnull}", "maintenance.auto=false", "fetch.unpackLimit=1", "core.fsync=none"]
        settings += ["http.lowSpeedLimit=100", "http.lowSpeedTime=30"]
        self._options = [f"--git-dir={self._folder}", *(part for one in settings for part in ("-c", one))]

    def close(self) -> None:
        self._temporary.cleanup()

    def _run(self, *arguments: str, given: bytes = b"") -> bytes:
        try:
            return git.run(
                self._folder, *self._options, *arguments, given=given, unattended=self._unattended, variables=_VARIABLES
            )
        except git.GitError as error:
            said = _USER.sub("", error.message.replace(f" in {self._folder}", ""))
            raise git.GitError(
                f"Cannot read {self.url}. {said}", f"Check that this works for you: git ls-remote {self.url}"
            ) from None

    @cached_property
    def refs(self) -> dict[str, str]:
        """The id that each ref names. An annotated tag has its commit under its name and `^{}`."""
        rows = self._run("ls-remote", "--", self.url, "HEAD", f"{TAGS}*", "refs/heads/*").decode(errors="replace")
        return {ref: object_id for object_id, _, ref in (row.partition("\t") for row in rows.splitlines())}

    def commit_of(self, ref: str) -> str | None:
        return self.refs.get(f"{ref}^{{}}") or self.refs.get(ref)

    def fetch(self, object_id: str, ref: str = "") -> None:
        """Gets one commit or tag, without its history. `ref` names it, for a server that takes no ids."""
        if not self._started:
            hashing = "sha256" if len(object_id) == 64 else "sha1"
            self._run("init", "--quiet", "--bare", "--template=", f"--object-format={hashing}")
            self._started = True
        asked = (*_QUIETLY, "--", self.url, ref or object_id)
        try:
            self._run("fetch", "--depth=1", *self._filter, *asked)
        except git.GitError as error:
            # A static web server can only give the whole history.
            if "dumb http" not in error.message:
                raise
            if self._filter:
                # Left as a partial clone's remote, it would be asked for each missing object by a new git, without end.
                self._run("config", "--local", "--remove-section", f"remote.{self.url}")
                self._filter = []
            self._run("fetch", *asked)

    def tag(self, name: str) -> bytes:
        """Fetches a tag with its commit. One that is not annotated has no bytes."""
        self.fetch(self.refs[TAGS + name], TAGS + name)
        return self.read([self.refs[TAGS + name]])[0] if f"{TAGS}{name}^{{}}" in self.refs else b""

    def entries(self, commit: str, folder: str) -> dict[str, tuple[str, str]]:
        """The mode and the id of all that is below a folder of a fetched commit, by its path from there."""
        top, found = f"{folder}/" if folder else "", {}
        listed = self._run("--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", *filter(None, [top]))
        for row in filter(None, os.fsdecode(listed).split("\0")):
            facts, _, path = row.partition("\t")
            mode, _, object_id = facts.split()
            found[path.removeprefix(top)] = mode, object_id
        return found

    def sizes(self, commit: str, ids: list[str]) -> list[int]:
        """Of these files of a fetched commit. Those that are still missing are fetched together."""
        if self._filter:
            listed = self._run("rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", commit).decode()
            if missing := {*listed.replace("?", "").split()}.intersection(ids):
                fetch = ("-c", "fetch.negotiationAlgorithm=noop", "fetch", *_QUIETLY, *self._filter, "--stdin")
                self._run(*fetch, "--", self.url, given=_lines(missing))
        found = self._run("cat-file", "--batch-check=%(objectsize)", given=_lines(ids)).splitlines()
        return [int(size) if size.isdigit() else 0 for size in found]

    def read(self, ids: list[str]) -> list[bytes]:
        output = self._run("cat-file", "--batch", given=_lines(ids))
        contents, start = [], 0
        for _ in ids:
            end = output.index(b"\n", start)
            if not (size := output[start:end].rpartition(b" ")[2]).isdigit():
                raise MindpackError(f"{self.url} changed while it was read.", "Try again.")
            start = end + 1 + int(size) + 1
            contents.append(output[end + 1 : start - 1])
        return contents
