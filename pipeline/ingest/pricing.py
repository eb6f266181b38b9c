"""Price segments: model their ops on each source's device, and store what is derived."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from rooflake.arguments import OneOrMany, listed
from rooflake.devices import Catalog, DeviceProfile
from rooflake.devices.tables import groups_in
from rooflake.digests import digest_of, model_version, pricing_version
from rooflake.errors import SourceError, UsageError
from rooflake.hbm.budget import budget_bytes
from rooflake.lake.manifest import Manifest, Segment
from rooflake.lake.segments import MOST_ROWS
from rooflake.lake.store import Store
from rooflake.launch import load_warp_roles
from rooflake.launch.tables import launch_tables
from rooflake.read.readers import READERS
from rooflake.schema.derived import PRICES
from rooflake.schema.recorded import DESCRIPTIONS, ROWS
from rooflake.schema.sources import Collection
from rooflake.schema.table import Table
from rooflake.stages import model_ops

_KEY = ["source_id", "description_id"]


@dataclass(frozen=True)
class PricingInputs:
    """All that a source's prices depend on, apart from its ops and the models."""

    device: DeviceProfile
    budget_bytes: int
    warp_roles: list[dict[str, Any]]

    @cached_property
    def digest(self) -> str:
        """Return a digest of these inputs and the models. Prices made under another are stale."""
        device = self.device.name, self.device.version
        return digest_of(model_version(), *device, self.budget_bytes, self.warp_roles)


@dataclass
class Pricing:
    """The device profiles and warp roles that a lake prices with."""

    folders: list[str]
    catalog: Catalog
    warp_roles: list[dict[str, Any]]
    version: str
    _inputs: dict[tuple[str | None, str | None], PricingInputs] = field(default_factory=dict)

    @classmethod
    def load(cls, manifest: Manifest, added_folders: OneOrMany = ()) -> Pricing:
        """Load what the lake remembers, updated from its profile folders and those added now."""
        added = [Path(folder).expanduser().resolve() for folder in listed(added_folders)]
        for folder in added:
            if not folder.is_dir():
                message = f"--profiles takes a folder of TOML files, and {folder} is not a folder"
                raise UsageError(message)
        earlier = [folder for folder in map(Path, manifest.profile_folders) if folder not in added]
        folders = [str(folder) for folder in (*earlier, *added)]
        version, roles = pricing_version(folders), manifest.warp_roles
        catalog = Catalog.load((), list(map(DeviceProfile.model_validate, manifest.profiles)))
        # A folder that is given later may correct a profile from an earlier one.
        for group in (*([folder] for folder in earlier if folder.is_dir()), added):
            if group:
                catalog = Catalog.load(group, catalog.custom)
                roles = load_warp_roles(group, roles)
        return cls(folders, catalog, roles, version)

    def remember_in(self, manifest: Manifest) -> None:
        manifest.profile_folders = self.folders
        profiles = sorted(self.catalog.custom, key=lambda profile: profile.name)
        manifest.profiles = [profile.model_dump(mode="json") for profile in profiles]
        manifest.warp_roles = self.warp_roles
        manifest.pricing_version = self.version

    def inputs_for(self, collection: Collection) -> PricingInputs:
        if collection.device is None:
            raise SourceError(
                "its device is not known; give --device, set `device` in a collection.toml, or "
                "keep it in a folder named for the device (`rooflake devices` lists them)"
            )
        if (key := (collection.device, collection.budget)) not in self._inputs:
            profile = self.catalog.get(collection.device)
            budget = budget_bytes(collection.budget, profile.memory_bytes)
            self._inputs[key] = PricingInputs(profile, budget, self.warp_roles)
        return self._inputs[key]


InputsBySource = Mapping[int, PricingInputs]


def price_segments(store: Store, segments: list[Segment], inputs: InputsBySource) -> list[Segment]:
    """Write each segment's derived tables, and return the segments that list those files."""
    priced, waiting = [], []
    for segment in segments:
        waiting.append(segment)
        # A trace has few descriptions, so those of many segments are modelled in one go.
        if worth_pricing(waiting) or segment is segments[-1]:
            priced += _price_together(store, waiting, inputs)
            waiting = []
    return priced


def worth_pricing(segments: Iterable[Segment]) -> bool:
    """Tell whether there are enough descriptions to outweigh the fixed cost of the models."""
    return sum(segment.descriptions for segment in segments) >= MOST_ROWS // 5


def _price_together(store: Store, segments: list[Segment], inputs: InputsBySource) -> list[Segment]:
    frames = [store.read(DESCRIPTIONS, segment.files[DESCRIPTIONS.name]) for segment in segments]
    derived, priced = _derive(pl.concat(frames), segments, inputs), []
    for segment, descriptions in zip(segments, frames, strict=True):
        own = {
            table: frame.join(descriptions[_KEY], _KEY, "semi") if len(segments) > 1 else frame
            for table, frame in derived.items()
        }
        files = {table.name: segment.files[table.name] for table in (ROWS, DESCRIPTIONS)}
        files |= {table.name: store.write(table, part) for table, part in own.items() if len(part)}
        digests = {str(source_id): inputs[source_id].digest for source_id in segment.source_ids}
        collectives = own[PRICES].drop_nulls("collective")
        groups = groups_in(collectives.join(descriptions[*_KEY, "group_placement"], _KEY))
        priced.append(replace(segment, files=files, priced_with=digests, groups=groups))
    return priced


def _derive(
    descriptions: pl.DataFrame, segments: list[Segment], inputs: InputsBySource
) -> dict[Table, pl.DataFrame]:
    """Return the derived tables. Sources of one format, device and budget are modelled together."""
    alike = defaultdict(list)
    for segment in segments:
        for source_id in segment.source_ids:
            alike[segment.format, inputs[source_id].digest].append(source_id)
    parts = defaultdict(list, {PRICES: [PRICES.empty()]})
    for (format_name, _), source_ids in alike.items():
        ops = descriptions.filter(pl.col("source_id").is_in(source_ids))
        given = inputs[source_ids[0]]
        if ops.height:
            ops = model_ops(ops, READERS[format_name].op_table, given.device, given.budget_bytes)
            parts[PRICES].append(PRICES.pick(ops))
            for table, frame in launch_tables(ops, given.device, given.warp_roles).items():
                parts[table].append(frame)
    return {table: pl.concat(frames) for table, frames in parts.items()}
