"""The pack that a page is about, and the addresses of its other pages."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from flask import url_for

from mindpack import names
from mindpack.errors import NotFoundError, UsageError
from mindpack.pack.manifest import Manifest
from mindpack.records.kinds import kind_of
from mindpack.records.model import Record
from mindpack_registry import catalog
from mindpack_registry.catalog import Stored
from mindpack_registry.contents import Opened
from mindpack_registry.web.api import number
from mindpack_registry.web.service import service


@dataclass(frozen=True)
class Viewed:
    """A pack, seen at one of its releases."""

    name: str
    release: Stored
    manifest: Manifest
    #: Lowest first.
    releases: list[Stored]
    latest: Stored | None

    @cached_property
    def contents(self) -> Opened:
        """Not for a licensed release. It is held for the request, as two large releases may not both fit the cache."""
        return service().contents.open(self.release)

    def baseline(self, release: Stored) -> Stored | None:
        """What a release is compared with unless the reader chooses: the last good one before it, if there is one."""
        earlier = self.releases[: self.releases.index(release)][::-1]
        return next((one for one in earlier if not one.withdrawn), earlier[0] if earlier else None)

    def url(self, view: str, **values: Any) -> str:
        return pack_url(self.name, view, **values)

    def at(self, view: str, **values: Any) -> str:
        """A page of this release."""
        return self.url(view, version=self.release.version, **values)

    def link(self, record: Record, **values: Any) -> str:
        return self.at("record", kind=kind_of(record).name, id=record.id, **values)


def pack_url(pack: str, view: str = "front", **values: Any) -> str:
    """Empty values are left out."""
    namespace, _, name = pack.partition("/")
    given = {key: value for key, value in values.items() if value}
    return url_for("compare.diff" if view == "diff" else f"pages.{view}", namespace=namespace, name=name, **given)


def viewed(namespace: str, name: str, version: str | None = None) -> Viewed:
    with service().registry.database.read() as connection:
        try:
            name = names.check_name(f"{namespace}/{name}")
            releases = catalog.releases_of(connection, name)
            latest = catalog.latest(releases)
            normal = catalog.normal_version(version) if version else (latest or releases[-1]).normal
        except UsageError as error:
            raise NotFoundError(error.message, error.hint) from None
        release = next((release for release in releases if release.normal == normal), None)
        if release is None:
            raise catalog.no_release(name, version or "")
        return Viewed(name, release, catalog.manifest_of(connection, release), releases, latest)


def page_number() -> int:
    return number("page", 1, 1, 100_000)
