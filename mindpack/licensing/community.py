"""A vendor's review of community patterns. None enters the community pack until the vendor signs it in."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from msgspec import Struct

from mindpack.errors import NotFoundError, UsageError
from mindpack.files import PathLike
from mindpack.keyring.releases import ReleaseKeys
from mindpack.licensing import routes
from mindpack.licensing.patterns import Pattern, pattern_of, warning_of, wording_id
from mindpack.licensing.terms import community_pack
from mindpack.licensing.vendor import Vendor, VendorDesk
from mindpack.names import check_namespace
from mindpack.pack.manifest import About
from mindpack.pack.opening import Signed
from mindpack.packing.write import Sealing, write_pack
from mindpack.project.settings import RemoteRegistry
from mindpack.records.columns import knowledge_of
from mindpack.records.kinds import KINDS, WARNING, Knowledge
from mindpack.remote.catalog import Catalog, PackCache
from mindpack.remote.publish import publish, writing_to
from mindpack.screen.findings import Finding, screen_knowledge
from mindpack.several import Several, several

if TYPE_CHECKING:
    from mindpack.remote.connection import Connection


class ScreenedWording(Struct, frozen=True):
    #: What `approve_patterns` and `reject_patterns` take. It is computed here, from the words.
    id: str
    licensees: int
    pattern: Pattern
    findings: list[Finding]


class ScreenedCandidate(Struct, frozen=True):
    id: str
    licensees: int
    wordings: list[ScreenedWording]


class Review(Struct, frozen=True):
    candidates: list[ScreenedCandidate]
    #: Whether others will show once these are approved or rejected.
    more: bool


class CommunityRelease(Struct, frozen=True):
    name: str
    version: str
    #: The ids of the records that were added or reworded, and how many the pack has now.
    records: list[str]
    total: int


def review_patterns(
    namespace: str, *, registry: str | None = None, mind: PathLike | None = None, home: PathLike | None = None
) -> Review:
    """The patterns that three different licensees have sent, each in all its wordings."""
    with writing_to(registry, check_namespace(namespace), mind, home) as (_, connection):
        return _review(connection, namespace)


def reject_patterns(
    namespace: str,
    ids: Several[str],
    *,
    registry: str | None = None,
    mind: PathLike | None = None,
    home: PathLike | None = None,
) -> list[ScreenedCandidate]:
    """Has the registry drop these wordings' candidates for good."""
    with writing_to(registry, check_namespace(namespace), mind, home) as (_, connection):
        candidates = [candidate for candidate, _ in _picked(_review(connection, namespace), ids)]
        _settle(connection, namespace, candidates)
    return candidates


def approve_patterns(
    namespace: str,
    ids: Several[str],
    *,
    version: str | None = None,
    registry: str | None = None,
    **vendor: Unpack[Vendor],
) -> CommunityRelease:
    """Signs, encrypts and publishes the next release of NAMESPACE/community: the last one, and these wordings."""
    desk, name = VendorDesk(vendor), community_pack(check_namespace(namespace))
    desk.signing_key()
    with writing_to(registry, namespace, desk.mind, desk.home) as (chosen, connection):
        picked = _picked(_review(connection, namespace), ids)
        added = {warning.id: warning for warning in (warning_of(wording.pattern) for _, wording in picked)}
        following, last = _last_release(desk.home, chosen, connection, name)
        warnings = {warning.id: warning for warning in last[WARNING]} | added
        knowledge = {**last, WARNING: list(warnings.values())}
        about = About(name, version or following, "Failure patterns that several licensees met, approved by the vendor")
        sealing = Sealing(key=vendor.get("key"), passphrase=vendor.get("passphrase"), encrypt=True)
        with tempfile.TemporaryDirectory() as folder:
            written = write_pack(about, knowledge, Path(folder, "pack.mindpack"), sealing, desk.home, desk.clock)
            publish(written.path, registry=chosen.alias, mind=desk.mind, home=desk.home)
        _settle(connection, namespace, [candidate for candidate, _ in picked])
    return CommunityRelease(name, written.version, list(added), len(warnings))


def _review(connection: "Connection", namespace: str) -> Review:
    def checked(wording: routes.Wording) -> ScreenedWording:
        warning = warning_of(wording.pattern)
        pattern = pattern_of(warning)
        return ScreenedWording(wording_id(pattern), wording.licensees, pattern, screen_knowledge({WARNING: [warning]}))

    answer = connection.call("GET", routes.candidates_path(namespace), routes.Candidates)
    candidates = [
        ScreenedCandidate(one.id, one.licensees, list(map(checked, one.wordings))) for one in answer.candidates
    ]
    return Review(candidates, answer.more)


def _picked(review: Review, ids: Several[str]) -> list[tuple[ScreenedCandidate, ScreenedWording]]:
    known = {wording.id: (candidate, wording) for candidate in review.candidates for wording in candidate.wordings}
    wanted = list(dict.fromkeys(one.strip().lower() for one in (several(ids))))
    if missing := next((one for one in wanted if one not in known), None if wanted else "none"):
        raise NotFoundError(
            f"No candidate has a wording with the id {missing[:80]!r}.",
            "Its sender may have reworded it. See: mindpack license community review NAMESPACE",
        )
    if len({known[one][0].id for one in wanted}) < len(wanted):
        raise UsageError("Two of those are wordings of one pattern.", "Choose one of them.")
    return [known[one] for one in wanted]


def _settle(connection: "Connection", namespace: str, candidates: list[ScreenedCandidate]) -> None:
    body = {"ids": [candidate.id for candidate in candidates]}
    connection.call("POST", routes.candidates_path(namespace), routes.Settled, json=body)


def _last_release(home: Path, registry: "RemoteRegistry", connection: "Connection", name: str) -> tuple[str, Knowledge]:
    """The next version's number, and the records so far. They open only with a key that was made here."""
    listing = Catalog(home, registry).fetch(connection, [name]).get(name)
    following = str(listing.highest.major + 1 if listing else 1)
    release = listing.best("*") if listing else None
    if release is None:
        return following, {kind: [] for kind in KINDS}
    signed = Signed(PackCache(home).download(connection, release, None))
    if not signed.manifest.licensed or signed.manifest.name != name:
        raise UsageError(f"{name} {release.version} is no licensed community pack.", "Yank it, to start one afresh.")
    return following, knowledge_of(signed.read_tables(ReleaseKeys(home).as_vendor))
