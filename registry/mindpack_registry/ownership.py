"""Which key speaks for a namespace: binding, succession, the operator's reset, and revocation."""

from sqlalchemy import Connection, insert, select, update

from mindpack import names
from mindpack.errors import InputError, NotFoundError, ScreeningError, TrustError
from mindpack.remote.protocol import Changed, Revocation, Statement, Succession, open_statement, sign_statement
from mindpack.screen.scan import scan
from mindpack.signing.keys import PublicKey, SigningKey
from mindpack_registry import catalog
from mindpack_registry.catalog import KEY_REVOCATION, SUCCESSION, VERSION_REVOCATION, Stored
from mindpack_registry.registry import OPERATOR, Actor, Registry, Write
from mindpack_registry.tables import namespaces, packs, releases, statements


def check_publisher(connection: Connection, name: str, key: PublicKey) -> None:
    """Raises unless the key is the namespace's, or the namespace is new."""
    namespace = names.namespace_of(name)
    _check_not_revoked(connection, namespace, key)
    bound = catalog.namespace_key(connection, namespace)
    if bound not in (None, key.line):
        raise TrustError(
            f"The namespace '{namespace}' belongs to the key {PublicKey.parse(bound or '').fingerprint},"
            f" but this is signed by {key.fingerprint}.",
            f"Sign with that key, or have it name yours as its successor. If it is lost, {_reset_hint(namespace)}",
        )


def speaks_for(connection: Connection, namespace: str, key: PublicKey) -> bool:
    """Whether the key is the namespace's or has handed it on to that one, and is not revoked."""
    bound, line = catalog.namespace_key(connection, namespace), key.line
    handed = select(statements.c.signer, statements.c.subject).filter_by(namespace=namespace, kind=SUCCESSION)
    if line != bound:
        for old, new in connection.execute(handed.order_by(statements.c.id)).all():
            line = new if old == line else line
    return line == bound and not _is_recorded(connection, namespace, KEY_REVOCATION, key.line)


def bind_if_new(change: Write, namespace: str, key: PublicKey) -> None:
    if catalog.namespace_key(change.connection, namespace) is None:
        change.connection.execute(insert(namespaces), {"name": namespace, "key": key.line})
        change.log("bind", namespace, key.fingerprint)


def hand_on(registry: Registry, actor: Actor, namespace: str, statement: Statement) -> Changed:
    actor.check_may_write(namespace)
    claim, signer = open_statement(statement, Succession)
    _check_about(namespace, claim)
    successor = PublicKey.parse(claim.successor)
    with registry.change(actor) as change:
        connection = change.connection
        bound = _bound_key(connection, namespace)
        if bound == successor.line and _is_recorded(connection, namespace, SUCCESSION, successor.line, signer.line):
            return Changed()
        check_publisher(connection, namespace, signer)
        _check_not_revoked(connection, namespace, successor)
        if successor == signer or _is_recorded(connection, namespace, SUCCESSION, signer=successor.line):
            raise InputError(f"{successor.fingerprint} has been the key of '{namespace}' already.", "Name a new key.")
        _record(change, namespace, SUCCESSION, successor.line, signer, statement)
        _set_key(change, namespace, successor)
        change.log("succession", namespace, f"{signer.fingerprint} to {successor.fingerprint}")
    return Changed()


def reset_key(registry: Registry, namespace: str, key: PublicKey) -> None:
    """The operator's word alone. No statement leads to the new key, so each client asks its user."""
    names.check_namespace(namespace)
    with registry.change(OPERATOR) as change:
        _check_not_revoked(change.connection, namespace, key)
        bind_if_new(change, namespace, key)
        _set_key(change, namespace, key)
        change.log("reset-key", namespace, key.fingerprint)


def revoke(registry: Registry, actor: Actor, namespace: str, statement: Statement) -> Changed:
    """Takes a revocation from the root, the namespace's key, or the key that signed what it withdraws."""
    actor.check_may_write(namespace)
    claim, signer = open_statement(statement, Revocation)
    _check_about(namespace, claim)
    check_reason(claim.reason)
    with registry.change(actor) as change:
        connection = change.connection
        covered, author = _covered(connection, claim)
        kind, subject = (KEY_REVOCATION, author) if claim.key else (VERSION_REVOCATION, claim.name)
        result = Changed([release.label for release in covered])
        if _repeats(connection, namespace, kind, subject, signer, claim):
            return result
        if signer not in change.repository.root_keys:
            _check_not_revoked(connection, namespace, signer)
            if signer.line != author:
                check_publisher(connection, namespace, signer)
        _record(change, namespace, kind, subject, signer, statement)
        for release in covered:
            this = update(releases).where(releases.c.pack == release.pack, releases.c.normal == release.normal)
            connection.execute(this, {"revoked": claim.reason})
        if claim.key:
            catalog.reindex_namespace(change, namespace)
        else:
            catalog.reindex(change, claim.name)
        what = f"{namespace} {PublicKey.parse(author).fingerprint}" if claim.key else covered[0].label
        change.log("revoke-key" if claim.key else "revoke", what, f"{claim.reason} (signed by {signer.fingerprint})")
    return result


def sign_revocations_again(change: Write, old_root: PublicKey, new_root: SigningKey) -> None:
    """Clients know only the current root key, so what the old one revoked would count as a mere yank."""
    by_root = select(statements).where(statements.c.signer == old_root.line, statements.c.kind != SUCCESSION)
    rows = change.connection.execute(by_root).all()
    for row in rows:
        claim, _ = open_statement(Statement(row.payload, row.signature), Revocation)
        _record(change, row.namespace, row.kind, row.subject, new_root.public, sign_statement(claim, new_root))
    for namespace in {row.namespace for row in rows}:
        catalog.reindex_namespace(change, namespace)


def check_reason(reason: str) -> None:
    for hit in scan([reason]):
        if hit.category in ("invisible", "secret"):
            raise ScreeningError(
                f"Screening refused the reason: {hit.rule} ({hit.excerpt}).",
                "Everyone who installs the pack will read it. Write it without that text.",
            )


def _covered(connection: Connection, claim: Revocation) -> tuple[list[Stored], str]:
    """The releases that a revocation withdraws, and the key that signed them."""
    if not claim.key:
        release = catalog.get_release(connection, claim.name, claim.version)
        return [release], release.signer
    key = PublicKey.parse(claim.key)
    signed = catalog.STORED.join(packs, packs.c.name == releases.c.pack).order_by(releases.c.pack, releases.c.published)
    rows = connection.execute(signed.where(packs.c.namespace == claim.namespace, releases.c.signer == key.line)).all()
    held = _bound_key(connection, claim.namespace) == key.line
    if not (rows or held or _is_recorded(connection, claim.namespace, SUCCESSION, signer=key.line)):
        raise NotFoundError(f"{key.fingerprint} has signed nothing in '{claim.namespace}'.", "Check the key.")
    return [Stored(*row) for row in rows], key.line


def _repeats(
    connection: Connection, namespace: str, kind: str, subject: str, signer: PublicKey, claim: Revocation
) -> bool:
    earlier = (
        open_statement(one, Revocation)[0] for one in _recorded(connection, namespace, kind, subject, signer.line)
    )
    return any(claim.key or one.covers(claim.name, claim.version, signer) for one in earlier)


def _check_about(namespace: str, claim: Revocation | Succession) -> None:
    if claim.namespace != namespace:
        raise InputError(f"The statement is about '{claim.namespace}', not '{namespace}'.", "Send it to that one.")


def _check_not_revoked(connection: Connection, namespace: str, key: PublicKey) -> None:
    if _is_recorded(connection, namespace, KEY_REVOCATION, key.line):
        raise TrustError(
            f"The key {key.fingerprint} is revoked in '{namespace}'.",
            f"Use its successor. If it has none, {_reset_hint(namespace)}",
        )


def _reset_hint(namespace: str) -> str:
    return f"the registry's operator can run: mindpack-registry reset-key {namespace} KEY"


def _bound_key(connection: Connection, namespace: str) -> str:
    if key := catalog.namespace_key(connection, namespace):
        return key
    raise NotFoundError(f"Nothing has been published in '{namespace}'.", "Its first publish sets its key.")


def _set_key(change: Write, namespace: str, key: PublicKey) -> None:
    change.connection.execute(update(namespaces).where(namespaces.c.name == namespace), {"key": key.line})
    catalog.reindex_namespace(change, namespace)


def _recorded(connection: Connection, namespace: str, kind: str, subject: str, signer: str) -> list[Statement]:
    wanted = {"namespace": namespace, "kind": kind, "subject": subject, "signer": signer}
    matching = (statements.c[column] == value for column, value in wanted.items() if value)
    rows = connection.execute(select(statements.c.payload, statements.c.signature).where(*matching))
    return [Statement(*row) for row in rows]


def _is_recorded(connection: Connection, namespace: str, kind: str, subject: str = "", signer: str = "") -> bool:
    return bool(_recorded(connection, namespace, kind, subject, signer))


def _record(change: Write, namespace: str, kind: str, subject: str, signer: PublicKey, statement: Statement) -> None:
    about = {"namespace": namespace, "kind": kind, "subject": subject, "signer": signer.line}
    change.connection.execute(
        insert(statements), about | {"payload": statement.payload, "signature": statement.signature}
    )
