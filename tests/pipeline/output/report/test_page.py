import html
import re

import pytest
from builders import (
    A2,
    cli,
    collective,
    land,
    matmul,
    op,
    write_csv,
    write_op_table,
    write_rank,
    write_trace,
)

import rooflake
from rooflake.errors import LakeError, UsageError

REDUCE = "hcom_allReduce__1_0_1"


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    root = tmp_path_factory.mktemp("report")
    folder = root / "in"
    for rank, us in enumerate((1000, 4000)):
        run = [matmul(us=100), matmul(us=300), collective(us=us)]
        write_rank(folder / "ranks", rank, run, {REDUCE: (8.388608, 1.0)})
    write_trace(folder / "bare", [op("N/A", None, None, Name="Cast_1"), collective()])
    write_trace(folder / "dropped", [matmul(2**20, 2**20, 2), matmul(2**40, 2**40, 2)])
    write_trace(folder / "instant", [matmul(us=0), op("Mystery", us=0)])
    write_trace(folder / "malformed", [matmul(us="soon")])
    write_op_table(folder / "untimed" / "MatMulV3.csv", [matmul(us="")])
    grid = [matmul(16 * m, 16 * n, us=m + n) for m in range(1, 61) for n in range(1, 51)]
    write_op_table(folder / "grid" / "MatMulV3.csv", grid)
    sizes = [
        {"message_bytes": 2**power, "num_devices": 2, "Duration(us)": 50} for power in range(20)
    ]
    write_csv(folder / "links" / "hcom_allReduce_.csv", sizes)
    return land(folder, root / "lake")


def text_of(lake, collection, tmp_path):
    rooflake.write_report(collection, to=tmp_path / "report.html", lake=lake)
    body = (tmp_path / "report.html").read_text("utf-8").partition("<body>")[2]
    text = " ".join(html.unescape(re.sub("<[^>]*>", " ", body.partition("<script>")[0])).split())
    assert not re.search(r"\b(None|nan|inf|False)\b", text)
    return text


@pytest.mark.parametrize(
    ("collection", "phrases"),
    [
        (
            "ranks",
            [
                "Kernel time per rank 2.90 ms 3 calls",
                "3.00 ms goes on waiting",
                "all_reduce 2 8.00 MiB 1 4.00 ms 3.00 ms 1.00 ms",
                "bfloat16 2 200 µs 57.7% 400 µs 13.8%",
            ],
        ),
        (
            "bare",
            ["records no tensor shapes", "100.0% of the time is not modelled", "Cast 1 10.0 µs"],
        ),
        (
            "dropped",
            ["dropped 2 rows, with 100.0% of the measured time", "over 64 bits", "2.00 TiB"],
        ),
        ("instant", ["The time of 2 rows cannot be true", "No kept call has a measured time"]),
        ("malformed", ["Kept 0", "Malformed, repeated or not an op 1"]),
        ("untimed", ["Rows measured 0 1 without a time", "Nothing to plot"]),
        ("links", ["all_reduce 2 512.00 KiB 50.0 µs", "Measured over modelled time"]),
    ],
)
def test_the_page_says_what_the_collection_holds(lake, tmp_path, collection, phrases):
    text = text_of(lake, collection, tmp_path)
    assert [phrase for phrase in phrases if phrase not in text] == []


def test_a_large_table_is_thinned_and_never_summed(lake, tmp_path):
    text = text_of(lake, "grid", tmp_path)
    assert "1,200 of 3,000 are drawn" in text
    assert "a sample of 2,000 rows" in text
    assert not re.search("Kernel time|Hotspots", text)
    assert (tmp_path / "report.html").stat().st_size < 400_000


def test_the_command_takes_the_latest_collection(tmp_path):
    for day in ("2026-01-09", "2026-01-10", "2025-12-31"):
        write_trace(tmp_path / "in" / day, [matmul()])
    land(tmp_path / "in", tmp_path / "lake")
    done = cli("report", "--to", "new/page.html", cwd=tmp_path)
    assert done.stdout == "Wrote new/page.html: the report on 2026-01-10\n"
    assert "3 collections of this workload" in (tmp_path / "new" / "page.html").read_text("utf-8")


def test_a_folder_or_an_empty_lake_is_refused(tmp_path):
    write_trace(tmp_path / "run", [matmul()])
    lake = land(tmp_path / "run", tmp_path / "lake")
    with pytest.raises(UsageError, match="is a folder"):
        rooflake.write_report(to=tmp_path, lake=lake)
    rooflake.remove("run", lake)
    with pytest.raises(LakeError, match="has no collection"):
        rooflake.write_report(to=tmp_path / "page.html", lake=lake)


@pytest.mark.parametrize(
    ("path", "device", "phrase"),
    [
        ("ascend/llm_training", A2, "Kernel time per rank 651 ms"),
        ("ascend/cnn_level0", A2, "records no tensor shapes"),
        ("tenstorrent/bh_8xp150_deepseek_v3_d_p.csv", "P150x8", "matrix HiFi2"),
        ("nvidia/ncu/bert_nsight.csv", "A100_SXM", "ampere_sgemm_32x32_sliced1x4_tn 4 9.56 µs"),
    ],
)
def test_real_captures_of_every_vendor(corpus, tmp_path, path, device, phrase):
    assert phrase in text_of(land(corpus / path, tmp_path / "lake", device), None, tmp_path)
