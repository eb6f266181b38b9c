import csv
import statistics

import pytest
from builders import (
    A2,
    cli,
    collective,
    land,
    matmul,
    op,
    rows,
    write_csv,
    write_op_table,
    write_trace,
)

import rooflake
from rooflake.errors import RooflakeError, UsageError

MEAN, MEDIAN, STD = (
    f"Profiling {statistic} Duration(us)" for statistic in ("Average", "Median", "Std")
)
HOSTILE = [
    "<script>",
    "=1+1",
    "../x",
    "/etc/x",
    "a/b",
    "a:b",
    "a_b",
    "add",
    "ADD",
    "CON",
    "x" * 300,
]


def table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def signatures(lake, collection):
    query = (
        "SELECT DISTINCT signature_id FROM ops WHERE collection = ? AND output_shapes IS NOT NULL"
    )
    return set(rows(lake, query, collection))


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    root = tmp_path_factory.mktemp("export")
    timed = [(10, "1.0"), (11, "N/A"), (21, "2.0"), (12, "N/A")]
    run = [matmul(us=us) | {"aic_mac_time(us)": mac} for us, mac in timed]
    run += [matmul(us=7, dtype="FLOAT16"), matmul(65536, 65536, 64), collective()]
    run += [op("Mul", ";", ""), op("ApplyAdamWV2", "8;8", None)]
    write_trace(root / "in" / "run", run)
    write_trace(root / "in" / "other", [op("Add")])
    write_trace(root / "in" / "bare", [op("Add", None, None)])
    write_trace(
        root / "in" / "hostile",
        [op(op_type, us=number + 1) for number, op_type in enumerate(HOSTILE)],
    )
    write_op_table(root / "in" / "grid" / "MatMulV3.csv", [matmul(us=5), matmul(8, us="")])
    gemm = {"framework": "x", "version": "1", "device": "H100", "op_name": "gemm"}
    gemm |= {
        "kernel_source": "k",
        "gemm_dtype": "float16",
        "m": 8,
        "n": 16,
        "k": 32,
        "latency": 0.5,
    }
    write_csv(root / "gemms" / "gemm_perf.txt", [gemm, gemm | {"gemm_dtype": "fp8"}])
    land(root / "gemms", root / "lake", "H100_SXM")
    return land(root / "in", root / "lake", budget="1GiB")


def test_calls_are_summarised_by_signature(lake, tmp_path):
    done = rooflake.export_tables("run", tmp_path, lake)
    bf16, fp16 = table(done.files["MatMulV3"])
    spread = f"{statistics.pstdev([10, 11, 21, 12]):.6f}"
    assert [bf16[column] for column in (MEAN, MEDIAN, STD)] == ["13.500000", "11.500000", spread]
    assert bf16["Profiling Average aic_mac_time(us)"] == "1.500000"
    assert bf16["Profiling Average aiv_time(us)"] == ""
    assert (fp16["Input Data Types"], fp16[MEAN]) == ("FLOAT16;FLOAT16", "7.000000")
    scalars = done.files["Mul"].read_bytes().split(b"\r\n")[1]
    assert scalars.startswith(
        b',AI_CORE,""";""",DT_BF16;DT_BF16,ND;ND,"""""",DT_BF16,ND,10.000000,'
    )


def test_the_command_accounts_for_every_call(lake, tmp_path):
    done = cli("export", "run", "--to", "out", "--lake", lake.root, cwd=tmp_path)
    assert done.stdout == "Wrote out: 2 tables, 3 rows, from 6 calls\n"
    assert done.stderr.splitlines() == [
        "Left out: 1 row over budget (MatMulV3)",
        "Left out: 1 row without input shapes (hcom_allReduce_)",
        "Left out: 1 row without output shapes (ApplyAdamWV2)",
    ]


def test_a_capture_without_shapes_says_so(lake, tmp_path):
    with pytest.raises(RooflakeError, match=r"1 row without input shapes \(Add\)"):
        rooflake.export_tables("bare", tmp_path / "out", lake)
    assert not (tmp_path / "out").exists()


def test_a_table_keeps_its_unmeasured_rows_and_invents_no_spread(lake, tmp_path):
    found = table(rooflake.export_tables("grid", tmp_path, lake).files["MatMulV3"])
    assert [(row[MEAN], row[STD]) for row in found] == [("5.000000", ""), ("", "")]


@pytest.mark.parametrize("collection", ["run", "grid", "gemms"])
def test_an_export_lands_with_the_same_signatures(lake, tmp_path, collection):
    rooflake.export_tables(collection, tmp_path / "again", lake)
    again = signatures(land(tmp_path / "again", tmp_path / "lake"), "again")
    assert len(again) >= 2
    assert again == signatures(lake, collection)


def test_attributes_follow_msmodelings_columns(lake, tmp_path):
    first, _ = table(rooflake.export_tables("gemms", tmp_path, lake).files["MatMul"])
    assert (first["Input Shapes"], first[MEAN]) == ('"8,32;16,32"', "500.000000")
    assert list(first.items())[-1] == ("rooflake attributes", "recipe=float16|transpose_b=true")


def test_a_tables_own_columns_are_kept(tmp_path):
    row = op("FusedInferAttentionScore") | {"Runtime num_heads": 8, "Average Duration(us)": 9}
    kept = {name: cell for name, cell in row.items() if name.startswith(("In", "Out", "Run", "Av"))}
    kept |= {"Std Duration(us)": 0.25, "Average aiv_time(us)": 3}
    path = write_csv(tmp_path / "in" / "FusedInferAttentionScore.csv", [kept])
    rooflake.export_tables("in", tmp_path / "out", land(path, tmp_path / "lake"))
    (found,) = table(tmp_path / "out" / path.name)
    assert (found["Runtime num_heads"], found["Runtime block_size"], len(found)) == ("8", "", 52)
    assert (found[STD], found["Profiling Average aiv_time(us)"]) == ("0.250000", "3.000000")


def test_a_call_on_several_chips_counts_once(tmp_path):
    call = {"OP CODE": "Matmul", "OP TYPE": "tt_dnn_device", "MATH FIDELITY": "HiFi2"}
    for slot in ("INPUT_0", "INPUT_1", "OUTPUT_0"):
        cells = zip(("W", "Z", "Y", "X"), (1, 1, 32, 32), strict=True)
        call |= {f"{slot}_{name}": cell for name, cell in cells} | {f"{slot}_DATATYPE": "BFLOAT16"}
    chips = [
        {"DEVICE ID": chip, "DEVICE KERNEL DURATION [ns]": 1000 + 4000 * chip} for chip in (0, 1)
    ]
    report = write_csv(tmp_path / "ops_perf_results.csv", [call | chip for chip in chips])
    done = rooflake.export_tables(
        report.name, tmp_path / "out", land(report, tmp_path / "l", "N300")
    )
    (row,) = table(done.files["Matmul"])
    assert (done.calls, row[MEAN], row["rooflake math_fidelity"]) == (1, "5.000000", "HiFi2")


def test_hostile_names_stay_text_apart_and_inside(lake, tmp_path):
    done = rooflake.export_tables("hostile", tmp_path / "out", lake)
    assert (
        {*tmp_path.rglob("*.csv")} == {*(tmp_path / "out").glob("[!.]*")} == {*done.files.values()}
    )
    assert len({path.name.casefold() for path in done.files.values()}) == len(HOSTILE)
    assert [float(table(done.files[op_type])[0][MEAN]) for op_type in HOSTILE] == [*range(1, 12)]
    names = [done.files[op_type].name for op_type in ("a_b", "add", "ADD", "../x", "CON")]
    assert names == ["a_b.csv", "add.csv", "ADD-2.csv", "_._x.csv", "CON_.csv"]
    assert table(done.files["../x"])[0]["rooflake op"] == "../x"


def test_a_formula_stays_text(tmp_path):
    write_trace(tmp_path / "run", [op("=1/1", Accelerator_Core="@cmd")])
    done = rooflake.export_tables(
        "run", tmp_path / "out", land(tmp_path / "run", tmp_path / "lake")
    )
    (row,) = table(done.files["=1/1"])
    assert (row["rooflake op"], row["Accelerator Core"]) == ("'=1/1", "'@cmd")


def test_an_earlier_export_is_replaced_and_other_tables_are_named(lake, tmp_path):
    rooflake.export_tables("run", tmp_path, lake)
    (tmp_path / "Mine.csv").write_text("mine")
    done = rooflake.export_tables("other", tmp_path, lake)
    assert sorted(path.name for path in tmp_path.glob("*.csv")) == ["Add.csv", "Mine.csv"]
    assert done.notes() == ["The folder also holds tables that are not from this export: Mine.csv"]


def test_a_foreign_table_is_never_overwritten(lake, tmp_path):
    (tmp_path / "Mul.csv").write_text("mine")
    with pytest.raises(UsageError, match=r"Mul\.csv is not as rooflake wrote it"):
        rooflake.export_tables("run", tmp_path, lake)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("Mul.csv", "mine")]


def test_a_real_trace_gives_the_bytes_of_msmodelings_parser(corpus, tmp_path):
    lake = land(corpus / "ascend" / "llm_training", tmp_path / "lake")
    done = rooflake.export_tables("llm_training", tmp_path / "again", lake)
    ours = {path.name: path.read_bytes() for path in done.files.values()}
    reference = (corpus / "ascend" / "perf_database" / A2).rglob("*.csv")
    theirs = {path.name: path.read_bytes() for path in reference}
    # msmodeling pools the scalar additions of three dtypes.
    assert sum(b'""";"""' in line for line in ours["Add.csv"].splitlines()) == 3
    for files in (ours, theirs):
        files["Add.csv"] = [
            line for line in files["Add.csv"].splitlines() if b'""";"""' not in line
        ]
    assert ours == theirs
    land(tmp_path / "again", lake)
    assert signatures(lake, "again") == signatures(lake, "llm_training")
