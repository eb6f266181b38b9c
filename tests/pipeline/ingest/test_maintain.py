import shutil

import pytest
from builders import A2, cli, land, op, rows, value, write_trace

import rooflake
from rooflake.errors import UsageError

PROFILE = f'extends = "{A2}"\nmemory_bandwidth_bytes_per_s = {{}}\n'


def test_a_larger_budget_brings_rows_back_from_the_lake_alone(data, lake):
    for name in "ab":
        write_trace(data / name, [op()])
    land(data, lake, budget="1KiB")
    assert value(land(data, lake), "SELECT count(*) FROM ops") == 0
    shutil.rmtree(data)
    assert rooflake.reprice(lake, collections=["a"], budget="50%") == 1
    assert rows(lake, "SELECT collection, budget_bytes FROM ops") == [("a", 32 * 2**30)]
    assert rooflake.reprice(lake, budget="default") == 1
    assert rows(lake, "SELECT sum(rows_kept), sum(rows_rejected) FROM sources") == [(2, 0)]


def test_a_corrected_profile_is_noticed_and_repriced(data, lake, tmp_path):
    profile = tmp_path / "profiles/mine.toml"
    profile.parent.mkdir()
    profile.write_text(PROFILE.format(1e12))
    write_trace(data, [op()])
    price = "SELECT memory_us, profile_version FROM ops"
    ((before, old_version),) = rows(land(data, lake, "mine", profiles=profile.parent), price)
    profile.write_text(PROFILE.format(2e12))
    assert "stale" in cli("query", "SELECT 1", "--lake", lake).stderr
    assert rooflake.reprice(lake) == 1
    ((after, version),) = rows(lake, price)
    assert after == pytest.approx(before / 2)
    assert (
        old_version
        != version
        == value(lake, "SELECT profile_version FROM devices WHERE device = 'mine'")
    )
    assert not rooflake.open_lake(lake).prices_are_stale()

    shutil.rmtree(profile.parent)
    assert rooflake.reprice(lake, budget=0) == 1
    assert rows(lake, price) == [(after, version)]


def test_a_changed_model_reprices_at_the_next_backfill(data, lake, monkeypatch):
    write_trace(data, [op()])
    land(data, lake)
    monkeypatch.setattr(rooflake, "__version__", "99")
    assert rooflake.open_lake(lake).prices_are_stale()
    assert rooflake.backfill(data, lake).repriced == 1
    assert value(lake, "SELECT model_version FROM ops").startswith("99+")


def test_another_device_relabels_without_reading(data, lake):
    write_trace(data, [op()])
    land(data, lake)
    summary = rooflake.backfill(data, lake, device="atlas_350_425t_84g")
    assert (summary.landed, summary.repriced) == (0, 1)
    assert value(lake, "SELECT device FROM ops") == "ATLAS_350_425T_84G"
    assert rooflake.reprice(lake, collections=["data"], device=A2) == 1
    with pytest.raises(UsageError, match="HUAWEI chip"):
        rooflake.reprice(lake, collections=["data"], device="N150")
    assert value(lake, "SELECT device FROM ops") == A2
