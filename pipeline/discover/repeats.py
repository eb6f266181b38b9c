"""Find the sources in a collection that hold a run which another already holds."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

from rooflake.discover.grouping import unit_of
from rooflake.discover.paths import without_slice
from rooflake.read.formats import FORMATS
from rooflake.schema.ledger import Source


def repeats_among(
    sources: Sequence[Source], digest: Callable[[Source], str | None]
) -> dict[str, str]:
    """Map the path of each repeat to the path of the source that counts."""
    ordered = sorted(
        sources,
        key=lambda it: (
            FORMATS[it.format or ""].repeats is not None,
            it.source_id is None,
            len(it.source),
            it.source,
        ),
    )
    same_size: dict[Hashable, list[Source]] = defaultdict(list)
    runs: dict[Hashable, str] = {}
    repeats = {}
    for source in ordered:
        original = None
        if source.kind == "trace":
            preferred = FORMATS[source.format or ""].repeats
            original = next((runs[it] for it in _marks(source, preferred) if it in runs), None)
            if source.started_ns:  # The same capture, exported twice.
                original = original or runs.get((source.format, unit_of(source), source.started_ns))
        # A table takes its op type from its name, so equal bytes under another name are no copy.
        name = (
            re.split(r"[ .(]|[-_]copy", Path(source.source).name)[0]
            if source.kind == "table"
            else None
        )
        alike = same_size[source.size_bytes, source.rank, name]
        original = original or next(
            (it.source for it in alike if digest(it) == digest(source)), None
        )
        if original:
            repeats[source.source] = original
            runs[source.format, "slices", without_slice(Path(source.source))] = original
            continue
        alike.append(source)
        marks = [
            *_marks(source, source.format),
            (source.format, unit_of(source), source.started_ns),
        ]
        runs |= dict.fromkeys(marks, source.source)
    return repeats


def _marks(source: Source, as_format: str | None) -> list[Hashable]:
    """What a source of `as_format` that holds the same run would have in common with this one."""
    marks: list[Hashable] = [(as_format, unit_of(source))]
    if source.started_ns:
        marks.append((as_format, Path(source.source).parent, source.started_ns))
    if as_format and as_format != source.format:
        marks.append((source.format, "slices", without_slice(Path(source.source))))
    return marks
