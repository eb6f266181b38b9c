"""What rooflake derives from a description. `reprice` rebuilds these columns."""

from rooflake.schema.observations import DESCRIPTION, KEY
from rooflake.schema.table import Column, Table

_AMOUNTS = (
    Column("hbm_bytes", "BIGINT", "Device memory that the op's tensors occupy."),
    Column("traffic_bytes", "BIGINT", "Bytes moved to and from device memory."),
    Column("matrix_flops", "DOUBLE", "Operations on the matrix units."),
    Column("vector_flops", "DOUBLE", "Floating-point operations on the vector units."),
)

WORK = Table(
    "work",
    (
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
        *_AMOUNTS,
        *(
            Column(f"logical_{it.name}", it.type, f"{it.name} without padding or on-chip tensors.")
            for it in _AMOUNTS
        ),
        Column("work_basis", "VARCHAR", "What the work rests on, before any device is chosen."),
        Column("work_detail", "VARCHAR", "Why the work is not exact."),
    ),
)

PRICE = (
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
    (
        *KEY,
        Column("signature_id", "VARCHAR", "Stable id of op type, tensors and attributes."),
        *WORK.columns,
        # Repeated because the work stage can tell them from the shapes of a fused op.
        *(it for it in DESCRIPTION.columns if it.name in _COLLECTIVE),
        Column("device", "VARCHAR", "The device profile's name."),
        Column("profile_version", "VARCHAR", "Digest of the device profile's figures."),
        Column("model_version", "VARCHAR", "Release and digest of the work and price models."),
        Column("budget_bytes", "BIGINT", "The largest footprint that is kept. 0 is no limit."),
        Column("over_budget", "BOOLEAN", "Whether the footprint is above the budget."),
        *PRICE,
    ),
)
"""A description's work, budget verdict and price on its own device."""
