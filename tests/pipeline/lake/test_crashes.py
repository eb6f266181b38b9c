"""Kill backfills at random moments. `ROOFLAKE_TEST_KILLS=50` gives the long form."""

import os
import random
import signal
import subprocess
import threading
import time

import duckdb
from builders import A2, ROOFLAKE, cli, land, matmul, rows, write_trace

KILLS = int(os.environ.get("ROOFLAKE_TEST_KILLS", "4"))
STOPS = [signal.SIGKILL] * KILLS + [signal.SIGINT] * (KILLS // 4)
SOURCES, ROWS = 12, 300
EVERYTHING = "FROM ops ORDER BY source, line"
WHOLE_SOURCES = f"""
    SELECT count(*) = {ROWS} AND min(duration_us) = max(duration_us)
        AND count(*) = any_value(rows_kept)
    FROM ops JOIN sources USING (source) GROUP BY source
"""


def write_generation(data, generation, chosen):
    for night in chosen:
        write_trace(
            data / f"night{night}",
            [matmul(m=row % 9 + 1, us=generation + 1.0) for row in range(ROWS)],
        )


def test_kills_leave_the_rows_of_a_clean_run_and_a_reader_sees_only_whole_sources(
    data, lake, tmp_path
):
    chance, faults, reads, done = random.Random(7), [], [], threading.Event()
    arguments = ["backfill", data, "--device", A2, "--lake", lake]
    write_generation(data, 0, range(SOURCES))
    began = time.monotonic()
    assert cli(*arguments).returncode == 0
    run_seconds = time.monotonic() - began

    def poll():
        while not done.wait(0.05):
            try:
                with duckdb.connect(lake / "lake.duckdb", read_only=True) as connection:
                    reads.append(connection.sql(WHOLE_SOURCES).fetchall() == [(True,)] * SOURCES)
            except duckdb.Error as error:
                faults.append(error)

    reader = threading.Thread(target=poll)
    reader.start()
    try:
        for generation, stop in enumerate(STOPS, 1):
            write_generation(data, generation, chance.sample(range(SOURCES), 5))
            with subprocess.Popen([ROOFLAKE, *arguments], stdout=subprocess.DEVNULL) as writer:
                # The first part of a run is imports, where a kill proves nothing.
                time.sleep(run_seconds * chance.uniform(0.4, 1.0))
                writer.send_signal(stop)
            assert cli(*arguments).returncode == 0
    finally:
        done.set()
        reader.join()
    assert (faults, set(reads)) == ([], {True})
    assert rows(lake, EVERYTHING) == rows(land(data, tmp_path / "clean"), EVERYTHING)
