"""Files as people save them, through the path that every reader shares."""

import csv
import gzip
import io

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rooflake.errors import SourceError
from rooflake.read.delimited import sheet as sheet_module
from rooflake.read.delimited.cells import Field
from rooflake.read.readers import NotAProfileError, open_source

HEADER = ["Name", "Type", "Start Time(us)", "Duration(us)", "Input Shapes", "aic_mac_ratio"]
ROWS = [
    ["矩阵乘法算子", "MatMul", "1764246877073569.640\t", "1892.92", '"4,8;8,2"', "0.25"],
    ["add, twice", "Add", "1764246877077343.001\t", "48.5", '"4;"', "N/A"],
    ["mul", "Mul", "1764246877077999.5\t", "7.125", "N/A", "0.5"],
]
FIELDS = {
    "name": Field("text", ["Name"]),
    "start_ns": Field("nanoseconds", ["Start Time(us)"]),
    "us": Field("number", ["Duration(us)"], value_required=True),
    "shapes": Field("text", ["Input Shapes"]),
}
CLEAN = [
    ("矩阵乘法算子", 1764246877073569640, 1892.92, '"4,8;8,2"', 0.25),
    ("add, twice", 1764246877077343001, 48.5, '"4;"', None),
    ("mul", 1764246877077999500, 7.125, "N/A", 0.5),
]


def text_of(rows=ROWS, header=HEADER, **dialect):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return file.getvalue()


def read(folder, content, name="kernel_details.csv", encoding=None):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with open_source(path, encoding) as (reader, file):
        return pl.concat(reader.sheet_of(file).blocks(FIELDS, counters="ratio"))


def with_decimal_commas(rows):
    return [[cell.replace(".", ",") for cell in row] for row in rows]


SAVED_AS = {
    "clean": text_of(),
    "bom": "\ufeff" + text_of(),
    "crlf": text_of(lineterminator="\r\n"),
    "cr": text_of(lineterminator="\r"),
    "no final line end": text_of().rstrip("\n"),
    "all quoted": text_of(quoting=csv.QUOTE_ALL),
    "semicolons": text_of(with_decimal_commas(ROWS), delimiter=";"),
    "tabs": text_of(with_decimal_commas(ROWS), delimiter="\t"),
    "semicolons and points": text_of(delimiter=";"),
    "quoted decimal commas": text_of(with_decimal_commas(ROWS)),
    "thousands": text_of().replace("1892.92", '"1,892.92"'),
    "header case": text_of(header=[f" {name.upper().replace('(', ' (')} " for name in HEADER]),
    "full-width brackets": text_of().replace("(us)", "\uff08us\uff09"),
    "reordered": text_of([row[::-1] for row in ROWS], HEADER[::-1]),
    "extra column": text_of([[*row, "a note"] for row in ROWS], [*HEADER, "Notes"]),
    "blank rows": text_of([ROWS[0], [], [""] * 6, *ROWS[1:], []]),
    "title": 'Night run, "final"\n\n==PROF== done\n' + text_of(),
    "long program output": "step 1 loss 0.5\n" * 5000 + text_of(),
    "trailing separators": text_of().replace("\n", ",\n"),
    "utf-16": text_of(lineterminator="\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + text_of()).encode("utf-16-be"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_saved_file_gives_the_clean_result(tmp_path, form):
    frame = read(tmp_path, SAVED_AS[form])
    assert frame["rule"].to_list() == [None] * 3
    assert frame[*FIELDS, "number_0"].rows() == CLEAN


def test_gzip_and_awkward_names(tmp_path):
    frame = read(tmp_path, gzip.compress(text_of().encode()), "夜间 [1] 'a'.csv.gz")
    assert frame[*FIELDS, "number_0"].rows() == CLEAN


def test_lines_are_physical(tmp_path):
    two_lines = ["two\nlines", *ROWS[0][1:]]
    frame = read(tmp_path, "title\n\n" + text_of([two_lines, [], ROWS[1]]))
    assert frame["line", "name"].rows() == [(4, "two\nlines"), (7, "add, twice")]


@pytest.mark.parametrize(
    ("damaged", "rule", "cause"),
    [
        ("a,Add,1.0,2.0", "field_count", "4 fields where the header has 6"),
        ("a,Add,1.0,2.0,N/A,0.5,7", "field_count", "7 fields where the header has 6"),
        ("a,Add,1.0,2.0,N/A,0.5,", "field_count", "7 fields where the header has 6"),
        ('a,Add,1.0,2.0,"""4,8', "unclosed_quote", "a quote is not closed"),
        ('"', "unclosed_quote", "a quote is not closed"),
        ("a,Add,1.0,fast,N/A,0.5", "not_a_number", "Duration(us) is 'fast', not a number"),
        ("a,Add,1.0,,N/A,0.5", "empty_cell", "Duration(us) is '', not a number"),
        ("a,Add,1.0,inf,N/A,0.5", "not_a_number", "Duration(us) is 'inf', not a number"),
        ("a,Add,soon,2.0,N/A,0.5", "not_a_number", "Start Time(us) is 'soon'"),
    ],
)
def test_a_damaged_line_is_rejected_and_its_neighbours_are_not(tmp_path, damaged, rule, cause):
    lines = text_of().splitlines()
    frame = read(tmp_path, "\n".join([*lines[:2], damaged, *lines[2:], ""]))
    ((line, detail),) = frame.filter(rule=rule)["line", "detail"].rows()
    assert line == 3
    assert cause in detail
    assert frame.filter(pl.col("rule").is_null())[*FIELDS, "number_0"].rows() == CLEAN


def test_a_file_cut_inside_its_last_number(tmp_path):
    frame = read(tmp_path, text_of([ROWS[0], ROWS[2], ROWS[0]])[: -len(".25\n")])
    assert frame["rule"].to_list() == [None, None, "cut_short"]
    assert "ends inside" in frame["detail"][-1]


def test_a_time_that_a_spreadsheet_rounded_is_unknown(tmp_path):
    frame = read(tmp_path, text_of().replace("1764246877073569.640\t", "1.76425E+15"))
    assert frame["start_ns", "rule"].row(0) == (None, None)


@pytest.mark.parametrize("delimiter", ["\t", ","])
def test_an_ambiguous_comma_is_named(tmp_path, delimiter):
    with pytest.raises(SourceError, match="'1,250' may be a decimal mark"):
        read(tmp_path, text_of([["a", "Add", "1", "1,250", "N/A", "1"]], delimiter=delimiter))


def test_an_unreadable_counter_is_null_and_its_row_is_kept(tmp_path):
    frame = read(tmp_path, text_of().replace("0.25", "#DIV/0!"))
    assert frame["rule", "us", "number_0"].rows() == [
        (None, 1892.92, None),
        (None, 48.5, None),
        (None, 7.125, 0.5),
    ]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Größe_kernel", "cp1252"), ("测试", "gbk"), ("行列", "shift_jis"), ("ядро", "mac_cyrillic")],
)
def test_an_encoding_is_never_guessed(tmp_path, name, encoding):
    content = text_of([ROWS[2], [name, *ROWS[0][1:]]]).encode(encoding)
    assert read(tmp_path, content, encoding=encoding)["name"].to_list() == ["mul", name]
    with pytest.raises(SourceError, match=r"line 3 is not utf-8 text.*--encoding"):
        read(tmp_path, content)


@pytest.mark.parametrize("saved_as", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_wins_over_the_named_encoding(tmp_path, saved_as):
    frame = read(tmp_path, text_of().encode(saved_as), encoding="cp1252")
    assert frame[*FIELDS, "number_0"].rows() == CLEAN


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("block_bytes", [1, 2, 7, 50])
def test_a_character_or_a_line_end_may_span_blocks(tmp_path, monkeypatch, encoding, block_bytes):
    monkeypatch.setattr(sheet_module, "BLOCK_BYTES", block_bytes)
    frame = read(tmp_path, text_of(lineterminator="\r\n").encode(encoding))
    assert frame[*FIELDS, "number_0"].rows() == CLEAN
    assert frame["line"].to_list() == [2, 3, 4]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (text_of([ROWS[0], ["x" * (5 << 20), *ROWS[0][1:]]]), "line 3 is longer than the limit"),
        (text_of() + "x" * (30 << 20), "line 5 is longer than the limit"),
        (text_of(header=[*HEADER, *map(str, range(10_000))]), "10,006 columns; the limit"),
    ],
    ids=["line", "endless line", "columns"],
)
def test_a_file_past_a_limit_is_refused(tmp_path, content, message):
    with pytest.raises(SourceError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("name", "content", "error", "message"),
    [
        ("Add.csv", b"version https://git-lfs.github.com/spec/v1\n", SourceError, "Git LFS"),
        ("Add.csv", b"", NotAProfileError, "empty"),
        ("notes.csv", b"a,b\n1,2\n", NotAProfileError, "no line is the header"),
        ("kernel_details.csv", b"a,b\n1,2\n", SourceError, "no line is the header"),
        ("core.0", bytes(range(256)) * 9, NotAProfileError, "."),
        ("k.csv.gz", gzip.compress(text_of().encode())[:-12], SourceError, "gzip data is damaged"),
        ("k.csv", text_of(header=["Name", *HEADER[1:5], "name"]), SourceError, "two columns"),
    ],
)
def test_each_unreadable_file_has_its_own_message(tmp_path, name, content, error, message):
    with pytest.raises(error, match=message) as raised:
        read(tmp_path, content, name)
    assert raised.type is error


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(
    cuts=st.lists(st.none() | st.integers(1, 50), min_size=1, max_size=12),
    names=st.lists(st.text('ab ,;"\n é', min_size=1, max_size=6), min_size=12, max_size=12),
    block_bytes=st.sampled_from([64, 300, 1 << 20]),
)
def test_every_line_is_accounted_for_wherever_blocks_end(
    tmp_path_factory, cuts, names, block_bytes
):
    text, whole, cut, line = text_of([]), {}, [], 2
    for cut_at, name in zip(cuts, names, strict=False):
        record = text_of([], [f"k{name if cut_at is None else ''}", *ROWS[0][1:]])
        if cut_at is None:
            whole[line] = f"k{name}"
        else:
            record = record[:cut_at] + "\n"
            cut.append(line)
        text, line = text + record, line + record.count("\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sheet_module, "BLOCK_BYTES", block_bytes)
        frame = read(tmp_path_factory.mktemp("cut"), text, encoding="utf-8")
    assert dict(frame.filter(pl.col("rule").is_null())["line", "name"].rows()) == whole
    assert frame.drop_nulls("rule")["line"].to_list() == cut
