"""Predict the times of unmeasured shapes from measured ones."""

from rooflake.calibrate.run import Calibration, calibrate

__all__ = ["Calibration", "calibrate"]
