import pytest

from rooflake.sizes import format_bytes


@pytest.mark.parametrize(
    ("count", "text"),
    [
        (0, "0 B"),
        (500, "500 B"),
        (1023, "1023 B"),
        (2048, "2.00 KiB"),
        (5 * 2**20, "5.00 MiB"),
        (2 * 2**30, "2.00 GiB"),
        (3 * 2**30, "3.00 GiB"),
        (3 * 2**39, "1.50 TiB"),
    ],
)
def test_bytes_are_written_in_binary_units(count, text):
    assert format_bytes(count) == text
