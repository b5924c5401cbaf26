"""A pack's source in a git repository. Its signed tags are its releases.

The lock pins the digest of the files and not that of a built pack, so no compressor has a say in what it names.
"""

import hashlib
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

import msgspec
from msgspec import Struct
from packaging.version import Version

from mindpack.errors import MindpackError, NotFoundError, TrustError, UsageError
from mindpack.files import write_atomically
from mindpack.install.job import Job
from mindpack.install.results import Concern
from mindpack.install.sources.address import parse_git
from mindpack.install.sources.source import Revoked
from mindpack.install.sources.vouching import TreeSource
from mindpack.names import namespace_of, parse_version
from mindpack.pack.opening import Pack
from mindpack.pack.ranges import in_range, parse_range
from mindpack.project.lockfile import Locked
from mindpack.records.model import File
from mindpack.remote.repository import TAGS, Repository, read_tag
from mindpack.source.tree import Tree, check_size, counted, name_from

#: A signed tag `revoked/v1.2` revokes the release `v1.2`. Its message is the reason.
REVOKED = "revoked/"

_VOUCH_HINT = "Ask its owner for a tag made with `git tag -s` and an Ed25519 SSH key. Or add --vouch to answer for it."


class _Fetched(Struct, frozen=True):
    commit: str
    #: The tag's own bytes, if it has any.
    tag: bytes
    files: list[File]
    passed_over: list[str]

    @property
    def tree(self) -> Tree:
        return Tree(self.files, self.passed_over)


class GitSource(TreeSource):
    def __init__(self, job: Job, address: str) -> None:
        self._at = parse_git(address)[0]
        super().__init__(job, address, self._at.path)
        self._fetched: dict[str, _Fetched] = {}

    # The repository

    @cached_property
    def _remote(self) -> Repository:
        if self.job.options.offline:
            raise NotFoundError(f"{self.address} is not in the cache.", "Run this without --offline.")
        attended = not self.job.options.frozen and sys.stdin is not None and sys.stdin.isatty()
        remote = Repository(self._at.url, unattended=not attended, partial=bool(self._at.subdirectory))
        self.job.callback(remote.close)
        return remote

    @cached_property
    def _tags(self) -> dict[Version, str]:
        """By version. There are none if the address names a ref of its own."""
        if self._at.ref:
            return {}
        found = {}
        for ref in sorted(self._remote.refs):
            if re.fullmatch(rf"{TAGS}v?\d[\w.!+-]*", ref):
                with suppress(UsageError):
                    found[parse_version(ref.removeprefix(TAGS))] = ref.removeprefix(TAGS)
        return found

    def _fetch_tag(self, tag: str) -> _Fetched:
        if TAGS + tag not in self._fetched:
            data = self._remote.tag(tag)
            # The commit that the tag itself names, whatever the server says.
            commit = read_tag(data, tag, self.address).commit if data else self._remote.refs[TAGS + tag]
            self._fetched[TAGS + tag] = self._read(commit, data)
        return self._fetched[TAGS + tag]

    def _fetch_commit(self, commit: str, ref: str = "") -> _Fetched:
        if commit not in self._fetched:
            self._remote.fetch(commit, ref)
            self._fetched[commit] = self._read(commit, b"")
        return self._fetched[commit]

    def _read(self, commit: str, tag: bytes) -> _Fetched:
        entries = self._remote.entries(commit, self._at.subdirectory)
        paths = counted(entries, self.address)
        regular = [path for path in paths if entries[path][0].startswith("100")]
        ids = [entries[path][1] for path in regular]
        check_size(self._remote.sizes(commit, ids), self.address)
        contents = self._remote.read(ids)
        files = [File(path, data, entries[path][0] == "100755") for path, data in zip(regular, contents, strict=True)]
        return _Fetched(commit, tag, files, sorted({*paths} - {*regular}))

    @cached_property
    def _tip(self) -> _Fetched:
        """What the address's ref names now, or else the default branch."""
        wanted = self._at.ref
        for ref in (TAGS + wanted, f"refs/heads/{wanted}", wanted or "HEAD"):
            if commit := self._remote.commit_of(ref):
                return self._fetch_commit(commit, ref)
        if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", wanted):
            raise NotFoundError(f"{self._at.url} has no {wanted or 'commits'}.", "Name a tag, a branch or a whole id.")
        return self._fetch_commit(wanted)

    # The cache

    def _cache_file(self, locked: Locked) -> Path:
        key = (
            f"{locked.commit} {locked.tag} {locked.sha256} {self._at.subdirectory} {not locked.vouch and locked.signer}"
        )
        return self.job.context.home / "cache" / "git" / hashlib.sha256(key.encode()).hexdigest()

    def _cached(self, locked: Locked) -> _Fetched | None:
        """A file that is damaged counts as missing."""
        with suppress(OSError, ValueError, msgspec.DecodeError):
            fetched = msgspec.msgpack.decode(self._cache_file(locked).read_bytes(), type=_Fetched)
            return fetched if fetched.tree.sha256 == locked.sha256 else None
        return None

    # Releases

    def own_name(self, wanted: str) -> str:
        """The name that the newest version in the range gives itself, or else one from the URL."""
        version = max(parse_range(wanted).filter(self._tags), default=None)
        if self._tags and version is None:
            raise self.why_none("the pack", wanted)
        fetched = self._tip if version is None else self._fetch_tag(self._tags[version])
        *_, owner, repository = ("git", *self._at.path.removesuffix(self._at.subdirectory).strip("/").split("/"))
        last = self._at.subdirectory.rpartition("/")[2] or repository
        return fetched.tree.says("name", self.address) or name_from((owner, last))

    def versions(self, name: str, wanted: str) -> Iterator[str]:
        if not self._tags:
            before = self.job.project.lock.packs.get(name)
            # Deleting its tags must not turn a repository's releases into whatever its branch holds.
            is_tagged = before and before.source == self.address and before.tag
            if not is_tagged and in_range(version := self.version_of(self._tip.tree), wanted):
                yield version
        for tagged in sorted(parse_range(wanted).filter(self._tags), reverse=True):
            if not self._revocation_of(name, self._tags[tagged]):
                yield str(tagged)

    def why_none(self, name: str, wanted: str) -> MindpackError:
        if (version := max(parse_range(wanted).filter(self._tags), default=None)) is not None and (
            revoked := self._revocation_of(name, self._tags[version])
        ):
            return TrustError(f"{name} {version} was revoked: {revoked.reason}", "Ask its owner for a new version.")
        hint = f"Its newest tag is {self._tags[max(self._tags)]}." if self._tags else "It has no tag such as v1.0."
        return NotFoundError(f"{self.address} has no version of {name} in the range '{wanted}'.", hint)

    def describe(self, name: str, version: str) -> Locked:
        tag, before = self._tags.get(parse_version(version), ""), self.job.project.lock.packs.get(name)
        if before and before.source == self.address and parse_version(before.version) == parse_version(version):
            self._refuse_moved(name, before)
            return before
        fetched = self._fetch_tag(tag) if tag else self._tip
        signer = self._signer(name, version, tag, fetched)
        sha256, commit = fetched.tree.sha256, fetched.commit
        return Locked(version=version, sha256=sha256, signer=signer, wanted="", highest=version, commit=commit, tag=tag)

    def _signer(self, name: str, version: str, tag: str, fetched: _Fetched) -> str:
        """The trusted key that signed a new release, or nothing if it needs vouching for."""
        signer = read_tag(fetched.tag, tag, self.address).signer
        try:
            if signer is None:
                what = (
                    f"The tag {tag} of {self.address} is not signed" if tag else f"{self.address} has no version's tag"
                )
                raise TrustError(f"{what}.", _VOUCH_HINT)
            if (own := fetched.tree.says("name", self.address)) not in ("", name):
                raise TrustError(f"The tag {tag} of {self.address} is of {own[:130]!r}, not {name}.", "Use that name.")
            self.job.trust.check_key(name, signer)
        except TrustError as error:
            self.unsigned[version] = error
            return ""
        return signer.line

    def open(self, name: str, locked: Locked) -> Pack:
        fetched = self._cached(locked) if locked.signer else None
        if fetched is None:
            self._refuse_moved(name, locked)
            is_listed = TAGS + locked.tag in self._remote.refs
            if not is_listed and locked.signer and not locked.vouch:
                raise TrustError(f"{self.address} no longer has the tag {locked.tag}.", f"Run: mindpack update {name}")
            fetched = self._fetch_tag(locked.tag) if is_listed else self._fetch_commit(locked.commit)
        if (fetched.commit, fetched.tree.sha256) != (locked.commit, locked.sha256):
            raise TrustError(
                f"{self.address} has other files for {name} {locked.version} than those that mindpack.lock names.",
                "Restore the lock, or tell the repository's owner.",
            )
        if locked.vouch:
            self.check_vouching(name, locked)
        elif locked.signer:
            signer = read_tag(fetched.tag, locked.tag, self.address).signer
            if (
                signer is None
                or signer.line != locked.signer
                or parse_version(locked.tag) != parse_version(locked.version)
                or fetched.tree.says("name", self.address) not in ("", name)
            ):
                raise TrustError(
                    f"The tag {locked.tag} of {self.address} is not signed as mindpack.lock says.",
                    "Restore the lock, or tell the repository's owner.",
                )
            self.check_signer(name, locked)
        return self.build(fetched.tree, name, locked.version)

    def accept(self, name: str, locked: Locked) -> Locked:
        locked = super().accept(name, locked)
        fetched = self._fetched.get(TAGS + locked.tag) or self._fetched.get(locked.commit)
        if fetched and fetched.commit == locked.commit and not self._cached(locked):
            write_atomically(self._cache_file(locked), msgspec.msgpack.encode(fetched), private=True)
        return locked

    def _moved_to(self, locked: Locked) -> str | None:
        commit = self._remote.commit_of(TAGS + locked.tag) if locked.tag else None
        return None if commit == locked.commit else commit

    def _refuse_moved(self, name: str, locked: Locked) -> None:
        if commit := self._moved_to(locked):
            raise TrustError(
                f"The tag {locked.tag} of {self.address} has moved, from {locked.commit[:12]} to {commit[:12]}.",
                f"A version never changes. Ask the owner of {name} to put it back, or to tag a new one.",
            )

    def revocation(self, name: str, locked: Locked) -> Revoked | None:
        """The repository is asked only if it has to be asked for something else too."""
        is_here = name not in self.job.renewed and (self.job.has(name, locked) or self._cached(locked))
        return None if is_here or self.job.options.offline else self._revocation_of(name, locked.tag, locked.signer)

    def _revocation_of(self, name: str, tag: str, signed_by: str = "") -> Revoked | None:
        if TAGS + REVOKED + tag not in self._remote.refs:
            return None
        with suppress(TrustError):
            found = read_tag(self._remote.tag(REVOKED + tag), REVOKED + tag, self.address)
            key, before = found.signer, self.job.project.lock.packs.get(name)
            known = (signed_by, before.signer if before else "")
            if key and (key.line in known or self.job.trust.trusts(namespace_of(name), key)):
                return Revoked(found.message[:1000] or "no reason was given.", key.fingerprint)
        return None

    def concerns(self, name: str, locked: Locked) -> Iterator[Concern]:
        yield from super().concerns(name, locked)
        if self._moved_to(locked):
            message = f"is no longer what the tag {locked.tag} names."
            yield Concern("moved", name, locked.version, message, "Tell the repository's owner.")
        elif locked.tag and TAGS + locked.tag not in self._remote.refs:
            message = f"has lost its tag {locked.tag}, so a new clone may not be able to install it."
            yield Concern("yanked", name, locked.version, message, "Run `mindpack update`.")

    def folder(self) -> Path:
        return Path(unquote(self._at.url.removeprefix("file://")), self._at.subdirectory)
