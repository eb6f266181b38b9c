"""How many Ethernet links join neighbouring Tenstorrent chips. It is tt-metal's fixed table."""

from collections.abc import Iterable
from typing import Protocol

from rooflake.errors import UsageError

# architecture: {chips on one host: (system, links along axis 0 and axis 1)}
_SYSTEMS = {
    "wormhole": {
        1: ("N150", (0, 0)),
        2: ("N300", (1, 1)),
        4: ("N150x4", (1, 1)),
        8: ("T3K", (1, 1)),
        32: ("TG", (4, 4)),
    },
    "blackhole": {
        1: ("P150", (0, 0)),
        2: ("P300", (2, 2)),
        4: ("P150x4", (2, 2)),
        8: ("P150x8", (2, 2)),
        32: ("BHGLX", (2, 2)),
    },
}
_P100_DRAM_COLUMNS = 7
_NO_CHIPS = "the link count requires at least one host-local device"


class MeshDevice(Protocol):
    """The part of an open `ttnn.MeshDevice` that the link count depends on."""

    def get_device_ids(self) -> Iterable[int]: ...


def link_count(architecture: str, local_chips: int, cluster_axis: int | None = None) -> int:
    """Links between neighbours along a cluster axis; without one, the fewer of the two."""
    links = _system(architecture, local_chips)[1]
    if cluster_axis is None:
        return min(links)
    if cluster_axis not in (0, 1):
        raise UsageError(f"Unsupported cluster_axis: {cluster_axis}; use 0, 1 or None")
    return links[cluster_axis]


def mesh_link_count(
    architecture: str, mesh: MeshDevice | None, cluster_axis: int | None = None
) -> int:
    """`link_count` for an open mesh. Only its chips on this host count, not the whole mesh."""
    if mesh is None:
        raise UsageError(f"{_NO_CHIPS}, and no mesh was given")
    try:
        local_chips = len(list(mesh.get_device_ids()))
    except Exception as error:  # The runtime asserts when a mesh has no chip on this host.
        raise UsageError(f"{_NO_CHIPS}, and the mesh could not list any: {error}") from error
    return link_count(architecture, local_chips, cluster_axis)


def system_name(architecture: str, local_chips: int, dram_columns: int | None = None) -> str:
    """The built-in profile for a host with that many chips."""
    name = _system(architecture, local_chips)[0]
    return "P100" if (name, dram_columns) == ("P150", _P100_DRAM_COLUMNS) else name


def _system(architecture: str, local_chips: int) -> tuple[str, tuple[int, int]]:
    if local_chips < 1:
        raise UsageError(_NO_CHIPS)
    systems = next((it for name, it in _SYSTEMS.items() if name in architecture.lower()), None)
    if systems is None:
        raise UsageError(
            f"no link counts are known for the architecture '{architecture}', "
            f"only for {' and '.join(_SYSTEMS)}"
        )
    if local_chips not in systems:
        raise UsageError(
            f"no {architecture} system has {local_chips} chips on one host; "
            f"the known ones have {', '.join(map(str, systems))}"
        )
    return systems[local_chips]
