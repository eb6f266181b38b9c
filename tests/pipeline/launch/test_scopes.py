import dataclasses
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rooflake.launch import (
    ActiveSet,
    AxisRange,
    Binding,
    ExecContext,
    NoThreadsError,
    ScopeError,
    cluster_threads,
    count_threads,
)

WARP, LANE, CTA = Binding("warpid"), Binding("laneid"), Binding("cta_id")
WARPGROUP, WARP_IN_GROUP = Binding("warpid", "wg_outer"), Binding("warpid", "w_inner")
THREAD, THREAD_IN_GROUP = Binding("thread", "cta_thread"), Binding("thread", "wg_thread")
ALL_LANES, ONE = AxisRange(32), AxisRange(1)
SIXTEEN, EIGHT = ActiveSet.of(warps=16), ActiveSet.of(warps=8)
CLUSTER = ActiveSet.of(warps=16, ctas=4)
BLOCK = ExecContext(SIXTEEN).enter("cta")

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)


def axes(context):
    return context.inter, context.intra


def in_warpgroups(groups, warps, ctas=ONE):
    return {"wgid": groups, "cta_id": ctas}, {"laneid": ALL_LANES, "wid_in_wg": warps}


def in_warps(warps, ctas=ONE, lanes=ALL_LANES):
    return {"warpid": warps, "cta_id": ctas}, {"laneid": lanes}


def in_ctas(warps, ctas=ONE):
    return {"cta_id": ctas}, {"laneid": ALL_LANES, "warpid": warps}


def test_a_kernel_starts_with_every_thread_active():
    assert ActiveSet(AxisRange(32, 0), AxisRange(16, 0), AxisRange(1, 0)) == SIXTEEN
    assert SIXTEEN.size == 512
    assert (CLUSTER.cta_id, CLUSTER.size) == (AxisRange(4, 0), 2048)
    assert ExecContext(SIXTEEN).scope == "kernel"


def test_a_modulo_filter_sets_a_stride_that_a_range_filter_keeps():
    even = CLUSTER.modulo("cta_id", 2, 0)
    assert even.cta_id == AxisRange(2, 0, 2)
    assert even.narrow(CTA, 1, 4).cta_id == AxisRange(1, 2, 2)


@pytest.mark.parametrize("parity", [0, 1])
def test_each_cta_of_a_pair_is_one_remainder(parity):
    pair = ExecContext(ActiveSet.of(warps=16, ctas=2), "cta")
    assert pair.modulo("cta_id", 2, parity).inter == {"cta_id": AxisRange(1, parity, 2)}


@pytest.mark.parametrize(
    ("scope", "between", "within"),
    [
        ("kernel", "laneid warpid cta_id", ""),
        ("thread", "laneid warpid cta_id", ""),
        ("warp", "warpid cta_id", "laneid"),
        ("cta", "cta_id", "laneid warpid"),
        ("cluster", "", "laneid warpid cta_id"),
    ],
)
def test_a_scope_parts_the_axes(scope, between, within):
    inter, intra = CLUSTER.split(scope)
    assert (set(inter), set(intra)) == (set(between.split()), set(within.split()))


@pytest.mark.parametrize(
    ("low", "high", "groups", "warps"),
    [
        (0, 16, AxisRange(4), AxisRange(4)),
        (0, 8, AxisRange(2), AxisRange(4)),
        (0, 2, AxisRange(1), AxisRange(2)),
        (6, 8, AxisRange(1, 1), AxisRange(2, 2)),
        (8, 12, AxisRange(1, 2), AxisRange(4)),
    ],
)
def test_warps_factor_into_warpgroups(low, high, groups, warps):
    expected = in_warpgroups(groups, warps)
    assert SIXTEEN.narrow(WARP, low, high).split("warpgroup") == expected
    assert axes(BLOCK.narrow(WARP, low, high).enter("warpgroup")) == expected


@pytest.mark.parametrize(("low", "high"), [(2, 6), (0, 6)])
def test_unaligned_warps_pass_at_cta_scope_and_fail_at_warpgroup_scope(low, high):
    context = BLOCK.narrow(WARP, low, high)
    assert context.active.warpid == AxisRange(high - low, low)
    for step in (
        lambda: context.active.split("warpgroup"),
        lambda: context.enter("warpgroup"),
        lambda: BLOCK.enter("warpgroup").narrow(WARP, low, high),
    ):
        with pytest.raises(ScopeError, match="crosses warpgroup boundary"):
            step()


def test_scopes_narrow_from_cta_to_warpgroup_to_warp():
    assert axes(BLOCK) == in_ctas(AxisRange(16))
    groups = BLOCK.enter("warpgroup")
    assert axes(groups) == in_warpgroups(AxisRange(4), AxisRange(4))
    assert axes(groups.enter("warp")) == in_warps(AxisRange(16))
    assert EIGHT.split("warpgroup") == in_warpgroups(AxisRange(2), AxisRange(4))


def test_warp_scope_numbers_only_the_filtered_warps():
    context = BLOCK.narrow(WARP, 2, 4).enter("warp")
    assert context.active.warpid == AxisRange(2, 2)
    assert axes(context) == in_warps(AxisRange(2, 2))


def test_widening_a_scope_does_not_bring_filtered_warps_back():
    context = BLOCK.narrow(WARP, 0, 4).enter("warp").enter("warpgroup")
    assert axes(context) == in_warpgroups(ONE, AxisRange(4))


def test_each_nested_filter_splits_the_current_scope_again():
    context = BLOCK.narrow(WARP, 0, 8).enter("warpgroup")
    assert axes(context) == in_warpgroups(AxisRange(2), AxisRange(4))
    context = context.narrow(WARP, 0, 2)
    assert axes(context) == in_warpgroups(ONE, AxisRange(2))
    context = context.enter("warp")
    assert axes(context) == in_warps(AxisRange(2))
    assert axes(context.narrow(LANE, 0, 8)) == in_warps(AxisRange(2), lanes=AxisRange(8))


def test_sibling_branches_leave_their_parent_as_it_was():
    for low, high in [(12, 13), (0, 8), (8, 12)]:
        branch = BLOCK.narrow(WARP, low, high)
        assert branch.active.warpid == AxisRange(high - low, low)
        assert axes(branch) == in_ctas(AxisRange(high - low, low))
    assert BLOCK.active.warpid == AxisRange(16)
    with pytest.raises(dataclasses.FrozenInstanceError):
        BLOCK.scope = "warp"


def test_scopes_in_a_cluster_span_its_ctas():
    ctas, four = ExecContext(CLUSTER, "cta"), AxisRange(4)
    assert ctas.inter == {"cta_id": four}
    assert axes(ctas.narrow(WARP, 0, 1).enter("warp")) == in_warps(ONE, four)
    groups = ctas.enter("warpgroup")
    assert axes(groups) == in_warpgroups(four, four, four)
    everything = {"laneid": ALL_LANES, "warpid": AxisRange(16), "cta_id": four}
    assert axes(groups.enter("cluster")) == ({}, everything)


@pytest.mark.parametrize(
    ("start", "binding", "low", "high", "warps", "lanes"),
    [
        (EIGHT, THREAD, 0, 128, AxisRange(4), ALL_LANES),
        (EIGHT, THREAD, 34, 40, AxisRange(1, 1), AxisRange(6, 2)),
        (EIGHT.narrow(WARPGROUP, 1, 2), THREAD_IN_GROUP, 32, 64, AxisRange(1, 5), ALL_LANES),
        (EIGHT, THREAD_IN_GROUP, 0, 128, AxisRange(8), ALL_LANES),
        (SIXTEEN, WARPGROUP, 1, 3, AxisRange(8, 4), ALL_LANES),
        (SIXTEEN.narrow(WARP, 4, 8), WARP_IN_GROUP, 1, 3, AxisRange(2, 5), ALL_LANES),
        (EIGHT.modulo("warpid", 2, 0), THREAD, 0, 256, AxisRange(4, 0, 2), ALL_LANES),
        (ActiveSet.of(warps=4, lanes=8), THREAD, 20, 72, AxisRange(2, 1), AxisRange(8)),
    ],
)
def test_bounds_count_threads_warps_or_warpgroups(start, binding, low, high, warps, lanes):
    assert start.narrow(binding, low, high) == ActiveSet(lanes, warps, ONE)


@pytest.mark.parametrize(
    ("start", "binding", "low", "high", "message"),
    [
        (SIXTEEN, WARP, 5, 5, "empty or inverted"),
        (SIXTEEN.narrow(WARP, 0, 4), WARP, 8, 12, "empty range"),
        (EIGHT, THREAD, 20, 50, "non-rectangular"),
        (EIGHT, THREAD_IN_GROUP, 0, 64, "multiple warpgroups"),
        (SIXTEEN.narrow(WARP, 2, 6), WARPGROUP, 0, 1, "aligned to WG_SIZE"),
        (SIXTEEN, WARP_IN_GROUP, 0, 2, "spans multiple warpgroups"),
        (SIXTEEN, Binding("laneid", "wg_outer"), 0, 1, "needs consecutive warps"),
        (EIGHT.modulo("warpid", 2, 0), THREAD, 0, 32, "consecutive lanes and warps"),
    ],
)
def test_a_filter_that_breaks_a_rule_says_which(start, binding, low, high, message):
    with pytest.raises(ScopeError, match=message):
        start.narrow(binding, low, high)


def test_unknown_names_and_impossible_ranges_are_refused():
    with pytest.raises(ValueError, match="unknown axis"):
        EIGHT.narrow(Binding("wgid"), 0, 1)
    with pytest.raises(ValueError, match="unknown kind"):
        EIGHT.narrow(Binding("warpid", "round"), 0, 1)
    with pytest.raises(ValueError, match="unknown scope"):
        ExecContext(EIGHT, "grid")
    with pytest.raises(ScopeError, match="must be positive"):
        EIGHT.modulo("warpid", 0, 0)
    with pytest.raises(ScopeError, match="positive extent"):
        AxisRange(0)


def members(axis):
    return [axis.offset + axis.stride * step for step in range(axis.extent)]


def threads(active):
    return set(product(members(active.laneid), members(active.warpid), members(active.cta_id)))


ranges = st.builds(AxisRange, st.integers(1, 12), st.integers(0, 9), st.integers(1, 6))


@seeded
@given(ranges, st.integers(-5, 70), st.integers(-5, 70), st.integers(1, 9), st.integers(-9, 20))
def test_axis_filters_equal_filtering_the_members(axis, low, high, modulus, remainder):
    for step, keeps in [
        (lambda: axis.clip(low, high), lambda index: low <= index < high),
        (
            lambda: axis.modulo(modulus, remainder),
            lambda index: index % modulus == remainder % modulus,
        ),
    ]:
        if expected := list(filter(keeps, members(axis))):
            assert members(step()) == expected
        else:
            with pytest.raises(NoThreadsError, match="empty range"):
                step()


INDEX = {
    LANE: (32, lambda lane, warp: lane),
    WARP: (16, lambda lane, warp: warp),
    WARPGROUP: (4, lambda lane, warp: warp // 4),
    WARP_IN_GROUP: (4, lambda lane, warp: warp % 4),
    THREAD: (512, lambda lane, warp: 32 * warp + lane),
    THREAD_IN_GROUP: (128, lambda lane, warp: 32 * (warp % 4) + lane),
}


@seeded
@given(st.data())
def test_any_chain_of_filters_keeps_exactly_the_threads_that_pass(data):
    active = ActiveSet.of(warps=data.draw(st.sampled_from([3, 4, 8, 16])), ctas=2)
    for binding in data.draw(st.lists(st.sampled_from(list(INDEX)), min_size=1, max_size=4)):
        size, index = INDEX[binding]
        low, high = sorted(data.draw(st.sets(st.integers(0, size), min_size=2, max_size=2)))
        expected = {thread for thread in threads(active) if low <= index(*thread[:2]) < high}
        lanes, warps = ({thread[axis] for thread in expected} for axis in (0, 1))
        is_box = bool(expected) and len(expected) == 2 * len(lanes) * len(warps)
        try:
            active = active.narrow(binding, low, high)
        except NoThreadsError:
            assert not expected
        except ScopeError:
            # Only the warpgroup kinds may refuse a box.
            assert not is_box or binding in (WARPGROUP, WARP_IN_GROUP, THREAD_IN_GROUP)
        else:
            assert threads(active) == expected
            assert active.size == len(expected)


def test_every_warp_range_factors_into_the_same_warps_or_is_refused():
    for low, high in product(range(17), repeat=2):
        if low >= high:
            continue
        active = SIXTEEN.narrow(WARP, low, high)
        if low % 4 == high % 4 == 0 or low // 4 == (high - 1) // 4:
            inter, intra = active.split("warpgroup")
            pairs = product(members(inter["wgid"]), members(intra["wid_in_wg"]))
            assert [4 * group + warp for group, warp in pairs] == list(range(low, high))
        else:
            with pytest.raises(ScopeError):
                active.split("warpgroup")


@seeded
@given(st.integers(1, 1024), st.integers(1, 3))
def test_any_block_is_a_union_of_disjoint_sets(size, ctas):
    sets = cluster_threads(size, ctas)
    found = sorted(
        (cta, 32 * warp + lane) for active in sets for lane, warp, cta in threads(active)
    )
    assert found == list(product(range(ctas), range(size)))
    assert count_threads(sets) == (size, -(-size // 32), -(-size // 128), ctas)
