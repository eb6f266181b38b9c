"""Change what a lake holds without reading any source."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from rooflake.errors import SourceError, UsageError
from rooflake.hbm.budget import budget_bytes
from rooflake.ingest.commit import settle
from rooflake.ingest.pricing import Pricing, check_device
from rooflake.lake.change import Change
from rooflake.lake.lake import Location, find_collection, open_lake


def reprice(
    lake: Location = None,
    *,
    collections: Iterable[str] = (),
    budget: str | int | None = None,
    device: str | None = None,
    profiles: Iterable[str | Path] = (),
) -> int:
    """Price what is stored under the current models and profiles; return the sources repriced.

    `budget` and `device` relabel the `collections` named, or else all of them.
    """
    collections, profiles = list(collections), list(profiles)
    if device and not collections:
        raise UsageError("name the collections that ran on this device")
    with open_lake(lake).transaction() as change:
        keys = {_key_of(change, name) for name in collections} or set(change.collections)
        labels: dict[str, Any] = {}
        if budget is not None:
            labels["budget"] = str(budget)
            budget_bytes(str(budget), 1)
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
        return settle(change, profiles)


def remove(collection: str, lake: Location = None) -> str:
    """Take a collection out of the lake, and return its name. Its files are not touched."""
    with open_lake(lake).transaction() as change:
        key = _key_of(change, collection)
        change.sources = {
            path: it for path, it in change.sources.items() if it.collection_key != key
        }
        name = change.collections.pop(key).collection
        settle(change)
    return name


def _key_of(change: Change, suffix: str) -> str:
    names = {key: it.collection for key, it in change.collections.items()}
    name = find_collection(names, suffix)
    return next(key for key in names if names[key] == name)
