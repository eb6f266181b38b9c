"""One canonical name and one size for every dtype that a profiler prints."""

from functools import cache

ASSUMED_BITS = 16
"""The size of a dtype that is missing or not known."""

ABSENT = "undefined"
"""The dtype of an optional tensor that was not passed."""

# canonical name: (bits per element, other spellings)
DTYPES: dict[str, tuple[float, tuple[str, ...]]] = {
    "float64": (64, ("double", "fp64")),
    "float32": (32, ("float", "fp32")),
    "tfloat32": (32, ("tf32", "hf32")),
    "float16": (16, ("half", "fp16")),
    "bfloat16": (16, ("bf16",)),
    "float8_e4m3": (8, ("float8", "float8_e4m3fn", "fp8", "fp8_e4m3")),
    "float8_e5m2": (8, ("fp8_e5m2",)),
    "float8_e8m0": (8, ()),
    "hifloat8": (8, ()),
    "float6_e3m2": (6, ()),
    "float6_e2m3": (6, ()),
    "float4_e2m1": (4, ("float4", "fp4")),
    "float4_e1m2": (4, ()),
    # Block formats spend one exponent or scale byte on every 16 values.
    "bfloat8_b": (8.5, ("bfp8_b",)),
    "bfloat4_b": (4.5, ("bfp4_b",)),
    "nvfp4": (4.5, ()),
    "int64": (64, ()),
    "int32": (32, ("qint32",)),
    "int16": (16, ("qint16",)),
    "int8": (8, ("qint8", "dual_sub_int8")),
    "int4": (4, ()),
    "int2": (2, ()),
    "uint64": (64, ()),
    "uint32": (32, ()),
    "uint16": (16, ("quint16",)),
    "uint8": (8, ("quint8", "dual_sub_uint8")),
    "uint2": (2, ()),
    "uint1": (1, ()),
    "bool": (8, ()),
    "complex32": (32, ()),
    "complex64": (64, ()),
    "complex128": (128, ()),
    "dual": (40, ()),
    "resource": (64, ()),
    "string": (64, ("string_ref",)),
    "variant": (64, ()),
    ABSENT: (ASSUMED_BITS, ()),
}

_CANONICAL = {name: canonical for canonical, (_, rest) in DTYPES.items() for name in rest}


@cache
def canonical_dtype(name: str) -> str:
    """Return rooflake's name for a vendor's dtype. An unknown one is only put in lower case."""
    bare = name.strip().lower().removeprefix("dt_").removesuffix("_")
    return _CANONICAL.get(bare, bare)


def is_known(name: str) -> bool:
    """Return whether a tensor of this dtype has a known size."""
    dtype = canonical_dtype(name)
    return dtype in DTYPES and dtype != ABSENT


def dtype_bytes(name: str) -> float:
    """Return bytes per element: a fraction for sub-byte and block types, and 2 if not known."""
    bits, _ = DTYPES.get(canonical_dtype(name), DTYPES[ABSENT])
    return int(bits) // 8 if bits % 8 == 0 else bits / 8
