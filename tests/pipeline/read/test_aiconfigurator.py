import polars as pl
import pytest
from builders import land, rows, value, write_csv
from nvidia_tables import attention, gemm, moe, nccl, row

import rooflake


def landed(tmp_path, *tables, device="H100_SXM"):
    paths = [
        write_csv(tmp_path / "in" / f"{number}_perf.txt", table)
        for number, table in enumerate(tables)
    ]
    return land(paths, tmp_path / "lake", device=device)


def test_a_recipe_sets_the_tensors_and_the_peak(tmp_path):
    recipes = ("float16", "int4_wo", "sq", "fp8", "fp8_block")
    lake = landed(tmp_path, [gemm(64, 128, 256, us=12.5, recipe=recipe) for recipe in recipes])
    mk, nk, mn = 64 * 256, 128 * 256, 64 * 128
    assert rows(lake, "SELECT compute_dtype, traffic_bytes FROM ops ORDER BY line") == [
        ("float16", 2 * (mk + nk + mn)),
        ("bfloat16", 2 * mk + nk // 2 + 2 * mn),
        ("int8", mk + nk + 2 * mn),
        ("float8_e4m3", mk + nk + 2 * mn),
        ("float8_e4m3", mk + nk + 2 * mn),
    ]
    query = "SELECT DISTINCT op_type, kind, version, m, n, k, matrix_flops, duration_us FROM ops"
    assert rows(lake, query) == [("gemm", "table", "1.0.0", 64, 128, 256, 2 * mn * 256, 12.5)]
    assert value(lake, "SELECT count(DISTINCT signature_id) FROM ops") == 5


def test_two_versions_are_never_pooled(tmp_path):
    old, new = gemm(64, 128, 256, us=10), gemm(64, 128, 256, us=20) | {"version": "1.2.0"}
    by_file = landed(tmp_path / "files", [old], [new])
    assert rows(by_file, "SELECT version, mean_us FROM op_history ORDER BY sequence") == [
        ("1.0.0", 10),
        ("1.2.0", 20),
    ]
    assert (
        value(landed(tmp_path / "rows", [old, new]), "SELECT count(DISTINCT signature_id) FROM ops")
        == 2
    )


def test_decode_reads_the_cache_and_a_window_caps_it(tmp_path):
    decode = {"isl": 1, "step": 4095, "kv_cache_dtype": "fp8"}
    table = [attention("generation_attention", **decode, window_size=window) for window in (0, 128)]
    lake = landed(tmp_path, table)
    query_and_output = 2 * (2 * 8 * 128 * 2)
    assert rows(lake, "SELECT traffic_bytes, matrix_flops FROM ops ORDER BY line") == [
        (
            query_and_output + 2 * (2 * 2 * keys * 128),
            pytest.approx(4 * 2 * 8 * keys * 128, rel=0.01),
        )
        for keys in (4096, 128)
    ]


def test_prefill_is_causal_and_computes_in_the_attention_dtype(tmp_path):
    lake = landed(tmp_path, [attention(attn_dtype="fp8", kv_cache_dtype="fp8")])
    assert rows(lake, "SELECT compute_dtype, matrix_flops FROM ops") == [
        ("float8_e4m3", pytest.approx(2 * 2 * 8 * 1024**2 * 128, rel=0.01))
    ]


def test_moe_is_one_ranks_share(tmp_path):
    lake = landed(tmp_path, [moe(), moe(kernel_source="moe_torch_flow_nongated")])
    flops = 2 * 64 * 8 * 4096 * 1536 / (2 * 4)
    assert rows(lake, "SELECT input_shapes[2], matrix_flops FROM ops ORDER BY line") == [
        ([32, 1536, 4096], 3 * flops),
        ([32, 768, 4096], 2 * flops),
    ]


def test_message_sizes_become_each_ranks_input_bytes(tmp_path):
    table = [
        nccl(collective)
        for collective in ("all_reduce", "all_gather", "reduce_scatter", "alltoall")
    ]
    lake = landed(tmp_path, [*table, nccl(dtype="int8"), nccl(size=0), nccl(dtype="invented")])
    assert rows(lake, "SELECT collective, message_bytes, basis FROM ops ORDER BY line") == [
        ("all_reduce", 8192, "exact"),
        ("all_gather", 1024, "exact"),
        ("reduce_scatter", 8192, "exact"),
        ("all_to_all", 8192, "exact"),
        ("all_reduce", 4096, "exact"),
        ("all_reduce", 0, "exact"),
        ("all_reduce", 8192, "assumed"),
    ]


def test_what_changes_cost_changes_the_signature(tmp_path):
    custom = {"allreduce_dtype": "float16", "num_gpus": 8, "message_size": 4096}
    lake = landed(
        tmp_path,
        [nccl()],
        [
            row("all_reduce", 5, **custom, backend=backend)
            for backend in ("vllm_graph", "vllm_eager")
        ],
        [moe(), moe(distribution="power_law_1.2"), moe(kernel_source="moe_min_latency")],
        [attention(), attention(kernel_source="triton")],
        [gemm(split_k=1), gemm(split_k=4)],
    )
    assert rows(lake, "SELECT count(*), count(DISTINCT signature_id) FROM ops") == [(10, 10)]


def test_an_op_has_one_signature_in_every_generation(tmp_path):
    order = ("nccl_dtype", "num_gpus", "message_size", "kernel_source", "op_name", "latency")
    (tmp_path / "in").mkdir()
    floats = pl.DataFrame([gemm(power=310.5)]).with_columns(pl.col("m", "n", "k").cast(float))
    floats.write_parquet(tmp_path / "in" / "gemm_perf.parquet")
    landed(
        tmp_path,
        [nccl()],
        [{column: nccl()[column] for column in order}],
        [attention()],
        [attention(window_size=0)],
        [gemm(kernel_source="vllm_default")],
    )
    lake = land([tmp_path / "in"], tmp_path / "lake", device="H100_SXM")
    query = "SELECT op_type, count(*), count(DISTINCT signature_id) FROM ops GROUP BY 1 ORDER BY 1"
    assert rows(lake, query) == [("all_reduce", 2, 1), ("context_attention", 2, 1), ("gemm", 2, 1)]


def test_what_has_no_model_keeps_its_time_and_gets_no_price(tmp_path):
    mla = [row("context_mla", 7, mla_dtype="bfloat16", isl=length) for length in (16, 32)]
    lake = landed(tmp_path, mla, [moe("wideep_moe", 7)])
    assert rows(lake, "SELECT DISTINCT duration_us, roofline_us FROM ops") == [(7, None)]
    assert value(lake, "SELECT count(DISTINCT signature_id) FROM ops") == 3


def test_an_unknown_recipe_is_named_as_an_assumption(tmp_path):
    lake = landed(tmp_path, [gemm(recipe="w2a2")], [attention(attn_dtype="w2a2")])
    found = rows(
        lake, "SELECT basis IN ('assumed', 'unknown'), basis_detail LIKE '%w2a2%' FROM ops"
    )
    assert found == [(True, True)] * 2


def test_bad_rows_are_rejected_and_blank_times_are_unmeasured(tmp_path):
    bad = [gemm(m=0), gemm(k="1.5"), gemm(recipe=""), gemm(us="fast"), gemm(us=-1)]
    lake = landed(tmp_path, [gemm(us=""), gemm(us=0), *bad], [moe(moe_ep_size=256)])
    assert rows(lake, "SELECT line, duration_us FROM ops ORDER BY 1") == [(2, None), (3, None)]
    details = [
        detail for (detail,) in rows(lake, "SELECT detail FROM rejected ORDER BY source, line")
    ]
    causes = ("m must be", "k is '1.5'", "gemm_dtype", "latency is 'fast'", "negative", "moe_ep")
    assert all(cause in detail for cause, detail in zip(causes, details, strict=True))


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ([gemm(device="NVIDIA A100-SXM4-80GB")], "ampere"),
        ([gemm(), gemm(device="NVIDIA B200")], "its own file"),
        ([{name: cell for name, cell in gemm().items() if name != "k"}], "no column is named 'k'"),
    ],
)
def test_a_file_that_would_be_priced_wrongly_fails(tmp_path, table, cause):
    path = write_csv(tmp_path / "in" / "gemm_perf.txt", table)
    summary = rooflake.backfill([path], tmp_path / "lake", device="H100_SXM")
    (error,) = summary.failed.values()
    assert cause in error


def test_real_tables_are_all_priced_and_stay_under_the_speed_of_light(corpus, tmp_path):
    folder = corpus / "nvidia" / "tables"
    lake = land([folder], tmp_path / "lake", device=None, budget="0")
    count = sum(len(path.read_text().splitlines()) - 1 for path in folder.rglob("*_perf.txt"))
    assert rows(lake, "SELECT count(*), count(sol_us) FROM ops") == [(count, count)]
    too_fast = rows(
        lake,
        """SELECT op_type, max(efficiency) FROM ops JOIN stored.devices USING (device)
        WHERE efficiency > 1 AND coalesce(traffic_bytes > l2_bytes, true) GROUP BY 1""",
    )
    # The collector of these tables allocated keys but no values: at most twice too fast.
    assert too_fast == [("generation_attention", pytest.approx(1.8, abs=0.1))]
