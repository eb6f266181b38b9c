"""Every stored column, declared once with its type and meaning."""

from rooflake.schema.derived import ESTIMATES, LAUNCHES, PRICES, WARP_ROLES
from rooflake.schema.devices import COLLECTIVE_COSTS, DEVICES, PEAKS
from rooflake.schema.recorded import DESCRIPTIONS, ROWS
from rooflake.schema.sources import COLLECTIONS, SOURCES

_IN_EACH_SEGMENT = (ROWS, DESCRIPTIONS, PRICES, LAUNCHES, WARP_ROLES)
_IN_ONE_FILE = (SOURCES, COLLECTIONS, DEVICES, PEAKS, COLLECTIVE_COSTS, ESTIMATES)
STORED = (*_IN_EACH_SEGMENT, *_IN_ONE_FILE)
"""The tables of a lake."""
