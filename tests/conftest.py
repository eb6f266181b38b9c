import os
from pathlib import Path

import pytest

REFERENCE = Path(
    os.environ.get("ROOFLAKE_REFERENCE_DATA", Path(__file__).resolve().parents[2] / "shared")
).resolve()

for name in ("ROOFLAKE_LAKE", "PREFECT_API_URL"):
    os.environ.pop(name, None)


def reference_folder(name):
    if not (REFERENCE / name).is_dir():
        pytest.skip(f"no `{name}` folder of reference data; set ROOFLAKE_REFERENCE_DATA")
    return REFERENCE / name


@pytest.fixture(scope="session")
def corpus():
    """Real public profiles."""
    return reference_folder("corpus")


@pytest.fixture(scope="session")
def expected():
    """Values that other programs computed."""
    return reference_folder("expected")


@pytest.fixture
def lake(tmp_path):
    """Where a test's lake goes."""
    return tmp_path / "lake"


@pytest.fixture
def data(tmp_path):
    """Where a test's profiles go."""
    (tmp_path / "data").mkdir()
    return tmp_path / "data"
