import datetime

import polars as pl
import pytest
from builders import read_rows
from nsight_exports import details, launch, raw

from rooflake.errors import SourceError
from rooflake.read.delimited import sheet as sheets
from rooflake.read.nsight.metrics import base_unit
from rooflake.read.readers import open_source

TIME = "gpu__time_duration.sum"
both_pages = pytest.mark.parametrize("page", [details, raw])


@pytest.fixture
def read(tmp_path):
    """Rows with their descriptions, and with their metrics under the stored names."""

    def read(text):
        (tmp_path / "ncu.csv").write_text(text)
        rows, batch = read_rows(tmp_path / "ncu.csv")
        names = {f"number_{index}": title for index, title in enumerate(batch.number_names)}
        names |= {f"text_{index}": f"text {title}" for index, title in enumerate(batch.text_names)}
        return rows.rename(names).sort("line")

    return read


def test_both_pages_and_both_header_generations_describe_a_launch_alike(read):
    exports = [
        details(launch("k<4, 0>")),
        raw(launch("k<4, 0>")),
        details(launch("k<(unsigned long)4, (bool)0>", cc=None)),
    ]
    for text in exports:
        assert read(text)["op", "attributes", "duration_us", "stream", "rule"].rows() == [
            ("k<4, 0>", "block=384|grid=264", 12.5, 7, None)
        ]


def test_a_launch_is_on_its_first_line_below_any_program_output(read):
    preamble = "==PROF== Connected to process 77\nloss, 0.25\n"
    assert read(preamble + details(launch(), launch()))["line"].to_list() == [4, 11]
    assert read(preamble + raw(launch(), launch()))["line"].to_list() == [5, 6]


@pytest.mark.parametrize(
    ("unit", "base", "scale"),
    [
        ("usecond", "ns", 1e3),
        ("second", "ns", 1e9),
        ("Kbyte/block", "byte/block", 1e3),
        ("Gbyte/second", "byte/s", 1e9),
        ("cycle/nsecond", "hz", 1e9),
        ("Mhz", "hz", 1e6),
        ("sector/us", "sector/s", 1e6),
        ("sectors", "sectors", 1),
        ("%", "%", 1),
    ],
)
def test_units_reduce_to_base_units(unit, base, scale):
    assert base_unit(unit) == (base, scale)


def test_units_may_change_from_line_to_line(read):
    times = [("us", "16.45"), ("msecond", "1.5"), ("s", "2")]
    rows = read(details(*(launch(**{TIME: time}) for time in times)))
    assert rows["duration_us"].to_list() == [16.45, 1500, 2e6]
    assert rows["Stats: Duration (ns)"].to_list() == [16450, 1.5e6, 2e9]


@both_pages
def test_a_locale_with_decimal_commas_is_read(read, page):
    rows = read(page(launch(**{TIME: ("us", "1.234,50"), "dram__bytes.sum": ("byte", "2.048")})))
    assert rows["duration_us", "counted_traffic_bytes"].row(0) == (1234.5, 2048)


@both_pages
def test_without_a_duration_time_is_cycles_over_the_clock(read, page):
    cycles = {
        "sm__cycles_elapsed.avg": ("cycle", "3,000"),
        "sm__cycles_elapsed.avg.per_second": ("cycle/nsecond", "1.5"),
    }
    assert read(page(launch(**cycles, **{TIME: None})))["duration_us"].item() == 2
    assert read(page(launch(**cycles)))["duration_us"].item() == 12.5


@both_pages
@pytest.mark.parametrize(
    ("metrics", "traffic", "assumed"),
    [
        ({"dram__bytes.sum": ("byte", "66,048")}, 66048, False),
        (
            {"dram__bytes_read.sum": ("Kbyte", "8.448"), "dram__bytes_write.sum": ("Mbyte", "2")},
            2_008_448,
            False,
        ),
        ({"dram__bytes_read.sum": ("byte", "512")}, None, False),
        ({"dram__bytes.sum.per_second": ("Gbyte/s", "2")}, 25_000, True),
        ({"Memory Throughput": ("%", "61.8")}, None, False),
    ],
)
def test_traffic_is_what_dram_counted(read, page, metrics, traffic, assumed):
    row = read(page(launch(**metrics))).row(0, named=True)
    assert (row["rule"], row["counted_traffic_bytes"]) == (None, traffic)
    assert (row["assumption"] is not None) == assumed


@pytest.mark.parametrize(
    ("printed", "size"),
    [
        (("Kbyte/block", "1.02"), 1024),
        (("Kbyte/block", "49.15"), 49152),
        (("Kbyte/block", "1.028000"), 1028),
        (("byte/block", "1,020"), 1020),
    ],
)
def test_a_rounded_shared_memory_size_is_restored(read, printed, size):
    rows = read(details(launch(launch__shared_mem_per_block_static=printed)))
    assert rows["gpu_launch"].item()["static_shared_bytes"] == size


@both_pages
def test_an_incomplete_launch_lands_without_time_or_geometry(read, page):
    unread = {name: (unit, "n/a") for name, (unit, _) in launch()[1].items()}
    rows = read(page(launch(), launch(grid=0, block=0, **unread | {TIME: ("ns", "-nan")})))
    assert rows["rule", "duration_us", "attributes"].row(1) == (None, None, None)


def test_a_launch_with_only_a_rule_lands_and_keeps_the_finding(read):
    header = details(launch(cc=None)).partition("\n")[0]
    rows = read(f'{header}\n0,77,app,gemm,7,Occupancy,,,,TheoreticalOccupancy,OPT,"Two\nlines"\n')
    assert rows["rule", "duration_us", "text Occupancy: rule TheoreticalOccupancy"].rows() == [
        (None, None, "OPT Two\nlines")
    ]


@both_pages
def test_a_metric_that_is_no_number_is_kept_as_text(read, page):
    rows = read(
        page(*(launch(l2__hits=("sector", hits)) for hits in ("1,200", "3 (1; 2)", "no data")))
    )
    assert rows["l2__hits (sector)", "text l2__hits (sector)", "text ID"].rows() == [
        (1200, None, "0"),
        (None, "3 (1; 2)", "1"),
        (None, None, "2"),
    ]


@both_pages
@pytest.mark.parametrize(
    ("bad", "rule", "cause"),
    [
        (launch(**{TIME: ("ns", "12x5")}), "bad_metric", "is '12x5', not a number"),
        (launch(**{TIME: ("ns", "-3")}), "bad_metric", "is '-3', not a number from 0"),
        (launch(**{TIME: ("ns", "inf")}), "bad_metric", "is 'inf', not a number"),
        (launch(registers="31.5"), "bad_metric", "not a whole number"),
        (launch(grid="many"), "bad_metric", "is 'many'"),
        (launch(launch__grid_size=("", 26)), "launch_geometry", "1)', but its metric is 26"),
        (launch(block=2048), "launch_geometry", "at most 1024 threads"),
        (launch(cc="hopper"), "not_a_number", "CC is 'hopper'"),
        (launch(""), "empty_cell", "Kernel Name is empty"),
    ],
)
def test_a_cell_that_makes_no_sense_rejects_only_its_launch(read, page, bad, rule, cause):
    rows = read(page(launch(), bad, launch()))
    assert rows["rule"].to_list() == [None, rule, None]
    assert cause in rows["detail"][1]


@both_pages
def test_a_time_in_an_unknown_unit_is_rejected(read, page):
    assert "in 'tick'" in read(page(launch(**{TIME: ("tick", "5")})))["detail"].item()


@pytest.mark.parametrize("index", [8, 11, 14])
@pytest.mark.parametrize("keep", [slice(0, 30), slice(0, -3)])
def test_a_damaged_line_takes_its_own_launch_and_no_other(read, index, keep):
    lines = details(launch(), launch(), launch()).splitlines()
    lines[index] = lines[index][keep]
    rows = read("\n".join(lines) + "\n")
    assert rows.filter(pl.col("rule").is_null())["line"].to_list() == [2, 16]
    assert rows.height == 4
    assert "damaged_neighbour" in rows["rule"]
    assert rows["detail"].str.contains(f"line {index + 1}, which is next to it").sum() == 1


@both_pages
def test_output_after_the_table_harms_no_launch(read, page):
    rows = read(page(launch()) + "==PROF== Disconnected from process 77\nAll done\n")
    assert rows["rule"].to_list() == [None, "profiler_message", "field_count"]


@both_pages
def test_appended_exports_keep_their_own_ids_and_units(read, page):
    rows = read(page(launch()) + page(launch(**{TIME: ("ms", "2")})))
    assert rows["rule", "duration_us"].rows() == [
        (None, 12.5),
        ("repeated_header", None),
        (None, 2000),
    ]


def test_launches_that_share_an_id_are_not_merged(read):
    first, second = details(launch()), details(launch(**{TIME: ("ms", "2")}))
    assert "another value" in read(first + second.partition("\n")[2])["detail"].item()
    other = details(launch("softmax")).partition("\n")[2]
    assert read(first + other)["rule"].item() == "launch_id"


def test_a_raw_page_fails_without_its_units_or_with_a_second_set_of_columns(read):
    header, _, row = raw(launch()).splitlines(keepends=True)
    with pytest.raises(SourceError, match="line 2: the row of units"):
        read(header + row)
    with pytest.raises(SourceError, match="line 4: a second export with other columns"):
        read(raw(launch(a__b=("", 1))) + raw(launch(c__d=("", 1))))


@both_pages
def test_the_size_of_the_blocks_changes_nothing(read, page, monkeypatch):
    launches = [
        launch(f"k{number}", grid=number + 1, **{f"m__{number}": ("", number)})
        for number in range(5)
    ]
    if page is raw:
        launches = [launch(f"k{number}", grid=number + 1) for number in range(12)]
    lines = page(*launches).splitlines()
    lines[9] = lines[9][:25]
    text = "\n".join(lines)
    whole = read(text)
    monkeypatch.setattr(sheets, "BLOCK_BYTES", 400)
    assert read(text)[whole.columns].equals(whole)


def test_shuffled_lines_are_regrouped_or_refused(read, monkeypatch):
    header, *lines = details(launch(grid=1), launch(grid=2)).splitlines(keepends=True)
    text = header + "".join(sorted(lines, key=lambda line: line.split('"Stats"')[1][:9]))
    assert read(text)["attributes"].to_list() == ["block=384|grid=1", "block=384|grid=2"]
    monkeypatch.setattr(sheets, "BLOCK_BYTES", 200)
    with pytest.raises(SourceError, match="sort them by ID"):
        read(text)


def test_an_old_export_is_dated_by_its_first_launch(tmp_path):
    columns, metrics = launch(cc=None)
    path = tmp_path / "ncu.csv"
    path.write_text(details((columns | {"Kernel Time": "2023-May-07 19:59:29"}, metrics)))
    with open_source(path) as (reader, file):
        assert reader.inspect(file).date == datetime.date(2023, 5, 7)


def test_a_raw_page_without_metrics_lands_its_launches(read):
    assert read(raw((launch()[0], {})))["attributes", "duration_us"].rows() == [
        ("block=384|grid=264", None)
    ]


def test_a_total_that_a_spreadsheet_added_harms_no_launch(read):
    rows = read(details(launch(cc=None)) + "Total,,,,,,,,99\n")
    assert rows["rule"].to_list() == [None, "not_a_number"]


@both_pages
def test_between_semicolons_a_comma_is_never_guessed_to_be_decimal(read, page):
    def saved(unit, time):
        return page(launch(**{TIME: (unit, time)})).replace('","', '";"')

    assert read(saved("us", "12,50"))["duration_us"].to_list() == [12.5]
    with pytest.raises(SourceError, match="the comma in '12,500' may be"):
        read(saved("ns", "12,500"))


def test_a_quoted_profiler_message_costs_no_launch(read):
    found = read(details(launch()) + '"==PROF== Disconnected from process 77"\n')
    assert found["rule"].to_list() == [None, "profiler_message"]
