"""A row for each signed-in browser, in place of one cookie for each token, and what each pack requires."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    with op.batch_alter_table("tokens") as tokens:
        tokens.drop_column("cookie_digest")
    op.create_table(
        "sessions",
        Column("digest", Text, primary_key=True),
        Column("token", Text, nullable=False, index=True),
        Column("expires", Text, nullable=False),
    )
    # No earlier registry took a pack that requires another, so there is nothing to fill in.
    op.create_table(
        "requirements",
        Column("required", Text, primary_key=True),
        Column("pack", Text, primary_key=True, index=True),
    )
