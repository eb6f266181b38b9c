import pytest

from rooflake.tensors import canonical_dtype, dtype_bytes
from rooflake.tensors.dtypes import DTYPES, is_known

SIZES = {
    0.125: "UINT1",
    0.25: "INT2 UINT2",
    0.5: "INT4 FLOAT4_E2M1 FLOAT4_E1M2",
    0.5625: "BFLOAT4_B",
    0.75: "FLOAT6_E3M2 FLOAT6_E2M3",
    1: """INT8 UINT8 BOOL FLOAT8 FLOAT8_E4M3 FLOAT8_E4M3FN FLOAT8_E5M2 FLOAT8_E8M0 HIFLOAT8 QINT8
        QUINT8 DUAL_SUB_INT8 DUAL_SUB_UINT8 BOOL_ INT8_""",
    1.0625: "BFLOAT8_B",
    2: "FLOAT16 BF16 BFLOAT16 INT16 UINT16 QINT16 QUINT16 FLOAT16_",
    4: "FLOAT FLOAT32 INT32 UINT32 QINT32 COMPLEX32 FLOAT32_",
    5: "DUAL",
    8: "FLOAT64 DOUBLE INT64 UINT64 COMPLEX64 RESOURCE STRING STRING_REF VARIANT",
    16: "COMPLEX128",
}


@pytest.mark.parametrize(("size", "names"), SIZES.items())
def test_a_name_has_its_size_in_any_case_with_or_without_a_prefix(size, names):
    for name in names.split():
        for spelling in (name, f"DT_{name}", f"dt_{name}".lower(), f" Dt_{name.title()}\n"):
            assert (dtype_bytes(spelling), is_known(spelling)) == (size, True), spelling


@pytest.mark.parametrize("name", ["UNKNOWN_TYPE", "", "65535", "DT_UNDEFINED"])
def test_any_other_name_counts_two_bytes(name):
    assert (dtype_bytes(name), is_known(name)) == (2, False)


def test_sizes_are_positive_and_whole_where_they_can_be():
    for name, (bits, _) in DTYPES.items():
        assert dtype_bytes(name) > 0
        assert isinstance(dtype_bytes(name), int) == (bits % 8 == 0)
        assert (dtype_bytes(name) * 16) % 1 == 0


def test_vendors_share_one_name():
    assert {canonical_dtype(spelling) for spelling in ("DT_BF16", "BFLOAT16", "bf16")} == {
        "bfloat16"
    }
