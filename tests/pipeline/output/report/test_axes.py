from hypothesis import given, settings
from hypothesis import strategies as st

from rooflake.output.report.axes import linear_axis, log_axis


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.floats(1e-9, 1e20), min_size=1), st.sampled_from([linear_axis, log_axis]))
def test_an_axis_holds_its_values_in_order_and_has_a_few_ticks(values, make):
    axis = make(values, 0, 900)
    places = [axis(value) for value in sorted(values + axis.ticks)]
    assert [0, *places, 900] == sorted([0, *places, 900])
    assert 2 <= len(axis.ticks) <= 12


def test_noise_stays_small_on_a_linear_axis():
    axis = linear_axis([1000, 1001], 0, 100)
    assert axis(1001) - axis(1000) <= 2
