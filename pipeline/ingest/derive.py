"""Store what is derived from segments' descriptions: work, budget verdict and price."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import polars as pl

from rooflake.lake.manifest import Segment
from rooflake.lake.segments import MOST_ROWS
from rooflake.lake.store import Store
from rooflake.price.judge import groups_in, judge
from rooflake.price.terms import Terms
from rooflake.schema.judgements import PRICES
from rooflake.schema.observations import DESCRIPTIONS, KEY, ROWS


def price_segments(
    store: Store, segments: Iterable[Segment], terms: Mapping[int, Terms]
) -> list[Segment]:
    """A trace has few descriptions, so those of many segments are modelled in one go."""
    priced: list[Segment] = []
    waiting: list[Segment] = []
    for segment in segments:
        waiting.append(segment)
        if worth_pricing(waiting):
            priced += _priced(store, waiting, terms)
            waiting = []
    return priced + _priced(store, waiting, terms) if waiting else priced


def worth_pricing(segments: Iterable[Segment]) -> bool:
    """Whether they have enough descriptions to outweigh the fixed cost of running the models."""
    return sum(it.descriptions for it in segments) >= MOST_ROWS // 5


def _priced(store: Store, segments: list[Segment], terms: Mapping[int, Terms]) -> list[Segment]:
    pairs = [(it, store.read(DESCRIPTIONS, it.files[DESCRIPTIONS.name])) for it in segments]
    own = {int(key): terms[int(key)] for segment, _ in pairs for key in segment.terms}
    derived = judge(pl.concat([it for _, it in pairs]), own)
    key, priced = [it.name for it in KEY], []
    for segment, descriptions in pairs:
        parts = {
            table: frame.join(descriptions[key], key, "semi") if len(pairs) > 1 else frame
            for table, frame in derived.items()
        }
        files = {it.name: segment.files[it.name] for it in (ROWS, DESCRIPTIONS)}
        files |= {table.name: store.write(table, it) for table, it in parts.items() if it.height}
        digests = {source: own[int(source)].digest for source in segment.terms}
        groups = [list(group) for group in groups_in(parts[PRICES])]
        priced.append(replace(segment, files=files, terms=digests, groups=groups))
    return priced
