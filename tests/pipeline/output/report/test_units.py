import pytest

from rooflake.output.report import units


@pytest.mark.parametrize(
    ("write", "value", "text"),
    [
        (units.time, 0.0123, "0.0123 µs"),
        (units.time, 999.6, "1.00 ms"),
        (units.time, 7.2e9, "7,200 s"),
        (units.time, -1500, "\N{MINUS SIGN}1.50 ms"),
        (units.time, None, units.UNKNOWN),
        (units.flops, 353.9e12, "354 TFLOP/s"),
        (units.bandwidth, 9.999e9, "10.0 GB/s"),
        (units.percent, 0.00001, "<0.1%"),
        (units.percent, 0.9999, ">99.9%"),
        (units.percent, 1.3, "130.0%"),
        (units.tick, 1e13, "10T"),
    ],
)
def test_figures_have_three_digits_and_a_unit(write, value, text):
    assert write(value) == text
