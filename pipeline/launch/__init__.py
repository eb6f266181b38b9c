"""GPU launches: the execution-scope algebra, and the geometry, residency and roles built on it."""

from rooflake.launch.axes import AxisRange, NoThreadsError, ScopeError
from rooflake.launch.geometry import Counts, cluster_threads, count_threads
from rooflake.launch.roles import ROLES_FILE, count_role, load_warp_roles
from rooflake.launch.scopes import ActiveSet, Binding, ExecContext, Split
from rooflake.launch.tables import launch_tables

__all__ = [
    "ROLES_FILE",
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
