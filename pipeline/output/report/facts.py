"""Ask the lake all that a report shows. Each answer is small, however large the collection."""

import re
from typing import Any

from rooflake import sql
from rooflake.errors import LakeError
from rooflake.lake.lake import Lake

Rows = list[dict[str, Any]]

_SHARED = ("points", "collectives", "footprints", "assumptions")
_SECTIONS = {
    "trace": (*_SHARED, "classes", "hotspots", "projections"),
    "table": (*_SHARED, "table_types", "table_gaps", "table_projections"),
}


def gather(lake: Lake, collection: str | None) -> dict[str, Any]:
    """`summary`, `history`, and the rows of each `report_<section>` query that suits its kind."""
    with lake.connect():  # Keeps the catalog open between the queries.
        name = _latest(lake) if collection is None else lake.collection(collection)
        (summary,) = _ask(lake, "summary", {"name": name})
        labels = summary | {"name": name}
        facts = {it: _ask(lake, it, labels) for it in _SECTIONS[summary["kind"]]}
        has_history = _ask(lake, "history_length", labels)[0]["length"] > 1
        history = _ask(lake, "history", labels) if has_history else []
    return facts | {"summary": summary, "history": history}


def _latest(lake: Lake) -> str:
    for it in _ask(lake, "latest", {}):
        return str(it["collection"])
    raise LakeError(f"the lake at {lake.root} has no collection; backfill one")


def _ask(lake: Lake, section: str, labels: dict[str, Any]) -> Rows:
    query = sql.query(f"report/{section}")
    return lake.records(query, {it: labels[it] for it in re.findall(r"\$(\w+)", query)})
