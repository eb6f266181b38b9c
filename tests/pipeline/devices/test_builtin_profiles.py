import tomllib

import polars as pl
import pytest
import tomli_w

from rooflake.devices import Catalog, DeviceProfile, StaticCost, link_count, system_name
from rooflake.devices.tables import device_rows, peak_rows

CATALOG = Catalog.load()
GIB, TIB = 2**30, 2**40

# TFLOP/s. Matrix: float32, bfloat16, float16, int8. Vector: float32, 16-bit.
CHIP_376 = (99.5, 353.9, 376, 752, 11, 22)
CHIP_313 = (83, 294.9, 313, 626, 9, 18)
CHIP_280 = (75, 245.8, 280, 560, 8, 16)
CHIP_425 = (189, 378, 378, 756, 24, 47)
# (size, GB/s, microseconds, efficiency, topology) of each tier
A2 = [(128, 25, 1.5, 0.7, "clos"), (8, 196, 0.5, 0.7, "full_mesh")]
PCIE = [(8, 64, 0.2, 0.7, "clos")]
A3 = [(48, 196, 5.5, 0.7, "clos"), (8, 196, 0.5, 0.7, "clos"), (2, 224, 0.2, 0.7, "clos")]
ROCE = [(2, 196 / 8, 5.5, 0.7, "clos"), *A3[1:]]
UB = [(2, 24, 4.5, 0.525, "clos"), (2, 32, 3, 0.56, "clos"), (4, 159, 1.5, 0.85, "full_mesh")]
ATLAS = {
    "ATLAS_800_A2_376T_64G": (CHIP_376, 64, 1.6, A2),
    "ATLAS_800_A2_313T_64G": (CHIP_313, 64, 1.6, A2),
    "ATLAS_800_A2_280T_64G": (CHIP_280, 64, 1.6, A2),
    "ATLAS_800_A2_280T_64G_PCIE": (CHIP_280, 64, 1.6, PCIE),
    "ATLAS_800_A2_280T_32G_PCIE": (CHIP_280, 32, 0.8, PCIE),
    "ATLAS_800_A3_752T_128G_DIE": (CHIP_376, 64, 1.6, A3),
    "ATLAS_800_A3_560T_128G_DIE": (CHIP_280, 64, 1.6, A3),
    "ATLAS_800_A3_560T_128G_DIE_ROCE": (CHIP_280, 64, 1.6, ROCE),
    "ATLAS_350_425T_112G": (CHIP_425, 112, 1.4, UB),
    "ATLAS_350_425T_84G": (CHIP_425, 84, 1.4, UB),
}
# architecture, chips, LoFi TFLOP/s, GB/s
TENSTORRENT = {
    "N150": ("wormhole", 1, 262, 288),
    "N300": ("wormhole", 2, 262, 288),
    "N150x4": ("wormhole", 4, 262, 288),
    "T3K": ("wormhole", 8, 262, 288),
    "TG": ("wormhole", 32, 262, 288),
    "P100": ("blackhole", 1, 608, 448),
    "P150": ("blackhole", 1, 608, 512),
    "P300": ("blackhole", 2, 608, 512),
    "P150x4": ("blackhole", 4, 608, 512),
    "P150x8": ("blackhole", 8, 608, 512),
    "BHGLX": ("blackhole", 32, 719, 512),
}
# bfloat16, float8 and float32 TFLOP/s; TB/s; SMs; NVLink GB/s
NVIDIA = {
    "A100_SXM": (312, None, 19.5, 2.039, 108, 300),
    "H100_SXM": (989, 1978, 66.9, 3.35, 132, 450),
    "H200_SXM": (989, 1978, 66.9, 4.8, 132, 450),
    "B200_SXM": (2250, 4500, 75, 7.7, 148, 900),
}


def tera(peaks, *dtypes):
    return tuple(peaks[dtype] / 1e12 if dtype in peaks else None for dtype in dtypes)


def test_every_builtin_is_listed_with_its_sources():
    rows = device_rows(CATALOG)
    assert set(rows["device"]) == {*ATLAS, *TENSTORRENT, *NVIDIA}
    assert rows["builtin"].all()
    assert not rows["sources"].has_nulls()
    assert CATALOG.custom == []


@pytest.mark.parametrize("name", ATLAS)
def test_atlas_figures(name):
    chip, gib, tib_per_s, tiers = ATLAS[name]
    device = CATALOG.get(name)
    assert (device.name, device.vendor) == (name, "HUAWEI")
    assert tera(device.matrix_flops_per_s, "float32", "bfloat16", "float16", "int8") == chip[:4]
    assert tera(device.vector_flops_per_s, "float32", "bfloat16", "float16") == (*chip[4:], chip[5])
    assert device.memory_bytes == gib * GIB
    assert device.memory_bandwidth_bytes_per_s == tib_per_s * TIB
    is_350 = chip == CHIP_425
    narrow = tera(device.matrix_flops_per_s, "float8_e4m3", "float8_e5m2", "float4_e2m1")
    assert narrow == ((756, 756, 1512) if is_350 else (None, None, None))
    efficiencies = device.compute_efficiency, device.memory_efficiency
    assert efficiencies == ((0.9, 0.8) if is_350 else (0.7, 0.6))
    assert device.static_cost == StaticCost(
        matrix_us=5, vector_us=2, communication_us=5 if is_350 else 10
    )
    assert tiers == [
        (size, tier.bandwidth_bytes_per_s / 1e9, tier.latency_us, tier.efficiency, tier.topology)
        for size, tier in zip(device.interconnect.grid, device.interconnect.tiers, strict=True)
    ]


def test_a_grid_bounds_the_group():
    assert CATALOG.get("ATLAS_800_A3_560T_128G_DIE_ROCE").max_ranks == 32
    assert CATALOG.get("ATLAS_350_425T_84G").max_ranks == 16


@pytest.mark.parametrize("name", TENSTORRENT)
def test_tenstorrent_figures(name):
    architecture, chips, lofi, gb_per_s = TENSTORRENT[name]
    device = CATALOG.get(name)
    assert (device.vendor, device.architecture) == ("TENSTORRENT", architecture)
    assert (device.max_ranks, device.memory_bandwidth_bytes_per_s) == (chips, gb_per_s * 1e9)
    assert tera(device.matrix_flops_per_s, "LoFi", "HiFi2", "HiFi3", "HiFi4", "bfloat16") == (
        pytest.approx([lofi / passes for passes in (1, 2, 3, 4, 4)], rel=1e-3)
    )
    assert system_name(architecture, chips, dram_columns=7 if name == "P100" else 8) == name
    if chips > 1:
        links = device.interconnect.tiers[0].link_counts(architecture)
        assert links == (link_count(architecture, chips),) * 2


@pytest.mark.parametrize("name", NVIDIA)
def test_nvidia_figures_are_dense_and_float32_is_not_tf32(name):
    device = CATALOG.get(name)
    assert NVIDIA[name] == (
        *tera(device.matrix_flops_per_s, "bfloat16", "float8_e4m3", "float32"),
        device.memory_bandwidth_bytes_per_s / 1e12,
        device.sm.count,
        device.interconnect.tiers[-1].bandwidth_bytes_per_s / 1e9,
    )


def test_a_narrow_peak_holds_for_every_variant_of_its_width():
    peaks = peak_rows([CATALOG.get("B200_SXM")]).filter(pl.col("flops_per_s") == 9000e12)
    assert set(peaks["dtype"]) == {"float4_e2m1", "float4_e1m2", "nvfp4"}


def test_profiles_survive_json_and_toml():
    for device in CATALOG:
        text = tomli_w.dumps(device.model_dump(mode="json", exclude_none=True))
        for table in (device.model_dump(mode="json"), tomllib.loads(text)):
            copy = DeviceProfile.model_validate(table)
            assert (copy, copy.version) == (device, device.version)
