"""GPU launches: the execution-scope algebra, and the geometry, residency and roles built on it."""

from rooflake.launch.geometry import Counts, cluster_threads, count_threads
from rooflake.launch.roles import count_role, load_warp_roles
from rooflake.launch.scopes import (
    ActiveSet,
    AxisRange,
    Binding,
    ExecContext,
    NoThreadsError,
    ScopeError,
    Split,
)
from rooflake.launch.tables import launch_tables

__all__ = [
    "ActiveSet",
    "AxisRange",
    "Binding",
    "Counts",
    "ExecContext",
    "NoThreadsError",
    "ScopeError",
    "Split",
    "cluster_threads",
    "count_role",
    "count_threads",
    "launch_tables",
    "load_warp_roles",
]
