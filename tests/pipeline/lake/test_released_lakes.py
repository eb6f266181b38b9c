"""A lake that a release wrote opens whole. tests/lakes/README.md says what each one holds."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rooflake

FORMAT_1 = Path(__file__).parents[2] / "lakes/format_1"
VIEWS = sorted(path.stem for path in FORMAT_1.glob("views/*.parquet"))


@pytest.fixture
def released(lake):
    return shutil.copytree(FORMAT_1 / "lake", lake)


def assert_views_are_as_released(lake, views=VIEWS, ignored=()):
    with rooflake.open_lake(lake).connect() as connection:
        for view in views:
            then = connection.read_parquet(str(FORMAT_1 / f"views/{view}.parquet"))
            then = pl.DataFrame(then).drop(ignored, strict=False)
            now = pl.DataFrame(connection.table(view))[then.columns]
            order = pl.selectors.string() | pl.selectors.integer()
            assert_frame_equal(now.sort(order), then.sort(order), rel_tol=1e-9, abs_tol=1e-9)


def test_every_view_gives_the_rows_that_the_release_gave(released):
    assert len(VIEWS) == 21
    assert_views_are_as_released(released)
