import pkgutil
import re
from pathlib import Path

import pytest
import view_reference
from builders import cli, land, rows

import rooflake
from rooflake.flows.cli import app
from rooflake.read.delimited.reader import DelimitedReader
from rooflake.read.readers import READERS
from rooflake.schema.recorded import RULES

ROOT = Path(__file__).parents[1]
PAGES = {
    page.name: page.read_text(encoding="utf-8")
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    assert cli("demo", cwd=folder).returncode == 0
    return folder


def test_each_of_the_ten_questions_has_an_answer(demo):
    lake = rooflake.open_lake(demo / "rooflake-demo/lake")
    assert [lake.frame(sql).is_empty() for sql in blocks("questions.md", "sql")] == [False] * 10


def test_the_readmes_query_prints_what_it_shows(demo):
    query, output = re.search(
        r'\$ \S+ query --lake (\S+) "(?s:(.*?))"\n(?s:(.*?))```', PAGES["README.md"]
    ).group(2, 3)
    assert cli("query", "--lake", "rooflake-demo/lake", query, cwd=demo).stdout == output


def test_the_python_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rooflake.run_demo("rooflake-demo")
    exec(blocks("commands.md", "python")[0], {})
    assert "'verdict': 'slower'" in capsys.readouterr().out


def test_commands_rules_and_pages_are_all_documented():
    for command in app.registered_commands:
        assert f"| `{command.callback.__name__}" in PAGES["commands.md"]
    budget_rules = dict.fromkeys(("over_budget", "footprint_overflow"), "over_budget")
    for rule, reason in (RULES | budget_rules).items():
        assert f"| `{reason}` | `{rule}` |" in PAGES["backfill.md"]
    assert {"README.md", *re.findall(r"\(docs/(\S+\.md)\)", PAGES["README.md"])} == PAGES.keys()
    for text in PAGES.values():
        assert set(re.findall(r"\]\((?:docs/)?([\w]+\.md)", text)) <= PAGES.keys()


def test_the_view_reference_is_current():
    assert PAGES["views.md"] == view_reference.page(), "run: python tests/view_reference.py"


def test_the_walk_through_names_real_functions_and_true_figures(tmp_path):
    steps = re.findall(r"\| `([\w.]+)` \| `([\w/]+)\.py` \|", PAGES["development.md"])
    assert len(steps) > 10
    for name, module in steps:
        assert callable(pkgutil.resolve_name(f"rooflake.{module.replace('/', '.')}:{name}"))
    (tmp_path / "kernel_details.csv").write_text(blocks("development.md", "csv")[0])
    lake = tmp_path / "lake"
    rooflake.backfill(tmp_path, lake, device="ATLAS_800_A2_376T_64G")
    query = "SELECT hbm_bytes, traffic_bytes, matrix_flops, bound FROM ops"
    assert rows(lake, query) == [(96 << 20, 96 << 20, 2 * 4096**3, "compute")]
    query = "SELECT round(roofline_us, 1), round(sol_us, 1), round(efficiency, 3) FROM ops"
    for figure in rows(lake, query)[0]:
        assert f"` {figure}" in PAGES["development.md"]


def test_the_example_reader_lands_its_format(data, lake, monkeypatch):
    example = {}
    monkeypatch.setattr(DelimitedReader, "instances", [*DelimitedReader.instances])
    exec(blocks("development.md", "python")[0], example)
    monkeypatch.setitem(READERS, "my_tool", example["MyReader"]())
    (data / "run.csv").write_text('kernel,dims,types,micros\nMatMul,"128,64;64,32",bf16;bf16,5\n')
    found = rows(land(data, lake), "SELECT op, matrix_flops, duration_us FROM ops")
    assert found == [("MatMul", 2 * 128 * 64 * 32, 5.0)]
