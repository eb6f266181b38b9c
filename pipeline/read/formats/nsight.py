"""Nsight Compute's CSV exports: details (a line per launch and metric) and raw (a line per launch).

Both become launches, each known by its first line, and the readings that belong to them.
"""

import datetime
from collections.abc import Iterator, Mapping
from dataclasses import replace

import polars as pl

from rooflake.errors import SourceError
from rooflake.read.batch import Batch, reject
from rooflake.read.cells import Field, recorded
from rooflake.read.format import Capture, Format
from rooflake.read.formats.nsight_facts import describe
from rooflake.read.formats.nsight_lines import KEY, NO_ID, checked_lines, whole_launches
from rooflake.read.formats.nsight_metrics import parse_readings, with_metric_columns
from rooflake.read.header import Names
from rooflake.read.sheet import Sheet

_READING_FIELDS = {
    "section": Field("text", ["Section Name"]),
    "table": Field("text", ["Body Item Label"]),
    "metric": Field("text", ["Metric Name"], required=True),
    "unit": Field("text", ["Metric Unit"], required=True),
    "value": Field("text", ["Metric Value"], required=True),
    "rule": Field("text", ["Rule Name"]),
    "rule_type": Field("text", ["Rule Type"]),
    "advice": Field("text", ["Rule Description"]),
    "speedup_type": Field("text", ["Estimated Speedup Type"]),
    "speedup": Field("text", ["Estimated Speedup"]),
}
_NOT_METRICS = Names.of(["Process Name", "Host Name", "Kernel Time", "Context"])
_READINGS_AT_ONCE = 400_000
_ID, _LINE, _REASON, _DETAIL = (pl.col(name) for name in ("id", "line", "reason", "detail"))


def read_details(sheet: Sheet) -> Iterator[Batch]:
    fewest_fields = (sheet.position("Metric Value") or 0) + 1
    blocks = checked_lines(sheet, _READING_FIELDS, fewest_fields)
    for lines in whole_launches(blocks, sheet.header.delimiter):
        lines = lines.with_columns(
            launch=pl.when(_ID.is_null()).then(_LINE).otherwise(_LINE.first().over(KEY))
        )
        name, fault = pl.col("op_name"), pl.format("line {}: {}", _LINE, _DETAIL)
        lines = reject(lines, name != name.first().over("launch"), "its ID is another kernel's")
        launches = (
            lines.with_columns(
                _REASON.drop_nulls().first().over("launch"),
                detail=pl.when(_ID.is_null())
                .then(_DETAIL)
                .otherwise(fault.drop_nulls().first().over("launch")),
            )
            .filter(pl.col("launch") == _LINE)
            .drop("launch", *_READING_FIELDS)
        )
        yield _batch(launches, _details_readings(lines.filter(_REASON.is_null())), sheet)


def _details_readings(lines: pl.DataFrame) -> pl.DataFrame:
    """A rule's finding is kept as a reading too, whose value is its text."""
    metric, rule = recorded(pl.col("metric")), "rule " + recorded(pl.col("rule"))
    speedup = pl.format("(estimated {} speedup: {}%)", "speedup_type", recorded(pl.col("speedup")))
    finding = pl.concat_str("rule_type", "advice", speedup, separator=" ", ignore_nulls=True)
    label = pl.concat_str(recorded(pl.col("table")), metric, separator=": ", ignore_nulls=True)
    # A metric's own name needs no section, and is then the same as on the raw page.
    is_own_name = metric.str.contains("__", literal=True)
    return lines.select(
        "launch",
        "line",
        section=pl.when(~is_own_name.fill_null(False)).then(recorded(pl.col("section"))),
        metric=pl.when(is_own_name).then(metric).when(metric.is_null()).then(rule).otherwise(label),
        unit=recorded(pl.col("unit")),
        cell=pl.when(metric.is_null()).then(finding).otherwise("value"),
    ).drop_nulls("metric")


def read_raw(sheet: Sheet) -> Iterator[Batch]:
    metrics: dict[str, str] | None = None
    units: dict[int, dict[str, str | None]] = {}
    for block in checked_lines(sheet, {}, None):
        if metrics is None:
            metrics = _take_metric_columns(sheet)
            kept = [it for it in block.columns if it.startswith("text_") and it not in metrics]
            renumbered = {it: f"text_{at}" for at, it in enumerate(kept)}
        for (export,), lines in block.partition_by("export", as_dict=True).items():
            first = lines.filter(_REASON.ne_missing("not_an_op")).head(1)
            if export not in units and first.height:
                units[export] = _units(first, metrics, sheet)
                lines = lines.filter(_ID.is_not_null() | (first["line"].item() != _LINE))
            for part in lines.iter_slices(_READINGS_AT_ONCE // lines.width + 1):
                readings = _raw_readings(part, metrics, units.get(export, {}))
                yield _batch(part.drop(metrics).rename(renumbered), readings, sheet)


def _raw_readings(
    lines: pl.DataFrame, metrics: Mapping[str, str], units: Mapping[str, str | None]
) -> pl.DataFrame:
    return (
        lines.filter(_REASON.is_null())
        .unpivot(list(metrics), index="line", variable_name="column", value_name="cell")
        .select(
            "line",
            pl.col("cell").cast(pl.String),
            launch="line",
            section=pl.lit(None, pl.String),
            metric=pl.col("column").replace(metrics),
            unit=pl.col("column").replace(units),
        )
    )


def _take_metric_columns(sheet: Sheet) -> dict[str, str]:
    """The sheet took every metric for text, because it cannot know which are numbers."""
    titles = {f"text_{at}": title for at, title in enumerate(sheet.text_names)}
    metrics = {column: it for column, it in titles.items() if not _NOT_METRICS.has(it)}
    sheet.text_names = [title for column, title in titles.items() if column not in metrics]
    return metrics


def _units(line: pl.DataFrame, metrics: Mapping[str, str], sheet: Sheet) -> dict[str, str | None]:
    if line["id"].item() is not None and line["line"].item() == sheet.header.line + 2:
        # No metric has a unit, so the row was blank.
        return dict.fromkeys(metrics)
    if line["detail"].item() != NO_ID or line["op_name"].item() is not None:
        raise SourceError(
            f"line {line['line'].item()}: the row of units that follows the header is missing or "
            "damaged; export the report again"
        )
    cells = line.row(0, named=True)
    return {column: (cells[column] or "").strip() or None for column in metrics}


def _batch(launches: pl.DataFrame, readings: pl.DataFrame, sheet: Sheet) -> Batch:
    readings = parse_readings(readings, sheet)
    batch = describe(launches.drop(KEY), readings)
    # With its process, the ID finds the launch again in the profiler's own report.
    ids = [
        launches.select(launch="line", title=pl.lit(title), word=pl.col(name).cast(pl.String))
        for name, title in (("id", "ID"), ("process", "Process ID"))
    ]
    kept = pl.concat([*ids, readings["launch", "title", "number", "word"]], how="diagonal")
    rows = with_metric_columns(batch.rows, kept, sheet)
    return replace(batch, rows=rows)


def inspect(sheet: Sheet) -> Capture:
    try:
        started = datetime.datetime.strptime(
            sheet.first_cell("Kernel Time") or "", "%Y-%b-%d %H:%M:%S"
        )
    except ValueError:
        return Capture()
    return Capture(date=started.date())


DETAILS = Format(
    name="nsight_compute_details",
    kind="trace",
    vendor="NVIDIA",
    claims=lambda names: (
        names.has("ID")
        and names.has_any("Process ID", "Kernel Name")
        and names.has_any("Metric Name", "Metric Value")
    ),
    read=read_details,
    inspect=inspect,
    stands_alone=True,
)
RAW = replace(
    DETAILS,
    name="nsight_compute_raw",
    claims=lambda names: names.has("ID", "Kernel Name") and names.has_any("Process ID", "Stream"),
    read=read_raw,
)
