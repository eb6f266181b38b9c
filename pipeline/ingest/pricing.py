"""The devices and warp roles that a lake prices with."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rooflake.arguments import OneOrMany, listed
from rooflake.devices import Catalog, DeviceProfile
from rooflake.digests import pricing_version
from rooflake.errors import SourceError, UsageError
from rooflake.hbm.budget import budget_bytes
from rooflake.lake.manifest import Manifest
from rooflake.launch import load_warp_roles
from rooflake.price.terms import Terms
from rooflake.schema.ledger import Collection


@dataclass
class Pricing:
    folders: list[str]
    catalog: Catalog
    warp_roles: list[dict[str, Any]]
    version: str
    _terms: dict[tuple[str | None, str | None], Terms] = field(default_factory=dict)

    @classmethod
    def load(cls, manifest: Manifest, added_folders: OneOrMany = ()) -> "Pricing":
        """What the lake remembers, updated from its profile folders and from those added now."""
        added = [Path(it).expanduser().resolve() for it in listed(added_folders)]
        for folder in added:
            if not folder.is_dir():
                raise UsageError(
                    f"--profiles takes a folder of TOML files, and {folder} is not a folder"
                )
        earlier = [it for it in map(Path, manifest.profile_folders) if it not in added]
        folders = [str(it) for it in (*earlier, *added)]
        version = pricing_version(folders)
        profiles = [DeviceProfile.model_validate(it) for it in manifest.profiles]
        roles = manifest.warp_roles
        catalog = Catalog.load((), profiles)
        # A folder that is given later may correct a profile from an earlier one.
        for group in (*([it] for it in earlier if it.is_dir()), added):
            if group:
                catalog = Catalog.load(group, catalog.custom)
                roles = load_warp_roles(group, roles)
        return cls(folders, catalog, roles, version)

    def remember_in(self, manifest: Manifest) -> None:
        manifest.profile_folders = self.folders
        profiles = sorted(self.catalog.custom, key=lambda it: it.name)
        manifest.profiles = [it.model_dump(mode="json") for it in profiles]
        manifest.warp_roles = self.warp_roles
        manifest.pricing_version = self.version

    def terms(self, collection: Collection) -> Terms:
        key = collection.device, collection.budget
        if key not in self._terms:
            if collection.device is None:
                raise SourceError(
                    "its device is not known; give --device, set `device` in a collection.toml, or "
                    "keep it in a folder named for the device (`rooflake devices` lists them)"
                )
            profile = self.catalog.get(collection.device)
            budget = budget_bytes(collection.budget, profile.memory_bytes)
            self._terms[key] = Terms(profile, budget, self.warp_roles)
        return self._terms[key]
