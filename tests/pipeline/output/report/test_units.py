import pytest

from rooflake.output.report import units


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("time", 0.0123, "0.0123 µs"),
        ("time", 999.6, "1.00 ms"),
        ("time", 7.2e9, "7,200 s"),
        ("time", -1500, "\N{MINUS SIGN}1.50 ms"),
        ("time", None, units.UNKNOWN),
        ("flops", 353.9e12, "354 TFLOP/s"),
        ("bandwidth", 9.999e9, "10.0 GB/s"),
        ("percent", 0.00001, "<0.1%"),
        ("percent", 0.9999, ">99.9%"),
        ("percent", 1.3, "130.0%"),
        ("tick", 1e13, "10T"),
    ],
)
def test_figures_have_three_digits_and_a_unit(name, value, text):
    assert units.FILTERS[name](value) == text
