"""Device profiles, as the tables that the roofline joins."""

from rooflake.schema.table import Column, Table

_DEVICE = Column("device", "VARCHAR", "The device profile's name.")

DEVICES = Table(
    "devices",
    _DEVICE,
    Column("vendor", "VARCHAR", "Who makes it."),
    Column("architecture", "VARCHAR", "The chip's generation, where the profile names one."),
    Column("description", "VARCHAR", "What the device is, in words."),
    Column("profile_version", "VARCHAR", "Digest of the device profile's figures."),
    Column("builtin", "BOOLEAN", "Whether the profile comes with rooflake."),
    Column("peak_16bit_flops_per_s", "DOUBLE", "Dense matrix peak in float16, else bfloat16."),
    Column("memory_bytes", "BIGINT", "Device memory of one chip."),
    Column("memory_bandwidth_bytes_per_s", "DOUBLE", "Peak bandwidth of that memory."),
    Column("l2_bytes", "BIGINT", "Cache in front of that memory. NULL when not known."),
    Column("compute_efficiency", "DOUBLE", "The share of a peak that a good kernel attains."),
    Column("memory_efficiency", "DOUBLE", "The same for memory bandwidth."),
    Column("matrix_static_us", "DOUBLE", "Fixed cost of a matrix op."),
    Column("vector_static_us", "DOUBLE", "Fixed cost of a vector op."),
    Column("communication_static_us", "DOUBLE", "Fixed cost of a collective."),
    Column("max_ranks", "BIGINT", "The largest group that the interconnect holds."),
    Column("interconnect", "VARCHAR", "Each tier's size, topology and rate, outermost first."),
    Column("sm_count", "BIGINT", "A GPU's streaming multiprocessors."),
    Column("sources", "VARCHAR", "Where the figures come from."),
)

PEAKS = Table(
    "peaks",
    _DEVICE,
    Column("unit", "VARCHAR", "matrix or vector."),
    Column("dtype", "VARCHAR", "A canonical dtype, or a Tenstorrent math fidelity."),
    Column("flops_per_s", "DOUBLE", "The dense peak."),
)

COLLECTIVE_COSTS = Table(
    "collective_costs",
    _DEVICE,
    Column("collective", "VARCHAR", "The kind of collective."),
    Column("group_size", "BIGINT", "Ranks in the collective's group."),
    Column("placement", "VARCHAR", "Where the group sits, as its rows state it."),
    Column("algorithm", "VARCHAR", "One way to run it. The cheapest sets the price."),
    Column("latency_us", "DOUBLE", "The cost of an empty message."),
    Column("us_per_byte", "DOUBLE", "The cost of each byte of message_bytes."),
    Column("ideal_us_per_byte", "DOUBLE", "The same with every link efficiency 1."),
)
