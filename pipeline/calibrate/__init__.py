"""Learn from measured rows, and predict the unmeasured ones."""

from rooflake.calibrate.run import Calibration, calibrate

__all__ = ["Calibration", "calibrate"]
