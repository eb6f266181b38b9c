import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rooflake.errors import UsageError
from rooflake.launch import ScopeError, count_role, load_warp_roles


def span(by, low, high):
    return {"by": by, "range": [low, high]}


@pytest.mark.parametrize(
    ("filters", "block", "ctas", "counts"),
    [
        ([span("warpgroup", 1, 3)], 384, 1, (256, 8, 2, 1)),
        ([{"by": "cta", "modulo": 2, "remainder": 0}, span("thread", 0, 1)], 384, 4, (1, 1, 1, 2)),
        ([span("warpgroup", 0, 4)], 544, 1, (512, 16, 4, 1)),
        ([span("warp", 15, 17)], 544, 1, (64, 2, 2, 1)),
        ([span("warp", 3, 4)], 100, 1, (4, 1, 1, 1)),
        ([span("warpgroup", 1, 2), span("warp_in_warpgroup", 0, 1)], 256, 1, (32, 1, 1, 1)),
        ([], 100, 2, (100, 4, 1, 2)),
    ],
)
def test_a_role_counts_its_threads_in_any_block(filters, block, ctas, counts):
    assert count_role(filters, block, ctas) == counts


@pytest.mark.parametrize(
    ("filters", "block", "cause"),
    [
        (
            [span("warpgroup", 1, 3)],
            256,
            "needs 3 whole warpgroups in a block, and the launch has 2",
        ),
        ([span("warpgroup", 4, 5)], 544, "needs 5 whole warpgroups"),
        ([span("cta", 0, 2)], 128, "needs 2 CTAs"),
        ([{"by": "cta", "modulo": 2, "remainder": 1}], 128, "no thread is left after filter 1"),
        ([span("thread", 20, 50)], 128, "non-rectangular"),
    ],
)
def test_a_role_that_does_not_fit_says_why(filters, block, cause):
    with pytest.raises(ScopeError, match=cause):
        count_role(filters, block)


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(1, 1024), st.integers(1, 5), st.integers(0, 4), st.integers(1, 32))
def test_counts_equal_those_of_the_threads_themselves(block, modulus, remainder, lanes):
    filters = [{"by": "warp", "modulo": modulus, "remainder": remainder}, span("lane", 0, lanes)]
    kept = [
        thread
        for thread in range(block)
        if (thread // 32 - remainder) % modulus == 0 and thread % 32 < lanes
    ]
    if kept:
        groups = [len({thread // size for thread in kept}) for size in (1, 32, 128)]
        assert count_role(filters, block) == (*groups, 1)
    else:
        with pytest.raises(ScopeError):
            count_role(filters, block)


def test_a_file_replaces_the_remembered_roles(tmp_path):
    remembered = [{"pattern": "old", "roles": {"all": []}}]
    assert load_warp_roles([tmp_path], remembered) == remembered
    path = tmp_path / "warp_roles.toml"
    path.write_text('[[kernel]]\npattern = "gemm"\nroles.load = [{ by = "warp", range = [0, 1] }]')
    declared = [{"pattern": "gemm", "roles": {"load": [span("warp", 0, 1)]}}]
    assert load_warp_roles([tmp_path, tmp_path], remembered) == declared
    path.write_text("")
    assert load_warp_roles([tmp_path], remembered) == []


@pytest.mark.parametrize(
    ("pattern", "rule", "cause"),
    [
        ("k(", 'by = "warp", range = [0, 1]', "kernel.0.pattern = .*: 'k\\(' is not a regular"),
        ("k", 'by = "wrap", range = [0, 1]', "roles.load.0: `by` is 'wrap'; use one of lane"),
        ("k", 'by = "warp", range = [1, 1]', "is empty"),
        ("k", 'by = "warp", range = [-1, 1]', "greater than or equal to 0"),
        ("k", 'by = "warp", modulo = 2', "give either"),
        ("k", 'by = "warp", range = [0, 1], modulo = 2, remainder = 0', "give either"),
        ("k", 'by = "thread", modulo = 2, remainder = 0', "not by thread"),
        ("k", 'by = "warp", ranges = [0, 1]', "ranges is not a known key"),
        ("k", "by = ", "not valid TOML"),
    ],
)
def test_a_wrong_declaration_names_its_file_and_cause(tmp_path, pattern, rule, cause):
    text = f'[[kernel]]\npattern = "{pattern}"\nroles.load = [{{ {rule} }}]'
    (tmp_path / "warp_roles.toml").write_text(text)
    with pytest.raises(UsageError, match=rf"warp_roles\.toml.*{cause}"):
        load_warp_roles([tmp_path], [])
