"""From an alias or a namespace to a registry, and from there to a connection that carries the right token."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Self

from mindpack.clock import Clock, system_clock
from mindpack.errors import InputError, NotFoundError, UsageError
from mindpack.names import parse_fingerprint
from mindpack.project.settings import RemoteRegistry, Settings, load_settings
from mindpack.remote.accounts import TOKEN_VARIABLE, URL_VARIABLE, Accounts
from mindpack.remote.urls import base_url, origin_of
from mindpack.store.folder import MindFolder

if TYPE_CHECKING:
    from mindpack.remote.connection import Connection


ADD_HINT = "Add one with: mindpack registry add ALIAS URL --root FINGERPRINT"


class RegistryClient:
    """The registries that the user and the project know. As a context, it closes the connections that it opened."""

    def __init__(
        self, home: Path, folder: MindFolder, settings: Settings | None = None, clock: Clock = system_clock
    ) -> None:
        self.home, self.clock = home, clock
        self.accounts = Accounts(home)
        self.own = {registry.alias: registry for registry in self.accounts.read().registries}
        self.project: dict[str, RemoteRegistry] = {}
        for alias, source in (settings or load_settings(folder)).registries.items():
            try:
                self.project[alias] = RemoteRegistry(alias, base_url(source.url), parse_fingerprint(source.root))
            except UsageError as error:
                where = f"{folder.settings}, registry {alias!r}"
                raise InputError(f"{where}: {error.message}", error.hint) from None
        #: The URL of the registry that the user named in this command.
        self._named: str | None = None
        self._connections: dict[tuple[str, str | None], Connection] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for connection in self._connections.values():
            connection.close()

    def all(self) -> list[RemoteRegistry]:
        """One for each root, the project's first."""
        return distinct([*self.project.values(), *self.own.values()])

    def named(self, alias: str | None) -> RemoteRegistry:
        """The user's registry of that alias, else the project's. With no alias, the only one that there is."""
        known = self.project | self.own
        if alias is None:
            return only(distinct([*self.own.values(), *self.project.values()]), "Which registry?")
        if alias not in known:
            have = f"You have: {', '.join(sorted(known))}. " if known else ""
            raise NotFoundError(f"There is no registry called {alias!r}.", have + ADD_HINT)
        self._named = known[alias].url
        return known[alias]

    def connect(self, registry: RemoteRegistry, *, namespace: str | None = None) -> "Connection":
        """`namespace` is for a write."""
        return self.connect_with(registry, self.token(registry, namespace))

    def connect_with(self, registry: RemoteRegistry, token: str | None, also: str = "") -> "Connection":
        key = registry.url, token
        if key not in self._connections:
            self._connections[key] = self.open(registry, token, also)
        return self._connections[key]

    def token(self, registry: RemoteRegistry, namespace: str | None = None) -> str | None:
        return self.accounts.token_for(registry.url, namespace=namespace, named=registry.url == self._named)

    def open(self, registry: RemoteRegistry, token: str | None, also: str = "") -> "Connection":
        """A connection for the caller to close. `also` is said after the hint on how to log in."""
        return open_connection(registry.url, token, self.login_hint(registry) + also)

    def login_hint(self, registry: RemoteRegistry) -> str:
        alias = registry.alias
        name = alias if (self.project | self.own).get(alias) == registry else registry.url
        return (
            f"Get a token from its operator, and run `mindpack login {name}`. "
            f"Or set {TOKEN_VARIABLE}, with {URL_VARIABLE}={origin_of(registry.url)} to say where it may go."
        )


def open_connection(url: str, token: str | None, login_hint: str) -> "Connection":
    # httpx is slow to load, and an install from the cache needs none of it.
    from mindpack.remote.connection import Connection

    return Connection(url, token, login_hint=login_hint)


def distinct(registries: Iterable[RemoteRegistry]) -> list[RemoteRegistry]:
    first: dict[str, RemoteRegistry] = {}
    for registry in registries:
        first.setdefault(registry.root, registry)
    return list(first.values())


def only(registries: list[RemoteRegistry], question: str) -> RemoteRegistry:
    if not registries:
        raise NotFoundError("No registry is known here.", ADD_HINT)
    if len(registries) > 1:
        aliases = ", ".join(sorted(registry.alias for registry in registries))
        raise UsageError(f"{question} There are several: {aliases}.", "Name it with --registry ALIAS.")
    return registries[0]
