"""What `warp_roles.toml` may hold."""

from pathlib import Path
from typing import Annotated, Any, Self

import polars as pl
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from rooflake.errors import UsageError
from rooflake.launch.roles import BINDINGS
from rooflake.toml_files import read_toml

_Index = Annotated[int, Field(ge=0)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Filter(_Strict):
    by: str
    range: Annotated[list[_Index], Field(min_length=2, max_length=2)] | None = None
    modulo: Annotated[int, Field(ge=1)] | None = None
    remainder: _Index | None = None

    @model_validator(mode="after")
    def _is_one_filter(self) -> Self:
        if self.by not in BINDINGS:
            raise ValueError(f"`by` is '{self.by}'; use one of {', '.join(BINDINGS)}")
        if {self.modulo is None, self.remainder is None} != {self.range is not None}:
            raise ValueError("give either `range`, or `modulo` and `remainder`")
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError(f"the range {self.range} is empty; its end is not included")
        if self.modulo and BINDINGS[self.by].kind != "flat":
            raise ValueError(f"`modulo` works by lane, warp or cta, not by {self.by}")
        return self


class _Kernel(_Strict):
    pattern: str
    roles: Annotated[dict[str, list[_Filter]], Field(min_length=1)]

    @field_validator("pattern")
    @classmethod
    def _is_regex(cls, pattern: str) -> str:
        try:
            pl.Series([""]).str.contains(pattern)
        except pl.exceptions.PolarsError as error:
            raise ValueError(f"'{pattern}' is not a regular expression") from error
        return pattern


class _File(_Strict):
    kernel: list[_Kernel] = []


def read_declarations(path: Path) -> list[dict[str, Any]]:
    try:
        declared = _File.model_validate(read_toml(path))
    except ValidationError as error:
        first = error.errors()[0]
        place = " ".join(f"#{it + 1}" if isinstance(it, int) else it for it in first["loc"])
        cause = first["msg"].removeprefix("Value error, ")
        raise UsageError(f"{path}: {place}: {cause}") from error
    return [kernel.model_dump(exclude_none=True) for kernel in declared.kernel]
