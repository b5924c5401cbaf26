"""Counting community patterns without keeping who sent them.

A row is a pattern, a voter and an encrypted wording. Both names are keyed hashes, and a licensee's differs from pattern
to pattern. No row has a time, and nothing about a contribution is logged.
"""

import hmac
import secrets
from collections import Counter
from typing import Any

import msgspec
from sqlalchemy import Connection, delete, func, insert, select

from mindpack.licensing.patterns import QUORUM, Pattern, fingerprint, pattern_of, warning_of
from mindpack.licensing.proofs import Offer
from mindpack.licensing.routes import Candidate, Candidates, Received, Settled, Wording
from mindpack.licensing.terms import License
from mindpack.records.kinds import WARNING
from mindpack.screen.findings import check_outgoing, screen_knowledge
from mindpack.signing.envelope import decrypt, encrypt, new_release_key
from mindpack_registry import tables, vault
from mindpack_registry.registry import Actor, Registry, Write
from mindpack_registry.tables import settled, votes

_NOBODY = Actor("licensee")
_MOST_CANDIDATES, _MOST_WORDINGS = 40, 10


class _Tally(msgspec.Struct, frozen=True):
    """A namespace's count. Its secret is in the vault, under its name."""

    name: str
    secret: bytes

    def derive(self, *parts: str) -> bytes:
        return hmac.digest(self.secret, msgspec.json.encode(parts), "sha256")


def take(registry: Registry, license: License, offer: Offer) -> Received:
    """A licensee has one vote for a pattern. Sending it again only rewords that vote."""
    license.check_running(registry.clock())
    warnings = {fingerprint(warning): warning for warning in map(warning_of, offer.patterns)}
    patterns = {mark: msgspec.json.encode(pattern_of(warning)) for mark, warning in warnings.items()}
    check_outgoing(screen_knowledge({WARNING: list(warnings.values())}), ())
    with registry.change(_NOBODY) as change:
        connection = change.connection
        tally = _find(registry, connection, license.namespace) or _begin(change, license.namespace)
        for mark, text in patterns.items():
            about = {"tally": tally.name, "pattern": tally.derive("pattern", mark).hex()}
            if connection.execute(select(settled).filter_by(**about)).first():
                continue
            vote = about | {"voter": tally.derive("voter", mark, license.customer).hex()}
            wording = encrypt(tally.derive("wording"), about["pattern"].encode(), text)
            connection.execute(delete(votes).filter_by(**vote))
            connection.execute(insert(votes), vote | {"wording": wording})
    return Received(len(offer.patterns))


def candidates(registry: Registry, actor: Actor, namespace: str) -> Candidates:
    """What fewer than three licensees have sent is shown to nobody."""
    actor.check_may_write(namespace)
    found = []
    with registry.database.read() as connection:
        if (tally := _find(registry, connection, namespace)) is None:
            return Candidates([], False)
        ours = votes.c.tally == tally.name
        agreed = select(votes.c.pattern).where(ours).group_by(votes.c.pattern).having(func.count() >= QUORUM)
        marks = connection.scalars(
            agreed.order_by(func.count().desc(), votes.c.pattern).limit(_MOST_CANDIDATES + 1)
        ).all()
        for mark in marks[:_MOST_CANDIDATES]:
            sealed = connection.scalars(select(votes.c.wording).where(ours, votes.c.pattern == mark))
            texts = Counter(sorted(decrypt(tally.derive("wording"), mark.encode(), one) for one in sealed))
            wordings = [Wording(_decode(text), number) for text, number in texts.most_common(_MOST_WORDINGS)]
            found.append(Candidate(mark, texts.total(), wordings))
    return Candidates(found, len(marks) > _MOST_CANDIDATES)


def settle(registry: Registry, actor: Actor, namespace: str, done: Settled) -> Settled:
    """Deletes the candidates' votes and words, and takes no more for them."""
    actor.check_may_write(namespace)
    with registry.change(actor) as change:
        tally = _find(registry, change.connection, namespace)
        if tally:
            for about in [{"tally": tally.name, "pattern": mark} for mark in done.ids]:
                if change.connection.execute(delete(votes).filter_by(**about)).rowcount:
                    change.connection.execute(insert(settled), about)
        change.log("settle-candidates", namespace, str(len(done.ids)))
    return done


def _decode(text: bytes) -> Pattern:
    return msgspec.json.decode(text, type=dict[str, Any])


def _find(registry: Registry, connection: Connection, namespace: str) -> _Tally | None:
    """If the online key was lost, so was the count, and a new one begins."""
    names = select(tables.secrets.c.name).where(tables.secrets.c.name.startswith(f"tally/{namespace}/"))
    for name in connection.scalars(names.order_by(tables.secrets.c.name)).all():
        if secret := vault.get(connection, registry.online_keys, name):
            return _Tally(name, secret)
    return None


def _begin(change: Write, namespace: str) -> _Tally:
    tally = _Tally(f"tally/{namespace}/{secrets.token_hex(8)}", new_release_key())
    vault.put(change, tally.name, tally.secret)
    return tally
