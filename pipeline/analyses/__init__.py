"""Questions that take more than one view."""
