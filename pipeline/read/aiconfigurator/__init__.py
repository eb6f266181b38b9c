"""NVIDIA aiconfigurator: benchmark tables."""
