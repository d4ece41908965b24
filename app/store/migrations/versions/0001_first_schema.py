"""Compilations, results and what holds them, links and rooms."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "compilations",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("version", sa.String, nullable=False),
        sa.Column("used", sa.Double, nullable=False, index=True),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("request", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "results",
        sa.Column("key", sa.String, primary_key=True),
        sa.Column("compilation", sa.String, nullable=False, index=True),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "holds",
        sa.Column("holder", sa.String, primary_key=True),
        sa.Column("key", sa.String, sa.ForeignKey("results.key"), primary_key=True, index=True),
        sa.Column("expires", sa.Double, index=True),
    )
    op.create_table(
        "links",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("format", sa.Integer, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("expires", sa.Double, index=True),
        sa.Column("document", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "rooms",
        sa.Column("code", sa.String, primary_key=True),
        sa.Column("secret_hash", sa.String, nullable=False),
        sa.Column("format", sa.Integer, nullable=False),
        sa.Column("active", sa.Double, nullable=False),
        sa.Column("sequence", sa.BigInteger, nullable=False),
        sa.Column("frame", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "audiences",
        sa.Column("code", sa.String, primary_key=True),
        sa.Column("replica", sa.String, primary_key=True),
        sa.Column("followers", sa.Integer, nullable=False),
        sa.Column("seen", sa.Double, nullable=False),
    )
