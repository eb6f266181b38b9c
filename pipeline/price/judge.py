"""From descriptions to all that is derived from them: work, budget verdict and price."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import duckdb
import polars as pl

from rooflake import sql
from rooflake.devices.tables import collective_cost_rows, device_rows, peak_rows
from rooflake.digests import model_version
from rooflake.hbm.budget import over_budget
from rooflake.launch import launch_tables
from rooflake.schema.judgements import PRICES
from rooflake.schema.table import Table
from rooflake.work import work

GROUP = ("collective", "group_size", "placement")
_PRICED_FROM = (
    *GROUP,
    *("message_bytes", "matrix_flops", "vector_flops", "traffic_bytes", "op_class", "device"),
    *("compute_dtype", "vector_dtype", "math_fidelity", "work_basis", "work_detail", "signature"),
)


def judge(descriptions: pl.DataFrame, terms: Mapping[int, Any]) -> dict[Table, pl.DataFrame]:
    """Return the derived tables. `terms` has an entry for each source id in `descriptions`."""
    profiles = {it.profile.name: it.profile for it in terms.values()}
    labels = pl.DataFrame(
        [(key, it.profile.name, it.profile.version, it.budget_bytes) for key, it in terms.items()],
        schema={
            name: PRICES.schema[name]
            for name in ("source_id", "device", "profile_version", "budget_bytes")
        },
        orient="row",
    )
    descriptions = descriptions.join(labels, on="source_id", maintain_order="left")
    worked = work(descriptions).with_columns(
        over_budget=over_budget(pl.col("hbm_bytes"), pl.col("too_large"), pl.col("budget_bytes")),
        model_version=pl.lit(model_version()),
    )
    devices = list(profiles.values())
    inputs = {
        "work": worked[list(_PRICED_FROM)].with_row_index("position"),
        "devices": device_rows(devices),
        "peaks": peak_rows(devices),
        "collective_costs": collective_cost_rows(devices, groups_in(worked)),
    }
    with _database().cursor() as connection:
        for name, frame in inputs.items():
            connection.register(name, _ArrowStream(frame))
        price = pl.DataFrame(connection.sql(sql.query("price_work"))).sort("position")
    roles = next(iter(terms.values())).warp_roles
    return {PRICES: PRICES.conform(worked.hstack(price))} | launch_tables(
        descriptions, profiles, roles
    )


def groups_in(frame: pl.DataFrame) -> list[tuple[str, int, str | None]]:
    """The distinct collectives, group sizes and placements that need a cost."""
    return frame[list(GROUP)].drop_nulls(GROUP[:2]).unique().sort(GROUP).rows()


@cache
def _database() -> duckdb.DuckDBPyConnection:
    connection = sql.connect()
    connection.execute(sql.definitions("macros")["price"])
    return connection


class _ArrowStream:
    """Hands a frame to DuckDB without the import of pyarrow that a bare frame would cost."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._frame.__arrow_c_stream__(requested_schema)
