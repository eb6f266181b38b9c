"""A lake that a release wrote opens whole. tests/lakes/README.md says what each one holds."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from builders import rows, value
from polars.testing import assert_frame_equal

import rooflake
from rooflake.lake import migrations

FORMAT_1 = Path(__file__).parents[2] / "lakes/format_1"
VIEWS = sorted(path.stem for path in FORMAT_1.glob("views/*.parquet"))


@pytest.fixture
def released(lake):
    return shutil.copytree(FORMAT_1 / "lake", lake)


def assert_views_are_as_released(lake, views=VIEWS, ignored=()):
    with rooflake.open_lake(lake).connect() as connection:
        for view in views:
            then = connection.read_parquet(str(FORMAT_1 / f"views/{view}.parquet"))
            then = then.pl().drop(ignored, strict=False)
            now = connection.table(view).pl()[then.columns]
            order = pl.selectors.string() | pl.selectors.integer()
            assert_frame_equal(now.sort(order), then.sort(order), rel_tol=1e-9, abs_tol=1e-9)


def test_every_view_gives_the_rows_that_the_release_gave(released):
    assert len(VIEWS) == 21
    assert_views_are_as_released(released)
    assert stored_manifest(released)["rooflake_format"] == 2
    assert rooflake.open_lake(released).prices_are_stale()


def stored_manifest(lake):
    return json.loads((lake / "manifest.json").read_text())


def contents(lake):
    return {path: path.read_bytes() for path in lake.rglob("*") if path.is_file()}


def test_migration_marks_every_source_and_reprice_gives_the_same_rows(released):
    rooflake.open_lake(released).connect().close()
    segments = stored_manifest(released)["segments"]
    assert {digest for segment in segments for digest in segment["priced_with"].values()} == {""}
    assert rooflake.reprice(released) == value(
        released, "SELECT count(source_id) FROM stored.sources"
    )
    assert not rooflake.open_lake(released).prices_are_stale()
    assert rooflake.reprice(released) == 0
    # Predictions rest on the model's version, so they wait for the next `calibrate`.
    assert value(released, "SELECT bool_or(stale) FROM predictions")
    views = set(VIEWS) - {"predictions", "measure_next"}
    assert_views_are_as_released(released, views, ignored=["model_version"])


def test_a_migration_that_fails_leaves_the_old_format(released, monkeypatch):
    def fail(manifest, store):
        store.new_file("descriptions", ".parquet").touch()
        raise KeyboardInterrupt

    before = contents(released)
    monkeypatch.setitem(migrations._STEP_FROM, 1, (migrations._manifest_1_to_2, fail))
    with pytest.raises(KeyboardInterrupt):
        rooflake.reprice(released)
    assert contents(released) == before


def test_a_read_only_copy_opens_without_a_write_or_a_heavy_import(released, monkeypatch):
    # Permissions do not stop root, so the answer of a read-only disk is given here.
    monkeypatch.setattr(os, "access", lambda *_: False)
    before = contents(released)
    assert_views_are_as_released(released)
    script = (
        "import os, sys, rooflake; os.access = lambda *_: False; "
        "rooflake.open_lake(sys.argv[1]).records('FROM ops'); "
        "assert not {'polars', 'numpy', 'pyarrow'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script, released], check=True)
    assert contents(released) == before


def test_a_migrated_collection_exports_as_a_new_one_does(released, tmp_path):
    rooflake.backfill(FORMAT_1 / "profiles/llama", tmp_path / "new", profiles=FORMAT_1 / "devices")
    exports = []
    for lake in (released, tmp_path / "new"):
        folder = tmp_path / f"{lake.name}_tables"
        rooflake.export_tables("llama/2026-01-01/profile", folder, lake)
        exports.append({path.name: path.read_text() for path in folder.rglob("*.csv")})
    assert exports[0] == exports[1] != {}


def test_the_same_files_do_not_land_twice(released, tmp_path):
    counts = "SELECT collection, count(*), sum(duration_us) FROM ops GROUP BY 1 ORDER BY 1"
    before = rows(shutil.copytree(released, tmp_path / "untouched"), counts)
    summary = rooflake.backfill(FORMAT_1 / "profiles", released)
    assert (summary.landed, summary.repriced > 0) == (0, True)
    assert rows(released, counts) == before
    assert stored_manifest(released)["rooflake_format"] == 2
