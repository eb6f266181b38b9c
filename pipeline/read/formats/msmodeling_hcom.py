"""msmodeling's collective tables: `hcom_<collective>_.csv`."""

from collections.abc import Iterator

import polars as pl

from rooflake.errors import SourceError
from rooflake.pairs import pairs
from rooflake.read.batch import Batch, reject, split_descriptions, unmeasured_if_zero
from rooflake.read.cells import Field, recorded
from rooflake.read.format import Format
from rooflake.read.formats.hccl import collective_of
from rooflake.read.sheet import Sheet

FIELDS = {
    "size": Field("integer", ["message_bytes"], filled=True),
    "group_size": Field("integer", ["num_devices"], filled=True),
    "tier": Field("integer", ["topology_tier"]),
    "dtype": Field("text", ["dtype"]),
    "duration_us": Field("number", ["Duration(us)", "Average Duration(us)"]),
}


def read(sheet: Sheet) -> Iterator[Batch]:
    sheet.refuse_other_units(FIELDS["duration_us"].names)
    op_type = sheet.path.name.partition(".")[0]
    collective = pl.select(collective_of(pl.lit(op_type))).item()
    if collective is None:
        raise SourceError(
            "the name does not say which collective; name it like hcom_allReduce_.csv"
        )
    size, ranks = pl.col("size"), pl.col("group_size")
    # For reduce_scatter the table gives the output shard.
    message = size.cast(pl.Int128) * ranks if collective == "reduce_scatter" else size
    for rows in sheet.blocks(FIELDS, counters="bandwidth"):
        rows = rows.with_columns(
            op_name=pl.lit(op_type), message_bytes=message.cast(pl.Int64, strict=False)
        )
        rows = reject(rows, ranks < 1, "num_devices must be at least 1")
        rows = reject(
            rows,
            pl.col("message_bytes").fill_null(-1) < 0,
            "message_bytes is negative or too large",
        )
        rows, descriptions = split_descriptions(
            unmeasured_if_zero(rows), ["message_bytes", "group_size", "tier", "dtype"]
        )
        yield Batch(
            rows,
            descriptions.with_columns(
                op_type=pl.lit(op_type),
                op=pl.lit(collective),
                collective=pl.lit(collective),
                placement=pairs({"tier": pl.col("tier")}),
                input_dtypes=recorded(pl.col("dtype")),
            ),
        )


FORMAT = Format(
    name="msmodeling_hcom",
    kind="table",
    vendor="HUAWEI",
    claims=lambda names: names.has("message_bytes", "num_devices") and not names.has("collective"),
    read=read,
    file_name="hcom_",
)
