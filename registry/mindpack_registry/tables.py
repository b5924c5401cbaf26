"""The database's tables. A change here needs a migration. Times are text, as `mindpack.clock.timestamp` writes it."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, LargeBinary, MetaData, Table, Text

schema = MetaData()

#: Signed files by URL path: TUF metadata and pack indexes.
documents = Table(
    "documents",
    schema,
    Column("path", Text, primary_key=True),
    #: When a newer version replaced it.
    Column("retired", Text, index=True),
    Column("body", LargeBinary, nullable=False),
)

#: The current version of each TUF role.
roles = Table(
    "roles",
    schema,
    Column("name", Text, primary_key=True),
    Column("version", BigInteger, nullable=False),
    Column("expires", Text, nullable=False),
)

namespaces = Table(
    "namespaces",
    schema,
    Column("name", Text, primary_key=True),
    Column("key", Text, nullable=False),
)

#: Signed successions and revocations. `subject` is the successor, the revoked key, or the revoked version's pack.
statements = Table(
    "statements",
    schema,
    Column("id", Integer, primary_key=True),
    Column("namespace", Text, nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("signer", Text, nullable=False),
    Column("payload", Text, nullable=False),
    Column("signature", Text, nullable=False),
)

releases = Table(
    "releases",
    schema,
    Column("pack", Text, primary_key=True),
    #: The version without trailing zeros, so that 1.0 and 1.0.0 collide.
    Column("normal", Text, primary_key=True),
    Column("version", Text, nullable=False),
    Column("sha256", Text, nullable=False, index=True),
    Column("size", Integer, nullable=False),
    Column("signer", Text, nullable=False),
    Column("published", Text, nullable=False),
    #: The reasons, or null if the release is not yanked, or not revoked.
    Column("yanked", Text),
    Column("revoked", Text),
    Column("manifest", LargeBinary, nullable=False),
    #: Its search terms and their weights, as JSON.
    Column("terms", LargeBinary, nullable=False),
    #: For a licensed release, from its manifest: the digest of its ciphertext, and its time.
    Column("payload", Text),
    Column("made", Text),
)

packs = Table(
    "packs",
    schema,
    Column("name", Text, primary_key=True),
    Column("namespace", Text, nullable=False, index=True),
    Column("index_path", Text, nullable=False),
    #: Of the release that search shows: when it was published, and its `SearchHit`. Null if all are yanked.
    Column("published", Text),
    Column("hit", LargeBinary),
    Index("ix_packs_recent", "published", "name"),
)

#: The search index. A lower `place` is a better match.
terms = Table(
    "terms",
    schema,
    Column("pack", Text, primary_key=True),
    Column("term", Text, primary_key=True),
    Column("place", Integer, nullable=False),
    Index("ix_terms_best", "term", "place", "pack"),
    sqlite_with_rowid=False,
)

#: What each pack's latest release requires from a registry.
requirements = Table(
    "requirements",
    schema,
    Column("required", Text, primary_key=True),
    Column("pack", Text, primary_key=True, index=True),
)

tokens = Table(
    "tokens",
    schema,
    Column("id", Text, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("namespace", Text),
    Column("label", Text, nullable=False),
    Column("created", Text, nullable=False),
    Column("expires", Text, nullable=False),
    Column("revoked", Boolean, nullable=False),
)

#: Signed-in browsers, by the digest of their cookie. `token` is a token's id.
sessions = Table(
    "sessions",
    schema,
    Column("digest", Text, primary_key=True),
    Column("token", Text, nullable=False, index=True),
    Column("expires", Text, nullable=False),
)

#: Each is wrapped for the X25519 key `receiver`. A release's key has the digest of its file for a name.
secrets = Table(
    "secrets",
    schema,
    Column("name", Text, primary_key=True),
    Column("receiver", LargeBinary, nullable=False),
    Column("wrapped", LargeBinary, nullable=False),
)

#: The latest revision of each licence, as its vendor signed it.
licenses = Table(
    "licenses",
    schema,
    Column("id", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    Column("body", LargeBinary, nullable=False),
)

#: Contributions. It has no row ids, since they would show which came together.
votes = Table(
    "votes",
    schema,
    Column("tally", Text, primary_key=True),
    Column("pattern", Text, primary_key=True),
    Column("voter", Text, primary_key=True),
    Column("wording", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

#: The patterns that a vendor has approved or rejected.
settled = Table("settled", schema, Column("tally", Text, primary_key=True), Column("pattern", Text, primary_key=True))

audit = Table(
    "audit",
    schema,
    Column("id", Integer, primary_key=True),
    Column("time", Text, nullable=False),
    Column("actor", Text, nullable=False),
    Column("address", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("detail", Text, nullable=False),
)
