"""Synthetic nightly collections, for trying rooflake without a profile of one's own."""
