"""One HTML page about a collection, which needs nothing but itself."""

import base64
import hashlib
import os
from importlib.resources import files
from pathlib import Path

import jinja2

from rooflake import __version__
from rooflake.errors import UsageError
from rooflake.lake.lake import Location, open_lake
from rooflake.output.report.axes import linear_axis, log_axis
from rooflake.output.report.facts import gather
from rooflake.output.report.roofs import roofs_over
from rooflake.output.report.units import FILTERS


def write_report(
    collection: str | None = None, *, to: str | os.PathLike[str], lake: Location = None
) -> str:
    """Write the page for a collection, by default the latest, and return the collection's name."""
    path = Path(to).expanduser()
    if path.is_dir():
        raise UsageError(f"{to} is a folder; give a file, such as {path / 'report.html'}")
    opened = open_lake(lake)
    facts = gather(opened, collection)
    script = (files(__package__) / "templates" / "hover.js").read_text(encoding="utf-8")
    template = _environment().get_template("page.html")
    page = template.render(
        facts,
        roofs=roofs_over(facts["points"], facts["summary"]),
        prices_are_stale=opened.prices_are_stale(),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8", newline="\n")
    return str(facts["summary"]["collection"])


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rooflake.output.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= FILTERS
    environment.globals |= {
        "linear_axis": linear_axis,
        "log_axis": log_axis,
        "release": __version__,
    }
    return environment
