"""Which releases of one pack could be installed, best first, and what each then needs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from mindpack.errors import LicenseError, MindpackError, PackError, ScreeningError, TrustError
from mindpack.install.job import Job, Trace
from mindpack.install.sources.address import GIT, is_url, parse_git, reach_of
from mindpack.install.sources.catalogue import Sources
from mindpack.install.sources.source import Revoked, Source
from mindpack.merge.imports import Incoming
from mindpack.names import namespace_of, parse_version
from mindpack.pack.ranges import in_range, joined
from mindpack.pack.requires import Requirement
from mindpack.project.lockfile import Locked
from mindpack.project.settings import Wanted
from mindpack.records.kinds import PLURALS


class Need(Struct, frozen=True):
    name: str
    version: str
    #: None if any source will do.
    source: str | None
    #: The release that requires it, or nothing for the project itself.
    by: str = ""


class Choice(Struct, frozen=True, eq=False):
    name: str
    #: None if it was revoked, and nothing can take its place.
    locked: Locked | None
    revoked: str | None = None
    #: Ready to merge, unless the mind has it.
    incoming: Incoming | None = None
    #: Whether its source was not even asked.
    untouched: bool = False

    def meets(self, need: Need) -> bool:
        locked = self.locked
        return not locked or (in_range(locked.version, need.version) and need.source in (None, locked.source))


class Chooser:
    def __init__(self, job: Job, sources: Sources, wanted: Mapping[str, Wanted], *, everything: bool) -> None:
        """Unless it is for `everything`, a pack that is not renewed is left alone if the mind has it as locked."""
        self._job, self._sources, self._wanted, self._everything = job, sources, wanted, everything
        self._made: dict[tuple[str, str, str], Choice] = {}
        #: The locked releases that turned out to be revoked.
        self.revoked: dict[Trace, Revoked] = {}

    def is_left_alone(self, name: str) -> bool:
        job, wanted = self._job, self._wanted.get(name)
        if self._everything or name in job.renewed:
            return False
        if (locked := job.project.lock.packs.get(name)) is None:
            return name in job.project.lock.revoked
        asked = (wanted.version, wanted.scope, wanted.source) if wanted else ("", (), locked.source)
        return (locked.wanted, locked.scope, locked.source) == asked and job.has(name, locked)

    def choices(self, needs: Sequence[Need]) -> Iterator[Choice]:
        """Each is fetched and verified only when it is asked for."""
        addresses = {need.source for need in needs if need.source is not None}
        try:
            if len(addresses) < 2:
                yield from self._choices(
                    needs[0].name, joined(one.version for one in needs), min(addresses, default="")
                )
        except MindpackError as error:
            if needs[0].by and not any(need.by == "" for need in needs):
                error.message = f"{needs[0].by} requires {needs[0].name}. {error.message}"
            raise

    def why_none(self, need: Need) -> MindpackError:
        return self._sources.at(need.source or "").why_none(need.name, need.version)

    def _choices(self, name: str, versions: str, address: str) -> Iterator[Choice]:
        job, old, renew = self._job, self._job.project.entry(name), name in self._job.renewed
        before = old.locked if old.locked and old.locked.source == address else None
        keep = before if before and in_range(before.version, versions) else None
        if self.is_left_alone(name) and (keep or old.revoked):
            yield Choice(name, keep, old.revoked, untouched=True)
        source, revoked = self._sources.at(address), old.revoked
        if before and (verdict := source.revocation(name, before)):
            if keep and not renew:
                raise TrustError(
                    f"{name} {keep.version}, which mindpack.lock names, was revoked: {verdict.reason}",
                    "Run `mindpack update`, and commit the new lock.",
                )
            self.revoked[Trace(name, before.version, before.fingerprint)] = verdict
            keep, revoked = None, before.version
        if keep and not renew:
            yield self._choice(name, source, keep)
        # A revocation must go through even when nothing can take the release's place.
        optional = revoked is not None and not (renew and job.options.action == "install")
        found = () if job.options.frozen else self._in_order(source.versions(name, versions), keep if renew else None)
        for one in found:
            version = one if isinstance(one, str) else one.version
            if revoked and parse_version(version) == parse_version(revoked):
                continue
            try:
                choice = self._choice(name, source, source.describe(name, one) if isinstance(one, str) else one)
                if optional and choice.locked and not (choice.locked.signer or job.options.vouch):
                    raise TrustError("Nobody whom you trust has signed it.")
            except (TrustError, PackError, LicenseError, ScreeningError) as error:
                if not optional:
                    raise
                job.notes.append(f"{name} {version} was not installed. {error}")
                break
            yield choice
        if optional:
            yield Choice(name, None, revoked)

    def _in_order(self, versions: Iterable[str], keep: Locked | None) -> Iterator[str | Locked]:
        """The locked release goes before older ones: a yank needs no publisher's key, so it pushes nobody back."""
        for version in versions:
            if keep and parse_version(version) == parse_version(keep.version):
                keep = None
            elif keep and _is_older(version, keep.version) and not self._job.options.allow_downgrade:
                yield keep
                keep = None
            yield version
        if keep:
            yield keep

    def _choice(self, name: str, source: Source, locked: Locked) -> Choice:
        key = name, source.address, locked.sha256 + locked.version
        if key not in self._made:
            self._made[key] = self._opened(name, source, locked)
        return self._made[key]

    def _opened(self, name: str, source: Source, locked: Locked) -> Choice:
        job, wanted = self._job, self._wanted.get(name, Wanted(""))
        locked = replace(locked, wanted=wanted.version, scope=wanted.scope, source=source.address)
        before = job.project.lock.packs[name] if job.was_locked(name, locked) else None
        if before and job.has(name, locked) and not source.was_named:
            return Choice(name, replace(locked, requires=before.requires, overrides=before.overrides))
        pack = source.open(name, locked)
        locked = locked.with_manifest(pack.manifest)
        if (pack.manifest.name, parse_version(pack.manifest.version)) != (name, parse_version(locked.version)) or (
            before and job.options.frozen and (before.requires, before.overrides) != (locked.requires, locked.overrides)
        ):
            raise TrustError(f"{name} {locked.version} is not as mindpack.lock describes it.", "Restore the lock.")
        have = job.snapshot.releases.get(name)
        unordered = have is not None and not _is_older(locked.version, have.version)
        downgrade = job.options.allow_downgrade or before is not None or unordered
        scope = locked.scope or PLURALS
        incoming = Incoming(pack, strategy=job.options.strategy, scope=scope, allow_downgrade=downgrade)
        return Choice(name, locked, incoming=incoming)

    # Dependencies

    def needs_of(self, choice: Choice) -> list[Need]:
        locked = choice.locked
        return [self._need(choice.name, locked, one) for one in locked.requirements] if locked else []

    def _need(self, parent: str, locked: Locked, required: Requirement) -> Need:
        """What the project wants or has locked keeps its source, whatever a pack says."""
        project, name, by = self._job.project, required.name, f"{parent} {locked.version}"
        address, versions, have = required.source, required.version, project.lock.packs.get(name)
        if address.startswith(GIT):
            at, named = parse_git(address)
            address, versions = str(at), joined([versions, named or ""])
        if name in self._wanted:
            return Need(name, versions, self._wanted[name].source, by)
        if have and (not address or self._job.was_locked(parent, locked)):
            return Need(name, versions, have.source, by)
        if not address:
            return Need(name, versions, None, by)
        source = self._sources.at(locked.source)
        if reach_of(address) < source.reach(parent):
            raise TrustError(
                f"{by} requires {name} from {address[:200]}, which is on this machine, though it is not from here.",
                f"If you mean to use that, install {name} from there yourself.",
            )
        if not is_url(address):
            address = self._sources.address_of(source.folder() / address)
        namespace = namespace_of(name)
        pinned = {
            *project.lock.namespaces,
            *(n for one in project.settings.registries.values() for n in one.namespaces),
        }
        if have.source != address if have else namespace in pinned:
            ours = f"takes it from {have.source}" if have and have.source else f"has '{namespace}' from a registry"
            raise TrustError(
                f"{by} requires {name} from {address[:200]}, but this project {ours}.",
                f"A dependency cannot change that. To choose its source, install {name} yourself.",
            )
        return Need(name, versions, address, by)


def _is_older(version: str, other: str) -> bool:
    """What follows a `+` tells files apart, and gives no order."""
    return parse_version(parse_version(version).public) < parse_version(parse_version(other).public)
