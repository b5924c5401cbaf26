"""The registries that the user chose on this machine, and the tokens for them. A project's files have no say here."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct, field

from mindpack.errors import UsageError
from mindpack.files import decode_state, locked, read_bytes, write_atomically
from mindpack.project.settings import RemoteRegistry
from mindpack.remote.urls import origin_of

TOKEN_VARIABLE = "MINDPACK_TOKEN"
URL_VARIABLE = "MINDPACK_REGISTRY_URL"


class Book(Struct):
    registries: list[RemoteRegistry] = field(default_factory=list)
    #: The URLs that asked for a token when they were added.
    private: set[str] = field(default_factory=set)
    #: By URL, then by the namespace that the token publishes to, or "" if it only reads. The latest comes last.
    tokens: dict[str, dict[str, str]] = field(default_factory=dict)

    def forget_unused(self, url: str) -> None:
        """Drops the tokens for a URL that no alias has any more."""
        if all(registry.url != url for registry in self.registries):
            self.tokens.pop(url, None)
            self.private.discard(url)


def clean_token(text: str, where: str = "The token") -> str:
    token = text.strip("\ufeff \t\r\n")
    if not re.fullmatch(r"[!-~]{1,4096}", token):
        raise UsageError(
            f"{where} is empty, or holds more than one word.",
            "Give just the value that `mindpack-registry token NAMESPACE` printed.",
        )
    return token


def token_in_environment(url: str) -> str | None:
    """MINDPACK_TOKEN, unless MINDPACK_REGISTRY_URL says that it is for another origin."""
    token = os.environ.get(TOKEN_VARIABLE)
    return clean_token(token, TOKEN_VARIABLE) if token and _origin_in_environment() in (None, origin_of(url)) else None


def _origin_in_environment() -> str | None:
    url = os.environ.get(URL_VARIABLE, "").strip()
    try:
        return origin_of(url) if url else None
    except UsageError as error:
        raise UsageError(f"{URL_VARIABLE}: {error.message}", error.hint) from None


class Accounts:
    def __init__(self, home: Path) -> None:
        self.path = home / "registries.json"
        self._lock = home / "lock"

    def read(self) -> Book:
        data = read_bytes(self.path) if self.path.exists() else b"{}"
        return decode_state(data, Book, self.path, "Delete it, then add your registries and log in again.")

    @contextmanager
    def editing(self) -> Iterator[Book]:
        with locked(self._lock):
            book = self.read()
            yield book
            write_atomically(self.path, msgspec.json.format(msgspec.json.encode(book)) + b"\n", private=True)

    def token_for(self, url: str, *, namespace: str | None = None, named: bool = False) -> str | None:
        """The token that may go to this URL. `namespace` is for a write. `named` says that the user typed its alias.

        MINDPACK_TOKEN does not say which registry it is for. It goes where MINDPACK_REGISTRY_URL points or, failing
        that, to a registry of the user's own that no other could be mistaken for.
        """
        book = self.read()
        stored = book.tokens.get(url, {})
        chosen = bool(stored) or any(registry.url == url for registry in book.registries)
        meant = namespace is not None or (url in book.private and (named or len(book.private) == 1))
        if (_origin_in_environment() or (chosen and meant)) and (token := token_in_environment(url)):
            return token
        return stored.get(namespace or "") or next(reversed(stored.values()), None)
