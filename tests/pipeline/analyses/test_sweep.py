import polars as pl
import pytest

import rooflake
from rooflake.errors import UsageError


@pytest.fixture(autouse=True)
def away_from_any_lake(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_six_chips_as_a_ring_a_torus_and_an_open_mesh():
    costs = rooflake.sweep(collectives=["all_reduce"], min_size=12, max_size="12MB")
    assert costs["message_bytes"].unique(maintain_order=True)[[0, 1, -1]].to_list() == [
        12,
        24,
        12_000_000,
    ]
    largest = costs.filter(message_bytes=12_000_000)
    link_us = 12_000_000 / (2 * 50e3 * 0.39)
    assert dict(largest["topology", "collective_us"].rows()) == pytest.approx(
        {
            "ring:6": 6 * 0.655 + link_us * 5 / 6,
            "torus_2d:2x3": 4 * 0.655 + link_us,
            "mesh_2d_no_wrap:2x3": 6 * 0.655 + link_us * 5 / 3,
        }
    )


def test_devices_keep_their_own_wiring_and_the_algorithm_changes_with_size():
    costs = rooflake.sweep(["atlas_800_a2_376t_64g", "N300"], collectives=["all_reduce"])
    assert costs["topology", "group_size", "algorithm"].unique(maintain_order=True).rows() == [
        ("full_mesh", 8, "tree"),
        ("full_mesh", 8, "ring"),
        ("line", 2, "line"),
    ]
    assert costs["total_us"][0] - costs["collective_us"][0] == pytest.approx(10)


def test_a_topology_without_a_size_takes_each_group_size():
    costs = rooflake.sweep(["TG"], ["ring", "mesh_2d"], ranks=[4, 64], max_size=16)
    assert set(costs["topology"]) == {"ring:4", "ring:64", "torus_2d:2x2", "torus_2d:8x8"}


def test_the_table_and_the_plot_are_written(tmp_path):
    costs = rooflake.sweep(collectives=["all_gather"], max_size="1KiB")
    table, plot = rooflake.write_sweep(costs, tmp_path / "new/folder")
    assert pl.read_csv(table).equals(costs)
    assert plot.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"devices": ["N150"]}, "N150 has no links"),
        ({"devices": ["T3K"], "ranks": [16]}, "largest group is 8"),
        ({"devices": ["H100_SXM"], "topologies": ["ring:8"]}, "cannot form a ring"),
        ({"topologies": ["torus_2d:6"]}, "no square"),
        ({"topologies": ["ring"]}, "give --ranks"),
        ({"topologies": ["ring:1"]}, "use 2 to"),
        ({"ranks": [0]}, "at least 2 ranks"),
        ({"collectives": ["gossip"]}, "no collective is named"),
        ({"min_size": "big"}, "'big' is not a size"),
        ({"min_size": "2GiB"}, "sizes must rise"),
    ],
)
def test_an_impossible_sweep_says_what_to_change(arguments, message):
    with pytest.raises(UsageError, match=message):
        rooflake.sweep(**arguments)
