"""Installing packs, and keeping them current."""

import os
from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from mindpack.context import Context, Refresh
from mindpack.errors import ConflictError, NotFoundError, StoreError, UsageError
from mindpack.files import PathLike
from mindpack.install.apply import ProjectChangedError, apply
from mindpack.install.job import Job, Snapshot
from mindpack.install.plan import Plan, make_plan
from mindpack.install.results import Installed, Options
from mindpack.install.sources.catalogue import Sources
from mindpack.merge.strategies import strategy_named
from mindpack.names import check_name, namespace_of
from mindpack.pack.ranges import ANY_VERSION
from mindpack.project.files import settle_project
from mindpack.project.graph import identities
from mindpack.project.lockfile import differences
from mindpack.project.settings import Wanted
from mindpack.records.kinds import KINDS, kinds_named
from mindpack.several import Several
from mindpack.store import unchanged
from mindpack.store.transaction import Transaction

_ATTEMPTS = 20


def install(
    context: Context,
    packs: Sequence[PathLike],
    options: Options,
    registry: str | None = None,
    scope: Several[str] | None = None,
    name: str | None = None,
) -> Installed:
    frozen = options.frozen
    if frozen and (options.targets or options.vouch):
        raise UsageError("--frozen changes nothing in the project.", "Leave it out to add a target, or to vouch.")
    if scope and not packs:
        raise UsageError("--scope is for the packs that you name.", "Name one, or set scope in mindpack.toml.")
    if name and len(packs) != 1:
        raise UsageError("--name is for one source.", "Install each by itself.")
    kinds = tuple(kind.plural for kind in kinds_named(scope)) if scope else None

    def prepare(job: Job, sources: Sources) -> Plan:
        project, wanted, named = job.project, dict(job.project.settings.packs), set[str]()
        for text in packs:
            pack, versions, address = sources.named(os.fspath(text), name)
            if pack in named:
                raise UsageError("A pack is named twice.", "Join its ranges with a comma, as in 'acme/backend>=1,<2'.")
            if frozen and address is not None:
                raise UsageError("--frozen changes nothing in the project.", "Leave it out to add a source.")
            locked = project.lock.packs.get(pack)
            old = wanted.get(pack, Wanted(source=locked.source if locked else ""))
            chosen = old.scope if kinds is None else kinds if len(kinds) < len(KINDS) else ()
            wanted[pack] = Wanted(versions or old.version or ANY_VERSION, chosen, address or old.source)
            named.add(pack)
        if not project.exists and (frozen or not (packs or options.targets)):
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
        unlocked = (pack for pack in wanted if registry and pack not in project.lock.packs)
        for namespace in sorted({namespace_of(pack) for pack in named or unlocked if not wanted[pack].source}):
            sources.registry.indexes.choose(namespace, registry)
        job.renewed = () if frozen else named
        return make_plan(job, sources, wanted, everything=frozen or not packs)

    return _run(context, prepare, options)


def install_locked(context: Context, *, offline: bool) -> Installed:
    """Gives the mind what the lock names, and changes no committed file. It never prompts."""
    return install(context, (), Options(action="install", frozen=True, offline=offline))


def install_missing(context: Context) -> None:
    snapshot = context.read(Snapshot.take, required=False)
    have = {name: release.identity for name, release in snapshot.releases.items()}
    if not identities(snapshot.project.lock.packs).items() <= have.items():
        install_locked(context.alone(), offline=False)
        context.folder.forget_checkout()


def update(context: Context, names: Sequence[str], options: Options) -> Installed:
    def prepare(job: Job, sources: Sources) -> Plan:
        if not job.project.exists:
            context.folder.require()
        wanted, lock = job.project.settings.packs, job.project.lock
        known = {*wanted, *lock.packs, *lock.revoked}
        for name in map(check_name, names):
            if name not in known and name not in sources.followed():
                raise NotFoundError(f"{name} is not in mindpack.toml.", f"Add it with: mindpack install {name}")
        job.renewed = set(names) or known
        return make_plan(job, sources, wanted, everything=not names)

    return _run(context, prepare, options)


def _run(context: Context, prepare: Callable[[Job, Sources], Plan], options: Options) -> Installed:
    options = replace(options, strategy=strategy_named(options.strategy).name)
    dry_run = options.dry_run
    settled = [] if options.frozen or dry_run else settle_project(context)
    used: list[Transaction] = []

    def change(job: Job, plan: Plan, transaction: Transaction) -> Installed:
        used.append(transaction)
        return apply(job, plan, transaction)

    for _ in range(_ATTEMPTS):
        # The network is done with before the mind is locked.
        with Job(context, options) as job:
            plan = prepare(job, sources := Sources(job))
        try:
            if options.strategy == "fail" and not context.folder.exists():
                # Two packs can conflict with each other, and a refusal must not leave a new mind behind.
                context.read(partial(apply, job, plan), required=False)
            # The hosts' files may be behind the lock though the mind does not change, as on a fresh clone.
            refresh = Refresh(targets=options.targets, frozen=options.frozen)
            report, notes = context.change(partial(change, job, plan), dry_run=dry_run, create=True, refresh=refresh)
        except ProjectChangedError:
            continue
        packs = [replace(pack, dry_run=dry_run) for pack in report.packs]
        removed = [replace(pack, dry_run=dry_run) for pack in report.removed]
        report = replace(report, packs=packs, removed=removed, dry_run=dry_run, notes=settled + report.notes + notes)
        # A registry has to be asked each time, since it may have revoked something.
        if options.remember and not sources.uses_registry and report == Installed(unchanged=report.unchanged):
            unchanged.remember(used[-1], "install", report.unchanged)
        return report
    raise StoreError("Another program keeps changing this project.", "Nothing was written. Try again later.")
