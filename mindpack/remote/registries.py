"""Adding registries, logging in and searching. These belong to a user; `mind` only says which project they are in."""

from contextlib import closing, nullcontext
from typing import TYPE_CHECKING

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from mindpack.errors import MindpackError, NotFoundError, TrustError, UsageError
from mindpack.files import PathLike, locked, touching, write_atomically
from mindpack.keyring.home import find_home
from mindpack.names import namespace_of, parse_fingerprint
from mindpack.project.settings import (
    RegistryEntry,
    RemoteRegistry,
    check_alias,
    edit_settings,
    load_settings,
    read_settings,
)
from mindpack.remote import protocol
from mindpack.remote.accounts import clean_token, token_in_environment
from mindpack.remote.catalog import Catalog
from mindpack.remote.client import RegistryClient, open_connection
from mindpack.remote.protocol import AuthenticationError
from mindpack.remote.root import first_root
from mindpack.remote.urls import base_url
from mindpack.store.folder import PROJECT_FILE, MindFolder

if TYPE_CHECKING:
    pass


class KnownRegistry(Struct, frozen=True):
    alias: str
    url: str
    root: str
    #: Whether the user added it on this machine, and whether mindpack.toml names it.
    own: bool
    in_project: bool
    logged_in: bool


class AddedRegistry(Struct, frozen=True):
    alias: str
    url: str
    root: str
    #: False if it wants a token before it shows its root. The root is then checked at the login, and at first use.
    verified: bool
    notes: list[str] = field(default_factory=list)


class LoggedIn(Struct, frozen=True):
    url: str
    #: The namespace that the token publishes to, or None if it only reads.
    namespace: str | None
    expires: str | None


class FoundPack(Struct, frozen=True):
    registry: str
    name: str
    version: str
    description: str
    counts: dict[str, int]
    published: str


class Search(Struct, frozen=True):
    results: list[FoundPack]
    #: Whether a registry has more than `limit`.
    more: bool
    notes: list[str]


def client_for(mind: PathLike | None, home: PathLike | None) -> "RegistryClient":
    return RegistryClient(find_home(home), MindFolder.find(mind))


def add_registry(
    alias: str, url: str, root: str, *, mind: PathLike | None = None, home: PathLike | None = None
) -> AddedRegistry:
    """Checks a registry's root against its fingerprint, and remembers it for the user and in the project, if any."""
    registry, client = (
        RemoteRegistry(check_alias(alias), base_url(url), parse_fingerprint(root)),
        client_for(mind, home),
    )
    if (client.project.get(alias) or registry).root != registry.root:
        raise TrustError(
            f"{PROJECT_FILE} has a registry called {alias!r} with another root.",
            f"Check the fingerprint. Or choose another alias, or first run: mindpack registry remove {alias}",
        )
    # No token is shown to a registry that doesn't ask for one.
    tokens = dict.fromkeys([None, client.token(registry), token_in_environment(registry.url)])
    verified = private = False
    for token in tokens:
        try:
            with closing(client.open(registry, token)) as connection:
                verified = bool(first_root(registry, connection))
                break
        except AuthenticationError:
            private = True
    with client.accounts.editing() as book:
        book.registries = [*(other for other in book.registries if other.alias != alias), registry]
        book.private = book.private | {registry.url} if private else book.private - {registry.url}
        book.forget_unused(client.own[alias].url if alias in client.own else "")
    notes = []
    if not verified:
        refused = "It refused the token that you have" if len(tokens) > 1 else "It is private"
        notes.append(f"{refused}, so its root will be checked when you log in: mindpack login {alias}")
    elif _write_source(MindFolder.find(mind), alias, RegistryEntry(registry.url, registry.root)):
        notes.append(f"It is in {PROJECT_FILE} too.")
    return AddedRegistry(alias, registry.url, registry.root, verified, notes)


def _write_source(folder: MindFolder, alias: str, source: "RegistryEntry | None") -> bool:
    """Sets or deletes an entry of mindpack.toml, which keeps its namespaces. Outside a project, does nothing."""
    path = folder.settings
    if not (path.exists() or folder.exists()):
        return False
    with locked(folder.lock) if folder.exists() else nullcontext(), touching(path, "read"):
        data = path.read_bytes() if path.exists() else b""
        if source and (old := read_settings(data, path).registries.get(alias)):
            source = replace(source, namespaces=old.namespaces)
        edited = edit_settings(data, path, registries={alias: source})
        if edited != data:
            write_atomically(path, edited)
    return edited != data


def list_registries(*, mind: PathLike | None = None, home: PathLike | None = None) -> list[KnownRegistry]:
    """The registries that the user added, and those that the project names."""
    client = client_for(mind, home)
    own, project, tokens = list(client.own.values()), list(client.project.values()), client.accounts.read().tokens
    return [
        KnownRegistry(**asdict(one), own=one in own, in_project=one in project, logged_in=one.url in tokens)
        for one in sorted({*own, *project}, key=lambda one: (one.alias, one.url))
    ]


def remove_registry(alias: str, *, mind: PathLike | None = None, home: PathLike | None = None) -> KnownRegistry:
    """Forgets a registry and its tokens. What this machine has seen of it stays pinned."""
    client, folder = client_for(mind, home), MindFolder.find(mind)
    registry, settings = client.named(alias), load_settings(folder)
    namespaces = settings.registries[alias].namespaces if alias in settings.registries else ()
    if using := [name for name in settings.packs if namespace_of(name) in namespaces]:
        raise UsageError(f"This project takes packs from {alias}.", f"First remove: {', '.join(using)}")
    in_project = _write_source(folder, alias, None)
    with client.accounts.editing() as book:
        logged_in = registry.url in book.tokens
        book.registries = [other for other in book.registries if other.alias != alias]
        book.forget_unused(registry.url)
    return KnownRegistry(**asdict(registry), own=alias in client.own, in_project=in_project, logged_in=logged_in)


def reset_registry(alias: str, *, mind: PathLike | None = None, home: PathLike | None = None) -> str:
    """Forgets the metadata and versions that this machine has seen there. Locks keep their pins. Returns the URL."""
    client = client_for(mind, home)
    registry = client.named(alias)
    Catalog(client.home, registry).reset()
    return registry.url


def registry_url(registry: str, *, mind: PathLike | None = None, home: PathLike | None = None) -> str:
    """Where `login` would send a token for this alias or URL."""
    return base_url(registry) if "://" in registry else client_for(mind, home).named(registry).url


def login(registry: str, token: str, *, mind: PathLike | None = None, home: PathLike | None = None) -> LoggedIn:
    """Checks a token with a registry, given by its alias or URL, and stores it for that URL alone."""
    client, url, token = client_for(mind, home), registry_url(registry, mind=mind, home=home), clean_token(token)
    hint = "Check that you copied all of it, or ask its operator for a new one."
    known = [one for one in (*client.own.values(), *client.project.values()) if one.url == url]
    with closing(open_connection(url, token, hint)) as connection:
        if known:
            first_root(known[0] if "://" in registry else client.named(registry), connection)
        try:
            identity = connection.call("GET", protocol.WHOAMI_PATH, protocol.Identity)
            result = LoggedIn(url, identity.namespace, identity.expires)
        except NotFoundError:
            if not known:
                raise
            # A mirror behind a gate has no API, and has just shown that the token reads.
            result = LoggedIn(url, None, None)
    with client.accounts.editing() as book:
        tokens = book.tokens.setdefault(url, {})
        tokens.pop(result.namespace or "", None)
        tokens[result.namespace or ""] = token
    return result


def logout(registry: str, *, mind: PathLike | None = None, home: PathLike | None = None) -> str:
    """Deletes the tokens for a registry from this machine. Returns its URL."""
    url = registry_url(registry, mind=mind, home=home)
    with client_for(mind, home).accounts.editing() as book:
        if book.tokens.pop(url, None) is None:
            raise NotFoundError(f"You are not logged in to {url}.", "See: mindpack registry list")
    return url


def search_packs(
    text: str = "",
    *,
    registry: str | None = None,
    limit: int = 20,
    mind: PathLike | None = None,
    home: PathLike | None = None,
) -> Search:
    """Asks one registry, or every known one. The answers are not signed: an install checks for itself."""
    if not 1 <= limit <= protocol.SEARCH_LIMIT:
        raise UsageError(f"The limit is {limit}.", f"Give one from 1 to {protocol.SEARCH_LIMIT}.")
    answers, failures = {}, []
    with client_for(mind, home) as client:
        for one in client.all() if registry is None and client.all() else [client.named(registry)]:
            try:
                query = {"q": text, "limit": limit}
                answers[one] = client.connect(one).call(
                    "GET", protocol.SEARCH_PATH, protocol.SearchResults, params=query
                )
            except MindpackError as error:
                failures.append(error)
    if not answers:
        raise failures[0]
    results = [FoundPack(one.alias, **asdict(hit)) for one, answer in answers.items() for hit in answer.results[:limit]]
    return Search(results, any(answer.more for answer in answers.values()), [error.message for error in failures])
