import json

import pytest
from builders import land, write_csv
from nvidia_tables import gemm, gemm_grid
from typer.testing import CliRunner

from rooflake.flows.cli import app


@pytest.fixture
def run(tmp_path):
    table = [gemm(64, 768, 768, us=""), *gemm_grid(sizes=(256, 512, 1024))]
    land([write_csv(tmp_path / "in" / "gemm_perf.txt", table)], tmp_path / "lake", "H100_SXM")
    return lambda *options: CliRunner().invoke(
        app, ["calibrate", f"--lake={tmp_path / 'lake'}", *options]
    )


def test_it_prints_errors_and_figures_and_writes_profiles(run, tmp_path):
    result = run(f"--profiles-to={tmp_path / 'fitted'}")
    assert result.exit_code == 0
    assert "roofline_median_pct" in result.stdout
    assert "memory_efficiency" in result.stdout
    assert "1 calibrated, 0 left to the roofline" in result.stderr
    (profile,) = (tmp_path / "fitted").iterdir()
    assert str(profile) in result.stderr


def test_json_is_one_array_even_with_nothing_to_do(run):
    (group,) = json.loads(run("--format=json").stdout)
    assert (group["op_class"], group["measured"]) == ("matmul", 54)
    assert group["matrix_static_us"] == pytest.approx(9, rel=0.05)
    assert json.loads(run("--format=json", "--only-stale").stdout) == []
