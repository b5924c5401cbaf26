"""Access tokens. The database holds only their digests."""

import hashlib
import re
import secrets
import time
from datetime import timedelta

import msgspec
from msgspec import Struct
from sqlalchemy import insert, select, update

from mindpack import names
from mindpack.clock import timestamp
from mindpack.errors import NotFoundError
from mindpack.remote.protocol import AuthenticationError
from mindpack_registry import limits
from mindpack_registry.registry import OPERATOR, Registry, Write
from mindpack_registry.tables import tokens

_TOKEN = re.compile(r"mpr_([0-9a-f]{10})_[0-9a-f]{64}")
_NEW_TOKEN_HINT = "Ask the registry's operator for a token, then run: mindpack login ALIAS"
_MOST_REMEMBERED = 10_000


class Token(Struct, frozen=True):
    """All that is known of a token but its secret."""

    id: str
    namespace: str | None
    label: str
    created: str
    expires: str
    revoked: bool = False


class Issued(Struct, frozen=True):
    token: str
    id: str
    namespace: str | None
    expires: str


KNOWN = select(*(tokens.c[name] for name in Token.__struct_fields__))


def digest(secret: str) -> str:
    # A secret has 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def issue(change: Write, namespace: str | None, *, days: int = limits.TOKEN_DAYS, label: str = "") -> Issued:
    """A token that reads everything, and writes to `namespace` if there is one."""
    if namespace is not None:
        names.check_namespace(namespace)
    known = Token(secrets.token_hex(5), namespace, label, change.time, timestamp(change.now + timedelta(days=days)))
    token = f"mpr_{known.id}_{secrets.token_hex(32)}"
    change.connection.execute(insert(tokens), msgspec.structs.asdict(known) | {"digest": digest(token)})
    change.log("token", known.id, f"{namespace or 'read-only'}, until {known.expires}")
    return Issued(token, known.id, namespace, known.expires)


def list_tokens(registry: Registry) -> list[Token]:
    with registry.database.read() as connection:
        return [Token(*row) for row in connection.execute(KNOWN.order_by(tokens.c.created, tokens.c.id))]


def revoke(registry: Registry, token_or_id: str) -> Token:
    text = token_or_id.strip().lower()
    token_id = whole[1] if (whole := _TOKEN.fullmatch(text)) else text
    with registry.change(OPERATOR) as change:
        change.connection.execute(update(tokens).where(tokens.c.id == token_id), {"revoked": True})
        row = change.connection.execute(KNOWN.where(tokens.c.id == token_id)).first()
        if row is None:
            raise NotFoundError(f"No token has the id {token_id[:14]!r}.", "List them with: mindpack-registry tokens")
        change.log("revoke-token", token_id)
    return Token(*row)


class Authenticator:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._remembered: dict[str, tuple[float, Token]] = {}

    def check(self, secret: str, *, fresh: bool = False) -> Token:
        """The live token that the secret stands for. Unless `fresh`, an answer from the last second will do."""
        until, token = self._remembered.get(secret, (0.0, None))
        if token is None or fresh or until < time.monotonic():
            token = self._look_up(secret)
            if len(self._remembered) > _MOST_REMEMBERED:
                self._remembered.clear()
            self._remembered[secret] = time.monotonic() + limits.TOKEN_CACHE_SECONDS, token
        return token

    def _look_up(self, secret: str) -> Token:
        with self._registry.database.read() as connection:
            row = connection.execute(KNOWN.where(tokens.c.digest == digest(secret))).first()
        if row is None:
            raise AuthenticationError("This registry does not know that token.", _NEW_TOKEN_HINT)
        return check_live(Token(*row), timestamp(self._registry.clock()))


def check_live(token: Token, now: str) -> Token:
    if token.revoked:
        raise AuthenticationError(f"The token {token.id} was revoked.", _NEW_TOKEN_HINT)
    if token.expires <= now:
        raise AuthenticationError(f"The token {token.id} expired on {token.expires[:10]}.", _NEW_TOKEN_HINT)
    return token


def token_needed() -> AuthenticationError:
    return AuthenticationError("This needs a token.", _NEW_TOKEN_HINT)
