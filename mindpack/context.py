"""What every use case is given: a mind's folder, its user's home, a clock, and the one way to read or change it."""

import os
from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from msgspec import Struct

from mindpack.clock import Clock, timestamp
from mindpack.files import PathLike
from mindpack.keyring.home import find_home
from mindpack.store.folder import MindFolder

if TYPE_CHECKING:
    from mindpack.store.transaction import Transaction

T = TypeVar("T")


class Refresh(Struct, frozen=True):
    """How the hosts' files are to follow a change."""

    #: Files that the project commits lose revoked text, and are otherwise only reported.
    frozen: bool = False
    #: The packs that have just left the project.
    dropped: Collection[str] = ()


def random_id() -> str:
    return os.urandom(6).hex()


class Context:
    def __init__(
        self,
        folder: MindFolder,
        home: PathLike | None,
        clock: Clock,
        refresh: Callable[["Context", Refresh], list[str]],
        on_note: Callable[[str], None] | None,
        actor: str,
        session_id: str,
    ) -> None:
        self.folder, self.clock, self.actor, self.session_id = folder, clock, actor, session_id
        self._home, self._refresh, self._on_note = home, refresh, on_note
        self._shared: dict[Callable[..., Any], Any] = {}

    @cached_property
    def home(self) -> Path:
        return find_home(self._home)

    def shared(self, make: Callable[["Context"], T]) -> T:
        """The one `make(self)`, for what stays open between calls, such as the search index."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return cast(T, self._shared[make])

    def read(self, plan: Callable[["Transaction"], T], *, required: bool = True) -> T:
        """Runs `plan` on a steady view of the mind. It may run more than once. A mind that is not there is empty."""
        if required:
            self.folder.require()
        return self._transact(plan, write=False)

    def change(
        self,
        plan: Callable[["Transaction"], T],
        *,
        dry_run: bool = False,
        create: bool = False,
        refresh: Refresh | None = None,
    ) -> tuple[T, list[str]]:
        """Runs `plan` under the lock, and commits all that it did or nothing. It may run more than once.

        The hosts' files follow if an agent would now read something else, or if `refresh` is given. Returns the plan's
        result, and notes on what else it led to.
        """
        if dry_run:
            return self.read(plan, required=not create), []
        notes = []
        if create and not self.folder.exists():
            self.folder.create()
            notes.append(f"There was no mind, so one was made at {self.folder.path}")
        self.folder.require()

        def watched(transaction: "Transaction") -> tuple[T, bool]:
            return plan(transaction), transaction.workspace.changes_advice()

        result, advice_changed = self._transact(watched, write=True)
        if (refresh or advice_changed) and self.folder.settings.exists():
            notes += self._refresh(self, refresh or Refresh())
        if self._on_note:
            for note in notes:
                self._on_note(note)
        return result, notes

    def _transact(self, plan: Callable[["Transaction"], T], *, write: bool) -> T:
        # A recall that the index can answer needs none of this.
        from mindpack.store.transaction import Transaction, transact

        return transact(self.folder, lambda: Transaction(self.folder, timestamp(self.clock()), self._home), plan, write)
