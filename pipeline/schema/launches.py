"""What rooflake derives from a GPU launch's parameters. `reprice` rebuilds these columns."""

from rooflake.schema.observations import KEY
from rooflake.schema.table import Column, Table

LAUNCHES = Table(
    "launches",
    (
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
    ),
)

WARP_ROLES = Table(
    "warp_roles",
    (
        *KEY,
        Column("pattern", "VARCHAR", "The declared pattern that the kernel's name matched."),
        Column("role", "VARCHAR", "The declared name of the role."),
        Column("fits", "BOOLEAN", "Whether the launch has the threads that the role names."),
        Column("threads_per_cta", "BIGINT", "The role's threads in each block that has it."),
        Column("warps_per_cta", "BIGINT", "Warps that those threads lie in."),
        Column("warpgroups_per_cta", "BIGINT", "Warpgroups that those threads lie in."),
        Column("ctas_per_cluster", "BIGINT", "Blocks of each cluster that have the role."),
        Column("detail", "VARCHAR", "Why the role does not fit, or could not be checked."),
    ),
)
