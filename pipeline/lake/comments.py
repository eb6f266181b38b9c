"""The comments that DuckDB shows on views and their columns."""

import re

import duckdb

from rooflake import sql
from rooflake.schema.stored import STORED


def comments(connection: duckdb.DuckDBPyConnection) -> list[str]:
    """A view's file opens with its grain, then `-- column: meaning` for what is new in it."""
    grains, own = {}, {}
    for name, text in sql.definitions("views").items():
        preamble = re.sub(r"\n--  +", " ", re.split(r"\n(?!--)", text, maxsplit=1)[0])
        grains[name] = preamble.partition("\n")[0].removeprefix("-- ")
        own[name] = dict(re.findall(r"(?m)^-- (\w+): (.*)", preamble))
    shared = {column: meaning for meanings in own.values() for column, meaning in meanings.items()}
    shared |= {it.name: it.meaning for table in reversed(STORED) for it in table.columns}
    for table in STORED:
        if table.name in own:
            own[table.name] = {it.name: it.meaning for it in table.columns} | own[table.name]
    shared |= own["collections"] | own["ops"]
    statements = [
        f"COMMENT ON VIEW {name} IS {sql.literal(grain)}" for name, grain in grains.items()
    ]
    for view, column in connection.execute(sql.query("lake/view_columns")).fetchall():
        if meaning := own[view].get(column) or shared.get(column):
            statements.append(f'COMMENT ON COLUMN {view}."{column}" IS {sql.literal(meaning)}')
    return statements
