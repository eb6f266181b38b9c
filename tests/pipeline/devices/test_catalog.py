import re
from pathlib import Path

import pytest

from rooflake.devices import Catalog, Interconnect, StaticCost, Tier
from rooflake.errors import UsageError

MINIMAL = 'vendor = "Acme"\nmemory_bytes = "16GiB"\nmemory_bandwidth_bytes_per_s = 1e12\n'
LINK = "bandwidth_bytes_per_s = 1e9, latency_us = 1"


def load(folder, remembered=(), **files):
    for name, text in files.items():
        (folder / f"{name}.toml").write_text(text)
    return Catalog.load([folder], remembered)


def wired(grid, *tiers):
    listed = ", ".join(f"{{ {LINK}{tier} }}" for tier in tiers)
    return MINIMAL + f"interconnect = {{ grid = {grid}, tiers = [{listed}] }}"


def test_three_lines_make_a_device_named_for_its_file(tmp_path):
    catalog = load(tmp_path, Mine=MINIMAL, collection="device = 3", warp_roles="[[kernel]]")
    device = catalog.get("mINE")
    assert catalog.custom == [device]
    assert (device.name, device.vendor, device.memory_bytes) == ("Mine", "ACME", 16 << 30)
    assert (device.compute_efficiency, device.memory_efficiency, device.max_ranks) == (1, 1, 1)
    assert device.static_cost == StaticCost(matrix_us=0, vector_us=0, communication_us=0)
    assert Catalog.load().find("Mine") is None


def test_the_manuals_profiles_load(tmp_path):
    page = (Path(__file__).parents[3] / "docs/devices.md").read_text()
    examples = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    catalog = load(tmp_path, **{f"example_{number}": text for number, text in enumerate(examples)})
    assert len(catalog.custom) == len(examples) > 1


def test_a_tier_is_a_lossless_clos_unless_it_says_otherwise():
    link = {"bandwidth_bytes_per_s": 1e9, "latency_us": 1}
    assert (Tier(**link).efficiency, Tier(**link).topology) == (1, "clos")
    assert Tier(**link, topology="FULL_MESH").topology == "full_mesh"
    assert Tier(**link, topology="mesh_2d").topology == "torus_2d"
    with pytest.raises(ValueError, match="no dimension"):
        Interconnect(grid=(), tiers=())


def test_extends_changes_only_what_is_stated_in_any_file_order(tmp_path):
    catalog = load(
        tmp_path,
        a='extends = "B"\nstatic_cost.matrix_us = 1\nmatrix_flops_per_s.float8_e5m2 = 1e12',
        b='extends = "h100_sxm"\nmatrix_flops_per_s = { fp8 = 5e12, bf16 = 4e12 }',
    )
    device, peaks = catalog.get("a"), catalog.get("a").matrix_flops_per_s
    names = ("float8_e5m2", "float8_e4m3", "bfloat16", "float16")
    assert [peaks[name] for name in names] == [1e12, 5e12, 4e12, 989e12]
    assert (device.static_cost.matrix_us, device.static_cost.vector_us) == (1, 3)
    assert device.interconnect == catalog.get("H100_SXM").interconnect


def test_the_version_follows_figures_and_not_words(tmp_path):
    catalog = load(
        tmp_path,
        first=MINIMAL,
        reworded=MINIMAL.replace('"16GiB"', str(16 << 30)) + 'sources.all = "a datasheet"',
        faster=MINIMAL.replace("1e12", "2e12"),
    )
    first, reworded, faster = (
        catalog.get(name).version for name in ("first", "reworded", "faster")
    )
    assert first == reworded != faster


def test_a_file_redefines_a_remembered_profile_and_the_others_stay(tmp_path):
    remembered = load(tmp_path, kept=MINIMAL, changed=MINIMAL).custom
    (tmp_path / "kept.toml").unlink()
    catalog = load(tmp_path, remembered, changed=MINIMAL.replace("16GiB", "1GiB"))
    assert {device.name: device.memory_bytes >> 30 for device in catalog.custom} == {
        "changed": 1,
        "kept": 16,
    }


def test_a_folder_given_twice_is_no_duplicate(tmp_path):
    load(tmp_path, mine=MINIMAL)
    assert len(Catalog.load([tmp_path, tmp_path / "."]).custom) == 1


@pytest.mark.parametrize("name", ["ATLAS_800_A3_560T_128G_DIE_ROCE", "atlas_350_425t_112g"])
def test_a_builtin_name_is_refused_and_the_builtin_is_untouched(tmp_path, name):
    before = list(Catalog.load())
    with pytest.raises(UsageError, match=r"mine\.toml.*built-in device; choose another name"):
        load(tmp_path, mine=f'name = "{name}"\n{MINIMAL}')
    assert list(Catalog.load()) == before


def test_two_files_with_one_name_are_both_named(tmp_path):
    with pytest.raises(UsageError, match=r"b\.toml: .*a\.toml also defines 'A'"):
        load(tmp_path, a=MINIMAL, b=f'name = "A"\n{MINIMAL}')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (wired([]), "the grid has no dimension"),
        (wired([2, 2], ""), "2 dimension(s) but there are 1 tier(s)"),
        (wired([1], ""), "must be at least 2"),
        (wired([6], ", topology = 'torus_2d'"), "6 chips are no square"),
        (wired([6], ", topology = 'torus_2d', w = 3, h = 3"), "3 x 3, which is not 6"),
        (wired([6], ", topology = 'star'"), "'full_mesh', 'ring'"),
        (wired([6], ", links = 2"), "links means nothing on a clos tier"),
        (wired([8], ", topology = 'ring', chips_per_host = 8"), "no link counts are known"),
        (wired([8], ", efficiency = 70"), "tiers.0.efficiency = 70: should be less than"),
        (MINIMAL.replace("1e12", "-1e12"), "should be greater than 0"),
        (MINIMAL.replace("1e12", "nan"), "memory_bandwidth_bytes_per_s = nan"),
        (MINIMAL.replace("1e12", "true"), "should be a valid number"),
        (MINIMAL.replace('"16GiB"', "-5"), "memory_bytes = -5"),
        (MINIMAL.replace('"16GiB"', "inf"), "memory_bytes = inf"),
        (MINIMAL.replace("16GiB", "1,5GB"), "memory_bytes = '1,5GB'"),
        (MINIMAL.replace("16GiB", "lots"), "memory_bytes = 'lots'"),
        (MINIMAL + "matrix_flops_per_s.int8 = inf", "matrix_flops_per_s.int8 = inf"),
        (MINIMAL + "matrix_flops_per_s.bflaot16 = 1e12", "'bflaot16' is no dtype"),
        (MINIMAL + "memory_eficiency = 0.5", "did you mean memory_efficiency?"),
        (MINIMAL + "name = '../up'", "letters, digits"),
        ("vendor = 'Acme'", "memory_bytes is missing"),
        ("vendor = ", "not valid TOML"),
        ("extends = 'H100'", "nearest: H100_SXM"),
        ("extends = 'bad'", "leads back to this profile"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, message):
    with pytest.raises(UsageError, match=rf"(?s)bad\.toml: .*{re.escape(message)}"):
        load(tmp_path, bad=text)


def test_an_unknown_name_or_folder_says_what_to_use(tmp_path):
    with pytest.raises(UsageError, match=r"'P15O' \(nearest: P150"):
        Catalog.load().get("P15O")
    with pytest.raises(UsageError, match="no such folder"):
        Catalog.load([tmp_path / "absent"])
