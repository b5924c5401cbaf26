"""The source for each address. Each kind is loaded when it is first needed, since most installs need one."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, cast

from mindpack.errors import UsageError
from mindpack.install.job import Job
from mindpack.install.sources.address import GIT, check_no_credentials, is_url, parse_git
from mindpack.install.sources.file import FileSource
from mindpack.install.sources.source import Source
from mindpack.names import check_name, namespace_of
from mindpack.pack.ranges import ANY_VERSION, parse_request
from mindpack.project.files import place_for_copy

if TYPE_CHECKING:
    from mindpack.install.sources.folder import FolderSource
    from mindpack.install.sources.git import GitSource
    from mindpack.install.sources.registry import RegistrySource

_SUFFIX = ".mindpack"


class Sources:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._open: dict[str, Source] = {}

    def at(self, address: str) -> Source:
        if address not in self._open:
            self._open[address] = self._make(address)
        return self._open[address]

    def _make(self, address: str) -> Source:
        if not address:
            from mindpack.install.sources.registry import RegistrySource

            return RegistrySource(self._job)
        if address.startswith(GIT):
            from mindpack.install.sources.git import GitSource

            return GitSource(self._job, address)
        if address.endswith(_SUFFIX):
            return FileSource(self._job, address)
        check_no_credentials(address)
        if is_url(address):
            raise UsageError(
                f"{address[:200]} is not the URL of a {_SUFFIX} file.", f"For a repository, put {GIT} before its URL."
            )
        from mindpack.install.sources.folder import FolderSource

        return FolderSource(self._job, address)

    @property
    def registry(self) -> "RegistrySource":
        return cast("RegistrySource", self.at(""))

    @property
    def uses_registry(self) -> bool:
        return "" in self._open

    def followed(self) -> set[str]:
        """The packs that the mind has records of, if their namespace has a registry to ask about them."""
        project = self._job.project
        namespaces = {*project.lock.namespaces, *project.provenance}
        others = {name for name, locked in project.lock.packs.items() if locked.source}
        return {trace.name for trace in self._job.snapshot.traces if namespace_of(trace.name) in namespaces} - others

    def address_of(self, path: Path) -> str:
        """From the project, so that it means the same in each checkout."""
        folder = self._job.context.folder
        return Path(os.path.abspath(path) if folder.is_global else os.path.relpath(path, folder.project)).as_posix()

    def named(self, text: str, name: str | None) -> tuple[str, str | None, str | None]:
        """The pack's name, and its range and its source if they are given, for what the user typed."""
        job, versions = self._job, None
        if text.startswith(GIT):
            at, versions = parse_git(text)
            address = str(at)
            name = name or self._known(address) or cast("GitSource", self.at(address)).own_name(versions or ANY_VERSION)
        elif text.endswith(_SUFFIX) or is_url(text):
            file = cast(FileSource, self.at(text)) if is_url(text) else FileSource(job, "", named=text)
            if name not in (None, own := file.newest.manifest.name):
                raise UsageError(f"{text} is {own}, and a signed pack keeps its name.", "Leave out --name.")
            name = own
            address = file.address = file.address or place_for_copy(name)
            self._open[address], versions = file, ANY_VERSION
        elif _is_folder(text, vouching=bool(job.options.vouch)):
            address = self.address_of(Path(text).expanduser())
            name = name or self._known(address) or cast("FolderSource", self.at(address)).own_name()
        elif name:
            raise UsageError("--name is for a repository or a folder.", "Leave it out.")
        else:
            return *parse_request(text), None
        return check_name(name), versions, address

    def _known(self, address: str) -> str | None:
        return next((name for name, one in self._job.project.settings.packs.items() if one.source == address), None)


def _is_folder(text: str, *, vouching: bool) -> bool:
    """`acme/backend` is a pack's name, whatever folders there are, unless the user has come to vouch."""
    is_path = text.startswith((".", "~")) or text.endswith("/") or os.path.isabs(text)
    return is_path or (os.path.isdir(text) and (vouching or text.count("/") != 1))
