"""A collection as one HTML page."""
