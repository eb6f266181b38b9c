import datetime
import shlex
import shutil

import pytest
from builders import cli, rows, value

import rooflake
from rooflake.errors import UsageError

PLANTED = [[4096, 4096], [14336, 4096]]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return rooflake.run_demo(tmp_path_factory.mktemp("demo"))


def test_history_holds_the_planted_regression_and_no_other(demo):
    found = rows(demo.lake, "SELECT date, op_type, input_shapes, change FROM regressions")
    planted = datetime.date(2026, 3, 7), "MatMulV3", PLANTED, pytest.approx(0.18, abs=0.015)
    assert found == [planted]


@pytest.mark.parametrize(
    ("base", "new", "slower"),
    [("03-02", "03-09", [PLANTED]), ("03-06", "03-07", [PLANTED]), ("03-02", "03-06", [])],
)
def test_compare_finds_the_same(demo, base, new, slower):
    moved = rooflake.compare(f"2026-{base}", f"2026-{new}", demo.lake).rows
    assert [
        row["input_shapes"] for row in moved if row["verdict"] in ("slower", "faster")
    ] == slower


def test_collections_are_labelled_synthetic_and_have_something_to_show(demo):
    query = "SELECT count(*), count(DISTINCT device), bool_and(workload LIKE 'synthetic-%')"
    assert rows(demo.lake, f"{query} FROM collections") == [(11, 3, True)]
    health = "SELECT min(rows_over_budget), sum(rows_unmeasured), sum(rows_suspect)"
    assert rows(demo.lake, f"{health} FROM collection_health") == [(2, 11, 0)]
    assert value(demo.lake, "SELECT count(*) FROM rejected WHERE reason <> 'over_budget'") == 0
    assert value(demo.lake, "SELECT bool_and(ranks_seen = 2 AND efficiency < 1) FROM collectives")


def test_times_are_near_the_model(demo):
    ratios = "SELECT min(duration_us / roofline_us), max(duration_us / roofline_us) FROM ops"
    ((least, most),) = rows(demo.lake, f"{ratios} WHERE op_class <> 'collective'")
    assert 0.95 < least < most < 2.6


def test_a_second_run_reads_nothing_and_leaves_other_files(demo):
    mine = demo.profiles / "notes.txt"
    mine.write_text("mine")
    again = rooflake.run_demo(demo.profiles.parent)
    assert (again.summary.landed, again.summary.unchanged, mine.read_text()) == (0, 20, "mine")


def test_an_edited_profile_is_not_overwritten(demo, tmp_path):
    shutil.copytree(demo.profiles, tmp_path / "profiles")
    edited = tmp_path / "profiles" / "a2-grid" / "collection.toml"
    edited.write_text("device = 'N150'")
    with pytest.raises(UsageError, match=r"collection\.toml is not as rooflake wrote it"):
        rooflake.run_demo(tmp_path)
    assert edited.read_text() == "device = 'N150'"


def test_the_command_answers_and_what_it_suggests_works(tmp_path):
    done = cli("demo", "my demo", "--lake", "elsewhere", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("Synthetic profiles are in my demo/profiles")
    assert "2026-03-07  cann8.3  MatMulV3" in done.stdout
    assert not (tmp_path / "my demo" / "lake").exists()
    suggested = done.stdout.partition("Try next:\n")[2].splitlines()
    assert [cli(*shlex.split(line)[1:], cwd=tmp_path).returncode for line in suggested] == [0] * 4
