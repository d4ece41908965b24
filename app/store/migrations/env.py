"""Alembic runs this. `Database` hands it a connection that holds the store's lock."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
