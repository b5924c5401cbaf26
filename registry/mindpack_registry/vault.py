"""Secrets in the database, each wrapped for the online key: releases' keys, and those that count contributions."""

import msgspec
from sqlalchemy import Connection, delete, insert, select

from mindpack.errors import LicenseError
from mindpack.keyring.releases import grant_purpose
from mindpack.remote.protocol import RECEIVER_TARGET, Receiver
from mindpack.signing.envelope import unwrap, wrap
from mindpack_registry.keys import OnlineKeys
from mindpack_registry.registry import Write
from mindpack_registry.tables import secrets


def announce(change: Write) -> None:
    """Names the key that publishers wrap for in a TUF target, so that it has the registry's signature."""
    change.repository.put_target(RECEIVER_TARGET, msgspec.json.encode(Receiver(receiver_of(change))))


def receiver_of(change: Write) -> bytes:
    return change.repository.online_signer().receiving_key.public_key().public_bytes_raw()


def take_delivery(keys: OnlineKeys, payload_sha256: str, wrapped: bytes) -> bytes:
    """The key that came with a publish. A rotation may have come between, so each online key is tried."""
    for key in keys.receiving_keys().values():
        try:
            return unwrap(wrapped, key, grant_purpose(payload_sha256))
        except LicenseError:
            continue
    raise LicenseError(
        "The pack is licensed, and came without a key that this registry can open.",
        "Publish it with `mindpack publish`, on the installation that made it.",
    )


def put(change: Write, name: str, secret: bytes) -> None:
    receiver = receiver_of(change)
    change.connection.execute(delete(secrets).where(secrets.c.name == name))
    row = {"name": name, "receiver": receiver, "wrapped": wrap(secret, receiver, _purpose(name))}
    change.connection.execute(insert(secrets), row)


def get(connection: Connection, keys: OnlineKeys, name: str) -> bytes | None:
    """None if there is no such secret, or if this server lacks the online key that it was wrapped for."""
    row = connection.execute(select(secrets.c.receiver, secrets.c.wrapped).where(secrets.c.name == name)).first()
    key = keys.receiving_key(row.receiver) if row else None
    return unwrap(row.wrapped, key, _purpose(name)) if row and key else None


def follow_online_key(change: Write, keys: OnlineKeys) -> None:
    """Wraps every secret for the current key. One whose old key is missing stays as it is, in case that turns up."""
    announce(change)
    for name in change.connection.scalars(
        select(secrets.c.name).where(secrets.c.receiver != receiver_of(change))
    ).all():
        if secret := get(change.connection, keys, name):
            put(change, name, secret)


def _purpose(name: str) -> bytes:
    return f"mindpack registry secret {name}".encode()
