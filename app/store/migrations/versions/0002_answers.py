"""Followers' answers to a room's questions."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    room = sa.ForeignKey("rooms.code", ondelete="CASCADE")
    op.create_table(
        "answers",
        sa.Column("code", sa.String, room, primary_key=True),
        sa.Column("question", sa.String, primary_key=True),
        sa.Column("voter", sa.String, primary_key=True),
        sa.Column("answer", sa.String, nullable=False),
    )
