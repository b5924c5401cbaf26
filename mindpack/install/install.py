"""Installing packs from registries, and keeping them current."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from mindpack.context import Context, Refresh
from mindpack.defaults import DEFAULT_STRATEGY
from mindpack.errors import ConflictError, NotFoundError, StoreError, UsageError
from mindpack.files import PathLike
from mindpack.install.apply import Installer, Options, ProjectChangedError
from mindpack.install.audit import find_outdated, run_audit
from mindpack.install.resolver import Resolver, Snapshot
from mindpack.install.results import Audit, Installed, Outdated, Progress
from mindpack.keyring.trust import TrustStore
from mindpack.merge.strategies import strategy_named
from mindpack.names import check_name, namespace_of
from mindpack.pack.ranges import ANY_VERSION, parse_request
from mindpack.project.files import settle_project
from mindpack.project.lockfile import differences
from mindpack.project.settings import Wanted
from mindpack.project.written import WrittenFiles
from mindpack.records.kinds import KINDS, kinds_named
from mindpack.remote.client import RegistryClient
from mindpack.several import Several, several

_ATTEMPTS = 20


def install(
    context: Context,
    packs: Sequence[PathLike],
    registry: str | None,
    scope: Several[str] | None,
    frozen: bool,
    offline: bool,
    strategy: str,
    dry_run: bool,
    allow_downgrade: bool,
    progress: Progress | None,
    targets: Several[str],
) -> Installed:
    named = [os.fspath(pack) for pack in packs]
    files = [pack for pack in named if pack.endswith(".mindpack")]
    requests = dict(parse_request(pack) for pack in named if pack not in files)
    if frozen and (files or several(targets)):
        raise UsageError("--frozen changes nothing in the project.", "Leave it out to add a file or a target.")
    if len(requests) + len(files) < len(packs):
        raise UsageError("A pack is named twice.", "Join its ranges with a comma, as in 'acme/backend>=1,<2'.")
    if scope and not packs:
        raise UsageError("--scope is for the packs that you name.", "Name one, or set scope in mindpack.toml.")
    kinds = tuple(kind.plural for kind in kinds_named(scope)) if scope else None

    def prepare(resolver: "Resolver", installer: "Installer") -> None:
        project = resolver.project
        wanted = dict(project.settings.packs)
        for name, versions in requests.items():
            old = wanted.get(name, Wanted())
            chosen = old.scope if kinds is None else kinds if len(kinds) < len(KINDS) else ()
            wanted[name] = Wanted(versions or old.version or ANY_VERSION, chosen, old.source)
        if not project.exists and (frozen or not (packs or several(targets))):
            raise NotFoundError(
                f"There is no {project.settings_path} to install from.",
                "Name a pack, as in: mindpack install acme/backend",
            )
        if frozen and (found := differences(wanted, project.lock)):
            raise ConflictError(
                "\n  ".join(["mindpack.lock does not match what is wanted:", *found]),
                "Run `mindpack install` without --frozen, and commit the lock.",
                differences=found,
            )
        unlocked = (name for name in wanted if registry and name not in project.lock.packs)
        for path in files:
            installer.add_file(path, kinds or ())
        for namespace in sorted({namespace_of(name) for name in requests or unlocked if not wanted[name].source}):
            resolver.choose(namespace, registry)
        installer.prepare(wanted, () if frozen else requests, everything=frozen or not packs)

    options = Options(
        action="install",
        targets=several(targets),
        strategy=strategy_named(strategy).name,
        allow_downgrade=allow_downgrade,
        frozen=frozen,
        offline=offline,
        progress=progress,
    )
    return _run(context, prepare, options, dry_run)


def install_locked(context: Context, *, offline: bool) -> Installed:
    """Gives the mind what the lock names, and changes no committed file."""
    return install(context, (), None, None, True, offline, DEFAULT_STRATEGY, False, False, None, ())


def install_missing(context: Context) -> None:
    snapshot = context.read(Snapshot.take, required=False)
    have = {name: release.sha256 for name, release in snapshot.releases.items()}
    if any(have.get(name) != locked.sha256 for name, locked in snapshot.project.lock.packs.items()):
        install_locked(context.alone(), offline=False)
        context.folder.forget_checkout()


def update(
    context: Context,
    names: Sequence[str],
    strategy: str,
    dry_run: bool,
    allow_downgrade: bool,
    progress: Progress | None,
) -> Installed:
    def prepare(resolver: "Resolver", installer: "Installer") -> None:
        wanted = resolver.project.settings.packs
        for name in map(check_name, names):
            if name not in wanted and name not in resolver.followed():
                raise NotFoundError(f"{name} is not in mindpack.toml.", f"Add it with: mindpack install {name}")
        installer.prepare(wanted, names or wanted, everything=not names)

    options = Options(
        action="update", strategy=strategy_named(strategy).name, allow_downgrade=allow_downgrade, progress=progress
    )
    return _run(context, prepare, options, dry_run)


def outdated(context: Context) -> list[Outdated]:
    with _resolver(
        context,
    ) as resolver:
        return find_outdated(resolver)


def audit(context: Context) -> Audit:
    with _resolver(
        context,
    ) as resolver:
        return run_audit(resolver, context.read(WrittenFiles, required=False))


@contextmanager
def _resolver(context: Context, *, required: bool = True) -> Iterator["Resolver"]:
    # A fresh clone has no mind yet.
    snapshot = context.read(Snapshot.take, required=False)
    if required and not snapshot.project.exists:
        context.folder.require()
    with RegistryClient(context.home, context.folder, snapshot.project.settings, context.clock) as client:
        yield Resolver(snapshot, client)


def _run(
    context: Context, prepare: Callable[[Resolver, Installer], None], options: Options, dry_run: bool
) -> Installed:
    settled = [] if options.frozen or dry_run else settle_project(context)
    for _ in range(_ATTEMPTS):
        # The network is done with before the mind is locked.
        with _resolver(context, required=options.action == "update") as resolver:
            installer = Installer(resolver, context.folder, TrustStore(context.home, context.clock), options)
            prepare(resolver, installer)
        try:
            if options.strategy == "fail" and not context.folder.exists():
                # Two packs can conflict with each other, and a refusal must not leave a new mind behind.
                context.read(installer.apply, required=False)
            # The hosts' files may be behind the lock though the mind does not change, as on a fresh clone.
            refresh = Refresh(targets=options.targets, frozen=options.frozen)
            report, notes = context.change(installer.apply, dry_run=dry_run, create=True, refresh=refresh)
        except ProjectChangedError:
            continue
        packs = [replace(pack, dry_run=dry_run) for pack in report.packs]
        removed = [replace(pack, dry_run=dry_run) for pack in report.removed]
        return replace(report, packs=packs, removed=removed, dry_run=dry_run, notes=settled + report.notes + notes)
    raise StoreError("Another program keeps changing this project.", "Nothing was written. Try again later.")
