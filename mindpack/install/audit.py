"""What the registries show of newer versions, yanks, revocations and keys."""

from collections.abc import Iterator

from mindpack.install.resolver import Resolver, Trace
from mindpack.install.results import Audit, Concern, Outdated
from mindpack.names import namespace_of, parse_version
from mindpack.project.written import WrittenFiles
from mindpack.remote.pinning import advanced
from mindpack.signing.keys import PublicKey


def find_outdated(resolver: Resolver) -> list[Outdated]:
    packs = {name: wanted for name, wanted in resolver.project.settings.packs.items() if not wanted.source}
    found = []
    resolver.fetch(packs)
    for name, wanted in sorted(packs.items()):
        listing, locked = resolver.current(name), resolver.project.lock.packs.get(name)
        best, latest, verdict = resolver.best(name, wanted.version), listing.best("*"), resolver.locked_verdict(name)
        if locked is None:
            status = "revoked" if name in resolver.project.lock.revoked else ""
        elif verdict or listing.releases[parse_version(locked.version)].yanked:
            status = "revoked" if verdict and verdict.binding else "yanked"
        elif any(new and parse_version(new.version) > parse_version(locked.version) for new in (best, latest)):
            status = ""
        else:
            continue
        versions = (release.version if release else None for release in (locked, best, latest))
        found.append(Outdated(name, next(versions), next(versions), next(versions), wanted.version, status))
    return found


def run_audit(resolver: Resolver, written: WrittenFiles) -> Audit:
    locks = {name: locked for name, locked in resolver.project.lock.packs.items() if not locked.source}
    resolver.fetch(locks, optional=resolver.followed())
    for failure in resolver.failures.values():
        raise failure
    for name in locks:
        resolver.current(name)
    locked = {Trace(name, entry.version, PublicKey.parse(entry.signer).fingerprint) for name, entry in locks.items()}
    traces = sorted({*locked, *(trace for trace in resolver.snapshot.traces if trace.name in resolver.listings)})
    concerns = [concern for trace in traces for concern in _about_release(resolver, trace)]
    revoked = {f"{one.name} {one.version}" for one in concerns if one.kind == "revoked"}
    revoked |= {f"{name} {version}" for name, version in resolver.project.lock.revoked.items()}
    tainted = sorted(path for path, pieces in written.pieces.items() if any(piece.owner in revoked for piece in pieces))
    hint = "Run `mindpack update` to take it out, and commit the file."
    concerns += [Concern("revoked", path, "", "holds the text of a revoked release.", hint) for path in tainted]
    concerns += [*_about_keys(resolver), *_about_drift(resolver)]
    checked = [f"{trace.name} {trace.version}" for trace in traces]
    return Audit(all(concern.kind != "revoked" for concern in concerns), checked, concerns)


def _about_release(resolver: Resolver, trace: Trace) -> Iterator[Concern]:
    name, version, verdict = trace.name, trace.version, resolver.verdict(trace)
    if verdict and verdict.binding:
        message = f"was revoked by {verdict.by}: {verdict.reason}"
        yield Concern("revoked", name, version, message, "Run `mindpack update` to take its records out.")
    elif verdict:
        message = f"has a revocation by {verdict.by}, which is neither its publisher nor the root: {verdict.reason}"
        yield Concern("unauthorised-revocation", name, version, message, "It counts as a yank. Tell the operator.")
    else:
        for release in resolver.listings[name].index.releases:
            if release.yanked and release.version == version:
                yield Concern("yanked", name, version, f"was yanked: {release.yank_reason or 'no reason was given.'}")


def _about_keys(resolver: Resolver) -> Iterator[Concern]:
    listings = {
        namespace_of(name): resolver.listings[name]
        for name, locked in resolver.project.lock.packs.items()
        if not locked.source
    }
    for namespace, listing in sorted(listings.items()):
        if advanced(resolver.project.lock.namespaces[namespace], listing).key != listing.key.line:
            yield Concern(
                *("key-changed", namespace, ""),
                f"is now listed with the key {listing.key.fingerprint}, which the pinned key did not name.",
                f"If its publisher confirms it, run: mindpack trust add {namespace} '{listing.key.line}'",
            )


def _about_drift(resolver: Resolver) -> Iterator[Concern]:
    for name, locked in sorted(resolver.project.lock.packs.items()):
        release = resolver.snapshot.releases.get(name)
        if release is None or parse_version(release.version) != parse_version(locked.version):
            message = f"is locked, but the mind has {release.version if release else 'no version of it'}."
            yield Concern("drift", name, locked.version, message, "Run `mindpack install`.")
