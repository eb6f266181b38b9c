import polars as pl
import pytest
from builders import (
    A2,
    collective,
    land,
    matmul,
    op,
    rows,
    value,
    write_csv,
    write_op_table,
    write_rank,
    write_trace,
)

import rooflake

AS_OP_SUMMARY = {
    "Name": "Op Name",
    "Type": "OP Type",
    "Accelerator Core": "Task Type",
    "Start Time(us)": "Task Start Time(us)",
    "Duration(us)": "Task Duration(us)",
}


def as_op_summary(trace, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    pl.read_csv(trace, infer_schema=False).rename(AS_OP_SUMMARY).write_csv(path)


@pytest.fixture(scope="module")
def real(corpus, tmp_path_factory):
    return land(corpus / "ascend", tmp_path_factory.mktemp("lake"))


def test_every_real_row_is_accounted_for(real):
    landed = real.records("FROM sources WHERE status = 'landed'")
    assert len(landed) == 55
    for source in landed:
        with open(source["source"], "rb") as file:  # noqa: PTH123
            assert (
                source["rows_read"]
                == source["rows_kept"] + source["rows_rejected"]
                == len(list(file)) - 1
            )
    assert value(real, "SELECT count(*) FROM ops") == sum(source["rows_kept"] for source in landed)
    assert rows(real, "SELECT collection, line, reason FROM rejected ORDER BY 1") == [
        ("mixed_header", 17, "malformed"),
        ("short_row", 17, "malformed"),
    ]


def test_time_by_op_type_agrees_with_the_profiler(real, corpus):
    statistic = pl.read_csv(next((corpus / "ascend/llm_training").rglob("op_statistic.csv")))
    ours = (
        "SELECT op_type, sum(duration_us) FROM ops WHERE collection = 'llm_training' "
        "AND collective IS NULL GROUP BY 1"
    )
    assert dict(rows(real, ours)) == pytest.approx(
        dict(statistic["OP Type", "Total Time(us)"].rows())
    )


def test_matmuls_whose_shapes_do_not_fit_keep_only_their_time(real):
    found = (
        "SELECT DISTINCT duration_us > 0, matrix_flops, roofline_us, basis FROM ops "
        "WHERE collection = 'advisor' AND op_class = 'matmul'"
    )
    assert rows(real, found) == [(True, None, None, "unknown")]


def test_large_real_collectives_are_priced_near_their_times(real):
    ratios = rows(
        real,
        "SELECT roofline_us / duration_us FROM ops WHERE collection = 'llm_training' "
        "AND message_bytes > 100e6",
    )
    assert [0.8 <= ratio <= 1.2 for (ratio,) in ratios] == [True] * 5


def test_both_forms_of_a_run_count_once_whichever_comes_first(data, lake):
    trace = write_rank(data / "run", 0, [matmul(), op()])
    summary = trace.parents[1] / "PROF_1_x/mindstudio_profiler_output/op_summary_1.csv"
    as_op_summary(trace, summary)
    content = trace.read_bytes()
    trace.unlink()
    before = rows(land(data, lake), "SELECT signature_id FROM ops ORDER BY line")
    trace.write_bytes(content)
    for _ in range(2):
        assert rows(land(data, lake), "SELECT signature_id FROM ops ORDER BY line") == before
        assert value(lake, "SELECT DISTINCT source FROM ops") == str(trace)
    assert "repeats" in value(lake, "SELECT error FROM sources WHERE source = ?", str(summary))


@pytest.mark.parametrize("rest", ["", "1,2,aclnnMat"], ids=["header only", "cut"])
def test_an_unusable_kernel_details_does_not_displace_its_op_summary(data, lake, rest):
    trace = write_rank(data, 0, [matmul(), op()])
    as_op_summary(trace, trace.parents[1] / "PROF_1/mindstudio_profiler_output/op_summary_1.csv")
    trace.write_text(trace.read_text().partition("\n")[0] + "\n" + rest)
    for force in (False, False, True):
        assert value(land(data, lake, force=force), "SELECT count(*) FROM ops") == 2


def test_a_second_export_of_a_sliced_table_counts_once_and_whole(data, lake):
    for day in (1, 2):
        for part in (0, 1):
            calls = [op(start=part * 100 + call) for call in range(day + 1)]
            trace = write_trace(data.parent / "scratch", calls)
            as_op_summary(trace, data / f"PROF_1/op_summary_slice_{part}_2026010{day}010101.csv")
        assert rows(land(data, lake), "SELECT collection, count(*) FROM ops GROUP BY 1") == [
            ("data", 2 * (day + 1))
        ]


def test_rows_past_the_tensor_limits_are_rejected(data, lake):
    shapes = [
        ";".join(["4"] * 4096),
        ";".join(["4"] * 4097),
        ",".join(["1"] * 64),
        ",".join(["1"] * 65),
    ]
    write_trace(data, [op(inputs=shape) for shape in shapes])
    assert rows(land(data, lake), "SELECT line, detail FROM rejected ORDER BY 1") == [
        (3, "input shapes list more than the limit of 4,096 tensors"),
        (5, "input shapes have more than the limit of 64 dimensions"),
    ]


def test_both_forms_count_once_in_a_plain_folder_too(data, lake):
    as_op_summary(write_trace(data, [matmul()]), data / "op_summary_1.csv")
    assert rows(land(data, lake), "SELECT collection FROM ops") == [("data",)]


def test_level0_has_names_alone(data, lake):
    names = [
        "trans_Cast_10",
        "trans_Cast_11",
        "Conv2D4",
        "x_MatMulV2",
        "x_MatMulV3",
        "hcom_allReduce__8_0_1",
    ]
    level0 = {"Type": "N/A", "Accelerator Core": "N/A", "Duration(us)": 2}
    write_csv(data / "kernel_details.csv", [{"Name": name, **level0} for name in names])
    found = rows(
        land(data, lake),
        "SELECT op, count(*), max(hbm_bytes), max(op_type) FROM ops "
        "GROUP BY op, signature_id ORDER BY 1",
    )
    kernels = [
        ("Conv2D", 1),
        ("all_reduce", 1),
        ("trans_Cast", 2),
        ("x_MatMulV2", 1),
        ("x_MatMulV3", 1),
    ]
    assert found == [(*kernel, None, None) for kernel in kernels]


def test_a_trace_that_lacks_a_column_fails_by_that_name(data, lake):
    trace = write_trace(data, [{name: cell for name, cell in op().items() if name != "Name"}])
    assert (
        "no column is named 'Name'" in rooflake.backfill(data, lake, device=A2).failed[str(trace)]
    )


def test_counters_stay_typed_and_not_recorded_is_absent(data, lake):
    write_trace(data, [op(), op() | {"aic_mac_time(us)": "N/A"}])
    assert rows(land(data, lake), "SELECT line, name, value, text FROM counters ORDER BY ALL") == [
        (2, "Accelerator Core", None, "AI_CORE"),
        (2, "aic_mac_time(us)", 0.5, None),
        (3, "Accelerator Core", None, "AI_CORE"),
    ]


def test_a_bad_shape_or_a_negative_time_rejects_its_row(data, lake):
    write_trace(data, [op(inputs="64,x;64"), op(), op(us=-1.0)])
    found = rows(land(data, lake), "SELECT line, reason, detail FROM rejected ORDER BY line")
    assert [rejection[:2] for rejection in found] == [(2, "malformed"), (4, "malformed")]
    assert "64,x" in found[0][2]
    assert rows(lake, "SELECT rows_read, rows_kept, rows_rejected FROM sources") == [(3, 1, 2)]


def test_sidecars_give_each_collective_its_group_and_size(data, lake):
    link_megabytes = {
        "allReduce": 6,
        "allGather": 3,
        "reduceScatter": 3,
        "alltoall": 3,
        "broadcast": 4,
    }
    names = {f"hcom_{kind}__1_0_1": (size, 0.1) for kind, size in link_megabytes.items()}
    write_rank(
        data, 0, [*map(collective, names), collective("hcom_allReduce__1_9_1")], names, range(4)
    )
    query = (
        "SELECT collective, group_size, message_bytes, basis, roofline_us > 0, "
        "duration_us FROM ops ORDER BY line"
    )
    assert rows(land(data, lake), query) == [
        ("all_reduce", 4, 4_000_000, "assumed", True, 100),
        ("all_gather", 4, 1_000_000, "assumed", True, 100),
        ("reduce_scatter", 4, 4_000_000, "assumed", True, 100),
        ("all_to_all", 4, 4_000_000, "assumed", True, 100),
        ("broadcast", 4, 4_000_000, "assumed", True, 100),
        ("all_reduce", None, None, "unknown", None, 100),
    ]


def test_a_broken_sidecar_fails_its_source_by_name(data, lake):
    trace = write_rank(data, 0, [collective()], {"hcom_allReduce__1_0_1": (1, 1)})
    (trace.parent / "communication.json").write_text('{"step1": {')
    assert (
        "communication.json is not whole JSON"
        in rooflake.backfill(data, lake, device=A2).failed[str(trace)]
    )


def test_a_collective_listed_twice_counts_once(data, lake):
    write_trace(
        data,
        [
            collective(start=0) | {"Name": "AivKernel"},
            collective(start=0),
            collective("hcom_allReduce__1_1_1", start=500),
            op("HcclLaunchAicpuKernel", None, None, 120.0, start=490, Name="HcclLaunchAicpuKernel"),
            collective(start=900) | {"Name": "AivKernel"},
        ],
    )
    assert rows(land(data, lake), "SELECT line, reason FROM rejected ORDER BY 1") == [
        (2, "duplicate"),
        (5, "duplicate"),
    ]
    assert rows(
        lake, "SELECT count(*), sum(duration_us) FROM ops WHERE collective = 'all_reduce'"
    ) == [(3, 300)]


def test_a_table_takes_its_op_from_its_name_and_zero_is_unmeasured(data, lake):
    write_op_table(
        data / "MatMulV3_bf16.csv", [matmul(m=1, us=0), matmul(m=2, us=""), matmul(m=3, us=4.5)]
    )
    assert rows(
        land(data, lake), "SELECT kind, op_type, m, duration_us FROM ops ORDER BY line"
    ) == [
        ("table", "MatMulV3", 1, None),
        ("table", "MatMulV3", 2, None),
        ("table", "MatMulV3", 3, 4.5),
    ]


def test_a_column_that_tells_nothing_apart_changes_no_signature(data, lake):
    shapes = {name: cell for name, cell in matmul().items() if "put " in name}
    write_csv(data / "plain/MatMulV3.csv", [shapes])
    write_csv(data / "noted/MatMulV3.csv", [shapes | {"Owner": "kernels"}])
    other_unit = write_csv(data / "ms/MatMulV3.csv", [shapes | {"Average Duration(ms)": 1}])
    assert "(ms)' is not read" in rooflake.backfill(data, lake, device=A2).failed[str(other_unit)]
    assert rows(lake, "SELECT count(*), count(DISTINCT signature_id) FROM ops") == [(2, 1)]


def test_a_tables_extra_columns_tell_rows_apart(data, lake):
    shapes = {name: cell for name, cell in matmul().items() if "put " in name}
    times = {"Average Duration(us)": 0, "Profiling Average Duration(us)": 7}
    write_csv(data / "MatMulV3.csv", [shapes | times | {"Split K": split} for split in (1, 2)])
    assert rows(
        land(data, lake), "SELECT count(DISTINCT signature_id), max(duration_us) FROM ops"
    ) == [(2, 7)]


def test_ops_without_a_type_are_told_apart_by_their_names(data, lake):
    lines = [f'{name},,5,"8,8;8,8",FLOAT;FLOAT' for name in ("Add_1", "Add_2", "Mul_3")]
    header = "Name,Type,Duration(us),Input Shapes,Input Data Types"
    (data / "kernel_details.csv").write_text("\n".join([header, *lines, ""]))
    query = "SELECT min(op), count(*) FROM ops GROUP BY signature_id ORDER BY 1"
    assert rows(land(data, lake), query) == [("Add", 2), ("Mul", 1)]


def test_a_space_after_each_comma_hides_no_collective_or_kernel(data, lake):
    lines = ["hcom_allReduce__1_0_1, hcom_allReduce_, 5, N/A", "trans_Cast_1, Cast, 5, N/A"]
    text = "\n".join(["Name, Type, Duration(us), Input Shapes", *lines, ""])
    (data / "kernel_details.csv").write_text(text)
    found = rows(land(data, lake), "SELECT op, attributes FROM ops ORDER BY line")
    assert found == [("all_reduce", None), ("Cast", "kernel=trans_Cast")]
