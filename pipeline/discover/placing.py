"""Give each source that a scan saw its collection, and each new collection its name."""

from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath

from rooflake.discover.grouping import default_keys
from rooflake.discover.scan import Scan
from rooflake.discover.settings import SettingsFiles
from rooflake.errors import SourceError


def place(scan: Scan, settings: SettingsFiles, name: str | None) -> dict[str, str]:
    """Set the keys in `scan.seen`, and return the names of the new collections by key.

    `name` wins, then a name given earlier, then a `collection.toml`, then a source's old place.
    """
    keys_by_name = {it.collection: key for key, it in scan.collections.items()}
    keys, asked_for, unplaced = {}, {}, {}
    for path, source in scan.seen.items():
        old, labels = scan.stored.get(path), {}
        with suppress(SourceError):  # Reported when the collection is labelled.
            labels = settings.of(Path(path).parent)
        is_placed = old and old.format and (old.source_id or old.status == "skipped")
        earlier = old.collection_key if old and is_placed else None
        if name:
            keys[path] = keys_by_name.get(name, name)
        elif "name" in labels and not (earlier and not Path(earlier).is_absolute()):
            keys[path] = str(labels["folder"])
            asked_for[keys[path]] = labels["name"]
        elif earlier:
            keys[path] = earlier
        elif source.format:
            unplaced[path] = source
    scan.placed_by_default = set(unplaced)
    placed = [
        replace(it, collection_key=keys.get(path, it.collection_key))
        for path, it in (scan.stored | scan.seen).items()
        if it.format and path not in unplaced
    ]
    for path, key in (keys | default_keys(unplaced.values(), placed)).items():
        if key != scan.seen[path].collection_key:
            scan.seen[path] = replace(scan.seen[path], collection_key=key)

    used = {it.collection_key for it in scan.seen.values() if it.has_collection}
    names = short_names(used - scan.collections.keys(), [*used, *scan.collections], keys_by_name)
    return names | {
        key: it for key, it in asked_for.items() if key in names and it not in keys_by_name
    }


def short_names(
    new_keys: Iterable[str], all_keys: Iterable[str], taken: Collection[str]
) -> dict[str, str]:
    """Name each new collection by the shortest suffix of its key that fits no other."""
    owners = Counter(suffix for key in set(all_keys) for suffix in _suffixes(key))
    return {
        key: next((it for it in _suffixes(key) if owners[it] <= 1 and it not in taken), key)
        for key in new_keys
    }


def _suffixes(key: str) -> list[str]:
    path = PurePath(key)
    sizes = range(1, len(path.parts)) if path.is_absolute() else ()
    return ["/".join(path.parts[-size:]) for size in sizes]
