"""The hosted failure-mode query. A pack is decrypted and indexed in memory, and none of it is written anywhere."""

from msgspec.structs import replace

from mindpack.errors import NotFoundError, UsageError
from mindpack.library.question import ask
from mindpack.library.ranking import rank
from mindpack.licensing.proofs import QueryAsk
from mindpack.licensing.routes import Answer
from mindpack.licensing.terms import License
from mindpack.names import inherited_id
from mindpack.pack.opening import Signed
from mindpack.recall.records import WarningSearch
from mindpack.records.confidence import UNPROVEN
from mindpack.records.kinds import WARNING
from mindpack.records.model import Origin, Warning
from mindpack.screen.findings import screen_tables
from mindpack_registry import blobs, catalog, licenses, limits
from mindpack_registry.cache import Cache
from mindpack_registry.catalog import Stored
from mindpack_registry.registry import Registry
from mindpack_registry.tables import packs

_FILTERS = ("task_type", "language", "framework", "domain", "pattern")
#: What an index takes beside its text.
_INDEX_BYTES = 1_000_000


class HostedQuery:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._cache: Cache[WarningSearch] = Cache(limits.QUERY_CACHE_BYTES)

    def answer(self, license: License, query: QueryAsk) -> Answer:
        license.check_query(self._registry.clock())
        if query.filters.keys() - set(_FILTERS):
            raise UsageError("The query has an unknown filter.", f"The filters are: {', '.join(_FILTERS)}.")
        question = ask(query.text, **query.filters)
        with self._registry.database.read() as connection:
            there = connection.scalars(packs.select().where(packs.c.name.in_(license.all_packs))).all()
            latest = (catalog.latest(catalog.releases_of(connection, name)) for name in sorted(there))
            newest = [release for release in latest if release]
        if not newest:
            raise NotFoundError(f"The registry has no release of {', '.join(license.packs)}.", "Ask the vendor.")
        return Answer(rank(self._search(newest), question, query.limit))

    def _search(self, newest: list[Stored]) -> WarningSearch:
        key = " ".join(release.sha256 for release in newest)
        if (search := self._cache.get(key)) is None:
            with self._registry.unpacking():
                if (search := self._cache.get(key)) is None:
                    opened = [self._open(release) for release in newest]
                    search = WarningSearch.of(warning for warnings, _ in opened for warning in warnings)
                    self._cache.put(key, search, _INDEX_BYTES + sum(size for _, size in opened))
        return search

    def _open(self, release: Stored) -> tuple[list[Warning], int]:
        """The warnings as a mind would have them, without those that an import would hold for review."""
        signed = Signed(blobs.read(self._registry.blobs, release.sha256))
        manifest, signer = signed.manifest, signed.signer.fingerprint
        with self._registry.database.read() as connection:
            tables = signed.read_tables(lambda _: licenses.release_key(self._registry, connection, release))
        tables = [table for table in tables if table.kind is WARNING]
        held = {finding.record for finding in screen_tables(tables) if finding.category == "takeover"}
        origin = Origin(release.pack, release.version, "", signer, manifest.label, manifest.time, "", manifest.licensed)
        warnings = [
            replace(
                record,
                warning_id=inherited_id(release.pack, record.id),
                inherited=True,
                confidence=UNPROVEN,
                origin=replace(origin, id=record.id),
            )
            for table in tables
            for record in table.records
            if isinstance(record, Warning) and record.id not in held
        ]
        return warnings, manifest.payload.unpacked_size
