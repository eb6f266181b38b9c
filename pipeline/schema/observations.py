"""What the profiler recorded. `reprice` never changes these columns."""

from rooflake.schema.table import Column, Table

KEY = (
    Column("source_id", "BIGINT", "One reading of one file. A changed file gets a new id."),
    Column("description_id", "BIGINT", "The row's description, numbered within its source."),
)

ROWS = Table(
    "rows",
    (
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
        Column("detail", "VARCHAR", "The cause, in words."),
    ),
)
"""One input row. The vendor's other columns follow, as `number_<i>` and `text_<i>`."""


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


DESCRIPTION = Table(
    "description",
    (
        Column("op_type", "VARCHAR", "The vendor's name for the kind of op."),
        Column(
            "op",
            "VARCHAR",
            "The op type as spelt in every header generation; without one, the kernel's name "
            "less its instance counters.",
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
        Column(
            "context", "VARCHAR", "Facts that are no part of the signature, as `name=value|...`."
        ),
    ),
)
"""What a row says about its op. Rows that say the same share one, which is modelled once."""

TALLY = (
    Column("rows", "BIGINT", "Input rows."),
    Column("calls", "BIGINT", "Calls; one that ran on several chips counts once."),
    Column("measured_calls", "BIGINT", "Calls that have a time."),
    Column("time_us", "DOUBLE", "Total measured time of the calls."),
    Column("squares_us2", "DOUBLE", "Sum of the calls' squared distances from their mean."),
    Column("min_us", "DOUBLE", "The fastest call."),
    Column("max_us", "DOUBLE", "The slowest call."),
)

DESCRIPTIONS = Table("descriptions", (*KEY, *DESCRIPTION.columns, *TALLY))
"""A description with a tally of its rows, so that totals need not scan them."""
