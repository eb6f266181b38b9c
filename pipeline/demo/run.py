"""Write the synthetic collections, land them, and ask the lake a few questions."""

import datetime
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import tomli_w

from rooflake import sql
from rooflake.demo import profiles, workload
from rooflake.demo.timing import usual_times
from rooflake.devices import Catalog
from rooflake.ingest.backfill import backfill
from rooflake.ingest.summary import Summary
from rooflake.lake.lake import Lake, Location, open_lake
from rooflake.own_files import replace_own_files

NIGHTS = [datetime.date(2026, 3, 2) + datetime.timedelta(days) for days in range(8)]
UPGRADE_NIGHT = NIGHTS[5]
"""From this night on the software is newer, and one matmul is slower."""
SLOWDOWN = 1.18

_A2, _A3, _H100 = "ATLAS_800_A2_376T_64G", "ATLAS_800_A3_752T_128G_DIE", "H100_SXM"
_TRAINING, _GRID = "synthetic-llm-training", "synthetic-matmul-grid"
_QUESTIONS = {
    "What got slower, and when?": "demo/regressions",
    "Where is time to be won?": "demo/hotspots",
    "What about other hardware? These are roofline estimates.": "demo/projections",
}


@dataclass(frozen=True)
class Demo:
    profiles: Path
    lake: Lake
    summary: Summary
    names: dict[str, str]
    """The lake's name for the collection in each folder of `profiles`."""

    def answers(self) -> dict[str, list[dict[str, Any]]]:
        last_night = {"name": self.names[str(NIGHTS[-1])]}
        with self.lake.connect():  # Keeps the lake's database open between the queries.
            return {
                question: self.lake.records(sql.query(name), last_night)
                for question, name in _QUESTIONS.items()
            }


def run_demo(folder: str | os.PathLike[str] = "rooflake-demo", lake: Location = None) -> Demo:
    """Land `folder`/profiles in `lake`, or else `ROOFLAKE_LAKE`, or else `folder`/lake."""
    root = Path(folder).expanduser()
    lake = lake or os.environ.get("ROOFLAKE_LAKE") or root / "lake"
    files = {
        f"{name}/{path}": text.encode()
        for name, labels, contents in _collections()
        for path, text in (contents | {"collection.toml": tomli_w.dumps(labels)}).items()
    }
    written = root / "profiles"
    replace_own_files(written, files, ".rooflake-demo.json")
    folders = sorted({path.partition("/")[0] for path in files})
    summary = backfill([written / name for name in folders], lake)
    opened = open_lake(lake)
    names = {
        Path(row["collection_key"]).name: row["collection"]
        for row in opened.records(sql.query("lake/collection_names"))
        if Path(row["collection_key"]).parent == written.resolve()
    }
    return Demo(written, opened, summary, names)


def _collections() -> Iterator[tuple[str, dict[str, Any], dict[str, str]]]:
    """Yield each collection's folder, labels and files."""
    random = Random(0)
    step, grid = list(workload.training_step()), workload.shape_grid()
    catalog = Catalog.load()
    times = {name: usual_times(step + grid, catalog.get(name)) for name in (_A2, _A3, _H100)}
    slowed = times[_A2] | {workload.REGRESSING: times[_A2][workload.REGRESSING] * SLOWDOWN}
    first = {"version": "cann8.2", "date": NIGHTS[0]}
    # A budget this small drops the optimizer's update of the embedding.
    training = first | {"device": _A2, "workload": _TRAINING, "budget": "3GiB"}
    for night in NIGHTS:
        upgraded = night >= UPGRADE_NIGHT
        labels = training | {"date": night, "version": "cann8.3" if upgraded else "cann8.2"}
        usual = slowed if upgraded else times[_A2]
        yield str(night), labels, profiles.ascend_trace(step, usual, night, random)
    trial = profiles.ascend_trace(step, times[_A3], NIGHTS[0], random)
    yield "a3-trial", training | {"device": _A3}, trial
    tables = first | {"workload": _GRID}
    yield "a2-grid", tables | {"device": _A2}, profiles.ascend_table(grid, times[_A2], random)
    labels = tables | {"device": _H100, "version": "1.0"}
    yield "h100-grid", labels, profiles.nvidia_table(grid, times[_H100], random)
