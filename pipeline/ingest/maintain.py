"""Change what a lake holds without reading any source."""

from dataclasses import replace
from typing import Any

from rooflake.arguments import OneOrMany, listed
from rooflake.discover.labels import check_device
from rooflake.errors import SourceError, UsageError
from rooflake.hbm.budget import check_budget
from rooflake.ingest.commit import compact_and_reprice
from rooflake.ingest.pricing import Pricing
from rooflake.lake.change import Change
from rooflake.lake.lake import Location, find_collection, open_lake


def reprice(
    lake: Location = None,
    *,
    collections: OneOrMany = (),
    budget: str | int | None = None,
    device: str | None = None,
    profiles: OneOrMany = (),
) -> int:
    """Model the stored ops again where that is out of date; return the sources repriced.

    `budget` and `device` relabel the `collections` named, or else all of them.
    """
    collections, profiles = listed(collections), listed(profiles)
    if device and not collections:
        example = f"rooflake reprice NAME --device {device}"
        raise UsageError(f"name the collections that ran on it: {example}")
    with open_lake(lake).transaction() as change:
        keys = {_key_of(change, name) for name in collections} or set(change.collections)
        labels: dict[str, Any] = {}
        if budget is not None:
            labels["budget"] = str(budget)
            check_budget(str(budget))
        if device:
            profile = Pricing.load(change.manifest, profiles).catalog.get(device)
            labels["device"] = profile.name
            for source in change.sources.values():
                try:
                    if source.collection_key in keys and source.source_id:
                        check_device(source, profile)
                except SourceError as error:
                    raise UsageError(f"{source.source}: {error}") from error
        for key in keys:
            old = change.collections[key]
            change.collections[key] = replace(old, **labels, pinned=sorted({*old.pinned, *labels}))
        return compact_and_reprice(change, profiles)


def remove(collection: str, lake: Location = None) -> str:
    """Take a collection out of the lake, and return its name. Its files are not touched."""
    with open_lake(lake).transaction() as change:
        key = _key_of(change, collection)
        kept = (source for source in change.sources.values() if source.collection_key != key)
        change.sources = {source.source: source for source in kept}
        name = change.collections.pop(key).collection
        compact_and_reprice(change)
    return name


def _key_of(change: Change, suffix: str) -> str:
    names = {key: collection.collection for key, collection in change.collections.items()}
    name = find_collection(names, suffix)
    return next(key for key in names if names[key] == name)
