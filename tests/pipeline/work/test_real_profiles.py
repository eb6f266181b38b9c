"""The models against real profiles, hardware counters and other programs' figures."""

import polars as pl
import pytest
from builders import A2, land, op, rows, value, write_trace

import rooflake

DEVICES = {
    "llm_training": A2,
    "cnn_level1": "ATLAS_800_A2_376T_64G",
    "cnn_level2": "ATLAS_800_A2_376T_64G",
    "cnn_first_910": "ATLAS_800_A2_376T_64G",
    "same_run_twice": "ATLAS_800_A2_313T_64G",
}
FLOPS_PER_BUSY_US = 20 * 1650 * 8192


@pytest.fixture(scope="module")
def ascend(corpus, tmp_path_factory):
    lake = tmp_path_factory.mktemp("ascend")
    for name, device in DEVICES.items():
        land([corpus / "ascend" / name], lake, device)
    return lake


def test_matrix_flops_agree_with_the_hardware_counter(ascend):
    ratios = rows(
        ascend,
        """
        SELECT op_class, count(*), count(matrix_flops),
            min(matrix_flops / value / $1), max(matrix_flops / value / $1)
        FROM ops JOIN counters USING (collection, source, line)
        WHERE collection = 'llm_training' AND name = 'aic_mac_time(us)'
            AND op_class IN ('matmul', 'attention')
        GROUP BY ALL ORDER BY ALL
        """,
        FLOPS_PER_BUSY_US,
    )
    assert [row[:3] for row in ratios] == [("attention", 56, 56), ("matmul", 336, 336)]
    assert all(0.80 <= low <= high <= 1.02 for *_, low, high in ratios)


def test_nothing_too_large_for_l2_beats_the_speed_of_light(ascend):
    assert value(ascend, "SELECT max(efficiency) FROM ops WHERE traffic_bytes > 192 * 2**20") <= 1.1


def test_nearly_all_time_with_shapes_is_of_a_known_class(ascend):
    shares = rows(
        ascend,
        """
        SELECT collection, sum(duration_us) FILTER (op_class <> 'unknown') / sum(duration_us)
        FROM ops WHERE hbm_bytes IS NOT NULL GROUP BY ALL
        """,
    )
    assert len(shares) == len(DEVICES)
    assert min(share for _, share in shares) >= 0.99


def test_footprints_equal_msmodelings(corpus, expected, tmp_path):
    lake = land([corpus / "ascend/shape_grid"], tmp_path, budget="0")
    ours = lake.frame("SELECT parse_filename(source) AS file, line, hbm_bytes FROM ops")
    assert sorted(ours.rows()) == sorted(pl.read_csv(expected / "shape_grid_hbm_bytes.csv").rows())


@pytest.mark.parametrize(("system", "device"), [("a100_sxm", "A100_SXM"), ("h100_sxm", "H100_SXM")])
def test_no_large_gemm_prefill_or_expert_layer_beats_it_on_a_gpu(corpus, tmp_path, system, device):
    names = ("gemm", "context_attention", "moe")
    tables = [
        path for name in names for path in (corpus / "nvidia/tables" / system).rglob(f"{name}_*")
    ]
    land(tables, tmp_path, device, budget="0")
    query = "SELECT op_class FROM ops GROUP BY ALL HAVING count(sol_us) = count(*) ORDER BY ALL"
    assert rows(tmp_path, query) == [("attention",), ("matmul",), ("moe",)]
    assert value(tmp_path, "SELECT max(efficiency) FROM ops WHERE traffic_bytes > 50 * 2**20") <= 1


def test_a_trace_of_awkward_rows_lands_whole(tmp_path):
    trace = [
        op("BatchMatMulV2", "1,1,32,64;1,8,64,128", "1,8,32,128"),
        op("GroupedMatmul", "8,7168;256,7168,2048", "8,2048", dtype="INT8"),
        op("Cast", "4096,4096", None, dtype="DT_FLOAT8_E4M3FN"),
        op("Cast", "4096,4096", None, dtype="DT_INT4"),
        op("MatMulV2", "8,8;8,8", "8,8", dtype="DT_INVENTED"),
        op("MyKernel", None, None, us=7.0),
    ]
    summary = rooflake.backfill(
        [write_trace(tmp_path / "run", trace)], tmp_path / "lake", device=A2
    )
    ops = rooflake.open_lake(tmp_path / "lake").frame("FROM ops ORDER BY line")
    broadcast, grouped, fp8, int4, invented, custom = ops.iter_rows(named=True)
    assert broadcast["matrix_flops"] == 4_194_304
    assert grouped["traffic_bytes"] <= 117_440_512 < 3_758_096_384 < grouped["hbm_bytes"]
    assert (fp8["hbm_bytes"], int4["hbm_bytes"]) == (16 * 2**20, 8 * 2**20)
    assert (invented["basis"], invented["hbm_bytes"]) == ("assumed", 384)
    assert "DT_INVENTED" in str(summary)
    assert (custom["duration_us"], custom["hbm_bytes"], custom["traffic_bytes"]) == (7, None, None)
