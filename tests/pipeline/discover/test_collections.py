import datetime
import shutil
import subprocess
from pathlib import Path

import pytest
from builders import (
    A2,
    FIRST_START_US,
    land,
    op,
    rows,
    value,
    write_op_table,
    write_rank,
    write_trace,
)

import rooflake
from rooflake.errors import UsageError

DAY_US = 86_400 * 10**6
A3 = "ATLAS_800_A3_752T_128G_DIE"
SIZES = "SELECT collection, sources, ranks FROM collections ORDER BY 1"


def test_ranks_and_slices_share_the_nearest_folder(data, lake):
    for rank in range(2):
        write_rank(data / "ranks", rank, [op()])
        write_trace(data / f"plain/rank{rank}", [op()])
        write_trace(
            data / f"sliced/kernel_details_slice_{rank}.csv", [op()], FIRST_START_US + rank * DAY_US
        )
    assert rows(land(data, lake), SIZES) == [("plain", 2, 2), ("ranks", 2, 2), ("sliced", 2, 1)]


def test_a_flat_folder_of_drops_is_a_history(data, lake):
    for day in (1, 2):
        write_trace(data / f"llm/kernel_details_2026-03-0{day}.csv", [op()])
        land(data, lake)
    assert rows(lake, "SELECT collection, workload, date FROM collections ORDER BY 1") == [
        (f"kernel_details_2026-03-0{day}.csv", "llm", datetime.date(2026, 3, day)) for day in (1, 2)
    ]


def test_nights_of_several_ranks_in_one_folder(data, lake):
    for night in range(2):
        for rank in range(2):
            start = FIRST_START_US + night * DAY_US + rank * 1000
            trace = write_rank(data, rank, [op()], first_start_us=start)
            trace.parents[1].rename(data / f"host_{night}{rank}_ascend_pt")
    assert [row[1:] for row in rows(land(data, lake), SIZES)] == [(2, 2), (2, 2)]


def test_equal_files_in_two_collections_are_two_and_in_one_are_one(data, lake):
    for name in ("a/night", "b/night"):
        write_trace(data / name, [op()])
    for name in ("Add.csv", "Add (1).csv", "Mul.csv"):
        write_op_table(data / "table" / name, [op()])
    assert rows(land(data, lake), SIZES) == [("a/night", 1, 1), ("b/night", 1, 1), ("table", 2, 1)]
    assert rows(land([data / "a", data / "b"], lake, collection="one"), SIZES) == [
        ("one", 1, 1),
        ("table", 2, 1),
    ]


def test_a_name_never_changes_and_any_clear_suffix_finds_it(data, lake):
    for workload in ("llm", "cnn"):
        write_trace(data / workload / "night", [op()])
        opened = land(data, lake)
    assert [opened.collection(suffix) for suffix in ("night", "llm/night", "cnn/night")] == [
        "night",
        "night",
        "cnn/night",
    ]
    with pytest.raises(UsageError, match="fits several"):
        opened.collection("ight")
    with pytest.raises(UsageError, match="is no collection"):
        opened.collection("day")


def test_labels_from_the_path(data, lake):
    write_op_table(data / A2.lower() / "vllm_ascend/vllm0.18.0_cann8.5/Add.csv", [op()])
    write_trace(data / A3 / "llama/2026-02-03", [op()])
    assert rows(
        land(data, lake, None), "SELECT device, workload, version, date FROM collections ORDER BY 1"
    ) == [
        (A2, "vllm_ascend", "vllm0.18.0_cann8.5", None),
        (A3, "llama", None, datetime.date(2026, 2, 3)),
    ]


def test_options_win_over_the_settings_file_and_are_kept(data, lake):
    write_trace(data / A2 / "run", [op()])
    settings = data / "collection.toml"
    settings.write_text(f'device = "{A3}"\nworkload = "first"\nversion = "1"\n')
    labels = "SELECT DISTINCT device, workload, version FROM ops"
    assert rows(land(data, lake, None), labels) == [(A3, "first", "1")]
    assert rows(land(data, lake, None, workload="mine"), labels) == [(A3, "mine", "1")]
    settings.write_text('workload = "second"\nversion = "2"\n')
    assert rows(land(data, lake, None), labels) == [(A2, "mine", "2")]


def test_a_settings_file_can_name_a_collection(data, lake):
    for number, part in enumerate(("a", "b")):
        write_trace(data / part, [op(us=number + 1.0)])
    (data / "collection.toml").write_text('name = "both"')
    assert rows(land(data, lake), SIZES) == [("both", 2, 1)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("", "give --device"),
        ('devise = "x"', "'devise' is no setting"),
        ('device = "x"', "no device is named"),
    ],
)
def test_the_device_is_never_guessed(data, lake, settings, message):
    trace = write_trace(data, [op()])
    (data / "collection.toml").write_text(settings)
    assert message in rooflake.backfill(data, lake).failed[str(trace)]
    (data / "collection.toml").write_text(f'device = "{A2}"')
    assert value(land(data, lake, None), "SELECT count(*) FROM ops") == 1


def test_another_vendors_device_is_refused_and_changes_nothing(data, lake):
    trace = write_trace(data, [op()])
    land(data, lake)
    assert "HUAWEI chip" in rooflake.backfill(data, lake, device="H100_SXM").failed[str(trace)]
    assert value(lake, "SELECT device FROM ops") == A2


def test_a_moved_folder_is_recognised(data, lake):
    for night in ("one", "two"):
        for rank in range(2):
            write_rank(data / "old" / night, rank, [op()])
    land(data, lake)
    shutil.move(data / "old", data / "new")
    write_rank(data / "new/two", 1, [op(), op()])
    assert rooflake.backfill(data, lake).landed == 1
    assert rows(lake, SIZES) == [("one", 2, 2), ("two", 2, 2)]
    assert rows(lake, "SELECT count(*), bool_and(source LIKE '%/new/%') FROM ops") == [(5, True)]


@pytest.mark.parametrize(
    "command",
    [
        "mkdir archive; mv run/* archive",
        "mv run/host_0_ascend_pt run/other_ascend_pt",
        "gzip run/*/*/kernel_details.csv tables/Add.csv",
        "gzip --keep run/*/*/kernel_details.csv tables/Add.csv",
        "mv run moved; echo ' ' >> moved/host_0_ascend_pt/profiler_info_0.json",
    ],
)
def test_tidying_up_lands_nothing_twice(data, lake, command):
    for rank in range(2):
        write_rank(data / "run", rank, [op()])
    write_op_table(data / "tables/Add.csv", [op()])
    land(data, lake)
    subprocess.run(command, shell=True, check=True, cwd=data)
    for _ in range(2):
        assert rows(land(data, lake), SIZES) == [("run", 2, 2), ("tables", 1, 1)]
    assert all(Path(path).exists() for (path,) in rows(lake, "SELECT source FROM ops"))


def test_a_named_collection_keeps_labels_and_never_mixes_devices(data, lake):
    for number, device in enumerate((A2, A3)):
        write_trace(data / device, [op(us=number + 1.0)])
    assert "would mix" in str(rooflake.backfill(data, lake, collection="both").failed)
    land(data / A2, lake, None, workload="mine", budget=0)
    land(data / A2, lake, None, collection="named")
    assert rows(lake, "SELECT collection, workload, budget_bytes FROM ops") == [
        ("named", "mine", 0)
    ]


def test_an_equal_file_of_another_night_is_no_move(data, lake):
    write_trace(data / "2026-01-01", [op()])
    land(data, lake)
    (data / "2026-01-01").rename(data / "2026-01-02")
    assert len(rows(land(data, lake), SIZES)) == 2


def test_links_loops_backups_and_a_lake_inside_add_nothing(data):
    trace = write_trace(data / "run", [op()])
    (data / "latest").symlink_to(data / "run")
    (data / "run/up").symlink_to(data)
    shutil.copy(trace, f"{trace}.bak")
    for _ in range(2):
        found = rows(
            land(data, data / "lake"), "SELECT status, rows_kept FROM sources ORDER BY source"
        )
        assert found == [("landed", 1), ("skipped", 0)]
