from collections import Counter
from itertools import permutations

import polars as pl
import pytest
from builders import land, rows
from hypothesis import given, settings
from hypothesis import strategies as st

from rooflake.attributes import parse_record
from rooflake.devices import Catalog, DeviceProfile, Placement, collective_costs, collective_us
from rooflake.devices.algorithms import COLLECTIVES
from rooflake.devices.tables import collective_cost_rows
from rooflake.schema.recorded import GROUP_PLACEMENT

CATALOG = Catalog.load()
A2, A3 = CATALOG.get("ATLAS_800_A2_376T_64G"), CATALOG.get("ATLAS_800_A3_560T_128G_DIE")
approx = pytest.approx


def wired(grid, *tiers):
    """A device whose hops take 1 us and whose links carry a byte in 1 us."""
    tiers = [{"bandwidth_bytes_per_s": 1e6, "latency_us": 1} | tier for tier in tiers]
    return DeviceProfile(
        name="test",
        vendor="test",
        memory_bytes=1,
        memory_bandwidth_bytes_per_s=1,
        interconnect={"grid": grid, "tiers": tiers},
    )


def direct(topology, w, h=1, **more):
    return wired([w * h], {"topology": topology, "w": w, "h": h} | more)


def placed(text):
    fields = pl.select(parse_record(GROUP_PLACEMENT, pl.Series([text], dtype=pl.String))).item()
    return Placement(**{name: value for name, value in (fields or {}).items() if value is not None})


def terms(device, collective, size, placement=None):
    """Each algorithm's (latency, time for a byte)."""
    costs = collective_costs(device, collective, size, placed(placement))
    return {cost.algorithm: approx((cost.latency_us, cost.us_per_byte)) for cost in costs}


def test_the_formulas_on_a_switch():
    device = wired([8], {})
    assert {name: terms(device, name, 8) for name in COLLECTIVES[:5]} == {
        "all_reduce": {"ring": (14, 14 / 8), "tree": (6, 2)},
        "all_gather": {"ring": (7, 7), "recursive_doubling": (3, 7)},
        "reduce_scatter": {"ring": (7, 7 / 8), "recursive_halving": (3, 7 / 8)},
        "all_to_all": {"pairwise": (7, 7 / 8), "bruck": (3, 7 / 8)},
        "broadcast": {"tree": (3, 1)},
    }
    assert collective_us(device, "all_reduce", 8, 8) == approx(6 + 16)
    assert collective_us(device, "all_reduce", 8, 800) == approx(14 + 1400)


def test_a_full_mesh_uses_only_the_links_within_the_group():
    assert terms(A2, "send_recv", 2) == {"direct": (0.5, 1e6 / (196e9 * 0.7 / 7))}


@pytest.mark.parametrize(
    ("placement", "latency_us"),
    [
        (None, 0.2),
        ("ranks=2,3", 0.2),
        ("ranks=1,2", 0.5),
        ("ranks=15,16", 5.5),
        ("ranks=0,1,2,3,16", 5.5),
        ("tier=1", 0.5),
        ("ranks=0,1|tier=0", 5.5),
        ("axis=1|links=4|tier=7|topology=ring", 0.2),
    ],
)
def test_a_group_uses_the_outermost_tier_in_which_its_ranks_differ(placement, latency_us):
    assert collective_us(A3, "send_recv", 2, 0, placed(placement)) == latency_us


@pytest.mark.parametrize(
    ("device", "size", "placement"),
    [
        ("ATLAS_800_A2_280T_64G_PCIE", 9, None),
        ("ATLAS_800_A2_280T_64G_PCIE", 2, "ranks=0,8"),
        ("ATLAS_800_A2_280T_64G", 16, "tier=1"),
        ("N150", 2, "links=1"),
        ("T3K", 16, None),
    ],
)
def test_a_group_that_does_not_fit_has_no_price(device, size, placement):
    assert not collective_costs(CATALOG.get(device), "all_reduce", size, placed(placement))


def test_one_rank_costs_nothing_even_without_links():
    costs = collective_cost_rows(CATALOG, [["all_gather", 1, None, None]] * 2)
    assert costs["latency_us", "us_per_byte"].rows() == [(0, 0)] * 25


@pytest.mark.parametrize(
    ("device", "hops", "scatter", "all_to_all"),
    [
        (direct("line", 6), 5, 5 / 6, 9 / 6),
        (direct("ring", 6), 3, 5 / 12, 9 / 12),
        (direct("ring", 2), 1, 1 / 2, 1 / 2),
        (direct("mesh_2d_no_wrap", 2, 3), 3, 5 / 6, 2 / 3),
        (direct("mesh_2d_no_wrap", 1, 6), 5, 5 / 6, 9 / 6),
        (direct("torus_2d", 4, 8), 6, 31 / 64, 1),
        # The wrapped pair is a line, so the ring of three takes the large first stage.
        (direct("torus_2d", 2, 3), 2, 1 / 3 + 1 / 6, 1 / 2),
        (direct("mesh_2d_no_wrap", 2, 2, links=[4, 1]), 2, 1 / 8 + 1 / 4, 1 / 2),
    ],
)
def test_the_formulas_between_neighbours(device, hops, scatter, all_to_all):
    n = device.max_ranks
    assert [list(terms(device, name, n).values()) for name in COLLECTIVES[:4]] == [
        [(2 * hops, 2 * scatter)],
        [(hops, n * scatter)],
        [(hops, scatter)],
        [(hops, all_to_all)],
    ]


@pytest.mark.parametrize("kind", ["ring", "line"])
@pytest.mark.parametrize("n", [3, 4, 5, 8])
def test_all_to_all_costs_what_shortest_routes_put_on_the_busiest_link(kind, n):
    device = direct(kind, n)
    topology, load = device.interconnect.topology(0), Counter()

    def send(sender, to, share):
        near = set(topology.neighbours(sender).values())
        nearer = [
            chip for chip in near if topology.distance(chip, to) < topology.distance(sender, to)
        ]
        for chip in nearer:
            load[sender, chip] += share / len(nearer)
            send(chip, to, share / len(nearer))

    for start, end in permutations(range(n), 2):
        send(start, end, 1 / n)
    assert terms(device, "all_to_all", n) == {kind: (topology.hops, max(load.values()))}


@pytest.mark.parametrize(
    ("size", "placement", "expected"),
    [
        (4, None, {"ring": (2, 3 / 8 / 2)}),
        (3, None, {"line": (2, 2 / 3 / 2)}),
        (6, None, {"line": (5, 5 / 6)}),
        (8, "axis=0", {"ring": (4, 7 / 16)}),
        (4, "axis=0", {"line": (3, 3 / 4)}),
        (4, "axis=1|topology=line", {"line": (3, 3 / 4 / 2)}),
        (4, "axis=1|links=3|topology=line", {"line": (3, 3 / 4 / 3)}),
        (32, "topology=ring", {"ring": (16, 31 / 64)}),
        (32, "links=1|topology=mesh_2d_no_wrap", {"axis_by_axis": (10, 31 / 32)}),
        (4, "ranks=0,1,4,5", {"axis_by_axis": (2, 1 / 4 + 1 / 4)}),
    ],
)
def test_what_the_row_states_wins_over_the_profile(size, placement, expected):
    device = direct("torus_2d", 4, 8, links=[1, 2])
    assert terms(device, "reduce_scatter", size, placement) == expected


def test_a_pair_pays_for_the_hops_between_them():
    device = direct("mesh_2d_no_wrap", 4, 2)
    assert terms(device, "send_recv", 2, "ranks=0,7") == {"line": (4, 1)}
    assert terms(device, "send_recv", 2) == {"line": (1, 1)}


def test_the_link_table_applies_when_the_row_states_no_links():
    def per_byte(name, placement):
        (cost,) = collective_costs(CATALOG.get(name), "send_recv", 2, placed(placement))
        return cost.ideal_us_per_byte

    assert per_byte("T3K", "axis=1") == approx(1e6 / 12.5e9)
    assert per_byte("TG", "axis=1") == approx(1e6 / 50e9)
    assert per_byte("TG", "axis=1|links=3") == approx(1e6 / 37.5e9)


def test_rails_spread_a_collective_over_a_nodes_ports():
    inner = {"bandwidth_bytes_per_s": 1e9}
    plain, railed = wired([4, 8], {}, inner), wired([4, 8], {"rails": True}, inner)
    assert terms(plain, "all_reduce", 32)["ring"] == (62, 62 / 32)
    assert terms(railed, "all_reduce", 32)["ring+ring"] == (6 + 14, 6 / 4 / 8)
    assert terms(railed, "all_gather", 32)["ring+ring"] == (3 + 7, 3)
    assert terms(railed, "all_to_all", 32)["pairwise+pairwise"] == (3 + 7, 3 / 4)
    # With one rank in each node there is one port to use.
    for collective, size, ranks in [("all_reduce", 4, "0,8,16,24"), ("send_recv", 2, "0,1,8,9")]:
        placement = placed(f"ranks={ranks}")
        assert collective_costs(railed, collective, size, placement) == (
            collective_costs(plain, collective, size, placement)
        )


def test_a_ring_of_nodes_also_pays_for_the_stage_within_them():
    device = wired([4, 2], {"topology": "ring"}, {})
    assert terms(device, "all_gather", 8)["ring+ring"] == (2 + 1, 4)


def test_a_reducing_switch_sums_in_two_steps():
    assert terms(wired([8], {"switch_reduces": True}), "all_reduce", 8)["in_switch"] == (2, 9 / 8)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(
    st.sampled_from(list(CATALOG)),
    st.sampled_from(COLLECTIVES),
    st.sets(st.integers(0, 31), min_size=2),
    st.booleans(),
    st.sampled_from([None, 0, 1, 2]),
    st.sampled_from([None, "ring", "line", "torus_2d", "mesh_2d_no_wrap", "other"]),
    st.sampled_from([None, 0, 1, 5]),
)
def test_any_placement_costs_no_less_than_its_ideal(
    device, collective, ranks, listed, tier, topology, axis
):
    size = 2 if collective == "send_recv" else len(ranks)
    placement = Placement(sorted(ranks) if listed else (), tier, topology, axis)
    costs = collective_costs(device, collective, size, placement)
    assert all(
        cost.latency_us > 0 and 0 < cost.ideal_us_per_byte < cost.us_per_byte for cost in costs
    )
    if tier is None:
        assert bool(costs) == (max(placement.ranks, default=size - 1) < device.max_ranks)


def test_tensorcasts_costs_are_reproduced(expected):
    for row in pl.read_csv(expected / "atlas_collectives.csv").iter_rows(named=True):
        collective, size = row["collective"], row["num_devices"]
        message = row["message_bytes"] * (size if collective == "reduce_scatter" else 1)
        for placement in (None, {"tier": row["topology_tier"]}):
            costs = collective_cost_rows(
                [CATALOG.get(row["device"])], [[collective, size, None, placement]]
            )
            least = (costs["latency_us"] + message * costs["us_per_byte"]).min()
            assert least == approx(row["network_us"], rel=1e-6)


def test_no_measured_gpu_collective_beats_its_ideal_cost(corpus, tmp_path):
    tables = [
        path
        for name in ("nccl_perf.txt", "custom_allreduce_perf.txt")
        for path in (corpus / "nvidia/tables").rglob(name)
    ]
    lake = land(tables, tmp_path, device=None, budget="0")
    ((count, best, typical),) = rows(
        lake, "SELECT count(sol_us), max(efficiency), median(roofline_us / duration_us) FROM ops"
    )
    assert count > 1600
    assert best < 1
    assert 0.7 < typical < 1.3
