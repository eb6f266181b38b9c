import json

import polars as pl
from builders import cli, land, matmul, write_trace


def test_devices_lists_in_a_datasheets_units_without_a_lake(tmp_path):
    listed = cli("devices", cwd=tmp_path).stdout.splitlines()
    assert len(listed) == 2 + 25
    assert next(line for line in listed if line.startswith("N300")).split()[3:] == [
        "65.54",
        "12",
        "288.0",
        "2",
    ]
    assert list(tmp_path.iterdir()) == []


def test_devices_shows_one_profile_or_names_the_nearest(tmp_path):
    shown = [line.split() for line in cli("devices", "h100_sxm", cwd=tmp_path).stdout.splitlines()]
    assert ["bfloat16", "989e12"] in shown
    assert ["bandwidth_bytes_per_s", "450e9"] in shown
    unknown = cli("devices", "h100", cwd=tmp_path)
    assert unknown.returncode == 2
    assert "nearest: H100_SXM" in unknown.stderr


def test_a_remembered_profile_is_shown_and_swept_after_its_file_is_gone(tmp_path):
    profile, lake = tmp_path / "profiles/mine.toml", tmp_path / "lake"
    profile.parent.mkdir()
    profile.write_text('extends = "T3K"\nvendor = "Acme"\nmatrix_flops_per_s.int8 = 5e12')
    land([write_trace(tmp_path / "run", [matmul()])], lake, "mine", profiles=[profile.parent])
    profile.unlink()

    (shown,) = json.loads(cli("devices", "MINE", "--lake", lake, "--format", "json").stdout)
    assert (shown["builtin"], shown["matrix_flops_per_s"]["int8"]) == (False, 5e12)

    options = (
        "--device mine --topology line:2 --collective all_gather --min-size 1MB --max-size 1MB"
    )
    assert cli("sweep", "--to", tmp_path, "--lake", lake, *options.split()).returncode == 0
    assert pl.read_csv(tmp_path / "summary.csv")["collective_us"].round(3).to_list() == [100.784]
    assert (tmp_path / "sweep.png").is_file()
