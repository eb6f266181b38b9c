"""Device profiles, the ways their chips are wired, and what a collective costs on them."""

from rooflake.devices.catalog import Catalog
from rooflake.devices.collectives import Placement, collective_costs, collective_us
from rooflake.devices.links import link_count, mesh_link_count, system_name
from rooflake.devices.profile import DeviceProfile, Interconnect, Multiprocessors, StaticCost, Tier
from rooflake.devices.topology import Topology, neighbours

__all__ = [
    "Catalog",
    "DeviceProfile",
    "Interconnect",
    "Multiprocessors",
    "Placement",
    "StaticCost",
    "Tier",
    "Topology",
    "collective_costs",
    "collective_us",
    "link_count",
    "mesh_link_count",
    "neighbours",
    "system_name",
]
