import csv
import json
import os
import pty
import signal
import subprocess
import sys
import time

import polars as pl
import pytest
from builders import A2, ROOFLAKE, cli, land, matmul, op, write_trace

HOSTILE = "=1+1\x1b[2J"


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    for name, us in (("base", 10.0), ("new", 12.0)):
        write_trace(
            data / name, [*(matmul(us=us + call / 100) for call in range(10)), op(Name=HOSTILE)]
        )
    return land(data, data / "lake").root


def test_backfill_ends_with_a_summary_and_a_failed_source_is_exit_1(data, lake):
    write_trace(data / "good", [matmul()])
    (data / "Add.csv").write_text("version https://git-lfs.github.com/spec/v1\n")
    result = cli("backfill", data, "--device", A2, env=os.environ | {"ROOFLAKE_LAKE": str(lake)})
    assert result.returncode == 1
    for text in ("1 landed", "1 failed", "1 read, 1 kept", "MatMulV3"):
        assert text in result.stdout
    assert "Git LFS" in result.stderr
    assert (lake / "lake.duckdb").exists()


def test_backfill_shows_progress_on_a_terminal(data, lake):
    write_trace(data, [op()])
    ours, theirs = pty.openpty()
    command = [ROOFLAKE, "backfill", data, "--device", A2, "--lake", lake]
    subprocess.run(
        command,
        stderr=theirs,
        stdout=subprocess.DEVNULL,
        check=True,
        env=os.environ | {"TERM": "xterm"},
    )
    shown = os.read(ours, 100_000).decode(errors="replace")
    for descriptor in (ours, theirs):
        os.close(descriptor)
    assert "files" in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["backfill", "nowhere"], "does not exist"),
        (["backfill", ".", "--device", "H100"], "H100_SXM"),
        (["backfill", ".", "--budget", "big"], "48GiB"),
        (["backfill", ".", "--since", "yesterday"], "--since"),
        (["backfill", ".", "--encoding", "klingon"], "not a text encoding"),
        (["query", "SELECT nope FROM ops"], "nope"),
        (["remove", "nope"], "base, new"),
        (["serve", ".", "--cron", "often"], "five fields"),
        (["serve", "."], "--every"),
    ],
)
def test_bad_usage_is_exit_2_without_a_traceback(nights, arguments, message):
    result = cli(*arguments, "--lake", nights, cwd=nights.parent)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_query_formats_keep_text_as_text(nights, tmp_path):
    query = [
        "query",
        "SELECT op_name, -1.5 AS x, input_shapes FROM ops WHERE op_type = 'Add' LIMIT 1",
        "--lake",
        nights,
    ]
    shapes = [[64, 64], [64, 64]]
    assert json.loads(cli(*query, "--format", "json").stdout) == [
        {"op_name": HOSTILE, "x": -1.5, "input_shapes": shapes}
    ]
    assert "=1+1\\x1b[2J" in cli(*query).stdout
    for name in ("out.csv", "out.parquet"):
        assert cli(*query, "--to", tmp_path / name).returncode == 0
    for text in (cli(*query, "--format", "csv").stdout, (tmp_path / "out.csv").read_text()):
        assert list(csv.reader(text.splitlines()))[1] == ["'" + HOSTILE, "-1.5", str(shapes)]
    assert pl.read_parquet(tmp_path / "out.parquet")["op_name"].item() == HOSTILE


def test_compare_sets_the_exit_code_on_request(nights):
    plain = cli("compare", "base", "new", "--lake", nights, "--format", "json")
    assert (plain.returncode, json.loads(plain.stdout)[0]["verdict"]) == (0, "slower")
    for pair, code in ((["base", "new"], 1), (["new", "base"], 0)):
        assert cli("compare", *pair, "--lake", nights, "--fail-on-regression").returncode == code


def test_heavy_libraries_are_imported_only_by_commands_that_need_them(data, lake):
    write_trace(data, [matmul()])

    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", ROOFLAKE, *map(str, arguments)]
        lines = subprocess.run(
            command, capture_output=True, text=True, check=True
        ).stderr.splitlines()
        heavy = {"duckdb", "polars", "prefect", "pyarrow", "numpy", "sklearn"}
        return {line.rpartition("|")[2].strip() for line in lines} & heavy

    assert imported("--help") == set()
    backfill = imported("backfill", data, "--device", A2, "--lake", lake)
    assert backfill - {"pyarrow", "numpy"} == {"duckdb", "polars"}
    assert imported("query", "FROM ops", "--lake", lake) == {"duckdb"}
    assert imported("compare", "data", "data", "--lake", lake) == {"duckdb"}


def test_ctrl_c_ends_a_long_query(nights, tmp_path):
    began = tmp_path / "began.csv"
    endless = f"COPY (SELECT 1) TO '{began}'; SELECT sum(hash(range)) FROM range(10000000000000)"
    command = [ROOFLAKE, "query", endless, "--lake", nights]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not began.exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        try:
            assert process.communicate(timeout=60) == (None, "")
        finally:
            process.kill()
    assert process.returncode == -signal.SIGINT
