"""A collection's labels: from options, then `collection.toml`, then its path and its files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rooflake.devices import Catalog, DeviceProfile
from rooflake.discover.paths import date_in, version_in, workload_in
from rooflake.discover.settings import LABELS
from rooflake.errors import SourceError, UsageError
from rooflake.hbm.budget import check_budget
from rooflake.read.formats import FORMATS
from rooflake.schema.ledger import Collection, Source


def labelled(
    collection: Collection,
    sources: Sequence[Source],
    options: Mapping[str, Any],
    settings: Mapping[str, Any],
    catalog: Catalog,
) -> Collection:
    """Return the collection as this run labels it. What an option once set stays until reset."""
    stored = {name: getattr(collection, name) for name in LABELS}
    pinned = {name: stored[name] for name in collection.pinned}
    layers = (
        options,
        pinned,
        settings,
        _from_path(collection, sources, catalog),
        _recorded(sources),
        stored | {"budget": None},
    )
    labels: dict[str, Any] = {
        name: next((it[name] for it in layers if it.get(name) is not None), None) for name in LABELS
    }
    try:
        if labels["device"]:
            labels["device"] = catalog.get(labels["device"]).name
        check_budget(labels["budget"])
    except UsageError as error:
        raise SourceError(f"in collection.toml: {error}") from error
    return replace(collection, **labels, pinned=sorted({*pinned, *options}))


def device_in(path: Path, catalog: Catalog) -> str | None:
    """The nearest folder that is named for a device."""
    return next((it.name for it in map(catalog.find, path.parts[-2::-1]) if it), None)


def check_device(source: Source, profile: DeviceProfile) -> None:
    """Refuse a device that the file itself shows to be the wrong one."""
    vendor = FORMATS[source.format or ""].vendor
    vendors = {it.vendor for it in FORMATS.values()}
    if source.architecture and profile.architecture not in (None, source.architecture):
        stated, given = source.architecture, profile.architecture
    elif source.kind == "trace" and profile.vendor.upper() in vendors - {vendor}:
        stated, given = vendor, profile.vendor
    else:
        return
    raise SourceError(
        f"the file is from a {stated} chip, but {profile.name} is {given}; give the device it ran "
        "on (the `projections` view prices it on others)"
    )


def _from_path(
    collection: Collection, sources: Sequence[Source], catalog: Catalog
) -> dict[str, Any]:
    first = Path(min(it.source for it in sources))
    key = Path(collection.collection_key)
    is_table_file = key == first and sources[0].kind == "table"
    parts = (key if key.is_absolute() and not is_table_file else first.parent).parts
    at = max((at for at, part in enumerate(parts) if catalog.find(part)), default=None)
    below = [] if at is None else [it for it in parts[at + 1 :] if not date_in([it])]
    others = [part for part in parts if not catalog.find(part)]
    # Under <DEVICE>/<framework>/<version>/, any name will do for a version.
    has_layout = len(below) >= 2 and key != first and not date_in(parts[-1:])
    inside = first.parts[len(parts) :]
    return {
        "device": device_in(first, catalog),
        "workload": workload_in(
            below[:-1] if has_layout else others if key.is_absolute() else [key.name]
        ),
        "version": version_in(others) or (below[-1] if has_layout else None),
        "date": date_in([*parts[:-3:-1], "/".join(parts[-3:]), *inside, *reversed(parts)]),
    }


def _recorded(sources: Sequence[Source]) -> dict[str, Any]:
    return {
        "version": min((it.version for it in sources if it.version), default=None),
        "date": min((it.date for it in sources if it.date), default=None),
    }
