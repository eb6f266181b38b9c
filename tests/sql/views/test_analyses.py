"""Each view on a handful of rows, and its totals held against `ops`."""

import pytest
from builders import (
    A2,
    collective,
    land,
    matmul,
    op,
    rows,
    value,
    write_op_table,
    write_rank,
    write_trace,
)

import rooflake

LARGE = op("Add", "8192,8192;8192,8192", "8192,8192")
LARGE_SOL_US = 3 * 2 * 8192**2 / (1.6 * 2**40 / 1e6)
NAME = "hcom_allReduce__1_0_1"


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    for rank, wait in enumerate((0.0, 900.0)):
        calls = [
            matmul(us=10.0),
            matmul(us=30.0),
            op(dtype="FLOAT16", us=5.0),
            op("Custom", None, None, 7.0),
        ]
        huge = op("Relu", "1000000,20000", "1000000,20000", 400.0)
        write_rank(
            data / "run", rank, [*calls, huge, collective(us=120.0 + wait)], {NAME: (2, 0.1)}
        )
    write_op_table(data / "table/MatMulV3.csv", [matmul(us=5.0), matmul(us=6.0), matmul(m=1, us=0)])
    land(data / "table", data / "lake")  # So that the collectives arrive in a lake that exists.
    return land(data, data / "lake")


def test_an_op_without_a_model_still_ranks_first(data, lake):
    write_trace(data, [op("Mystery", us=60.0), matmul(us=40.0)])
    assert rows(land(data, lake), "SELECT op_type, share FROM hotspots") == [
        ("Mystery", 0.6),
        ("MatMulV3", 0.4),
    ]
    assert rows(
        lake, "SELECT op_type, exact_us, unpriced_us, collection_priced_share FROM coverage"
    ) == [
        ("Mystery", 0, 60, 0.4),
        ("MatMulV3", 40, 0, 0.4),
    ]
    assert value(lake, "SELECT priced_share FROM collection_health") == 0.4
    assert value(lake, "SELECT max(common_share) FROM projections") == 0.4


def test_suspects(data, lake):
    halved = LARGE | {"Duration(us)": LARGE_SOL_US / 2}
    in_l2 = op("Add", "1024,1024;1024,1024", "1024,1024", 1.0)
    write_trace(data, [halved, LARGE | {"Duration(us)": 500.0}, in_l2, op(us=5e9), op(us=0.0)])
    assert rows(land(data, lake), "SELECT line, reason FROM suspects ORDER BY 1") == [
        (2, "faster_than_light"),
        (5, "absurd_duration"),
        (6, "absurd_duration"),
    ]
    assert value(lake, "SELECT efficiency FROM ops WHERE line = 2") == pytest.approx(2)


def test_a_matmul_in_l2_may_beat_the_roofline_but_not_the_peak(data, lake):
    peak_us = 2 * 4096 * 1024 * 2048 / 245.8e6
    write_trace(data, [matmul(4096, 1024, 2048, us=share * peak_us) for share in (1.05, 0.95)])
    assert rows(land(data, lake), "SELECT line, reason FROM suspects") == [(3, "faster_than_light")]


def test_a_table_that_repeats_a_key_is_a_conflict_and_a_trace_is_not(mixed):
    query = "SELECT collection, reason, duration_us FROM suspects ORDER BY line"
    assert rows(mixed, query) == [("table", "conflicting_duplicate", us) for us in (5, 6)]


def test_overlapping_streams(data, lake):
    write_trace(
        data, [op(start=0), op(start=0, Stream_ID=3), op(us=2.0, start=50), op(us=1.0, start=4)]
    )
    assert rows(land(data, lake), "SELECT kernel_us, busy_us, span_us FROM collection_health") == [
        (23, 12, 52)
    ]


def test_collectives_separate_transfer_from_waiting(mixed):
    query = (
        "SELECT ranks_seen, min_us, max_us, transfer_us, wait_us, algorithm_bytes_per_s, "
        "bus_bytes_per_s FROM collectives"
    )
    assert rows(mixed, query) == [(2, 120, 1020, 100, 920, 2e10, 2e10)]


def test_a_collectives_speed_of_light_has_perfect_links(mixed):
    # A ring of two: two steps of 0.5 us, and 2 MB over one of a full mesh's seven links.
    link_us = 2e6 / (196e3 / 7)
    assert rows(mixed, "SELECT sol_us, collective_us FROM collectives") == [
        pytest.approx((1 + link_us, 1 + link_us / 0.7))
    ]


def test_without_link_times_only_several_ranks_tell_the_transfer(data, lake):
    for rank, us in enumerate((40.0, 90.0)):
        write_rank(data / "two", rank, [collective(us=us)])
    write_rank(data / "one", 0, [collective()])
    assert rows(
        land(data, lake), "SELECT transfer_us, wait_us FROM collectives ORDER BY collection"
    ) == [(None, None), (40, 50)]


def test_hotspots(mixed):
    query = (
        "SELECT calls, time_us, time_per_rank_us, mean_us, spread_us, min_us, max_us "
        "FROM hotspots WHERE op_class = 'matmul'"
    )
    assert rows(mixed, query) == [pytest.approx((4, 80, 40, 20, (400 / 3) ** 0.5, 10, 30))]


def test_health(mixed):
    run, table = mixed.records("FROM collection_health")
    assert [run[name] for name in ("rows_read", "rows_kept", "rows_over_budget", "dropped_us")] == [
        12,
        10,
        2,
        800,
    ]
    assert [table[name] for name in ("rows_unmeasured", "rows_suspect", "time_us")] == [1, 2, None]


def test_projections(mixed):
    found = {
        row["target_device"]: row
        for row in mixed.records("FROM projections WHERE collection = 'run'")
    }
    assert (found[A2]["speedup"], found[A2]["rows_not_fitting"]) == (1, 2)
    assert found["H200_SXM"]["rows_not_fitting"] == 0
    # A single card has no links, so it is compared only on the calls that it can price.
    assert found["N150"]["priced_share"] < 0.1 < found["H200_SXM"]["priced_share"]
    assert len({row["common_share"] for row in found.values()}) == 1
    assert (
        value(mixed, "SELECT max(roofline_us) FROM projections WHERE collection = 'table'") is None
    )


@pytest.mark.parametrize("amount", ["hbm_bytes", "traffic_bytes", "matrix_flops", "vector_flops"])
def test_padding_is_not_projected_onto_other_devices(mixed, amount):
    query = f"""
        WITH padded AS (
            SELECT * REPLACE (7 AS {amount}, 5 AS logical_{amount}) FROM internal.price_inputs
        )
        SELECT DISTINCT device = own_device, {amount} FROM project('padded') ORDER BY 1"""
    assert rows(mixed, query) == [(False, 5), (True, 7)]


def test_a_new_device_is_projected_onto_without_reading_anything(data, lake, tmp_path):
    trace = write_trace(data, [LARGE])
    land(data, lake)
    trace.unlink()
    (tmp_path / "fast.toml").write_text(f'extends = "{A2}"\nmemory_efficiency = 1\n')
    rooflake.list_devices(lake=lake, profiles=[tmp_path])
    for view in ("projections", "op_projections"):
        assert value(
            lake, f"SELECT roofline_us FROM {view} WHERE target_device = 'fast'"
        ) == pytest.approx(LARGE_SOL_US + 2)


def check_totals(lake):
    def totals(query):
        found = rows(lake, f"{query} GROUP BY collection")
        return pytest.approx({name: total for name, total in found if total is not None}, rel=1e-9)

    calls = "FROM ops WHERE kind = 'trace' AND counted"
    time = totals(f"SELECT collection, sum(duration_us) {calls}").expected
    assert time == totals("SELECT collection, sum(duration_us) FROM calls")
    for view in ("hotspots", "hotspots_by_type", "coverage", "collection_health", "op_history"):
        kept = (
            "kind = 'trace' AND NOT over_budget"
            if view == "op_history"
            else "collection IN (SELECT collection FROM calls)"
        )
        assert time == totals(f"SELECT collection, sum(time_us) FROM {view} WHERE {kept}"), view
    own = (
        "FROM projections WHERE device = target_device "
        "AND collection IN (SELECT collection FROM calls)"
    )
    assert totals(f"SELECT collection, sum(roofline_us) {calls}").expected == totals(
        f"SELECT collection, sum(roofline_us) {own}"
    )
    assert totals("SELECT collection, count(*) FROM ops").expected == totals(
        "SELECT collection, sum(rows_kept) FROM collection_health WHERE rows_kept > 0"
    )


def test_totals_reconcile_with_ops(mixed):
    check_totals(mixed)


def test_totals_reconcile_on_real_profiles_of_every_vendor(corpus, lake):
    land(corpus / "ascend", lake)
    land(corpus / "tenstorrent/bh_8xp150_deepseek_v3_d_p.csv", lake, "P150x8")
    check_totals(land(corpus / "nvidia/ncu/bert_nsight.csv", lake, "A100_SXM"))


def test_every_view_and_column_has_a_comment_and_works_on_an_empty_lake(data, lake):
    views = rows(
        land(data, lake),
        "SELECT view_name, comment FROM duckdb_views() WHERE schema_name = 'main' AND NOT internal",
    )
    for name, grain in views:
        assert grain.startswith("One row per"), name
        assert bool(rows(lake, f"FROM {name}")) == (name == "devices")
    bare = (
        "SELECT table_name, column_name FROM duckdb_columns() WHERE schema_name = 'main' "
        "AND NOT internal AND comment IS NULL"
    )
    assert rows(lake, bare) == []
