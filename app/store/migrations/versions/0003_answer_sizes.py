"""How many bytes each room's answers take."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    room = sa.ForeignKey("rooms.code", ondelete="CASCADE")
    op.create_table(
        "answer_sizes",
        sa.Column("code", sa.String, room, primary_key=True),
        sa.Column("size", sa.BigInteger, nullable=False),
    )
