"""The profiles that a name can refer to: the built-in ones, and the user's own TOML files."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from rooflake.devices.profile import DeviceProfile, peak_names
from rooflake.errors import UsageError
from rooflake.toml_files import read_toml, validate_table

_BUILTIN_FOLDER = Path(__file__).parent / "profiles"
_OTHER_SETTINGS = ("collection.toml", "warp_roles.toml")

Profiles = Mapping[str, DeviceProfile]
"""Profiles by their names in lower case."""


@dataclass(frozen=True)
class Catalog:
    _profiles: Profiles

    @classmethod
    def load(
        cls, folders: Iterable[Path] = (), remembered: Iterable[DeviceProfile] = ()
    ) -> Catalog:
        """Load the built-in profiles, those in `folders`, and any other `remembered` ones."""
        paths = {path.resolve(): path for folder in folders for path in _profile_files(folder)}
        known = {profile.name.lower(): profile for profile in remembered} | _builtins()
        return cls(known | _load(paths.values(), known, taken=_builtins()))

    def find(self, name: str) -> DeviceProfile | None:
        return self._profiles.get(name.strip().lower())

    def get(self, name: str) -> DeviceProfile:
        if profile := self.find(name):
            return profile
        raise UsageError(
            f"no device is named '{name}'{_nearest(name, self._profiles)}. `rooflake devices` "
            "lists them, and --profiles DIR adds your own"
        )

    def __iter__(self) -> Iterator[DeviceProfile]:
        by_name = (self._profiles[name] for name in sorted(self._profiles))
        return iter(sorted(by_name, key=lambda profile: profile.vendor))

    @property
    def custom(self) -> list[DeviceProfile]:
        return [profile for profile in self if not is_builtin(profile)]


def is_builtin(profile: DeviceProfile) -> bool:
    return profile.name.lower() in _builtins()


@cache
def _builtins() -> dict[str, DeviceProfile]:
    return _load(_profile_files(_BUILTIN_FOLDER), known={}, taken={})


def _profile_files(folder: Path) -> list[Path]:
    if not Path(folder).is_dir():
        raise UsageError(f"{folder}: no such folder of device profiles")
    visible = Path(folder).glob("[!.]*.toml")
    return sorted(path for path in visible if path.name not in _OTHER_SETTINGS)


def _load(paths: Iterable[Path], known: Profiles, taken: Profiles) -> dict[str, DeviceProfile]:
    """Read files that may extend each other, or a `known` profile, in any order."""
    files: dict[str, tuple[Path, dict[str, Any]]] = {}
    for path in paths:
        table = read_toml(path)
        name = table.setdefault("name", path.stem)
        key = str(name).lower()
        if key in taken:
            raise UsageError(
                f"{path}: '{name}' is the name of a built-in device; choose another name, and "
                f'write extends = "{taken[key].name}" to start from its figures'
            )
        if key in files:
            raise UsageError(f"{path}: {files[key][0]} also defines '{name}'; rename one of them")
        files[key] = path, table

    profiles: dict[str, DeviceProfile] = {}

    def build(key: str, extended_by: tuple[str, ...] = ()) -> DeviceProfile:
        if key not in files:
            return known[key]
        if key not in profiles:
            path, table = files[key]
            if "extends" in table:
                name = str(table["extends"])
                if name.lower() in (key, *extended_by):
                    raise UsageError(f"{path}: extends = '{name}' leads back to this profile")
                if name.lower() not in (*files, *known):
                    raise UsageError(
                        f"{path}: extends '{name}', which is no device{_nearest(name, known)}"
                    )
                table = _extended(build(name.lower(), (key, *extended_by)), table)
            profiles[key] = validate_table(DeviceProfile, table, path)
        return profiles[key]

    return {key: build(key) for key in files}


def _extended(base: DeviceProfile, changes: dict[str, Any]) -> dict[str, Any]:
    """Apply `changes` to `base`. Tables are merged key by key, and lists replaced whole."""
    table = base.model_dump(exclude={"description"})
    for key, value in changes.items():
        inherited = table.get(key)
        if isinstance(value, dict) and isinstance(inherited, dict):
            # A new `float8` peak must replace the inherited peak of each of its variants.
            stale = {name for stated in value for name in peak_names(stated)}
            table[key] = {name: old for name, old in inherited.items() if name not in stale} | value
        elif key != "extends":
            table[key] = value
    return table


def _nearest(name: str, profiles: Profiles) -> str:
    wanted = name.strip().lower()
    containing = [key for key in profiles if wanted and wanted in key]
    keys = containing or difflib.get_close_matches(wanted, profiles)
    return f" (nearest: {', '.join(profiles[key].name for key in keys[:10])})" if keys else ""
