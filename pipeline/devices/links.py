"""How many Ethernet links join neighbouring Tenstorrent chips. It is tt-metal's fixed table."""

from collections.abc import Iterable
from typing import Protocol

from rooflake.errors import UsageError

# By architecture, then by chips on one host: the built-in profile, and the links along either axis.
_SYSTEMS = {
    "wormhole": {1: ("N150", 0), 2: ("N300", 1), 4: ("N150x4", 1), 8: ("T3K", 1), 32: ("TG", 4)},
    "blackhole": {
        1: ("P150", 0),
        2: ("P300", 2),
        4: ("P150x4", 2),
        8: ("P150x8", 2),
        32: ("BHGLX", 2),
    },
}
_P100_DRAM_COLUMNS = 7
_NO_CHIPS = "the link count requires at least one host-local device"


class MeshDevice(Protocol):
    """The part of an open `ttnn.MeshDevice` that the link count depends on."""

    def get_device_ids(self) -> Iterable[int]: ...


def link_count(architecture: str, local_chips: int, cluster_axis: int | None = None) -> int:
    """Return the links between neighbouring chips, which are as many along either axis."""
    _, links = _system(architecture, local_chips)
    if cluster_axis not in (None, 0, 1):
        raise UsageError(f"Unsupported cluster_axis: {cluster_axis}; use 0, 1 or None")
    return links


def mesh_link_count(
    architecture: str, mesh: MeshDevice | None, cluster_axis: int | None = None
) -> int:
    """Return `link_count` for the chips that an open mesh has on this host."""
    if mesh is None:
        raise UsageError(f"{_NO_CHIPS}, and no mesh was given")
    try:
        local_chips = len(list(mesh.get_device_ids()))
    except Exception as error:  # The runtime asserts when a mesh has no chip on this host.
        raise UsageError(f"{_NO_CHIPS}, and the mesh could not list any: {error}") from error
    return link_count(architecture, local_chips, cluster_axis)


def system_name(architecture: str, local_chips: int, dram_columns: int | None = None) -> str:
    """Return the name of the built-in profile for a host with that many chips."""
    name = _system(architecture, local_chips)[0]
    return "P100" if (name, dram_columns) == ("P150", _P100_DRAM_COLUMNS) else name


def _system(architecture: str, local_chips: int) -> tuple[str, int]:
    if local_chips < 1:
        raise UsageError(_NO_CHIPS)
    systems = next((_SYSTEMS[name] for name in _SYSTEMS if name in architecture.lower()), None)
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
