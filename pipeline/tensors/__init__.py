"""Shapes, dtypes and formats."""
