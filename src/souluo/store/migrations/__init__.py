"""Alembic's migrations. Each revision is a format version of the data folder."""
