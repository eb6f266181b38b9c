"""What the profiler recorded. `reprice` never changes these columns."""

from rooflake.schema.table import Column, Table

KEY = (
    Column("source_id", "BIGINT", "One reading of one file. A changed file gets a new id."),
    Column("description_id", "BIGINT", "The row's description, numbered within its source."),
)

ROWS = Table(
    "rows",
    *KEY,
    Column("line", "BIGINT", "Physical line in the file; the first is 1."),
    Column("op_name", "VARCHAR", "The vendor's name for this kernel or call."),
    Column("rank", "BIGINT", "The rank or chip that ran it."),
    Column("step", "BIGINT", "Training or inference step."),
    Column("stream", "BIGINT", "Device stream."),
    Column("call_id", "VARCHAR", "Shared by the rows of one call on several chips or ranks."),
    Column("counted", "BOOLEAN", "Whether this row stands for its call: its slowest chip."),
    Column("start_ns", "BIGINT", "Start time on the profiler's clock."),
    Column("duration_us", "DOUBLE", "Measured time. NULL when never measured."),
    Column("link_us", "DOUBLE", "Time that the profiler saw a collective's data on the links."),
    Column(
        "reason",
        "VARCHAR",
        "Why the row is not kept: over_budget, malformed, duplicate or not_an_op.",
    ),
    Column("rule", "VARCHAR", "A stable name for the check that failed."),
    Column("detail", "VARCHAR", "The cause, in words."),
)
"""One input row. The vendor's other columns follow, as `number_<i>` and `text_<i>`."""

_RULES_BY_REASON = {
    "malformed": """
        field_count unclosed_quote cut_short not_a_number empty_cell out_of_range bad_shape
        tensor_limit no_tensors bad_metric launch_geometry launch_id damaged_neighbour
    """,
    "duplicate": "repeated_collective",
    "not_an_op": "signpost host_op profiler_message repeated_header",
}
RULES = {rule: reason for reason, rules in _RULES_BY_REASON.items() for rule in rules.split()}
"""Each rule by which a reader rejects a row, with its reason. `rejected` adds the budget's."""


def _tensors(side: str) -> tuple[Column, ...]:
    return (
        Column(
            f"{side}_shapes",
            "VARCHAR",
            f"Stored {side} shapes as `2,3;;4`. An empty slot is a scalar or an absent tensor.",
        ),
        Column(f"{side}_dtypes", "VARCHAR", f"The vendor's {side} dtype names, split by `;`."),
        Column(f"{side}_formats", "VARCHAR", f"The vendor's {side} layouts, split by `;`."),
        Column(
            f"{side}_logical_shapes",
            "VARCHAR",
            f"The {side} shapes before padding, where the file gives both.",
        ),
        Column(
            f"{side}_on_chip",
            "VARCHAR",
            f"`1` for each {side} held in on-chip memory and `0` for the rest, split by `;`.",
        ),
    )


# What makes a description. The stored table, `DESCRIPTIONS`, adds its key and its rows' tally.
DESCRIPTION_FIELDS = Table(
    "description",
    Column("op_type", "VARCHAR", "The vendor's name for the kind of op."),
    Column(
        "op",
        "VARCHAR",
        "The name that models and signatures use: op_type in one spelling for all of a "
        "profiler's versions, or without an op_type, the kernel's name less its counters.",
    ),
    *_tensors("input"),
    *_tensors("output"),
    Column("attributes", "VARCHAR", "Other facts that change cost, as `name=value|...`."),
    Column("math_fidelity", "VARCHAR", "Tenstorrent's LoFi, HiFi2, HiFi3 or HiFi4."),
    Column(
        "collective",
        "VARCHAR",
        "all_reduce, all_gather, reduce_scatter, all_to_all, broadcast or send_recv.",
    ),
    Column("group_size", "BIGINT", "Ranks in the collective's group."),
    Column("message_bytes", "BIGINT", "Each rank's input to the collective."),
    Column(
        "placement",
        "VARCHAR",
        "Where the group sits, as `name=value|...`: ranks, tier, topology, axis or links.",
    ),
    Column("counted_traffic_bytes", "BIGINT", "Memory traffic that the hardware counted."),
    Column("assumption", "VARCHAR", "What the reader had to assume."),
    Column("context", "VARCHAR", "Facts that are no part of the signature, as `name=value|...`."),
)
"""What a row says about its op. Rows that say the same share one, which is modelled once."""

# The three records below hold, as typed fields, what the models read. The text columns
# `attributes` and `placement` show the same facts to people, and are part of the signature.
PARAMETERS = Table(
    "parameters",
    Column("compute_dtype", "VARCHAR", "The dtype of the arithmetic, where the row states it."),
    Column("transpose_a", "BOOLEAN", "Whether a matmul's first operand is transposed."),
    Column("transpose_b", "BOOLEAN", "Whether its second operand is."),
    Column("kernel_h", "BIGINT", "Height of a convolution's window."),
    Column("kernel_w", "BIGINT", "Width of that window."),
    Column("in_channels", "BIGINT", "A convolution's input channels, before padding."),
    Column("groups", "BIGINT", "A convolution's groups."),
    Column("topk", "BIGINT", "Experts that each token goes to."),
    Column("ep", "BIGINT", "Ranks over which the experts are spread."),
    Column("input_layout", "VARCHAR", "The axes of attention's query, such as BNSD."),
    Column("heads", "BIGINT", "Query heads."),
    Column("causal", "BOOLEAN", "Whether a query sees no later key."),
    Column("top_left_mask", "BOOLEAN", "Whether the first query is aligned with the first key."),
    Column("window", "BIGINT", "The most keys that one query sees."),
    Column("keys_per_selection", "BIGINT", "Keys that one index of sparse attention selects."),
    Column("ring_size", "BIGINT", "Chips that pass their keys around a ring."),
    Column("mean_key_length", "DOUBLE", "Mean number of keys in a sequence."),
    Column("key_lengths", "BIGINT[]", "Each sequence's keys, or their running totals."),
    Column("query_lengths", "BIGINT[]", "Each sequence's queries, or their running totals."),
)

GROUP_PLACEMENT = Table(
    "group_placement",
    Column("ranks", "BIGINT[]", "The ranks of a collective's group."),
    Column("tier", "BIGINT", "The tier of the interconnect that joins them."),
    Column("topology", "VARCHAR", "How they are wired."),
    Column("axis", "BIGINT", "The axis of the mesh that they lie along."),
    Column("links", "BIGINT", "Links between neighbours."),
)

GPU_LAUNCH = Table(
    "gpu_launch",
    Column("launch", "VARCHAR", "profiled, or incomplete if the profiler did not finish it."),
    Column("grid", "BIGINT", "Blocks in the grid."),
    Column("block", "BIGINT", "Threads in a block."),
    Column("cluster", "BIGINT", "Blocks in a cluster, if more than one."),
    Column("grid_dims", "VARCHAR", "The grid as `9x32x1`."),
    Column("block_dims", "VARCHAR", "The block as `384x1x1`."),
    Column("registers_per_thread", "BIGINT", "Registers that each thread uses."),
    Column("static_shared_bytes", "BIGINT", "Shared memory that a block declares."),
    Column("dynamic_shared_bytes", "BIGINT", "Shared memory that the launch adds to a block."),
    Column("driver_shared_bytes", "BIGINT", "Shared memory that the driver adds."),
    Column("fp32_flops", "BIGINT", "FP32 operations that the hardware counted."),
    Column("compute_capability", "DOUBLE", "The GPU's compute capability."),
    Column("sm_count", "BIGINT", "SMs that the launch could use."),
    Column("max_active_clusters", "BIGINT", "Clusters that the GPU holds at once."),
    Column("max_warps", "BIGINT", "Warps that an SM holds."),
    Column("max_blocks", "BIGINT", "Blocks that an SM holds."),
    Column("sm_registers", "BIGINT", "Registers of an SM."),
    Column("sm_shared_bytes", "BIGINT", "Shared memory of an SM."),
    Column("printed_occupancy", "DOUBLE", "The occupancy that the profiler worked out."),
    Column("printed_waves", "DOUBLE", "The waves that the profiler worked out."),
)

TALLY = (
    Column("rows", "BIGINT", "Input rows."),
    Column("calls", "BIGINT", "Calls; one that ran on several chips counts once."),
    Column("measured_calls", "BIGINT", "Calls that have a time."),
    Column("time_us", "DOUBLE", "Total measured time of the calls."),
    Column("squares_us2", "DOUBLE", "Sum of the calls' squared distances from their mean."),
    Column("min_us", "DOUBLE", "The fastest call."),
    Column("max_us", "DOUBLE", "The slowest call."),
)

DESCRIPTIONS = Table(
    "descriptions",
    *(*KEY, *DESCRIPTION_FIELDS.columns, *TALLY),
    records=(PARAMETERS, GROUP_PLACEMENT, GPU_LAUNCH),
)
"""A description with a tally of its rows, so that totals need not scan them."""
