"""The kinds of number that a profile holds. None may be negative, infinite or NaN."""

from typing import Annotated

from pydantic import BaseModel, ByteSize, ConfigDict, Field, Strict

Count = Annotated[int, Strict(), Field(ge=1, lt=2**31)]
Size = Annotated[ByteSize, Field(ge=0, lt=2**63)]
"""A number of bytes, or text such as `64GiB`."""
Rate = Annotated[float, Strict(), Field(gt=0)]
Efficiency = Annotated[float, Strict(), Field(gt=0, le=1)]
Microseconds = Annotated[float, Strict(), Field(ge=0)]


class Figures(BaseModel):
    """A table of a profile. A misspelt key is an error, since its default would price wrongly."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
