"""What the sources show of newer versions, yanks, revocations and keys."""

from collections.abc import Iterator

from mindpack.context import Context
from mindpack.install.job import Job, Trace
from mindpack.install.results import Audit, Concern, Options, Outdated
from mindpack.install.sources.catalogue import Sources
from mindpack.install.sources.source import Revoked, Source
from mindpack.names import parse_version
from mindpack.pack.ranges import joined
from mindpack.project.lockfile import Locked
from mindpack.project.written import WrittenFiles


def _start(context: Context, action: str) -> Job:
    job = Job(context, Options(action=action))
    if not job.project.exists:
        context.folder.require()
    job.renewed = job.project.lock.packs.keys()
    return job


def outdated(context: Context) -> list[Outdated]:
    with _start(context, "outdated") as job:
        sources, lock, wanted = Sources(job), job.project.lock, job.project.settings.packs
        addresses = {name: one.source for name, one in lock.packs.items()}
        addresses |= {name: one.source for name, one in wanted.items()}
        ranges = {name: [one.version] for name, one in wanted.items()}
        for required in (one for locked in lock.packs.values() for one in locked.requirements):
            ranges.setdefault(required.name, []).append(required.version)
        if names := [name for name, address in addresses.items() if not address]:
            sources.registry.ask(names)
        found = (
            _outdated(job, sources.at(address), name, joined(ranges.get(name, ())))
            for name, address in sorted(addresses.items())
        )
        return list(filter(None, found))


def _outdated(job: Job, source: Source, name: str, versions: str) -> Outdated | None:
    locked = job.project.lock.packs.get(name)
    best, latest = next(iter(source.versions(name, versions)), None), source.latest(name)
    if locked is None or locked.source != source.address:
        status = "revoked" if name in job.project.lock.revoked else ""
    elif source.revocation(name, locked):
        status = "revoked"
    elif any(one.kind in ("yanked", "unauthorised-revocation") for one in source.concerns(name, locked)):
        status = "yanked"
    elif any(new and _is_newer(new, locked) for new in (best, latest)):
        status = ""
    else:
        return None
    return Outdated(name, locked.version if locked else None, best, latest, versions, status)


def _is_newer(version: str, locked: Locked) -> bool:
    """Files that no tag gives a version are newer if they are other files."""
    new, have = parse_version(version), parse_version(locked.version)
    return new != have if locked.vouch and not locked.tag else new > have


def audit(context: Context) -> Audit:
    with _start(context, "audit") as job:
        sources, locks = Sources(job), job.project.lock.packs
        names, followed = [name for name, locked in locks.items() if not locked.source], sources.followed()
        if names or followed:
            sources.registry.ask(names, followed)
            for failure in sources.registry.indexes.failures.values():
                raise failure
        found: dict[Trace, list[Concern]] = {}
        for name, locked in sorted(locks.items()):
            source = sources.at(locked.source)
            trace = Trace(name, locked.version, locked.fingerprint)
            found[trace] = [*_revoked(trace, source.revocation(name, locked)), *source.concerns(name, locked)]
        for trace in {*job.snapshot.traces} - found.keys():
            if trace.name in followed and trace.name in (registry := sources.registry).indexes.listings:
                found[trace] = [*_revoked(trace, registry.revocation_of(trace)), *registry.concerns_of(trace)]
        concerns = list(dict.fromkeys(concern for trace in sorted(found) for concern in found[trace]))
    revoked = {f"{one.name} {one.version}" for one in concerns if one.kind == "revoked"}
    revoked |= {f"{name} {version}" for name, version in job.project.lock.revoked.items()}
    pieces = context.read(WrittenFiles, required=False).pieces
    tainted = sorted(path for path, found in pieces.items() if any(piece.owner in revoked for piece in found))
    hint = "Run `mindpack update` to take it out, and commit the file."
    concerns += [Concern("revoked", path, "", "holds the text of a revoked release.", hint) for path in tainted]
    concerns += _about_drift(job)
    checked = [f"{trace.name} {trace.version}" for trace in sorted(found)]
    return Audit(all(concern.kind not in ("revoked", "moved") for concern in concerns), checked, concerns)


def _revoked(trace: Trace, verdict: Revoked | None) -> Iterator[Concern]:
    if verdict:
        message = f"was revoked by {verdict.by}: {verdict.reason}"
        yield Concern("revoked", trace.name, trace.version, message, "Run `mindpack update` to take its records out.")


def _about_drift(job: Job) -> Iterator[Concern]:
    for name, locked in sorted(job.project.lock.packs.items()):
        release = job.snapshot.releases.get(name)
        if release is None or parse_version(release.version) != parse_version(locked.version):
            message = f"is locked, but the mind has {release.version if release else 'no version of it'}."
            yield Concern("drift", name, locked.version, message, "Run `mindpack install`.")
