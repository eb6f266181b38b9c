"""What `calibrate` learnt. A prediction is never stored among the measurements."""

from rooflake.schema.table import Column, Table

ESTIMATES = Table(
    "estimates",
    (
        Column("device", "VARCHAR", "The device profile's name."),
        Column("workload", "VARCHAR", "With the version, the software stack."),
        Column("version", "VARCHAR", "The software stack."),
        Column("signature_id", "VARCHAR", "Stable id of op type, tensors and attributes."),
        Column("evidence", "VARCHAR", "Digest of the measurements and prices that it came from."),
        Column("predicted_us", "DOUBLE", "The time to expect."),
        Column("low_us", "DOUBLE", "Lower end of the 80% interval."),
        Column("high_us", "DOUBLE", "Upper end of the 80% interval."),
        Column("refusal", "VARCHAR", "Why there is no calibrated time."),
    ),
)
"""One row for each signature that a device and software stack has not measured."""
