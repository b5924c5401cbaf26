"""A pack's file, by its path or its URL. The project holds a copy, which is what clones install."""

import hashlib
from functools import cached_property
from pathlib import Path

from mindpack import git, limits
from mindpack.errors import InputError, MindpackError, NotFoundError, TrustError, UsageError
from mindpack.install.job import Job
from mindpack.install.sources.address import check_no_credentials, is_url
from mindpack.install.sources.source import Source
from mindpack.pack.opening import Pack, Signed
from mindpack.pack.ranges import in_range
from mindpack.packing.verify import naming, read_pack_file
from mindpack.project.files import copy_of
from mindpack.project.lockfile import Locked


class FileSource(Source):
    def __init__(self, job: Job, address: str, named: str = "") -> None:
        """`named` is the path that the user gave."""
        super().__init__(job, address)
        check_no_credentials(address)
        self._where = named or (address if is_url(address) else str(job.context.folder.project / address))
        self.was_named = bool(named)

    @cached_property
    def newest(self) -> Signed:
        data = self._download() if is_url(self.address) else read_pack_file(self._where)
        with naming(self._where):
            return Signed(data)

    def _download(self) -> bytes:
        if self.job.options.offline:
            raise NotFoundError(f"{self.address} is not in the project.", "Run this without --offline.")
        from mindpack.remote.client import open_connection
        from mindpack.remote.urls import origin_of

        origin_of(self.address)
        connection = open_connection(self.address, None, "Download the file yourself, and install that.")
        self.job.callback(connection.close)
        try:
            return connection.get("", limits.PACK_BYTES)
        except NotFoundError:
            raise NotFoundError(f"There is no file at {self.address}.", "Check the URL.") from None

    def versions(self, name: str, wanted: str) -> list[str]:
        if self._is_elsewhere():
            if name in self.job.project.settings.packs:
                raise InputError(
                    f"mindpack.toml takes {name} from outside the project.", "Install the file, to copy it in."
                )
            if name in self.job.project.lock.packs and not Path(self._where).exists():
                return []
        manifest = self.newest.manifest
        if manifest.name != name:
            raise self.why_none(name, wanted)
        return [manifest.version] if in_range(manifest.version, wanted) else []

    def _is_elsewhere(self) -> bool:
        is_path = not (self.was_named or is_url(self.address))
        return is_path and not git.is_in_tree(Path(self._where), self.job.context.folder.project)

    def why_none(self, name: str, wanted: str) -> MindpackError:
        manifest = self.newest.manifest
        return TrustError(
            f"{self._where} holds {manifest.name} {manifest.version}, and not {name} '{wanted}'.",
            "Correct mindpack.toml.",
        )

    def describe(self, name: str, version: str) -> Locked:
        signed = self.newest
        if signed.manifest.licensed:
            raise UsageError(f"{self._where} is a licensed pack, which no project may hold.", "Use `mindpack import`.")
        return Locked(version=version, sha256=signed.sha256, signer=signed.signer.line, wanted="", highest=version)

    def open(self, name: str, locked: Locked) -> Pack:
        is_new = "newest" in vars(self) and self.newest.sha256 == locked.sha256
        data = self.newest.data if is_new else locked_copy(self.job, name, locked)
        with naming(self._where):
            return Pack(data, lambda manifest, signer: self._check(name, locked, signer.line))

    def _check(self, name: str, locked: Locked, signer: str) -> None:
        if signer != locked.signer:
            raise TrustError(f"{name} is not signed by the key that mindpack.lock names.", "Restore the lock.")
        self.check_signer(name, locked)

    def folder(self) -> Path:
        return Path(self._where).absolute().parent


def locked_copy(job: Job, name: str, locked: Locked) -> bytes:
    project = job.context.folder.project
    path = project / (copy_of(name, locked) or locked.source)
    if not git.is_in_tree(path, project):
        raise InputError(f"mindpack.toml takes {name} from outside the project.", "Install the file, to copy it in.")
    if hashlib.sha256(data := read_pack_file(path)).hexdigest() != locked.sha256:
        raise TrustError(
            f"{path} is not the file that mindpack.lock names.", f"Restore it, or run: mindpack update {name}"
        )
    return data
