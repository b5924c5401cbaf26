"""What the database says of namespaces, packs and releases, and the signed index that follows from it."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct
from packaging.utils import canonicalize_version
from packaging.version import Version
from sqlalchemy import Connection, delete, insert, select, update

from mindpack import names
from mindpack.errors import LimitError, NotFoundError
from mindpack.pack.manifest import Manifest
from mindpack.remote import protocol
from mindpack.remote.protocol import Licensed, ListedRelease, PackIndex, SearchHit, Statement
from mindpack_registry import search
from mindpack_registry.registry import Write
from mindpack_registry.tables import documents, namespaces, packs, releases, requirements, statements

SUCCESSION, KEY_REVOCATION, VERSION_REVOCATION = "succession", "key-revocation", "version-revocation"

_SUMMARY_CHARS = 300


class Stored(Struct, frozen=True, gc=False):
    """A release's row. `yanked` and `revoked` are the reasons, or None."""

    pack: str
    normal: str
    version: str
    sha256: str
    size: int
    signer: str
    published: str
    yanked: str | None
    revoked: str | None
    #: Set for a licensed release.
    payload: str | None = None
    made: str | None = None

    @property
    def withdrawn(self) -> bool:
        return self.yanked is not None or self.revoked is not None

    @property
    def label(self) -> str:
        return f"{self.pack} {self.version}"


STORED = select(*(releases.c[name] for name in Stored.__struct_fields__))


def normal_version(version: str) -> str:
    return canonicalize_version(names.parse_version(version))


def find_release(connection: Connection, name: str, version: str) -> Stored | None:
    wanted = STORED.where(releases.c.pack == name, releases.c.normal == normal_version(version))
    row = connection.execute(wanted).first()
    return Stored(*row) if row else None


def get_release(connection: Connection, name: str, version: str) -> Stored:
    if release := find_release(connection, name, version):
        return release
    raise no_release(name, version)


def no_release(name: str, version: str) -> NotFoundError:
    return NotFoundError(f"This registry has no {name} {version}.", "Check the name and the version.")


def releases_of(connection: Connection, name: str) -> list[Stored]:
    """Lowest version first. Raises if there are none."""
    found = [Stored(*row) for row in connection.execute(STORED.where(releases.c.pack == name))]
    if not found:
        raise _no_pack(name)
    return sorted(found, key=lambda release: Version(release.version))


def latest(found: Sequence[Stored]) -> Stored | None:
    """The release that an install with no range would choose."""
    live = [release for release in reversed(found) if not release.withdrawn]
    return next((release for release in live if not Version(release.version).is_prerelease), live[0] if live else None)


def manifest_of(connection: Connection, release: Stored) -> Manifest:
    return msgspec.json.decode(_cell(connection, release, "manifest"), type=Manifest)


def _cell(connection: Connection, release: Stored, column: str) -> bytes:
    wanted = select(releases.c[column]).where(releases.c.pack == release.pack, releases.c.normal == release.normal)
    cell: bytes = connection.execute(wanted).scalar_one()
    return cell


def namespace_key(connection: Connection, namespace: str) -> str | None:
    key: str | None = connection.scalar(select(namespaces.c.key).where(namespaces.c.name == namespace))
    return key


def signed_index(connection: Connection, name: str) -> bytes:
    body: bytes | None = connection.scalar(
        select(documents.c.body).join(packs, packs.c.index_path == documents.c.path).where(packs.c.name == name)
    )
    if body is None:
        raise _no_pack(name)
    return body


def _no_pack(name: str) -> NotFoundError:
    return NotFoundError(f"This registry has no pack called {name}.", "Check the name, or search for it.")


def reindex_namespace(change: Write, namespace: str) -> None:
    for name in change.connection.scalars(select(packs.c.name).where(packs.c.namespace == namespace)).all():
        reindex(change, name)


def reindex(change: Write, name: str) -> None:
    """Brings the pack's signed index, its place in search and its requirements in line with its rows."""
    connection = change.connection
    found = releases_of(connection, name)
    body = msgspec.json.encode(_index(connection, name, found))
    if len(body) > protocol.INDEX_BYTES:
        raise LimitError(f"The index of {name} would be over the limit of 16 MiB.", "Go on under another name.")
    shown = latest(found)
    manifest = manifest_of(connection, shown) if shown else None
    row = {
        "index_path": change.repository.put_target(protocol.index_target(name), body),
        "published": shown.published if shown else None,
        "hit": msgspec.json.encode(_hit(manifest, shown)) if manifest and shown else None,
    }
    if not connection.execute(update(packs).where(packs.c.name == name), row).rowcount:
        connection.execute(insert(packs), row | {"name": name, "namespace": names.namespace_of(name)})
    search.put_terms(connection, name, msgspec.json.decode(_cell(connection, shown, "terms")) if shown else {})
    connection.execute(delete(requirements).where(requirements.c.pack == name))
    if manifest and (required := [one.name for one in manifest.about.requirements if not one.source]):
        connection.execute(insert(requirements), [{"pack": name, "required": one} for one in required])


def required_by(connection: Connection, name: str, limit: int) -> list[str]:
    wanted = select(requirements.c.pack).where(requirements.c.required == name)
    return list(connection.scalars(wanted.order_by(requirements.c.pack).limit(limit)))


def withdrawn_hit(connection: Connection, name: str) -> SearchHit | None:
    """The highest release of a pack that search leaves out, since every release of it is yanked or revoked."""
    if connection.scalar(select(packs.c.name).where(packs.c.name == name, packs.c.hit.is_(None))) is None:
        return None
    highest = releases_of(connection, name)[-1]
    return _hit(manifest_of(connection, highest), highest)


def _hit(manifest: Manifest, release: Stored) -> SearchHit:
    text = manifest.description
    summary = text if len(text) <= _SUMMARY_CHARS else f"{text[: _SUMMARY_CHARS - 3]}..."
    return SearchHit(release.pack, release.version, summary, manifest.counts, release.published)


def _index(connection: Connection, name: str, found: Sequence[Stored]) -> PackIndex:
    namespace = names.namespace_of(name)
    signed = connection.execute(
        select(statements.c.kind, statements.c.payload, statements.c.signature)
        .where(statements.c.namespace == namespace)
        .where((statements.c.kind != VERSION_REVOCATION) | (statements.c.subject == name))
        .order_by(statements.c.id)
    ).all()
    return PackIndex(
        name=name,
        key=namespace_key(connection, namespace) or "",
        releases=tuple(
            ListedRelease(
                version=release.version,
                sha256=release.sha256,
                size=release.size,
                signer=release.signer,
                published=release.published,
                yanked=release.withdrawn,
                yank_reason=release.revoked or release.yanked or "",
                licensed=Licensed(release.payload, release.made) if release.payload and release.made else None,
            )
            for release in found
        ),
        successions=tuple(Statement(*parts) for kind, *parts in signed if kind == SUCCESSION),
        revocations=tuple(Statement(*parts) for kind, *parts in signed if kind != SUCCESSION),
    )
