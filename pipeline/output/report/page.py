"""Query the lake about one collection, and render the answers as a self-contained HTML page."""

import base64
import hashlib
import os
import re
from collections import Counter, defaultdict
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from rooflake import __version__, sql
from rooflake.errors import LakeError, UsageError
from rooflake.lake.lake import Lake, Location, open_lake
from rooflake.output.report.axes import linear_axis, log_axis
from rooflake.output.report.units import FILTERS

Rows = list[dict[str, Any]]

_SHARED = ("points", "collectives", "footprints", "assumptions")
_SECTIONS = {
    "trace": (*_SHARED, "classes", "hotspots", "projections"),
    "table": (*_SHARED, "table_types", "table_gaps", "table_projections"),
}
_MOST_ROOFS = 4


def write_report(
    collection: str | None = None, *, to: str | os.PathLike[str], lake: Location = None
) -> str:
    """Write the page for a collection, by default the latest, and return the collection's name."""
    path = Path(to).expanduser()
    if path.is_dir():
        raise UsageError(f"{to} is a folder; give a file, such as {path / 'report.html'}")
    opened = open_lake(lake)
    facts = _query_sections(opened, collection)
    script = (files(__package__) / "templates" / "hover.js").read_text(encoding="utf-8")
    template = _environment().get_template("page.html")
    page = template.render(
        facts,
        release=__version__,
        roofs=_roofs(facts["points"], facts["summary"]),
        prices_are_stale=opened.prices_are_stale(),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8", newline="\n")
    return str(facts["summary"]["collection"])


def _query_sections(lake: Lake, collection: str | None) -> dict[str, Any]:
    """Return `summary`, `history`, and the rows of each section for the collection's kind."""
    with lake.connect():  # Keeps the lake's database open between the queries.
        name = _latest(lake) if collection is None else lake.collection(collection)
        (summary,) = _query(lake, "summary", {"name": name})
        labels = summary | {"name": name}
        facts = {section: _query(lake, section, labels) for section in _SECTIONS[summary["kind"]]}
        history = _query(lake, "history", labels) if summary["has_history"] else []
    return facts | {"summary": summary, "history": history}


def _latest(lake: Lake) -> str:
    if rows := _query(lake, "latest", {}):
        return str(rows[0]["collection"])
    raise LakeError(f"the lake at {lake.root} has no collection; backfill one")


def _query(lake: Lake, section: str, labels: dict[str, Any]) -> Rows:
    query = sql.query(f"report/{section}")
    return lake.records(query, {name: labels[name] for name in re.findall(r"\$(\w+)", query)})


def _roofs(points: Rows, device: dict[str, Any]) -> Rows:
    """Return the peaks that most points run under, highest first. Equal peaks share a roof."""
    dtypes: dict[float, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    uses: Counter[float] = Counter()
    for point in points:
        peaks = device[f"{point['unit']}_peaks"] or {}
        dtype = point["math_fidelity"] if point["math_fidelity"] in peaks else point["dtype"]
        if dtype in peaks:
            dtypes[peaks[dtype]][point["unit"]].add(dtype)
            uses[peaks[dtype]] += 1
    most_used, highest = dict(uses.most_common(_MOST_ROOFS)), sorted(uses)[-1:]
    roofs = []
    for peak in sorted({*most_used, *highest}, reverse=True):
        units = (f"{unit} {', '.join(sorted(names))}" for unit, names in dtypes[peak].items())
        ridge = peak / device["memory_bandwidth_bytes_per_s"]
        roofs.append({"name": "; ".join(units), "flops_per_s": peak, "ridge_flops_per_byte": ridge})
    return roofs


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rooflake.output.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= FILTERS
    environment.globals |= {"linear_axis": linear_axis, "log_axis": log_axis}
    return environment
