"""Against a real Prefect server and a real Dask cluster, on loopback."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from pathlib import Path

import pytest
from builders import A2, ROOFLAKE, cli, land, matmul, op, rows, write_rank, write_trace

import rooflake.flows  # noqa: F401  Switches telemetry off for every process started here.

pytestmark = pytest.mark.xdist_group("prefect")
EVERYTHING = "FROM ops ORDER BY source, line"


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return result


def listed(address, what):
    request = urllib.request.Request(
        f"{address}/api/{what}/filter", b"{}", {"Content-Type": "application/json"}
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return sorted(
            json.load(response), key=lambda item: item.get("start_time") or item["created"]
        )


def artifacts_of(address, run):
    return {
        artifact["key"].removeprefix("rooflake-"): artifact["data"]
        for artifact in listed(address, "artifacts")
        if artifact["flow_run_id"] == run["id"] and artifact["key"]
    }


def tasks_of(address, lake):
    """Return the attempts at each completed task of the one flow run on `lake`, by task name."""
    runs = listed(address, "flow_runs")
    (run_id,) = (run["id"] for run in runs if run["parameters"]["request"]["lake"] == str(lake))
    return {
        task["name"].rpartition("-")[0]: task["run_count"]
        for task in listed(address, "task_runs")
        if (task["flow_run_id"], task["state_type"]) == (run_id, "COMPLETED")
    }


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """`rooflake serve` with a server of its own, which the other tests use too."""
    root = tmp_path_factory.mktemp("served")
    (root / "drops").mkdir()
    environment = os.environ | {"PREFECT_HOME": str(root / "home")}
    command = [ROOFLAKE, "serve", "drops", "--every", "8s", "--settle", "0.2", "--device", A2]
    with (
        (root / "log").open("w") as log,
        running(*command, cwd=root, env=environment, stderr=log) as process,
    ):
        address = wait_for(lambda: re.search(r"Prefect UI: (\S+)", (root / "log").read_text()))[1]
        yield root, address, environment | {"PREFECT_API_URL": f"{address}/api"}
        process.send_signal(signal.SIGINT)
        process.wait(60)
    assert not is_open(int(address.rpartition(":")[2])), "serve left its server running"


def test_scheduled_runs_land_drops_and_report_a_failure_once(served):
    root, address, _ = served

    def ended():
        runs = [run for run in listed(address, "flow_runs") if run["deployment_id"]]
        return [run for run in runs if run["state_type"] in ("COMPLETED", "FAILED", "CRASHED")]

    for day in range(1, 7):
        us = 150.0 if day == 6 else 100 + day / 10
        write_trace(root / f"incoming/2026-01-0{day}", [matmul(us=us, Type="Mat```Mul")] * 5)
    (root / "incoming/Add```.csv").write_text("version https://git-lfs.github.com/spec/v1\n")
    (root / "incoming").rename(root / "drops/llm")
    wait_for(lambda: "FAILED" in [run["state_type"] for run in ended()[:-1]])

    runs = ended()
    states = [run["state_type"] for run in runs]
    assert (states.count("FAILED"), states[-1]) == (1, "COMPLETED")
    assert all(first["end_time"] <= then["start_time"] for first, then in pairwise(runs))
    assert len(rows(root / "lake", EVERYTHING)) == 30
    failed_run = runs[states.index("FAILED")]
    landing, later = artifacts_of(address, failed_run), artifacts_of(address, runs[-1])
    assert re.match(r"``````\nSources: 6 landed.*Add```\.csv", landing["summary"], re.DOTALL)
    (regression,) = json.loads(landing["regressions"])
    assert (regression["collection"], regression["op_type"]) == ("2026-01-06", "Mat```Mul")
    assert json.loads(landing["costliest-ops"])[0]["calls"] == 30
    assert [json.loads(run["failures"])[0]["new"] for run in (landing, later)] == [True, False]
    assert later.keys() == {"summary", "failures"}
    assert "Git LFS" in later["summary"]
    assert "Git LFS" in failed_run["state"]["message"]
    assert "Traceback" not in (root / "log").read_text()
    assert (root / "lake/.schedule.lock").exists()


def test_a_flow_gives_the_rows_of_a_direct_run(served, data, lake, tmp_path):
    _, address, environment = served
    for rank in range(2):
        write_rank(data, rank, [matmul(), op(us="?")])
    result = cli("backfill", data, "--device", A2, "--lake", lake, env=environment)
    assert (result.returncode, "2 landed" in result.stdout) == (0, True), result.stderr
    direct = land(data, tmp_path / "direct")
    for query in (EVERYTHING, "FROM rejected ORDER BY source", "FROM sources ORDER BY source"):
        assert rows(lake, query) == rows(direct, query)
    assert not (lake / ".schedule.lock").exists()
    wait_for(lambda: tasks_of(address, lake) == {"plan": 1, "read": 1, "commit": 1})


FLAKY_FLOW = """
import errno, sys
from rooflake.flows import ingest
from rooflake.ingest import read
from rooflake.ingest.request import request_for

faults, real = list(range(int(sys.argv[4]))), read.digests_of

def digests_of(source):
    if "/flaky/" in source.source and faults:
        faults.pop()
        raise OSError(errno.EIO, "Input/output error")
    return real(source)

read.digests_of, ingest._RETRY_DELAYS_SECONDS = digests_of, [0.1, 0.1]
request = request_for(sys.argv[1], sys.argv[2], device=sys.argv[3])
print(ingest.ingest(request, calibrate=True, return_state=True).name)
"""


@pytest.mark.parametrize(("faults", "state", "landed"), [(2, "Completed", 2), (3, "Failed", 1)])
def test_prefect_retries_a_transient_fault(served, data, lake, faults, state, landed):
    _, address, environment = served
    for name in ("flaky", "good"):
        write_trace(data / name, [matmul()])
    command = [sys.executable, "-c", FLAKY_FLOW, data, lake, A2, str(faults)]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (result.stdout.strip(), "Traceback" in result.stderr) == (state, False), result.stderr
    assert rows(lake, "SELECT count(*) FROM stored.rows") == [(landed,)]
    wait_for(lambda: tasks_of(address, lake) == {"plan": 1, "read": 3, "commit": 1, "calibrate": 1})
    assert len(rows(land(data, lake), EVERYTHING)) == 2


def test_an_expected_failure_inside_a_task_logs_no_traceback(served, data, lake):
    write_trace(data, [op()])
    environment = served[2] | {"ROOFLAKE_GRACE_SECONDS": "soon"}
    result = cli("backfill", data, "--device", A2, "--lake", lake, env=environment)
    assert (result.returncode, "Traceback" in result.stderr) == (2, False), result.stderr
    assert "rooflake: ROOFLAKE_GRACE_SECONDS must be" in result.stderr


def test_a_cluster_gives_the_same_rows_though_a_worker_is_killed(served, data, lake, tmp_path):
    environment = served[2]
    for night in range(24):
        write_trace(data / f"night{night}", [matmul(m + 1, us=night + 1.0) for m in range(50)])
    dask, where = Path(sys.executable).with_name("dask"), tmp_path / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*command, **options):
            return stack.enter_context(running(*command, env=environment, cwd=tmp_path, **options))

        start(dask, "scheduler", "--port", 0, "--scheduler-file", where, *local)
        address = wait_for(
            lambda: where.exists() and re.search(r'"(tcp://[^"]+)"', where.read_text())
        )[1]
        workers = [
            start(dask, "worker", address, "--nthreads", 1, "--no-nanny", *local) for _ in range(2)
        ]
        backfill = start(
            ROOFLAKE, "backfill", data, "--device", A2, "--lake", lake, "--scheduler", address
        )
        wait_for(lambda: len(list(lake.glob("data/rows-*"))) >= 5 or backfill.poll() is not None)
        assert backfill.poll() is None
        workers[0].kill()
        assert backfill.wait(240) == 0
    assert rows(lake, EVERYTHING) == rows(land(data, tmp_path / "direct"), EVERYTHING)
    assert rows(lake, "SELECT count(*) FROM stored.rows") == [(24 * 50,)]


def test_a_server_that_is_down_is_named(data, lake, tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/api"
        settings = {
            "PREFECT_API_URL": url,
            "PREFECT_HOME": str(tmp_path / "home"),
            "PREFECT_CLIENT_MAX_RETRIES": "0",
        }
        result = cli("backfill", data, "--lake", lake, env=os.environ | settings)
    assert (result.returncode, url in result.stderr, "Traceback" in result.stderr) == (
        1,
        True,
        False,
    )
