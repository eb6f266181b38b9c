"""Nsight Compute's metrics, one reading to a row: their units, values and stored columns."""

import re

import polars as pl

from rooflake.read.delimited.cells import decimal_mark, plain_number, recorded
from rooflake.read.delimited.sheet import NO_READING, Sheet

_NS = {"n": 1.0, "u": 1e3, "\u00b5": 1e3, "\u03bc": 1e3, "m": 1e6, "": 1e9}
_PREFIXES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}
_FAILED_READING = "(!) n/a"
_CELL, _NUMBER = pl.col("cell"), pl.col("number")


def base_unit(unit: str) -> tuple[str, float]:
    """Return the unit that `--print-units base` would print, and how many make one `unit`."""
    amount, slash, per = unit.partition("/")
    scale = 1.0
    if (ns := _nanoseconds(amount)) and not slash:
        return "ns", ns
    if sized := re.fullmatch(r"([kmgt]?)(byte|hz)s?", amount.lower()):
        amount, scale = sized[2], _PREFIXES[sized[1]]
    if ns := _nanoseconds(per):
        per, scale = "s", scale * 1e9 / ns
    unit = amount + slash + per
    return "hz" if unit == "cycle/s" else unit, scale


def _nanoseconds(unit: str) -> float | None:
    time = re.fullmatch(r"(.?)s(?:econds?)?", unit)
    return _NS.get(time[1]) if time else None


def parse_readings(readings: pl.DataFrame, sheet: Sheet) -> pl.DataFrame:
    """Turn `launch, line, section, metric, unit, cell` into readings in base units.

    Adds `number`, or `word` for a cell that is none; `scale`; and `title`, the stored name.
    """
    if sheet.decimal_mark is None:
        marked = readings[["cell"]].filter(_CELL.str.contains_any([",", "."]))
        # Between commas, as Nsight Compute itself writes, a comma in a number marks thousands.
        grouped = marked.columns if sheet.header.delimiter == "," else ()
        sheet.decimal_mark = decimal_mark(
            marked, sheet.header.delimiter, grouped, often_grouped=True
        )
    units = [(unit, *base_unit(unit)) for unit in readings["unit"].drop_nulls().unique()]
    bases = pl.DataFrame(
        units, {"unit": pl.String, "base": pl.String, "scale": pl.Float64}, orient="row"
    )
    readings = _with_numbers(readings, sheet).join(bases, "unit", "left", maintain_order="left")
    scale = pl.col("scale")
    return readings.with_columns(
        # 15 digits drop the binary noise of the product, and nothing that was printed.
        number=pl.when(scale != 1).then((_NUMBER * scale).round_sig_figs(15)).otherwise(_NUMBER),
        unit="base",
        title=pl.concat_str(
            pl.col("section") + ": ", "metric", " (" + pl.col("base") + ")", ignore_nulls=True
        ),
    ).drop("base")


def _with_numbers(readings: pl.DataFrame, sheet: Sheet) -> pl.DataFrame:
    """Add `number` and `word`. Each distinct cell that is no plain number is parsed once."""
    mark = sheet.decimal_mark or "."
    quick = _CELL.cast(pl.Float64, strict=False).fill_nan(None)
    readings = readings.with_columns(quick=pl.when(mark == ".").then(quick))
    text = recorded(_CELL, (*NO_READING, _FAILED_READING))
    others = (
        readings.filter(pl.col("quick").is_null())[["cell"]]
        .unique()
        .with_columns(number=plain_number(text, mark).cast(pl.Float64, strict=False))
        .with_columns(word=pl.when(_NUMBER.is_null()).then(text))
    )
    return (
        readings.join(others, "cell", "left", maintain_order="left")
        .with_columns(number=pl.coalesce("quick", "number"))
        .drop("quick")
    )


def with_metric_columns(rows: pl.DataFrame, readings: pl.DataFrame, sheet: Sheet) -> pl.DataFrame:
    """Add each launch's readings as `number_<i>` and `text_<i>`, naming new ones in the sheet."""
    rows = rows.sort("line")
    for kind, value, names in (
        ("number", "number", sheet.number_names),
        ("text", "word", sheet.text_names),
    ):
        found = _with_repeats_numbered(readings["launch", "title", value].drop_nulls())
        if found.is_empty():
            continue
        titles, known = found["title"].unique(maintain_order=True), set(names)
        names.extend(title for title in titles if title not in known)
        # This is a pivot. polars' own takes time for every pair of a reading and a column.
        column = found["title"].cast(pl.Enum(titles)).to_physical().cast(pl.Int64)
        row = rows["line"].search_sorted(found["launch"])
        cells = found[value].clear(len(titles) * rows.height)
        cells = cells.scatter(column * rows.height + row, found[value])
        stored = {title: f"{kind}_{index}" for index, title in enumerate(names)}
        rows = rows.hstack(
            [
                cells.slice(index * rows.height, rows.height).alias(stored[title])
                for index, title in enumerate(titles)
            ]
        )
    return rows


def _with_repeats_numbered(readings: pl.DataFrame) -> pl.DataFrame:
    """Rename a title that a launch has again, with another value, to `title #2`."""
    if readings["launch", "title"].hash_rows().n_unique() == readings.height:
        return readings
    nth, title = pl.int_range(1, pl.len() + 1).over("launch", "title"), pl.col("title")
    return readings.unique(maintain_order=True).with_columns(
        title=pl.when(nth > 1).then(pl.format("{} #{}", title, nth)).otherwise(title)
    )
