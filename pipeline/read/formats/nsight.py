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
from rooflake.read.formats.nsight_metrics import parse_readings, with_metric_columns
from rooflake.read.header import header_key
from rooflake.read.sheet import Sheet

_LAUNCH_FIELDS = {
    "id": Field("text", ["ID"], required=True),
    "process": Field("text", ["Process ID"]),
    "op_name": Field("text", ["Kernel Name"], required=True),
    "stream": Field("integer", ["Stream"]),
    "rank": Field("integer", ["Device"]),
    "grid_size": Field("text", ["Grid Size"]),
    "block_size": Field("text", ["Block Size"]),
    "cc": Field("text", ["CC"]),
}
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
_NO_ID = "ID is empty"
_QUOTED_LINE = r"(?:has \d+|inside a field): (.*)"
"""Where the detail of a line that is no record repeats the line."""
_KEY = ["export", "id", "process"]
_ID, _LINE, _REASON, _DETAIL = (pl.col(name) for name in ("id", "line", "reason", "detail"))


def read_details(sheet: Sheet) -> Iterator[Batch]:
    fewest_fields = (sheet.position("Metric Value") or 0) + 1
    blocks = _lines(sheet, _LAUNCH_FIELDS | _READING_FIELDS, fewest_fields)
    for lines in _whole_launches(blocks, sheet.header.delimiter):
        lines = lines.with_columns(
            launch=pl.when(_ID.is_null()).then(_LINE).otherwise(_LINE.first().over(_KEY))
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


def _whole_launches(blocks: Iterator[pl.DataFrame], delimiter: str) -> Iterator[pl.DataFrame]:
    """Hold back each block's last launch, which may go on in the next."""
    lines, done = next(blocks, None), None
    while lines is not None:
        lines, after = _with_damage_spread(lines, delimiter), next(blocks, None)
        if after is not None and (last := lines.drop_nulls("id").tail(1)).height:
            same = pl.all_horizontal(pl.col(it).eq_missing(last[it].item()) for it in _KEY)
            held = same | (last["line"].item() < _LINE)
            lines, after = lines.filter(~held), pl.concat([lines.filter(held), after])
        keys = lines[_KEY].drop_nulls("id").unique()
        done = keys if done is None else pl.concat([done, keys])
        if done.n_unique() < done.height:
            raise SourceError(
                f"from line {lines['line'][0]} on, the lines of a launch are not together; "
                "sort them by ID, as Nsight Compute writes them"
            )
        if lines.height:
            yield lines
        lines = after


def _with_damage_spread(lines: pl.DataFrame, delimiter: str) -> pl.DataFrame:
    """Reject the neighbours of an unreadable line, if it may be a metric of their launch."""
    damaged = _ID.is_null() & (_REASON == "malformed")
    if not lines.select(damaged.any()).item():
        return lines
    text, whole = _DETAIL.str.extract(_QUOTED_LINE), pl.when(_ID.is_not_null()).then(_LINE)
    claimed = text.str.extract(r'^"?(\d{1,18})"?[,;\t|]').cast(pl.Int64)
    is_prose = ~text.str.contains('"') & (text.str.count_matches(delimiter, literal=True) < 3)
    enclosed = _ID.forward_fill() == _ID.backward_fill()
    for fill in (pl.Expr.forward_fill, pl.Expr.backward_fill):
        belongs = enclosed | pl.coalesce(claimed == fill(_ID), ~is_prose, True)
        beside = lines.select(line=fill(whole), lost=pl.when(damaged & belongs).then(_LINE))
        lost = beside.drop_nulls().unique("line", keep="first")
        lines = lines.join(lost, "line", "left", maintain_order="left")
        detail = pl.format("line {}, which is next to it, is damaged", "lost")
        lines = reject(lines, pl.col("lost").is_not_null(), detail).drop("lost")
    return lines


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
    for block in _lines(sheet, _LAUNCH_FIELDS, None):
        if metrics is None:
            metrics = _take_metric_columns(sheet)
            kept = [it for it in block.columns if it.startswith("text_") and it not in metrics]
        for (export,), lines in block.partition_by("export", as_dict=True).items():
            if (
                export not in units
                and (first := lines.filter(_REASON.ne_missing("not_an_op"))).height
            ):
                units[export] = _units(first.head(1), metrics)
                lines = lines.filter(first["line"][0] != _LINE)
            readings = (
                lines.filter(_REASON.is_null())
                .unpivot(list(metrics), index="line", variable_name="column", value_name="cell")
                .select(
                    "line",
                    pl.col("cell").cast(pl.String),
                    launch="line",
                    section=pl.lit(None, pl.String),
                    metric=pl.col("column").replace(metrics),
                    unit=pl.col("column").replace(units.get(export, {})),
                )
            )
            launches = lines.drop(metrics).rename({it: f"text_{at}" for at, it in enumerate(kept)})
            if launches.height:
                yield _batch(launches, readings, sheet)


def _take_metric_columns(sheet: Sheet) -> dict[str, str]:
    """The sheet took every metric for text, because it cannot know which are numbers."""
    titles = {f"text_{at}": title for at, title in enumerate(sheet.text_names)}
    metrics = {column: it for column, it in titles.items() if "_" in it and " " not in it}
    sheet.text_names = [title for column, title in titles.items() if column not in metrics]
    return metrics


def _units(line: pl.DataFrame, metrics: Mapping[str, str]) -> dict[str, str | None]:
    if line["detail"].item() != _NO_ID or line["op_name"].item() is not None:
        raise SourceError(
            f"line {line['line'].item()}: the row of units that follows the header is missing or "
            "damaged; export the report again"
        )
    cells = line.row(0, named=True)
    return {column: (cells[column] or "").strip() or None for column in metrics}


def _lines(
    sheet: Sheet, fields: Mapping[str, Field], fewest_fields: int | None
) -> Iterator[pl.DataFrame]:
    """Yield checked lines. `export` counts the headers so far, for IDs start again after each."""
    export, titles = 0, None
    for lines in sheet.blocks(fields, fewest_fields=fewest_fields):
        titles = titles or {f"text_{at}": title for at, title in enumerate(sheet.text_names)}
        text = [name for name, it in _LAUNCH_FIELDS.items() if it.kind == "text"]
        lines = lines.with_columns(recorded(pl.col(name)).alias(name) for name in text)
        is_header = (_ID.str.to_uppercase() == "ID").fill_null(False)
        _require_same_columns(lines.filter(is_header), titles)
        is_message = _DETAIL.str.extract(_QUOTED_LINE).str.contains("^==[A-Z]+== ")
        lines = lines.with_columns(
            export=is_header.cum_sum().cast(pl.Int64) + export,
            reason=pl.when(is_header | is_message).then(pl.lit("not_an_op")).otherwise(_REASON),
            detail=pl.when(is_header)
            .then(pl.lit("the header is repeated"))
            .when(is_message)
            .then("the profiler's own message: " + _DETAIL.str.extract(_QUOTED_LINE))
            .otherwise(_DETAIL),
        )
        number = _ID.str.extract(r"^(\d+)(?:[.,]0+)?$").cast(pl.Int64, strict=False)
        lines = reject(lines, _ID.is_null(), _NO_ID)
        lines = reject(lines, number.is_null(), "ID is '" + _ID.str.head(80) + "', not a number")
        lines = reject(lines, pl.col("op_name").is_null(), "Kernel Name is empty")
        export = lines["export"][-1]
        yield lines.with_columns(id=number)


def _require_same_columns(headers: pl.DataFrame, titles: Mapping[str, str]) -> None:
    for header in headers.iter_rows(named=True):
        if any(header_key(header[it] or "") != header_key(title) for it, title in titles.items()):
            raise SourceError(
                f"line {header['line']}: a second export with other columns starts here; "
                "save it in a file of its own"
            )


def _batch(launches: pl.DataFrame, readings: pl.DataFrame, sheet: Sheet) -> Batch:
    readings = parse_readings(readings, sheet)
    batch = describe(launches.drop(_KEY), readings)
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
