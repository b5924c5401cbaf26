"""Installing packs from registries, and keeping them current."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from msgspec.structs import replace

from mindpack.context import MindBase
from mindpack.errors import ConflictError, NotFoundError, StoreError, UsageError
from mindpack.install.results import Audit, Installed, Outdated, Progress
from mindpack.merge.outcome import strategy_named
from mindpack.names import check_name, namespace_of
from mindpack.records.kinds import KINDS, kinds_named
from mindpack.store.transaction import Transaction

if TYPE_CHECKING:
    from mindpack.install.apply import Installation, Options
    from mindpack.install.resolver import Survey

_ATTEMPTS = 20


class Remote(MindBase):
    def install(
        self,
        *packs: str,
        registry: str | None = None,
        scope: str | Iterable[str] | None = None,
        frozen: bool = False,
        offline: bool = False,
        strategy: str = "keep-local",
        dry_run: bool = False,
        allow_downgrade: bool = False,
        progress: Progress | None = None,
    ) -> Installed:
        """Adds packs, each as NAME[RANGE], and brings the mind in step with mindpack.toml and mindpack.lock.

        The mind, which is made if need be, and the two files change as one. With `frozen` the files never change,
        and the hosts' files that the project commits lose only revoked text.
        """
        from mindpack.install.apply import Options
        from mindpack.project.lockfile import differences
        from mindpack.project.ranges import parse_request
        from mindpack.project.settings import ANY_VERSION, Wanted

        requests = dict(map(parse_request, packs))
        if len(requests) < len(packs):
            raise UsageError("A pack is named twice.", "Join its ranges with a comma, as in 'acme/backend>=1,<2'.")
        if scope and not packs:
            raise UsageError("--scope is for the packs that you name.", "Name one, or set scope in mindpack.toml.")
        kinds = tuple(kind.plural for kind in kinds_named(scope)) if scope else None

        def prepare(survey: "Survey", installation: "Installation") -> None:
            project = survey.project
            wanted = dict(project.settings.packs)
            for name, versions in requests.items():
                old = wanted.get(name, Wanted())
                chosen = old.scope if kinds is None else kinds if len(kinds) < len(KINDS) else ()
                wanted[name] = Wanted(versions or old.version or ANY_VERSION, chosen)
            if not project.exists and not (packs and not frozen):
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
            for namespace in sorted(set(map(namespace_of, requests or unlocked))):
                survey.choose(namespace, registry)
            installation.prepare(wanted, () if frozen else requests, everything=frozen or not packs)

        options = Options(
            action="install",
            strategy=strategy_named(strategy),
            allow_downgrade=allow_downgrade,
            frozen=frozen,
            offline=offline,
            progress=progress,
        )
        return self._run(prepare, options, dry_run)

    def update(
        self,
        *names: str,
        strategy: str = "keep-local",
        dry_run: bool = False,
        allow_downgrade: bool = False,
        progress: Progress | None = None,
    ) -> Installed:
        """Moves these packs, or all, to the newest version in their range, and takes out what was revoked."""
        from mindpack.install.apply import Options

        def prepare(survey: "Survey", installation: "Installation") -> None:
            wanted = survey.project.settings.packs
            for name in map(check_name, names):
                if name not in wanted and name not in survey.followed():
                    raise NotFoundError(f"{name} is not in mindpack.toml.", f"Add it with: mindpack install {name}")
            installation.prepare(wanted, names or wanted, everything=not names)

        options = Options(
            action="update", strategy=strategy_named(strategy), allow_downgrade=allow_downgrade, progress=progress
        )
        return self._run(prepare, options, dry_run)

    def outdated(self) -> list[Outdated]:
        """The wanted packs that have a newer version, or whose locked one was yanked or revoked."""
        from mindpack.install.audit import find_outdated

        with self._survey() as survey:
            return find_outdated(survey)

    def audit(self) -> Audit:
        """Asks the registries about all that the mind and the lock hold. It raises if one cannot be asked."""
        from mindpack.hosts.sync import holding_revoked
        from mindpack.install.audit import run_audit

        with self._survey() as survey:
            return run_audit(survey, self._change(holding_revoked, dry_run=True, create=True))

    @contextmanager
    def _survey(self, *, required: bool = True) -> Iterator["Survey"]:
        from mindpack.install.resolver import Snapshot, Survey
        from mindpack.remote.client import Reach

        # A fresh clone has no mind yet, and a dry run reads without one.
        snapshot = self._change(Snapshot.take, dry_run=True, create=True)
        if required and not snapshot.project.exists:
            self.folder.require()
        with Reach(self.home, self.folder, snapshot.project.settings, self.clock) as reach:
            yield Survey(snapshot, reach)

    def _run(self, prepare: Callable[["Survey", "Installation"], None], options: "Options", dry_run: bool) -> Installed:
        for _ in range(_ATTEMPTS):
            is_new = not self.folder.exists()
            if done := self._attempt(prepare, options, dry_run):
                report, dropped = done
                report.dry_run = dry_run
                report.packs = [replace(pack, dry_run=dry_run) for pack in report.packs]
                report.removed = [replace(pack, dry_run=dry_run) for pack in report.removed]
                if is_new and not dry_run:
                    report.notes.append(f"There was no mind, so one was made at {self.path}")
                # The hosts' files may be behind the lock though the mind did not change, as on a fresh clone.
                report.notes += [] if dry_run else self._after_change(frozen=options.frozen, dropped=dropped)
                return report
        raise StoreError("Another program keeps changing this project.", "Nothing was written. Try again later.")

    def _attempt(
        self, prepare: Callable[["Survey", "Installation"], None], options: "Options", dry_run: bool
    ) -> tuple[Installed, list[str]] | None:
        """The report, and the packs that left the lock. None if the project changed while the network was in use."""
        from mindpack.install.apply import Installation
        from mindpack.install.resolver import Snapshot
        from mindpack.keyring.trust import TrustStore

        with self._survey(required=options.action == "update") as survey:
            installation = Installation(survey, self.folder, TrustStore(self.home, self.clock), options)
            prepare(survey, installation)

        def plan(transaction: Transaction) -> Installed | None:
            now = Snapshot.take(transaction)
            return installation.apply(transaction, now.project) if now.same_as(survey.snapshot) else None

        # The network is done with before the mind is locked.
        if options.strategy == "fail" and not dry_run and not self.folder.exists():
            # Two packs can conflict with each other, and a refusal must not leave a new mind behind.
            self._change(plan, dry_run=True, create=True)
        report = self._change(plan, dry_run=dry_run, create=True)
        return (report, installation.dropped) if report else None
