"""The first format."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

revision = "1"
down_revision = None


def upgrade() -> None:
    long = sa.Text().with_variant(mysql.LONGTEXT(charset="utf8mb4"), "mysql", "mariadb")
    blob = sa.LargeBinary().with_variant(mysql.LONGBLOB(), "mysql", "mariadb")
    tables: dict[str, dict[str, sa.types.TypeEngine]] = {  # type: ignore[type-arg]
        "urls": {
            "url label detail trouble_detail etag modified": long,
            "role reason trouble": sa.String(24),
            "source host referrer priority echo bytes_digest version start length context": sa.BigInteger(),
            "depth hops trail calm warc documents": sa.Integer(),
            "checked fetched": sa.Double(),
            "good secret dirty doomed": sa.Boolean(),
        },
        "summaries": {"body": blob},
        "sources": {"body": blob},
        "tombstones": {"pattern": long},
        "warcs": {"length": sa.BigInteger()},
        "jobs": {"request answer": blob},
    }
    number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    # MySQL cannot roll a table back, so a migration that was interrupted must be able to run again.
    for table, groups in tables.items():
        columns = [sa.Column(name, kind) for names, kind in groups.items() for name in names.split()]
        op.create_table(
            table, sa.Column("id", number, primary_key=True, autoincrement=False), *columns, if_not_exists=True
        )
    op.create_table(
        "notes", sa.Column("name", sa.String(40), primary_key=True), sa.Column("body", blob), if_not_exists=True
    )
    made = {index["name"] for index in sa.inspect(op.get_bind()).get_indexes("urls")}
    for name, keys in {
        "urls_frontier": ["host", "priority"],
        "urls_source": ["source", "id"],
        "urls_dirty": ["dirty"],
    }.items():
        if name not in made:
            op.create_index(name, "urls", keys)
