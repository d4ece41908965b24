"""The schema. A change here needs a migration. Times are seconds since 1970."""

from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
)

metadata = MetaData()

# What was asked, so that any replica can answer for an id.
compilations = Table(
    "compilations",
    metadata,
    Column("id", String, primary_key=True),
    Column("version", String, nullable=False),
    Column("used", Double, nullable=False, index=True),
    Column("size", BigInteger, nullable=False),
    Column("request", LargeBinary, nullable=False),
)

# A job's result, or under the compilation's own id its trace. It stays while something holds it.
results = Table(
    "results",
    metadata,
    Column("key", String, primary_key=True),
    Column("compilation", String, nullable=False, index=True),
    Column("size", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

# A holder is `link:ID`, `room:CODE` or `browser:ID`. Only a browser's hold expires.
holds = Table(
    "holds",
    metadata,
    Column("holder", String, primary_key=True),
    Column("key", String, ForeignKey("results.key"), primary_key=True, index=True),
    Column("expires", Double, index=True),
)

# A step that is marked but not yet saved in a lecture is a link that expires.
links = Table(
    "links",
    metadata,
    Column("id", String, primary_key=True),
    Column("format", Integer, nullable=False),
    Column("created", Double, nullable=False),
    Column("expires", Double, index=True),
    Column("document", LargeBinary, nullable=False),
)

rooms = Table(
    "rooms",
    metadata,
    Column("code", String, primary_key=True),
    Column("secret_hash", String, nullable=False),
    Column("format", Integer, nullable=False),
    Column("active", Double, nullable=False),
    Column("sequence", BigInteger, nullable=False),
    Column("frame", LargeBinary, nullable=False),
)

# How many follow a room on each replica.
audiences = Table(
    "audiences",
    metadata,
    Column("code", String, primary_key=True),
    Column("replica", String, primary_key=True),
    Column("followers", Integer, nullable=False),
    Column("seen", Double, nullable=False),
)

# One for each browser and question of a room. `voter` is a hash that differs for each question.
answers = Table(
    "answers",
    metadata,
    Column("code", String, ForeignKey("rooms.code", ondelete="CASCADE"), primary_key=True),
    Column("question", String, primary_key=True),
    Column("voter", String, primary_key=True),
    Column("answer", String, nullable=False),
)

# The bytes of a room's answers, so that checking the limit reads no answer.
answer_sizes = Table(
    "answer_sizes",
    metadata,
    Column("code", String, ForeignKey("rooms.code", ondelete="CASCADE"), primary_key=True),
    Column("size", BigInteger, nullable=False),
)
