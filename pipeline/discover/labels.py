"""A collection's labels: from options, then `collection.toml`, then its path and its files."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rooflake.devices import Catalog, DeviceProfile
from rooflake.discover.files import reader_of
from rooflake.discover.paths import date_in, version_in, workload_in
from rooflake.errors import SourceError, UsageError
from rooflake.hbm.budget import check_budget
from rooflake.read.readers import READERS
from rooflake.schema.sources import Collection, Source
from rooflake.toml_files import read_toml

LABELS = ("device", "workload", "version", "date", "budget")
Labels = Mapping[str, Any]


class SettingsFiles:
    """The `collection.toml` files, each read once. One labels all in and below its folder."""

    def __init__(self) -> None:
        self._by_folder: dict[Path, dict[str, Any]] = {}

    def of(self, folder: Path) -> dict[str, Any]:
        """Return the labels in force, with `name` and `folder` if a file names a collection."""
        if folder not in self._by_folder:
            outer = self.of(folder.parent) if folder != folder.parent else {}
            path = folder / "collection.toml"
            self._by_folder[folder] = outer | _read_settings(path) if path.is_file() else outer
        return self._by_folder[folder]


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        values = read_toml(path)
        if "collection" in values:
            values["name"] = values.pop("collection")
        for key, value in values.items():
            if key not in ("name", *LABELS):
                raise ValueError(f"'{key}' is no setting; use name, {', '.join(LABELS)}")
            if key == "date":
                values[key] = datetime.date.fromisoformat(str(value)[:10])
            elif isinstance(value, str | int):
                values[key] = str(value)
            else:
                raise ValueError(f"put the value of '{key}' in quotes")
    except UsageError as error:
        raise SourceError(str(error)) from error
    except ValueError as error:
        raise SourceError(f"{path}: {error}") from error
    return values | {"folder": path.parent} if "name" in values else values


def with_labels(
    collection: Collection,
    sources: Sequence[Source],
    options: Labels,
    settings: Labels,
    catalog: Catalog,
) -> Collection:
    """Return the collection as this run labels it. What an option once set stays until reset."""
    stored = {name: getattr(collection, name) for name in LABELS}
    pinned = {name: stored[name] for name in collection.pinned}
    from_path = _labels_from_path(collection, sources, catalog)
    from_files = {
        "version": min((source.version for source in sources if source.version), default=None),
        "date": min((source.date for source in sources if source.date), default=None),
    }
    labels: dict[str, Any] = dict.fromkeys(LABELS)
    # Each layer overrides those before it.
    for layer in (stored | {"budget": None}, from_files, from_path, settings, pinned, options):
        labels |= {name: layer[name] for name in LABELS if layer.get(name) is not None}
    try:
        if labels["device"]:
            labels["device"] = catalog.get(labels["device"]).name
        check_budget(labels["budget"])
    except UsageError as error:
        raise SourceError(f"in collection.toml: {error}") from error
    return replace(collection, **labels, pinned=sorted({*pinned, *options}))


def device_in(path: Path, catalog: Catalog) -> str | None:
    """Return the device that the nearest folder above `path` is named for, if any is."""
    return next(
        (profile.name for profile in map(catalog.find, path.parts[-2::-1]) if profile), None
    )


def check_device(source: Source, profile: DeviceProfile) -> None:
    """Refuse a device that the file itself shows to be the wrong one."""
    vendor = reader_of(source).vendor
    other_vendors = {reader.vendor for reader in READERS.values()} - {vendor}
    if source.architecture and profile.architecture not in (None, source.architecture):
        stated, given = source.architecture, profile.architecture
    elif source.kind == "trace" and profile.vendor.upper() in other_vendors:
        stated, given = vendor, profile.vendor
    else:
        return
    raise SourceError(
        f"the file is from a {stated} chip, but {profile.name} is {given}; give the device it ran "
        "on (the `projections` view models it on others)"
    )


def _labels_from_path(
    collection: Collection, sources: Sequence[Source], catalog: Catalog
) -> Labels:
    first, key = Path(min(source.source for source in sources)), Path(collection.collection_key)
    is_table_file = key == first and sources[0].kind == "table"
    parts = (key if key.is_absolute() and not is_table_file else first.parent).parts
    devices = [index for index, part in enumerate(parts) if catalog.find(part)]
    below = [part for part in parts[devices[-1] + 1 :] if not date_in([part])] if devices else []
    others = [part for part in parts if not catalog.find(part)]
    # Under <DEVICE>/<framework>/<version>/, any name will do for a version.
    has_layout = len(below) >= 2 and key != first and not date_in(parts[-1:])
    workload_parts = below[:-1] if has_layout else others if key.is_absolute() else [key.name]
    inside = first.parts[len(parts) :]
    return {
        "device": device_in(first, catalog),
        "workload": workload_in(workload_parts),
        "version": version_in(others) or (below[-1] if has_layout else None),
        "date": date_in([*parts[:-3:-1], "/".join(parts[-3:]), *inside, *reversed(parts)]),
    }
