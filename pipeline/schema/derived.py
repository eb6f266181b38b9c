"""What rooflake derives from descriptions. `reprice` and `calibrate` rebuild these columns."""

from rooflake.schema.recorded import DESCRIPTION_FIELDS, KEY
from rooflake.schema.table import Column, Table

AMOUNTS = (
    Column("hbm_bytes", "BIGINT", "Device memory that the op's tensors occupy."),
    Column("traffic_bytes", "BIGINT", "Bytes moved to and from device memory."),
    Column("matrix_flops", "DOUBLE", "Operations on the matrix units."),
    Column("vector_flops", "DOUBLE", "Floating-point operations on the vector units."),
)

WORK = Table(
    "work",
    Column("op_class", "VARCHAR", "The op's family, or unknown."),
    Column("input_types", "VARCHAR", "Canonical input dtypes, split by `;`."),
    Column("output_types", "VARCHAR", "Canonical output dtypes, split by `;`."),
    Column("unknown_dtypes", "VARCHAR", "Dtype names that were counted as 2 bytes."),
    Column("batch", "BIGINT", "Independent matrix products in the op."),
    Column("m", "BIGINT", "Rows of each product's result."),
    Column("n", "BIGINT", "Columns of each product's result."),
    Column("k", "BIGINT", "Length of the summed dimension."),
    Column("compute_dtype", "VARCHAR", "The dtype that the op computes in."),
    Column("vector_dtype", "VARCHAR", "The dtype of its vector operations."),
    Column("too_large", "BOOLEAN", "Whether the footprint does not fit in 64 bits."),
    *AMOUNTS,
    *(
        Column(f"logical_{name}", sql_type, f"{name} without padding or on-chip tensors.")
        for name, sql_type, _ in AMOUNTS
    ),
    Column("work_basis", "VARCHAR", "What the work rests on, before any device is chosen."),
    Column("work_detail", "VARCHAR", "Why the work is not exact."),
)

ROOFLINE = (
    Column("compute_us", "DOUBLE", "Time for the FLOPs at the device's attainable peaks."),
    Column("memory_us", "DOUBLE", "Time for the traffic at the device's attainable bandwidth."),
    Column("collective_us", "DOUBLE", "Time on the links, by the cheapest algorithm."),
    Column("roofline_us", "DOUBLE", "The largest of the three terms, plus the static cost."),
    Column("sol_us", "DOUBLE", "Speed of light: every efficiency 1 and no static cost."),
    Column("bound", "VARCHAR", "The largest term: compute, memory or communication."),
    Column("basis", "VARCHAR", "What the price rests on: exact, lower_bound, assumed or unknown."),
    Column("basis_detail", "VARCHAR", "Why the basis is not exact."),
)

_COLLECTIVE = ("collective", "group_size", "message_bytes", "placement")

PRICES = Table(
    "prices",
    *KEY,
    Column("signature_id", "VARCHAR", "Stable id of op type, tensors and attributes."),
    *WORK.columns,
    # Repeated because a fused op's model can tell them from its shapes.
    *(column for column in DESCRIPTION_FIELDS.columns if column.name in _COLLECTIVE),
    Column("device", "VARCHAR", "The device profile's name."),
    Column("profile_version", "VARCHAR", "Digest of the device profile's figures."),
    Column("model_version", "VARCHAR", "Release and digest of the work and price models."),
    Column("budget_bytes", "BIGINT", "The largest footprint that is kept. 0 is no limit."),
    Column("over_budget", "BOOLEAN", "Whether the footprint is above the budget."),
    *ROOFLINE,
)
"""A description's work, budget verdict and modelled time on its own device."""

LAUNCHES = Table(
    "launches",
    *KEY,
    Column("grid_dims", "VARCHAR", "The grid as `9x32x1`, where the file gives it."),
    Column("block_dims", "VARCHAR", "The block as `384x1x1`, where the file gives it."),
    Column("ctas", "BIGINT", "Thread blocks (CTAs) in the grid."),
    Column("clusters", "BIGINT", "Clusters in the grid. A lone block is a cluster of one."),
    Column("ctas_per_cluster", "BIGINT", "Blocks in each cluster."),
    Column("threads_per_cta", "BIGINT", "Threads in each block."),
    Column("warps_per_cta", "BIGINT", "Warps in each block; a partial one counts."),
    Column("warpgroups_per_cta", "BIGINT", "Warpgroups in each block; a partial one counts."),
    Column("registers_per_thread", "BIGINT", "Registers that each thread uses."),
    Column("shared_bytes", "BIGINT", "Static, dynamic and driver shared memory of a block."),
    Column("sm_count", "BIGINT", "The GPU's SMs: the file's count, else the profile's."),
    Column("resident_blocks", "BIGINT", "Blocks that one SM can hold at once."),
    Column(
        "limited_by",
        "VARCHAR",
        "What allows no more resident blocks: blocks, warps, registers, shared_memory.",
    ),
    Column("occupancy_pct", "DOUBLE", "Resident warps as a share of what an SM can hold."),
    Column("waves_per_sm", "DOUBLE", "The grid over the blocks that all SMs hold at once."),
    Column("cluster_waves", "DOUBLE", "The clusters over those that the GPU holds at once."),
    Column("sm_fill", "DOUBLE", "Share of SM time with work, if all blocks take equally long."),
    Column("fp32_flops", "BIGINT", "FP32 operations that the hardware counted."),
    Column("detail", "VARCHAR", "Why a figure is NULL, or in doubt."),
)

WARP_ROLES = Table(
    "warp_roles",
    *KEY,
    Column("pattern", "VARCHAR", "The declared pattern that the kernel's name matched."),
    Column("role", "VARCHAR", "The declared name of the role."),
    Column("fits", "BOOLEAN", "Whether the launch has the threads that the role names."),
    Column("threads_per_cta", "BIGINT", "The role's threads in each block that has it."),
    Column("warps_per_cta", "BIGINT", "Warps that those threads lie in."),
    Column("warpgroups_per_cta", "BIGINT", "Warpgroups that those threads lie in."),
    Column("ctas_per_cluster", "BIGINT", "Blocks of each cluster that have the role."),
    Column("detail", "VARCHAR", "Why the role does not fit, or could not be checked."),
)

ESTIMATES = Table(
    "estimates",
    Column("device", "VARCHAR", "The device profile's name."),
    Column("workload", "VARCHAR", "With the version, the software stack."),
    Column("version", "VARCHAR", "The software stack."),
    Column("signature_id", "VARCHAR", "Stable id of op type, tensors and attributes."),
    Column("evidence", "VARCHAR", "Digest of the measurements and prices that it came from."),
    Column("predicted_us", "DOUBLE", "The time to expect."),
    Column("low_us", "DOUBLE", "Lower end of the 80% interval."),
    Column("high_us", "DOUBLE", "Upper end of the 80% interval."),
    Column("refusal", "VARCHAR", "Why there is no calibrated time."),
)
"""A prediction for each signature that a device and software stack has not measured."""
