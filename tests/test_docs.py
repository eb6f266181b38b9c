import re
from pathlib import Path

import pytest
import view_reference
from builders import cli

import rooflake
from rooflake.flows.cli import app
from rooflake.schema.observations import RULES

ROOT = Path(__file__).parents[1]
PAGES = {
    it.name: it.read_text(encoding="utf-8") for it in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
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
    assert [lake.frame(it).is_empty() for it in blocks("questions.md", "sql")] == [False] * 10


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
