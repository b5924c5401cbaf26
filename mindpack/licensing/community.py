"""A vendor's review of community patterns. None enters the community pack until the vendor signs it in."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from msgspec import Struct

from mindpack.errors import NotFoundError, UsageError
from mindpack.files import PathLike
from mindpack.licensing import routes as licensed
from mindpack.licensing.patterns import Pattern, pattern_of, warning_of, wording_id
from mindpack.licensing.terms import community_pack
from mindpack.licensing.vendor import Desk, Vendor
from mindpack.names import check_namespace
from mindpack.records.columns import knowledge_of
from mindpack.records.kinds import KINDS, WARNING, Knowledge
from mindpack.remote.publish import publish, writing_to
from mindpack.screen.findings import Finding, screen_knowledge

if TYPE_CHECKING:
    from mindpack.remote.accounts import Registry
    from mindpack.remote.connection import Connection


class Wording(Struct, frozen=True):
    #: What `approve_patterns` and `reject_patterns` take. It is computed here, from the words.
    id: str
    licensees: int
    pattern: Pattern
    findings: list[Finding]


class Candidate(Struct, frozen=True):
    id: str
    licensees: int
    wordings: list[Wording]


class Review(Struct, frozen=True):
    candidates: list[Candidate]
    #: Whether others will show once these are approved or rejected.
    more: bool


class Approved(Struct, frozen=True):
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
    ids: str | Iterable[str],
    *,
    registry: str | None = None,
    mind: PathLike | None = None,
    home: PathLike | None = None,
) -> list[Candidate]:
    """Has the registry drop these wordings' candidates for good."""
    with writing_to(registry, check_namespace(namespace), mind, home) as (_, connection):
        candidates = [candidate for candidate, _ in _picked(_review(connection, namespace), ids)]
        _settle(connection, namespace, candidates)
    return candidates


def approve_patterns(
    namespace: str,
    ids: str | Iterable[str],
    *,
    version: str | None = None,
    registry: str | None = None,
    **vendor: Unpack[Vendor],
) -> Approved:
    """Signs, encrypts and publishes the next release of NAMESPACE/community: the last one, and these wordings."""
    from mindpack.pack.manifest import About
    from mindpack.packing.write import Sealing, write_pack

    desk, name = Desk(vendor), community_pack(check_namespace(namespace))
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
    return Approved(name, written.version, list(added), len(warnings))


def _review(connection: "Connection", namespace: str) -> Review:
    def checked(wording: licensed.Wording) -> Wording:
        warning = warning_of(wording.pattern)
        pattern = pattern_of(warning)
        return Wording(wording_id(pattern), wording.licensees, pattern, screen_knowledge({WARNING: [warning]}))

    answer = connection.call("GET", licensed.candidates_path(namespace), licensed.Candidates)
    candidates = [Candidate(one.id, one.licensees, list(map(checked, one.wordings))) for one in answer.candidates]
    return Review(candidates, answer.more)


def _picked(review: Review, ids: str | Iterable[str]) -> list[tuple[Candidate, Wording]]:
    known = {wording.id: (candidate, wording) for candidate in review.candidates for wording in candidate.wordings}
    wanted = list(dict.fromkeys(one.strip().lower() for one in ([ids] if isinstance(ids, str) else ids)))
    if missing := next((one for one in wanted if one not in known), None if wanted else "none"):
        raise NotFoundError(
            f"No candidate has a wording with the id {missing[:80]!r}.",
            "Its sender may have reworded it. See: mindpack license community review NAMESPACE",
        )
    if len({known[one][0].id for one in wanted}) < len(wanted):
        raise UsageError("Two of those are wordings of one pattern.", "Choose one of them.")
    return [known[one] for one in wanted]


def _settle(connection: "Connection", namespace: str, candidates: list[Candidate]) -> None:
    body = {"ids": [candidate.id for candidate in candidates]}
    connection.call("POST", licensed.candidates_path(namespace), licensed.Settled, json=body)


def _last_release(home: Path, registry: "Registry", connection: "Connection", name: str) -> tuple[str, Knowledge]:
    """The next version's number, and the records so far. They open only with a key that was made here."""
    from mindpack.keyring.releases import ReleaseKeys
    from mindpack.pack.opening import Signed
    from mindpack.remote.catalog import Catalog, PackCache

    listing = Catalog(home, registry).fetch(connection, [name]).get(name)
    following = str(listing.highest.major + 1 if listing else 1)
    release = listing.best("*") if listing else None
    if release is None:
        return following, {kind: [] for kind in KINDS}
    signed = Signed(PackCache(home).download(connection, release, None))
    if not signed.manifest.licensed or signed.manifest.name != name:
        raise UsageError(f"{name} {release.version} is no licensed community pack.", "Yank it, to start one afresh.")
    return following, knowledge_of(signed.read_tables(ReleaseKeys(home).as_vendor))
