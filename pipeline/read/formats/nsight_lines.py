"""The lines of a Nsight Compute export, checked, and told apart by launch."""

from collections.abc import Iterator, Mapping

import polars as pl

from rooflake.errors import SourceError
from rooflake.read.batch import reject
from rooflake.read.cells import Field, recorded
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
NO_ID = "ID is empty"
_QUOTED_LINE = r"(?:has \d+|inside a field): (.*)"
"""Where the detail of a line that is no record repeats the line."""
KEY = ["export", "id", "process"]
_ID, _LINE, _REASON, _DETAIL = (pl.col(name) for name in ("id", "line", "reason", "detail"))


def checked_lines(
    sheet: Sheet, fields: Mapping[str, Field], fewest_fields: int | None
) -> Iterator[pl.DataFrame]:
    """Yield checked lines. `export` counts the headers so far, for IDs start again after each."""
    export, titles = 0, None
    for lines in sheet.blocks({**_LAUNCH_FIELDS, **fields}, fewest_fields=fewest_fields):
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
        lines = reject(lines, _ID.is_null(), NO_ID)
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


def whole_launches(blocks: Iterator[pl.DataFrame], delimiter: str) -> Iterator[pl.DataFrame]:
    """Hold back each block's last launch, which may go on in the next."""
    lines, done = next(blocks, None), None
    while lines is not None:
        lines, after = _with_damage_spread(lines, delimiter), next(blocks, None)
        if after is not None and (last := lines.drop_nulls("id").tail(1)).height:
            same = pl.all_horizontal(pl.col(it).eq_missing(last[it].item()) for it in KEY)
            held = same | (last["line"].item() < _LINE)
            lines, after = lines.filter(~held), pl.concat([lines.filter(held), after])
        keys = lines[KEY].drop_nulls("id").unique()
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
        belongs = enclosed | pl.coalesce(
            claimed == fill(_ID), ~is_prose, pl.col("op_name").is_not_null()
        )
        beside = lines.select(line=fill(whole), lost=pl.when(damaged & belongs).then(_LINE))
        lost = beside.drop_nulls().unique("line", keep="first")
        lines = lines.join(lost, "line", "left", maintain_order="left")
        detail = pl.format("line {}, which is next to it, is damaged", "lost")
        lines = reject(lines, pl.col("lost").is_not_null(), detail).drop("lost")
    return lines
