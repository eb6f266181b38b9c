"""What a source is priced under."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rooflake.devices import DeviceProfile
from rooflake.digests import digest_of, model_version


@dataclass(frozen=True)
class Terms:
    profile: DeviceProfile
    budget_bytes: int
    warp_roles: list[dict[str, Any]]

    @cached_property
    def digest(self) -> str:
        """Stored prices are stale when they were made under another digest."""
        profile = self.profile
        return digest_of(
            model_version(), profile.name, profile.version, self.budget_bytes, self.warp_roles
        )
