"""An install or update: choose and verify releases without the mind's lock, then apply them in one transaction."""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from copy import deepcopy
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from mindpack import git
from mindpack.errors import InputError, LicenseError, PackError, ScreeningError, TrustError, UsageError
from mindpack.install.resolver import Resolver, Snapshot, Trace, kept_records
from mindpack.install.results import Installed, NewPin, Progress, Withdrawn
from mindpack.keyring.releases import ReleaseKeys
from mindpack.keyring.trust import TrustStore
from mindpack.merge.imports import Incoming, withdraw
from mindpack.merge.outcome import Item
from mindpack.merge.withdrawing import archive_record
from mindpack.names import namespace_of, parse_version
from mindpack.pack.manifest import Manifest
from mindpack.pack.opening import Pack
from mindpack.pack.ranges import in_range
from mindpack.packing.verify import naming, open_pack, read_pack_file
from mindpack.project.files import PackEntry, describe_written
from mindpack.project.lockfile import Locked, Pin
from mindpack.project.revocations import KnownRevocation, remember_revocations
from mindpack.project.settings import Wanted
from mindpack.records.kinds import KINDS, kind_named
from mindpack.remote.catalog import PackCache
from mindpack.remote.listing import Verdict
from mindpack.remote.pinning import advanced, vouch
from mindpack.remote.root import TAMPERED_HINT
from mindpack.signing.keys import PublicKey
from mindpack.store.archive import restore_earned
from mindpack.store.folder import MindFolder
from mindpack.store.transaction import Transaction

_EVERY_KIND = tuple(kind.plural for kind in KINDS)


class ProjectChangedError(Exception):
    """The project changed while the network was in use, so the releases must be chosen again."""


class Options(Struct, frozen=True, kw_only=True):
    #: "install" or "update".
    action: str
    strategy: str
    allow_downgrade: bool
    targets: tuple[str, ...] = ()
    frozen: bool = False
    offline: bool = False
    progress: Progress | None = None


class Installer:
    def __init__(self, resolver: Resolver, folder: MindFolder, trust: TrustStore, options: Options) -> None:
        self._resolver, self._folder, self._trust, self._options = resolver, folder, trust, options
        self._project, self._releases = resolver.project, resolver.snapshot.releases
        self._entries: dict[str, PackEntry] = {}
        self._copied: set[str] = set()
        self._pins: dict[str, Pin] = {}
        self._incoming: dict[str, Incoming] = {}
        self._revoked: dict[Trace, Verdict] = {}

    # Choosing

    def prepare(self, wanted: Mapping[str, Wanted], renewed: Collection[str], *, everything: bool) -> None:
        """Chooses `renewed` packs afresh, and takes the rest from the lock.

        Unless it is for `everything`, another pack is left alone if the mind already has it as it is locked.
        """
        resolver, options = self._resolver, self._options
        for name in [name for name in wanted if wanted[name].source and name not in self._entries]:
            self._entries[name] = self._from_file(name, wanted[name], name in renewed)
        from_files = set(self._entries)
        wanted = {name: one for name, one in wanted.items() if name not in from_files}
        names = [name for name in wanted if everything or name in renewed or not self._in_step(name, wanted[name])]
        unwanted = resolver.followed() - wanted.keys() - from_files
        others = {name for name in unwanted if everything or name in renewed or self._is_dropped(name)}
        resolver.fetch(names, optional=others, offline=options.offline, fall_back=options.action == "install")
        verdicts = {trace: resolver.verdict(trace) for trace in resolver.snapshot.traces}
        self._revoked = {trace: verdict for trace, verdict in verdicts.items() if verdict and verdict.binding}
        for name in sorted(names):
            self._entries[name] = self._settle(name, wanted[name], name in renewed)
        for name in {*self._project.lock.packs, *self._project.lock.revoked, *filter(self._is_dropped, self._releases)}:
            if name not in wanted and name not in from_files:
                self._entries[name] = PackEntry()

    def add_file(self, path: str, scope: tuple[str, ...]) -> None:
        """Takes a pack's file that the user named. The project gets a copy, which is what clones install."""
        pack = open_pack(path, home=self._resolver.client.home)
        if pack.manifest.licensed:
            raise UsageError(f"{path} is a licensed pack, which no project may hold.", "Use `mindpack import`.")
        name, options = pack.manifest.name, self._options
        self._incoming[name] = Incoming(
            pack, strategy=options.strategy, scope=scope, allow_downgrade=options.allow_downgrade
        )
        self._entries[name] = PackEntry()
        self._copied.add(name)

    def _from_file(self, name: str, wanted: Wanted, renew: bool) -> PackEntry:
        """The lock vouches for the very file that it names. Any other needs the user's trust."""
        locked, path = self._project.lock.packs.get(name), self._folder.project / wanted.source
        if not git.is_in_tree(path, self._folder.project):
            raise InputError(
                f"mindpack.toml takes {name} from outside the project.", "Install the file, to copy it in."
            )
        if locked and not renew and self._in_step(name, wanted):
            return PackEntry(wanted, locked)
        data = read_pack_file(path)
        was_locked = locked is not None and hashlib.sha256(data).hexdigest() == locked.sha256
        if locked and not (was_locked or renew):
            raise TrustError(
                f"{path} is not the file that mindpack.lock names.", f"Restore it, or run: mindpack update {name}"
            )

        def check(manifest: Manifest, signer: PublicKey) -> None:
            if manifest.name != name or not in_range(manifest.version, wanted.version):
                raise TrustError(f"{path} holds {manifest.name} {manifest.version}.", "Correct mindpack.toml.")
            if not (locked and was_locked and locked.signer == signer.line) or self._trust.keys_for(namespace_of(name)):
                self._trust.check(manifest, signer)

        with naming(path):
            pack = Pack(data, check)
        version = pack.manifest.version
        locked = Locked(
            version=version,
            sha256=pack.signed.sha256,
            signer=pack.signer.line,
            wanted=wanted.version,
            scope=wanted.scope,
            highest=version,
            source=wanted.source,
        )
        if not self._has(name, locked):
            downgrade = was_locked or self._options.allow_downgrade
            self._incoming[name] = Incoming(
                pack, strategy=self._options.strategy, scope=wanted.scope or _EVERY_KIND, allow_downgrade=downgrade
            )
        return PackEntry(wanted, locked)

    def _was_installed(self, name: str) -> bool:
        """Whether the mind's release came by an install, not from a file."""
        return name in self._releases and self._releases[name].sha256 == self._project.entry(name).installed

    def _is_dropped(self, name: str) -> bool:
        return self._project.exists and name not in self._project.settings.packs and self._was_installed(name)

    def _in_step(self, name: str, wanted: Wanted) -> bool:
        locked = self._project.lock.packs.get(name)
        if locked is None:
            return name in self._project.lock.revoked
        return (locked.wanted, locked.scope) == (wanted.version, wanted.scope) and self._has(name, locked)

    def _has(self, name: str, locked: Locked) -> bool:
        release = self._releases.get(name)
        return bool(
            release and release.sha256 == locked.sha256 and {*(locked.scope or _EVERY_KIND)} <= {*release.scope}
        )

    def _settle(self, name: str, wanted: Wanted, renew: bool) -> PackEntry:
        resolver, old = self._resolver, self._project.entry(name)
        verdict = resolver.locked_verdict(name)
        revoked = old.revoked if not old.locked else old.locked.version if verdict and verdict.binding else None
        keep = old.locked if old.locked and in_range(old.locked.version, wanted.version) else None
        if keep and verdict and verdict.binding:
            if not renew:
                raise TrustError(
                    f"{name} {keep.version}, which mindpack.lock names, was revoked: {verdict.reason}",
                    "Run `mindpack update`, and commit the new lock.",
                )
            keep = None
        # A revocation must go through even when nothing can take the release's place.
        optional = revoked is not None and not (renew and self._options.action == "install")
        locked = keep if self._options.frozen or (keep and not renew) else self._choose(name, wanted, keep)
        if locked is not None:
            locked = replace(locked, wanted=wanted.version, scope=wanted.scope)
            try:
                self._take(name, locked, old.locked, renew)
            except (TrustError, PackError, LicenseError, ScreeningError) as error:
                if not optional:
                    raise
                resolver.notes.append(f"{name} {locked.version} was not installed. {error}")
            else:
                return PackEntry(wanted, locked)
        elif optional:
            resolver.notes.append(
                f"Nothing has replaced the revoked {name} {revoked}. While mindpack.toml wants it, `update` will look."
            )
        else:
            raise self._uncovered(name, wanted) or resolver.current(name).why_none(wanted.version)
        return PackEntry(wanted, revoked=revoked)

    def _uncovered(self, name: str, wanted: Wanted) -> LicenseError | None:
        """Why the newest release in the range is out of this installation's reach, if it is."""
        newest = self._resolver.current(name).best(wanted.version)
        return self._resolver.refusal(name, newest) if newest else None

    def _choose(self, name: str, wanted: Wanted, keep: Locked | None) -> Locked | None:
        listing = self._resolver.current(name)
        best, newest = self._resolver.best(name, wanted.version), listing.best(wanted.version)
        is_newer = newest and not (keep and parse_version(newest.version) <= parse_version(keep.version))
        if is_newer and (refusal := self._uncovered(name, wanted)):
            self._resolver.notes.append(f"{refusal.message} {refusal.hint}")
        if keep:
            have, new = parse_version(keep.version), parse_version(best.version) if best else None
            # A yank needs no publisher's key, so it must not be able to push anyone back.
            if new is None or new == have or (new < have and not self._options.allow_downgrade):
                return replace(keep, highest=str(listing.highest))
        if best is None:
            return None
        signer = listing.signers[best.signer].line
        return Locked(version=best.version, sha256=best.sha256, signer=signer, wanted="", highest=str(listing.highest))

    def _take(self, name: str, locked: Locked, before: Locked | None, renew: bool) -> None:
        """Verifies a release and has it ready to merge, unless the mind has it."""
        resolver, namespace = self._resolver, namespace_of(name)
        listing, signer = resolver.listings.get(name), PublicKey.parse(locked.signer)
        pin = self._pins.get(namespace) or resolver.pin(namespace)
        was_locked = before is not None and (before.sha256, before.signer) == (locked.sha256, locked.signer)
        if not (pin and was_locked and self._has(name, locked)):
            pin = vouch(
                *(name, signer),
                root=resolver.registry(namespace).root,
                pin=pin,
                listing=listing,
                chosen=self._trust.keys_for(namespace),
                own=self._trust.trusts(namespace, signer),
                locked=was_locked,
            )
        elif renew and listing:
            pin = advanced(pin, listing)
        if not self._has(name, locked):
            self._incoming[name] = Incoming(
                self._open(name, locked),
                strategy=self._options.strategy,
                scope=locked.scope or _EVERY_KIND,
                allow_downgrade=self._options.allow_downgrade or was_locked,
            )
        self._pins[namespace] = pin
        self._note_on(name, locked)

    def _open(self, name: str, locked: Locked) -> Pack:
        resolver, what = self._resolver, f"{name} {locked.version}"
        registry, cache = resolver.registry(namespace_of(name)), PackCache(resolver.client.home)
        listing, keys = resolver.listings.get(name), ReleaseKeys(resolver.client.home)
        listed = listing.releases.get(parse_version(locked.version)) if listing else None
        license = resolver.license_for(name, listed) if listed else None
        data = cache.get(locked.sha256, self._folder.pack(locked.sha256))
        if data is None:
            if registry.root in resolver.offline:
                raise resolver.not_cached(what, registry)
            release, progress = resolver.listings[name].releases[parse_version(locked.version)], self._options.progress
            received = partial(progress, what, release.size) if progress else None
            data = cache.download(resolver.entitlements.connect_to_files(registry), release, received)

        def is_the_one(manifest: Manifest, signer: PublicKey) -> None:
            if (manifest.name, parse_version(manifest.version)) != (name, parse_version(locked.version)):
                raise TrustError(f"The file for {what} holds {manifest.name} {manifest.version}.", TAMPERED_HINT)
            if signer.line != locked.signer:
                raise TrustError(f"{what} is signed by {signer.fingerprint}, not by its listed key.", TAMPERED_HINT)

        if license is None:
            return Pack(data, is_the_one, keys.unlock)
        if registry.root in resolver.offline:
            raise resolver.not_cached(f"The key of {what}", registry)
        wrapped = resolver.entitlements.fetch_key(license, locked.sha256)
        pack = Pack(data, is_the_one, lambda manifest: keys.unwrap(manifest.payload.sha256, wrapped))
        # Kept only once it has opened the release, and then for good: later merges start from this release.
        keys.accept_grant(pack.manifest.payload.sha256, wrapped)
        return pack

    def _note_on(self, name: str, locked: Locked) -> None:
        listing, release = self._resolver.listings.get(name), self._releases.get(name)
        listed = listing.releases.get(parse_version(locked.version)) if listing else None
        if listed and listed.yanked:
            because = f": {listed.yank_reason}" if listed.yank_reason else "."
            self._resolver.notes.append(f"{name} {locked.version} stays locked, though it was yanked{because}")
        before = self._project.lock.packs.get(name)
        extra = [kind for kind in release.scope if kind not in locked.scope] if release and locked.scope else []
        if extra and (before is None or before.scope != locked.scope):
            self._resolver.notes.append(
                f"The mind keeps the {' and '.join(extra)} that it has from {name}. "
                "To be rid of them, remove the pack and install it again."
            )

    # Applying

    def apply(self, transaction: Transaction) -> Installed:
        """Changes the mind and the project's files as one. It may run more than once."""
        now = Snapshot.take(transaction)
        if not now.same_as(self._resolver.snapshot):
            raise ProjectChangedError
        project = now.project
        report, ledger = Installed(notes=list(self._resolver.notes)), transaction.workspace.ledger
        report.revoked = self._apply_revocations(transaction)
        remember_revocations(transaction, self._revocations_seen())
        for name, entry in sorted(self._entries.items()):
            if name in self._incoming:
                report.packs.append(self._incoming[name].merge(transaction))
                if entry.locked == self._project.lock.packs.get(name):
                    restore_earned(transaction, [(kind_named(item.kind), item.id) for item in report.packs[-1].added])
            elif entry.locked:
                report.unchanged[name] = entry.locked.version
            elif name in ledger.packs and self._was_installed(name):
                ledger.away[name] = deepcopy(ledger.packs[name])
                report.removed.append(withdraw(transaction, name))
            installed = ledger.packs[name].release.sha256 if entry.locked else None
            project.set_entry(name, replace(entry, installed=installed))
            if name in self._copied:
                project.keep_file(transaction, ledger.packs[name].release)
        for namespace, pin in sorted(self._pins.items()):
            registry, old = self._resolver.registry(namespace), project.lock.namespaces.get(namespace)
            if (old is None or old.key != pin.key) and not self._options.frozen:
                key, previous = PublicKey.parse(pin.key), PublicKey.parse(old.key).fingerprint if old else None
                report.pinned.append(NewPin(namespace, registry.alias, key.line, key.fingerprint, previous))
            project.bind(namespace, registry, pin)
        project.remember(transaction)
        report.notes += describe_written(project.save(transaction, frozen=self._options.frozen))
        transaction.log(self._options.action, _summary(report), undo="never" if report.revoked else "default")
        return report

    def _revocations_seen(self) -> Iterator[KnownRevocation]:
        listed = [
            (name, verdict) for name, listing in self._resolver.listings.items() for verdict in listing.seen().verdicts
        ]
        for name, verdict in (*listed, *((trace.name, verdict) for trace, verdict in self._revoked.items())):
            yield KnownRevocation(name, verdict.version, verdict.signer, verdict.reason)

    def _apply_revocations(self, transaction: Transaction) -> list[Withdrawn]:
        workspace = transaction.workspace
        reports = {
            trace: Withdrawn(name=trace.name, version=trace.version, reason=verdict.reason, by=verdict.by)
            for trace, verdict in self._revoked.items()
        }
        if not reports:
            return []
        for kind, record, trace in list(kept_records(transaction)):
            if trace in reports:
                archive_record(workspace, kind, record, "revoked", f"revoked: {trace.name} {trace.version}")
                reports[trace].archived.append(Item(kind.name, record.id, record.headline, reason="revoked"))
        for name, release in self._releases.items():
            if report := reports.get(Trace(name, release.version, release.signer)):
                removed = withdraw(transaction, name, revoked=True)
                for part in ("archived", "restored", "updated", "held"):
                    getattr(report, part).extend(getattr(removed, part))
        return list(reports.values())


def _summary(report: Installed) -> str:
    parts = [f"withdrew the revoked {pack.name} {pack.version}" for pack in report.revoked]
    parts += [f"removed {pack.name} {pack.version}" for pack in report.removed]
    for pack in report.packs:
        was = f" (was {pack.previous})" if pack.previous not in (None, pack.version) else ""
        parts.append(f"installed {pack.name} {pack.version}{was}")
    return ", ".join(parts)
