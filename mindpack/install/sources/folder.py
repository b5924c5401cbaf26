"""A folder of knowledge that a person vouches for. The project holds the pack that it made, for clones."""

import os
import stat
from functools import cached_property
from pathlib import Path

from mindpack import git
from mindpack.errors import NotFoundError, TrustError
from mindpack.files import read_bytes, real, touching
from mindpack.install.job import Job
from mindpack.install.sources.file import locked_copy
from mindpack.install.sources.vouching import TreeSource
from mindpack.keyring.waivers import load_waivers
from mindpack.pack.opening import Pack
from mindpack.pack.ranges import in_range
from mindpack.project.lockfile import Locked
from mindpack.records.model import File
from mindpack.screen.findings import check_outgoing, screen_pack
from mindpack.source.reader import files_of
from mindpack.source.tree import Tree, check_size, counted, name_from


class FolderSource(TreeSource):
    def __init__(self, job: Job, address: str) -> None:
        self._root = Path(os.path.normpath(job.context.folder.project / address))
        super().__init__(job, address, real(self._root).as_posix().lstrip("/"))

    @cached_property
    def _tree(self) -> Tree:
        if not self._root.is_dir():
            raise NotFoundError(f"{self._root} is not a folder.", "Name the folder that holds the pack's files.")
        git.refuse_cloned_link(self._root)
        paths = counted(files_of(self._root), self.address)
        with touching(self._root, "read"):
            found = {path: os.lstat(self._root / path) for path in paths}
        check_size((status.st_size for status in found.values()), self.address)
        files = [
            File(path, read_bytes(self._root / path), bool(found[path].st_mode & 0o100))
            for path in paths
            if stat.S_ISREG(found[path].st_mode)
        ]
        return Tree(files, [path for path in paths if not stat.S_ISREG(found[path].st_mode)])

    def own_name(self) -> str:
        return self._tree.says("name", self.address) or name_from(("local", real(self._root).name))

    def versions(self, name: str, wanted: str) -> list[str]:
        if name in self.job.project.lock.packs and not self._root.is_dir():
            self.job.notes.append(f"{name} stays as it is: there is no {self.address} on this machine.")
            return []
        return [version] if in_range(version := self.version_of(self._tree), wanted) else []

    def describe(self, name: str, version: str) -> Locked:
        before = self.job.project.lock.packs.get(name)
        if before and before.files == self._tree.sha256:
            return before
        self.unsigned[version] = TrustError(
            f"Nobody has signed the folder {self.address}.", "Add --vouch to see what it holds, and vouch for it."
        )
        pack = self.build(self._tree, name, version)
        secrets = [one for one in screen_pack(pack.manifest.about, pack.tables) if one.category == "secret"]
        waived = {*self.job.project.settings.sync.allow, *load_waivers(self.job.context.home)}
        hint = "The project would commit a copy. Edit it, or list a harmless finding under sync.allow in mindpack.toml."
        check_outgoing(secrets, waived, hint, waivable=False)
        sha256 = pack.signed.sha256
        return Locked(version=version, sha256=sha256, signer="", wanted="", highest=version, files=self._tree.sha256)

    def open(self, name: str, locked: Locked) -> Pack:
        if not locked.signer:
            return self.build(self._tree, name, locked.version)
        return Pack(locked_copy(self.job, name, locked), lambda manifest, signer: self.check_vouching(name, locked))

    def folder(self) -> Path:
        return self._root
