"""Nsight Compute's CSV exports: details (a line per launch and metric) and raw (a line per launch).

Both become launches, each known by its first line, and readings: one metric of one launch each.
"""

import datetime
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from rooflake.errors import SourceError
from rooflake.read.batch import KEPT, Batch, reject
from rooflake.read.delimited.cells import Field, recorded
from rooflake.read.delimited.header import Names
from rooflake.read.delimited.reader import DelimitedReader
from rooflake.read.delimited.sheet import Sheet
from rooflake.read.nsight.facts import describe
from rooflake.read.nsight.lines import IS_NOT_AN_OP, LAUNCH_KEY, checked_lines, whole_launches
from rooflake.read.nsight.metrics import parse_readings, with_metric_columns
from rooflake.read.reader import Capture

_READING_FIELDS = {
    "section": Field("text", ["Section Name"]),
    "table": Field("text", ["Body Item Label"]),
    "metric": Field("text", ["Metric Name"], required=True),
    "unit": Field("text", ["Metric Unit"], required=True),
    "value": Field("text", ["Metric Value"], required=True),
    "rule_name": Field("text", ["Rule Name"]),
    "rule_type": Field("text", ["Rule Type"]),
    "advice": Field("text", ["Rule Description"]),
    "speedup_type": Field("text", ["Estimated Speedup Type"]),
    "speedup": Field("text", ["Estimated Speedup"]),
}
_NOT_METRICS = Names.of(["Process Name", "Host Name", "Kernel Time", "Context"])
_READINGS_AT_ONCE = 400_000
_ID, _LINE, _DETAIL = pl.col("id"), pl.col("line"), pl.col("detail")


class DetailsPageReader(DelimitedReader):
    name = "nsight_compute_details"
    kind = "trace"
    vendor = "NVIDIA"
    is_whole_run = True

    def is_header(self, names: Names) -> bool:
        has_launch = names.has("ID") and names.has_any("Process ID", "Kernel Name")
        return has_launch and names.has_any("Metric Name", "Metric Value")

    def inspect_sheet(self, sheet: Sheet) -> Capture:
        started = sheet.first_cell("Kernel Time") or ""
        try:
            return Capture(date=datetime.datetime.strptime(started, "%Y-%b-%d %H:%M:%S").date())
        except ValueError:
            return Capture()

    def read_sheet(self, sheet: Sheet) -> Iterator[Batch]:
        fewest_fields = (sheet.position("Metric Value") or 0) + 1
        blocks = checked_lines(sheet, _READING_FIELDS, fewest_fields)
        for lines in whole_launches(blocks, sheet.header.delimiter):
            lines = lines.with_columns(
                launch=pl.when(_ID.is_null()).then(_LINE).otherwise(_LINE.first().over(LAUNCH_KEY))
            )
            renamed = pl.col("op_name") != pl.col("op_name").first().over("launch")
            lines = reject(lines, renamed, "launch_id", "its ID is another kernel's")
            # A launch is one row, which is rejected for the first fault among its lines.
            fault = pl.format("line {}: {}", _LINE, _DETAIL).drop_nulls().first().over("launch")
            launches = lines.with_columns(
                pl.col("rule").drop_nulls().first().over("launch"),
                detail=pl.when(_ID.is_null()).then(_DETAIL).otherwise(fault),
            )
            launches = launches.filter(pl.col("launch") == _LINE).drop("launch", *_READING_FIELDS)
            yield _batch(launches, _details_readings(lines.filter(KEPT)), sheet)


class RawPageReader(DetailsPageReader):
    name = "nsight_compute_raw"

    def is_header(self, names: Names) -> bool:
        return names.has("ID", "Kernel Name") and names.has_any("Process ID", "Stream")

    def read_sheet(self, sheet: Sheet) -> Iterator[Batch]:
        metrics: dict[str, str] | None = None
        units: dict[int, dict[str, str | None]] = {}
        for block in checked_lines(sheet, {}, None):
            if metrics is None:
                metrics, renumbered = _take_metric_columns(sheet)
            for (export,), lines in block.partition_by("export", as_dict=True).items():
                first = lines.filter(~IS_NOT_AN_OP).head(1)
                if export not in units and first.height:
                    units[export] = _units(first.row(0, named=True), metrics, sheet)
                    lines = lines.filter(_ID.is_not_null() | (first["line"].item() != _LINE))
                for part in lines.iter_slices(_READINGS_AT_ONCE // lines.width + 1):
                    readings = _raw_readings(part, metrics, units.get(export, {}))
                    yield _batch(part.drop(metrics).rename(renumbered), readings, sheet)


def _details_readings(lines: pl.DataFrame) -> pl.DataFrame:
    """Return a reading for each metric, and one for each finding of Nsight's own rules."""
    metric, rule = recorded(pl.col("metric")), "rule " + recorded(pl.col("rule_name"))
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


def _raw_readings(
    lines: pl.DataFrame, metrics: Mapping[str, str], units: Mapping[str, str | None]
) -> pl.DataFrame:
    return (
        lines.filter(KEPT)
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


def _take_metric_columns(sheet: Sheet) -> tuple[dict[str, str], dict[str, str]]:
    """Return each metric's title by its text column, and new names for the text columns left."""
    titles = {f"text_{index}": title for index, title in enumerate(sheet.text_names)}
    left = [column for column in titles if _NOT_METRICS.has(titles[column])]
    sheet.text_names = [titles.pop(column) for column in left]
    return titles, {column: f"text_{index}" for index, column in enumerate(left)}


def _units(line: dict[str, Any], metrics: Mapping[str, str], sheet: Sheet) -> dict[str, str | None]:
    """Return each metric's unit from the first line of an export, which names no launch."""
    if line["id"] is not None and line["line"] == sheet.header.line + 2:
        # No metric has a unit, so the row was blank.
        return dict.fromkeys(metrics)
    if (line["rule"], line["id"], line["op_name"]) != ("empty_cell", None, None):
        raise SourceError(
            f"line {line['line']}: the row of units that follows the header is missing or "
            "damaged; export the report again"
        )
    return {column: (line[column] or "").strip() or None for column in metrics}


def _batch(launches: pl.DataFrame, readings: pl.DataFrame, sheet: Sheet) -> Batch:
    readings = parse_readings(readings, sheet)
    batch = describe(launches.drop("raw_line", *LAUNCH_KEY), readings)
    # With its process, the ID finds the launch again in the profiler's own report.
    ids = [
        launches.select(launch="line", title=pl.lit(title), word=pl.col(name).cast(pl.String))
        for name, title in (("id", "ID"), ("process", "Process ID"))
    ]
    kept = pl.concat([*ids, readings["launch", "title", "number", "word"]], how="diagonal")
    return replace(batch, rows=with_metric_columns(batch.rows, kept, sheet))
