"""Give each op its roofline time, by the SQL macro `price`, which the views use too."""

from functools import cache

import duckdb
import polars as pl

from rooflake import sql
from rooflake.devices import DeviceProfile
from rooflake.devices.tables import collective_cost_rows, device_rows, groups_in, peak_rows
from rooflake.digests import model_version


def with_roofline(ops: pl.DataFrame, device: DeviceProfile) -> pl.DataFrame:
    """Add the ROOFLINE columns for this device, and `signature_id`."""
    ops = ops.with_columns(
        device=pl.lit(device.name),
        profile_version=pl.lit(device.version),
        model_version=pl.lit(model_version()),
    )
    work = ops.select(
        *("signature", "device", "op_class", "work_basis", "work_detail", "traffic_bytes"),
        *("matrix_flops", "vector_flops", "compute_dtype", "vector_dtype", "math_fidelity"),
        *("collective", "group_size", "message_bytes", "placement"),
    )
    tables = {
        "work": work.with_row_index("position"),
        "devices": device_rows([device]),
        "peaks": peak_rows([device]),
        "collective_costs": collective_cost_rows([device], groups_in(ops)),
    }
    with _database().cursor() as connection:
        for name, frame in tables.items():
            connection.register(name, frame.to_arrow(compat_level=pl.CompatLevel.newest()))
        times = connection.sql(sql.query("price_work")).pl()
    return ops.hstack(times.sort("position").drop("position"))


@cache
def _database() -> duckdb.DuckDBPyConnection:
    connection = sql.connect()
    connection.execute(sql.definitions("macros")["price"])
    return connection
