"""Read the TOML files that users write, and say what is wrong with one."""

import difflib
import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from rooflake.errors import UsageError


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{path}: not valid TOML in UTF-8: {error}") from error
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}") from error


def validate_table[Model: BaseModel](
    model: type[Model], table: dict[str, Any], path: Path
) -> Model:
    """Build `model` from the table of the file `path`, or raise an error that lists each fault."""
    try:
        return model.model_validate(table)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = ".".join(map(str, fault["loc"]))
            if fault["type"] == "missing":
                faults.append(f"{key} is missing; add it")
            elif fault["type"] == "extra_forbidden":
                close = difflib.get_close_matches(key, model.model_fields, 1, 0.7)
                hint = f"did you mean {close[0]}?" if close and "." not in key else "remove it"
                faults.append(f"{key} is not a known key; {hint}")
            else:
                value = "" if isinstance(fault["input"], dict) else f" = {fault['input']!r}"
                cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
                faults.append(f"{key}{value}: {cause}" if key else cause)
        raise UsageError(f"{path}: " + "\n  ".join(faults)) from error
