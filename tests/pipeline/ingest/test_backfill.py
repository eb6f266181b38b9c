import copy
import errno
import os
import shutil
import threading

import pytest
from builders import A2, collective, land, matmul, op, rows, value, write_rank, write_trace

import rooflake
from rooflake.errors import SourceError, UsageError
from rooflake.ingest import backfill as steps
from rooflake.ingest import read, totals, writer
from rooflake.ingest.commit import commit
from rooflake.ingest.plan import plan
from rooflake.ingest.request import request_for
from rooflake.read.delimited import sheet

TIMES = "SELECT list(duration_us ORDER BY source, line) FROM ops"


def backfill(paths, lake, **options):
    return rooflake.backfill(paths, lake, device=A2, **options)


def files_of(lake):
    return {
        path: path.stat().st_mtime_ns
        for path in lake.rglob("*")
        if path.is_file() and path.name != ".lock"
    }


def test_running_again_reads_and_changes_nothing(data, lake, monkeypatch):
    write_rank(data / "run", 0, [op()])
    (data / "notes.txt").write_text("hello")
    assert (backfill(data / "run", lake).landed, backfill(data, lake).landed) == (1, 0)
    before = files_of(lake)
    monkeypatch.setattr("rooflake.discover.scan.inspect_file", None)
    summary = backfill(data, lake)
    assert (summary.landed, summary.unchanged, summary.skipped) == (0, 1, 2)
    assert files_of(lake) == before


def test_a_changed_file_replaces_only_its_own_rows(data, lake):
    first = write_trace(data / "a", [op(us=1.0)])
    write_trace(data / "b", [op(us=2.0)])
    land(data, lake)
    first.touch()
    assert backfill(data, lake).landed == 0
    times = first.stat()
    write_trace(data / "a", [op(us=3.0)])
    os.utime(first, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert value(land(data, lake), TIMES) == [3, 2]
    assert value(lake, "SELECT count(*) FROM stored.rows") == 2
    assert backfill(data, lake, force=True).landed == 2
    assert value(lake, TIMES) == [3, 2]


def test_a_changed_sidecar_replaces_the_rows(data, lake):
    trace = write_rank(data, 0, [collective()], {"hcom_allReduce__1_0_1": (1, 1)})
    land(data, lake)
    sidecar = trace.with_name("communication.json")
    sidecar.write_text(sidecar.read_text().replace('(MB)": 1', '(MB)": 2'))
    assert value(land(data, lake), "SELECT message_bytes FROM ops") == 2_000_000


def test_a_deleted_file_stays_until_it_is_removed(data, lake):
    for name in "ab":
        write_trace(data / name, [op()])
    land(data, lake)
    shutil.rmtree(data / "a")
    assert value(land(data, lake), "SELECT count(*) FROM ops") == 2
    assert rooflake.remove("a", lake) == "a"
    assert rows(lake, "SELECT collection FROM sources") == [("b",)]
    assert value(lake, "SELECT count(*) FROM stored.rows") == 1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda _: b"",
        lambda content: content.partition(b"\n")[0] + b"\n",
        lambda _: b"\0\xff" * 50,
        lambda content: content[:-20],
    ],
)
def test_an_unreadable_new_version_keeps_the_rows_and_shows(data, lake, spoil):
    trace = write_trace(data, [op()])
    land(data, lake)
    good = trace.read_bytes()
    trace.write_bytes(spoil(good))
    assert backfill(data, lake).newly_failed == [str(trace)]
    again = backfill(data, lake)
    assert (list(again.failed), again.newly_failed) == ([str(trace)], [])
    assert rows(lake, "SELECT status, rows_kept FROM sources") == [("failed", 1)]
    trace.write_bytes(good)
    assert rows(land(data, lake), "SELECT status, error, rows_kept FROM sources") == [
        ("landed", None, 1)
    ]


def test_files_without_rows_each_say_why_and_the_rest_land(data, lake):
    trace = write_trace(data / "good", [op()])
    (data / "empty.csv").touch()
    (data / "header.csv").write_text(trace.read_text().splitlines()[0] + "\n")
    (data / "pointer.csv").write_text("version https://git-lfs.github.com/spec/v1\n")
    summary = backfill(data, lake)
    text = "\n".join(summary.lines())
    assert (summary.landed, summary.skipped, len(summary.failed)) == (1, 2, 1)
    for message in (
        "empty.csv: the file is empty",
        "header.csv: the file has a header and no rows",
        "git lfs pull",
    ):
        assert message in text
    (data / "pointer.csv").unlink()
    assert value(land(data, lake), "SELECT count(*) FROM sources WHERE status = 'failed'") == 0


def test_since_until_and_dry_run(data, lake):
    for day in range(1, 5):
        write_trace(data / f"2026-05-0{day}", [op()])
    span = {"since": "2026-05-02", "until": "2026-05-03"}
    preview = backfill(data, lake, dry_run=True, **span)
    assert [row["collection"] for row in preview.collections] == ["2026-05-02", "2026-05-03"]
    assert not lake.exists()
    assert rows(land(data, lake, **span), "SELECT collection FROM ops ORDER BY 1") == [
        ("2026-05-02",),
        ("2026-05-03",),
    ]


def test_a_stopped_backfill_resumes(data, lake, monkeypatch):
    for night in range(3):
        write_trace(data / f"night{night}", [op(us=night + 1.0)])

    def two_then_stop(jobs, root):
        yield from (read.read_files([job], root) for job in jobs[:2])
        raise KeyboardInterrupt

    monkeypatch.setattr(steps, "_LEAST_SECONDS_BETWEEN_COMMITS", 0)
    with pytest.raises(KeyboardInterrupt):
        steps.run(request_for(data, lake, device=A2), steps.Steps(read=two_then_stop))
    done = value(lake, "SELECT count(*) FROM ops")
    assert done >= 1
    assert backfill(data, lake).landed == 3 - done
    assert value(lake, TIMES) == [1, 2, 3]


def test_a_file_that_is_being_written_waits_for_the_next_run(data, lake):
    growing, paused = (write_trace(data / name, [op()]) for name in ("growing", "paused"))
    whole = paused.read_text()
    paused.write_text(whole[:-9])
    done = threading.Event()

    def grow():
        while not done.wait(0.01):
            with growing.open("a") as file:
                file.write(whole.splitlines(keepends=True)[1])

    writer = threading.Thread(target=grow)
    writer.start()
    try:
        summary = backfill(data, lake, settle_seconds=1)
    finally:
        done.set()
        writer.join()
    assert (summary.landed, summary.failed, len(summary.notes)) == (0, {}, 2)
    paused.write_text(whole)
    assert backfill(data, lake, settle_seconds=0.1).landed == 2


def test_a_transient_fault_raises_for_a_retry_or_else_fails_only_its_file(data, lake, monkeypatch):
    flaky, _ = (write_trace(data / name, [op(), op()]) for name in ("flaky", "good"))
    real = read.digests_of

    def digests_of(source):
        if source.source == str(flaky):
            raise OSError(errno.EIO, "Input/output error")
        return real(source)

    with monkeypatch.context() as patch:
        patch.setattr(read, "digests_of", digests_of)
        jobs = plan(request_for(data, lake, device=A2)).jobs
        with pytest.raises(SourceError, match="Input/output error"):
            read.read_files(jobs, str(lake), will_retry=True)
        summary = backfill(data, lake)
    assert (summary.landed, list(summary.failed)) == (1, [str(flaky)])
    assert value(lake, "SELECT count(*) FROM stored.rows") == 2
    assert backfill(data, lake).landed == 1
    assert value(lake, "SELECT count(*) FROM stored.rows") == 4


def test_a_commit_leaves_its_edits_as_they_were(data, lake):
    write_trace(data, [op()])
    planned = plan(request_for(data, lake, device=A2))
    result = read.read_files(planned.jobs, str(lake))
    planned.edits.sources += result.sources
    planned.edits.segments += result.segments
    before = copy.deepcopy(planned.edits)
    _, remaining = commit(str(lake), planned.edits)
    assert (planned.edits, remaining.sources, value(lake, TIMES)) == (before, [], [10])


@pytest.mark.parametrize("name", ["klingon", "hex", "rot13", "zlib", "undefined"])
def test_only_a_text_encoding_is_taken(data, lake, name):
    with pytest.raises(UsageError, match="not a text encoding"):
        backfill(data, lake, encoding=name)


def test_the_result_is_the_same_however_little_is_held_in_memory(data, tmp_path, monkeypatch):
    calls = [
        matmul(m=call % 7 + 1, us=call % 5 + 1.0, start=call * 37 % 200) for call in range(200)
    ]
    write_trace(data, [*calls, op(us="?")])
    whole = land(data, tmp_path / "whole")
    monkeypatch.setattr(sheet, "BLOCK_BYTES", 2000)
    monkeypatch.setattr(writer, "MOST_ROWS", 50)
    monkeypatch.setattr(totals, "_ROWS_SORTED_AT_ONCE", 30)
    pieces = land(data, tmp_path / "pieces")
    assert len(pieces.manifest().segments) > 3
    assert max(segment.rows for segment in pieces.manifest().segments) <= 60
    for query in (
        "FROM ops ORDER BY line",
        "FROM rejected",
        "FROM sources",
        "FROM collection_health",
    ):
        assert rows(pieces, query) == rows(whole, query)
    spreads = "SELECT list(spread_us ORDER BY signature_id) FROM hotspots"
    assert value(pieces, spreads) == pytest.approx(value(whole, spreads))
