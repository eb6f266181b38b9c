"""NVIDIA Nsight Compute: CSV exports. They name kernels, not ops, so there is no op table."""
