"""Signed-in browsers. Each has a secret of its own, which only reads, and ends at sign-out or with its token."""

import secrets

from sqlalchemy import delete, insert, select

from mindpack.clock import timestamp
from mindpack.remote.protocol import AuthenticationError
from mindpack_registry import limits, tables
from mindpack_registry.registry import Registry
from mindpack_registry.tables import sessions
from mindpack_registry.tokens import KNOWN, Token, check_live, digest


def begin(registry: Registry, token: Token) -> str:
    """Returns the secret for the browser's cookie."""
    secret, now = secrets.token_hex(32), registry.clock()
    own = select(sessions.c.digest).where(sessions.c.token == token.id)
    oldest = own.order_by(sessions.c.expires.desc()).offset(limits.SESSIONS_A_TOKEN - 1)
    row = {"digest": digest(secret), "token": token.id, "expires": timestamp(now + limits.SESSION_LIFE)}
    with registry.database.write() as connection:
        connection.execute(
            delete(sessions).where((sessions.c.expires <= timestamp(now)) | sessions.c.digest.in_(oldest))
        )
        connection.execute(insert(sessions), row)
    return secret


def check(registry: Registry, secret: str) -> Token:
    """The session's token. No answer is remembered, so a sign-out holds at once in every worker."""
    now = timestamp(registry.clock())
    wanted = KNOWN.join_from(tables.tokens, sessions, sessions.c.token == tables.tokens.c.id)
    with registry.database.read() as connection:
        row = connection.execute(wanted.where(sessions.c.digest == digest(secret), sessions.c.expires > now)).first()
    if row is None:
        raise AuthenticationError("This browser is no longer signed in.", "Sign in again.")
    return check_live(Token(*row), now)


def end(registry: Registry, secret: str) -> None:
    """Anyone may ask, so a secret that is not known never takes the write lock."""
    this = sessions.c.digest == digest(secret)
    with registry.database.read() as connection:
        known = connection.scalar(select(sessions.c.token).where(this))
    if known:
        with registry.database.write() as connection:
            connection.execute(delete(sessions).where(this))
