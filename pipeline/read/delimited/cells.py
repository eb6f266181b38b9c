"""Turn text cells into numbers. A cell that does not parse rejects its row."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import polars as pl

from rooflake.errors import SourceError
from rooflake.read.batch import reject

Kind = Literal["text", "number", "integer", "nanoseconds"]
DecimalMark = Literal[".", ","]

DTYPES = {"text": pl.String, "number": pl.Float64, "integer": pl.Int64, "nanoseconds": pl.Int64}
NOT_RECORDED = ("", "n/a")
_GROUP_MARKS = " '\u00a0\u202f\u2019"


@dataclass(frozen=True)
class Field:
    """A column that a reader uses, under the first of its `titles` that the header has."""

    kind: Kind
    """`nanoseconds` reads a microsecond timestamp exactly, which a float cannot."""
    titles: Sequence[str]
    required: bool = False
    """Whether a file without the column fails."""
    value_required: bool = False
    """Whether, besides that, a row without a number in it is rejected."""
    missing: tuple[str, ...] = NOT_RECORDED
    """The cells, in lower case, that mean "not recorded"."""
    rejects: bool = True
    """Whether a cell that is no number rejects its row. Otherwise it is NULL."""


def recorded(text: pl.Expr, missing: tuple[str, ...] = NOT_RECORDED) -> pl.Expr:
    """Return the cell without outer spaces, or NULL where it says that nothing was recorded."""
    text = text.str.strip_chars()
    return pl.when(~text.str.to_lowercase().is_in(missing)).then(text)


def plain_number(text: pl.Expr, mark: DecimalMark = ".") -> pl.Expr:
    """Rewrite a number that has thousands marks or a decimal comma as `1234.5`."""
    group = "[" + ("," if mark == "." else ".") + _GROUP_MARKS + "]"
    grouped = text.str.contains(rf"^[-+]?[1-9]\d{{0,2}}({group}\d{{3}})+([{mark}]\d*)?$")
    text = pl.when(grouped).then(text.str.replace_all(group, "")).otherwise(text)
    # Swapping the marks makes a stray decimal point fail to parse.
    return text if mark == "." else text.str.replace_many([",", "."], [".", ","])


def decimal_mark(
    cells: pl.DataFrame,
    delimiter: str,
    grouped: Collection[str] = (),
    *,
    often_grouped: bool = False,
) -> DecimalMark | None:
    """Tell the decimal mark from cells that can be read only one way; None if none can.

    In the columns `grouped`, such as those of whole numbers, `4,096` has a thousands mark. In
    others it has a decimal comma if semicolons split the cells, unless they are `often_grouped`.
    """

    def sample(names: Iterable[str]) -> pl.Series:
        parts = [cells[name].head(2000) for name in names]
        return pl.concat([pl.Series(dtype=pl.String), *parts]).str.strip_chars()

    values = sample(cells.columns)

    def shown(mark: str, other: str) -> int:
        pattern = (
            rf"^-?(\d+[{mark}](\d\d?|\d{{4,}})|(0|\d{{4,}})[{mark}]\d+"
            rf"|\d+([{other}{_GROUP_MARKS}]\d{{3}})+[{mark}]\d+|\d+([{other}]\d{{3}}){{2,}})$"
        )
        return int(values.str.contains(pattern).sum())

    points, commas = shown(".", ","), shown(",", ".")
    if points != commas:
        return "." if points > commas else ","
    fractions = sample(name for name in cells.columns if name not in grouped)
    unclear = fractions.filter(fractions.str.contains(r"^-?\d+,\d{3}$"))
    if unclear.is_empty() or (delimiter == "," and values.str.contains(".", literal=True).any()):
        return None
    if delimiter == ";" and not often_grouped:
        return ","
    raise SourceError(
        f"the comma in '{unclear[0]}' may be a decimal mark or a thousands mark; "
        "save the file with decimal points and no thousands marks"
    )


def parse_plain_numbers(
    text: pl.DataFrame, fields: Mapping[str, Field]
) -> tuple[pl.DataFrame, list[str]]:
    """Convert `fields` as a profiler writes them. Also name the columns where that fails."""
    parsed = text.select(_plain_casts(tuple((name, fields[name].kind) for name in fields)))
    nulls, blanks = (frame.null_count().row(0, named=True) for frame in (parsed, text))

    def is_done(name: str, field: Field) -> bool:
        must_be_finite = field.kind == "number" and "nan" not in field.missing
        if must_be_finite and not parsed[name].is_finite().all():
            return False
        if field.value_required or nulls[name] == blanks[name]:
            return not (field.value_required and nulls[name])
        return bool(nulls[name] == blanks[name] + (text[name] == "N/A").sum())

    return parsed, [name for name, field in fields.items() if not is_done(name, field)]


@cache
def _plain_casts(kinds: tuple[tuple[str, Kind], ...]) -> list[pl.Expr]:
    return [
        _timestamp_ns(pl.col(name).str.strip_chars())
        if kind == "nanoseconds"
        else pl.col(name).cast(DTYPES[kind], strict=False)
        for name, kind in kinds
    ]


def _timestamp_ns(text: pl.Expr) -> pl.Expr:
    # Scientific notation means that a spreadsheet has rounded the time away.
    exact = pl.when(~text.str.contains("[eE]")).then(text)
    return exact.cast(pl.Decimal(22, 3), strict=False).to_physical().cast(pl.Int64, strict=False)


def _plain_cell(field: Field, mark: DecimalMark) -> pl.Expr:
    cell = pl.col("cell").str.normalize("NFKC")
    if "%" in field.titles[0]:
        cell = cell.str.strip_suffix("%")
    # After a timestamp's many digits, either mark can only be the decimal one.
    return plain_number(cell.str.replace(r"^(\d{10,})[.,]", f"${{1}}{mark}"), mark)


def parse_any_spelling(
    frame: pl.DataFrame, name: str, field: Field, mark: DecimalMark
) -> pl.DataFrame:
    """Convert one text column, whatever its spelling, and reject the rows that hold no number."""
    frame = frame.with_columns(cell=recorded(pl.col(name), field.missing)).with_columns(
        plain=_plain_cell(field, mark)
    )
    plain = pl.col("plain")
    value = plain.cast(pl.Float64, strict=False)
    valid = value.is_not_null() if "nan" in field.missing else value.is_finite()
    if field.kind == "integer":
        valid &= (value == value.round()) & (value.abs() < 2.0**63)
        value = pl.coalesce(plain.cast(pl.Int64, strict=False), value.cast(pl.Int64, strict=False))
    elif field.kind == "nanoseconds":
        value = _timestamp_ns(plain)
    valid = valid.fill_null(False)
    expected = "a whole number" if field.kind == "integer" else "a number"
    cell = pl.col(name).fill_null("").str.head(80)
    detail = f"{field.titles[0]} is '" + cell + f"', not {expected}"
    if field.rejects:
        frame = reject(frame, ~valid & pl.col("cell").is_not_null(), "not_a_number", detail)
        frame = reject(frame, ~valid & field.value_required, "empty_cell", detail)
    return frame.with_columns(pl.when(valid).then(value).alias(name)).drop("cell", "plain")
