"""Op families."""
