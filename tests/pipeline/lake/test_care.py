import errno
import json
import resource
import shutil
import subprocess
import sys

import duckdb
import pytest
from builders import A2, FIRST_START_US, ROOFLAKE, cli, land, op, rows, value, write_trace

import rooflake
from rooflake.errors import LakeError
from rooflake.ingest import backfill as steps
from rooflake.ingest.read import read_here
from rooflake.ingest.request import request_for
from rooflake.lake.store import GRACE_VARIABLE, Store

COUNT = "SELECT count(*) FROM ops"


def stock_count(lake):
    with duckdb.connect(lake / "lake.duckdb", read_only=True) as connection:
        return connection.sql(COUNT).fetchall()[0][0]


def test_a_lake_in_an_awkward_folder_can_be_moved_and_attached(data, tmp_path):
    write_trace(data / "夜 [1] it's", [op()])
    first, second = tmp_path / "l[a]ke's *", tmp_path / "line=7"
    land(data, first)
    assert stock_count(first) == 1
    first.rename(second)
    assert cli("query", "SELECT 1", "--lake", second).returncode == 0
    with duckdb.connect() as connection:
        connection.execute(f"ATTACH '{second}/lake.duckdb' AS other (READ_ONLY)")
        assert connection.sql("SELECT line FROM other.ops").fetchall() == [(2,)]
        assert len(connection.sql("FROM other.projections").fetchall()) == 25


def test_a_read_only_copy_can_be_read(data, lake, tmp_path, monkeypatch):
    write_trace(data, [op()])
    land(data, lake)
    lake.rename(copy := tmp_path / "copy")
    before = (copy / "manifest.json").read_bytes()

    def refuse(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(Store, "new_file", refuse)
    assert value(copy, COUNT) == 1
    assert (copy / "manifest.json").read_bytes() == before


def test_results_come_as_polars_and_as_arrow(data, lake):
    write_trace(data, [op()])
    opened, query = land(data, lake), "SELECT line, input_shapes FROM ops"
    expected = [{"line": 2, "input_shapes": [[64, 64], [64, 64]]}]
    assert opened.frame(f"{query} WHERE line = ?", [2]).to_dicts() == expected
    with opened.connect() as connection:
        assert connection.sql(query).pl().to_dicts() == expected
        assert connection.sql(query).to_arrow_table().to_pylist() == expected
        assert connection.sql(query).arrow().read_all().to_pylist() == expected


def test_a_held_connection_keeps_its_snapshot(data, lake):
    write_trace(data, [op()])
    with land(data, lake).connect() as held:
        write_trace(data, [op(), op()])
        assert value(land(data, lake), COUNT) == 2
        assert held.sql(COUNT).fetchall() == [(1,)]


def test_a_client_that_wrote_to_the_database_and_died_does_no_harm(data, lake):
    write_trace(data, [op()])
    land(data, lake)
    script = (
        "import duckdb, os, sys; c = duckdb.connect(sys.argv[1]); "
        "c.execute('CREATE TABLE t AS SELECT 1'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, lake / "lake.duckdb"], check=True)
    write_trace(data, [op(), op()])
    land(data, lake)
    assert stock_count(lake) == 2


def test_only_our_own_unused_files_are_cleared_and_only_after_the_grace(data, lake, monkeypatch):
    write_trace(data, [op()])
    superseded = {
        lake / "data" / name for name in land(data, lake).manifest().segments[0].files.values()
    }
    orphan = Store(lake).new_file("rows", ".parquet")
    foreign = [
        lake / "data/notes.parquet",
        lake / f"data/rows-{'0' * 24}.parquet",
        lake / "mine.txt",
    ]
    for path in (orphan, *foreign):
        path.write_text("x")
    write_trace(data, [op(), op()])
    land(data, lake)
    assert all(path.exists() for path in (orphan, *superseded))
    monkeypatch.setenv(GRACE_VARIABLE, "0")
    assert value(land(data, lake), COUNT) == 2
    assert not any(path.exists() for path in (orphan, *superseded))
    assert all(path.exists() for path in foreign)


def test_small_files_are_compacted(data, lake):
    for night in range(9):
        extra = {"aiv_time(us)": night} if night % 2 else {}
        write_trace(data / f"night{night}", [op(us=night + 1.0) | extra])
        opened = land(data, lake)
    assert len(opened.manifest().segments) == 2
    assert value(lake, "SELECT sum(duration_us) FROM ops") == 45
    assert value(lake, "SELECT sum(value) FROM counters WHERE name = 'aiv_time(us)'") == 16


def test_a_newer_format_and_a_foreign_folder_are_refused(data, lake, tmp_path):
    write_trace(data, [op()])
    land(data, lake)
    manifest = lake / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"rooflake_format": 99}))
    for act in (lambda: rooflake.open_lake(lake), lambda: land(data, lake)):
        with pytest.raises(LakeError, match="newer than this rooflake"):
            act()
    (tmp_path / "manifest.json").write_text('{"name": "a web app"}')
    with pytest.raises(LakeError, match="not a rooflake manifest"):
        land(data, tmp_path)


@pytest.mark.parametrize("most_bytes", [1_000, 100_000])
def test_a_write_that_finds_no_room_leaves_the_lake_as_it_was(data, lake, most_bytes):
    write_trace(data, [op()])
    land(data, lake)
    before = set(lake.rglob("*.duckdb"))
    write_trace(data, [op(), op()])

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    result = cli("backfill", data, "--lake", lake, preexec_fn=limit)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert "cannot write the lake" in result.stderr
    assert (stock_count(lake), set(lake.rglob("*.duckdb"))) == (1, before)
    assert value(land(data, lake), COUNT) == 2


def test_writers_at_once_lose_and_double_nothing(data, lake):
    for name in ("a", "b", "both"):
        write_trace(data / name / "run", [op(us=len(name) + 0.5)])
    shutil.copytree(data / "a", data / "c")
    command = [ROOFLAKE, "backfill", "--device", A2, "--lake", lake, data / "both"]
    writers = [
        subprocess.Popen([*command, data / name], stdout=subprocess.DEVNULL) for name in "abc"
    ]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert rows(lake, "SELECT count(*), count(DISTINCT collection) FROM ops") == [(4, 4)]
    assert value(lake, "SELECT count(*) FROM stored.rows") == 4


def backfill_around(other_writer, paths, lake, **options):
    """Let another writer commit between this backfill's plan and its commit."""

    def read_and_give_way(jobs, root):
        results = list(read_here(jobs, root))
        other_writer()
        return results

    steps.run(request_for(paths, lake, **options), steps.Steps(read=read_and_give_way))


def test_two_writers_do_not_merge_their_captures(data, lake):
    first, second = (
        write_trace(data / f"{day}_ascend_pt", [op()], FIRST_START_US + day * 10**11)
        for day in (0, 1)
    )
    backfill_around(lambda: land(first, lake), second, lake, device="ATLAS_350_425T_84G")
    assert rows(lake, "SELECT collection, device FROM ops ORDER BY source") == [
        ("data", A2),
        ("1_ascend_pt", "ATLAS_350_425T_84G"),
    ]


def test_a_backfill_neither_undoes_a_reprice_nor_trips_over_a_removal(data, lake):
    write_trace(data, [op()])
    land(data, lake)
    backfill_around(lambda: rooflake.reprice(lake, budget=0), data, lake, workload="mine")
    assert rows(lake, "SELECT workload, budget_bytes FROM ops") == [("mine", 0)]
    backfill_around(lambda: rooflake.remove("data", lake), data, lake, force=True)
    assert value(lake, COUNT) == 1
