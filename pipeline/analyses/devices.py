"""The devices that a lake knows, and their figures."""

from typing import Any

from rooflake.arguments import OneOrMany, listed
from rooflake.devices import Catalog
from rooflake.devices.tables import device_rows
from rooflake.ingest.maintain import reprice
from rooflake.ingest.pricing import Pricing
from rooflake.lake.lake import Location, lake_root, open_lake
from rooflake.lake.manifest import Manifest, read_manifest

_DETAILS = {"matrix_flops_per_s", "vector_flops_per_s", "sm"}


def known_devices(lake: Location = None, profiles: OneOrMany = ()) -> Catalog:
    """Load the built-in profiles, those that the lake (if any) remembers, and `profiles`."""
    if manifest := read_manifest(lake_root(lake)):
        open_lake(lake).republish()
    return Pricing.load(manifest or Manifest(), profiles).catalog


def list_devices(
    name: str | None = None, lake: Location = None, profiles: OneOrMany = ()
) -> list[dict[str, Any]]:
    """Return the rows of the `devices` view, or the one named, with its peaks and tiers.

    If there is a lake, it remembers `profiles`, and projects onto them from now on.
    """
    if (profiles := listed(profiles)) and read_manifest(lake_root(lake)):
        reprice(lake, profiles=profiles)
    catalog = known_devices(lake, profiles)
    if name is None:
        return device_rows(catalog).to_dicts()
    profile = catalog.get(name)
    tiers = profile.interconnect.tiers if profile.interconnect else ()
    details = profile.model_dump(mode="json", include=_DETAILS)
    details["tiers"] = [tier.model_dump(mode="json", exclude_defaults=True) for tier in tiers]
    return [device_rows([profile]).row(0, named=True) | details]
