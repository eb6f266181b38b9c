"""Find the sources in a collection that hold a run which another already holds."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from rooflake.discover.grouping import run_marks, ties_of
from rooflake.discover.moves import SameContent
from rooflake.discover.survey import likeness
from rooflake.read.formats import FORMATS
from rooflake.schema.ledger import Source


def repeats_among(sources: Sequence[Source], same: SameContent) -> dict[str, str]:
    """Map the path of each repeat to the path of the source that counts."""
    counted: dict[Hashable, Source] = {}
    alike: dict[Hashable, list[Source]] = defaultdict(list)
    repeats = {}
    for source in sorted(sources, key=_preference):
        slices, *exports = ties_of(source)
        preferred = FORMATS[source.format or ""].repeats
        marks = [slices, *exports, *(run_marks(source, preferred) if preferred else [])]
        candidates = alike[likeness(source), source.rank]
        original = next((counted[it] for it in marks if it in counted), None) or next(
            (it for it in candidates if same(it, source)), None
        )
        if original is None:
            candidates.append(source)
            counted |= dict.fromkeys([*exports, *run_marks(source, source.format)], source)
            continue
        repeats[source.source] = original.source
        if original.format != source.format:  # Then it holds this table's later slices too.
            counted[slices] = original
    return repeats


def _preference(source: Source) -> tuple[object, ...]:
    """The better format, the earlier slice, the fuller export, the one that has landed."""
    return (
        FORMATS[source.format or ""].repeats is not None,
        source.started_ns or 0,
        -(source.size_bytes or 0),
        source.source_id is None,
        len(source.source),
        source.source,
    )
