import polars as pl
import pytest
from builders import A2, land, matmul, op, rows, value, write_csv, write_trace

import rooflake

HCOM = {
    "all_reduce": "allReduce",
    "all_gather": "allGather",
    "reduce_scatter": "reduceScatter",
    "all_to_all": "alltoallv",
}
ODD_DEVICE = """
vendor = "Acme"
memory_bytes = "16GiB"
memory_bandwidth_bytes_per_s = 1e15
matrix_flops_per_s = { bfloat16 = 100e12, int8 = 50e12 }
vector_flops_per_s = { bfloat16 = 1e12, float32 = 1e12 }
"""


def test_a_matmul_by_hand(data, lake):
    write_trace(data, [matmul(4096, 1024, 2048, us=100.0)])
    (found,) = land(data, lake).records("FROM ops")
    flops, traffic = 2 * 4096 * 1024 * 2048, 2 * (4096 * 2048 + 2048 * 1024 + 4096 * 1024)
    compute_us, memory_us = flops / 245.8e6, traffic / (1.6 * 2**40 / 1e6)
    wanted = {
        "compute_us": compute_us / 0.7,
        "memory_us": memory_us / 0.6,
        "collective_us": 0,
        "roofline_us": compute_us / 0.7 + 5,
        "sol_us": compute_us,
        "efficiency": compute_us / 100,
        "bound": "compute",
        "basis": "exact",
    }
    assert found["input_shapes"] == [[4096, 2048], [2048, 1024]]
    assert found["input_dtypes"] == ["bfloat16", "bfloat16"]
    assert {name: found[name] for name in wanted} == pytest.approx(wanted)


def test_a_collective_by_hand(data, lake):
    row = {"message_bytes": 10**6, "num_devices": 4, "topology_tier": 1, "Duration(us)": 50}
    write_csv(
        data / "hcom_reduceScatter_.csv", [row, row | {"num_devices": 4096, "topology_tier": 0}]
    )
    link_us = 2 * 0.5 + 3 * 10**6 / (196e3 * 0.7 * 3 / 7)
    query = "SELECT message_bytes, collective_us, roofline_us, bound, basis FROM ops ORDER BY line"
    priced, too_wide = rows(land(data, lake), query)
    assert priced == pytest.approx((4 * 10**6, link_us, link_us + 10, "communication", "exact"))
    assert too_wide[1:] == (None, None, None, "unknown")


def test_each_dtype_has_its_own_peak_or_no_price(data, lake, tmp_path):
    (tmp_path / "odd.toml").write_text(ODD_DEVICE)
    write_trace(data, [matmul(dtype=dtype) for dtype in ("DT_BF16", "INT8", "DT_FLOAT4_E2M1")])
    land(data, lake, "odd", profiles=tmp_path)
    bf16, int8, fp4 = rows(
        lake,
        "SELECT compute_us, roofline_us, efficiency, bound, basis_detail FROM ops ORDER BY line",
    )
    assert int8[0] == pytest.approx(2 * bf16[0])
    assert fp4 == (None, None, None, None, "odd has no matrix peak for float4_e2m1")


def test_an_op_without_a_model_has_a_memory_bound_and_no_limit(data, lake):
    write_trace(data, [op("Mystery")])
    query = "SELECT op_class, compute_us, roofline_us - memory_us, bound, basis FROM ops"
    assert rows(land(data, lake), query) == [
        ("unknown", None, pytest.approx(2), None, "lower_bound")
    ]


def test_a_signature_id_is_the_same_on_every_machine(data, lake):
    write_trace(data, [matmul()])
    assert value(land(data, lake), "SELECT signature_id FROM ops") == "7962d5ac8ef209c2"


def test_tensorcast_matmuls(expected, data, lake):
    wanted = pl.read_csv(expected / "atlas_matmul.csv").sort("device", maintain_order=True)
    for (device,), part in wanted.group_by("device"):
        write_trace(
            data / device,
            [
                matmul(case["m"], case["n"], case["k"], dtype=case["dtype"])
                for case in part.to_dicts()
            ],
        )
    found = land(data, lake, None, budget=0).frame("FROM ops ORDER BY device, line")
    assert (
        found["hbm_bytes", "matrix_flops", "bound"].rows()
        == wanted["hbm_bytes", "flops", "bound"].rows()
    )
    assert found["roofline_us"].to_list() == pytest.approx(
        wanted["expected_us"].to_list(), rel=1e-6
    )


def test_tensorcast_collectives(expected, data, lake):
    wanted = pl.read_csv(expected / "atlas_collectives.csv").sort(
        "device", "collective", maintain_order=True
    )
    for (device, kind), part in wanted.group_by("device", "collective"):
        table = part["message_bytes", "num_devices", "topology_tier"].to_dicts()
        write_csv(data / device / f"hccl/v8.5/hcom_{HCOM[kind]}_.csv", table)
    found = land(data, lake, None).frame("FROM ops ORDER BY device, collective, line")
    for ours, theirs in (("collective_us", "network_us"), ("roofline_us", "expected_us")):
        assert found[ours].to_list() == pytest.approx(wanted[theirs].to_list(), rel=1e-6)


def test_the_shape_grid_under_a_budget(corpus, expected, lake):
    wanted = pl.read_csv(expected / "shape_grid_hbm_bytes.csv").sort("file", "line")
    summary = rooflake.backfill(corpus / "ascend/shape_grid", lake, budget="1GiB")
    query = "SELECT parse_filename(source), line, hbm_bytes FROM {} ORDER BY ALL"
    over = pl.col("hbm_bytes") > 2**30
    assert rows(lake, query.format("ops")) == wanted.filter(~over).rows()
    assert rows(lake, query.format("rejected")) == wanted.filter(over).rows()
    assert [(group["reason"], group["rows"]) for group in summary.rejected] == [
        ("over_budget", 192)
    ]
    assert value(lake, "SELECT device FROM collections") == A2
