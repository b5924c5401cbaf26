"""From an alias or a namespace to a registry, and from there to a connection that carries the right token."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from mindpack.clock import Clock, system_clock
from mindpack.errors import InputError, NotFoundError, UsageError
from mindpack.files import touching
from mindpack.project.settings import Settings, read_settings
from mindpack.remote.accounts import TOKEN_VARIABLE, URL_VARIABLE, Accounts, Registry
from mindpack.remote.protocol import parse_fingerprint
from mindpack.remote.urls import base_url, origin_of
from mindpack.store.folder import PROJECT_FILE, MindFolder

if TYPE_CHECKING:
    from mindpack.licensing.entitlements import Entitlements
    from mindpack.remote.connection import Connection

ADD_HINT = "Add one with: mindpack registry add ALIAS URL --root FINGERPRINT"


def project_path(folder: MindFolder, name: str) -> Path:
    """A clone can hold links, and one must not lead a write to some other file of the user's."""
    folder.check_links()
    path = folder.project / name
    if Path(os.path.realpath(path)).name != name:
        raise InputError(f"{path} is a link to a file of another name.", "Put the file itself in its place.")
    return path


def project_settings(folder: MindFolder) -> Settings:
    path = project_path(folder, PROJECT_FILE)
    with touching(path, "read"):
        return read_settings(path.read_bytes() if path.exists() else b"", path)


class Reach:
    """The registries that the user and the project know. As a context, it closes the connections that it opened."""

    def __init__(
        self, home: Path, folder: MindFolder, settings: Settings | None = None, clock: Clock = system_clock
    ) -> None:
        self.home, self.clock = home, clock
        self.accounts = Accounts(home)
        self.own = {registry.alias: registry for registry in self.accounts.read().registries}
        self.project: dict[str, Registry] = {}
        for alias, source in (settings or project_settings(folder)).registries.items():
            try:
                self.project[alias] = Registry(alias, base_url(source.url), parse_fingerprint(source.root))
            except UsageError as error:
                where = f"{folder.project / PROJECT_FILE}, registry {alias!r}"
                raise InputError(f"{where}: {error.message}", error.hint) from None
        #: The URL of the registry that the user named in this command.
        self._named: str | None = None
        self._connections: dict[tuple[str, str | None], Connection] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for connection in self._connections.values():
            connection.close()

    def all(self) -> list[Registry]:
        """One for each root, the project's first."""
        return distinct([*self.project.values(), *self.own.values()])

    def named(self, alias: str | None) -> Registry:
        """The user's registry of that alias, else the project's. With no alias, the only one that there is."""
        known = self.project | self.own
        if alias is None:
            return only(distinct([*self.own.values(), *self.project.values()]), "Which registry?")
        if alias not in known:
            have = f"You have: {', '.join(sorted(known))}. " if known else ""
            raise NotFoundError(f"There is no registry called {alias!r}.", have + ADD_HINT)
        self._named = known[alias].url
        return known[alias]

    def connect(self, registry: Registry, *, namespace: str | None = None) -> "Connection":
        """`namespace` is for a write."""
        return self.connect_with(registry, self.token(registry, namespace))

    def connect_with(self, registry: Registry, token: str | None, also: str = "") -> "Connection":
        key = registry.url, token
        if key not in self._connections:
            self._connections[key] = self.open(registry, token, also)
        return self._connections[key]

    def connect_to_files(self, registry: Registry) -> "Connection":
        """For metadata and packs, where a licence can stand in for a token."""
        also = " For a licensed pack, activate a licence instead: see `mindpack license request`."
        return self.connect_with(registry, self.token(registry) or self.entitlements.pass_for(registry), also)

    @cached_property
    def entitlements(self) -> "Entitlements":
        from mindpack.licensing.entitlements import Entitlements

        return Entitlements(self)

    def licensing(self, namespace: str) -> Registry | None:
        """The registry that a licence names for the namespace, under the alias that it has here, or a free one."""
        licenses = self.entitlements.online(namespace)
        if not licenses:
            return None
        home = self.entitlements.registry_of(min(licenses, key=lambda one: one.state(self.clock()) != "active"))
        alias = f"{home.alias[:50]}-{home.root[-8:]}" if home.alias in self.project | self.own else home.alias
        return next((one for one in self.all() if one.root == home.root), Registry(alias, home.url, home.root))

    def token(self, registry: Registry, namespace: str | None = None) -> str | None:
        return self.accounts.token_for(registry.url, namespace=namespace, named=registry.url == self._named)

    def open(self, registry: Registry, token: str | None, also: str = "") -> "Connection":
        """A connection for the caller to close. `also` is said after the hint on how to log in."""
        from mindpack.remote.connection import Connection

        return Connection(registry.url, token, login_hint=self.login_hint(registry) + also)

    def login_hint(self, registry: Registry) -> str:
        alias = registry.alias
        name = alias if (self.project | self.own).get(alias) == registry else registry.url
        return (
            f"Get a token from its operator, and run `mindpack login {name}`. "
            f"Or set {TOKEN_VARIABLE}, with {URL_VARIABLE}={origin_of(registry.url)} to say where it may go."
        )


def distinct(registries: Iterable[Registry]) -> list[Registry]:
    first: dict[str, Registry] = {}
    for registry in registries:
        first.setdefault(registry.root, registry)
    return list(first.values())


def only(registries: list[Registry], question: str) -> Registry:
    if not registries:
        raise NotFoundError("No registry is known here.", ADD_HINT)
    if len(registries) > 1:
        aliases = ", ".join(sorted(registry.alias for registry in registries))
        raise UsageError(f"{question} There are several: {aliases}.", "Name it with --registry ALIAS.")
    return registries[0]
