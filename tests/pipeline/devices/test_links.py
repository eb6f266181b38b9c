import pytest

from rooflake.devices import link_count, mesh_link_count


class Mesh:
    """Part of a mesh of 64 chips on several hosts."""

    def __init__(self, local_chips):
        self.local_chips = local_chips

    def get_num_devices(self):
        return 64

    def get_device_ids(self):
        if self.local_chips is None:
            raise RuntimeError("assertion failed")
        return range(self.local_chips)


@pytest.mark.parametrize("axis", [0, 1, None])
def test_the_table(axis):
    chips = (1, 2, 4, 8, 32)
    assert [link_count("wormhole_b0", count, axis) for count in chips] == [0, 1, 1, 1, 4]
    assert [link_count("Arch.BLACKHOLE", count, axis) for count in chips] == [0, 2, 2, 2, 2]


@pytest.mark.parametrize("axis", [0, 1, None])
def test_only_the_chips_on_this_host_count(axis):
    assert mesh_link_count("wormhole_b0", Mesh(32), axis) == 4


@pytest.mark.parametrize(
    ("architecture", "mesh", "axis", "message"),
    [
        ("wormhole_b0", Mesh(8), 2, "Unsupported cluster_axis: 2"),
        ("wormhole_b0", Mesh(8), -1, "Unsupported cluster_axis: -1"),
        ("wormhole_b0", Mesh(0), None, "requires at least one host-local device"),
        ("wormhole_b0", Mesh(None), None, "requires at least one host-local device"),
        ("wormhole_b0", None, None, "no mesh was given"),
        # Where several things are wrong: chips, then architecture, then count, then axis.
        ("grayskull", Mesh(0), 2, "requires at least one host-local device"),
        ("grayskull", Mesh(16), 2, "architecture 'grayskull'"),
        ("blackhole", Mesh(16), 2, "has 16 chips on one host"),
    ],
)
def test_what_the_table_lacks_is_refused(architecture, mesh, axis, message):
    with pytest.raises(ValueError, match=message):
        mesh_link_count(architecture, mesh, axis)
