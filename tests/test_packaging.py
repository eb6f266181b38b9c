import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
INSTALLED_AS = {"pipeline": "rooflake", "flows": "rooflake/flows", "sql": "rooflake/sql"}


def files_in(folder):
    found = (
        path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts
    )
    return {path.relative_to(folder).as_posix() for path in found}


def test_the_wheel_has_every_file_and_runs_away_from_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in INSTALLED_AS:
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
    subprocess.run([*pip, "--target", site, source], check=True)
    wanted = {
        f"{home}/{file}" for name, home in INSTALLED_AS.items() for file in files_in(ROOT / name)
    }
    assert {file for file in files_in(site) if file.startswith("rooflake/")} == wanted

    script = "import rooflake.flows.cli as cli; print(cli.__file__); cli.main()"
    environment = os.environ | {"PYTHONPATH": str(site)}
    output = subprocess.check_output(
        [sys.executable, "-c", script, "demo"], cwd=tmp_path, env=environment, text=True
    )
    assert output.startswith(str(site))
    assert (tmp_path / "rooflake-demo/lake/lake.duckdb").exists()
