"""The tables that a lake stores."""

from rooflake.schema.calibration import ESTIMATES
from rooflake.schema.devices import COLLECTIVE_COSTS, DEVICES, PEAKS
from rooflake.schema.judgements import PRICES
from rooflake.schema.launches import LAUNCHES, WARP_ROLES
from rooflake.schema.ledger import COLLECTIONS, SOURCES
from rooflake.schema.observations import DESCRIPTIONS, ROWS

STORED = (
    # A part of these is in each segment.
    ROWS,
    DESCRIPTIONS,
    PRICES,
    LAUNCHES,
    WARP_ROLES,
    # Each of these is one file, replaced whole.
    SOURCES,
    COLLECTIONS,
    DEVICES,
    PEAKS,
    COLLECTIVE_COSTS,
    ESTIMATES,
)
