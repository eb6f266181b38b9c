"""The profiles that a name can refer to: the built-in ones, and the user's own TOML files."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rooflake.devices.profile import DeviceProfile, peak_names
from rooflake.errors import UsageError
from rooflake.toml_files import read_toml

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
    ) -> "Catalog":
        """The built-in profiles, those in `folders`, and the `remembered` that none redefines."""
        paths = {it.resolve(): it for folder in folders for it in _profile_files(Path(folder))}
        known = {it.name.lower(): it for it in remembered} | _builtins()
        return cls(known | _read(paths.values(), known, taken=_builtins()))

    def find(self, name: str) -> DeviceProfile | None:
        return self._profiles.get(name.strip().lower())

    def get(self, name: str) -> DeviceProfile:
        if profile := self.find(name):
            return profile
        raise UsageError(
            f"no device is named '{name}'{_near(name, self._profiles)}. `rooflake devices` lists "
            "them, and --profiles DIR adds your own"
        )

    def __iter__(self) -> Iterator[DeviceProfile]:
        return iter(sorted(self._profiles.values(), key=lambda it: (it.vendor, it.name.lower())))

    @property
    def custom(self) -> list[DeviceProfile]:
        return [it for it in self if not is_builtin(it)]


def is_builtin(profile: DeviceProfile) -> bool:
    return profile.name.lower() in _builtins()


@cache
def _builtins() -> dict[str, DeviceProfile]:
    return _read(_profile_files(_BUILTIN_FOLDER), known={}, taken={})


def _profile_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise UsageError(f"{folder}: no such folder of device profiles")
    return sorted(
        it
        for it in folder.glob("*.toml")
        if it.name not in _OTHER_SETTINGS and not it.name.startswith(".")
    )


def _read(paths: Iterable[Path], known: Profiles, taken: Profiles) -> dict[str, DeviceProfile]:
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

    def build(key: str, heirs: tuple[str, ...] = ()) -> DeviceProfile:
        if key not in files:
            return known[key]
        if key not in profiles:
            path, table = files[key]
            if "extends" in table:
                name = str(table["extends"])
                if name.lower() in (key, *heirs):
                    raise UsageError(f"{path}: extends = '{name}' leads back to this profile")
                if name.lower() not in (*files, *known):
                    raise UsageError(
                        f"{path}: extends '{name}', which is no device{_near(name, known)}"
                    )
                table = _extended(build(name.lower(), (key, *heirs)), table)
            profiles[key] = _validated(path, table)
        return profiles[key]

    return {key: build(key) for key in files}


def _extended(base: DeviceProfile, changes: dict[str, Any]) -> dict[str, Any]:
    """Tables are merged key by key; a list, such as the tiers, is replaced whole."""
    table = base.model_dump(exclude={"description"})
    for key, value in changes.items():
        inherited = table.get(key)
        if isinstance(value, dict) and isinstance(inherited, dict):
            # A new `float8` peak must replace the inherited peak of each of its variants.
            replaced = {name for it in value for name in peak_names(it)}
            table[key] = {it: old for it, old in inherited.items() if it not in replaced} | value
        elif key != "extends":
            table[key] = value
    return table


def _validated(path: Path, table: dict[str, Any]) -> DeviceProfile:
    try:
        return DeviceProfile.model_validate(table)
    except ValidationError as error:
        faults = []
        for it in error.errors():
            key = ".".join(map(str, it["loc"]))
            if it["type"] == "missing":
                faults.append(f"{key} is missing; add it")
            elif it["type"] == "extra_forbidden":
                close = difflib.get_close_matches(key, DeviceProfile.model_fields, 1, 0.7)
                hint = f"did you mean {close[0]}?" if close and "." not in key else "remove it"
                faults.append(f"{key} is not a known key; {hint}")
            else:
                value = "" if isinstance(it["input"], dict) else f" = {it['input']!r}"
                message = it["msg"].removeprefix("Value error, ").replace("Input should", "should")
                faults.append(f"{key}{value}: {message}" if key else message)
        raise UsageError(f"{path}: " + "\n  ".join(faults)) from error


def _near(name: str, profiles: Profiles) -> str:
    wanted = name.strip().lower()
    keys = [it for it in profiles if wanted and wanted in it] or difflib.get_close_matches(
        wanted, profiles
    )
    return f" (nearest: {', '.join(profiles[it].name for it in keys[:10])})" if keys else ""
