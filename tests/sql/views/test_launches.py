import csv
import re

import pytest
from nsight_exports import as_csv, details, launch, raw

import rooflake

T4 = """
extends = "A100_SXM"
[sm]
count = 40
compute_capability = "7.5"
max_warps = 32
max_blocks = 16
shared_bytes = 65536
reserved_shared_bytes_per_block = 0
"""
ROLES = """
[[kernel]]
pattern = "^gemm"
roles.load = [{ by = "warpgroup", range = [0, 1] }]
roles.multiply = [{ by = "warpgroup", range = [1, 3] }]
roles.issue = [{ by = "cta", modulo = 2, remainder = 0 }, { by = "thread", range = [0, 1] }]
"""
RESIDENCY = "SELECT resident_blocks, limited_by, occupancy_pct, waves_per_sm, detail FROM launches"


@pytest.fixture
def land(tmp_path):
    """Land exports, given by device, and return a function that queries the lake."""
    (tmp_path / "profiles").mkdir()
    (tmp_path / "profiles/T4.toml").write_text(T4)
    (tmp_path / "profiles/warp_roles.toml").write_text(ROLES)

    def land(**exports):
        for device, texts in exports.items():
            (tmp_path / device).mkdir()
            for name, text in texts.items():
                (tmp_path / device / f"{name}.csv").write_text(text)
        folders = [tmp_path / device for device in exports]
        rooflake.backfill(folders, lake=tmp_path / "lake", profiles=[tmp_path / "profiles"])
        return lambda sql: rooflake.open_lake(tmp_path / "lake").frame(sql)

    return land


def test_residency_follows_from_the_tightest_limit(land):
    query = land(
        H100_SXM={
            "run": details(
                launch(block=384, registers=168),
                launch(block=32, registers=16),
                launch(block=544, registers=16),
                launch(block=64, registers=33),
                launch(block=128, registers=32, dynamic=76_801),
                launch(block=256, registers=32),
            )
        }
    )
    assert query(RESIDENCY + " ORDER BY line").rows() == [
        (1, "registers", 18.75, 2, None),
        (32, "blocks", 50, 1 / 16, None),
        (3, "warps", 100 * 51 / 64, 2 / 3, None),
        (24, "registers", 75, 1 / 12, None),
        (2, "shared_memory", 12.5, 1, None),
        (8, "warps, registers", 100, 1 / 4, None),
    ]


def test_geometry_fill_and_attainable_time(land):
    counters = {
        f"sm__sass_thread_inst_executed_op_{op}_pred_on.sum": ("inst", count)
        for op, count in {"fadd": 900_000, "fmul": 6_000_000, "ffma": 30_000_000}.items()
    }
    clusters = {"launch__cluster_size": ("", 2), "launch__cluster_max_active": ("cluster", 66)}
    query = land(H100_SXM={"run": raw(launch(grid=198, block=100, **counters, **clusters))})
    row = query("SELECT * FROM launches").row(0, named=True)
    expected = {
        **{"kernel": "gemm", "line": 3, "grid_dims": "198x1x1", "ctas": 198, "clusters": 99},
        **{"threads": 19_800, "warps": 792, "warpgroups": 198, "shared_bytes": 1024},
        **{"cluster_waves": 1.5, "sm_fill": 0.75, "fp32_flops": 66_900_000},
        "attainable_compute_us": pytest.approx(1 / 0.75),
    }
    assert {name: row[name] for name in expected} == expected


def test_the_files_own_facts_win_and_a_doubtful_figure_says_so(land):
    limits = {
        "max_warps": 48,
        "max_blocks": 16,
        "max_registers": 65536,
        "max_shared_memory": 102400,
    }
    own = {f"device__attribute_{name}_per_multiprocessor": ("", limits[name]) for name in limits}
    own["device__attribute_multiprocessor_count"] = ("", 66)
    query = land(
        H100_SXM={
            "a_fewer_sms": details(launch(launch__sm_count=("SM", 88))),
            "b_own_limits": raw(launch(cc="8.6", **own)),
            "c_other_gpu": details(launch(cc="8.6")),
            "d_old_header": details(launch(cc=None, launch__waves_per_multiprocessor=("", "2.44"))),
            "e_too_large": details(launch(dynamic=300_000)),
            "f_no_registers": details(launch(launch__registers_per_thread=None)),
            "g_incomplete": details(launch(grid=0, block=0)),
        }
    )
    rows = query("SELECT occupancy_pct, waves_per_sm, detail FROM launches ORDER BY source").rows()
    doubt = "; is H100_SXM the right device?"
    other = "the file's compute capability is 8.6 and H100_SXM has 9.0; name a device that matches"
    assert rows == [
        (18.75, 3, None),
        (25, 4, None),
        (None, None, other),
        (18.75, 2, "the profiler printed 2.44 waves" + doubt),
        (None, None, "a block does not fit on an SM" + doubt),
        (None, None, "launch parameters are missing; collect the LaunchStats section"),
        (None, None, "the profiler did not finish this launch"),
    ]


def test_older_gpus_allot_shared_memory_in_larger_steps(land):
    small = launch(block=32, dynamic=5900, cc="7.5", launch__shared_mem_per_block_driver=None)
    assert land(T4={"run": details(small)})(RESIDENCY).row(0)[:2] == (10, "shared_memory")


def test_roles_are_checked_against_each_launch(land):
    pair = launch("gemm_2sm", launch__cluster_size=("", 2))
    query = land(H100_SXM={"run": details(pair, launch("gemm_small", block=256), launch("copy"))})
    roles = query("""
        SELECT kernel, role, fits, threads_per_cta, warps_per_cta, warpgroups_per_cta, ctas, detail
        FROM warp_roles ORDER BY line, role""")
    too_few = "needs 3 whole warpgroups in a block, and the launch has 2"
    assert roles.rows() == [
        ("gemm_2sm", "issue", True, 1, 1, 1, 132, None),
        ("gemm_2sm", "load", True, 128, 4, 1, 264, None),
        ("gemm_2sm", "multiply", True, 256, 8, 2, 264, None),
        ("gemm_small", "issue", True, 1, 1, 1, 264, None),
        ("gemm_small", "load", True, 128, 4, 1, 264, None),
        ("gemm_small", "multiply", False, None, None, None, None, too_few),
    ]
    assert query("SELECT count(*) FROM ops").item() == 3


PRINTED = re.compile(r"(?i)waves|occupancy|block limit|theoretical|maximum_warps")
FIGURES = {
    "Waves Per SM": "waves_per_sm",
    "launch__waves_per_multiprocessor": "waves_per_sm",
    "Theoretical Occupancy": "occupancy_pct",
    "sm__maximum_warps_per_active_cycle_pct": "occupancy_pct",
}


def without_printed_figures(text):
    """The export less all that the profiler worked out, and its figures by (ID, column)."""
    header, *rows = csv.reader(text[text.index('"ID"') :].splitlines())
    if "Metric Name" in header:
        name_column = header.index("Metric Name")
        cells = [(row[0], row[name_column], row[name_column + 2]) for row in rows]
        rows = [header, *(row for row in rows if not PRINTED.search(row[name_column]))]
    else:
        cells = [(row[0], *cell) for row in rows[1:] for cell in zip(header, row, strict=True)]
        kept = [column for column, name in enumerate(header) if not PRINTED.search(name)]
        rows = [[row[column] for column in kept] for row in (header, *rows)]
    figures = {
        (launch_id, FIGURES[name]): float(value)
        for launch_id, name, value in cells
        if name in FIGURES and value not in ("", "n/a")
    }
    return as_csv(rows), figures


def device_of(name):
    nearest = {"copy": "T4", "cublaslt": "B200_SXM", "sglang": "H100_SXM"}
    return nearest.get(name.partition("_")[0], "A100_SXM")


def by_device(texts):
    devices = {device_of(name) for name in texts}
    return {
        device: {name: texts[name] for name in texts if device_of(name) == device}
        for device in devices
    }


@pytest.fixture
def exports(corpus):
    return {path.stem: path.read_text() for path in (corpus / "nvidia/ncu").iterdir()}


def test_occupancy_and_waves_equal_the_profilers_own_on_real_launches(land, exports):
    hidden = {name: without_printed_figures(text) for name, text in exports.items()}
    query = land(**by_device({name: text for name, (text, _) in hidden.items()}))
    ours = query("""
        SELECT parse_filename(source, true) AS file, c.text AS id, occupancy_pct, waves_per_sm
        FROM launches JOIN counters AS c USING (source, line)
        WHERE c.name = 'ID' AND detail IS NULL""")
    assert ours.height == 41
    for row in ours.iter_rows(named=True):
        for column in ("occupancy_pct", "waves_per_sm"):
            printed = hidden[row["file"]][1][row["id"], column]
            assert row[column] == pytest.approx(printed, abs=0.00501)


def test_real_exports_land_whole_and_three_encodings_of_one_run_agree(land, exports):
    query = land(**by_device(exports))
    totals = "SELECT count(*), sum(rows_read), sum(rows_kept) FROM sources WHERE status = 'landed'"
    assert query(totals).row(0) == (9, 47, 47)
    assert query("SELECT count(*), count(detail) FROM launches").row(0) == (47, 6)
    runs = query("""
        SELECT l.* EXCLUDE (collection, line), o.traffic_bytes
        FROM launches AS l JOIN ops AS o USING (source, line)
        WHERE source LIKE '%sglang%' ORDER BY source, line""").partition_by("source")
    rounded = ["source", "duration_us", "traffic_bytes"]
    for run in runs:
        assert run.drop(rounded).equals(runs[0].drop(rounded))
        times = [16.448, 3.232, 33.504, 33.952, None]
        assert run["duration_us"].to_list() == pytest.approx(times, abs=0.005)
        traffic = [8448, 8448, 21_469_696, 21_111_040]
        assert run["traffic_bytes"].to_list()[:4] == pytest.approx(traffic, rel=0.003)
