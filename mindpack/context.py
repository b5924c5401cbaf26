"""What every use case is given: a mind's folder, its user's home, a clock, and the one way to read or change it."""

import os
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

from msgspec import Struct

from mindpack.clock import Clock, timestamp
from mindpack.errors import MindpackError
from mindpack.files import PathLike
from mindpack.keyring.home import find_home
from mindpack.store.folder import MindFolder

if TYPE_CHECKING:
    from mindpack.store.transaction import Transaction

T = TypeVar("T")


class Refresh(Struct, frozen=True, kw_only=True):
    """How the project's files and the hosts' are to follow a change."""

    #: Targets to add to the project's.
    targets: tuple[str, ...] = ()
    #: Committed files lose revoked text, and are otherwise only reported.
    frozen: bool = False


class Team(Protocol):
    """Keeps a mind, its project's files and the hosts' files in step."""

    def catch_up(self, context: "Context") -> None:
        """Brings the mind in step with the checkout."""

    def follow(self, context: "Context", transaction: "Transaction", how: Refresh) -> list[str]:
        """Has the commit write what the transaction's change means for the other files. Returns notes."""


def random_id() -> str:
    return os.urandom(6).hex()


class Context:
    def __init__(
        self,
        folder: MindFolder,
        home: PathLike | None,
        clock: Clock,
        team: Callable[[], Team] | None,
        on_note: Callable[[str], None] | None,
        actor: str,
        session_id: str,
    ) -> None:
        self.folder, self.clock, self.actor, self.session_id = folder, clock, actor, session_id
        self._home, self._team, self._on_note = home, team, on_note
        self._shared: dict[Callable[..., Any], Any] = {}

    @cached_property
    def home(self) -> Path:
        return find_home(self._home)

    def shared(self, make: Callable[["Context"], T]) -> T:
        """The one `make(self)`, for what stays open between calls, such as the search index."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return cast(T, self._shared[make])

    def alone(self, folder: MindFolder | None = None) -> "Context":
        """The same, or that of another mind, with no project to follow or to be followed."""
        other = copy(self)
        other._team, other._on_note, other._shared, other.folder = None, None, {}, folder or self.folder
        return other

    def catch_up(self) -> None:
        """After a pull or a switch of branch. If the project's files cannot be read, the mind serves as it is."""
        if self._team and self.folder.is_behind_checkout():
            with suppress(MindpackError):
                self._team().catch_up(self)

    def read(self, plan: Callable[["Transaction"], T], *, required: bool = True) -> T:
        """Runs `plan` on a steady view of the mind. It may run more than once. A mind that is not there is empty."""
        self.catch_up()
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

        The project's files and the hosts' follow in the same commit, if an agent would now read something else or if
        `refresh` is given. Returns the plan's result, and notes on what else it led to.
        """
        if dry_run:
            return self.read(plan, required=not create), []
        was_there = self.folder.exists()
        self.catch_up()
        if create and not self.folder.exists():
            self.folder.create()
        self.folder.require()

        def whole(transaction: "Transaction") -> tuple[T, list[str]]:
            result = plan(transaction)
            in_project = bool(refresh and refresh.targets) or self.folder.settings.exists()
            if self._team and in_project and (refresh or transaction.workspace.changes_advice()):
                return result, self._team().follow(self, transaction, refresh or Refresh())
            return result, []

        result, notes = self._transact(whole, write=True)
        if not was_there:
            notes.insert(0, f"There was no mind, so one was made at {self.folder.path}")
        for note in notes:
            self.note(note)
        return result, notes

    def note(self, text: str) -> None:
        """Tells the user something beside a call's result."""
        if self._on_note:
            self._on_note(text)

    def _transact(self, plan: Callable[["Transaction"], T], *, write: bool) -> T:
        # A recall that the index can answer needs none of this.
        from mindpack.store.transaction import Transaction, transact

        return transact(self.folder, lambda: Transaction(self.folder, timestamp(self.clock()), self._home), plan, write)
