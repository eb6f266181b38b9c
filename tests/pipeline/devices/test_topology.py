import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rooflake.devices import Topology, neighbours


@pytest.mark.parametrize(
    ("kind", "rank", "expected"),
    [
        ("mesh_2d_no_wrap", 0, {"S": 2, "E": 1}),
        ("mesh_2d_no_wrap", 1, {"S": 3, "W": 0}),
        ("mesh_2d_no_wrap", 2, {"N": 0, "S": 4, "E": 3}),
        ("mesh_2d_no_wrap", 5, {"N": 3, "W": 4}),
        ("torus_2d", 0, {"N": 4, "S": 2, "W": 1, "E": 1}),
        ("torus_2d", 5, {"N": 3, "S": 1, "W": 4, "E": 4}),
    ],
)
def test_neighbours_in_two_columns_of_three(kind, rank, expected):
    assert neighbours(kind, rank, world_size=6, w=2, h=3) == expected


def test_mesh_2d_is_the_torus():
    for rank in range(6):
        assert neighbours("mesh_2d", rank, 6, 2, 3) == neighbours("torus_2d", rank, 6, 2, 3)


def test_a_square_needs_no_sides():
    assert neighbours("mesh_2d_no_wrap", 0, 4) == {"S": 2, "E": 1}
    assert neighbours("torus_2d", 0, 4) == {"N": 2, "S": 2, "W": 1, "E": 1}
    assert neighbours("torus_2d", 4, 9) == {"N": 1, "S": 7, "W": 3, "E": 5}


def test_rings_and_lines_run_east_to_west():
    assert neighbours("ring", 0, 6) == neighbours("ring_1d", 0, 6) == {"W": 5, "E": 1}
    assert neighbours("line", 0, 6) == {"E": 1}
    assert neighbours("ring", 0, 1) == {}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("mesh_2d_no_wrap", 0, 6, 3, 3), "3 x 3, which is not 6"),
        (("torus_2d", 0, 6), "no square"),
        (("torus_2d", 0, 6, 4), "which is not 6"),
        (("torus_2d", 0, 6, -2, -3), "at least one chip"),
        (("torus_2d", 6, 6, 2, 3), "rank 6 is not among"),
        (("ring", 0, 6, 2, 3), "has one row"),
        (("star", 0, 6), "no topology is named"),
    ],
)
def test_an_impossible_layout_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        neighbours(*arguments)


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.sampled_from(["torus_2d", "mesh_2d_no_wrap"]), st.integers(1, 6), st.integers(1, 6))
def test_hops_are_those_of_a_walk_between_neighbours(kind, w, h):
    topology, farthest = Topology.of(kind, w * h, w, h), 0
    for start in range(w * h):
        found, queue = {start: 0}, [start]
        for rank in queue:
            for near in set(topology.neighbours(rank).values()) - set(found):
                found[near] = found[rank] + 1
                queue.append(near)
        assert found == {rank: topology.distance(start, rank) for rank in range(w * h)}
        farthest = max(farthest, *found.values())
    assert topology.hops == farthest
