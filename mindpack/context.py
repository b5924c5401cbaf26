"""What every family of a mind's methods starts from."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from mindpack.clock import Clock, system_clock, timestamp
from mindpack.files import PathLike
from mindpack.keyring.home import find_home
from mindpack.records.kinds import Knowledge
from mindpack.store.folder import PROJECT_FILE, MindFolder

if TYPE_CHECKING:
    from mindpack.store.transaction import Transaction

T = TypeVar("T")


class MindBase:
    """A mind's folder and its user's home. Each call sees what other programs have written up to then."""

    def __init__(self, path: PathLike | None = None, *, home: PathLike | None = None, clock: Clock = system_clock):
        self.folder = MindFolder.find(path)
        self.clock = clock
        self._home = home

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.path)!r})"

    @property
    def path(self) -> Path:
        return self.folder.path

    @property
    def home(self) -> Path:
        return find_home(self._home)

    def _read(self, plan: Callable[["Transaction"], T]) -> T:
        """Runs `plan` on a steady view of the mind. It may run more than once."""
        self.folder.require()
        return self._transact(plan, write=False)

    def _change(self, plan: Callable[["Transaction"], T], *, dry_run: bool = False, create: bool = False) -> T:
        """Runs `plan` under the lock, and commits all that it did or nothing. It may run more than once."""
        if not create:
            self.folder.require()
        elif not dry_run and not self.folder.exists():
            self.folder.create()
        return self._transact(plan, write=not dry_run)

    def _after_change(self, *, frozen: bool = False, dropped: Collection[str] = ()) -> list[str]:
        """Brings the project's sync targets up to date with a committed change, and returns notes for the user.

        `dropped` are the packs that have left the project.
        """
        if not (self.folder.project / PROJECT_FILE).exists():
            return []
        from mindpack.hosts.sync import refresh

        return refresh(self, frozen=frozen, dropped=dropped)

    def _transact(self, plan: Callable[["Transaction"], T], *, write: bool) -> T:
        # A recall that the index can answer needs none of this.
        from mindpack.store.transaction import Transaction, transact

        def begin() -> Transaction:
            return Transaction(self.folder, timestamp(self.clock()), self._reopen)

        return transact(self.folder, begin, plan, write)

    def _reopen(self, data: bytes) -> Knowledge:
        from mindpack.keyring.releases import ReleaseKeys
        from mindpack.pack.opening import Signed
        from mindpack.records.columns import knowledge_of

        return knowledge_of(Signed(data).read_tables(ReleaseKeys(self.home).unlock))
