import shutil

import polars as pl
import pytest
from builders import land, op, rows, value, write_csv, write_op_table
from nvidia_tables import gemm, gemm_grid, gemm_us, nccl

import rooflake
from rooflake import sql
from rooflake.calibrate import calibrate
from rooflake.calibrate.figures import fit_device_parameters
from rooflake.devices import Catalog
from rooflake.errors import UsageError

HIDDEN = {(512, 2048), (1024, 1024), (4096, 512), (2048, 4096)}
ASKED = [
    gemm(512, 512, 512, us=""),  # a new m of a measured weight shape
    gemm(64, 256, 256, us=0),  # measured on another line
    gemm(64, 1 << 18, 256, us=""),
    gemm(64, 512, 512, us="", recipe="fp8"),
    gemm(64, 512, 512, us="", recipe="nvfp4"),
]


def write_stack(root, version, table):
    return write_csv(root / "H100_SXM" / "trtllm" / version / "gemm_perf.txt", table)


def calibrated(root, **options):
    lake = land([root], root.with_name("lake"), device=None)
    return lake, calibrate(lake, **options)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Two stacks that measured the same shapes, one twice as slow, and one that measured none."""
    root = tmp_path_factory.mktemp("world") / "in"
    write_stack(root, "1.0", [*ASKED, *gemm_grid(hidden=HIDDEN)])
    write_stack(root, "2.0", gemm_grid(slowdown=2, hidden=HIDDEN))
    write_stack(root, "3.0", [gemm(64, 256, 256, us="")])
    return calibrated(root, profiles_to=root.with_name("profiles"))


@pytest.fixture
def copy(world, tmp_path):
    return shutil.copytree(world[0], tmp_path / "lake")


@pytest.mark.parametrize(("version", "slowdown"), [("1.0", 1), ("2.0", 2)])
def test_hidden_shapes_are_predicted_from_their_own_stack(world, version, slowdown):
    query = "SELECT * FROM predictions WHERE version = ? AND method = 'calibrated'"
    found = world[0].frame(query, [version])
    true = pl.Series([slowdown * gemm_us(*mnk) for mnk in found["m", "n", "k"].rows()])
    assert found.height >= 24
    assert (found["predicted_us"] / true - 1).abs().median() < 0.03
    assert (found["roofline_us"] / true - 1).abs().median() > 0.3
    assert true.is_between(found["low_us"], found["high_us"]).mean() > 0.7
    assert (found["high_us"] / found["low_us"]).median() < 1.2


def test_each_row_says_how_it_was_predicted(world):
    query = "SELECT method, method_detail FROM predictions WHERE line < 7 AND version <> '2.0'"
    assert rows(world[0], f"{query} ORDER BY version, line") == [
        ("calibrated", None),
        ("measured", None),
        ("roofline", "far outside the measured shapes"),
        ("roofline", "too few measurements of this kind of op"),
        ("roofline", "the op has no price: H100_SXM has no matrix peak for nvfp4"),
        ("roofline", "no op of this class was measured on this device, workload and version"),
    ]
    assert (world[1].calibrated, world[1].refused) == (49, 2)


def test_a_prediction_is_never_a_measurement(world):
    unmeasured = "SELECT source, line FROM ops WHERE duration_us IS NULL ORDER BY ALL"
    predicted = rows(world[0], "SELECT source, line FROM predictions ORDER BY ALL")
    assert predicted == rows(world[0], unmeasured)
    assert len(predicted) == 2 * 24 + 6


def test_the_least_certain_rows_come_first(world):
    ranked = world[0].frame("SELECT * FROM measure_next")
    assert ranked["priority"].to_list() == list(range(1, 54))
    assert ranked["method"].to_list() == ["roofline"] * 4 + ["calibrated"] * 49
    assert ranked["spread"].drop_nulls().is_sorted(descending=True)


def test_errors_are_reported_beside_the_rooflines(world):
    errors = world[1].errors
    assert errors["version", "recipe", "measured"].rows() == [
        (version, "float16", 192) for version in ("1.0", "2.0")
    ]
    # The synthetic noise alone has a median of 1.3%, so a smaller error would be a leak.
    assert errors["median_pct"].is_between(1, 5).all()
    assert (errors["roofline_median_pct"] > 30).all()


def test_fitted_figures_are_the_devices_and_price_as_promised(world, copy):
    fitted = world[1].figures.row(0, named=True)
    figures = [
        fitted[name] for name in ("compute_efficiency", "memory_efficiency", "matrix_static_us")
    ]
    assert figures == pytest.approx([0.55, 0.65, 9], rel=0.04)
    assert (fitted["vector_static_us"], fitted["link_efficiencies"]) == (None, [None, None])
    profile = world[1].profiles[0]
    rooflake.reprice(copy, collections=["1.0"], device=profile.stem, profiles=[profile.parent])
    query = "SELECT 100 * median(abs(roofline_us / duration_us - 1)) FROM ops WHERE version = '1.0'"
    assert value(copy, query) == pytest.approx(fitted["fitted_roofline_median_pct"], rel=1e-3)
    # What was learnt on the old device does not carry over.
    methods = "SELECT DISTINCT method FROM predictions WHERE version = '1.0' ORDER BY 1"
    assert rows(copy, methods) == [("measured",), ("roofline",)]


def test_the_fit_ignores_lower_bounds_and_resists_outliers(world):
    stack = {"device": "H100_SXM", "workload": "trtllm", "version": "1.0"}
    ops = world[0].frame(sql.query("calibration/shapes"), stack)
    slow = ops.with_columns(pl.col("duration_us") * 10)

    def fitted(*parts):
        row, _ = fit_device_parameters(pl.concat(parts), Catalog.load().get("H100_SXM"))
        return row["compute_efficiency"], row["memory_efficiency"], row["matrix_static_us"]

    assert fitted(ops, slow.with_columns(basis=pl.lit("lower_bound"))) == fitted(ops)
    assert fitted(ops, slow.gather_every(8)) == pytest.approx(fitted(ops), rel=0.05)


def test_new_measurements_make_their_stack_stale_until_it_is_redone(copy, tmp_path):
    stale = "SELECT DISTINCT version FROM predictions WHERE stale"
    other = "SELECT * FROM predictions WHERE version = '1.0' ORDER BY line"
    before = rows(copy, other)
    assert rows(copy, stale) == []
    land([write_stack(tmp_path / "more", "2.0", [gemm(3, 256, 256)])], copy, device=None)
    assert rows(copy, stale) == [("2.0",)]
    assert calibrate(copy, only_stale=True).errors["version"].to_list() == ["2.0"]
    assert rows(copy, stale) == []
    assert rows(copy, other) == before


def test_the_result_depends_on_neither_the_run_nor_the_row_order(world, tmp_path):
    write_stack(tmp_path / "in", "2.0", gemm_grid(slowdown=2, hidden=HIDDEN)[::-1])
    lake, _ = calibrated(tmp_path / "in")
    query = (
        "SELECT m, n, k, predicted_us, low_us FROM predictions WHERE version = '2.0' ORDER BY ALL"
    )
    assert rows(lake, query) == rows(world[0], query)


def test_before_calibration_and_after_removal_the_roofline_stands(tmp_path):
    measured = write_stack(tmp_path / "a", "1.0", gemm_grid(sizes=(256, 512, 1024)))
    asked = write_stack(tmp_path / "b", "1.0", [gemm(64, 768, 768, us="")])
    lake = land([measured, asked], tmp_path / "lake", device=None)
    query = "SELECT method, stale, predicted_us = roofline_us, low_us IS NULL FROM predictions"
    assert rows(lake, query) == [("roofline", True, True, True)]
    calibrate(lake)
    assert rows(lake, query) == [("calibrated", False, False, False)]
    rooflake.remove(str(measured.parent), lake)
    assert rows(lake, query) == [("roofline", False, True, True)]
    assert calibrate(lake).errors.is_empty()
    assert value(lake, "SELECT count(*) FROM stored.estimates") == 0


def test_one_weight_shape_says_nothing_of_another(tmp_path):
    curve = [gemm(m, 4096, 4096, us=gemm_us(m, 4096, 4096)) for m in range(64, 2048, 64)]
    write_stack(
        tmp_path / "in", "1.0", [gemm(1000, 4096, 4096, ""), gemm(64, 6144, 4096, ""), *curve]
    )
    lake, _ = calibrated(tmp_path / "in")
    first, second = rows(lake, "SELECT method, predicted_us FROM predictions ORDER BY line")
    assert first == ("calibrated", pytest.approx(gemm_us(1000, 4096, 4096), rel=0.01))
    assert second[0] == "roofline"


def test_collectives_and_their_links(tmp_path):
    def time_us(size):
        return 20 + 2 * size / (450e3 * 0.5) / 2

    sizes = [int(2 ** (step / 2)) for step in range(20, 58)]
    table = [nccl("reduce_scatter", time_us(size), gpus=2, size=size) for size in sizes]
    asked = nccl("reduce_scatter", "", gpus=2, size=5_000_000)
    write_csv(tmp_path / "in" / "H100_SXM" / "nccl_perf.txt", [asked, *table])
    lake, result = calibrated(tmp_path / "in")
    predicted = value(lake, "SELECT predicted_us FROM predictions")
    assert predicted == pytest.approx(time_us(5_000_000), rel=0.02)
    assert result.figures["link_efficiencies"].to_list() == [[None, pytest.approx(0.5, abs=0.01)]]


def test_memory_bound_ops_of_another_vendor(tmp_path):
    def add(tokens, width, measured=True):
        shape = f"{tokens},{width}"
        return op("Add", f"{shape};{shape}", shape, measured * (4 + tokens * width * 6 / 5e5))

    table = [add(100 + 97 * n, 512 + 64 * (n * 7 % 31)) for n in range(40)]
    path = write_op_table(tmp_path / "in" / "Add.csv", [add(250, 8000, measured=False), *table])
    lake = land([path], tmp_path / "lake")
    calibrate(lake)
    assert rows(lake, "SELECT method, predicted_us FROM predictions") == [
        ("calibrated", pytest.approx(28, rel=0.05))
    ]


def test_a_device_without_measurements_is_refused(world):
    with pytest.raises(UsageError, match="no measurements on A100_SXM"):
        calibrate(world[0], devices=["a100_sxm"])
