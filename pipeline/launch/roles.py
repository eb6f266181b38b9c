"""Warp roles: what a user says the parts of a block do, checked against real launches."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

import polars as pl
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from rooflake.launch.geometry import Counts, cluster_threads, count_threads
from rooflake.launch.scopes import (
    WARP_SIZE,
    WG_SIZE,
    ActiveSet,
    Binding,
    NoThreadsError,
    ScopeError,
)
from rooflake.schema.derived import WARP_ROLES
from rooflake.toml_files import read_toml, validate_table

ROLES_FILE = "warp_roles.toml"
BINDINGS = {
    "lane": Binding("laneid"),
    "warp": Binding("warpid"),
    "cta": Binding("cta_id"),
    "warpgroup": Binding("warpid", "wg_outer"),
    "warp_in_warpgroup": Binding("warpid", "w_inner"),
    "thread": Binding("thread", "cta_thread"),
    "thread_in_warpgroup": Binding("thread", "wg_thread"),
}
_Index = Annotated[int, Field(ge=0)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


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


class _RolesFile(_Strict):
    kernel: list[_Kernel] = []


def load_warp_roles(
    folders: Iterable[Path], remembered: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """Read each folder's `warp_roles.toml`, or return `remembered` if none has one."""
    paths = [path for folder in folders if (path := folder / ROLES_FILE).is_file()]
    if not paths:
        return remembered
    by_pattern: dict[str, dict[str, Any]] = {}
    for path in paths:
        for kernel in validate_table(_RolesFile, read_toml(path), path).kernel:
            roles = kernel.model_dump(exclude_none=True)["roles"]
            by_pattern.setdefault(kernel.pattern, {}).update(roles)
    return [{"pattern": pattern, "roles": roles} for pattern, roles in by_pattern.items()]


def count_role(filters: list[dict[str, Any]], threads_per_cta: int, ctas: int = 1) -> Counts:
    """Count the threads that pass every filter. Raises `ScopeError` if the role does not fit."""
    sets = cluster_threads(threads_per_cta, ctas)
    whole_warpgroups = threads_per_cta // (WG_SIZE * WARP_SIZE)
    available = {
        "lane": (WARP_SIZE, "lanes in a warp"),
        "warp": (count_threads(sets).warps_per_cta, "warps in a block"),
        "cta": (ctas, "CTAs in a cluster"),
        "warpgroup": (whole_warpgroups, "whole warpgroups in a block"),
        "warp_in_warpgroup": (WG_SIZE, "warps in a warpgroup"),
        "thread": (threads_per_cta, "threads in a block"),
        "thread_in_warpgroup": (WG_SIZE * WARP_SIZE, "threads in a warpgroup"),
    }
    for number, rule in enumerate(filters, 1):
        # The algebra would clip a range that is too long, and so hide a wrong declaration.
        count, things = available[rule["by"]]
        if "range" in rule and rule["range"][1] > count:
            raise ScopeError(f"needs {rule['range'][1]} {things}, and the launch has {count}")
        if rule["by"] == "warpgroup":
            sets = [active for active in sets if active.warpid.offset < whole_warpgroups * WG_SIZE]
        sets = _filtered(sets, rule)
        if not sets:
            raise NoThreadsError(f"no thread is left after filter {number}")
    return count_threads(sets)


def _filtered(sets: list[ActiveSet], rule: dict[str, Any]) -> list[ActiveSet]:
    binding, kept = BINDINGS[rule["by"]], []
    for active in sets:
        with suppress(NoThreadsError):
            kept.append(
                active.narrow(binding, *rule["range"])
                if "range" in rule
                else active.modulo(binding.axis, rule["modulo"], rule["remainder"])
            )
    return kept


def warp_roles(launches: pl.DataFrame, declarations: list[dict[str, Any]]) -> pl.DataFrame:
    """Return a row for each launch and each role that is declared for its kernel."""
    launches = launches.select(
        "source_id", "description_id", "op_type", block="threads_per_cta", ctas="ctas_per_cluster"
    )
    schema = {"block": pl.Int64(), "ctas": pl.Int64(), **WARP_ROLES.schema}
    frames = [WARP_ROLES.empty()]
    for kernel in declarations:
        matching = launches.filter(pl.col("op_type").str.contains(kernel["pattern"]))
        checks = [
            {"block": block, "ctas": ctas, "pattern": kernel["pattern"], "role": role}
            | _check_role(filters, block, ctas)
            for block, ctas in matching["block", "ctas"].unique().iter_rows()
            for role, filters in kernel["roles"].items()
        ]
        checked = pl.DataFrame(checks, schema).drop("source_id", "description_id")
        joined = matching.join(checked, ["block", "ctas"], nulls_equal=True, maintain_order="left")
        frames.append(WARP_ROLES.pick(joined))
    return pl.concat(frames)


def _check_role(filters: list[dict[str, Any]], block: int | None, ctas: int) -> dict[str, Any]:
    if block is None:
        return {"detail": "the launch's block size is not recorded"}
    try:
        return {"fits": True, **count_role(filters, block, ctas)._asdict()}
    except ScopeError as error:
        return {"fits": False, "detail": str(error)}
