"""Find the sources in a collection that hold a run which another already holds."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

from rooflake.discover.grouping import run_marks, ties_of
from rooflake.read.formats import FORMATS
from rooflake.read.names import without_slice
from rooflake.schema.ledger import Source


def repeats_among(sources: Sequence[Source], digest: Callable[[Source], str]) -> dict[str, str]:
    """Map the path of each repeat to the path of the source that counts."""
    counted: dict[Hashable, str] = {}
    same_size: dict[Hashable, list[Source]] = defaultdict(list)
    repeats = {}
    for source in sorted(sources, key=_preference):
        slices, *exports = ties_of(source)
        preferred = FORMATS[source.format or ""].repeats
        marks = [slices, *exports, *(run_marks(source, preferred) if preferred else [])]
        alike = same_size[source.size_bytes, source.rank, _op_in_name(source)]
        original = next((counted[it] for it in marks if it in counted), None) or next(
            (it.source for it in alike if digest(it) == digest(source)), None
        )
        if original:
            # The other slices of a repeated table repeat it too.
            repeats[source.source] = counted[without_slice(Path(source.source))] = original
        else:
            alike.append(source)
            counted |= dict.fromkeys([*exports, *run_marks(source, source.format)], source.source)
    return repeats


def _preference(source: Source) -> tuple[object, ...]:
    is_second_choice = FORMATS[source.format or ""].repeats is not None
    return is_second_choice, source.source_id is None, len(source.source), source.source


def _op_in_name(source: Source) -> str | None:
    """A table takes its op type from its name, so equal bytes under another name are no copy."""
    return (
        re.split(r"[ .(]|[-_]copy", Path(source.source).name)[0] if source.kind == "table" else None
    )
