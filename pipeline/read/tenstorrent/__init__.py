"""Tenstorrent: the reports of tt-metal's profiler."""
