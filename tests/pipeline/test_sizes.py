import pytest

from rooflake.errors import UsageError
from rooflake.sizes import format_bytes, parse_bytes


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


@pytest.mark.parametrize(
    ("size", "count"),
    [(7, 7), ("512", 512), ("16B", 16), (" 64kib ", 65_536), ("1.5 GB", 1_500_000_000)],
)
def test_sizes_are_read_in_either_kind_of_unit(size, count):
    assert parse_bytes(size) == count


@pytest.mark.parametrize("size", ["48G", "1,5GB", "1GB or so", "8Gbit", "0.5", "1e9", "-1", -1, ""])
def test_an_unclear_size_is_refused(size):
    with pytest.raises(UsageError, match="is not a size"):
        parse_bytes(size)
