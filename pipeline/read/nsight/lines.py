"""Check the lines of a Nsight Compute export, and group them by launch."""

from collections.abc import Iterator, Mapping

import polars as pl

from rooflake.errors import SourceError
from rooflake.read.batch import KEPT, reject
from rooflake.read.delimited.cells import Field, recorded
from rooflake.read.delimited.header import header_key
from rooflake.read.delimited.sheet import Sheet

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
LAUNCH_KEY = ["export", "id", "process"]
IS_NOT_AN_OP = pl.col("rule").is_in(["repeated_header", "profiler_message"]).fill_null(False)
_ID, _LINE, _RAW_LINE = pl.col("id"), pl.col("line"), pl.col("raw_line")


def checked_lines(
    sheet: Sheet, fields: Mapping[str, Field], fewest_fields: int | None
) -> Iterator[pl.DataFrame]:
    """Yield checked lines. `export` counts the headers so far, for IDs start again after each."""
    export, titles = 0, None
    texts = [name for name, field in _LAUNCH_FIELDS.items() if field.kind == "text"]
    all_fields = {**_LAUNCH_FIELDS, **fields}
    for lines in sheet.blocks(all_fields, fewest_fields=fewest_fields, raw_lines=True):
        titles = titles or list(sheet.text_names)
        lines = lines.with_columns(recorded(pl.col(name)).alias(name) for name in texts)
        is_header = (_ID.str.to_uppercase() == "ID").fill_null(False)
        _require_same_columns(lines.filter(is_header), titles)
        is_message = _RAW_LINE.str.contains('^"?==[A-Z]+== ').fill_null(False)
        lines = lines.with_columns(
            export=is_header.cum_sum().cast(pl.Int64) + export,
            # The sheet has rejected these as damaged rows, which they are not.
            rule=pl.when(~is_header, ~is_message).then("rule"),
        )
        lines = reject(lines, is_header, "repeated_header", "the header is repeated")
        message = "the profiler's own message: " + _RAW_LINE
        lines = reject(lines, is_message, "profiler_message", message)
        number = _ID.str.extract(r"^(\d+)(?:[.,]0+)?$").cast(pl.Int64, strict=False)
        lines = reject(lines, _ID.is_null(), "empty_cell", "ID is empty")
        detail = "ID is '" + _ID.str.head(80) + "', not a number"
        lines = reject(lines, number.is_null(), "not_a_number", detail)
        lines = reject(lines, pl.col("op_name").is_null(), "empty_cell", "Kernel Name is empty")
        export = lines["export"][-1]
        yield lines.with_columns(id=number)


def _require_same_columns(headers: pl.DataFrame, titles: list[str]) -> None:
    for header in headers.iter_rows(named=True):
        repeated = [header[f"text_{index}"] or "" for index in range(len(titles))]
        if list(map(header_key, repeated)) != list(map(header_key, titles)):
            raise SourceError(
                f"line {header['line']}: a second export with other columns starts here; "
                "save it in a file of its own"
            )


def whole_launches(blocks: Iterator[pl.DataFrame], delimiter: str) -> Iterator[pl.DataFrame]:
    """Yield blocks of whole launches, by holding back each block's last one for the next."""
    lines, done = next(blocks, None), None
    while lines is not None:
        lines, after = _with_neighbours_rejected(lines, delimiter), next(blocks, None)
        if after is not None and (last := lines.drop_nulls("id").tail(1)).height:
            same = pl.all_horizontal(pl.col(key).eq_missing(last[key][0]) for key in LAUNCH_KEY)
            held = same | (last["line"].item() < _LINE)
            lines, after = lines.filter(~held), pl.concat([lines.filter(held), after])
        keys = lines[LAUNCH_KEY].drop_nulls("id").unique()
        done = keys if done is None else pl.concat([done, keys])
        if done.n_unique() < done.height:
            raise SourceError(
                f"from line {lines['line'][0]} on, the lines of a launch are not together; "
                "sort them by ID, as Nsight Compute writes them"
            )
        if lines.height:
            yield lines
        lines = after


def _with_neighbours_rejected(lines: pl.DataFrame, delimiter: str) -> pl.DataFrame:
    """Reject the neighbours of an unreadable line, if it may be a metric of their launch."""
    damaged = _ID.is_null() & ~KEPT & ~IS_NOT_AN_OP
    if not lines.select(damaged.any()).item():
        return lines
    text, whole = _RAW_LINE, pl.when(_ID.is_not_null()).then(_LINE)
    claimed = text.str.extract(r'^"?(\d{1,18})"?[,;\t|]').cast(pl.Int64)
    is_prose = ~text.str.contains('"') & (text.str.count_matches(delimiter, literal=True) < 3)
    enclosed = _ID.forward_fill() == _ID.backward_fill()
    for fill in (pl.Expr.forward_fill, pl.Expr.backward_fill):
        belongs = enclosed | pl.coalesce(
            claimed == fill(_ID), ~is_prose, pl.col("op_name").is_not_null()
        )
        beside = lines.select(line=fill(whole), lost=pl.when(damaged & belongs).then(_LINE))
        lost = beside.drop_nulls().unique("line", keep="first")
        lines = lines.join(lost, "line", "left", maintain_order="left")
        detail = pl.format("line {}, which is next to it, is damaged", "lost")
        lines = reject(lines, pl.col("lost").is_not_null(), "damaged_neighbour", detail).drop(
            "lost"
        )
    return lines
