"""`collection.toml`: labels for everything in and below its folder."""

import datetime
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rooflake.errors import SourceError, UsageError
from rooflake.toml_files import read_toml

SETTINGS_FILE = "collection.toml"
LABELS = ("device", "workload", "version", "date", "budget")


@dataclass
class SettingsFiles:
    """Reads each file once. An inner file's values win over an outer one's."""

    _known: dict[Path, dict[str, Any]] = field(default_factory=dict)

    def of(self, folder: Path) -> dict[str, Any]:
        """The labels in force, and `name` and `folder` if a file names a collection."""
        if folder not in self._known:
            outer = self.of(folder.parent) if folder != folder.parent else {}
            path = folder / SETTINGS_FILE
            self._known[folder] = outer | _read(path) if path.is_file() else outer
        return self._known[folder]


def _read(path: Path) -> dict[str, Any]:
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
