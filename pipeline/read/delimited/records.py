"""Split delimited text into cells, and account for every line.

polars alone pads a short line with NULLs and knows no line numbers. So each line gets a sentinel
field: if every sentinel arrives in the last column, every line was whole. Only a block that fails
that test is examined line by line. pyarrow's `invalid_row_handler` is as fast, but it has no
physical line numbers, and an unclosed quote makes it swallow the good lines that follow.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from rooflake.errors import SourceError
from rooflake.read.batch import KEPT, reject
from rooflake.read.delimited.text import MOST_LINE_BYTES

FAULT_COLUMNS = ("rule", "detail", "raw_line")
"""Why a line is no record, and the start of that line. All are NULL for a record."""
_LONGEST_RECORD_LINES = 200
_QUOTED = r'"(?:[^"]|"")*"'
_TEXT = pl.col("text")


@dataclass(frozen=True)
class Layout:
    """What a record looks like. Fields beyond `fewest_fields` may be left off its end."""

    delimiter: str
    fields: int
    fewest_fields: int
    pads_freely: bool
    """Whether any line may end in extra separators. Otherwise most lines must end in as many."""

    @cached_property
    def cells(self) -> list[str]:
        return [f"cell_{index}" for index in range(self.fields)]


def records(blocks: Iterable[bytes], layout: Layout, header_line: int) -> Iterator[pl.DataFrame]:
    """Yield `line`, the FAULT_COLUMNS and one text column per field, for lines below the header.

    A line that is no record has NULL cells. Blank lines are left out.
    """
    line = 1
    held = b""
    last_fields = pl.Series(dtype=pl.String)
    for block in blocks:
        block, held = held + block, b""
        _refuse_long_lines(block, line)
        if line <= header_line:
            *above, block = block.split(b"\n", header_line - line + 1)
            line += len(above)
            block = block if line > header_line else b""
        if not block:
            continue
        if not block.endswith(b"\n"):
            frame = _parse(block + b"\n", line, layout)[0]
            yield _refuse_if_cut(frame, last_fields, layout)
            return
        frame, lines, held = _parse(block, line, layout, more_follows=True)
        line += lines
        last_fields = frame[layout.cells[-1]].tail(100)
        yield frame
    if held:
        yield _parse(held, line, layout)[0]


def _refuse_long_lines(block: bytes, first_line: int) -> None:
    start = 0
    while len(block) - start > MOST_LINE_BYTES:
        end = block.rfind(b"\n", start, start + MOST_LINE_BYTES + 1)
        if end < 0:
            line = first_line + block.count(b"\n", 0, start)
            raise SourceError(
                f"line {line} is longer than the limit of {MOST_LINE_BYTES >> 20} MiB"
            )
        start = end + 1


def _parse(
    block: bytes, first_line: int, layout: Layout, *, more_follows: bool = False
) -> tuple[pl.DataFrame, int, bytes]:
    """Return the block's records, the lines they took, and a last record that is still open."""
    frame = _parse_whole_lines(block, layout)
    if frame is not None:
        lines = pl.int_range(first_line, first_line + frame.height, eager=True).alias("line")
        frame = frame.with_columns(lines, **dict.fromkeys(FAULT_COLUMNS, pl.lit(None, pl.String)))
        return _without_blank_rows(frame, layout), len(lines), b""

    texts = block.decode().split("\n")[:-1]
    open_from = _join_quoted_line_breaks(texts, layout)
    held = b""
    if more_follows and open_from is not None:
        held = ("\n".join(texts[open_from:]) + "\n").encode()
        del texts[open_from:]
    frame = _parse_line_by_line(pl.Series("text", texts, pl.String), first_line, layout)
    return _without_blank_rows(frame, layout), len(texts), held


def _parse_whole_lines(block: bytes, layout: Layout) -> pl.DataFrame | None:
    sentinel = f"{layout.delimiter}$\n".encode()
    marked = block.replace(b"\n", sentinel)
    lines = (len(marked) - len(block)) // (len(sentinel) - 1)
    try:
        frame = _read_csv(marked, layout.delimiter, [*layout.cells, "sentinel"])
    except pl.exceptions.PolarsError:
        return None
    arrived = (frame.drop_in_place("sentinel") == "$").sum()
    return frame if frame.height == arrived == lines else None


def _read_csv(text: bytes, delimiter: str, columns: list[str]) -> pl.DataFrame:
    schema = dict.fromkeys(columns, pl.String)
    return pl.read_csv(text, has_header=False, separator=delimiter, schema=schema)


def _record_pattern(layout: Layout) -> str:
    delimiter = re.escape(layout.delimiter)
    field = rf'(?: *{_QUOTED} *|[^"{delimiter}]*)'
    return rf"^{field}(?:{delimiter}{field})*$"


def _join_quoted_line_breaks(texts: list[str], layout: Layout) -> int | None:
    """Move each record that spans lines onto its first line; return where an unclosed one starts.

    Lines are joined only into a well-formed record, so a line cut inside quotes takes no
    neighbour with it.
    """
    quotes = pl.Series(texts, dtype=pl.String).str.count_matches('"', literal=True)
    odd = deque((quotes % 2 == 1).arg_true())
    well_formed = re.compile(_record_pattern(layout))
    while len(odd) > 1:
        first, last = odd.popleft(), odd[0]
        joined = "\n".join(texts[first : min(last, first + _LONGEST_RECORD_LINES) + 1])
        fields = re.sub(_QUOTED, "", joined).count(layout.delimiter) + 1
        between = texts[first + 1 : last]
        swallows_a_record = any(text.count(layout.delimiter) >= fields - 1 for text in between)
        fits = layout.fewest_fields <= fields <= layout.fields
        if fits and not swallows_a_record and well_formed.match(joined):
            texts[first : last + 1] = [joined, *[""] * (last - first)]
            odd.popleft()
    return odd[0] if odd and len(texts) - odd[0] < _LONGEST_RECORD_LINES else None


def _parse_line_by_line(texts: pl.Series, first_line: int, layout: Layout) -> pl.DataFrame:
    delimiter, escaped = layout.delimiter, re.escape(layout.delimiter)
    lines = (
        texts.to_frame()
        .with_columns(line=pl.int_range(first_line, first_line + len(texts)))
        .filter(~_TEXT.str.contains(rf'^(?:[\s\x1a{escaped}]|"")*$'))
        .with_columns(
            well_formed=_TEXT.str.contains(_record_pattern(layout)),
            fields=_TEXT.str.replace_all(_QUOTED, "").str.count_matches(delimiter, literal=True)
            + 1,
        )
    )
    lines = _without_padding(lines, layout)
    lines = lines.with_columns(**dict.fromkeys(FAULT_COLUMNS, pl.lit(None, pl.String)))
    shown, fits = (
        _TEXT.str.head(200),
        pl.col("fields").is_between(layout.fewest_fields, layout.fields),
    )
    detail = "a quote is not closed, or stands inside a field: " + shown
    lines = reject(lines, ~pl.col("well_formed"), "unclosed_quote", detail)
    detail = pl.format(f"{{}} fields where the header has {layout.fields}: {{}}", "fields", shown)
    lines = reject(lines, ~fits, "field_count", detail).with_columns(
        raw_line=pl.when(~KEPT).then(shown)
    )
    # Each field is matched whole, so that only the spaces around its quotes are dropped.
    tight = _TEXT.str.replace_all(rf' *({_QUOTED}) *|([^"{escaped}]+)', "${1}${2}")
    filler = pl.lit(delimiter * layout.fields).str.head(layout.fields - pl.col("fields").cast(int))
    rows = pl.when(KEPT).then(tight + filler)
    blank = delimiter * (layout.fields - 1)
    text = lines.select((rows.fill_null(blank) + "\n").str.join("")).item()
    cells = (
        _read_csv(text.encode(), delimiter, layout.cells)
        if lines.height
        else pl.DataFrame(schema=dict.fromkeys(layout.cells, pl.String))
    )
    return cells.hstack(lines["line", *FAULT_COLUMNS])


def _without_padding(lines: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Take the extra empty fields off the ends of lines, where they cannot be damage."""
    fields = pl.col("fields").cast(pl.Int64)
    padding = pl.lit(layout.delimiter).repeat_by((fields - layout.fields).clip(0)).list.join("")
    # Spreadsheets pad every line alike.
    is_usual = (fields == fields.mode().min()) & (pl.len() > 1)
    padded = (fields > layout.fields) & _TEXT.str.ends_with(padding)
    padded &= is_usual | layout.pads_freely
    return lines.with_columns(
        text=pl.when(padded).then(_TEXT.str.strip_suffix(padding)).otherwise(_TEXT),
        fields=pl.when(padded).then(layout.fields).otherwise(fields),
    )


def _without_blank_rows(frame: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    first = frame[layout.cells[0]]
    if not first.has_nulls() and not (first.str.strip_chars() == "").any():
        return frame
    filled = pl.any_horizontal(pl.col(layout.cells).str.strip_chars().str.len_bytes() > 0)
    return frame.filter(filled.fill_null(False) | ~KEPT)


def _refuse_if_cut(frame: pl.DataFrame, earlier: pl.Series, layout: Layout) -> pl.DataFrame:
    """Reject a last line that has no line end, if its last field looks cut short.

    Editors drop the final line end of whole files too, so the line is refused only if that field
    has fewer decimals than every one above it.
    """
    if frame.is_empty() or frame["detail"][-1] is not None:
        return frame
    values = pl.concat([earlier, frame[layout.cells[-1]]], how="vertical").fill_null("")
    decimals = values.str.extract(r"^ *-?\d*((?:[.,]\d*)?)$").str.len_bytes()
    above, last = decimals.head(-1).drop_nulls(), decimals[-1]
    if len(above) < 2 or last is None:
        return frame
    fixed_width = above.n_unique() == 1 and len(above) >= 10
    if not ((above > last).all() and (fixed_width or last <= 1)):
        return frame
    cut = (
        f"the file ends inside this line's last field, at '{values[-1]}'; "
        "if it is whole, end the line"
    )
    return reject(frame, pl.col("line") == frame["line"][-1], "cut_short", cut)
